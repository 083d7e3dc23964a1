//! The video instructions, which pick bytes or halves and can chain a second operation.

use crate::ir::lift::modern::prelude::*;
use crate::ir::lift::modifiers::TESTS;
use crate::ir::operand::Selector;

const SOURCE_TYPES: &[(&str, Mode)] =
    &[("U8", U8), ("S8", S8), ("U16", U16), ("S16", S16), ("U32", U32), ("S32", S32)];

impl Builder<'_, '_> {
    /// A source's byte or half, which its suffix picks, in the low bits of the value.
    pub fn picked_part(&mut self, value: Value, suffix: &str) -> Option<Value> {
        let shift = match suffix {
            "" | "B0" | "H0" => return Some(value),
            "H1" => return Some(self.half(value, Word::High)),
            "B1" => 8,
            "B2" => 16,
            "B3" => 24,
            _ => return None,
        };
        let part = self.temporary(Width::Word);
        emit!(self, (ShiftRight, U32), part, value, shift);
        Some(part)
    }
}

/// A source, extended to 32 bits.
fn source(b: &mut Builder, mode: Mode) -> Option<Value> {
    let operand = b.next().filter(|it| !it.has_sign())?;
    let value = b.unsigned_value(operand, Width::Word)?;
    let part = b.picked_part(value, operand.suffix())?;
    if mode.bits() == 32 || operand.integer().is_some() {
        return operand.suffix().is_empty().then_some(part);
    }
    let word = b.temporary(Width::Word);
    emit!(b, Operator::Convert(mode.resized(32), mode.ty), word, part);
    Some(word)
}

/// `VABSDIFF`, `ISAD`, `VADD`, `VMAD`, `VMNMX`, `VSET`, `VSHL` and `VSHR`. Compilers use these for ordinary
/// arithmetic too, and then they read as that.
pub fn scalar(b: &mut Builder) -> Option<()> {
    let default_sign = if b.opcode == VABSDIFF { U32 } else { S32 };
    let result_sign = b.choose(&[("UD", U32), ("SD", S32)]).unwrap_or(default_sign);
    let first_type = b.choose(SOURCE_TYPES).unwrap_or(S32);
    let second_type = b.choose(SOURCE_TYPES).unwrap_or(first_type.resized(32));
    // Narrow sources of either sign fit a signed word. Whole words of both signs have no common type.
    let sign = match (first_type, second_type) {
        (first, second) if first.is_signed() == second.is_signed() => Some(first.resized(32)),
        (U32, _) | (_, U32) => None,
        _ => Some(S32),
    };
    let instruction = b.instruction();
    let needs_video = |modifier: &str| match modifier {
        "MIN" | "MAX" => b.opcode != VMNMX || sign != Some(result_sign),
        _ => matches!(modifier, "SAT" | "W" | "PO") || modifier.contains('_'),
    };
    let is_ordinary = b.opcode != VSET
        && (sign.is_some() || !matches!(b.opcode, VABSDIFF | VMNMX))
        && !instruction.modifiers().any(needs_video)
        && !instruction.operands.iter().any(|operand| operand.is_negated);
    if !is_ordinary {
        return as_video(b, result_sign, [first_type, second_type]);
    }
    let (result, sets_flags) = b.result_with_flags(Width::Word)?;
    let (first, second, third) = (source(b, first_type)?, source(b, second_type)?, b.word()?);
    let accumulates = b.take("ACC") || b.opcode == ISAD || b.generation() == Generation::Volta;
    let value = b.temporary(Width::Word);
    match b.opcode {
        VABSDIFF | ISAD => emit!(
            b,
            (AddDistance, sign?),
            value,
            first,
            second,
            if accumulates { third } else { 0.into() }
        ),
        VMAD => emit!(b, (MultiplyAddLow, S32), value, first, second, third),
        VADD => emit!(b, (Add, S32), value, first, second),
        VSHL => emit!(b, (ShiftLeft, B32), value, first, second),
        VSHR => emit!(b, (ShiftRight, first_type.resized(32)), value, first, second),
        _ => {
            let extreme = if b.take("MX") { Maximum } else { Minimum };
            emit!(b, (extreme, sign?), value, first, second);
            if let Some(extreme) = b.choose(&[("MIN", Minimum), ("MAX", Maximum)]) {
                emit!(b, (extreme, result_sign), value, value, third);
            }
        }
    }
    if accumulates && !matches!(b.opcode, VABSDIFF | ISAD | VMAD) {
        emit!(b, (Add, S32), value, value, third);
    }
    b.copy(result, value, Width::Word);
    if sets_flags {
        b.set_flags(result, false);
    }
    Some(())
}

/// PTX's own video instruction.
fn as_video(b: &mut Builder, result_sign: Mode, types: [Mode; 2]) -> Option<()> {
    let merges = [
        ("MRG_8B0", Selector::Byte0),
        ("MRG_8B2", Selector::Byte2),
        ("MRG_16L", Selector::Half0),
        ("MRG_16H", Selector::Half1),
    ];
    let (merged, saturation) = (b.choose(&merges), b.spell("SAT", ".sat"));
    let second_step = b.choose(&[("ACC", ".add"), ("MIN", ".min"), ("MAX", ".max")]).unwrap_or("");
    let result = b.result(Width::Word)?;
    let [first, second, third] = [b.next()?, b.next()?, b.next()?];
    let signs = [first, second, third].map(|operand| operand.is_negated);
    let [first_word, second_word] = types.map(|mode| mode.resized(32).ty);
    let (result_type, sources) = (result_sign.ty, format!("{first_word}{second_word}"));
    let all = format!("{result_type}{sources}");
    let mnemonic = match (b.opcode, signs) {
        (VMAD, _) => {
            let (plus_one, shift) =
                (b.spell("PO", ".po"), b.choose(&[("SHR_7", ".shr7"), ("SHR_15", ".shr15")]));
            format!("vmad{all}{plus_one}{saturation}{}", shift.unwrap_or(""))
        }
        (VADD, [false, true, false]) => format!("vsub{all}{saturation}"),
        (_, [true, _, _] | [_, true, _] | [_, _, true]) => return None,
        (VADD, _) => format!("vadd{all}{saturation}"),
        (VABSDIFF, _) if b.generation() < Generation::Volta => {
            format!("vabsdiff{all}{saturation}")
        }
        (VMNMX, _) => format!("{}{all}{saturation}", if b.take("MX") { "vmax" } else { "vmin" }),
        (VSET, _) if saturation.is_empty() => {
            format!("vset{sources}.{}", b.choose(&TESTS[..6])?.word())
        }
        (VSHL | VSHR, _) => {
            let mode = if b.take("W") { "wrap" } else { "clamp" };
            let shift = if b.opcode == VSHL { "vshl" } else { "vshr" };
            format!("{shift}{result_type}{first_word}.u32{saturation}.{mode}")
        }
        _ => return None,
    };
    let is_multiply = b.opcode == VMAD;
    let mut operands = vec![merged.map_or(result.into(), |part| Operand::Selected(result, part))];
    for (operand, bits) in [(first, types[0].bits()), (second, types[1].bits()), (third, 32)] {
        let mut value = b
            .unsigned_value(operand, Width::Word)
            .filter(|_| !operand.is_inverted && !operand.is_absolute)?;
        let part = match (bits, operand.suffix()) {
            (_, "") if bits == 32 || operand.integer().is_some() => None,
            (8, "" | "B0") => Some(Selector::Byte0),
            (8, "B1") => Some(Selector::Byte1),
            (8, "B2") => Some(Selector::Byte2),
            (8, "B3") => Some(Selector::Byte3),
            (16, "" | "H0") => Some(Selector::Half0),
            (16, "H1") => Some(Selector::Half1),
            _ => return None,
        };
        let is_negated = is_multiply && operand.is_negated;
        if is_negated || part.is_some() {
            let name = b.in_register(value, Width::Word);
            value = if is_negated { Value::Negated(name) } else { Value::Register(name) };
        }
        operands.push(part.map_or(value.into(), |part| Operand::Selected(value, part)));
    }
    operands.truncate(if is_multiply || merged.is_some() || !second_step.is_empty() {
        4
    } else {
        3
    });
    b.push(generic(&format!("{mnemonic}{second_step}")), operands);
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
        generic(&format!("vabsdiff4.u32.{first_type}.{second_type}{accumulation}")),
        result,
        first,
        second,
        third
    );
    Some(())
}
