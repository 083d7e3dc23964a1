//! Minimum, maximum and absolute value, and the packed integers that share their opcodes.

use super::add;
use crate::ir::lift::modern::formula::{A, B};
use crate::ir::lift::modern::prelude::*;
use crate::ir::lift::modifiers::TESTS;

const TYPES: &[(&str, Mode)] = &[
    ("U32", U32),
    ("S32", S32),
    ("U64", U64),
    ("S64", S64),
    ("U16x2", Mode::of(Type::named("u16x2"))),
    ("S16x2", Mode::of(Type::named("s16x2"))),
    ("U8x4", Mode::of(Type::named("u8x4"))),
    ("S8x4", Mode::of(Type::named("s8x4"))),
];

impl Builder<'_, '_> {
    /// The minimum of the sources where the predicate is true, else the maximum.
    pub fn extreme(
        &mut self,
        result: Value,
        mode: Mode,
        sources: &[Value],
        is_minimum: Value,
        width: Width,
    ) {
        let fold = |b: &mut Builder, result: Value, computation: Computation| {
            let Some((&(mut partial), rest)) = sources.split_first() else { return };
            for (index, &source) in rest.iter().enumerate() {
                let next = if index + 1 == rest.len() { result } else { b.temporary(width) };
                emit!(b, (computation, mode), next, partial, source);
                partial = next;
            }
        };
        if let Value::Truth(is_minimum) = is_minimum {
            return fold(self, result, if is_minimum { Minimum } else { Maximum });
        }
        let (smaller, larger) = (self.temporary(width), self.temporary(width));
        fold(self, smaller, Minimum);
        fold(self, larger, Maximum);
        self.select(result, smaller, larger, is_minimum, width);
    }
}

/// `IMNMX`, `VIMNMX`, `VIMNMX3` and `VIADDMNMX`.
pub fn minimum_or_maximum(b: &mut Builder) -> Option<()> {
    let mode = b.choose(TYPES).unwrap_or(S32);
    if let Some(word) = b.take_any(&["XHI", "XMED", "XLO"]) {
        return extended(b, mode, word);
    }
    let width = Width::of(mode);
    let relu = b.adjustment("RELU", Adjustment::Rectify);
    // Blackwell adds two predicate results, before or after the register, and a last predicate source.
    let unused = |b: &mut Builder| {
        b.optional_predicate_result()?.or(b.optional_predicate_result()?).is_none().then_some(())
    };
    unused(b)?;
    let result = b.result(width)?;
    unused(b)?;
    let sources = match b.opcode {
        VIADDMNMX => {
            let (total, first, second) = (b.temporary(width), b.signed_word()?, b.signed_word()?);
            emit!(b, (Add, mode), total, first, second);
            vec![total, b.word()?]
        }
        VIMNMX3 => vec![b.word()?, b.word()?, b.word()?],
        _ => vec![b.integer(width)?, b.integer(width)?],
    };
    let is_minimum = b.predicate()?;
    b.unused_predicate()?;
    b.extreme(result, mode.with(relu), &sources, is_minimum, width);
    Some(())
}

/// One word of a wider minimum. The zero flag says that the words so far were equal, and the sign flag that the
/// first source's were less.
fn extended(b: &mut Builder, mode: Mode, word: &str) -> Option<()> {
    let (result, sets_flags) = b.result_with_flags(Width::Word)?;
    let (first, second, is_minimum) = (b.word()?, b.word()?, b.predicate()?);
    if word == "XHI" && !sets_flags {
        b.extreme(result, mode, &[first, second], is_minimum, Width::Word);
        return Some(());
    }
    if sets_flags != (word != "XLO") {
        return None;
    }
    let is_undecided = if word == "XHI" { TRUE } else { ZERO_FLAG };
    emit_if!(b, is_undecided, (Less, mode), SIGN_FLAG, first, second);
    if sets_flags {
        emit_if!(b, is_undecided, (Equal, mode), ZERO_FLAG, first, second);
    }
    let takes_first = b.logical(!(A ^ B), [SIGN_FLAG, is_minimum, TRUE]);
    b.select(result, first, second, takes_first, Width::Word);
    Some(())
}

pub fn absolute(b: &mut Builder) -> Option<()> {
    let (result, source) = (b.result(Width::Word)?, b.word()?);
    emit!(b, (Absolute, S32), result, source);
    Some(())
}

/// `VIADD`.
pub fn packed_add(b: &mut Builder) -> Option<()> {
    let untyped = [("16x2", const { Mode::of(Type::named("u16x2")) }), ("32", U32)];
    let mode = b.choose(&untyped).or_else(|| b.choose(TYPES)).unwrap_or(S32);
    let saturation = b.adjustment("ISAT", Adjustment::Saturate);
    if mode.ty.is_integer() && saturation.is_empty() {
        return add::add(b);
    }
    add::add_or_subtract(b, mode.with(saturation))
}

/// `VISET`. `.BM` asks for the mask of all ones, which is what PTX gives.
pub fn packed_compare(b: &mut Builder) -> Option<()> {
    b.take("BM").then_some(())?;
    let (test, mode) = (b.choose(&TESTS[..6])?, b.choose(&TYPES[4..])?);
    let result = b.result(Width::Word)?;
    // ptxas takes no literal here.
    let [first, second] = [b.word()?, b.word()?].map(|source| b.in_register(source, Width::Word));
    let operator = generic(&format!("set.{}.{}", test.word(), mode.ty.name()));
    emit!(b, operator, result, Value::Register(first), Value::Register(second));
    Some(())
}
