//! The scalars that operations compute with. They are `Copy`, so that a rule reads like its formula.

use super::register::{File, Register};
use super::symbol::SymbolId;
use crate::isa::ptx::SpecialRegister;
use crate::isa::{Space, Word};

/// One side of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Register(Register),
    Half(Register, Word),
    Number(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Register(Register),
    /// The register's value with the other sign, or for a predicate, its opposite.
    Negated(Register),
    /// The low or the high 16 bits of a register.
    Half(Register, Word),
    /// A component of a vector register, or the bytes that a video instruction of PTX selects.
    Piece(Register),
    /// A value of twice the width, with its low side first.
    Pair(Side, Side),
    NegatedPair(Register, Register),
    Integer(i64),
    /// An integer that reads best in hexadecimal.
    Bits(u64),
    Float(u32),
    Double(u64),
    Truth(bool),
    /// A special register, and for a vector such as `%tid`, its component.
    Special(&'static SpecialRegister, Option<u8>),
    /// The contents of memory, which machine code can use as an operand. With `increments`, the
    /// offset is added to the index register after the access, and not before.
    Memory {
        space: Space,
        index: Option<Register>,
        offset: i32,
        increments: bool,
    },
    /// The address of a symbol, plus an offset.
    Symbol(SymbolId, i64),
    /// The place of the instruction that has this index.
    Label(u32),
    /// The local address at which a kernel's stack starts. It grows down.
    StackTop,
    /// It takes a result that nobody wants.
    Sink,
    /// It stands for an operand that has an error.
    Broken,
}

pub const ZERO: Value = Value::Integer(0);
pub const TRUE: Value = Value::Truth(true);
pub const FALSE: Value = Value::Truth(false);
pub const CARRY: Value = Value::single(File::Carry);
pub const SECOND_CARRY: Value = Value::single(File::SecondCarry);
pub const ZERO_FLAG: Value = Value::single(File::Zero);
pub const SIGN_FLAG: Value = Value::single(File::Sign);
pub const OVERFLOW_FLAG: Value = Value::single(File::Overflow);

impl Value {
    pub const fn single(file: File) -> Value {
        Value::Register(Register::new(file, 0))
    }

    /// `name` is one that the tables have, such as `%laneid` or `%tid.x`.
    pub fn special(name: &str) -> Value {
        let (stem, axis) =
            name.split_once('.').map_or((name, None), |(stem, axis)| (stem, "xyz".find(axis)));
        let register = SpecialRegister::named(stem).expect("the tables name only real registers");
        Value::Special(register, axis.map(|axis| axis as u8))
    }

    /// A 32-bit number. Small ones, of either sign, read best in decimal.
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
            Value::Register(register) => Value::Negated(register),
            Value::Negated(register) => Value::Register(register),
            Value::Truth(truth) => Value::Truth(!truth),
            _ => unreachable!("only predicates are inverted"),
        }
    }

    /// Whether the two share a register, so that writing one changes the other.
    pub fn overlaps(self, other: Value) -> bool {
        self.registers().any(|register| other.registers().any(|found| found == register))
    }

    pub fn registers(self) -> impl Iterator<Item = Register> {
        let of_side = |side| match side {
            Side::Register(register) | Side::Half(register, _) => Some(register),
            Side::Number(_) => None,
        };
        let registers = match self {
            Value::Register(register)
            | Value::Negated(register)
            | Value::Half(register, _)
            | Value::Piece(register) => [Some(register), None],
            Value::Pair(low, high) => [of_side(low), of_side(high)],
            Value::NegatedPair(low, high) => [Some(low), Some(high)],
            Value::Memory { index, .. } => [index, None],
            _ => [None, None],
        };
        registers.into_iter().flatten()
    }

    /// Replaces each register, in the order in which they are printed.
    pub(super) fn rename(&mut self, new: &mut impl FnMut(Register) -> Register) {
        match self {
            Value::Register(register)
            | Value::Negated(register)
            | Value::Half(register, _)
            | Value::Piece(register)
            | Value::Memory { index: Some(register), .. } => *register = new(*register),
            Value::NegatedPair(low, high) => (*low, *high) = (new(*low), new(*high)),
            Value::Pair(low, high) => {
                for side in [low, high] {
                    if let Side::Register(register) | Side::Half(register, _) = side {
                        *register = new(*register);
                    }
                }
            }
            _ => {}
        }
    }
}

impl From<i32> for Value {
    fn from(value: i32) -> Value {
        Value::Integer(value.into())
    }
}

impl From<Side> for Value {
    fn from(side: Side) -> Value {
        match side {
            Side::Register(register) => Value::Register(register),
            Side::Half(register, word) => Value::Half(register, word),
            Side::Number(bits) => Value::word(bits),
        }
    }
}
