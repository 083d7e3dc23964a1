//! The memory that an operand leads to.

use super::function::{Function, Operation};
use super::operand::Operand;
use super::operator::Operator;
use super::value::Value;
use crate::isa::Space;
use crate::isa::ptx::{AccessSize, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reach {
    pub space: Space,
    /// How many bytes each thread accesses, if the operation says.
    pub bytes: Option<u32>,
    pub is_written: bool,
}

impl Reach {
    pub fn may_be_global(self) -> bool {
        matches!(self.space, Space::Global | Space::Generic)
    }
}

impl Function {
    /// The result is `None` for an operand that accesses no memory.
    pub fn reach(&self, operation: &Operation, position: usize) -> Option<Reach> {
        let operands = self.operands(operation);
        let in_memory = match *operands.get(position)? {
            Operand::Value(Value::Memory { space, .. })
            | Operand::Negated(Value::Memory { space, .. }) => Some(space),
            _ => None,
        };
        let bytes = match (&operation.operator, in_memory) {
            (Operator::Generic(mnemonic), None) => {
                let mut signatures = mnemonic.signatures.iter();
                let specs = &signatures.find(|it| it.operands.len() == operands.len())?.operands;
                let Shape::Address(access) = specs[position].shape else { return None };
                let bytes = match access.size {
                    AccessSize::Bytes(bytes) => Some(bytes),
                    AccessSize::SizeOperand => (specs.iter().position(|spec| spec.name == "size"))
                        .and_then(|size| operands[size].values().next()?.number32()),
                    AccessSize::Unknown => None,
                };
                let is_written = specs[position].role.writes();
                return Some(Reach { space: access.space, bytes, is_written });
            }
            (operator, _) if let Some(access) = operator.access() => {
                (in_memory.is_some() || operands[position].is_address()).then_some(())?;
                let (space, bytes) = (in_memory.unwrap_or(access.space()), Some(access.bytes()));
                return Some(Reach {
                    space,
                    bytes,
                    is_written: !matches!(operator, Operator::Load(_)),
                });
            }
            (Operator::Compute(_, mode) | Operator::Compare(.., mode), _) => Some(mode.ty.bytes()),
            (Operator::Convert(_, from) | Operator::CompareToNumber(.., from), _) => {
                Some(from.bytes())
            }
            _ => None,
        };
        Some(Reach { space: in_memory?, bytes, is_written: position == 0 })
    }

    /// The memory that each of an operation's operands leads to, for those that lead to any.
    pub fn reaches(&self, operation: &Operation) -> impl Iterator<Item = Reach> {
        (0..self.operands(operation).len())
            .filter_map(move |position| self.reach(operation, position))
    }

    /// The bytes that each thread of an instruction accesses at an address, if its operations say.
    pub fn accessed_bytes(&self, instruction: usize) -> Option<u32> {
        self.operations_of(instruction).iter().find_map(|operation| match operation.operator {
            Operator::Generic(_) => self.reaches(operation).find_map(|reach| reach.bytes),
            _ => Some(operation.operator.access()?.bytes()),
        })
    }
}
