//! Additions, and the carries that chain them into wider ones.

use smallvec::{SmallVec, smallvec};

use crate::ir::lift::modern::prelude::*;
use crate::ir::lift::modern::sources::{Sign, Term};

/// An addition, with whatever it takes from and gives to its neighbours in a chain.
pub(super) struct Sum {
    pub result: Value,
    pub width: Width,
    pub terms: SmallVec<[Term; 3]>,
    pub is_extended: bool,
    pub sets_flags: bool,
    pub carries_in: SmallVec<[Value; 2]>,
    /// The first is true when the sum reaches 2³², and the second when it reaches 2³³.
    pub carries_out: [Option<Value>; 2],
}

impl Sum {
    /// Reads `.X`, the result, and the carries that follow it.
    pub fn start(b: &mut Builder, width: Width) -> Option<Sum> {
        let is_extended = b.take("X");
        let (result, sets_flags) = b.result_with_flags(width)?;
        let carries_out = [b.optional_predicate_result()?, b.optional_predicate_result()?];
        Some(Sum {
            result,
            width,
            terms: smallvec![],
            is_extended,
            sets_flags,
            carries_in: smallvec![],
            carries_out,
        })
    }

    /// Reads the carries in, which come last or from the condition code.
    pub fn read_carries(&mut self, b: &mut Builder) -> Option<()> {
        if self.is_extended && !b.next_is_predicate() && b.generation() < Generation::Volta {
            self.carries_in.push(CARRY);
            self.carries_in.extend((b.opcode == IADD3).then_some(SECOND_CARRY));
            // The carry stands in for the 1 that a negation adds.
            self.terms
                .iter_mut()
                .filter(|term| term.sign == Sign::Negated)
                .for_each(|term| term.sign = Sign::Inverted);
        }
        while self.is_extended && b.next_is_predicate() {
            self.carries_in.extend(Some(b.predicate()?).filter(|&carry| carry != FALSE));
        }
        Some(())
    }

    pub fn is_plain(&self) -> bool {
        !self.sets_flags && self.carries_in.is_empty() && self.carries_out == [None, None]
    }

    pub fn finish(mut self, b: &mut Builder) -> Option<()> {
        self.read_carries(b)?;
        self.emit(b)
    }

    pub fn emit(mut self, b: &mut Builder) -> Option<()> {
        if !self.sets_flags {
            return self.emit_with_carries(b);
        }
        let flags = b.flags_read_later();
        if flags.sign {
            self.emit_overflow(b);
        }
        self.carries_out =
            [flags.carry.then_some(CARRY), flags.second_carry.then_some(SECOND_CARRY)];
        self.emit_with_carries(b)?;
        b.describe_result(self.result, flags, self.is_extended);
        Some(())
    }

    fn emit_with_carries(&self, b: &mut Builder) -> Option<()> {
        match (self.carries_out, &self.terms[..], self.width) {
            ([None, None], ..) => self.emit_value(b, self.result),
            ([Some(carry), None], _, _)
                if self.carries_in.is_empty() && self.emit_simple_carry(b, carry) => {}
            (_, _, Width::Word) => self.emit_in_64_bits(b),
            ([Some(carry), None], &[first, second], Width::Pair) => {
                self.emit_wide_carry(b, carry, first, second)?
            }
            _ => return None,
        }
        Some(())
    }

    /// The sum alone.
    fn emit_value(&self, b: &mut Builder, result: Value) {
        let width = self.width;
        let mut terms: SmallVec<[Term; 3]> = self
            .terms
            .iter()
            .copied()
            .filter(|term| !term.value.is_zero() || term.sign == Sign::Inverted)
            .collect();
        terms.sort_by_key(|term| (term.sign == Sign::Negated, term.value.number().is_some()));
        // An increment can bear the carry as its guard, unless the instruction has one of its own.
        let total =
            if self.carries_in.is_empty() || !b.is_guarded() { result } else { b.temporary(width) };
        match terms[..] {
            [] => b.copy(total, ZERO, width),
            [Term { value, sign: Sign::Negated }] if value.number().is_none() => {
                emit!(b, (Negate, width.signed()), total, value)
            }
            [only] => {
                let value = b.apply_sign(only, width);
                b.copy(total, value, width);
            }
            [first, ..] => {
                let mut partial = b.apply_sign(first, width);
                for (index, &term) in terms.iter().enumerate().skip(1) {
                    let (computation, value) = match term.sign {
                        Sign::Negated => (Subtract, term.value),
                        _ => (Add, b.apply_sign(term, width)),
                    };
                    let next = if index + 1 == terms.len() { total } else { b.temporary(width) };
                    emit!(b, (computation, width.signed()), next, partial, value);
                    partial = next;
                }
            }
        }
        for &carry in &self.carries_in {
            emit_if!(b, carry, (Add, width.signed()), total, total, 1);
        }
        if total != result {
            b.copy(result, total, width);
        }
    }

    /// `a + b` carries if the sum is less than either term, and `a - b` if nothing is borrowed.
    fn emit_simple_carry(&self, b: &mut Builder, carry: Value) -> bool {
        let width = self.width;
        let mut terms = self.terms.clone();
        while terms.len() > 2 {
            let Some(zero) = terms.iter().rposition(|&term| term == ZERO.into()) else {
                return false;
            };
            terms.remove(zero);
        }
        terms.sort_by_key(|term| term.sign != Sign::Plain);
        let [Term { value: first, sign: Sign::Plain }, Term { value: second, sign }] = terms[..]
        else {
            return false;
        };
        match (sign, [first, second].into_iter().find(|term| !term.overlaps(self.result))) {
            (Sign::Negated, _) => {
                emit!(b, (GreaterOrEqual, width.unsigned()), carry, first, second);
                emit!(b, (Subtract, width.unsigned()), self.result, first, second);
            }
            (Sign::Plain, Some(unchanged)) => {
                emit!(b, (Add, width.unsigned()), self.result, first, second);
                emit!(b, (Less, width.unsigned()), carry, self.result, unchanged);
            }
            _ => return false,
        }
        true
    }

    /// Adds in 64 bits, where the carries are plain to see. A negation is an inversion plus one, so `-RZ` is 2³².
    fn emit_in_64_bits(&self, b: &mut Builder) {
        let mut constant = 0u64;
        let mut terms: SmallVec<[Term; 4]> = smallvec![];
        for term in &self.terms {
            constant += match term.sign {
                Sign::Plain => 0,
                Sign::Negated => 1 << 32,
                Sign::Inverted => (1 << 32) - 1,
            };
            let sign = if term.sign == Sign::Plain { Sign::Plain } else { Sign::Negated };
            match term.value.number32() {
                Some(bits) if sign == Sign::Plain => constant += u64::from(bits),
                Some(bits) => constant -= u64::from(bits),
                None => terms.push(Term { value: b.zero_extended(term.value), sign }),
            }
        }
        terms.push(Value::wide(constant).into());
        let total = b.temporary(Width::Pair);
        self.widened(total, terms).emit_value(b, total);
        emit!(b, Operator::Convert(U32, U64.ty), self.result, total);
        for (carry, bound) in self.carries_out.into_iter().zip([1 << 32, 1 << 33]) {
            if let Some(carry) = carry {
                emit!(b, (GreaterOrEqual, U64), carry, total, Value::Bits(bound));
            }
        }
    }

    fn widened(&self, result: Value, terms: SmallVec<[Term; 4]>) -> Sum {
        let (terms, carries_in) = (terms.into_iter().collect(), self.carries_in.clone());
        Sum {
            result,
            width: Width::Pair,
            terms,
            carries_in,
            carries_out: [None; 2],
            sets_flags: false,
            ..*self
        }
    }

    /// A 64-bit sum carries if adding the terms does, or if the carry in then wraps it to zero.
    fn emit_wide_carry(
        &self,
        b: &mut Builder,
        carry: Value,
        first: Term,
        second: Term,
    ) -> Option<()> {
        if first.sign == Sign::Negated || second.sign == Sign::Negated {
            return None;
        }
        let (first, second) = (b.apply_sign(first, Width::Pair), b.apply_sign(second, Width::Pair));
        let (total, has_carried) = (b.temporary(Width::Pair), b.temporary_predicate());
        emit!(b, (Add, U64), total, first, second);
        emit!(b, (Less, U64), has_carried, total, first);
        for &carry_in in &self.carries_in {
            emit_if!(b, carry_in, (Add, U64), total, total, 1);
            emit_if!(b, carry_in, (Equal, Logic::Or, U64), has_carried, total, 0, has_carried);
        }
        b.copy(self.result, total, Width::Pair);
        b.copy_predicate(carry, has_carried);
        Some(())
    }

    /// The signed sum overflows if it does not fit in 32 bits.
    fn emit_overflow(&self, b: &mut Builder) {
        let mut terms: SmallVec<[Term; 4]> = smallvec![Value::Bits(1 << 31).into()];
        for term in &self.terms {
            let wide = b.temporary(Width::Pair);
            emit!(b, Operator::Convert(S64, S32.ty), wide, term.value);
            terms.push(Term { value: wide, sign: term.sign });
        }
        let biased = b.temporary(Width::Pair);
        self.widened(biased, terms).emit_value(b, biased);
        emit!(b, (GreaterOrEqual, U64), OVERFLOW_FLAG, biased, Value::Bits(1 << 32));
    }
}

/// `IADD`, `IADD32I` and `ISUB`.
pub fn add(b: &mut Builder) -> Option<()> {
    if b.take("SAT") {
        return add_or_subtract(b, S32.with(Adjustment::Saturate));
    }
    let width = Width::pair_if(b.take("64"));
    let mut sum = Sum::start(b, width)?;
    sum.terms = smallvec![b.term(width)?, b.term(width)?];
    if b.opcode == ISUB {
        sum.terms[1].sign = (sum.terms[1].sign == Sign::Plain).then_some(Sign::Negated)?;
    }
    if b.take("PO") {
        sum.terms.push(Value::Integer(1).into());
    }
    sum.finish(b)
}

/// An addition that PTX has as it is, in some mode.
pub(super) fn add_or_subtract(b: &mut Builder, mode: Mode) -> Option<()> {
    let (result, first, second) =
        (b.result(Width::Word)?, b.term(Width::Word)?, b.term(Width::Word)?);
    match (first.sign, second.sign) {
        (Sign::Plain, Sign::Plain) => {
            emit!(b, (Add, mode), result, first.value, second.value)
        }
        (Sign::Plain, Sign::Negated) => {
            emit!(b, (Subtract, mode), result, first.value, second.value)
        }
        (Sign::Negated, Sign::Plain) => {
            emit!(b, (Subtract, mode), result, second.value, first.value)
        }
        _ => return None,
    }
    Some(())
}

/// A term that on Maxwell may be one half of a register.
fn term_or_half(b: &mut Builder, width: Width) -> Option<Term> {
    let operand = b.peek()?;
    if operand.suffix().is_empty() {
        return b.term(width);
    }
    b.next().filter(|it| !it.is_absolute && !it.is_inverted && width == Width::Word)?;
    let (whole, value) = (b.unsigned_value(operand, width)?, b.temporary(width));
    match operand.suffix() {
        "H0" => emit!(b, (And, B32), value, whole, Value::Bits(0xffff)),
        "H1" => emit!(b, (ShiftRight, U32), value, whole, 16),
        _ => return None,
    }
    Some(Term { value, sign: if operand.is_negated { Sign::Negated } else { Sign::Plain } })
}

pub fn add_three(b: &mut Builder) -> Option<()> {
    let width = Width::pair_if(b.take("64"));
    let mut sum = Sum::start(b, width)?;
    let [first, second, third] =
        [term_or_half(b, width)?, term_or_half(b, width)?, term_or_half(b, width)?];
    sum.terms = match b.choose(&[("RS", true), ("LS", false)]) {
        None => smallvec![first, second, third],
        Some(is_right) => {
            let (first, second) = (b.apply_sign(first, width), b.apply_sign(second, width));
            let (first, second) = (b.zero_extended(first), b.zero_extended(second));
            let (wide, shifted) = (b.temporary(Width::Pair), b.temporary(Width::Word));
            emit!(b, (Add, U64), wide, first, second);
            emit!(b, if is_right { (ShiftRight, U64) } else { (ShiftLeft, B64) }, wide, wide, 16);
            emit!(b, Operator::Convert(U32, U64.ty), shifted, wide);
            smallvec![shifted.into(), third]
        }
    };
    sum.finish(b)
}

/// `LEA` and `ISCADD`. A sign on the first source applies after the shift.
pub fn shift_and_add(b: &mut Builder) -> Option<()> {
    let (is_high, is_sign_extended) = (b.take("HI"), b.take("SX32"));
    let is_not_shared =
        if b.generation() == Generation::Maxwell { b.optional_predicate_result()? } else { None };
    let mut sum = Sum::start(b, Width::Word)?;
    let (index, base) = (b.term(Width::Word)?, b.term(Width::Word)?);
    let upper = if is_high && !is_sign_extended { Some(b.term(Width::Word)?) } else { None };
    if upper.is_some_and(|upper| upper.sign != Sign::Plain && upper.sign != index.sign)
        || is_sign_extended && !is_high
    {
        return None;
    }
    let shift = if b.peek().is_none() || b.next_is_predicate() { 0 } else { b.immediate()? };
    let shift = i32::try_from(shift).ok().filter(|shift| (0..32).contains(shift))?;
    let mut shifted = b.temporary(Width::Word);
    match upper.map(|upper| upper.value) {
        None if is_sign_extended => {
            emit!(b, (ShiftRight, S32), shifted, index.value, (32 - shift).min(31))
        }
        None if shift == 0 => shifted = index.value,
        None => emit!(b, (ShiftLeft, B32), shifted, index.value, shift),
        Some(upper) if shift == 0 => shifted = upper,
        Some(upper) if upper.is_zero() => {
            emit!(b, (ShiftRight, U32), shifted, index.value, 32 - shift)
        }
        Some(upper) => {
            emit!(b, (FunnelLeft, B32.with(Adjustment::Clamp)), shifted, index.value, upper, shift)
        }
    }
    sum.terms = smallvec![Term { value: shifted, sign: index.sign }, base];
    let result = sum.result;
    sum.finish(b)?;
    if let Some(is_not_shared) = is_not_shared {
        let address = if is_high { b.pair(ZERO, result) } else { b.zero_extended(result) };
        emit!(b, Operator::IsIn(Space::Shared.into()), is_not_shared, address);
        emit!(b, (Not, PRED), is_not_shared, is_not_shared);
    }
    Some(())
}
