//! Arithmetic on pairs of 16-bit floats.

use ptxls_syntax::sass::{self, OperandKind};

use crate::ir::lift::modern::formula::{A, B, C};
use crate::ir::lift::modern::prelude::*;
use crate::ir::lift::modern::sources::data_register;
use crate::ir::lift::modifiers::TESTS;

const MINUS_ZEROS: u32 = 0x8000_8000;
const SIGN: u32 = 0x8000;

/// The two kinds of 16-bit float.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::ir::lift::modern) enum Format {
    Half,
    /// The top half of a 32-bit float, which PTX calls `bf16`.
    Brain,
}

impl Format {
    pub fn single(self) -> Mode {
        if self == Format::Half { F16 } else { BF16 }
    }

    pub fn pair(self) -> Mode {
        Mode::of(if self == Format::Half { Type::F16X2 } else { const { Type::named("bf16x2") } })
    }
}

fn element_type(b: &mut Builder) -> Format {
    // The tensor cores' pipe computes the same.
    b.ignore(&["MMA"]);
    if b.take("BF16_V2") { Format::Brain } else { Format::Half }
}

/// The bits of a number that the format holds exactly, as every immediate in a listing is.
fn encode(value: f64, ty: Format) -> Option<u32> {
    let (sign, magnitude) = (if value.is_sign_negative() { SIGN } else { 0 }, value.abs() as f32);
    let bits = magnitude.to_bits();
    if magnitude.is_nan() {
        return Some(sign | 0x7fff);
    }
    if ty == Format::Brain {
        return (bits & 0xffff == 0).then_some(sign | bits >> 16);
    }
    let subnormal = magnitude * 16_777_216.0;
    match magnitude {
        f32::INFINITY => Some(sign | 0x7c00),
        _ if subnormal < 1024.0 => (subnormal.fract() == 0.0).then_some(sign | subnormal as u32),
        ..=65504.0 => (bits & 0x1fff == 0).then_some(sign | (bits - (112 << 23)) >> 13),
        _ => None,
    }
}

fn immediate(operand: &sass::Operand, ty: Format) -> Option<u32> {
    match operand.kind {
        OperandKind::Decimal(value) if operand.suffix().is_empty() && !operand.is_absolute => {
            encode(value, ty)
        }
        _ => None,
    }
}

impl Builder<'_, '_> {
    /// One 16-bit float, which a suffix may pick, with its signs applied.
    pub fn half_float(&mut self, ty: Format) -> Option<Value> {
        let operand = self.next()?;
        if let Some(bits) = immediate(operand, ty) {
            let number = self.in_register(Value::Bits(bits.into()), Width::Word);
            return Some(Value::Half(number, Word::Low));
        }
        let word = match operand.suffix() {
            "" | "H0" | "H0_H0" => Word::Low,
            "H1" | "H1_H1" => Word::High,
            _ => return None,
        };
        let value = self.unsigned_value(operand, Width::Word)?;
        let value = apply_signs(self, operand, value, ty)?;
        let value = match value {
            Value::Negated(name) => {
                let negative = self.temporary(Width::Word);
                emit!(self, (Negate, ty.pair()), negative, Value::Register(name));
                negative
            }
            _ => value,
        };
        Some(Value::Half(self.in_register(value, Width::Word), word))
    }
}

fn apply_signs(
    b: &mut Builder,
    operand: &sass::Operand,
    mut value: Value,
    ty: Format,
) -> Option<Value> {
    if operand.is_inverted {
        return None;
    }
    if let Some(bits) = value.number32() {
        let magnitude = if operand.is_absolute { bits & !MINUS_ZEROS } else { bits };
        return Some(Value::word(if operand.is_negated {
            magnitude ^ MINUS_ZEROS
        } else {
            magnitude
        }));
    }
    if operand.is_absolute {
        let magnitude = b.temporary(Width::Word);
        emit!(b, (Absolute, ty.pair()), magnitude, value);
        value = magnitude;
    }
    Some(if operand.is_negated { b.negated(value, Width::Word) } else { value })
}

/// A pair of 16-bit floats. An immediate pair is two operands, the high half first.
pub(super) fn pair(b: &mut Builder, ty: Format) -> Option<Value> {
    let operand = b.next()?;
    if let Some(high) = immediate(operand, ty) {
        return Some(Value::word(high << 16 | immediate(b.next()?, ty)?));
    }
    arranged_pair(b, operand, ty)
}

/// A register's or a constant's halves, in the order that its suffix asks for.
fn arranged_pair(b: &mut Builder, operand: &sass::Operand, ty: Format) -> Option<Value> {
    let value = b.unsigned_value(operand, Width::Word).filter(|_| operand.integer().is_none())?;
    // Before Volta a constant is always one float, for both halves.
    let is_float = b.generation() < Generation::Volta
        && operand.address().is_some()
        && operand.suffix().is_empty();
    let (word, flips) = match if is_float { "F32" } else { operand.suffix() } {
        "" | "H1_H0" => return apply_signs(b, operand, value, ty),
        "H0_H0" => ([Word::Low; 2], 0),
        "H1_H1" => ([Word::High; 2], 0),
        "H0_NH1" if !operand.is_absolute => ([Word::High, Word::Low], SIGN),
        "F32" if ty == Format::Half => {
            if let Some(bits) =
                value.number32().and_then(|bits| encode(f32::from_bits(bits).into(), ty))
            {
                return apply_signs(b, operand, Value::word(bits * 0x1_0001), ty);
            }
            let narrowed = b.temporary(Width::Word);
            emit!(
                b,
                Operator::Convert(Format::Half.pair().rounded(Rounding::TowardZero), F32.ty),
                narrowed,
                value,
                value
            );
            return apply_signs(b, operand, narrowed, ty);
        }
        _ => return None,
    };
    let [low, high] = word.map(|word| b.half(value, word));
    let arranged = match low.number32().zip(high.number32()) {
        Some((low, high)) => Value::word((high << 16 | low) ^ flips),
        None => {
            let (halves, arranged) = (b.pair(low, high), b.temporary(Width::Word));
            emit!(b, (Move, B32), arranged, halves);
            b.bitwise(A ^ B, [arranged, Value::word(flips), 0.into()])
        }
    };
    apply_signs(b, operand, arranged, ty)
}

/// PTX has no literal for a pair of 16-bit floats.
pub(super) fn in_registers<const N: usize>(b: &mut Builder, sources: [Value; N]) -> [Value; N] {
    sources.map(|it| {
        if it.number().is_some() { Value::Register(b.in_register(it, Width::Word)) } else { it }
    })
}

/// `HADD2`, `HMUL2` and `HFMA2`.
pub fn arithmetic(b: &mut Builder) -> Option<()> {
    let ty = element_type(b);
    let widens = b.take("F32");
    if widens
        && b.opcode == HADD2
        && !b.instruction().has_modifier("FTZ")
        && b.instruction().operands.iter().any(is_minus_zero)
    {
        return widen(b, ty);
    }
    let adjustments = b.adjustment("OOB", Adjustment::OutOfBounds)
        | b.flush()
        | b.saturation()
        | b.adjustment("RELU", Adjustment::Rectify);
    let (mode, is_plain) =
        (ty.pair().rounded(Rounding::Nearest).with(adjustments), adjustments.is_empty());
    let merged = b.choose(&[("MRG_H0", Word::Low), ("MRG_H1", Word::High)]);
    let result = b.result(Width::Word)?;
    let value = if merged.is_some() || widens { b.temporary(Width::Word) } else { result };
    let (first, second) = (pair(b, ty)?, pair(b, ty)?);
    let third = if matches!(b.opcode, HFMA2 | HFMA2_32I) { Some(pair(b, ty)?) } else { None };
    let ones = Some(encode(1.0, ty)? * 0x1_0001);
    let (computation, sources) = match third {
        None if matches!(b.opcode, HADD2 | HADD2_32I) => (Add, [first, second]),
        None => (MultiplyFloats, [first, second]),
        // Minus zero plus anything is that thing: this is how compilers load a constant on an idle pipe.
        Some(third) if is_plain && first.number32() == Some(MINUS_ZEROS) && second.is_zero() => {
            (Move, [third; 2])
        }
        Some(third) if is_plain && second.number32() == ones => (Add, [first, third]),
        Some(third) if is_plain && third.number32() == Some(MINUS_ZEROS) => {
            (MultiplyFloats, [first, second])
        }
        Some(_) => (FusedMultiplyAdd, [first, second]),
    };
    if computation == Move && !matches!(sources[0], Value::Negated(_)) {
        b.copy(value, sources[0], Width::Word);
    } else if let (FusedMultiplyAdd | Move, Some(third)) = (computation, third) {
        let [first, second, third] = in_registers(b, [first, second, third]);
        emit!(b, (FusedMultiplyAdd, mode), value, first, second, third);
    } else {
        let [first, second] = in_registers(b, sources);
        emit!(b, (computation, mode), value, first, second);
    }
    if widens {
        let low = merged.is_none().then(|| b.half(value, Word::Low))?;
        emit!(b, Operator::Convert(F32, ty.single().ty), result, low);
    }
    if let Some(word) = merged {
        let (kept, written) = (b.half(result, word), b.half(value, word));
        emit!(b, (Move, B16), kept, written);
    }
    Some(())
}

fn is_minus_zero(operand: &sass::Operand) -> bool {
    operand.is_negated
        && matches!(operand.suffix(), "" | "H0_H0")
        && data_register(operand).is_some_and(|it| it.index.is_none())
}

/// `HADD2.F32` of a half and minus zero, which is how compilers convert one to a float.
fn widen(b: &mut Builder, ty: Format) -> Option<()> {
    let (saturation, result) = (b.saturation(), b.result(Width::Word)?);
    let is_zero_first = is_minus_zero(b.peek()?) && b.next().is_some();
    let source = b.half_float(ty)?;
    if !is_zero_first && !is_minus_zero(b.next()?) {
        return None;
    }
    emit!(b, Operator::Convert(F32.with(saturation), ty.single().ty), result, source);
    Some(())
}

/// `HMNMX2` and `VHMNMX`.
pub fn minimum_or_maximum(b: &mut Builder) -> Option<()> {
    let ty = element_type(b);
    let mode = ty.pair().with(b.extreme_adjustments());
    let result = b.result(Width::Word)?;
    let mut sources = Vec::new();
    for _ in 0..if b.opcode == VHMNMX { 3 } else { 2 } {
        let source = if mode.has(Adjustment::XorSigns) { magnitudes(b, ty)? } else { pair(b, ty)? };
        sources.extend(in_registers(b, [source]));
    }
    let is_minimum = b.predicate()?;
    b.extreme(result, mode, &sources, is_minimum, Width::Word);
    Some(())
}

/// The source of a `|R0|`, or an immediate with no sign. `.xorsign.abs` takes the magnitudes itself, and needs the signs.
fn magnitudes(b: &mut Builder, ty: Format) -> Option<Value> {
    if immediate(b.peek()?, ty).is_some() {
        return pair(b, ty).filter(|it| it.number32().is_some_and(|bits| bits & MINUS_ZEROS == 0));
    }
    let mut operand = b.next().filter(|it| it.is_absolute && !it.is_negated)?.clone();
    operand.is_absolute = false;
    arranged_pair(b, &operand, ty)
}

/// `HSETP2` and `HSET2`.
pub fn compare(b: &mut Builder) -> Option<()> {
    let ty = element_type(b);
    let (test, flush, logic) = (b.choose(TESTS)?, b.flush(), b.logic_modifier()?);
    let predicates = if b.opcode == HSETP2 {
        Some([b.predicate_result()?, b.predicate_result()?])
    } else {
        None
    };
    let register = if predicates.is_none() { Some(b.result(Width::Word)?) } else { None };
    let sources = [pair(b, ty)?, pair(b, ty)?];
    let ([first, second], other) = (in_registers(b, sources), b.predicate()?);
    let Some(results) = predicates else {
        let mode = if b.take("BF") { ty.pair() } else { U32 }.with(flush);
        let compare = |logic| Operator::CompareToNumber(test, logic, mode, ty.pair().ty);
        match (logic, other) {
            (Logic::And, TRUE) => emit!(b, compare(None), register?, first, second),
            (_, Value::Truth(_)) => return None,
            _ => emit!(b, compare(Some(logic)), register?, first, second, other),
        }
        return Some(());
    };
    let is_direct = (logic, other) == (Logic::And, TRUE) && !b.instruction().has_modifier("H_AND");
    let [low, high] = results
        .map(|result| result.filter(|_| is_direct).unwrap_or_else(|| b.temporary_predicate()));
    emit!(b, (test, ty.pair().with(flush)), Operand::both(low, high), first, second);
    if !is_direct {
        let tables = if b.take("H_AND") { [A & B, !(A & B)] } else { [A, B] };
        b.store_predicates(results, tables.map(|table| logic.table(table, C)), [low, high, other]);
    }
    Some(())
}
