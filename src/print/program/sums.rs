//! Follows what the operations of one instruction add up, so that its carry can join the next one's.

use super::carries::Sum;
use super::graph::Id;
use super::machine::Machine;
use crate::ir::Computation::*;
use crate::ir::{Mode, Operand, Operation, Operator, Test, Value};
use crate::isa::ptx::Type;

impl Machine<'_> {
    fn sum_of(&mut self, operand: &Operand, ty: Type) -> Option<Sum> {
        if let Operand::Value(Value::Register(register)) = *operand
            && let Some(sum) = self.carries.sum_in(register)
        {
            return Some(sum.clone());
        }
        self.term(operand, ty)
    }

    fn term(&mut self, operand: &Operand, ty: Type) -> Option<Sum> {
        let is_load = matches!(operand, Operand::Value(Value::Memory { index: Some(_), .. }));
        let value = (!is_load).then(|| self.read_operand(operand, ty))?;
        Sum::of(&self.program.graph, value)
    }

    /// What an operation that is about to run adds up, and the carry that it or the next computes.
    pub fn follow_sum(
        &mut self,
        operation: &Operation,
        guard: Option<Id>,
        next: Option<&Operation>,
    ) -> Option<Sum> {
        let operands = self.function.operands(operation);
        let (computation, ty) = match operation.operator {
            Operator::Compute(computation, mode) if mode == Mode::of(mode.ty) => {
                (computation, mode.ty)
            }
            Operator::Compare(Test::GreaterOrEqual, None, mode)
                if guard.is_none() && !mode.is_signed() =>
            {
                return self.note_threshold(operands, mode).and(None);
            }
            _ => return None,
        };
        (ty.is_integer_or_bits()
            && ty.bits() >= 32
            && matches!(operands[0], Operand::Value(Value::Register(_))))
        .then_some(())?;
        match (computation, &operands[1..], guard) {
            (Add, [own, Operand::Value(Value::Integer(1))], Some(carry)) if *own == operands[0] => {
                Some(self.sum_of(own, ty)?.plus_carry(carry))
            }
            (_, _, Some(_)) => None,
            (Move, [source], _) => self.sum_of(source, ty),
            (Negate, [source], _) => self.sum_of(source, ty)?.negated(),
            (Not, [source], _) if ty.bits() == 32 => {
                Some(self.sum_of(source, ty)?.negated()?.plus_number(-1))
            }
            (Subtract, [first, second], _) => {
                Some(self.sum_of(first, ty)?.plus(self.sum_of(second, ty)?.negated()?))
            }
            (Add, [first, second], _) => {
                self.note_wrapping(operands, ty, next);
                Some(self.sum_of(first, ty)?.plus(self.sum_of(second, ty)?))
            }
            _ => None,
        }
    }

    /// An addition has carried if the next operation finds its result less than one of its terms.
    fn note_wrapping(
        &mut self,
        operands: &[Operand],
        ty: Type,
        next: Option<&Operation>,
    ) -> Option<()> {
        let (Operator::Compare(Test::Less, None, mode), [_, result, term]) =
            (&next?.operator, self.function.operands(next?))
        else {
            return None;
        };
        (mode.ty == Type::U32 && *result == operands[0] && operands[1..].contains(term))
            .then_some(())?;
        let sum = self.term(&operands[1], ty)?.plus(self.term(&operands[2], ty)?);
        let [first, second, term] =
            [&operands[1], &operands[2], term].map(|it| self.read_operand(it, ty));
        let low_word = self.graph().add(first, second);
        let carry = self.graph().compare(Test::Less, *mode, low_word, term);
        self.carries.note(carry, sum, 1, low_word);
        Some(())
    }

    /// A subtraction carries if it borrows nothing, and a sum in 64 bits if it reaches a multiple of 2³².
    fn note_threshold(&mut self, operands: &[Operand], mode: Mode) -> Option<()> {
        let (sum, threshold) = match (operands, mode.ty) {
            ([_, first, second], Type::U32) => (
                self.term(first, mode.ty)?
                    .plus(self.term(second, mode.ty)?.negated()?)
                    .plus_number(1 << 32),
                1,
            ),
            (
                &[_, Operand::Value(Value::Register(total)), Operand::Value(Value::Bits(bound))],
                Type::U64,
            ) if bound as u32 == 0 => (self.carries.sum_in(total)?.clone(), bound >> 32),
            _ => return None,
        };
        let [first, second] =
            [1, 2].map(|position| self.read_operand(&operands[position], mode.ty));
        let low_word = sum.low_word(self.graph())?;
        let carry = self.graph().compare(Test::GreaterOrEqual, mode, first, second);
        self.carries.note(carry, sum, threshold, low_word);
        Some(())
    }
}
