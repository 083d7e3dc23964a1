//! Multiplications and dot products.

use smallvec::smallvec;

use super::add::Sum;
use crate::ir::lift::modern::prelude::*;
use crate::ir::lift::modern::sources::{Sign, Term};

/// `IMAD` and `IMUL`.
pub fn multiply_add(b: &mut Builder) -> Option<()> {
    // These only name what the operands already show.
    b.ignore(&["MOV", "IADD", "SHL"]);
    let sign = b.signedness();
    let second_sign = if b.generation() < Generation::Volta { b.signedness() } else { sign };
    let (is_wide, is_high, saturates) = (b.take("WIDE"), b.take("HI"), b.take("SAT"));
    // From Volta on, `.HI` adds a pair to the whole product before it takes the high word.
    let adds_pair = is_wide || is_high && b.generation() == Generation::Volta;
    let mut sum = Sum::start(b, Width::pair_if(is_wide))?;
    let (first, second) = (b.term(Width::Word)?, b.term(Width::Word)?);
    let addend = if matches!(b.opcode, IMUL | IMUL32I) {
        ZERO.into()
    } else {
        b.term(Width::pair_if(adds_pair))?
    };
    let product_sign = match (first.sign, second.sign) {
        (Sign::Plain, Sign::Plain) | (Sign::Negated, Sign::Negated) => Sign::Plain,
        (Sign::Plain, Sign::Negated) | (Sign::Negated, Sign::Plain) if !is_high => Sign::Negated,
        _ => return None,
    };
    if (is_high || is_wide) && sign != second_sign || is_high && is_wide {
        return None;
    }
    sum.terms = smallvec![Term { value: ZERO, sign: product_sign }, addend];
    sum.read_carries(b)?;
    let (first, second, addend) = (first.value, second.value, sum.terms[1]);
    let is_one_operation = sum.is_plain() && product_sign == Sign::Plain;
    if saturates {
        let is_supported =
            is_one_operation && is_high && !adds_pair && sign == S32 && addend.sign == Sign::Plain;
        return is_supported.then(|| {
            emit!(
                b,
                (MultiplyAddHigh, S32.with(Adjustment::Saturate)),
                sum.result,
                first,
                second,
                addend.value
            )
        });
    }
    let (multiply, multiply_add) = match (is_wide, is_high) {
        (true, _) => (MultiplyWide, MultiplyAddWide),
        (_, true) => (MultiplyHigh, MultiplyAddHigh),
        _ => (MultiplyLow, MultiplyAddLow),
    };
    if multiply == MultiplyLow
        && let Some(product) = trivial_product(b, first, second, addend.value.is_zero())
    {
        sum.terms[0].value = product;
        return sum.emit(b);
    }
    let sign = if multiply == MultiplyLow { S32 } else { sign };
    if is_one_operation && addend == ZERO.into() {
        emit!(b, (multiply, sign), sum.result, first, second);
    } else if is_one_operation && is_wide == adds_pair {
        let addend = b.apply_sign(addend, sum.width);
        emit!(b, (multiply_add, sign), sum.result, first, second, addend);
    } else {
        let result = sum.result;
        sum.width = Width::pair_if(adds_pair);
        sum.terms[0].value = b.temporary(sum.width);
        emit!(
            b,
            (if adds_pair { MultiplyWide } else { multiply }, sign),
            sum.terms[0].value,
            first,
            second
        );
        if is_wide == adds_pair {
            return sum.emit(b);
        }
        let (low, whole) = (b.temporary(Width::Word), b.temporary(Width::Pair));
        sum.result = whole;
        sum.emit(b)?;
        let halves = b.pair(low, result);
        emit!(b, (Move, B64), halves, whole);
    }
    Some(())
}

/// The product where a compiler used a multiplication to move, add or shift.
fn trivial_product(
    b: &mut Builder,
    first: Value,
    second: Value,
    stands_alone: bool,
) -> Option<Value> {
    match second.number32() {
        _ if first.is_zero() => Some(ZERO),
        Some(0) => Some(ZERO),
        Some(1) => Some(first),
        Some(factor) if factor.is_power_of_two() && stands_alone => {
            let shifted = b.temporary(Width::Word);
            emit!(b, (ShiftLeft, B32), shifted, first, factor.trailing_zeros() as i32);
            Some(shifted)
        }
        _ => None,
    }
}

pub fn dot_product(b: &mut Builder) -> Option<()> {
    let opcode = if b.take("2A") {
        b.choose(&[("LO", "dp2a.lo"), ("HI", "dp2a.hi")])?
    } else {
        (b.take("4A") || b.opcode == IDP4A).then_some("dp4a")?
    };
    let types = [("U8", "u32"), ("S8", "s32"), ("U16", "u32"), ("S16", "s32")];
    let (first_type, second_type) = (b.choose(&types)?, b.choose(&types)?);
    let (result, first, second, addend) =
        (b.result(Width::Word)?, b.word()?, b.word()?, b.signed_word()?);
    emit!(
        b,
        generic(&format!("{opcode}.{first_type}.{second_type}")),
        result,
        first,
        second,
        addend
    );
    Some(())
}

/// `CLMAD`.
pub fn carryless(b: &mut Builder) -> Option<()> {
    let (part, result) = (b.choose(&[("LO", "lo"), ("HI", "hi")])?, b.result(Width::Pair)?);
    let (first, second, addend) =
        (b.integer(Width::Pair)?, b.integer(Width::Pair)?, b.integer(Width::Pair)?);
    emit!(b, generic(&format!("clmad.{part}.u64")), result, first, second, addend);
    Some(())
}
