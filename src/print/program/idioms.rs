//! Undoes the long sequences that compilers write for one operation of the source, on integers.

use super::graph::{Graph, Id, Op};
use super::types::{F32, integer_mode};
use crate::analysis::formulas::RECIPROCAL_SCALING;
use crate::ir::Computation::{self, *};
use crate::ir::{Adjustment, Mode, Rounding, Test};
use crate::isa::ptx::Type;

impl Graph {
    fn divide(&mut self, part: Computation, dividend: Id, divisor: Id, is_signed: bool) -> Id {
        let bits = self.bits(dividend);
        self.intern(Op::Compute(part, integer_mode(bits, is_signed)), &[dividend, divisor], bits)
    }

    fn quotient_by(&mut self, dividend: Id, divisor: u128, is_signed: bool) -> Id {
        let divisor = self.constant(divisor as u64, self.bits(dividend));
        self.divide(Divide, dividend, divisor, is_signed)
    }

    /// The value and the constant whose product has this high word.
    fn high_product(&self, id: Id, is_signed: bool) -> Option<(Id, u64)> {
        let (mode, [value, factor, ..]) = match self.parts(id) {
            (Op::Compute(MultiplyHigh, mode), args) => (mode, args),
            (Op::High, [whole, ..])
                if let (Op::Compute(MultiplyWide, mode), args) = self.parts(whole) =>
            {
                (mode, args)
            }
            _ => return None,
        };
        (mode.is_signed() == is_signed && mode.bits() == 32)
            .then_some((value, self.number(factor)?))
    }

    fn shifted_right(&self, id: Id, is_signed: bool) -> Option<(Id, u32)> {
        match self.parts(id) {
            (Op::Compute(ShiftRight, mode), [value, count, ..])
                if mode.is_signed() == is_signed =>
            {
                Some((value, self.number(count)? as u32))
            }
            _ => None,
        }
    }

    /// `value >> count` as a division, where `value` is the high word of a product with a reciprocal.
    pub(super) fn unsigned_quotient(&mut self, value: Id, count: u32) -> Option<Id> {
        // The whole product of a small dividend, such as a thread's index, fits in a word.
        if let (Op::Bits(MultiplyLow), [dividend, factor, ..]) = self.parts(value) {
            let (factor, largest) =
                (u128::from(self.number(factor)?), self.possible_bits(dividend).into());
            (self.bits(value) == 32 && count >= 16 && factor * largest < 1 << 32).then_some(())?;
            return Some(self.quotient_by(dividend, divisor_for(factor, count, largest)?, false));
        }
        let (dividend, factor, count) = match (self.high_product(value, false), self.parts(value)) {
            (Some((dividend, factor)), _) => (dividend, u128::from(factor), count),
            // A factor of 33 bits is applied as `((x - high) >> 1) + high`.
            (_, (Op::Bits(Add), [first, second, ..])) => {
                [(first, second), (second, first)].into_iter().find_map(|(half, high)| {
                    let ((dividend, factor), (difference, 1)) = (self.high_product(high, false)?, self.shifted_right(half, false)?) else {
                        return None;
                    };
                    let is_difference = matches!(self.parts(difference), (Op::Bits(Subtract), [one, other, ..]) if (one, other) == (dividend, high));
                    is_difference.then_some((dividend, u128::from(factor) + (1 << 32), count + 1))
                })?
            }
            _ => return None,
        };
        let divisor = divisor_for(factor, 32 + count, self.possible_bits(dividend).into())?;
        Some(self.quotient_by(dividend, divisor, false))
    }

    /// `value >> count` as a division by a power of two, where `value` has been rounded up if it was negative.
    pub(super) fn rounded_quotient(&mut self, value: Id, count: u32) -> Option<Id> {
        let (Op::Bits(Add), [first, second, ..], 32, 1..31) =
            (self[value].op, self.parts(value).1, self.bits(value), count)
        else {
            return None;
        };
        let dividend =
            [(first, second), (second, first)].into_iter().find_map(|(dividend, bias)| {
                let (sign, by) = self.shifted_right(bias, false)?;
                let is_sign = self.shifted_right(sign, true) == Some((dividend, 31))
                    || sign == dividend && count == 1;
                (is_sign && by == 32 - count).then_some(dividend)
            })?;
        Some(self.quotient_by(dividend, 1 << count, true))
    }

    /// A cluster's index is its block's, times a reciprocal that the driver supplies.
    pub(super) fn cluster_index(&mut self, product: Id) -> Option<Id> {
        let (Op::Compute(MultiplyFloats, _), [first, second, ..]) = self.parts(product) else {
            return None;
        };
        let ((Op::Convert(_, Type::U32), [block, ..]), Op::InBank(0, offset)) =
            (self.parts(first), self[second].op)
        else {
            return None;
        };
        let Op::Special("%ctaid", axis) = self[block].op else { return None };
        let is_reciprocal = offset == self.cluster_reciprocals? + 4 * u32::from(axis?);
        is_reciprocal.then(|| self.intern(Op::Special("%clusterid", axis), &[], 32))
    }

    /// What `first + second` is better said as.
    pub(super) fn sum_idiom(&mut self, first: Id, second: Id) -> Option<Id> {
        if let (Some(space), (Op::Extend { from: 32, is_signed: false }, [address, ..])) =
            (self.window(first), self.parts(second))
        {
            return self.generic_in_block(space, address);
        }
        self.product_of_halves(first, second)
            .or_else(|| self.signed_quotient(first, self.shifted_right(second, false)?))
    }

    /// What `first - second` is better said as.
    pub(super) fn difference_idiom(&mut self, first: Id, second: Id) -> Option<Id> {
        if let (Op::Bits(MultiplyLow), [one, other, ..]) = self.parts(second) {
            return [(one, other), (other, one)].into_iter().find_map(
                |(quotient, factor)| match self.parts(quotient) {
                    (Op::Compute(Divide, mode), [dividend, divisor, ..])
                        if (dividend, divisor) == (first, factor) =>
                    {
                        Some(self.divide(Remainder, dividend, divisor, mode.is_signed()))
                    }
                    _ => None,
                },
            );
        }
        self.signed_quotient(first, self.shifted_right(second, true)?)
    }

    /// A signed quotient is a product's upper bits, plus one if that or the dividend is negative.
    fn signed_quotient(&mut self, rounded_down: Id, (negative, count): (Id, u32)) -> Option<Id> {
        (count == 31).then_some(())?;
        let (high, count) = self.shifted_right(rounded_down, true).unwrap_or((rounded_down, 0));
        let (dividend, factor) = match self.parts(high) {
            // A factor with its top bit set counts as negative, which adding the dividend puts right.
            (Op::Bits(Add), [first, second, ..]) => {
                [(first, second), (second, first)].into_iter().find_map(|(product, added)| {
                    self.high_product(product, true)
                        .filter(|&(dividend, factor)| dividend == added && factor >= 1 << 31)
                })?
            }
            _ => self.high_product(high, true).filter(|&(_, factor)| factor < 1 << 31)?,
        };
        [high, rounded_down, dividend].contains(&negative).then_some(())?;
        let divisor = divisor_for(factor.into(), 32 + count, 1 << 31)
            .filter(|&it| it < 1 << 31 && !it.is_power_of_two())?;
        Some(self.quotient_by(dividend, divisor, true))
    }

    /// Maxwell multiplies 16 bits at a time. This is the last addition of its three steps.
    fn product_of_halves(&mut self, upper: Id, rest: Id) -> Option<Id> {
        let (Op::Bits(ShiftLeft), [cross, count, ..]) = self.parts(upper) else { return None };
        let (Op::Compute(MultiplyWide, mode), [one, other, ..]) = self.parts(cross) else {
            return None;
        };
        (self.number(count)? == 16 && mode == integer_mode(16, false)).then_some(())?;
        [(one, other), (other, one)].into_iter().find_map(|(high, low)| {
            let (Op::High, [first, ..]) = self.parts(high) else { return None };
            let second = match self.parts(low) {
                (Op::Low, [second, ..]) if self.bits(second) == 32 => second,
                (Op::Constant(number), _) => self.constant(number, 32),
                _ => return None,
            };
            let first_low = self.low(first, 16);
            let lows = self.multiply_wide(first_low, low, false);
            let mut addend = self.without_term(rest, lows, 3)?;
            if self.number(second).is_none() {
                let second_high = self.high(second);
                let other_cross = self.multiply_wide(first_low, second_high, false);
                let other_cross = self.low(other_cross, 16);
                let merged = self.pack(other_cross, low);
                let merged = self.shift_left_by(merged, 16);
                addend = self.without_term(addend, merged, 3)?;
            }
            let product = self.multiply(first, second);
            Some(self.add(product, addend))
        })
    }

    /// A division by a variable starts from a float's reciprocal, and corrects its estimate twice.
    /// Given that estimate, this writes the rest of the sequence, and notes what its ends are.
    pub(super) fn foresee_division(&mut self, estimate: Id) {
        let [first, second, ..] = self.parts(estimate).1;
        for (reciprocal, dividend) in [(first, second), (second, first)] {
            if let Some(divisor) = self.reciprocal_of(reciprocal) {
                return self.foresee_corrections(estimate, dividend, divisor);
            }
        }
    }

    /// The divisor of which a value is 2³² over it, after one step of Newton's method.
    fn reciprocal_of(&mut self, refined: Id) -> Option<Id> {
        let (Op::Bits(Add), [first, second, ..]) = self.parts(refined) else { return None };
        let rough =
            [first, second].into_iter().find(|&it| matches!(self[it].op, Op::Convert(_, F32)))?;
        let (inverse, scaling) = self.split_offset(self[rough].args[0]);
        (scaling == i64::from(RECIPROCAL_SCALING)).then_some(())?;
        let approximate = Mode::of(F32).rounded(Rounding::Approximate).with(Adjustment::Flush);
        (self[inverse].op == Op::Compute(Reciprocal, approximate)).then_some(())?;
        let (Op::Convert(mode, from), [divisor, ..]) = self.parts(self[inverse].args[0]) else {
            return None;
        };
        let is_magnitude = from == Type::U32 || self.magnitude_of(divisor).is_some();
        (mode == Mode::of(F32).rounded(Rounding::Up) && is_magnitude).then_some(())?;
        let product = self.multiply(rough, divisor);
        let error = self.negate(product);
        let step = self.multiply_high(rough, error, false);
        (self.add(rough, step) == refined).then_some(divisor)
    }

    fn magnitude_of(&self, id: Id) -> Option<Id> {
        match self.parts(id) {
            (Op::Compute(Absolute, mode), [value, ..]) if mode == integer_mode(32, true) => {
                Some(value)
            }
            _ => None,
        }
    }

    fn foresee_corrections(&mut self, estimate: Id, dividend: Id, divisor: Id) {
        let (unsigned, signed) = (integer_mode(32, false), integer_mode(32, true));
        let quotient = self.divide(Divide, dividend, divisor, false);
        let remainder = self.divide(Remainder, dividend, divisor, false);
        let product = self.multiply(estimate, divisor);
        let (mut whole, mut left) = (estimate, self.subtract(dividend, product));
        for _ in 0..2 {
            let is_short = self.compare(Test::GreaterOrEqual, unsigned, left, divisor);
            let (more, less) = (self.add_number(whole, 1), self.subtract(left, divisor));
            (whole, left) = (self.select(is_short, more, whole), self.select(is_short, less, left));
        }
        self.foresee(whole, quotient);
        self.foresee(left, remainder);
        self.foresee_zero_test(divisor, divisor, [quotient, remainder]);

        let (zero, Some(stated)) = (self.constant(0, 32), self.magnitude_of(divisor)) else {
            return;
        };
        let is_positive = self.possible_bits(dividend) >> 31 == 0;
        let Some(dividend) = self.magnitude_of(dividend).or(is_positive.then_some(dividend)) else {
            return;
        };
        // A compiler drops a negation under the magnitude.
        for divisor in [stated, self.negate(stated)] {
            let signs = self.logic(Xor, dividend, divisor);
            let results = [(Divide, quotient, signs), (Remainder, remainder, dividend)].map(
                |(part, magnitude, sign)| {
                    let (is_kept, negated) = (
                        self.compare(Test::GreaterOrEqual, signed, sign, zero),
                        self.negate(magnitude),
                    );
                    let (long, short) = (
                        self.select(is_kept, magnitude, negated),
                        self.divide(part, dividend, divisor, true),
                    );
                    self.foresee(long, short);
                    self.select(is_kept, magnitude, negated)
                },
            );
            self.foresee_zero_test(stated, divisor, results);
        }
    }

    /// The sequence ends by giving all ones for a divisor of zero, which is what PTX's division compiles to.
    fn foresee_zero_test(&mut self, tested: Id, divisor: Id, results: [Id; 2]) {
        let zero = self.constant(0, 32);
        let is_usable = self.compare(Test::NotEqual, integer_mode(32, true), tested, zero);
        let ones = self.not(divisor);
        for result in results {
            let guarded = self.select(is_usable, result, ones);
            self.foresee(guarded, result);
        }
    }

    fn foresee(&mut self, long: Id, short: Id) {
        if long != short && self[long].op == Op::Bits(Select) {
            self.foreseen.insert(long, short);
        }
    }
}

/// The `d` for which `x * factor >> count` is `x / d` for every `x` up to `largest`.
fn divisor_for(factor: u128, count: u32, largest: u128) -> Option<u128> {
    let divisor = (1u128 << count).div_ceil(factor.max(1));
    let excess = (factor * divisor).checked_sub(1 << count)?;
    (divisor < 1 << 32 && divisor > 2 && excess * largest < 1 << count).then_some(divisor)
}
