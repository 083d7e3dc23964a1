//! Instructions in which threads meet: shuffles, votes, reductions and barriers.

use anyhow::{Context, Result, bail};

use super::Decoder;
use crate::interpret::program::{
    Action, Barrier, CONVERGENCE, Exchange, Operand, Operands, Reduction,
};
use crate::interpret::types::{Type, U32};
use crate::interpret::warp::lanes_of;

pub(super) fn warp_operation(d: &mut Decoder, opcode: &str) -> Result<Action> {
    let name = format!("{opcode}.{}", d.modifiers.join("."));
    d.one_of(&[("sync", ())])?;
    let (members, rest) = d.terms.split_last().context("the member mask is missing")?;
    let is_convergence = members.name().is_some_and(|it| it.text.starts_with("$b"));
    let name = if is_convergence { CONVERGENCE.to_owned() } else { name };
    let members = d.scope.source(members, U32)?;
    d.terms = rest;
    if d.flag("warp") {
        let [] = d.exactly()?;
        return Ok(Action::Warp { name, members, operands: Operands::default(), exchange: None });
    }
    if opcode == "elect" {
        let leader: Exchange = Box::new(|lane, members, _| {
            [members.trailing_zeros().into(), (members.trailing_zeros() as usize == lane).into()]
        });
        return Ok(Action::Warp {
            name,
            members,
            operands: d.operands(&[U32, Type::Predicate], &[])?,
            exchange: Some(leader),
        });
    }
    let ty = d.ty()?;
    let (operands, exchange) = match opcode {
        "shfl" => (d.operands(&[ty, Type::Predicate], &[ty, U32, U32])?, shuffle(d)?),
        "vote" => (d.operands(&[ty], &[Type::Predicate])?, vote(d)?),
        "match" => (d.operands(&[U32, Type::Predicate], &[ty])?, match_values(d)?),
        _ => (d.operands(&[ty], &[ty])?, reduce(d, ty)?),
    };
    Ok(Action::Warp { name, members, operands, exchange: Some(exchange) })
}

fn mask_where(members: u32, test: impl Fn(usize) -> bool) -> u32 {
    lanes_of(members).filter(|&lane| test(lane)).fold(0, |mask, lane| mask | 1 << lane)
}

fn shuffle(d: &mut Decoder) -> Result<Exchange> {
    let mode = d.one_of(&["up", "down", "bfly", "idx"].map(|mode| (mode, mode)))?;
    Ok(Box::new(move |lane, _, inputs| {
        let [own, b, c, ..] = inputs[lane];
        let [lane, b, clamp, segment] = [lane as u64, b, c, c >> 8].map(|it| it as i32 & 31);
        let bound = lane & segment | clamp & !segment;
        let source = match mode {
            "up" => lane - b,
            "down" => lane + b,
            "bfly" => lane ^ b,
            _ => lane & segment | b & !segment,
        };
        let is_valid = if mode == "up" { source >= bound } else { source <= bound };
        if is_valid { [inputs[source as usize][0], 1] } else { [own, 0] }
    }))
}

fn vote(d: &mut Decoder) -> Result<Exchange> {
    let result = d.one_of::<fn(u32, u32) -> u32>(&[
        ("ballot", |ayes, _| ayes),
        ("all", |ayes, members| (ayes == members).into()),
        ("any", |ayes, _| (ayes != 0).into()),
        ("uni", |ayes, members| (ayes == 0 || ayes == members).into()),
    ])?;
    Ok(Box::new(move |_, members, inputs| {
        [result(mask_where(members, |lane| inputs[lane][0] != 0), members).into(), 0]
    }))
}

fn match_values(d: &mut Decoder) -> Result<Exchange> {
    let needs_all = d.one_of(&[("all", true), ("any", false)])?;
    Ok(Box::new(move |lane, members, inputs| {
        let alike = mask_where(members, |other| inputs[other][0] == inputs[lane][0]);
        if needs_all && alike != members { [0, 0] } else { [alike.into(), 1] }
    }))
}

fn reduce(d: &mut Decoder, ty: Type) -> Result<Exchange> {
    if ty.format().is_some() {
        bail!("reductions of floats are unknown");
    }
    let combine = d.one_of::<fn(i128, i128) -> i128>(&[
        ("add", |a, b| a + b),
        ("min", i128::min),
        ("max", i128::max),
        ("and", |a, b| a & b),
        ("or", |a, b| a | b),
        ("xor", |a, b| a ^ b),
    ])?;
    Ok(Box::new(move |_, members, inputs| {
        let numbers = lanes_of(members).map(|lane| ty.number(inputs[lane][0]));
        [numbers.reduce(combine).unwrap_or(0) as u64, 0]
    }))
}

pub(super) fn barrier(d: &mut Decoder) -> Result<Action> {
    d.modifiers.retain(|it| !matches!(*it, "cta" | "aligned"));
    let mode = d.one_of(&["sync", "arrive", "red"].map(|mode| (mode, mode)))?;
    let reduction = if mode == "red" { Some(barrier_reduction(d)?) } else { None };
    let terms = d.terms.iter();
    let operands: Vec<Operand> = terms.map(|it| d.scope.source(it, U32)).collect::<Result<_>>()?;
    let (name, thread_count) = match operands.as_slice() {
        [name] => (name.clone(), None),
        [name, count] => (name.clone(), Some(count.clone())),
        _ => bail!("expected a barrier and at most a thread count"),
    };
    Ok(Action::Barrier(Barrier { name, thread_count, waits: mode != "arrive", reduction }))
}

fn barrier_reduction(d: &mut Decoder) -> Result<Reduction> {
    let result = d.one_of::<fn(u64, u64) -> u64>(&[
        ("popc", |ayes, _| ayes),
        ("and", |ayes, voters| (ayes == voters).into()),
        ("or", |ayes, _| (ayes != 0).into()),
    ])?;
    let ty = d.ty()?;
    let [destination, rest @ .., vote] = d.terms else { bail!("operands are missing") };
    d.terms = rest;
    let destination = d.scope.destination(destination, ty)?;
    Ok(Reduction { destination, vote: d.scope.source(vote, Type::Predicate)?, result })
}
