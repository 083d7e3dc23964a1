//! What a register may be known to hold, and the arithmetic on that knowledge.
//!
//! Every rule errs toward knowing less, since the checks must be right on every path.

use crate::isa::ptx::Space;

/// `constant`, plus an unknown multiple of 2 to the power of `step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amount {
    /// The sum of the constant terms. It is not reduced, since it hints at which array is indexed.
    pub constant: i64,
    step: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// A number or an address, such as what a load gives.
    Unknown,
    /// Made from addresses in a way that leaves the space of any sum with it unknown.
    Mixed,
    Number(Amount),
    Address(Pointer),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// Where it leads. `Generic` for a parameter's value, which need not be an address at all.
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

/// What an offset counts from. The numbers mean something to whoever tracks the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Unknown,
    Variable(u32),
    /// The value that a parameter holds at a byte offset.
    Parameter(u32, u32),
    /// The top of the stack, where a kernel starts.
    Stack,
}

const EXACT: u8 = 64;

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

    /// Such as ``a `.shared` address``.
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

    fn moved(self, by: Amount) -> Value {
        Value::Address(Pointer { offset: self.offset.plus(by), ..self })
    }
}

impl Value {
    pub const ANY_NUMBER: Value = Value::Number(Amount::ANY);

    pub const fn exactly(constant: i64) -> Value {
        Value::Number(Amount::exactly(constant))
    }

    pub fn pointer(self) -> Option<Pointer> {
        if let Value::Address(pointer) = self { Some(pointer) } else { None }
    }

    /// What is known of it as a mere number.
    pub fn amount(self) -> Amount {
        if let Value::Number(amount) = self { amount } else { Amount::ANY }
    }

    /// Applies `change` to a number, or to an address's offset.
    pub fn map(self, change: impl FnOnce(Amount) -> Amount) -> Value {
        match self {
            Value::Number(amount) => Value::Number(change(amount)),
            Value::Address(pointer) => {
                Value::Address(Pointer { offset: change(pointer.offset), ..pointer })
            }
            _ => self,
        }
    }

    pub fn join(self, other: Value) -> Value {
        match (self, other) {
            (Value::Number(left), Value::Number(right)) => Value::Number(left.join(right)),
            (Value::Address(left), Value::Address(right))
                if (left.space, left.is_generic, left.is_cut)
                    == (right.space, right.is_generic, right.is_cut) =>
            {
                let (base, offset) = match left.base == right.base {
                    true => (left.base, left.offset.join(right.offset)),
                    false => (Base::Unknown, Amount::ANY),
                };
                Value::Address(Pointer {
                    base,
                    offset,
                    origin: left.origin.min(right.origin),
                    ..left
                })
            }
            (Value::Mixed, _) | (_, Value::Mixed) => Value::Mixed,
            _ => Value::Unknown,
        }
    }

    pub fn plus(self, other: Value) -> Value {
        match (self, other) {
            (Value::Mixed, _) | (_, Value::Mixed) => Value::Mixed,
            (Value::Number(left), Value::Number(right)) => Value::Number(left.plus(right)),
            (Value::Address(left), Value::Address(right)) => match (left.space, right.space) {
                (Space::Global, Space::Generic) if !left.is_cut => left.moved(Amount::ANY),
                (Space::Generic, Space::Global) if !right.is_cut => right.moved(Amount::ANY),
                (Space::Generic, Space::Generic) => Value::Unknown,
                _ => Value::Mixed,
            },
            (Value::Address(pointer), addend) | (addend, Value::Address(pointer)) => match addend {
                // This may put the upper half back.
                Value::Number(amount)
                    if pointer.is_cut && amount.zeros() >= 32 && amount.exact() != Some(0) =>
                {
                    Value::Unknown
                }
                Value::Number(amount) => pointer.moved(amount),
                _ if pointer.is_certain() && !pointer.is_cut => pointer.moved(Amount::ANY),
                _ => Value::Unknown,
            },
            _ => Value::Unknown,
        }
    }

    pub fn minus(self, other: Value) -> Value {
        match (self, other) {
            (Value::Address(left), Value::Address(right))
                if (left.space, left.is_generic) == (right.space, right.is_generic)
                    && left.is_certain() =>
            {
                let is_same_base = left.base == right.base && left.base != Base::Unknown;
                let distance = left.offset.plus(right.offset.times(Amount::exactly(-1)));
                // The distance between two objects turns an address in one into an address in the other.
                if is_same_base { Value::Number(distance) } else { Value::Unknown }
            }
            // What is taken from an address may itself be one.
            (_, Value::Unknown) if self.pointer().is_some() => Value::Unknown,
            _ => self.plus(other.negated()),
        }
    }

    pub fn negated(self) -> Value {
        match self {
            Value::Number(amount) => Value::Number(amount.times(Amount::exactly(-1))),
            Value::Address(pointer) if !pointer.is_certain() => Value::Unknown,
            Value::Address(_) => Value::Mixed,
            _ => self,
        }
    }

    pub fn times(self, other: Value) -> Value {
        match (self.amount().exact(), other.amount().exact()) {
            (_, Some(1)) => self,
            (Some(1), _) => other,
            (_, Some(-1)) => self.negated(),
            (Some(-1), _) => other.negated(),
            _ => Value::Number(self.amount().times(other.amount())),
        }
    }

    pub fn shifted_left(self, count: Value) -> Value {
        match count.amount().exact() {
            Some(count @ 0..32) => self.times(Value::exactly(1 << count)),
            Some(32..) => Value::Number(Amount { constant: 0, step: 32 }),
            _ => Value::ANY_NUMBER,
        }
    }

    /// A mask that keeps the top bit of a register of `bits` aligns an address. Any other makes it a number.
    pub fn and(self, other: Value, bits: u32) -> Value {
        let keeps_address =
            |mask: Value| mask.amount().wrapped(bits).exact().is_some_and(|mask| mask < 0);
        match (self, other) {
            (Value::Number(left), Value::Number(right))
                if let (Some(left), Some(right)) = (left.exact(), right.exact()) =>
            {
                Value::exactly(left & right)
            }
            (Value::Address(_) | Value::Unknown | Value::Mixed, mask) if keeps_address(mask) => {
                self.map(|offset| offset.blurred(0))
            }
            (mask, Value::Address(_) | Value::Unknown | Value::Mixed) if keeps_address(mask) => {
                other.map(|offset| offset.blurred(0))
            }
            _ => Value::Number(Amount {
                constant: 0,
                step: self.amount().zeros().max(other.amount().zeros()).min(32),
            }),
        }
    }

    /// `or` and `xor`, which compilers use to add bits that do not overlap, and to swizzle.
    pub fn merged(self, other: Value) -> Value {
        let untouched_bits = match (self, other) {
            (Value::Address(_), Value::Address(_) | Value::Unknown)
            | (Value::Unknown, Value::Address(_)) => return Value::Mixed,
            (Value::Address(_), _) => other.amount().zeros(),
            (_, Value::Address(_)) => self.amount().zeros(),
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
    fn described() -> impl Strategy<Value = (Value, i64)> {
        (-300..300i64, 0..8u8, -50..50i64, any::<bool>()).prop_map(
            |(constant, step, multiple, is_exact)| match is_exact {
                true => (Value::exactly(constant), constant),
                false => (Value::Number(Amount { constant, step }), constant + (multiple << step)),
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
                (left.merged(right), a ^ b),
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
