//! `cvt` between all types, and conversions of addresses.

use anyhow::{Result, bail};

use super::Decoder;
use super::float::{Adjustments, rounding};
use crate::interpret::float::{Format, NEAREST, Round, round_to_integral};
use crate::interpret::program::Action;
use crate::interpret::types::{F32, F64, S32, Type, U32, U64, low_bits};

pub(super) fn convert(d: &mut Decoder) -> Result<Action> {
    if d.flag("pack") {
        return pack(d);
    }
    if d.flag("tf32") {
        return to_tensor_float(d);
    }
    let (to, from) = (d.ty()?, d.ty()?);
    let ((to_element, to_count), (from_element, from_count)) = (to.elements(), from.elements());
    let convert = scalar(d, to_element, from_element)?;
    let both = move |high, low| {
        to_element.extend(convert(from_element.extend(high))) << to_element.bits()
            | to_element.extend(convert(from_element.extend(low)))
    };
    match (to_count, from_count) {
        (1, 1) => d.compute(to, &[from], move |[a, ..]| convert(a)),
        (2, 1) => d.compute(to, &[from, from], move |[a, b, ..]| both(a, b)),
        (2, 2) => d.compute(to, &[from], move |[a, ..]| both(a >> from_element.bits(), a)),
        _ => bail!("a pair converts only to a pair"),
    }
}

fn scalar(d: &mut Decoder, to: Type, from: Type) -> Result<impl Fn(u64) -> u64 + Copy + use<>> {
    let saturates = d.has("sat");
    let stays_finite = d.flag("satfinite");
    let adjust = Adjustments::take(d);
    let round = rounding(d);
    let integral = d.choice(&[
        ("rni", NEAREST),
        ("rzi", Round::TowardZero),
        ("rmi", Round::TowardNegative),
        ("rpi", Round::TowardPositive),
    ]);
    if from.format().is_some() && to.format().is_none() && integral.is_none() {
        bail!("an integer rounding mode is missing");
    }
    let round = round.unwrap_or(NEAREST);
    // `.ftz` concerns single precision alone.
    let adjust_for = move |ty| {
        let mut adjust = adjust;
        adjust.flushes &= ty == F32;
        adjust
    };
    Ok(move |value| {
        let number = from.format().map(|format| {
            let number = format.to_f64(adjust_for(from).operand(format, value));
            integral.map_or(number, |round| round_to_integral(number, round))
        });
        let Some(format) = to.format() else {
            return match number {
                None if saturates => to.saturate(from.number(value)),
                None => value,
                Some(number) if !number.is_nan() => to.saturate(number as i128),
                Some(_) if from == F64 || to.bits() == 64 => 1 << (to.bits() - 1),
                Some(_) => 0,
            };
        };
        let result = match number {
            Some(number) if stays_finite => format.round_f64(clamp(format, number), round),
            Some(number) => format.round_f64(number, round),
            None => format.round_integer(from.number(value), round),
        };
        adjust_for(to).result(format, result)
    })
}

fn clamp(format: Format, number: f64) -> f64 {
    let largest = format.to_f64(format.largest());
    number.clamp(-largest, largest)
}

fn pack(d: &mut Decoder) -> Result<Action> {
    d.one_of(&[("sat", ())])?;
    let part = d.ty()?;
    d.one_of(&[("s32", ())])?;
    let sources = if d.flag("b32") { &[S32, S32, U32][..] } else { &[S32, S32] };
    d.compute(U32, sources, move |[a, b, rest, ..]| {
        let append = |packed: u64, value| {
            packed << part.bits() | part.saturate(S32.number(value)) & low_bits(part.bits())
        };
        append(append(rest, a), b)
    })
}

/// Rounds an `f32` to ten bits of fraction.
fn to_tensor_float(d: &mut Decoder) -> Result<Action> {
    let increment = d.one_of::<fn(u64) -> u64>(&[
        ("rna", |_| 0x1000),
        ("rn", |a| 0xfff + (a >> 13 & 1)),
        ("rz", |_| 0),
    ])?;
    d.one_of(&[("f32", ())])?;
    d.compute(U32, &[F32], move |[a, ..]| {
        (if Format::F32.is_nan(a) { Format::F32.nan() } else { a + increment(a) }) & !0x1fff
    })
}

pub(super) fn address(d: &mut Decoder, opcode: &str) -> Result<Action> {
    let (space, windows) = (d.space(), d.scope.spaces.windows);
    if opcode == "isspacep" {
        return d.compute(Type::Predicate, &[U64], move |[a, ..]| {
            (windows.resolve(a).0 == space).into()
        });
    }
    let offset =
        if d.flag("to") { windows.start(space).wrapping_neg() } else { windows.start(space) };
    d.one_of(&[("u64", ())])?;
    d.compute(U64, &[U64], move |[a, ..]| a.wrapping_add(offset))
}
