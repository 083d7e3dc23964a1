//! What a register may be known to hold, and the arithmetic on that knowledge.
//!
//! Every rule errs toward knowing less, since the checks must be right on every path.

use crate::ir::SymbolId;
use crate::isa::Space;

/// `constant`, plus an unknown multiple of 2 to the power of `step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// Every value of a function has one, so its padding would be a fifth of their memory.
#[repr(Rust, packed(4))]
pub struct Amount {
    /// The sum of the constant terms. It is not reduced, since it hints at which array is indexed.
    pub constant: i64,
    step: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    /// It may be a number or an address, as the result of a load may.
    Unknown,
    /// It was made from addresses in such a way that the space of any sum with it is unknown.
    Mixed,
    Number(Amount),
    Address(Pointer),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// Where it leads. It is `Generic` for a parameter's value, which need not be an address at all.
    pub space: Space,
    /// Whether it is a generic address, and not a number in `space`. A global address is both.
    pub is_generic: bool,
    /// Whether a 64-bit address has lost its upper half.
    pub is_cut: bool,
    pub base: Base,
    pub offset: Amount,
    /// The instruction that made it, converted it or cut it.
    pub origin: u32,
}

/// What an offset counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Unknown,
    Variable(SymbolId),
    /// The value that a parameter holds at a byte offset.
    Parameter(SymbolId, u32),
    /// The top of the stack, where a kernel starts.
    Stack,
    /// The generic address at which the pointer's space starts. Machine code adds and subtracts it
    /// where PTX has `cvta`.
    Window,
}

const EXACT: u8 = 64;
/// The bits of an address within shared or local memory. Those above pick a window or a block.
pub const WINDOW_BITS: u8 = 24;

impl Amount {
    pub const ANY: Amount = Amount { constant: 0, step: 0 };

    pub const fn exactly(constant: i64) -> Amount {
        Amount { constant, step: EXACT }
    }

    pub fn exact(self) -> Option<i64> {
        (self.step == EXACT).then_some(self.constant)
    }

    /// Its value where only the low `bits` matter, if those are all known.
    pub fn low_bits(self, bits: u8) -> Option<u64> {
        (self.step >= bits).then_some(self.constant as u64 & ((1 << bits) - 1))
    }

    /// The largest power of two, up to `alignment`, that it is certainly not a multiple of, with the remainder.
    pub fn misalignment(self, alignment: u64) -> Option<(u64, u64)> {
        let modulus = 1u64 << alignment.trailing_zeros().min(self.step.into()).min(32);
        Some((modulus, self.constant as u64 % modulus)).filter(|&(_, remainder)| remainder != 0)
    }

    /// How many of its low bits are certainly zero.
    fn zeros(self) -> u8 {
        self.step.min(self.constant.trailing_zeros() as u8)
    }

    /// Keeps of the constant only the bits that are certain.
    pub fn reduced(self) -> Amount {
        let certain = 1i64.checked_shl(self.step.into()).map_or(-1, |bit| bit.wrapping_sub(1));
        Amount { constant: self.constant & certain, ..self }
    }

    /// Forgets all but the low `bits`.
    pub fn blurred(self, bits: u8) -> Amount {
        Amount { step: self.step.min(bits), ..self }
    }

    pub fn plus(self, other: Amount) -> Amount {
        Amount {
            constant: self.constant.wrapping_add(other.constant),
            step: self.step.min(other.step),
        }
    }

    pub fn times(self, other: Amount) -> Amount {
        let step = (self.step + other.zeros()).min(other.step + self.zeros()).min(EXACT);
        Amount { constant: self.constant.wrapping_mul(other.constant), step }
    }

    /// As a register of `bits` holds it, read as signed.
    pub fn wrapped(self, bits: u32) -> Amount {
        let unused = 64 - bits.clamp(1, 64);
        Amount { constant: self.constant << unused >> unused, ..self }
    }

    fn join(self, other: Amount) -> Amount {
        self.blurred(other.step)
            .blurred(self.constant.wrapping_sub(other.constant).trailing_zeros() as u8)
    }
}

impl Pointer {
    pub fn new(space: Space, base: Base, origin: usize) -> Pointer {
        let is_generic = matches!(space, Space::Generic | Space::Global);
        Pointer {
            space,
            is_generic,
            is_cut: false,
            base,
            offset: Amount::exactly(0),
            origin: origin as u32,
        }
    }

    /// Whether anything says that it is an address.
    pub fn is_certain(self) -> bool {
        self.space != Space::Generic
    }

    /// Names its kind for people, as in ``a `.shared` address``.
    pub fn kind(self) -> String {
        match (self.space, self.is_generic) {
            (Space::Generic, _) => "an address".to_owned(),
            (Space::Const, true) => "a generic address of constant memory".to_owned(),
            (Space::Param, true) => "a generic address of a parameter".to_owned(),
            (space, true) if space != Space::Global => {
                format!("a generic address of {} memory", space.name())
            }
            (space, _) => format!("a `.{}` address", space.name()),
        }
    }

    /// Whether converting it to or from a generic address of `space` would be wrong.
    pub fn is_unfit_for(self, space: Space, is_to_generic: bool) -> bool {
        let is_right_form = space == Space::Global || self.is_generic != is_to_generic;
        self.is_certain() && (self.space != space || !is_right_form)
    }

    fn moved(self, by: Amount) -> Fact {
        Fact::Address(Pointer { offset: self.offset.plus(by), ..self })
    }
}

impl Fact {
    pub const ANY_NUMBER: Fact = Fact::Number(Amount::ANY);

    pub const fn exactly(constant: i64) -> Fact {
        Fact::Number(Amount::exactly(constant))
    }

    pub fn pointer(self) -> Option<Pointer> {
        if let Fact::Address(pointer) = self { Some(pointer) } else { None }
    }

    /// What is known of it as a mere number.
    pub fn amount(self) -> Amount {
        if let Fact::Number(amount) = self { amount } else { Amount::ANY }
    }

    /// As an address in shared or local memory, whose hardware ignores the bits that a window sets.
    pub fn within_window(self) -> Fact {
        match self {
            Fact::Address(pointer) if pointer.base == Base::Window => {
                Fact::Number(pointer.offset.blurred(WINDOW_BITS))
            }
            _ => self,
        }
    }

    /// Applies `change` to a number, or to an address's offset.
    pub fn map(self, change: impl FnOnce(Amount) -> Amount) -> Fact {
        match self {
            Fact::Number(amount) => Fact::Number(change(amount)),
            Fact::Address(pointer) => {
                Fact::Address(Pointer { offset: change(pointer.offset), ..pointer })
            }
            _ => self,
        }
    }

    pub fn join(self, other: Fact) -> Fact {
        match (self, other) {
            (Fact::Number(left), Fact::Number(right)) => Fact::Number(left.join(right)),
            (Fact::Address(left), Fact::Address(right))
                if (left.space, left.is_generic, left.is_cut)
                    == (right.space, right.is_generic, right.is_cut) =>
            {
                let (base, offset) = match left.base == right.base {
                    true => (left.base, left.offset.join(right.offset)),
                    false => (Base::Unknown, Amount::ANY),
                };
                Fact::Address(Pointer {
                    base,
                    offset,
                    origin: left.origin.min(right.origin),
                    ..left
                })
            }
            (Fact::Mixed, _) | (_, Fact::Mixed) => Fact::Mixed,
            _ => Fact::Unknown,
        }
    }

    pub fn plus(self, other: Fact) -> Fact {
        match (self, other) {
            (Fact::Mixed, _) | (_, Fact::Mixed) => Fact::Mixed,
            (Fact::Number(left), Fact::Number(right)) => Fact::Number(left.plus(right)),
            (Fact::Address(window), Fact::Address(inside))
            | (Fact::Address(inside), Fact::Address(window))
                if window.base == Base::Window
                    && inside.space == window.space
                    && !inside.is_generic =>
            {
                Pointer { is_generic: true, ..inside }.moved(window.offset)
            }
            (Fact::Address(left), Fact::Address(right)) => match (left.space, right.space) {
                (Space::Global, Space::Generic) if !left.is_cut => left.moved(Amount::ANY),
                (Space::Generic, Space::Global) if !right.is_cut => right.moved(Amount::ANY),
                (Space::Generic, Space::Generic) => Fact::Unknown,
                _ => Fact::Mixed,
            },
            (Fact::Address(pointer), addend) | (addend, Fact::Address(pointer)) => match addend {
                // This may put the upper half back.
                Fact::Number(amount)
                    if pointer.is_cut && amount.zeros() >= 32 && amount.exact() != Some(0) =>
                {
                    Fact::Unknown
                }
                Fact::Number(amount) => pointer.moved(amount),
                _ if pointer.is_certain() && !pointer.is_cut => pointer.moved(Amount::ANY),
                _ => Fact::Unknown,
            },
            _ => Fact::Unknown,
        }
    }

    pub fn minus(self, other: Fact) -> Fact {
        match (self, other) {
            (Fact::Address(left), Fact::Address(right))
                if (left.space, left.is_generic) == (right.space, right.is_generic)
                    && left.is_certain() =>
            {
                let is_same_base = left.base == right.base && left.base != Base::Unknown;
                let distance = left.offset.plus(right.offset.times(Amount::exactly(-1)));
                // The distance between two objects turns an address in one into an address in the other.
                match right.base {
                    _ if is_same_base => Fact::Number(distance),
                    Base::Window if left.base != Base::Unknown => {
                        Fact::Address(Pointer { is_generic: false, offset: distance, ..left })
                    }
                    _ => Fact::Unknown,
                }
            }
            // What is taken from an address may itself be one.
            (_, Fact::Unknown) if self.pointer().is_some() => Fact::Unknown,
            _ => self.plus(other.negated()),
        }
    }

    pub fn negated(self) -> Fact {
        match self {
            Fact::Number(amount) => Fact::Number(amount.times(Amount::exactly(-1))),
            Fact::Address(pointer) if !pointer.is_certain() => Fact::Unknown,
            Fact::Address(_) => Fact::Mixed,
            _ => self,
        }
    }

    pub fn times(self, other: Fact) -> Fact {
        match (self.amount().exact(), other.amount().exact()) {
            (_, Some(1)) => self,
            (Some(1), _) => other,
            (_, Some(-1)) => self.negated(),
            (Some(-1), _) => other.negated(),
            _ => Fact::Number(self.amount().times(other.amount())),
        }
    }

    pub fn shifted_left(self, count: Fact) -> Fact {
        match count.amount().exact() {
            Some(count @ 0..32) => self.times(Fact::exactly(1 << count)),
            Some(32..) => Fact::Number(Amount { constant: 0, step: 32 }),
            _ => Fact::ANY_NUMBER,
        }
    }

    /// A mask that keeps the top bit of a register of `bits` aligns an address. Any other makes it a number.
    pub fn and(self, other: Fact, bits: u32) -> Fact {
        let keeps_address =
            |mask: Fact| mask.amount().wrapped(bits).exact().is_some_and(|mask| mask < 0);
        match (self, other) {
            (Fact::Number(left), Fact::Number(right))
                if let (Some(left), Some(right)) = (left.exact(), right.exact()) =>
            {
                Fact::exactly(left & right)
            }
            (Fact::Address(_) | Fact::Unknown | Fact::Mixed, mask) if keeps_address(mask) => {
                self.map(|offset| offset.blurred(0))
            }
            (mask, Fact::Address(_) | Fact::Unknown | Fact::Mixed) if keeps_address(mask) => {
                other.map(|offset| offset.blurred(0))
            }
            _ => Fact::Number(Amount {
                constant: 0,
                step: self.amount().zeros().max(other.amount().zeros()).min(32),
            }),
        }
    }

    /// `xor`. A constant flips bits that may already be set, so only its part below those is an offset.
    pub fn flipped(self, other: Fact) -> Fact {
        match (self.amount().exact(), other.amount().exact()) {
            (Some(left), Some(right)) => Fact::exactly(left ^ right),
            (Some(_), None) => other.flipped(self),
            (None, Some(mask)) => self.merged(other).map(|sum| {
                let below = Amount { constant: mask, step: sum.step }.reduced().constant;
                Amount { constant: sum.constant.wrapping_sub(mask).wrapping_add(below), ..sum }
            }),
            (None, None) => self.merged(other),
        }
    }

    /// `or` and `xor`, which compilers use to add bits that do not overlap, and to swizzle.
    pub fn merged(self, other: Fact) -> Fact {
        let untouched_bits = match (self, other) {
            (Fact::Address(_), Fact::Address(_) | Fact::Unknown)
            | (Fact::Unknown, Fact::Address(_)) => return Fact::Mixed,
            (Fact::Address(_), _) => other.amount().zeros(),
            (_, Fact::Address(_)) => self.amount().zeros(),
            _ => self.amount().zeros().max(other.amount().zeros()),
        };
        self.plus(other).map(|sum| sum.blurred(untouched_bits))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A value with a number that it describes.
    fn described() -> impl Strategy<Value = (Fact, i64)> {
        (-300..300i64, 0..8u8, -50..50i64, any::<bool>()).prop_map(
            |(constant, step, multiple, is_exact)| match is_exact {
                true => (Fact::exactly(constant), constant),
                false => (Fact::Number(Amount { constant, step }), constant + (multiple << step)),
            },
        )
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn the_arithmetic_never_claims_a_wrong_bit((left, a) in described(), (right, b) in described()) {
            let results = [
                (left.plus(right), a + b),
                (left.minus(right), a - b),
                (left.times(right), a * b),
                (left.and(right, 64), a & b),
                (left.merged(right), a | b),
                (left.flipped(right), a ^ b),
                (left.join(right), a),
                (left.join(right), b),
            ];
            for (index, (value, number)) in results.into_iter().enumerate() {
                let Amount { constant, step } = value.amount();
                prop_assert!((number - constant).trailing_zeros() >= step.into(), "rule {}: {:?} for {}", index, value, number);
            }
        }
    }
}
