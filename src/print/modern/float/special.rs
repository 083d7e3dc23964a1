//! The special-function unit, and the instructions that prepare for it.

use std::f32::consts::TAU;

use crate::isa::Generation;
use crate::isa::sass::Word;
use crate::print::modern::builder::{Builder, emit};
use crate::print::modern::formula::Logic;
use crate::print::modern::sources::Width;
use crate::print::modern::value::{FALSE, Value, ZERO};

pub fn function(b: &mut Builder) -> Option<()> {
    if let Some(function) = b.choose(&[("RCP64H", "rcp"), ("RSQ64H", "rsqrt")]) {
        return of_high_word(b, function);
    }
    if let Some(ty) = b.choose(&[("F16", ".f16"), ("BF16", ".bf16")]) {
        return of_half(b, ty);
    }
    let function = b.choose(&[
        ("RCP", "rcp.approx.ftz"),
        ("RSQ", "rsqrt.approx.ftz"),
        ("SQRT", "sqrt.approx.ftz"),
        ("EX2", "ex2.approx.ftz"),
        ("LG2", "lg2.approx.ftz"),
        ("SIN", "sin.approx.ftz"),
        ("COS", "cos.approx.ftz"),
        ("TANH", "tanh.approx"),
    ])?;
    let (result, mut source) = (b.result(Width::Word)?, b.float(Width::Word)?);
    if b.generation() == Generation::Volta
        && (function.starts_with("sin") || function.starts_with("cos"))
    {
        b.approximate("the hardware takes the angle in turns, and converting it to radians rounds");
        let radians = b.temporary(Width::Word);
        emit!(b, "mul.rn.f32", radians, source, Value::Float(TAU.to_bits()));
        source = radians;
    }
    emit!(b, ("{function}.f32"), result, source);
    if b.take("SAT") {
        emit!(b, "cvt.sat.f32.f32", result, result);
    }
    Some(())
}

fn of_high_word(b: &mut Builder, function: &str) -> Option<()> {
    let (result, operand) = (b.result(Width::Word)?, b.next().filter(|it| it.suffixes.is_empty())?);
    // An immediate is printed as the double whose high word it is.
    let high = match operand.address().is_none() && operand.register().is_none() {
        true => Value::word((b.unsigned_float(operand, Width::Pair)?.number()? >> 32) as u32),
        false => b.unsigned_value(operand, Width::Word)?,
    };
    let (source, discarded) = (b.pair(ZERO, high), b.temporary(Width::Word));
    let (source, result) =
        (b.apply_float_signs(operand, source, Width::Pair)?, b.pair(discarded, result));
    emit!(b, ("{function}.approx.ftz.f64"), result, source);
    Some(())
}

fn of_half(b: &mut Builder, ty: &str) -> Option<()> {
    let function = b.choose(&[
        ("EX2", if ty == ".f16" { "ex2.approx" } else { "ex2.approx.ftz" }),
        ("TANH", "tanh.approx"),
    ])?;
    let (result, source, value) =
        (b.result(Width::Word)?, b.half_float(&ty[1..])?, b.temporary(Width::Word));
    let low = b.half(value, Word::Low);
    emit!(b, ("{function}{ty}"), low, source);
    emit!(b, "cvt.u32.u16", result, low);
    Some(())
}

/// `RRO`.
pub fn reduce_range(b: &mut Builder) -> Option<()> {
    b.take_any(&["EX2", "SINCOS"])?;
    b.approximate("the argument is passed on as it is, and the `MUFU` that follows reduces it; the two together are exact");
    let (result, source) = (b.result(Width::Word)?, b.float(Width::Word)?);
    emit!(b, "mov.f32", result, source);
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
        emit!(b, "abs.f32", magnitude, source);
        for (test, bound) in [("ltu", 1e-15f32), ("gtu", 1e15)] {
            b.compare_into(
                is_hard,
                test,
                ".f32",
                [magnitude, Value::Float(bound.to_bits())],
                Logic::Or,
                so_far,
            );
            so_far = is_hard;
        }
    }
    Some(())
}
