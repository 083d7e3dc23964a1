//! Texture fetches and matrix products, as unknown functions of what they are given.
//!
//! The results mean nothing, but two runs agree only if the same values reach the same places of the same operation,
//! and that is all a translation of these instructions has to get right.

use anyhow::{Context, Result, bail};
use ptxls_syntax::ptx::{Expr, ExprKind};

use super::Decoder;
use crate::interpret::program::{Action, Operand, Significance};
use crate::interpret::types::{F32, F64, Type, U32, U64};

const WORD: Significance = |value| value & 0xffff_ffff;

pub(super) fn elements<'e>(term: &'e Expr<'e>) -> &'e [Expr<'e>] {
    match &term.kind {
        ExprKind::Vector(elements) => elements,
        _ => std::slice::from_ref(term),
    }
}

pub(super) fn destinations(d: &mut Decoder, term: &Expr, ty: Type) -> Result<Vec<Operand>> {
    elements(term).iter().map(|it| d.scope.destination(it, ty)).collect()
}

/// The modifiers that no rule has taken, in any order.
fn name(d: &mut Decoder) -> String {
    d.modifiers.sort_unstable();
    std::mem::take(&mut d.modifiers).join(".")
}

pub(super) fn matrix_product(d: &mut Decoder) -> Result<Action> {
    let (ty, significance): (_, Significance) =
        if d.has("f64") { (F64, |value| value) } else { (U32, WORD) };
    let (results, factors) = d.terms.split_first().context("the operands are missing")?;
    let sources =
        factors.iter().flat_map(elements).map(|it| Ok((d.scope.source(it, ty)?, significance)));
    let sources = sources.collect::<Result<_>>()?;
    // The order of the types and layouts tells the factors apart.
    let mut roles = d.modifiers.clone();
    roles.retain(|it| {
        it.starts_with(['e', 's', 'u', 'r', 'c']) && it.len() <= 4 && !matches!(*it, "sync" | "sp")
    });
    let name = format!("{} {}", roles.join("."), name(d).replace("::ordered_metadata", ""));
    Ok(Action::Scramble { destinations: destinations(d, results, ty)?, sources, name })
}

/// `tex`, `tld4` and `suld`. Compilers spell out the default level, and fetch from a line as from a plane's first row.
pub(super) fn fetch(d: &mut Decoder, opcode: &str) -> Result<Action> {
    let (shape, leading, dimensions) = d.one_of(&[
        ("1d", ("flat", 0, 1)),
        ("2d", ("flat", 0, 2)),
        ("3d", ("solid", 0, 3)),
        ("a1d", ("layered", 1, 1)),
        ("a2d", ("layered", 1, 2)),
        ("2dms", ("sampled", 1, 2)),
        ("a2dms", ("layered and sampled", 2, 2)),
    ])?;
    // The result's type only says how to read the texel's bits.
    if opcode != "suld" {
        d.ty()?;
    }
    // Compilers fetch only as many results as are used.
    d.choice(&[("v2", ()), ("v4", ())]);
    let [results, place, extras @ ..] = d.terms else { bail!("expected at least 2 operands") };
    let ExprKind::Address { elements: place, .. } = &place.kind else {
        bail!("expected an address")
    };
    let [handle, coordinates] = &place[..] else { bail!("expected a handle and coordinates") };
    let mut sources = vec![(d.scope.source(handle, U64)?, WORD)];
    let mut add = |d: &mut Decoder,
                   terms: &[Expr],
                   length: usize,
                   significance: Significance|
     -> Result<()> {
        for index in 0..length {
            let source = terms.get(index).map(|it| d.scope.source(it, F32)).transpose()?;
            sources.push((source.unwrap_or(Operand::Immediate(0)), significance));
        }
        Ok(())
    };
    let (indexes, position) =
        elements(coordinates).split_at_checked(leading).context("too few coordinates")?;
    add(d, indexes, leading, |index| WORD(index).min(0xffff))?;
    add(d, position.get(..dimensions).context("too few coordinates")?, 3, WORD)?;
    let mut extras = extras.iter();
    // Compilers also write the base level as -32.0.
    let level: Significance = |value| if WORD(value) == 0xc200_0000 { 0 } else { WORD(value) };
    let has_level = !d.flag("base") && d.flag("level");
    add(d, if has_level { extras.next().map_or(&[], elements) } else { &[] }, 1, level)?;
    if d.has("grad") {
        for gradient in extras.by_ref().take(2) {
            add(d, elements(gradient), dimensions, WORD)?;
        }
    }
    let offset: Significance =
        if opcode == "tld4" { |value| value & 0x3f } else { |value| value & 0xf };
    for extra in extras {
        match &extra.kind {
            ExprKind::Vector(offsets) => {
                add(d, &offsets[..dimensions.min(offsets.len())], 3, offset)?
            }
            _ => add(d, elements(extra), 1, WORD)?,
        }
    }
    let name = format!("{opcode} {shape} {}", name(d));
    Ok(Action::Scramble { destinations: destinations(d, results, U32)?, sources, name })
}
