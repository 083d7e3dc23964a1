//! Minimum, maximum and absolute value, and the packed integers that share their opcodes.

use super::add;
use crate::print::modern::builder::{Builder, emit, emit_if};
use crate::print::modern::formula::{A, B};
use crate::print::modern::sources::Width;
use crate::print::modern::value::{SIGN_FLAG, TRUE, Value, ZERO_FLAG};

const TYPES: &[(&str, &str)] = &[
    ("U32", "u32"),
    ("S32", "s32"),
    ("U64", "u64"),
    ("S64", "s64"),
    ("U16x2", "u16x2"),
    ("S16x2", "s16x2"),
    ("U8x4", "u8x4"),
    ("S8x4", "s8x4"),
];

impl Builder<'_> {
    /// The minimum of the sources where the predicate is true, else the maximum.
    pub fn extreme(
        &mut self,
        result: Value,
        modifiers: &str,
        sources: &[Value],
        is_minimum: Value,
        width: Width,
    ) {
        let fold = |b: &mut Builder, result: Value, opcode: &str| {
            let Some((&(mut partial), rest)) = sources.split_first() else { return };
            for (index, &source) in rest.iter().enumerate() {
                let next = if index + 1 == rest.len() { result } else { b.temporary(width) };
                emit!(b, ("{opcode}{modifiers}"), next, partial, source);
                partial = next;
            }
        };
        if let Value::Truth(is_minimum) = is_minimum {
            return fold(self, result, if is_minimum { "min" } else { "max" });
        }
        let (smaller, larger) = (self.temporary(width), self.temporary(width));
        fold(self, smaller, "min");
        fold(self, larger, "max");
        self.select(result, smaller, larger, is_minimum, width);
    }
}

/// `IMNMX`, `VIMNMX`, `VIMNMX3` and `VIADDMNMX`.
pub fn minimum_or_maximum(b: &mut Builder) -> Option<()> {
    let ty = b.choose(TYPES).unwrap_or("s32");
    if let Some(word) = b.take_any(&["XHI", "XMED", "XLO"]) {
        return extended(b, ty, word);
    }
    let width = Width::pair_if(ty.ends_with("64"));
    let relu = if b.take("RELU") { ".relu" } else { "" };
    // Blackwell adds two predicate results, before or after the register, and a last predicate source.
    let unused = |b: &mut Builder| {
        b.optional_predicate_result()?.or(b.optional_predicate_result()?).is_none().then_some(())
    };
    unused(b)?;
    let result = b.result(width)?;
    unused(b)?;
    let sources = match b.opcode() {
        "VIADDMNMX" => {
            let (total, first, second) = (b.temporary(width), b.signed_word()?, b.signed_word()?);
            emit!(b, ("add.{ty}"), total, first, second);
            vec![total, b.word()?]
        }
        "VIMNMX3" => vec![b.word()?, b.word()?, b.word()?],
        _ => vec![b.integer(width)?, b.integer(width)?],
    };
    let is_minimum = b.predicate()?;
    b.unused_predicate()?;
    b.extreme(result, &format!("{relu}.{ty}"), &sources, is_minimum, width);
    Some(())
}

/// One word of a wider minimum. The zero flag says that the words so far were equal, and the sign flag that the
/// first source's were less.
fn extended(b: &mut Builder, ty: &str, word: &str) -> Option<()> {
    let (result, sets_flags) = b.result_with_flags(Width::Word)?;
    let (first, second, is_minimum) = (b.word()?, b.word()?, b.predicate()?);
    if word == "XHI" && !sets_flags {
        b.extreme(result, &format!(".{ty}"), &[first, second], is_minimum, Width::Word);
        return Some(());
    }
    if sets_flags != (word != "XLO") {
        return None;
    }
    let is_undecided = if word == "XHI" { TRUE } else { ZERO_FLAG };
    emit_if!(b, is_undecided, ("setp.lt.{ty}"), SIGN_FLAG, first, second);
    if sets_flags {
        emit_if!(b, is_undecided, ("setp.eq.{ty}"), ZERO_FLAG, first, second);
    }
    let takes_first = b.logical(!(A ^ B), [SIGN_FLAG, is_minimum, TRUE]);
    b.select(result, first, second, takes_first, Width::Word);
    Some(())
}

pub fn absolute(b: &mut Builder) -> Option<()> {
    let (result, source) = (b.result(Width::Word)?, b.word()?);
    emit!(b, "abs.s32", result, source);
    Some(())
}

/// `VIADD`.
pub fn packed_add(b: &mut Builder) -> Option<()> {
    let ty =
        b.choose(&[("16x2", "u16x2"), ("32", "u32")]).or_else(|| b.choose(TYPES)).unwrap_or("s32");
    let saturation = if b.take("ISAT") { ".sat" } else { "" };
    if !ty.contains('x') && saturation.is_empty() {
        return add::add(b);
    }
    add::add_or_subtract(b, &format!("{saturation}.{ty}"))
}
