//! Comparisons and selections.

use std::cmp::Ordering;

use anyhow::Result;

use super::Decoder;
use crate::interpret::program::Action;
use crate::interpret::types::{Type, low_bits};

// A comparison is the set of outcomes for which it holds.
const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

const COMPARISONS: [(&str, u8); 14] = [
    ("eq", EQUAL),
    ("ne", LESS | GREATER),
    ("lt", LESS),
    ("le", LESS | EQUAL),
    ("gt", GREATER),
    ("ge", GREATER | EQUAL),
    ("equ", UNORDERED | EQUAL),
    ("neu", UNORDERED | LESS | GREATER),
    ("ltu", UNORDERED | LESS),
    ("leu", UNORDERED | LESS | EQUAL),
    ("gtu", UNORDERED | GREATER),
    ("geu", UNORDERED | GREATER | EQUAL),
    ("num", LESS | EQUAL | GREATER),
    ("nan", UNORDERED),
];
const UNSIGNED_COMPARISONS: [(&str, u8); 4] =
    [("lo", LESS), ("ls", LESS | EQUAL), ("hi", GREATER), ("hs", GREATER | EQUAL)];

pub(super) fn decode(d: &mut Decoder, opcode: &str) -> Result<Action> {
    let first = d.ty()?;
    let flushes = d.flag("ftz");
    match opcode {
        "selp" => d.compute(
            first,
            &[first, first, Type::Predicate],
            |[a, b, c, ..]| {
                if c != 0 { a } else { b }
            },
        ),
        "slct" => {
            let ty = d.ty()?;
            d.compute(first, &[first, first, ty], move |[a, b, c, ..]| {
                if outcome(ty, flushes, c, 0) & (GREATER | EQUAL) != 0 { a } else { b }
            })
        }
        "setp" => set(d, None, first, flushes),
        _ => {
            let ty = d.ty()?;
            set(d, Some(first), ty, flushes)
        }
    }
}

fn outcome(ty: Type, flushes: bool, a: u64, b: u64) -> u8 {
    let order = match ty.format() {
        Some(format) if flushes => format.compare(format.flush(a), format.flush(b)),
        Some(format) => format.compare(a, b),
        None => Some(ty.number(a).cmp(&ty.number(b))),
    };
    match order {
        Some(Ordering::Less) => LESS,
        Some(Ordering::Equal) => EQUAL,
        Some(Ordering::Greater) => GREATER,
        None => UNORDERED,
    }
}

/// `set` has a `result` type; `setp` writes one or two predicates.
fn set(d: &mut Decoder, result: Option<Type>, ty: Type, flushes: bool) -> Result<Action> {
    let unsigned =
        if matches!(ty, Type::Unsigned(_)) { d.choice(&UNSIGNED_COMPARISONS) } else { None };
    let holds_for = unsigned.map_or_else(|| d.one_of(&COMPARISONS), Ok)?;
    let combine = d.choice::<fn(bool, bool) -> bool>(&[
        ("and", |a, b| a & b),
        ("or", |a, b| a | b),
        ("xor", |a, b| a ^ b),
    ]);
    let sources = &[ty, ty, Type::Predicate][..if combine.is_some() { 3 } else { 2 }];
    let (element, count) = ty.elements();
    // The second verdict is on the high halves of pairs, and otherwise on the opposite comparison.
    let verdicts = move |[a, b, c, ..]: [u64; 5]| {
        let holds = |shift: u32| {
            let [a, b] = [a, b].map(|value| element.extend(value >> shift));
            outcome(element, flushes, a, b) & holds_for != 0
        };
        let second = if count == 2 { holds(element.bits()) } else { !holds(0) };
        [holds(0), second].map(|it| u64::from(combine.map_or(it, |combine| combine(it, c != 0))))
    };
    let Some(result) = result else {
        return Ok(super::action(d.operands(&[Type::Predicate; 2], sources)?, verdicts));
    };
    let bits = result.bits() / count;
    let truth = result.format().map_or(low_bits(bits), |format| format.one());
    d.compute(result, sources, move |inputs| {
        let [low, high] = verdicts(inputs).map(|verdict| verdict * truth);
        if count == 2 { high << bits | low } else { low }
    })
}
