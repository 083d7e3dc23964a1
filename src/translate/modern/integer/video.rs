//! The video instructions, which pick bytes or halves and can chain a second operation.

use crate::isa::Generation;
use crate::translate::modern::builder::{Builder, emit};
use crate::translate::modern::sources::Width;
use crate::translate::modern::value::Value;

const SOURCE_TYPES: &[(&str, (char, u32))] = &[
    ("U8", ('u', 8)),
    ("S8", ('s', 8)),
    ("U16", ('u', 16)),
    ("S16", ('s', 16)),
    ("U32", ('u', 32)),
    ("S32", ('s', 32)),
];

impl Builder<'_> {
    /// A source's byte or half, which its suffix picks, in the low bits of the value.
    pub fn picked_part(&mut self, value: Value, suffixes: &[&str]) -> Option<Value> {
        let shift = match suffixes {
            [] | ["B0" | "H0"] => return Some(value),
            ["H1"] => return Some(self.half(value, crate::isa::sass::Word::High)),
            ["B1"] => 8,
            ["B2"] => 16,
            ["B3"] => 24,
            _ => return None,
        };
        let part = self.temporary(Width::Word);
        emit!(self, "shr.u32", part, value, shift);
        Some(part)
    }
}

/// A source, extended to 32 bits.
fn source(b: &mut Builder, (sign, bits): (char, u32)) -> Option<Value> {
    let operand = b.next().filter(|it| !it.is_negated && !it.is_inverted && !it.is_absolute)?;
    let value = b.unsigned_value(operand, Width::Word)?;
    let part = b.picked_part(value, &operand.suffixes)?;
    if bits == 32 || operand.integer().is_some() {
        return operand.suffixes.is_empty().then_some(part);
    }
    let word = b.temporary(Width::Word);
    emit!(b, ("cvt.{sign}32.{sign}{bits}"), word, part);
    Some(word)
}

/// `VABSDIFF`, `ISAD`, `VADD`, `VMAD`, `VMNMX`, `VSHL` and `VSHR`, in their forms that do not saturate.
pub fn scalar(b: &mut Builder) -> Option<()> {
    let result_sign = b.choose(&[("UD", 'u'), ("SD", 's')]).unwrap_or('s');
    let first_type = b.choose(SOURCE_TYPES).unwrap_or(('s', 32));
    let second_type = b.choose(SOURCE_TYPES).unwrap_or((first_type.0, 32));
    let (result, sets_flags) = b.result_with_flags(Width::Word)?;
    let (first, second, third) = (source(b, first_type)?, source(b, second_type)?, b.word()?);
    // Narrow sources of either sign fit a signed word. Whole words of both signs have no common type.
    let sign = match (first_type, second_type) {
        ((first, _), (second, _)) if first == second => Some(first),
        (('u', 32), _) | (_, ('u', 32)) => None,
        _ => Some('s'),
    };
    let accumulates = b.take("ACC") || b.opcode() == "ISAD" || b.generation() == Generation::Volta;
    let value = b.temporary(Width::Word);
    match b.opcode() {
        "VABSDIFF" | "ISAD" => emit!(
            b,
            ("sad.{}32", sign?),
            value,
            first,
            second,
            if accumulates { third } else { 0.into() }
        ),
        "VMAD" => emit!(b, "mad.lo.s32", value, first, second, third),
        "VADD" => emit!(b, "add.s32", value, first, second),
        "VSHL" => emit!(b, "shl.b32", value, first, second),
        "VSHR" => emit!(b, ("shr.{}32", first_type.0), value, first, second),
        _ => {
            let opcode = if b.take("MX") { "max" } else { "min" };
            emit!(b, ("{opcode}.{}32", sign?), value, first, second);
            if let Some(opcode) = b.choose(&[("MIN", "min"), ("MAX", "max")]) {
                (sign? == result_sign)
                    .then(|| emit!(b, ("{opcode}.{result_sign}32"), value, value, third))?;
            }
        }
    }
    if accumulates && !matches!(b.opcode(), "VABSDIFF" | "ISAD" | "VMAD") {
        emit!(b, "add.s32", value, value, third);
    }
    b.copy(result, value, Width::Word);
    if sets_flags {
        b.set_flags(result, false);
    }
    Some(())
}

/// `VABSDIFF4`.
pub fn byte_differences(b: &mut Builder) -> Option<()> {
    let types = [("U8", "u32"), ("S8", "s32")];
    let first_type = b.choose(&types).unwrap_or("s32");
    let second_type = b.choose(&types).unwrap_or(first_type);
    let accumulation = if b.take("ACC") { ".add" } else { "" };
    let (result, first, second, third) = (b.result(Width::Word)?, b.word()?, b.word()?, b.word()?);
    emit!(
        b,
        ("vabsdiff4.u32.{first_type}.{second_type}{accumulation}"),
        result,
        first,
        second,
        third
    );
    Some(())
}
