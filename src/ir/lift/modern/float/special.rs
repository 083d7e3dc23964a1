//! The special-function unit, and the instructions that prepare for it.

use std::f32::consts::TAU;

use super::half::Format;
use crate::ir::lift::modern::prelude::*;

pub fn function(b: &mut Builder) -> Option<()> {
    if let Some(function) = b.choose(&[("RCP64H", Reciprocal), ("RSQ64H", ReciprocalRoot)]) {
        return of_high_word(b, function);
    }
    if let Some(format) = b.choose(&[("F16", Format::Half), ("BF16", Format::Brain)]) {
        return of_half(b, format);
    }
    let function = b.choose(&[
        ("RCP", Reciprocal),
        ("RSQ", ReciprocalRoot),
        ("SQRT", Root),
        ("EX2", Exponential),
        ("LG2", Logarithm),
        ("SIN", Sine),
        ("COS", Cosine),
        ("TANH", HyperbolicTangent),
    ])?;
    let (result, mut source) = (b.result(Width::Word)?, b.float(Width::Word)?);
    if b.generation() == Generation::Volta && matches!(function, Sine | Cosine) {
        b.approximate("the hardware takes the angle in turns, and converting it to radians rounds");
        let radians = b.temporary(Width::Word);
        emit!(
            b,
            (MultiplyFloats, F32.rounded(Rounding::Nearest)),
            radians,
            source,
            Value::Float(TAU.to_bits())
        );
        source = radians;
    }
    emit!(b, (function, approximate(F32, function != HyperbolicTangent)), result, source);
    if b.take("SAT") {
        emit!(b, Operator::Convert(F32.with(Adjustment::Saturate), F32.ty), result, result);
    }
    Some(())
}

fn approximate(mode: Mode, flushes: bool) -> Mode {
    mode.rounded(Rounding::Approximate).with(flushes.then_some(Adjustment::Flush))
}

fn of_high_word(b: &mut Builder, function: Computation) -> Option<()> {
    let (result, operand) = (b.result(Width::Word)?, b.next().filter(|it| it.suffix().is_empty())?);
    // An immediate is printed as the double whose high word it is.
    let high = match operand.address().is_none() && operand.register().is_none() {
        true => Value::word((b.unsigned_float(operand, Width::Pair)?.number()? >> 32) as u32),
        false => b.unsigned_value(operand, Width::Word)?,
    };
    let (source, discarded) = (b.pair(ZERO, high), b.temporary(Width::Word));
    let (source, result) =
        (b.apply_float_signs(operand, source, Width::Pair)?, b.pair(discarded, result));
    emit!(b, (function, approximate(F64, true)), result, source);
    Some(())
}

fn of_half(b: &mut Builder, format: Format) -> Option<()> {
    let function = b.choose(&[("EX2", Exponential), ("TANH", HyperbolicTangent)])?;
    let (result, source, value) =
        (b.result(Width::Word)?, b.half_float(format)?, b.temporary(Width::Word));
    let low = b.half(value, Word::Low);
    let flushes = function == Exponential && format == Format::Brain;
    emit!(b, (function, approximate(format.single(), flushes)), low, source);
    emit!(b, Operator::Convert(U32, U16.ty), result, low);
    Some(())
}

/// `RRO`.
pub fn reduce_range(b: &mut Builder) -> Option<()> {
    b.take_any(&["EX2", "SINCOS"])?;
    b.approximate("the argument is passed on as it is, and the `MUFU` that follows reduces it; the two together are exact");
    let (result, source) = (b.result(Width::Word)?, b.float(Width::Word)?);
    emit!(b, (Move, F32), result, source);
    Some(())
}

/// `FCHK`.
pub fn check_division(b: &mut Builder) -> Option<()> {
    b.ignore(&["DIVIDE"]);
    b.approximate("PTX has no such test; this one picks the long division more often, which gives the same quotient");
    let (is_hard, sources) =
        (b.predicate_result()??, [b.float(Width::Word)?, b.float(Width::Word)?]);
    let (magnitude, mut so_far) = (b.temporary(Width::Word), FALSE);
    for source in sources {
        emit!(b, (Absolute, F32), magnitude, source);
        for (test, bound) in [(LessOrUnordered, 1e-15f32), (GreaterOrUnordered, 1e15)] {
            b.compare_into(
                is_hard,
                test,
                F32,
                [magnitude, Value::Float(bound.to_bits())],
                Logic::Or,
                so_far,
            );
            so_far = is_hard;
        }
    }
    Some(())
}
