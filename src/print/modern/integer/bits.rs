//! Logic, shifts, bit fields and byte permutations.

use crate::isa::Generation;
use crate::print::modern::builder::{Builder, emit};
use crate::print::modern::formula::{A, B, C, Logic, compose};
use crate::print::modern::sources::{Sign, Width};
use crate::print::modern::value::{FALSE, Value, ZERO, ZERO_FLAG};

/// `LOP`, `LOP32I` and `LOP3`.
pub fn logic(b: &mut Builder) -> Option<()> {
    let is_extended = b.take("X");
    let predicate = b.optional_predicate_result()?;
    let (result, sets_flags) = b.result_with_flags(Width::Word)?;
    let (mut inputs, mut arguments) = ([ZERO; 3], [A, B, C]);
    for index in 0..if b.opcode() == "LOP3" { 3 } else { 2 } {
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
        if b.opcode() == "LOP3" { logic.table(logic.table(A, B), C) } else { logic.table(A, B) }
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
            if is_zero_test? { "eq" } else { "ne" },
            ".b32",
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

/// `SHL` and `SHR`.
pub fn shift(b: &mut Builder) -> Option<()> {
    let (sign, wraps) = (b.signedness(), b.take("W"));
    let (result, sets_flags) = b.result_with_flags(Width::Word)?;
    let (source, count) = (b.word()?, count(b, wraps, 32)?);
    if b.opcode() == "SHL" {
        emit!(b, "shl.b32", result, source, count);
    } else {
        emit!(b, ("shr.{sign}32"), result, source, count);
    }
    // What a shift leaves in the carry is not known.
    (!sets_flags).then_some(())
}

pub fn funnel_shift(b: &mut Builder) -> Option<()> {
    let is_left = b.choose(&[("L", true), ("R", false)])?;
    let types = [("U32", ('u', 32)), ("S32", ('s', 32)), ("U64", ('u', 64)), ("S64", ('s', 64))];
    let (sign, bits) = b.choose(&types).unwrap_or(('u', 32));
    let wraps = b.take("W");
    let keeps_high = b.take("HI") || is_left && b.generation() < Generation::Volta;
    let is_funnel = bits == 32 && is_left == keeps_high;
    let (result, low) = (b.result(Width::Word)?, b.word()?);
    let (count, high) = (count(b, wraps && !is_funnel, bits)?, b.word()?);
    if is_funnel {
        let (direction, mode) =
            (if is_left { 'l' } else { 'r' }, if wraps { "wrap" } else { "clamp" });
        emit!(b, ("shf.{direction}.{mode}.b32"), result, low, high, count);
    } else if is_left && !keeps_high {
        emit!(b, "shl.b32", result, low, count);
    } else if !is_left && keeps_high {
        emit!(b, ("shr.{sign}32"), result, high, count);
    } else {
        let (source, discarded) = (b.pair(low, high), b.temporary(Width::Word));
        if is_left {
            let halves = b.pair(discarded, result);
            emit!(b, "shl.b64", halves, source, count);
        } else {
            let halves = b.pair(result, discarded);
            emit!(b, ("shr.{sign}64"), halves, source, count);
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
    emit!(b, "shr.u32", length, packed, 8);
    Some((packed, length))
}

pub fn extract_field(b: &mut Builder) -> Option<()> {
    let (sign, reverses) = (b.signedness(), b.take("BREV"));
    let (result, mut source, (position, length)) = (b.result(Width::Word)?, b.word()?, field(b)?);
    if reverses {
        let reversed = b.temporary(Width::Word);
        emit!(b, "brev.b32", reversed, source);
        source = reversed;
    }
    if position.is_zero() && length == 32.into() {
        b.copy(result, source, Width::Word);
    } else {
        emit!(b, ("bfe.{sign}32"), result, source, position, length);
    }
    Some(())
}

pub fn insert_field(b: &mut Builder) -> Option<()> {
    let (result, source, (position, length), base) =
        (b.result(Width::Word)?, b.word()?, field(b)?, b.word()?);
    emit!(b, "bfi.b32", result, source, base, position, length);
    Some(())
}

/// `BMSK` and `SGXT`.
pub fn mask_or_extend(b: &mut Builder) -> Option<()> {
    let mode = if b.take("W") { "wrap" } else { "clamp" };
    let (result, first, second) = (b.result(Width::Word)?, b.word()?, b.word()?);
    if b.opcode() == "BMSK" {
        emit!(b, ("bmsk.{mode}.b32"), result, first, second);
        return Some(());
    }
    match (b.signedness(), second.number32()) {
        ('u', Some(length @ ..32)) => {
            emit!(b, "and.b32", result, first, Value::word((1 << length) - 1))
        }
        (sign, _) => emit!(b, ("szext.{mode}.{sign}32"), result, first, second),
    }
    Some(())
}

/// `FLO`, `POPC` and `BREV`.
pub fn scan(b: &mut Builder) -> Option<()> {
    let (result, source) = (b.result(Width::Word)?, b.signed_word()?);
    match b.opcode() {
        "POPC" => emit!(b, "popc.b32", result, source),
        "BREV" => emit!(b, "brev.b32", result, source),
        _ => {
            let (sign, form) = (b.signedness(), if b.take("SH") { ".shiftamt" } else { "" });
            emit!(b, ("bfind{form}.{sign}32"), result, source);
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
        Some(0x8880) => emit!(b, "cvt.s32.s8", result, first),
        Some(0x9910) => emit!(b, "cvt.s32.s16", result, first),
        Some(0x7710) if second.is_zero() => emit!(b, "and.b32", result, first, Value::Bits(0xffff)),
        Some(0x7770) if second.is_zero() => emit!(b, "and.b32", result, first, Value::Bits(0xff)),
        Some(nibbles) => emit!(b, "prmt.b32", result, first, second, Value::Bits(nibbles.into())),
        None => emit!(b, ("prmt.b32{mode}"), result, first, second, selector),
    }
    Some(())
}
