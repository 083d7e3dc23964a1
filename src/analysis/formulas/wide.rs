//! 64-bit arithmetic, as formulas for two words. PTX's addresses thus take the form that SASS's have.

use super::formula::{Formula, Store, ZERO};
use super::partial::{Binary, Sign};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wide {
    pub low: Formula,
    pub high: Formula,
}

impl Wide {
    pub(super) fn words(&mut self) -> [&mut Formula; 2] {
        [&mut self.low, &mut self.high]
    }

    pub(super) fn constant(bits: u64) -> Wide {
        Wide { low: Formula::constant(bits as u32), high: Formula::constant((bits >> 32) as u32) }
    }
}

/// A word counts as an unsigned number.
impl From<Formula> for Wide {
    fn from(low: Formula) -> Wide {
        Wide { low, high: ZERO }
    }
}

impl Store {
    pub(super) fn widen(&mut self, sign: Sign, low: Formula) -> Wide {
        match sign {
            Sign::Unsigned => low.into(),
            Sign::Signed => Wide { low, high: self.shift_right(sign, low, 31) },
        }
    }

    pub(super) fn add_wide(&mut self, left: Wide, right: Wide) -> Wide {
        let low = self.add(left.low, right.low);
        let carry = match left.low == ZERO {
            true => ZERO,
            false => self.binary(Binary::Less(Sign::Unsigned), low, left.low),
        };
        Wide { low, high: self.sum([left.high, right.high, carry]) }
    }

    pub(super) fn negate_wide(&mut self, value: Wide) -> Wide {
        let carry = self.binary(Binary::Equal, value.low, ZERO);
        Wide { low: value.low.negated(), high: self.add(value.high.inverted(), carry) }
    }

    /// The whole product of two words.
    pub(super) fn multiply_words(&mut self, sign: Sign, left: Formula, right: Formula) -> Wide {
        Wide {
            low: self.binary(Binary::Multiply, left, right),
            high: self.binary(Binary::MultiplyHigh(sign), left, right),
        }
    }

    pub(super) fn multiply_wide(&mut self, left: Wide, right: Wide) -> Wide {
        let Wide { low, high } = self.multiply_words(Sign::Unsigned, left.low, right.low);
        let [first, second] = [(left.low, right.high), (left.high, right.low)]
            .map(|(one, other)| self.binary(Binary::Multiply, one, other));
        Wide { low, high: self.sum([high, first, second]) }
    }

    /// A negative count shifts every bit out, so each part below is zero where it does not apply.
    pub(super) fn shift_wide_left(&mut self, value: Wide, count: Formula) -> Wide {
        let low = self.binary(Binary::ShiftLeft, value.low, count);
        let kept = self.binary(Binary::ShiftLeft, value.high, count);
        let carried =
            self.binary(Binary::ShiftRight(Sign::Unsigned), value.low, count.negated().plus(32));
        let moved = self.binary(Binary::ShiftLeft, value.low, count.plus(32u32.wrapping_neg()));
        let from_low = self.or(carried, moved);
        Wide { low, high: self.or(kept, from_low) }
    }

    pub(super) fn shift_wide_right(&mut self, sign: Sign, value: Wide, count: Formula) -> Wide {
        let high = self.binary(Binary::ShiftRight(sign), value.high, count);
        let kept = self.binary(Binary::ShiftRight(Sign::Unsigned), value.low, count);
        let carried = self.binary(Binary::ShiftLeft, value.high, count.negated().plus(32));
        let near = self.or(kept, carried);
        let far =
            self.binary(Binary::ShiftRight(sign), value.high, count.plus(32u32.wrapping_neg()));
        let is_near = self.binary(Binary::Less(Sign::Unsigned), count, Formula::constant(32));
        Wide { low: self.select(is_near, near, far), high }
    }

    pub(super) fn equal_wide(&mut self, left: Wide, right: Wide) -> Formula {
        let low = self.binary(Binary::Equal, left.low, right.low);
        let high = self.binary(Binary::Equal, left.high, right.high);
        self.and(low, high)
    }

    pub(super) fn less_wide(&mut self, sign: Sign, left: Wide, right: Wide) -> Formula {
        let by_low = self.binary(Binary::Less(Sign::Unsigned), left.low, right.low);
        let by_high = self.binary(Binary::Less(sign), left.high, right.high);
        let is_tied = self.binary(Binary::Equal, left.high, right.high);
        let tied = self.and(is_tied, by_low);
        self.or(by_high, tied)
    }

    pub(super) fn select_wide(
        &mut self,
        condition: Formula,
        chosen: Wide,
        otherwise: Wide,
    ) -> Wide {
        Wide {
            low: self.select(condition, chosen.low, otherwise.low),
            high: self.select(condition, chosen.high, otherwise.high),
        }
    }
}
