//! `XMAD`, the 16-bit multiplier from which Maxwell and Pascal build every integer product.

use smallvec::smallvec;

use super::add::Sum;
use crate::ir::lift::modern::prelude::*;

/// A source, and the half of it that is multiplied.
#[derive(Clone, Copy)]
struct Factor {
    whole: Value,
    half: Value,
    mode: Mode,
}

pub fn xmad(b: &mut Builder) -> Option<()> {
    let modes = [(); 2].map(|()| b.choose(&[("U16", U16), ("S16", S16)]).unwrap_or(U16));
    let (shifts_product, merges) = (b.take("PSL"), b.take("MRG"));
    let mut sum = Sum::start(b, Width::Word)?;
    let (first, second) = (factor(b, modes[0])?, factor(b, modes[1])?);
    let addend = addend(b, first, second)?;
    sum.read_carries(b)?;
    let result = sum.result;
    if merges {
        sum.result = b.temporary(Width::Word);
    }
    let total = sum.result;
    if sum.is_plain() && !shifts_product {
        multiply(b, total, first, second, addend);
    } else {
        let product = b.temporary(Width::Word);
        multiply(b, product, first, second, ZERO);
        if shifts_product {
            emit!(b, (ShiftLeft, B32), product, product, 16);
        }
        sum.terms = smallvec![product.into(), addend.into()];
        sum.emit(b)?;
    }
    if merges {
        let (low, high) = (b.half(total, Word::Low), b.half(second.whole, Word::Low));
        let merged = b.pair(low, high);
        emit!(b, (Move, B32), result, merged);
    }
    Some(())
}

fn factor(b: &mut Builder, mode: Mode) -> Option<Factor> {
    let operand = b.next().filter(|it| !it.has_sign())?;
    let word = match operand.suffix() {
        "" | "H0" => Word::Low,
        "H1" => Word::High,
        _ => return None,
    };
    let mut whole = b.unsigned_value(operand, Width::Word)?;
    if whole.number().is_none() {
        whole = Value::Register(b.in_register(whole, Width::Word));
    }
    Some(Factor { whole, half: b.half(whole, word), mode })
}

fn addend(b: &mut Builder, first: Factor, second: Factor) -> Option<Value> {
    let source = b.word()?;
    let Some(mode) = b.take_any(&["CLO", "CHI", "CBCC", "CSFU"]) else { return Some(source) };
    let addend = b.temporary(Width::Word);
    match mode {
        "CLO" => emit!(b, (And, B32), addend, source, Value::Bits(0xffff)),
        "CHI" => emit!(b, (ShiftRight, U32), addend, source, 16),
        "CBCC" => {
            emit!(b, (MultiplyAddLow, S32), addend, second.whole, Value::Bits(0x1_0000), source)
        }
        // The two cross products of a signed multiplication are summed as unsigned. This takes back what each
        // negative one adds by that.
        _ => {
            b.copy(addend, source, Width::Word);
            for (one, other) in [(first, second), (second, first)] {
                let (low, is_negative) = (b.half(other.whole, Word::Low), b.temporary_predicate());
                emit!(b, (NotEqual, U16), is_negative, low, 0);
                emit!(b, (Less, Logic::And, S32), is_negative, one.whole, 0, is_negative);
                emit_if!(b, is_negative, (Subtract, S32), addend, addend, Value::Bits(0x1_0000));
            }
        }
    }
    Some(addend)
}

fn multiply(b: &mut Builder, result: Value, first: Factor, second: Factor, addend: Value) {
    let (multiply, multiply_add, mode, [first, second]) = match first.mode == second.mode {
        true => (MultiplyWide, MultiplyAddWide, first.mode, [first.half, second.half]),
        false => {
            (MultiplyLow, MultiplyAddLow, S32, [first, second].map(|factor| extended(b, factor)))
        }
    };
    if addend.is_zero() {
        emit!(b, (multiply, mode), result, first, second);
    } else {
        emit!(b, (multiply_add, mode), result, first, second, addend);
    }
}

fn extended(b: &mut Builder, Factor { half, mode, .. }: Factor) -> Value {
    if let Some(bits) = half.number32() {
        return Value::word(if mode.is_signed() { i32::from(bits as i16) as u32 } else { bits });
    }
    let word = b.temporary(Width::Word);
    emit!(b, Operator::Convert(mode.resized(32), mode.ty), word, half);
    word
}
