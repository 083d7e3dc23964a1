//! The operands of an operation, which arrange its values.

use std::slice;

use super::register::Register;
use super::symbol::SymbolId;
use super::value::{Side, Value};
use super::words::words;

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Value(Value),
    /// A value with the other sign, for those that [`Value`] cannot negate.
    Negated(Value),
    /// Two results at once: the data, and then a predicate or Tesla's flags.
    Both(Box<[Value; 2]>),
    /// The part of a word that a video instruction works on.
    Selected(Value, Selector),
    Vector(Box<[Value]>),
    /// The address that lies an offset after a base.
    Address(Value, i64),
    /// The address in a register, to which the offset is added after the access.
    Incrementing(Value, i32),
    /// The address of an array's element. The index is the sum of the register and the offset.
    Element {
        array: SymbolId,
        index: Option<Register>,
        offset: i64,
    },
    /// A texture's, a surface's or a tensor's handle, and then coordinates in it.
    Coordinates(Box<[Value]>),
}

words! {
    Selector {
        Byte0 = "b0",
        Byte1 = "b1",
        Byte2 = "b2",
        Byte3 = "b3",
        Half0 = "h0",
        Half1 = "h1",
    }
}

impl<T: Into<Value>> From<T> for Operand {
    fn from(value: T) -> Operand {
        Operand::Value(value.into())
    }
}

impl Operand {
    pub fn vector(values: impl IntoIterator<Item = Value>) -> Operand {
        Operand::Vector(values.into_iter().collect())
    }

    pub fn both(data: Value, predicate: Value) -> Operand {
        Operand::Both(Box::new([data, predicate]))
    }

    pub fn coordinates(handle: Value, coordinates: impl IntoIterator<Item = Value>) -> Operand {
        Operand::Coordinates(std::iter::once(handle).chain(coordinates).collect())
    }

    pub fn negated(value: Value) -> Operand {
        match value {
            Value::Register(register) => Value::Negated(register).into(),
            Value::Pair(Side::Register(low), Side::Register(high)) => {
                Value::NegatedPair(low, high).into()
            }
            _ => Operand::Negated(value),
        }
    }

    /// Whether its registers only say where to go, and so are read even when memory is written.
    pub fn is_address(&self) -> bool {
        matches!(
            self,
            Operand::Address(..)
                | Operand::Incrementing(..)
                | Operand::Element { .. }
                | Operand::Coordinates(_)
        )
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        let (stored, element): (&[Value], _) = match self {
            Operand::Value(value)
            | Operand::Negated(value)
            | Operand::Selected(value, _)
            | Operand::Address(value, _)
            | Operand::Incrementing(value, _) => (slice::from_ref(value), None),
            Operand::Both(values) => (&values[..], None),
            Operand::Vector(values) | Operand::Coordinates(values) => (values, None),
            Operand::Element { index, .. } => (&[], index.map(Value::Register)),
        };
        stored.iter().copied().chain(element)
    }

    /// This is quicker than [`Operand::values`] for the single value that most operands are.
    #[inline]
    pub(super) fn visit_values(&self, mut visit: impl FnMut(Value)) {
        match *self {
            Operand::Value(value) => visit(value),
            _ => self.values().for_each(visit),
        }
    }

    /// Whether it shares a register with `other`.
    pub fn mentions(&self, other: Value) -> bool {
        self.values().any(|value| value.overlaps(other))
    }

    /// Replaces each register, in the order in which they are printed.
    pub(super) fn rename(&mut self, new: &mut impl FnMut(Register) -> Register) {
        match self {
            Operand::Value(value)
            | Operand::Negated(value)
            | Operand::Selected(value, _)
            | Operand::Address(value, _)
            | Operand::Incrementing(value, _) => value.rename(new),
            Operand::Both(values) => values.iter_mut().for_each(|value| value.rename(new)),
            Operand::Vector(values) | Operand::Coordinates(values) => {
                values.iter_mut().for_each(|value| value.rename(new))
            }
            Operand::Element { index, .. } => *index = index.map(new),
        }
    }
}
