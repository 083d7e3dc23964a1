//! Turns the operands of a resolved body into the IR's. Each keeps its position.

use ptxls_syntax::ptx::Constant;

use crate::ir::operand::Operand;
use crate::ir::register::{File, Register};
use crate::ir::symbol::SymbolId;
use crate::ir::value::{Side, Value, ZERO};
use crate::isa::ptx::Type;
use crate::isa::{Space, Word};
use crate::model::ptx::{self, Body, OperandKind, Suffix, SymbolKind};

pub(super) struct Operands<'a> {
    pub body: &'a Body,
    pub is_ptxplus: bool,
}

impl Operands<'_> {
    /// With `has_vectors`, two values in braces are elements. Otherwise in PTXPlus they are one wide value.
    #[inline]
    pub fn operand(&self, operand: &ptx::Operand, has_vectors: bool) -> Operand {
        match operand.kind {
            OperandKind::Register(id, Suffix::None) => {
                Value::Register(Register::new(File::Virtual, id.0)).into()
            }
            _ => self.other_operand(operand, has_vectors),
        }
    }

    fn other_operand(&self, operand: &ptx::Operand, has_vectors: bool) -> Operand {
        if let Some(value) =
            self.value(operand).filter(|_| !(has_vectors && operand.kind == OperandKind::Vector))
        {
            return value.into();
        }
        let parts = &self.body[operand.parts];
        let first = parts.first().map_or(Some(ZERO), |first| self.value(first));
        match (operand.kind, first, parts.get(1).and_then(|second| self.value(second))) {
            (OperandKind::Address(offset) | OperandKind::Offset(offset), Some(base), _) => {
                Operand::Address(base, offset)
            }
            (OperandKind::Element { offset, .. }, Some(Value::Symbol(array, _)), index) => {
                Operand::Element {
                    array,
                    index: index.and_then(|index| index.registers().next()),
                    offset,
                }
            }
            (OperandKind::Negated, Some(value), _) => Operand::negated(value),
            // Tesla's PTXPlus puts the flags first.
            (OperandKind::Pair, Some(flags), Some(data)) if self.is_predicate(flags) => {
                Operand::both(data, flags)
            }
            (OperandKind::Pair, Some(data), Some(predicate)) => Operand::both(data, predicate),
            (OperandKind::Symbol(list), ..)
                if let SymbolKind::BranchTargets(targets) = self.body[list].kind =>
            {
                Operand::vector(self.flattened(&self.body[targets]))
            }
            (OperandKind::Tuple | OperandKind::Address(_) | OperandKind::Element { .. }, ..) => {
                Operand::Coordinates(self.flattened(parts).into())
            }
            _ => Operand::vector(self.flattened(parts)),
        }
    }

    /// The result is `None` for an operand that is more than one value.
    pub fn value(&self, operand: &ptx::Operand) -> Option<Value> {
        let part = |position: usize| self.value(self.body[operand.parts].get(position)?);
        let in_memory = |space, index: Option<Value>, offset: i64, increments| Value::Memory {
            space,
            index: index.and_then(|index| index.registers().next()),
            offset: offset as i32,
            increments,
        };
        Some(match operand.kind {
            OperandKind::Register(id, suffix) => {
                let register = Register::new(File::Virtual, id.0);
                match suffix {
                    Suffix::None | Suffix::Condition => Value::Register(register),
                    Suffix::Low => Value::Half(register, Word::Low),
                    Suffix::High => Value::Half(register, Word::High),
                    _ => Value::Piece(register),
                }
            }
            OperandKind::Special(register, Suffix::Component(axis)) => {
                Value::Special(register, Some(axis))
            }
            OperandKind::Special(register, _) => Value::Special(register, None),
            OperandKind::Symbol(id) => match self.body[id].kind {
                SymbolKind::Label(position) => Value::Label(position),
                SymbolKind::BranchTargets(_) => return None,
                _ => Value::Symbol(SymbolId(id.0), 0),
            },
            OperandKind::Constant(Constant::Integer { bits, .. }) => Value::Integer(bits as i64),
            OperandKind::Constant(Constant::Single(bits)) => Value::Float(bits),
            OperandKind::Constant(Constant::Double(bits)) => Value::Double(bits),
            OperandKind::Sink => Value::Sink,
            OperandKind::Unresolved => Value::Broken,
            OperandKind::Offset(offset) if let Value::Symbol(id, _) = part(0)? => {
                Value::Symbol(id, offset)
            }
            OperandKind::Not | OperandKind::Negated if let Value::Register(register) = part(0)? => {
                Value::Negated(register)
            }
            OperandKind::Memory { space, offset, increments } => {
                in_memory(space, part(0), offset, increments)
            }
            OperandKind::Element { offset, increments } if self.is_ptxplus => {
                in_memory(Space::Const, part(1), offset, increments)
            }
            OperandKind::Vector if self.is_ptxplus && self.body[operand.parts].len() == 2 => {
                Value::Pair(side(part(0)?)?, side(part(1)?)?)
            }
            _ => return None,
        })
    }

    fn flattened(&self, operands: &[ptx::Operand]) -> Vec<Value> {
        let mut values = Vec::with_capacity(operands.len());
        for operand in operands {
            match self.value(operand) {
                Some(value) => values.push(value),
                None => values.extend(self.flattened(&self.body[operand.parts])),
            }
        }
        values
    }

    fn is_predicate(&self, value: Value) -> bool {
        let is_predicate = |register: Register| {
            self.body.registers[register.index() as usize].ty == Some(Type::PRED)
        };
        self.is_ptxplus && matches!(value, Value::Register(register) if is_predicate(register))
    }
}

fn side(value: Value) -> Option<Side> {
    match value {
        Value::Register(register) => Some(Side::Register(register)),
        Value::Half(register, word) => Some(Side::Half(register, word)),
        _ => value.number32().map(Side::Number),
    }
}
