//! Joins the two instructions that move tensor memory for half a warp each, since PTX has one for both.

use super::code::Effect;
use super::forms::mnemonic_of;
use super::machine::Machine;
use crate::ir::{Operand, Operation, Operator, Value};

const LOWER_LANES: &str = "16dp32bit_t0_t15";
const UPPER_LANES: &str = "16dp32bit_t16_t31";

pub(super) fn moves_half_a_warp(operator: &Operator) -> bool {
    matches!(operator, Operator::Generic(form) if form.has("16x32bx2"))
}

impl Machine<'_> {
    pub fn run_half_warp(&mut self, operation: &Operation, effect: Effect) {
        let index = operation.instruction as usize;
        let distance = self.distance_of_halves(index);
        if distance.is_none()
            && index.checked_sub(1).and_then(|it| self.distance_of_halves(it)).is_none()
        {
            self.fault("PTX moves both halves of a warp at once, and the other's instruction is not beside this");
            return self.run_as_statement(operation, effect);
        }
        self.graph().made_exact.insert(operation.instruction);
        let Some(distance) = distance else { return };
        // The form's one constant is that distance.
        let operands = self.function.operands(operation).iter().map(|operand| match operand {
            Operand::Value(Value::Integer(_)) => Operand::from(distance),
            other => other.clone(),
        });
        self.run_with_operands(operation, &operands.collect::<Vec<_>>(), effect);
    }

    /// How far apart their columns are, if this instruction and the next are the halves of one move.
    fn distance_of_halves(&self, index: usize) -> Option<i32> {
        let [lower, upper] = self.listing.instructions.get(index..index + 2)? else { return None };
        let ([first], [second]) =
            (self.function.operations_of(index), self.function.operations_of(index + 1))
        else {
            return None;
        };
        let are_alike = [first, second].iter().all(|it| moves_half_a_warp(&it.operator))
            && lower.syntax.has_modifier(LOWER_LANES)
            && upper.syntax.has_modifier(UPPER_LANES)
            && first.guard == second.guard
            && mnemonic_of(&first.operator).text == mnemonic_of(&second.operator).text;
        let pairs = self.function.operands(first).iter().zip(self.function.operands(second));
        let mut distance = None;
        for pair in pairs.filter(|_| are_alike) {
            match pair {
                (Operand::Address(base, from), Operand::Address(other, to)) if base == other => {
                    distance = i32::try_from(to - from).ok().filter(|&it| it >= 0)
                }
                (own, other) => (own == other).then_some(())?,
            }
        }
        distance
    }
}
