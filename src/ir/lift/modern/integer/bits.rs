//! Logic, shifts, bit fields and byte permutations.

use crate::ir::lift::modern::formula::{A, B, C, compose};
use crate::ir::lift::modern::prelude::*;
use crate::ir::lift::modern::sources::Sign;

/// `LOP`, `LOP32I` and `LOP3`.
pub fn logic(b: &mut Builder) -> Option<()> {
    let is_extended = b.take("X");
    let predicate = b.optional_predicate_result()?;
    let (result, sets_flags) = b.result_with_flags(Width::Word)?;
    let (mut inputs, mut arguments) = ([ZERO; 3], [A, B, C]);
    for index in 0..if b.opcode == LOP3 { 3 } else { 2 } {
        let term = b.term(Width::Word).filter(|term| term.sign != Sign::Negated)?;
        inputs[index] = term.value;
        arguments[index] ^= if term.sign == Sign::Inverted { 0xff } else { 0 };
    }
    let table = if b.take("LUT") {
        b.immediate()?.try_into().ok()?
    } else if b.take("PASS_B") {
        B
    } else {
        let logic = b.logic_modifier()?;
        if b.opcode == LOP3 { logic.table(logic.table(A, B), C) } else { logic.table(A, B) }
    };
    let value = b.bitwise(compose(table, arguments), inputs);
    b.copy(result, value, Width::Word);

    let is_zero_test = b
        .choose(&[("Z", true), ("NZ", false)])
        .or((b.generation() == Generation::Volta).then_some(false));
    let (logic, other) = match (is_extended, is_zero_test) {
        (true, Some(true)) => (Logic::And, ZERO_FLAG),
        (true, _) => (Logic::Or, ZERO_FLAG.inverted()),
        (false, _) => {
            (if b.take("PAND") { Logic::And } else { Logic::Or }, b.optional_predicate(FALSE)?)
        }
    };
    if let Some(predicate) = predicate {
        b.compare_into(
            predicate,
            if is_zero_test? { Equal } else { NotEqual },
            B32,
            [result, ZERO],
            logic,
            other,
        );
    }
    if sets_flags {
        b.set_flags(result, is_extended);
    }
    Some(())
}

/// A shift's count. PTX clamps it, as SASS does without `.W`.
fn count(b: &mut Builder, wraps: bool, bits: u32) -> Option<Value> {
    let count = b.word()?;
    Some(match count.number32() {
        _ if !wraps => count,
        Some(number) => Value::word(number % bits),
        None => b.bitwise(A & B, [count, Value::word(bits - 1), ZERO]),
    })
}

fn limit(wraps: bool) -> Adjustment {
    if wraps { Adjustment::Wrap } else { Adjustment::Clamp }
}

/// `SHL` and `SHR`.
pub fn shift(b: &mut Builder) -> Option<()> {
    let (sign, wraps) = (b.signedness(), b.take("W"));
    let (result, sets_flags) = b.result_with_flags(Width::Word)?;
    let (source, count) = (b.word()?, count(b, wraps, 32)?);
    if b.opcode == SHL {
        emit!(b, (ShiftLeft, B32), result, source, count);
    } else {
        emit!(b, (ShiftRight, sign), result, source, count);
    }
    // What a shift leaves in the carry is not known.
    (!sets_flags).then_some(())
}

pub fn funnel_shift(b: &mut Builder) -> Option<()> {
    let is_left = b.choose(&[("L", true), ("R", false)])?;
    let mode = b.choose(&[("U32", U32), ("S32", S32), ("U64", U64), ("S64", S64)]).unwrap_or(U32);
    let bits = mode.bits();
    let wraps = b.take("W");
    let keeps_high = b.take("HI") || is_left && b.generation() < Generation::Volta;
    let is_funnel = bits == 32 && is_left == keeps_high;
    let (result, low) = (b.result(Width::Word)?, b.word()?);
    let (count, high) = (count(b, wraps && !is_funnel, bits)?, b.word()?);
    if is_funnel {
        let direction = if is_left { FunnelLeft } else { FunnelRight };
        emit!(b, (direction, B32.with(limit(wraps))), result, low, high, count);
    } else if is_left && !keeps_high {
        emit!(b, (ShiftLeft, B32), result, low, count);
    } else if !is_left && keeps_high {
        emit!(b, (ShiftRight, mode.resized(32)), result, high, count);
    } else {
        let (source, discarded) = (b.pair(low, high), b.temporary(Width::Word));
        if is_left {
            let halves = b.pair(discarded, result);
            emit!(b, (ShiftLeft, B64), halves, source, count);
        } else {
            let halves = b.pair(result, discarded);
            emit!(b, (ShiftRight, mode.resized(64)), halves, source, count);
        }
    }
    Some(())
}

/// A field's position and length, from the low two bytes of a source. PTX too looks at only a byte of each.
fn field(b: &mut Builder) -> Option<(Value, Value)> {
    let packed = b.word()?;
    if let Some(bits) = packed.number32() {
        return Some((
            Value::Integer((bits & 0xff).into()),
            Value::Integer((bits >> 8 & 0xff).into()),
        ));
    }
    let length = b.temporary(Width::Word);
    emit!(b, (ShiftRight, U32), length, packed, 8);
    Some((packed, length))
}

pub fn extract_field(b: &mut Builder) -> Option<()> {
    let (sign, reverses) = (b.signedness(), b.take("BREV"));
    let (result, mut source, (position, length)) = (b.result(Width::Word)?, b.word()?, field(b)?);
    if reverses {
        let reversed = b.temporary(Width::Word);
        emit!(b, (ReverseBits, B32), reversed, source);
        source = reversed;
    }
    if position.is_zero() && length == 32.into() {
        b.copy(result, source, Width::Word);
    } else {
        emit!(b, (ExtractField, sign), result, source, position, length);
    }
    Some(())
}

pub fn insert_field(b: &mut Builder) -> Option<()> {
    let (result, source, (position, length), base) =
        (b.result(Width::Word)?, b.word()?, field(b)?, b.word()?);
    emit!(b, (InsertField, B32), result, source, base, position, length);
    Some(())
}

/// `BMSK` and `SGXT`.
pub fn mask_or_extend(b: &mut Builder) -> Option<()> {
    let limit = limit(b.take("W"));
    let (result, first, second) = (b.result(Width::Word)?, b.word()?, b.word()?);
    if b.opcode == BMSK {
        emit!(b, (MakeMask, B32.with(limit)), result, first, second);
        return Some(());
    }
    match (b.signedness(), second.number32()) {
        (U32, Some(length @ ..32)) => {
            emit!(b, (And, B32), result, first, Value::word((1 << length) - 1))
        }
        (sign, _) => emit!(b, (ExtendField, sign.with(limit)), result, first, second),
    }
    Some(())
}

/// `FLO`, `POPC` and `BREV`.
pub fn scan(b: &mut Builder) -> Option<()> {
    let (result, source) = (b.result(Width::Word)?, b.signed_word()?);
    match b.opcode {
        POPC => emit!(b, (CountOnes, B32), result, source),
        BREV => emit!(b, (ReverseBits, B32), result, source),
        _ => {
            let mode = b.signedness().with(b.adjustment("SH", Adjustment::FromTop));
            emit!(b, (FindHighestBit, mode), result, source);
        }
    }
    Some(())
}

pub fn permute(b: &mut Builder) -> Option<()> {
    let modes = [
        ("F4E", ".f4e"),
        ("B4E", ".b4e"),
        ("RC8", ".rc8"),
        ("ECL", ".ecl"),
        ("ECR", ".ecr"),
        ("RC16", ".rc16"),
    ];
    let mode = b.choose(&modes).unwrap_or("");
    let (result, first, selector, second) =
        (b.result(Width::Word)?, b.word()?, b.word()?, b.word()?);
    match selector.number32().filter(|_| mode.is_empty()) {
        Some(0x3210) => b.copy(result, first, Width::Word),
        Some(0x7654) => b.copy(result, second, Width::Word),
        Some(0x8880) => emit!(b, Operator::Convert(S32, S8.ty), result, first),
        Some(0x9910) => emit!(b, Operator::Convert(S32, S16.ty), result, first),
        Some(0x7710) if second.is_zero() => {
            emit!(b, (And, B32), result, first, Value::Bits(0xffff))
        }
        Some(0x7770) if second.is_zero() => emit!(b, (And, B32), result, first, Value::Bits(0xff)),
        Some(nibbles) => {
            emit!(b, (PermuteBytes, B32), result, first, second, Value::Bits(nibbles.into()))
        }
        None if mode.is_empty() => emit!(b, (PermuteBytes, B32), result, first, second, selector),
        None => emit!(b, generic(&format!("prmt.b32{mode}")), result, first, second, selector),
    }
    Some(())
}
