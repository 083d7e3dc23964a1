//! Loads, stores and atomic operations.

use anyhow::{Result, bail, ensure};
use ptxls_syntax::ptx::ExprKind;

use super::Decoder;
use crate::interpret::float::{Format, NEAREST};
use crate::interpret::program::{Action, Operand, Operands, Update};
use crate::interpret::types::{F32, Space, Type, U32};

/// Orderings, scopes and cache policies. Memory here is sequentially consistent, which satisfies all.
const HINTS: &[&str] = &[
    "weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "mmio", "cta", "cluster",
    "gpu", "sys", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt",
];

pub(super) fn decode(d: &mut Decoder, opcode: &str) -> Result<Action> {
    let is_hint =
        |it: &str| HINTS.contains(&it) || it.starts_with("L1::") || it.starts_with("L2::");
    if d.flag("L2::cache_hint") {
        d.terms = d.terms.split_last().map_or(&[], |(_policy, rest)| rest);
    }
    d.modifiers.retain(|it| !is_hint(it));
    let (space, ty) = (d.space(), d.ty()?);
    if matches!(opcode, "atom" | "red") {
        return atomic(d, opcode == "atom", space, ty);
    }
    let count = d.choice(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1);
    let [first, second] = d.exactly()?;
    let (address, data) = if opcode == "st" { (first, second) } else { (second, first) };
    let address = d.scope.address(address, space)?;
    let elements = match &data.kind {
        _ if count == 1 => std::slice::from_ref(data).iter(),
        ExprKind::Vector(elements) if elements.len() == count => elements.iter(),
        _ => bail!("expected a vector of {count}"),
    };
    if opcode == "st" {
        let sources = elements.map(|it| d.scope.source(it, ty)).collect::<Result<_>>()?;
        return Ok(Action::Store { address, ty, sources });
    }
    let destinations = elements.map(|it| d.scope.destination(it, ty)).collect::<Result<_>>()?;
    Ok(Action::Load { address, ty, destinations })
}

fn atomic(d: &mut Decoder, has_result: bool, space: Space, ty: Type) -> Result<Action> {
    let names = ["add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"];
    let name = d.one_of(&names.map(|name| (name, name)))?;
    let update: Update = match (name, ty.format()) {
        ("add", Some(format)) => {
            let flushes = !d.flag("noftz") && ty == F32 && space != Space::Shared;
            Box::new(move |old, [a, ..]| add_floats(ty, format, flushes, old, a))
        }
        (_, Some(_)) => bail!("`.{name}` on floats is unknown"),
        ("add", _) => Box::new(|old, [a, ..]| old.wrapping_add(a)),
        ("min", _) => Box::new(move |old, [a, ..]| ty.number(old).min(ty.number(a)) as u64),
        ("max", _) => Box::new(move |old, [a, ..]| ty.number(old).max(ty.number(a)) as u64),
        ("and", _) => Box::new(|old, [a, ..]| old & a),
        ("or", _) => Box::new(|old, [a, ..]| old | a),
        ("xor", _) => Box::new(|old, [a, ..]| old ^ a),
        ("inc", _) => Box::new(|old, [a, ..]| if old >= a { 0 } else { old + 1 }),
        ("dec", _) => Box::new(|old, [a, ..]| if old == 0 || old > a { a } else { old - 1 }),
        ("exch", _) => Box::new(|_, [a, ..]| a),
        _ => Box::new(|old, [expected, new, ..]| if old == expected { new } else { old }),
    };
    let first_source = usize::from(has_result) + 1;
    let count = first_source + if name == "cas" { 2 } else { 1 };
    ensure!(d.terms.len() == count, "expected {count} operands");
    let mut operands = Operands::default();
    if has_result {
        operands.destinations.push((d.scope.destination(&d.terms[0], ty)?, ty));
    }
    for term in &d.terms[first_source..] {
        operands.sources.push((d.scope.source(term, ty)?, ty));
    }
    let address = d.scope.address(&d.terms[first_source - 1], space)?;
    Ok(Action::Atomic { address, ty, operands, update })
}

fn add_floats(ty: Type, format: Format, flushes: bool, a: u64, b: u64) -> u64 {
    let flush = |value| if flushes { format.flush(value) } else { value };
    super::map_elements(ty, [a, b, 0, 0, 0], |[a, b, ..]| {
        flush(format.add(flush(a), flush(b), NEAREST))
    })
}

pub(super) fn asynchronous_copy(d: &mut Decoder) -> Result<Action> {
    if d.flag("commit_group") || d.flag("wait_group") || d.flag("wait_all") {
        return Ok(Action::Nothing);
    }
    d.modifiers.retain(|it| !HINTS.contains(it) && !it.starts_with("L2::"));
    let spaces = (d.space(), d.space());
    let [to, from, size, rest @ ..] = d.terms else { bail!("expected at least 3 operands") };
    let Operand::Immediate(bytes @ (4 | 8 | 16)) = d.scope.source(size, U32)? else {
        bail!("the size must be 4, 8 or 16");
    };
    Ok(Action::Copy {
        to: d.scope.address(to, spaces.0)?,
        from: d.scope.address(from, spaces.1)?,
        size: bytes as usize,
        source_size: d.scope.source(rest.first().unwrap_or(size), U32)?,
    })
}
