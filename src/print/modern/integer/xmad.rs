//! `XMAD`, the 16-bit multiplier from which Maxwell and Pascal build every integer product.

use smallvec::smallvec;

use super::add::Sum;
use crate::isa::sass::Word;
use crate::print::modern::builder::{Builder, emit, emit_if};
use crate::print::modern::sources::Width;
use crate::print::modern::value::{Value, ZERO};

/// A source, and the half of it that is multiplied.
#[derive(Clone, Copy)]
struct Factor {
    whole: Value,
    half: Value,
    sign: char,
}

pub fn xmad(b: &mut Builder) -> Option<()> {
    let signs = [(); 2].map(|()| b.choose(&[("U16", 'u'), ("S16", 's')]).unwrap_or('u'));
    let (shifts_product, merges) = (b.take("PSL"), b.take("MRG"));
    let mut sum = Sum::start(b, Width::Word)?;
    let (first, second) = (factor(b, signs[0])?, factor(b, signs[1])?);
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
            emit!(b, "shl.b32", product, product, 16);
        }
        sum.terms = smallvec![product.into(), addend.into()];
        sum.emit(b)?;
    }
    if merges {
        let (low, high) = (b.half(total, Word::Low), b.half(second.whole, Word::Low));
        let merged = b.pair(low, high);
        emit!(b, "mov.b32", result, merged);
    }
    Some(())
}

fn factor(b: &mut Builder, sign: char) -> Option<Factor> {
    let operand = b.next().filter(|it| !it.is_negated && !it.is_inverted && !it.is_absolute)?;
    let word = match operand.suffixes[..] {
        [] | ["H0"] => Word::Low,
        ["H1"] => Word::High,
        _ => return None,
    };
    let mut whole = b.unsigned_value(operand, Width::Word)?;
    if whole.number().is_none() {
        whole = Value::Register(b.in_register(whole, Width::Word));
    }
    Some(Factor { whole, half: b.half(whole, word), sign })
}

fn addend(b: &mut Builder, first: Factor, second: Factor) -> Option<Value> {
    let source = b.word()?;
    let Some(mode) = b.take_any(&["CLO", "CHI", "CBCC", "CSFU"]) else { return Some(source) };
    let addend = b.temporary(Width::Word);
    match mode {
        "CLO" => emit!(b, "and.b32", addend, source, Value::Bits(0xffff)),
        "CHI" => emit!(b, "shr.u32", addend, source, 16),
        "CBCC" => emit!(b, "mad.lo.s32", addend, second.whole, Value::Bits(0x1_0000), source),
        // The two cross products of a signed multiplication are summed as unsigned. This takes back what each
        // negative one adds by that.
        _ => {
            b.copy(addend, source, Width::Word);
            for (one, other) in [(first, second), (second, first)] {
                let (low, is_negative) = (b.half(other.whole, Word::Low), b.temporary_predicate());
                emit!(b, "setp.ne.u16", is_negative, low, 0);
                emit!(b, "setp.lt.and.s32", is_negative, one.whole, 0, is_negative);
                emit_if!(b, is_negative, "sub.s32", addend, addend, Value::Bits(0x1_0000));
            }
        }
    }
    Some(addend)
}

fn multiply(b: &mut Builder, result: Value, first: Factor, second: Factor, addend: Value) {
    let (form, [first, second]) = match (first.sign, second.sign) {
        ('u', 'u') => ("wide.u16", [first.half, second.half]),
        ('s', 's') => ("wide.s16", [first.half, second.half]),
        _ => ("lo.s32", [first, second].map(|factor| extended(b, factor))),
    };
    if addend.is_zero() {
        emit!(b, ("mul.{form}"), result, first, second);
    } else {
        emit!(b, ("mad.{form}"), result, first, second, addend);
    }
}

fn extended(b: &mut Builder, Factor { half, sign, .. }: Factor) -> Value {
    if let Some(bits) = half.number32() {
        return Value::word(if sign == 's' { i32::from(bits as i16) as u32 } else { bits });
    }
    let word = b.temporary(Width::Word);
    emit!(b, ("cvt.{sign}32.{sign}16"), word, half);
    word
}
