//! Integer arithmetic, done on the numbers themselves and cut to the type when written.

use anyhow::{Result, bail};

use super::Decoder;
use crate::interpret::program::{Action, CARRY};
use crate::interpret::types::{S32, Type, U32, low_bits};

pub(super) fn decode(d: &mut Decoder, opcode: &str) -> Result<Action> {
    let ty = d.ty()?;
    let (element, _) = ty.elements();
    let number = move |value| element.number(value);
    match opcode {
        "add" | "sub" if !d.has("cc") => {
            let (sign, saturates) = (if opcode == "sub" { -1 } else { 1 }, d.flag("sat"));
            d.elementwise(ty, 2, move |[a, b, ..]| {
                let sum = number(a) + sign * number(b);
                if saturates { element.saturate(sum) } else { sum as u64 }
            })
        }
        "add" | "sub" | "addc" | "subc" | "madc" => with_carry(d, opcode, ty),
        "mad" if d.has("cc") => with_carry(d, opcode, ty),
        "mul" | "mad" | "mul24" | "mad24" => multiply(d, opcode, ty),
        "div" | "rem" => {
            let operation = if opcode == "div" { i128::checked_div } else { i128::checked_rem };
            let operands = d.operands(&[ty], &[ty, ty])?;
            let formula = Box::new(move |[a, b, ..]: [u64; 5]| {
                Ok([operation(number(a), number(b)).ok_or("division by zero")? as u64, 0])
            });
            Ok(Action::Compute { operands, formula })
        }
        "abs" => d.elementwise(ty, 1, move |[a, ..]| number(a).unsigned_abs() as u64),
        "neg" => d.elementwise(ty, 1, |[a, ..]| a.wrapping_neg()),
        "min" | "max" => {
            let choose = if opcode == "min" { i128::min } else { i128::max };
            let floor = if d.flag("relu") { 0 } else { i128::MIN };
            d.elementwise(ty, 2, move |[a, b, ..]| choose(number(a), number(b)).max(floor) as u64)
        }
        "sad" => d.elementwise(ty, 3, move |[a, b, c, ..]| {
            c.wrapping_add(number(a).abs_diff(number(b)) as u64)
        }),
        _ => dot_product(d, opcode, ty),
    }
}

/// The product from bit `shift` on. Wrapping loses nothing, as no result reaches past bit 127.
fn product(ty: Type, a: u64, b: u64, shift: u32) -> i128 {
    ty.number(a).wrapping_mul(ty.number(b)) >> shift
}

fn multiply(d: &mut Decoder, opcode: &str, ty: Type) -> Result<Action> {
    let (factor, high) = match opcode.ends_with("24") {
        true => (Type::integer(24, ty.is_signed()), 16),
        false => (ty, ty.bits()),
    };
    let wide = Type::integer(2 * ty.bits(), ty.is_signed());
    let (result, shift) = d.one_of(&[("lo", (ty, 0)), ("hi", (ty, high)), ("wide", (wide, 0))])?;
    if result.bits() > 64 {
        bail!("the result is too wide");
    }
    let saturates = d.flag("sat");
    let sources = [ty, ty, result];
    d.compute(result, &sources[..if opcode.starts_with("mad") { 3 } else { 2 }], move |inputs| {
        let [a, b, c, ..] = inputs;
        let sum = result.number(product(factor, a, b, shift) as u64) + result.number(c);
        if saturates { result.saturate(sum) } else { sum as u64 }
    })
}

/// `add.cc`, `subc`, `madc` and their kin. After a subtraction the flag says that nothing was borrowed:
/// NVIDIA's own 128-bit division passes it from `subc.cc` to `addc`, and relies on that.
fn with_carry(d: &mut Decoder, opcode: &str, ty: Type) -> Result<Action> {
    let shift = match opcode.starts_with("mad") {
        true => Some(d.one_of(&[("lo", 0), ("hi", ty.bits())])?),
        false => None,
    };
    let mut operands = d.operands(&[ty], &[ty; 3][..if shift.is_some() { 3 } else { 2 }])?;
    if opcode.ends_with('c') {
        operands.sources.push((CARRY, Type::Predicate));
    }
    if d.flag("cc") {
        operands.destinations.push((CARRY, Type::Predicate));
    }
    let (subtracts, is_first) = (opcode.starts_with("sub"), !opcode.ends_with('c'));
    let unsigned = move |value| i128::from(value & low_bits(ty.bits()));
    Ok(super::action(operands, move |[a, b, c, carry, _]| {
        let sum = match shift {
            Some(shift) => {
                unsigned(product(ty, a, b, shift) as u64) + unsigned(c) + unsigned(carry)
            }
            None if subtracts => unsigned(a) + unsigned(!b) + unsigned(c) + i128::from(is_first),
            None => unsigned(a) + unsigned(b) + unsigned(c),
        };
        [sum as u64, u64::from(sum >> ty.bits() != 0)]
    }))
}

fn dot_product(d: &mut Decoder, opcode: &str, first: Type) -> Result<Action> {
    let byte = Type::integer(8, d.ty()?.is_signed());
    let (count, skipped) = match opcode {
        "dp4a" => (4, 0),
        _ => (2, d.one_of(&[("lo", 0), ("hi", 2)])?),
    };
    let part = Type::integer(32 / count, first.is_signed());
    d.compute(S32, &[U32; 3], move |[a, b, c, ..]| {
        let term = |i| part.number(a >> (i * part.bits())) * byte.number(b >> (8 * (i + skipped)));
        c.wrapping_add((0..count).map(term).sum::<i128>() as u64)
    })
}
