//! The video instructions, which pick bytes or halves and can chain a second operation.

use crate::isa::Generation;
use crate::print::modern::builder::{Argument, Builder, emit};
use crate::print::modern::compare::TESTS;
use crate::print::modern::sources::Width;
use crate::print::modern::value::Value;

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

/// `VABSDIFF`, `ISAD`, `VADD`, `VMAD`, `VMNMX`, `VSET`, `VSHL` and `VSHR`. Compilers use these for ordinary
/// arithmetic too, and then they read as that.
pub fn scalar(b: &mut Builder) -> Option<()> {
    let default_sign = if b.opcode() == "VABSDIFF" { 'u' } else { 's' };
    let result_sign = b.choose(&[("UD", 'u'), ("SD", 's')]).unwrap_or(default_sign);
    let first_type = b.choose(SOURCE_TYPES).unwrap_or(('s', 32));
    let second_type = b.choose(SOURCE_TYPES).unwrap_or((first_type.0, 32));
    // Narrow sources of either sign fit a signed word. Whole words of both signs have no common type.
    let sign = match (first_type, second_type) {
        ((first, _), (second, _)) if first == second => Some(first),
        (('u', 32), _) | (_, ('u', 32)) => None,
        _ => Some('s'),
    };
    let instruction = b.instruction();
    let needs_video = |modifier: &str| match modifier {
        "MIN" | "MAX" => b.opcode() != "VMNMX" || sign != Some(result_sign),
        _ => matches!(modifier, "SAT" | "W" | "PO") || modifier.contains('_'),
    };
    let is_ordinary = b.opcode() != "VSET"
        && (sign.is_some() || !matches!(b.opcode(), "VABSDIFF" | "VMNMX"))
        && !instruction.modifiers().any(needs_video)
        && !instruction.operands.iter().any(|operand| operand.is_negated);
    if !is_ordinary {
        return as_video(b, result_sign, [first_type, second_type]);
    }
    let (result, sets_flags) = b.result_with_flags(Width::Word)?;
    let (first, second, third) = (source(b, first_type)?, source(b, second_type)?, b.word()?);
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
                emit!(b, ("{opcode}.{result_sign}32"), value, value, third);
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

/// PTX's own video instruction.
fn as_video(b: &mut Builder, result_sign: char, types: [(char, u32); 2]) -> Option<()> {
    let merges = [("MRG_8B0", "b0"), ("MRG_8B2", "b2"), ("MRG_16L", "h0"), ("MRG_16H", "h1")];
    let (merged, saturation) = (b.choose(&merges), b.saturation());
    let second_step = b.choose(&[("ACC", ".add"), ("MIN", ".min"), ("MAX", ".max")]).unwrap_or("");
    let result = b.result(Width::Word)?;
    let [first, second, third] = [b.next()?, b.next()?, b.next()?];
    let signs = [first, second, third].map(|operand| operand.is_negated);
    let sources = format!(".{}32.{}32", types[0].0, types[1].0);
    let all = format!(".{result_sign}32{sources}");
    let mnemonic = match (b.opcode(), signs) {
        ("VMAD", _) => {
            let (plus_one, shift) =
                (b.spell("PO", ".po"), b.choose(&[("SHR_7", ".shr7"), ("SHR_15", ".shr15")]));
            format!("vmad{all}{plus_one}{saturation}{}", shift.unwrap_or(""))
        }
        ("VADD", [false, true, false]) => format!("vsub{all}{saturation}"),
        (_, [true, _, _] | [_, true, _] | [_, _, true]) => return None,
        ("VADD", _) => format!("vadd{all}{saturation}"),
        ("VABSDIFF", _) if b.generation() < Generation::Volta => {
            format!("vabsdiff{all}{saturation}")
        }
        ("VMNMX", _) => format!("{}{all}{saturation}", if b.take("MX") { "vmax" } else { "vmin" }),
        ("VSET", _) if saturation.is_empty() => format!("vset{sources}.{}", b.choose(&TESTS[..6])?),
        (opcode @ ("VSHL" | "VSHR"), _) => {
            let mode = if b.take("W") { "wrap" } else { "clamp" };
            format!(
                "{}.{result_sign}32.{}32.u32{saturation}.{mode}",
                opcode.to_lowercase(),
                types[0].0
            )
        }
        _ => return None,
    };
    let is_multiply = b.opcode() == "VMAD";
    let mut operands = vec![merged.map_or(result.into(), |part| Argument::Selected(result, part))];
    for (operand, bits) in [(first, types[0].1), (second, types[1].1), (third, 32)] {
        let mut value = b
            .unsigned_value(operand, Width::Word)
            .filter(|_| !operand.is_inverted && !operand.is_absolute)?;
        let part = match (bits, &operand.suffixes[..]) {
            (_, []) if bits == 32 || operand.integer().is_some() => "",
            (8, [] | ["B0"]) => "b0",
            (8, ["B1"]) => "b1",
            (8, ["B2"]) => "b2",
            (8, ["B3"]) => "b3",
            (16, [] | ["H0"]) => "h0",
            (16, ["H1"]) => "h1",
            _ => return None,
        };
        let is_negated = is_multiply && operand.is_negated;
        if is_negated || !part.is_empty() {
            let name = b.in_register(value, Width::Word);
            value = if is_negated { Value::Negated(name) } else { Value::Register(name) };
        }
        operands.push(if part.is_empty() { value.into() } else { Argument::Selected(value, part) });
    }
    operands.truncate(if is_multiply || merged.is_some() || !second_step.is_empty() {
        4
    } else {
        3
    });
    b.push(format!("{mnemonic}{second_step}").into(), operands);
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
