//! Logic, shifts, and operations on fields of bits and bytes.

use anyhow::Result;

use super::Decoder;
use crate::interpret::program::Action;
use crate::interpret::types::{Type, U32, low_bits};

pub(super) fn decode(d: &mut Decoder, opcode: &str) -> Result<Action> {
    let ty = d.ty()?;
    let bits = ty.bits();
    match opcode {
        "and" => d.elementwise(ty, 2, |[a, b, ..]| a & b),
        "or" => d.elementwise(ty, 2, |[a, b, ..]| a | b),
        "xor" => d.elementwise(ty, 2, |[a, b, ..]| a ^ b),
        "not" => d.elementwise(ty, 1, |[a, ..]| !a),
        "andn" => d.elementwise(ty, 2, |[a, b, ..]| a & !b),
        "orn" => d.elementwise(ty, 2, |[a, b, ..]| a | !b),
        "cnot" => d.elementwise(ty, 1, |[a, ..]| u64::from(a == 0)),
        "lop3" => match d.choice(&[("or", true), ("and", false)]) {
            None => d.elementwise(ty, 4, |[a, b, c, table, _]| look_up(a, b, c, table)),
            Some(is_or) => {
                let operands =
                    d.operands(&[ty, Type::Predicate], &[ty, ty, ty, ty, Type::Predicate])?;
                Ok(super::action(operands, move |[a, b, c, table, q]| {
                    let result = ty.extend(look_up(a, b, c, table));
                    let any = u64::from(result != 0);
                    [result, if is_or { any | q } else { any & q }]
                }))
            }
        },
        "shl" => d.compute(ty, &[ty, U32], |[a, by, ..]| a.unbounded_shl(by as u32)),
        "shr" => d.compute(ty, &[ty, U32], move |[a, by, ..]| (ty.number(a) >> by.min(64)) as u64),
        "shf" => {
            let is_left = d.one_of(&[("l", true), ("r", false)])?;
            let limit = limit(d)?;
            d.elementwise(ty, 3, move |[low, high, by, ..]| {
                let both = high << 32 | low;
                if is_left { both << limit(by) >> 32 } else { both >> limit(by) }
            })
        }
        "popc" => d.compute(U32, &[ty], |[a, ..]| a.count_ones().into()),
        "clz" => d.compute(U32, &[ty], move |[a, ..]| (a.leading_zeros() + bits - 64).into()),
        "brev" => d.elementwise(ty, 1, move |[a, ..]| a.reverse_bits() >> (64 - bits)),
        "bfind" => {
            let as_shift = d.flag("shiftamt");
            d.compute(U32, &[ty], move |[a, ..]| {
                let significant = if ty.number(a) < 0 { !a } else { a };
                let Some(position) = significant.checked_ilog2() else { return u64::MAX };
                u64::from(if as_shift { bits - 1 - position } else { position })
            })
        }
        "bfe" => d.compute(ty, &[ty, U32, U32], move |[a, start, length, ..]| {
            let field = (ty.number(a) >> (start & 0xff).min(64)) as u64;
            extend_field(field, (length & 0xff) as u32, ty.is_signed())
        }),
        "bfi" => d.compute(ty, &[ty, ty, U32, U32], |[field, base, start, length, _]| {
            let start = (start & 0xff) as u32;
            let mask = low_bits((length & 0xff) as u32).unbounded_shl(start);
            base & !mask | field.unbounded_shl(start) & mask
        }),
        "bmsk" => {
            let limit = limit(d)?;
            d.elementwise(ty, 2, move |[start, length, ..]| low_bits(limit(length)) << limit(start))
        }
        "szext" => {
            let limit = limit(d)?;
            d.compute(ty, &[ty, U32], move |[a, length, ..]| {
                extend_field(a, limit(length), ty.is_signed())
            })
        }
        _ => permute(d, ty),
    }
}

/// How `.clamp` or `.wrap` brings a count into range.
fn limit(d: &mut Decoder) -> Result<impl Fn(u64) -> u32 + use<>> {
    let clamps = d.one_of(&[("clamp", true), ("wrap", false)])?;
    Ok(move |count: u64| if clamps { count.min(32) } else { count & 31 } as u32)
}

fn extend_field(field: u64, length: u32, signed: bool) -> u64 {
    if length == 0 { 0 } else { Type::integer(length.min(64), signed).extend(field) }
}

fn look_up(a: u64, b: u64, c: u64, table: u64) -> u64 {
    let where_is = |value: u64, bit: u64| if bit != 0 { value } else { !value };
    let rows = (0..8).filter(|row| table >> row & 1 == 1);
    rows.fold(0, |result, row| {
        result | where_is(a, row & 4) & where_is(b, row & 2) & where_is(c, row & 1)
    })
}

fn permute(d: &mut Decoder, ty: Type) -> Result<Action> {
    // A mode is four selectors, of which the operand picks one.
    let mode = d.choice(&[
        ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
        ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
        ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
        ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
        ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
        ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
    ]);
    d.elementwise(ty, 3, move |[a, b, c, ..]| {
        let selectors = mode.map_or(c, |mode| mode[c as usize & 3]);
        let bytes = (b << 32 | a).to_le_bytes();
        (0..4).fold(0, |result, index| {
            let selector = selectors >> (4 * index);
            let byte = bytes[selector as usize & 7];
            let byte = if selector & 8 != 0 { (byte as i8 >> 7) as u8 } else { byte };
            result | u64::from(byte) << (8 * index)
        })
    })
}
