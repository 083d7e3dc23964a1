//! Conversions between integers and floats of every width.

use super::half::Format;
use crate::ir::lift::modern::prelude::*;
use crate::ir::lift::modern::sources::{Sign, Term};

const WHOLE_NUMBER_ROUNDINGS: &[(&str, Rounding)] = &[
    ("ROUND", Rounding::NearestWhole),
    ("TRUNC", Rounding::TowardZeroWhole),
    ("FLOOR", Rounding::DownWhole),
    ("CEIL", Rounding::UpWhole),
];

/// Takes the next float type. Listings leave out `.F32`.
fn float_type(b: &mut Builder) -> Mode {
    b.choose(&[("F16", F16), ("BF16", BF16), ("F32", F32), ("F64", F64)]).unwrap_or(F32)
}

/// Takes the next integer type. Listings leave out `.S32`.
fn integer_type(b: &mut Builder) -> Mode {
    let types = [
        ("U8", U8),
        ("S8", S8),
        ("U16", U16),
        ("S16", S16),
        ("U32", U32),
        ("S32", S32),
        ("U64", U64),
        ("S64", S64),
    ];
    b.choose(&types).unwrap_or(S32)
}

fn float_source(b: &mut Builder, from: Mode) -> Option<Value> {
    match from {
        F16 => b.half_float(Format::Half),
        BF16 => b.half_float(Format::Brain),
        _ => b.float(Width::of(from)),
    }
}

/// PTX allows `.ftz` only where a 32-bit float is involved, which is also the only place where it has an effect.
fn flush(b: &mut Builder, to: Mode, from: Mode) -> Set<Adjustment> {
    let flush = b.flush();
    if to == F32 || from == F32 { flush } else { Set::EMPTY }
}

/// `F2F` and `FRND`.
pub fn float_to_float(b: &mut Builder) -> Option<()> {
    let to = float_type(b);
    let from = if b.opcode == FRND { to } else { float_type(b) };
    let adjustments = flush(b, to, from) | b.saturation();
    let (result, source) = (b.result(Width::of(to))?, float_source(b, from)?);
    let rounding = if to == from {
        b.ignore(&["PASS"]);
        b.choose(WHOLE_NUMBER_ROUNDINGS).or((b.opcode == FRND).then_some(Rounding::NearestWhole))
    } else {
        Some(b.rounding()).filter(|_| to.bits() <= from.bits())
    };
    let mode = to.rounded(rounding).with(adjustments);
    if mode == from && to.bits() > 16 {
        emit!(b, (Move, to), result, source);
    } else {
        emit!(b, Operator::Convert(mode, from.ty), result, source);
    }
    Some(())
}

pub fn float_to_integer(b: &mut Builder) -> Option<()> {
    let (to, from) = (integer_type(b), float_type(b));
    let mode = to
        .with(flush(b, to, from))
        .rounded(b.choose(WHOLE_NUMBER_ROUNDINGS).unwrap_or(Rounding::NearestWhole));
    // `cvt` turns a NaN into zero exactly when neither type has 64 bits, and compilers ask for the same.
    let is_zero_in_ptx = to.bits() < 64 && from.bits() < 64;
    if b.generation() == Generation::Volta && b.take("NTZ") != is_zero_in_ptx {
        b.approximate("a NaN converts to a different integer");
    }
    let (result, source) = (b.result(Width::of(to))?, float_source(b, from)?);
    emit!(b, Operator::Convert(mode, from.ty), result, source);
    Some(())
}

/// An integer source and its type. Signs wrap in a signed type, and move an unsigned source to a wider one.
fn integer_source(b: &mut Builder, mut ty: Mode) -> Option<(Value, Mode)> {
    let operand = b.next().filter(|operand| !operand.is_inverted)?;
    let value = b.unsigned_value(operand, Width::of(ty))?;
    let mut value = b.picked_part(value, operand.suffix())?;
    let is_signed = ty.is_signed();
    let steps = [(Absolute, operand.is_absolute && is_signed), (Negate, operand.is_negated)];
    if operand.is_negated && !is_signed || ty.bits() < 32 && steps[0].1 {
        let wider = if ty.bits() < 32 { S32 } else { S64 };
        let wide = b.temporary(Width::of(wider));
        (ty.bits() < 64).then(|| emit!(b, Operator::Convert(wider, ty.ty), wide, value))?;
        value = wide;
        ty = if is_signed && b.opcode != I2I { ty } else { wider };
    }
    for (computation, _) in steps.into_iter().filter(|step| step.1) {
        let changed = b.temporary(Width::of(ty));
        emit!(b, (computation, Width::of(ty).signed()), changed, value);
        value = changed;
    }
    Some((value, ty))
}

/// `I2F` and `I2FP`.
pub fn integer_to_float(b: &mut Builder) -> Option<()> {
    let (to, from) = (float_type(b), integer_type(b));
    let (rounding, result, (source, from)) =
        (b.rounding(), b.result(Width::of(to))?, integer_source(b, from)?);
    emit!(b, Operator::Convert(to.rounded(rounding), from.ty), result, source);
    Some(())
}

pub fn integer_to_integer(b: &mut Builder) -> Option<()> {
    let (to, from) = (integer_type(b), integer_type(b));
    let (saturates, (result, sets_flags)) = (b.take("SAT"), b.result_with_flags(Width::of(to))?);
    let is_same_size = to.bits() == 32 && from.bits() == 32 && !saturates;
    if is_same_size && b.peek().is_some_and(|operand| operand.is_negated && !operand.is_absolute) {
        let Term { value, sign: Sign::Negated } = b.term(Width::Word)? else { return None };
        emit!(b, (Negate, S32), result, value);
    } else {
        let (source, from) = integer_source(b, from)?;
        // PTX refuses `.sat` where the result's type holds every value of the source's.
        let always_fits =
            to == from || to.bits() > from.bits() && (to.is_signed() || !from.is_signed());
        if is_same_size && from.bits() == 32 {
            b.copy(result, source, Width::Word);
        } else {
            let saturation = (saturates && !always_fits).then_some(Adjustment::Saturate);
            emit!(b, Operator::Convert(to.with(saturation), from.ty), result, source);
        }
        // `cvt` fills the register with the sign, where `I2I` leaves zeros.
        if to.bits() < 32 && to.is_signed() {
            emit!(b, (And, B32), result, result, Value::Bits((1 << to.bits()) - 1));
        }
    }
    if sets_flags {
        b.set_flags(result, false);
    }
    Some(())
}

/// `I2IP` and `F2IP`.
pub fn pack_integers(b: &mut Builder) -> Option<()> {
    let narrow = const {
        [
            ("U16", Type::named("u16")),
            ("S16", Type::named("s16")),
            ("U8", Type::named("u8")),
            ("S8", Type::named("s8")),
            ("U4", Type::named("u4")),
            ("S4", Type::named("s4")),
            ("U2", Type::named("u2")),
            ("S2", Type::named("s2")),
        ]
    };
    let (to, result) = (b.choose(&narrow)?, b.result(Width::Word)?);
    let sources = if b.opcode == I2IP {
        (b.take("S32") && b.take("SAT")).then_some([b.word()?, b.word()?])?
    } else {
        let rounding = b.choose(WHOLE_NUMBER_ROUNDINGS).unwrap_or(Rounding::NearestWhole);
        let floats = (b.take("F32") && b.take("NTZ"))
            .then_some([b.float(Width::Word)?, b.float(Width::Word)?])?;
        floats.map(|float| {
            let integer = b.temporary(Width::Word);
            emit!(b, Operator::Convert(S32.rounded(rounding), F32.ty), integer, float);
            integer
        })
    };
    // With 4- and 2-bit parts, a suffix says how many bits of the last source remain.
    let remaining = match to.bits() {
        4 => "24",
        2 => "28",
        _ => "",
    };
    let rest = b.next().filter(|it| !it.has_sign() && it.suffix() == remaining)?;
    let rest = b.unsigned_value(rest, Width::Word)?;
    match to.bits() == 16 {
        true => rest.is_zero().then(|| {
            emit!(b, generic(&format!("cvt.pack.sat{to}.s32")), result, sources[0], sources[1])
        })?,
        false => emit!(
            b,
            generic(&format!("cvt.pack.sat{to}.s32.b32")),
            result,
            sources[0],
            sources[1],
            rest
        ),
    }
    Some(())
}
