//! Arithmetic on floats and doubles. Every operation names its rounding, so that nothing may be fused.

use crate::ir::lift::modern::prelude::*;
use crate::ir::lift::modern::sources::data_register;

/// Takes the rounding and the adjustments. Doubles have none of the latter.
fn precision(b: &mut Builder) -> (Mode, Width) {
    let mode = if matches!(b.opcode, DADD | DMUL | DFMA) {
        F64
    } else {
        F32.with(b.flush() | b.saturation())
    };
    (mode.rounded(b.rounding()), Width::of(mode))
}

/// The value without its minus, if it has one.
fn without_minus(value: Value) -> Option<Value> {
    match value {
        Value::Negated(name) => Some(Value::Register(name)),
        Value::NegatedPair(low, high) => {
            Some(Value::Pair(Side::Register(low), Side::Register(high)))
        }
        _ => None,
    }
}

pub fn add(b: &mut Builder) -> Option<()> {
    let (mode, width) = precision(b);
    let (result, first, second) = (b.result(width)?, b.float(width)?, b.float(width)?);
    // Adding minus zero changes nothing, so compilers negate, take magnitudes and saturate that way.
    let is_minus_zero = |value: Value| {
        value.number() == Some(1 << (width.bits() - 1)) && mode.rounding == Some(Rounding::Nearest)
    };
    let only = [(first, second), (second, first)]
        .into_iter()
        .find(|pair| is_minus_zero(pair.1))
        .map(|pair| pair.0);
    match (only, only.and_then(without_minus), without_minus(second)) {
        (Some(source), ..) if mode.has(Adjustment::Saturate) => {
            emit!(b, Operator::Convert(mode.rounded(None), F32.ty), result, source)
        }
        (_, Some(source), _) => emit!(b, (Negate, mode.rounded(None)), result, source),
        (Some(source), ..) if b.is_fresh_magnitude(source) && !mode.has(Adjustment::Flush) => {
            b.copy(result, source, width)
        }
        (None, _, Some(second)) => emit!(b, (Subtract, mode), result, first, second),
        _ => emit!(b, (Add, mode), result, first, second),
    }
    Some(())
}

pub fn multiply(b: &mut Builder) -> Option<()> {
    let (mode, width) = precision(b);
    let (result, mut first, second) = (b.result(width)?, b.float(width)?, b.float(width)?);
    let scales =
        [("D8", 0.125f32), ("D4", 0.25), ("D2", 0.5), ("M2", 2.0), ("M4", 4.0), ("M8", 8.0)];
    if width == Width::Word
        && let Some(scale) = b.choose(&scales)
    {
        b.approximate(
            "the scaled factor is rounded here, which matters only if it is subnormal or overflows",
        );
        let (scaled, flush) =
            (b.temporary(width), mode.has(Adjustment::Flush).then_some(Adjustment::Flush));
        emit!(
            b,
            (MultiplyFloats, F32.rounded(mode.rounding).with(flush)),
            scaled,
            first,
            Value::Float(scale.to_bits())
        );
        first = scaled;
    }
    emit!(b, (MultiplyFloats, mode), result, first, second);
    Some(())
}

pub fn multiply_add(b: &mut Builder) -> Option<()> {
    let (mode, width) = precision(b);
    let (result, first, second, third) =
        (b.result(width)?, b.float(width)?, b.float(width)?, b.float(width)?);
    emit!(b, (FusedMultiplyAdd, mode), result, first, second, third);
    Some(())
}

/// `FMNMX`, `FMNMX3` and `DMNMX`.
pub fn minimum_or_maximum(b: &mut Builder) -> Option<()> {
    let width = Width::pair_if(b.opcode == DMNMX);
    let mode = width.float().with(b.extreme_adjustments());
    let result = b.result(width)?;
    let mut sources = Vec::new();
    while !b.next_is_predicate() {
        sources.push(if mode.has(Adjustment::XorSigns) {
            b.magnitude_operand()?
        } else {
            b.float(width)?
        });
    }
    let is_minimum =
        b.predicate().filter(|_| sources.len() == if b.opcode == FMNMX3 { 3 } else { 2 })?;

    b.extreme(result, mode, &sources, is_minimum, width);
    Some(())
}

impl Builder<'_, '_> {
    /// The source of a `|R0|`, for `.xorsign.abs`, which takes the magnitude itself and needs the sign.
    fn magnitude_operand(&mut self) -> Option<Value> {
        let operand = self.next().filter(|it| !it.is_negated && it.suffix().is_empty())?;
        let value = self.unsigned_float(operand, Width::Word)?;
        // A listing puts no bars around an immediate.
        (operand.is_absolute || value.number32().is_some_and(|bits| bits >> 31 == 0))
            .then_some(value)
    }
}

/// `FADD2`, `FMUL2` and `FFMA2`, as one operation for each float.
pub fn on_pairs(b: &mut Builder) -> Option<()> {
    let mode = F32.rounded(b.rounding()).with(b.flush());
    let (computation, count) = match b.opcode {
        FADD2 => (Add, 2),
        FMUL2 => (MultiplyFloats, 2),
        _ => (FusedMultiplyAdd, 3),
    };
    let results = b.results(2)?;
    let sources: Vec<[Value; 2]> = (0..count).map(|_| float_pair(b)).collect::<Option<_>>()?;
    let is_needed_later = sources.iter().any(|source| source[1].overlaps(results[0]));
    let low = if is_needed_later { b.temporary(Width::Word) } else { results[0] };
    for (index, result) in [low, results[1]].into_iter().enumerate() {
        let operands = std::iter::once(result).chain(sources.iter().map(|source| source[index]));
        b.push((computation, mode).into(), operands.map(Into::into));
    }
    if is_needed_later {
        b.copy(results[0], low, Width::Word);
    }
    Some(())
}

pub(super) fn float_pair(b: &mut Builder) -> Option<[Value; 2]> {
    let operand = b.next()?;
    let [low, high] = match operand.suffix() {
        suffix @ ("" | "F32") if suffix.is_empty() == operand.register().is_none() => {
            [b.unsigned_float(operand, Width::Word)?; 2]
        }
        order @ ("F32x2.HI_LO" | "F32x2.LO_HI") => {
            let words = b.read_run(data_register(operand)?, 2);
            if order == "F32x2.HI_LO" { [words[0], words[1]] } else { [words[1], words[0]] }
        }
        _ => return None,
    };
    Some([
        b.apply_float_signs(operand, low, Width::Word)?,
        b.apply_float_signs(operand, high, Width::Word)?,
    ])
}

/// `FHADD` and `FHFMA`: 16-bit sources, a 32-bit addend, and one rounding.
pub fn mixed_precision(b: &mut Builder) -> Option<()> {
    let narrow = b.choose(&[("BF16", BF16), ("F16", F16)]).unwrap_or(F16);
    let (mode, result) = (F32.rounded(b.rounding()).with(b.saturation()), b.result(Width::Word)?);
    let mut widened = || {
        let operand = b.next()?;
        let word = match operand.suffix() {
            "" | "H0" => Word::Low,
            "H1" => Word::High,
            _ => return None,
        };
        let (source, wide) = (b.unsigned_value(operand, Width::Word)?, b.temporary(Width::Word));
        let half = b.half(source, word);
        emit!(b, Operator::Convert(F32, narrow.ty), wide, half);
        Some((b.apply_float_signs(operand, wide, Width::Word)?, b.opcode == FHFMA))
    };
    let (first, multiplies) = widened()?;
    if multiplies {
        let (second, third) = (widened()?.0, b.float(Width::Word)?);
        emit!(b, (FusedMultiplyAdd, mode), result, first, second, third);
    } else {
        let second = b.float(Width::Word)?;
        emit!(b, (Add, mode), result, first, second);
    }
    Some(())
}
