//! Arithmetic on floats and doubles. Every statement names its rounding, so that nothing may be fused.

use crate::isa::sass::Word;
use crate::print::modern::builder::{Builder, emit};
use crate::print::modern::sources::{Width, consecutive, data_register};
use crate::print::modern::value::{Part, Value};

/// The width, and PTX's modifiers from `.ftz` to the type.
fn precision(b: &mut Builder) -> (Width, &'static str) {
    if b.opcode().starts_with('D') {
        return (Width::Pair, ".f64");
    }
    let modifiers = match (b.take("FTZ"), b.take("SAT")) {
        (false, false) => ".f32",
        (true, false) => ".ftz.f32",
        (false, true) => ".sat.f32",
        (true, true) => ".ftz.sat.f32",
    };
    (Width::Word, modifiers)
}

/// The value without its minus, if it has one.
fn without_minus(value: Value) -> Option<Value> {
    match value {
        Value::Negated(name) => Some(Value::Register(name)),
        Value::NegatedPair(low, high) => {
            Some(Value::Pair(Part::Register(low), Part::Register(high)))
        }
        _ => None,
    }
}

pub fn add(b: &mut Builder) -> Option<()> {
    let (rounding, (width, ty)) = (b.rounding(), precision(b));
    let (result, first, second) = (b.result(width)?, b.float(width)?, b.float(width)?);
    // Adding minus zero changes nothing, so compilers negate, take magnitudes and saturate that way.
    let is_minus_zero =
        |value: Value| value.number() == Some(1 << (width.bits() - 1)) && rounding == ".rn";
    let only = [(first, second), (second, first)]
        .into_iter()
        .find(|pair| is_minus_zero(pair.1))
        .map(|pair| pair.0);
    match (only, only.and_then(without_minus), without_minus(second)) {
        (Some(source), ..) if ty.contains(".sat") => emit!(b, ("cvt{ty}.f32"), result, source),
        (_, Some(source), _) => emit!(b, ("neg{ty}"), result, source),
        (Some(source), ..) if b.is_fresh_magnitude(source) && !ty.contains(".ftz") => {
            b.copy(result, source, width)
        }
        (None, _, Some(second)) => emit!(b, ("sub{rounding}{ty}"), result, first, second),
        _ => emit!(b, ("add{rounding}{ty}"), result, first, second),
    }
    Some(())
}

pub fn multiply(b: &mut Builder) -> Option<()> {
    let (rounding, (width, ty)) = (b.rounding(), precision(b));
    let (result, mut first, second) = (b.result(width)?, b.float(width)?, b.float(width)?);
    let scales =
        [("D8", 0.125f32), ("D4", 0.25), ("D2", 0.5), ("M2", 2.0), ("M4", 4.0), ("M8", 8.0)];
    if width == Width::Word
        && let Some(scale) = b.choose(&scales)
    {
        b.approximate(
            "the scaled factor is rounded here, which matters only if it is subnormal or overflows",
        );
        let scaled = b.temporary(width);
        emit!(
            b,
            ("mul{rounding}{}", ty.replace(".sat", "")),
            scaled,
            first,
            Value::Float(scale.to_bits())
        );
        first = scaled;
    }
    emit!(b, ("mul{rounding}{ty}"), result, first, second);
    Some(())
}

pub fn multiply_add(b: &mut Builder) -> Option<()> {
    let (rounding, (width, ty)) = (b.rounding(), precision(b));
    let (result, first, second, third) =
        (b.result(width)?, b.float(width)?, b.float(width)?, b.float(width)?);
    emit!(b, ("fma{rounding}{ty}"), result, first, second, third);
    Some(())
}

/// `FMNMX`, `FMNMX3` and `DMNMX`.
pub fn minimum_or_maximum(b: &mut Builder) -> Option<()> {
    let width = Width::pair_if(b.opcode().starts_with('D'));
    let (flush, nan, xors_signs) = (b.flush(), b.spell("NAN", ".NaN"), b.take("XORSIGN"));
    let result = b.result(width)?;
    let mut sources = Vec::new();
    while !b.next_is_predicate() {
        sources.push(if xors_signs { b.magnitude_operand()? } else { b.float(width)? });
    }
    let is_minimum =
        b.predicate().filter(|_| sources.len() == if b.opcode() == "FMNMX3" { 3 } else { 2 })?;
    let signs = if xors_signs { ".xorsign.abs" } else { "" };
    b.extreme(
        result,
        &format!("{flush}{nan}{signs}.f{}", width.bits()),
        &sources,
        is_minimum,
        width,
    );
    Some(())
}

impl Builder<'_> {
    /// The source of a `|R0|`, for `.xorsign.abs`, which takes the magnitude itself and needs the sign.
    fn magnitude_operand(&mut self) -> Option<Value> {
        let operand =
            self.next().filter(|it| it.is_absolute && !it.is_negated && it.suffixes.is_empty())?;
        self.unsigned_float(operand, Width::Word)
    }
}

/// `FADD2`, `FMUL2` and `FFMA2`, as one statement for each float.
pub fn on_pairs(b: &mut Builder) -> Option<()> {
    let (rounding, flush) = (b.rounding(), b.flush());
    let (opcode, count) = match b.opcode() {
        "FADD2" => ("add", 2),
        "FMUL2" => ("mul", 2),
        _ => ("fma", 3),
    };
    let results = b.results(2)?;
    let sources: Vec<[Value; 2]> = (0..count).map(|_| float_pair(b)).collect::<Option<_>>()?;
    let is_needed_later = sources.iter().any(|source| source[1].overlaps(results[0]));
    let low = if is_needed_later { b.temporary(Width::Word) } else { results[0] };
    for (index, result) in [low, results[1]].into_iter().enumerate() {
        let operands = std::iter::once(result).chain(sources.iter().map(|source| source[index]));
        b.push(format!("{opcode}{rounding}{flush}.f32").into(), operands.map(Into::into));
    }
    if is_needed_later {
        b.copy(results[0], low, Width::Word);
    }
    Some(())
}

fn float_pair(b: &mut Builder) -> Option<[Value; 2]> {
    let operand = b.next()?;
    let [low, high] = match operand.suffixes[..] {
        [] | ["F32"] if operand.suffixes.len() == usize::from(operand.register().is_some()) => {
            [b.unsigned_float(operand, Width::Word)?; 2]
        }
        ["F32x2", order @ ("HI_LO" | "LO_HI")] => {
            let words = consecutive(data_register(operand)?, 2);
            if order == "HI_LO" { [words[0], words[1]] } else { [words[1], words[0]] }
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
    let ty = b.choose(&[("BF16", "bf16"), ("F16", "f16")]).unwrap_or("f16");
    let (rounding, saturation, result) = (b.rounding(), b.saturation(), b.result(Width::Word)?);
    let mut widened = || {
        let operand = b.next()?;
        let word = match operand.suffixes[..] {
            [] | ["H0"] => Word::Low,
            ["H1"] => Word::High,
            _ => return None,
        };
        let (source, wide) = (b.unsigned_value(operand, Width::Word)?, b.temporary(Width::Word));
        let half = b.half(source, word);
        emit!(b, ("cvt.f32.{ty}"), wide, half);
        Some((b.apply_float_signs(operand, wide, Width::Word)?, b.opcode() == "FHFMA"))
    };
    let (first, multiplies) = widened()?;
    if multiplies {
        let (second, third) = (widened()?.0, b.float(Width::Word)?);
        emit!(b, ("fma{rounding}{saturation}.f32"), result, first, second, third);
    } else {
        let second = b.float(Width::Word)?;
        emit!(b, ("add{rounding}{saturation}.f32"), result, first, second);
    }
    Some(())
}
