//! What the PTX tables say of an operation.

use std::sync::Arc;

use super::code::Effect;
use crate::ir::{Operand, Operator, Value};
use crate::isa::Target;
use crate::isa::ptx::{Flag, Mnemonic, OperandSpec, Platform, Shape, Signature, Type};
use crate::print::mnemonic::write_mnemonic;

pub(super) fn mnemonic_of(operator: &Operator) -> Arc<Mnemonic> {
    let mut text = String::new();
    write_mnemonic(&mut text, operator, false);
    let exact = Mnemonic::get(&text, false).filter(|it| !it.signatures.is_empty());
    exact.or_else(|| Mnemonic::get(&text, true)).expect("the IR has only opcodes of the tables")
}

pub fn is_available(mnemonic: &Mnemonic, target: Target) -> bool {
    let platform = Platform { version: None, target: Some(target) };
    mnemonic.signatures.iter().any(|it| it.is_available(platform))
}

pub(super) fn signature_for<'a>(
    mnemonic: &'a Mnemonic,
    operands: &[Operand],
) -> Option<&'a Signature> {
    let fits = |(spec, operand): (&OperandSpec, &Operand)| match (&spec.shape, operand) {
        (Shape::Vector(count), Operand::Vector(values)) => {
            *count as usize == values.len() || spec.has(Flag::Padded)
        }
        (Shape::Vector(count), _) => *count == 1,
        (Shape::Address(_), _) | (_, Operand::Address(..)) => {
            spec.access().is_some() && operand.is_address()
        }
        (Shape::Constant, Operand::Value(value)) => value.number().is_some(),
        (_, Operand::Value(Value::Pair(..))) => spec.ty.bits() >= 32,
        (_, Operand::Value(Value::Register(register))) => {
            register.file.holds_predicates() == (spec.ty == Type::PRED)
        }
        _ => true,
    };
    let mut candidates =
        mnemonic.signatures.iter().filter(|it| it.operands.len() == operands.len());
    candidates
        .clone()
        .find(|it| it.operands.iter().zip(operands).all(fits))
        .or_else(|| candidates.next())
}

/// What running an operation does besides writing its registers.
pub(super) fn effect_of(operator: &Operator, operands: &[Operand]) -> Effect {
    let is_clock = |value| matches!(value, Value::Special(register, _) if register.is_clock());
    let is_indexed = |value| matches!(value, Value::Memory { index: Some(_), .. });
    let values = || operands.iter().flat_map(Operand::values);
    match operator {
        _ if values().any(is_clock) => Effect::Acts,
        Operator::Load(access) if access.ordering.is_none() => Effect::Observes,
        Operator::ActiveLanes => Effect::Observes,
        Operator::Compute(..)
        | Operator::Convert(..)
        | Operator::Compare(..)
        | Operator::CompareToNumber(..)
        | Operator::ToGeneric(..)
        | Operator::FromGeneric(..)
        | Operator::IsIn(_)
        | Operator::MapToBlock(..) => {
            if values().any(is_indexed) {
                Effect::Observes
            } else {
                Effect::None
            }
        }
        Operator::Generic(mnemonic) => {
            let gives_result = signature_for(mnemonic, operands).is_some_and(|signature| {
                mnemonic.effects(signature).is_empty()
                    && signature.operands.first().is_some_and(|it| it.role.writes())
            });
            let is_alone = !mnemonic.has("sync") && !operands.iter().any(Operand::is_address);
            if gives_result && is_alone && !values().any(is_indexed) {
                Effect::None
            } else {
                Effect::Acts
            }
        }
        _ => Effect::Acts,
    }
}
