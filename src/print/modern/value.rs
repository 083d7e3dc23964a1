//! The scalar operands that rules compute with. They are `Copy`, so that a rule reads like the formula it writes.

use crate::isa::sass::Word;

/// The families of registers that a translated function declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum File {
    General,
    Uniform,
    Predicate,
    UniformPredicate,
    Barrier,
    Temporary,
    WideTemporary,
    PredicateTemporary,
    Carry,
    SecondCarry,
    Zero,
    Sign,
    Overflow,
    /// What the last `BAR.RED` computed.
    BarrierResult,
    /// `Rpc`, as two words.
    ReturnAddress,
}

impl File {
    pub const ALL: [File; 15] = {
        use File::*;
        [
            General,
            Uniform,
            Predicate,
            UniformPredicate,
            Barrier,
            Temporary,
            WideTemporary,
            PredicateTemporary,
            Carry,
            SecondCarry,
            Zero,
            Sign,
            Overflow,
            BarrierResult,
            ReturnAddress,
        ]
    };

    /// The name, and whether a number follows it.
    pub fn spelling(self) -> (&'static str, bool) {
        match self {
            File::General => ("$r", true),
            File::Uniform => ("$ur", true),
            File::Predicate => ("$p", true),
            File::UniformPredicate => ("$up", true),
            File::Barrier => ("$b", true),
            File::Temporary => ("$t", true),
            File::WideTemporary => ("$td", true),
            File::PredicateTemporary => ("$tp", true),
            File::ReturnAddress => ("$rpc", true),
            File::Carry => ("$cf", false),
            File::SecondCarry => ("$cg", false),
            File::Zero => ("$zf", false),
            File::Sign => ("$sf", false),
            File::Overflow => ("$of", false),
            File::BarrierResult => ("$br", false),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Name {
    pub file: File,
    pub index: u16,
}

impl Name {
    pub fn is_temporary(self) -> bool {
        matches!(self.file, File::Temporary | File::WideTemporary | File::PredicateTemporary)
    }

    pub fn is_predicate(self) -> bool {
        use File::*;
        matches!(
            self.file,
            Predicate
                | UniformPredicate
                | PredicateTemporary
                | Carry
                | SecondCarry
                | Zero
                | Sign
                | Overflow
        )
    }
}

/// Half of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Register(Name),
    Half(Name, Word),
    Number(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Value {
    Register(Name),
    /// `-$r0`, or `!$p0`.
    Negated(Name),
    Half(Name, Word),
    /// Low part first.
    Pair(Part, Part),
    NegatedPair(Name, Name),
    Integer(i64),
    /// An integer that reads best in hexadecimal.
    Bits(u64),
    Float(u32),
    Double(u64),
    /// `PT` or `!PT`.
    Truth(bool),
    Special(&'static str),
    Constant {
        bank: u32,
        index: Option<Name>,
        offset: i64,
    },
}

pub(super) const ZERO: Value = Value::Integer(0);
pub(super) const TRUE: Value = Value::Truth(true);
pub(super) const FALSE: Value = Value::Truth(false);
pub(super) const CARRY: Value = Value::single(File::Carry);
pub(super) const SECOND_CARRY: Value = Value::single(File::SecondCarry);
pub(super) const ZERO_FLAG: Value = Value::single(File::Zero);
pub(super) const SIGN_FLAG: Value = Value::single(File::Sign);
pub(super) const OVERFLOW_FLAG: Value = Value::single(File::Overflow);

impl Value {
    pub const fn single(file: File) -> Value {
        Value::Register(Name { file, index: 0 })
    }

    /// A 32-bit number: small ones, of either sign, read best in decimal.
    pub fn word(bits: u32) -> Value {
        match bits as i32 {
            small @ -255..=128 => Value::Integer(small.into()),
            _ => Value::Bits(bits.into()),
        }
    }

    pub fn wide(bits: u64) -> Value {
        match bits as i64 {
            small @ -4096..=4096 => Value::Integer(small),
            _ => Value::Bits(bits),
        }
    }

    /// The bits of a literal.
    pub fn number(self) -> Option<u64> {
        match self {
            Value::Integer(value) => Some(value as u64),
            Value::Bits(bits) | Value::Double(bits) => Some(bits),
            Value::Float(bits) => Some(bits.into()),
            _ => None,
        }
    }

    pub fn number32(self) -> Option<u32> {
        self.number().map(|bits| bits as u32)
    }

    pub fn is_zero(self) -> bool {
        self.number() == Some(0)
    }

    /// The opposite of a predicate.
    pub fn inverted(self) -> Value {
        match self {
            Value::Register(name) => Value::Negated(name),
            Value::Negated(name) => Value::Register(name),
            Value::Truth(truth) => Value::Truth(!truth),
            _ => unreachable!("only predicates are inverted"),
        }
    }

    /// Whether the two share a register, so that writing one changes the other.
    pub fn overlaps(self, other: Value) -> bool {
        self.names().any(|name| other.names().any(|found| found == name))
    }

    pub fn names(self) -> impl Iterator<Item = Name> {
        let of_part = |part| match part {
            Part::Register(name) | Part::Half(name, _) => Some(name),
            Part::Number(_) => None,
        };
        let names = match self {
            Value::Register(name) | Value::Negated(name) | Value::Half(name, _) => {
                [Some(name), None]
            }
            Value::Pair(low, high) => [of_part(low), of_part(high)],
            Value::NegatedPair(low, high) => [Some(low), Some(high)],
            Value::Constant { index, .. } => [index, None],
            _ => [None, None],
        };
        names.into_iter().flatten()
    }
}

impl From<i32> for Value {
    fn from(value: i32) -> Value {
        Value::Integer(value.into())
    }
}

impl From<Part> for Value {
    fn from(part: Part) -> Value {
        match part {
            Part::Register(name) => Value::Register(name),
            Part::Half(name, word) => Value::Half(name, word),
            Part::Number(bits) => Value::word(bits),
        }
    }
}
