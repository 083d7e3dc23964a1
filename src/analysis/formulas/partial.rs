//! Arithmetic on 32-bit numbers of which only a part is known.
//!
//! Two lanes that add the same parameter to their own index have different values with the same
//! unknown part, and that is all that a cost needs. So an unknown part has a *fingerprint*: the number
//! that it would be if each unknown in it were a certain pseudo-random 64-bit number. Sums and
//! products carry over to fingerprints, so `n + 1 - n` is exactly 1. Any other operation hashes its inputs.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

/// `known` plus an unknown part, modulo 2³².
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Partial {
    pub known: u32,
    /// The bits that may be set in the unknown part.
    pub open: u32,
    /// Equal fingerprints mean equal unknown parts. It is zero for an exact number.
    pub fingerprint: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Unsigned,
    Signed,
}

/// A comparison gives 1 or 0, and a shift by more than 31 shifts every bit out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Multiply,
    MultiplyHigh(Sign),
    Divide(Sign),
    Remainder(Sign),
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight(Sign),
    Minimum(Sign),
    Maximum(Sign),
    Less(Sign),
    Equal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    CountOnes,
    CountLeadingZeros,
    ReverseBits,
    /// A little less than 2³² divided by the value, as the compiler's division starts.
    EstimateReciprocal,
}

const SIGN_BIT: u32 = 1 << 31;

/// Added to a float's bits, this multiplies it by 2³² and makes it a little smaller.
pub const RECIPROCAL_SCALING: u32 = 0x0fff_fffe;

/// The estimate for a divisor that is positive as a signed number.
fn estimated_reciprocal(divisor: u32) -> Option<u32> {
    (divisor as i32 > 0).then_some(())?;
    let nearest = divisor as f32;
    let rounded_up = if (nearest as u32) < divisor { nearest.next_up() } else { nearest };
    Some(f32::from_bits(rounded_up.recip().to_bits() + RECIPROCAL_SCALING) as u32)
}

impl Partial {
    pub const fn exactly(known: u32) -> Partial {
        Partial { known, open: 0, fingerprint: 0 }
    }

    /// A number that may have any of the `open` bits. Equal identities stand for equal numbers.
    pub fn unknown(identity: impl Hash, open: u32) -> Partial {
        // The hash is nearly linear, so it is stirred lest two sums of unknowns meet.
        let hash = FxBuildHasher.hash_one(identity);
        let stirred = (hash ^ hash >> 31 ^ 0x5851_f42d).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Partial::new(0, open, (stirred ^ stirred >> 29) | 1)
    }

    #[inline]
    fn new(known: u32, open: u32, fingerprint: u64) -> Partial {
        match open == 0 || fingerprint == 0 {
            true => Partial::exactly(known),
            false => Partial { known, open, fingerprint },
        }
    }

    pub fn exact(self) -> Option<u32> {
        (self.open == 0).then_some(self.known)
    }

    /// How many low bits of the unknown part are zero. It is 32 for an exact number.
    pub fn aligned_bits(self) -> u32 {
        self.open.trailing_zeros()
    }

    /// The bits that may be set in the whole number.
    pub fn possible_bits(self) -> u32 {
        self.known | self.open | self.known.wrapping_add(self.open)
    }

    /// The same number, with no bit in both parts: `known` then has just the bits that are certain.
    pub fn separated(self) -> Partial {
        let open = (self.known.wrapping_add(self.open) ^ self.known) | self.open;
        let moved = widened(self.known & open);
        Partial::new(self.known & !open, open, self.fingerprint.wrapping_add(moved))
    }

    /// The least and the greatest value that it may have.
    pub fn range(self, sign: Sign) -> (i64, i64) {
        let (least, limits) = match sign {
            Sign::Unsigned => (i64::from(self.known), (0, i64::from(u32::MAX))),
            Sign::Signed => (i64::from(self.known as i32), (i32::MIN.into(), i32::MAX.into())),
        };
        let greatest = least + i64::from(self.open);
        if greatest <= limits.1 { (least, greatest) } else { limits }
    }

    #[inline]
    pub fn plus(self, other: Partial) -> Partial {
        Partial::new(
            self.known.wrapping_add(other.known),
            self.open | other.open | self.open.wrapping_add(other.open),
            self.fingerprint.wrapping_add(other.fingerprint),
        )
    }

    pub fn minus(self, other: Partial) -> Partial {
        self.plus(other.scaled(u32::MAX))
    }

    #[inline]
    pub fn scaled(self, factor: u32) -> Partial {
        Partial::new(
            self.known.wrapping_mul(factor),
            product_bits(self.open, factor),
            self.fingerprint.wrapping_mul(widened(factor)),
        )
    }

    fn times(self, other: Partial) -> Partial {
        let both = Partial::new(
            0,
            product_bits(self.open, other.open),
            self.fingerprint.wrapping_mul(other.fingerprint),
        );
        self.scaled(other.known).plus(Partial { known: 0, ..other }.scaled(self.known)).plus(both)
    }

    /// `self` is a condition, which is 1 or 0.
    pub fn select(self, chosen: Partial, otherwise: Partial) -> Partial {
        if let Some(condition) = self.exact() {
            return if condition == 0 { otherwise } else { chosen };
        }
        // Counting up from the smaller of two numbers keeps their high bits known.
        let (base, gap, is_flipped) = match chosen.minus(otherwise) {
            gap if gap.open == 0 && gap.known >= SIGN_BIT => (chosen, gap.scaled(u32::MAX), true),
            gap => (otherwise, gap, false),
        };
        base.plus(gap.times(Partial::unknown((self, is_flipped), 1)))
    }

    pub fn unary(self, operator: Unary) -> Partial {
        match (operator, self.exact().and_then(|value| operator.apply(value))) {
            (_, Some(result)) => Partial::exactly(result),
            (Unary::ReverseBits, None) => {
                Partial::unknown((operator, self), self.possible_bits().reverse_bits())
            }
            (Unary::EstimateReciprocal, None) => Partial::unknown((operator, self), u32::MAX),
            (_, None) => Partial::unknown((operator, self), 63),
        }
    }

    #[inline]
    pub fn binary(self, operator: Binary, other: Partial) -> Partial {
        match self.exact().zip(other.exact()).and_then(|(left, right)| operator.apply(left, right))
        {
            Some(result) => Partial::exactly(result),
            None => self.inexact(operator, other),
        }
    }

    fn inexact(self, operator: Binary, other: Partial) -> Partial {
        let unknown = |open| Partial::unknown((operator, self, other), open);
        let at_most = |greatest: u32| unknown(bits_up_to(greatest));
        let [left, right] = [self, other].map(Partial::possible_bits);
        let is_natural = |sign| sign == Sign::Unsigned || (left | right) < SIGN_BIT;
        match (operator, other.exact()) {
            (Binary::Multiply, _) => self.times(other),
            (Binary::MultiplyHigh(_), _) if left == 0 || right == 0 => Partial::exactly(0),
            (Binary::MultiplyHigh(sign), _) if is_natural(sign) => {
                at_most(((u64::from(left) * u64::from(right)) >> 32) as u32)
            }
            (Binary::Divide(sign), Some(divisor @ 1..)) if is_natural(sign) => {
                at_most(left / divisor)
            }
            (Binary::Remainder(sign), Some(divisor @ 1..)) if is_natural(sign) => {
                at_most(divisor - 1)
            }
            (Binary::And | Binary::Or | Binary::Xor, _) => self.bitwise(operator, other),
            (Binary::ShiftLeft, Some(count)) => self.scaled(1u32.unbounded_shl(count)),
            (Binary::ShiftLeft, None) => self.times(Partial::unknown((operator, other), u32::MAX)),
            (Binary::ShiftRight(_), Some(count)) => {
                let Partial { known, open, fingerprint } = self.separated();
                let shifted = |bits| operator.apply(bits, count).unwrap_or_default();
                Partial::unknown((operator, fingerprint, count), shifted(open))
                    .plus(Partial::exactly(shifted(known)))
            }
            (Binary::ShiftRight(sign), None) if sign == Sign::Unsigned || left < SIGN_BIT => {
                at_most(left)
            }
            (Binary::Minimum(sign) | Binary::Maximum(sign), _) => {
                let takes_less = operator == Binary::Minimum(sign);
                match self.is_less(sign, other) {
                    Some(is_less) if is_less == takes_less => self,
                    Some(_) => other,
                    None => unknown(left | right),
                }
            }
            (Binary::Less(sign), _) => {
                self.is_less(sign, other).map_or(unknown(1), |it| Partial::exactly(it.into()))
            }
            (Binary::Equal, _) => match self.minus(other) {
                gap if gap.open == 0 => Partial::exactly((gap.known == 0).into()),
                gap if gap.separated().known != 0 => Partial::exactly(0),
                _ if self.is_less(Sign::Unsigned, other) == Some(true) => Partial::exactly(0),
                _ => unknown(1),
            },
            _ => unknown(u32::MAX),
        }
    }

    fn is_less(self, sign: Sign, other: Partial) -> Option<bool> {
        let (left, right) = (self.range(sign), other.range(sign));
        match self == other || left.0 >= right.1 {
            true => Some(false),
            false => (left.1 < right.0).then_some(true),
        }
    }

    /// Each bit of the result is certain, or follows one operand's unknown part, or follows both.
    fn bitwise(self, operator: Binary, other: Partial) -> Partial {
        let (left, right) = (self.separated(), other.separated());
        let share = |whole: Partial, own: Partial, other: Partial| {
            let alone = own.open & !other.open;
            let (kept, flipped) = match operator {
                Binary::And => (alone & other.known, 0),
                Binary::Or => (alone & !other.known, 0),
                _ => (alone, alone & other.known),
            };
            // An unknown part that passes unchanged keeps its fingerprint, which other lanes may share.
            match kept == own.open && flipped == 0 {
                true => Partial { known: whole.known.wrapping_sub(own.known), ..whole },
                false => Partial::unknown((own.fingerprint, kept, flipped), kept),
            }
        };
        let mut certain = operator.apply(left.known, right.known).unwrap_or_default();
        if operator == Binary::Xor {
            certain &= !(left.open | right.open);
        }
        let both = left.open & right.open;
        Partial::unknown((operator, left.fingerprint, right.fingerprint, both), both)
            .plus(share(self, left, right))
            .plus(share(other, right, left))
            .plus(Partial::exactly(certain))
    }
}

impl Unary {
    pub fn apply(self, value: u32) -> Option<u32> {
        match self {
            Unary::CountOnes => Some(value.count_ones()),
            Unary::CountLeadingZeros => Some(value.leading_zeros()),
            Unary::ReverseBits => Some(value.reverse_bits()),
            Unary::EstimateReciprocal => estimated_reciprocal(value),
        }
    }
}

impl Binary {
    /// The result is `None` for a division that the hardware does not define.
    #[inline]
    pub fn apply(self, left: u32, right: u32) -> Option<u32> {
        let read = |sign| match sign {
            Sign::Unsigned => (i64::from(left), i64::from(right)),
            Sign::Signed => (i64::from(left as i32), i64::from(right as i32)),
        };
        let with = |sign, work: fn(i64, i64) -> Option<i64>| {
            let (left, right) = read(sign);
            work(left, right).map(|result| result as u32)
        };
        match self {
            Binary::Multiply => Some(left.wrapping_mul(right)),
            Binary::MultiplyHigh(sign) => with(sign, |a, b| Some(a.wrapping_mul(b) >> 32)),
            Binary::Divide(sign) => with(sign, i64::checked_div),
            Binary::Remainder(sign) => with(sign, i64::checked_rem),
            Binary::And => Some(left & right),
            Binary::Or => Some(left | right),
            Binary::Xor => Some(left ^ right),
            Binary::ShiftLeft => Some(left.unbounded_shl(right)),
            Binary::ShiftRight(sign) => Some((read(sign).0 >> right.min(32)) as u32),
            Binary::Minimum(sign) => with(sign, |a, b| Some(a.min(b))),
            Binary::Maximum(sign) => with(sign, |a, b| Some(a.max(b))),
            Binary::Less(sign) => with(sign, |a, b| Some((a < b).into())),
            Binary::Equal => Some((left == right).into()),
        }
    }

    pub fn is_commutative(self) -> bool {
        use Binary::*;
        matches!(
            self,
            Multiply | MultiplyHigh(_) | And | Or | Xor | Minimum(_) | Maximum(_) | Equal
        )
    }
}

/// Extending the sign makes -1 cancel 1 in a fingerprint, as it does in 32 bits.
fn widened(number: u32) -> u64 {
    number as i32 as u64
}

fn bits_up_to(greatest: u32) -> u32 {
    u32::MAX.unbounded_shr(greatest.leading_zeros())
}

/// The bits that a product may have, if its factors have at most these.
#[inline]
fn product_bits(left: u32, right: u32) -> u32 {
    if left.count_ones() <= 1 || right.count_ones() <= 1 {
        return left.wrapping_mul(right);
    }
    let zeros = left.trailing_zeros() + right.trailing_zeros();
    bits_up_to(left.saturating_mul(right)) & u32::MAX.unbounded_shl(zeros)
}
