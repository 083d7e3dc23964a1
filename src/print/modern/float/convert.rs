//! Conversions between integers and floats of every width.

use crate::isa::Generation;
use crate::isa::sass::{Word, conversion_types};
use crate::print::modern::builder::{Builder, emit};
use crate::print::modern::sources::{Sign, Term, Width};
use crate::print::modern::value::{Value, ZERO};

const WHOLE_NUMBER_ROUNDINGS: &[(&str, &str)] =
    &[("ROUND", ".rni"), ("TRUNC", ".rzi"), ("FLOOR", ".rmi"), ("CEIL", ".rpi")];

/// A type as PTX names it.
#[derive(Clone, PartialEq, Eq)]
struct Type(String);

impl Type {
    fn bits(&self) -> u32 {
        self.0.trim_start_matches(char::is_alphabetic).parse().unwrap_or(32)
    }

    fn width(&self) -> Width {
        Width::pair_if(self.bits() == 64)
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

fn types(b: &mut Builder) -> (Type, Type) {
    let (to, from) = conversion_types(b.instruction());
    b.take(to);
    b.take(from);
    (Type(to.to_ascii_lowercase()), Type(from.to_ascii_lowercase()))
}

fn float_source(b: &mut Builder, ty: &Type) -> Option<Value> {
    if ty.bits() == 16 { b.half_float(&ty.0) } else { b.float(ty.width()) }
}

/// PTX allows `.ftz` only where a 32-bit float is involved, which is also the only place where it has an effect.
fn flush(b: &mut Builder, to: &Type, from: &Type) -> &'static str {
    let flush = b.flush();
    if to.0 == "f32" || from.0 == "f32" { flush } else { "" }
}

/// `F2F` and `FRND`.
pub fn float_to_float(b: &mut Builder) -> Option<()> {
    let (to, from) = types(b);
    let (flush, saturation) = (flush(b, &to, &from), b.saturation());
    let (result, source) = (b.result(to.width())?, float_source(b, &from)?);
    let rounding = if to == from {
        b.ignore(&["PASS"]);
        b.choose(WHOLE_NUMBER_ROUNDINGS).unwrap_or(if b.opcode() == "FRND" { ".rni" } else { "" })
    } else {
        Some(b.rounding()).filter(|_| to.bits() <= from.bits()).unwrap_or("")
    };
    if to == from && to.bits() > 16 && [rounding, flush, saturation] == [""; 3] {
        emit!(b, ("mov.{to}"), result, source);
    } else {
        emit!(b, ("cvt{rounding}{flush}{saturation}.{to}.{from}"), result, source);
    }
    Some(())
}

pub fn float_to_integer(b: &mut Builder) -> Option<()> {
    let (to, from) = types(b);
    let (flush, rounding) =
        (flush(b, &to, &from), b.choose(WHOLE_NUMBER_ROUNDINGS).unwrap_or(".rni"));
    // `cvt` turns a NaN into zero exactly when neither type has 64 bits, and compilers ask for the same.
    let is_zero_in_ptx = to.bits() < 64 && from.bits() < 64;
    if b.generation() == Generation::Volta && b.take("NTZ") != is_zero_in_ptx {
        b.approximate("a NaN converts to a different integer");
    }
    let (result, source) = (b.result(to.width())?, float_source(b, &from)?);
    emit!(b, ("cvt{rounding}{flush}.{to}.{from}"), result, source);
    Some(())
}

/// An integer source and its type. Signs wrap in a signed type, and move an unsigned source to a wider one.
fn integer_source(b: &mut Builder, ty: &Type) -> Option<(Value, Type)> {
    let operand = b.next().filter(|operand| !operand.is_inverted)?;
    let value = b.unsigned_value(operand, ty.width())?;
    let (mut value, mut ty) = (b.picked_part(value, &operand.suffixes)?, ty.clone());
    let is_signed = ty.0.starts_with('s');
    let steps = [("abs", operand.is_absolute && is_signed), ("neg", operand.is_negated)];
    if operand.is_negated && !is_signed || ty.bits() < 32 && steps[0].1 {
        let (wider, width) =
            if ty.bits() < 32 { ("s32", Width::Word) } else { ("s64", Width::Pair) };
        let wide = b.temporary(width);
        (ty.bits() < 64).then(|| emit!(b, ("cvt.{wider}.{ty}"), wide, value))?;
        value = wide;
        ty = if is_signed && b.opcode() != "I2I" { ty } else { Type(wider.to_owned()) };
    }
    for (opcode, _) in steps.into_iter().filter(|step| step.1) {
        let changed = b.temporary(ty.width());
        emit!(b, ("{opcode}.s{}", ty.width().bits()), changed, value);
        value = changed;
    }
    Some((value, ty))
}

/// `I2F` and `I2FP`.
pub fn integer_to_float(b: &mut Builder) -> Option<()> {
    let (to, from) = types(b);
    let (rounding, result, (source, from)) =
        (b.rounding(), b.result(to.width())?, integer_source(b, &from)?);
    emit!(b, ("cvt{rounding}.{to}.{from}"), result, source);
    Some(())
}

pub fn integer_to_integer(b: &mut Builder) -> Option<()> {
    let (to, from) = types(b);
    let (saturates, (result, sets_flags)) = (b.take("SAT"), b.result_with_flags(to.width())?);
    let is_same_size = to.bits() == 32 && from.bits() == 32 && !saturates;
    if is_same_size && b.peek().is_some_and(|operand| operand.is_negated && !operand.is_absolute) {
        let Term { value, sign: Sign::Negated } = b.term(Width::Word)? else { return None };
        emit!(b, "neg.s32", result, value);
    } else {
        let (source, from) = integer_source(b, &from)?;
        // PTX refuses `.sat` where the result's type holds every value of the source's.
        let always_fits = to == from
            || to.bits() > from.bits() && (to.0.starts_with('s') || from.0.starts_with('u'));
        if is_same_size && from.bits() == 32 {
            b.copy(result, source, Width::Word);
        } else {
            emit!(
                b,
                ("cvt{}.{to}.{from}", if saturates && !always_fits { ".sat" } else { "" }),
                result,
                source
            );
        }
        // `cvt` fills the register with the sign, where `I2I` leaves zeros.
        if to.bits() < 32 && to.0.starts_with('s') {
            emit!(b, "and.b32", result, result, Value::Bits((1 << to.bits()) - 1));
        }
    }
    if sets_flags {
        b.set_flags(result, false);
    }
    Some(())
}

/// `I2IP` and `F2IP`.
pub fn pack_integers(b: &mut Builder) -> Option<()> {
    let narrow = [
        ("U16", "u16"),
        ("S16", "s16"),
        ("U8", "u8"),
        ("S8", "s8"),
        ("U4", "u4"),
        ("S4", "s4"),
        ("U2", "u2"),
        ("S2", "s2"),
    ];
    let (to, result) = (b.choose(&narrow)?, b.result(Width::Word)?);
    let sources = if b.opcode() == "I2IP" {
        (b.take("S32") && b.take("SAT")).then_some([b.word()?, b.word()?])?
    } else {
        let rounding = b.choose(WHOLE_NUMBER_ROUNDINGS).unwrap_or(".rni");
        let floats = (b.take("F32") && b.take("NTZ"))
            .then_some([b.float(Width::Word)?, b.float(Width::Word)?])?;
        floats.map(|float| {
            let integer = b.temporary(Width::Word);
            emit!(b, ("cvt{rounding}.s32.f32"), integer, float);
            integer
        })
    };
    // With 4- and 2-bit parts, a suffix says how many bits of the last source remain.
    let remaining: &[&str] = match &to[1..] {
        "4" => &["24"],
        "2" => &["28"],
        _ => &[],
    };
    let rest = b.next().filter(|it| {
        !it.is_negated && !it.is_inverted && !it.is_absolute && it.suffixes[..] == *remaining
    })?;
    let rest = b.unsigned_value(rest, Width::Word)?;
    match to.ends_with("16") {
        true => rest
            .is_zero()
            .then(|| emit!(b, ("cvt.pack.sat.{to}.s32"), result, sources[0], sources[1]))?,
        false => emit!(b, ("cvt.pack.sat.{to}.s32.b32"), result, sources[0], sources[1], rest),
    }
    Some(())
}

const PACKED_FLOATS: &[(&str, &str)] = &[
    ("F32", "f32"),
    ("TF32", "tf32"),
    ("F16", "f16"),
    ("BF16", "bf16"),
    ("E4M3", "e4m3"),
    ("E5M2", "e5m2"),
    ("E3M2", "e3m2"),
    ("E2M3", "e2m3"),
    ("E2M1", "e2m1"),
    ("E8", "ue8m0"),
];

/// `F2FP`.
pub fn pack_floats(b: &mut Builder) -> Option<()> {
    let (to, from) =
        (b.choose(PACKED_FLOATS).unwrap_or("f16"), b.choose(PACKED_FLOATS).unwrap_or("f32"));
    let is_stochastic = b.take("RS");
    let modifiers = format!(
        "{}{}{}",
        if is_stochastic { ".rs" } else { b.rounding() },
        b.spell("RELU", ".relu"),
        b.spell("SATFINITE", ".satfinite")
    );
    let layout = b.take_any(&[
        "PACK_AB",
        "PACK_B",
        "PACK_AB_MERGE_C",
        "MERGE_C",
        "UNPACK_B",
        "UNPACK_B_MERGE_C",
    ])?;
    let result = b.result(Width::Word)?;
    let narrow = b.temporary(Width::Word);
    let packed = b.half(narrow, Word::Low);
    match layout {
        _ if is_stochastic => {
            let (high, low, noise) = (b.float(Width::Word)?, b.float(Width::Word)?, b.word()?);
            (layout == "PACK_AB")
                .then(|| emit!(b, ("cvt{modifiers}.{to}x2.{from}"), result, high, low, noise))?;
        }
        "MERGE_C" => {
            let source = b.float(Width::Word)?;
            return b
                .word()?
                .is_zero()
                .then(|| emit!(b, ("cvt{modifiers}.{to}.{from}"), result, source));
        }
        "PACK_B" => {
            let source = b.float(Width::Word)?;
            emit!(b, ("cvt{modifiers}.{to}.{from}"), result, source);
        }
        "UNPACK_B" => {
            let operand =
                b.next().filter(|it| !it.is_negated && !it.is_absolute && !it.is_inverted)?;
            let source = b.unsigned_value(operand, Width::Word)?;
            let source = b.picked_part(source, &operand.suffixes)?;
            emit!(b, ("cvt{modifiers}.{to}x2.{from}x2"), result, source);
        }
        "UNPACK_B_MERGE_C" => {
            let source = b.word()?;
            emit!(b, ("cvt{modifiers}.{to}x2.{from}x2"), packed, source);
        }
        _ => match (layout, b.float(Width::Word)?, b.float(Width::Word)?) {
            ("PACK_AB", high, low) if high.is_zero() => {
                emit!(b, ("cvt{modifiers}.{to}.{from}"), result, low)
            }
            ("PACK_AB", high, low) => emit!(b, ("cvt{modifiers}.{to}x2.{from}"), result, high, low),
            (_, high, low) => emit!(b, ("cvt{modifiers}.{to}x2.{from}"), packed, high, low),
        },
    }
    if layout.ends_with("MERGE_C") {
        let rest = b.word()?;
        let length = if to == "e2m1" { 8 } else { 16 };
        let shifted = b.temporary(Width::Word);
        if rest == ZERO {
            emit!(b, ("cvt.u32.u{length}"), result, packed);
        } else {
            emit!(b, "shl.b32", shifted, rest, length);
            emit!(b, "bfi.b32", result, narrow, shifted, 0, length);
        }
    }
    Some(())
}
