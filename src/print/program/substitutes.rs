//! Says with other instructions what a chip can do and its PTX cannot.

use super::code::{Effect, Slot};
use super::forms::{is_available, mnemonic_of};
use super::graph::Id;
use super::machine::Machine;
use super::types::F32;
use crate::ir::Computation::{self, *};
use crate::ir::{Mode, Operand, Operator, Rounding};
use crate::isa::ptx::Type;

const BRAIN_FLOAT_ONES: u64 = 0x3f80_3f80;
const BOTH_SIGNS: u64 = 0x8000_8000;

impl Machine<'_> {
    /// The result is `None` if the operation needs no substitute, or has none.
    pub fn run_substitute(&mut self, operator: &Operator, operands: &[Operand]) -> Option<()> {
        let [result, first, second] = operands else { return None };
        let is_lacking = |machine: &Self| !is_available(&mnemonic_of(operator), machine.target);
        let value = match *operator {
            Operator::Convert(mode, F32) if mode.ty == Type::F16X2 && is_lacking(self) => {
                let [low, high] = [second, first]
                    .map(|source| self.convert(Mode { ty: Type::F16, ..mode }, F32, source));
                self.graph().pack(low, high)
            }
            Operator::Compute(computation @ (Add | Subtract | MultiplyFloats), mode)
                if mode.ty.name() == "bf16x2" && is_lacking(self) =>
            {
                let [first, second] = [first, second].map(|it| self.read_operand(it, mode.ty));
                let mut constant = |bits| self.graph().constant(bits, 32);
                let args = match computation {
                    MultiplyFloats => [first, second, constant(BOTH_SIGNS)],
                    Add => [second, constant(BRAIN_FLOAT_ONES), first],
                    _ => [second, constant(BRAIN_FLOAT_ONES | BOTH_SIGNS), first],
                };
                self.on_halves(FusedMultiplyAdd, mode.rounded(Rounding::Nearest), &args)
            }
            Operator::Compute(Subtract, mode)
                if matches!(mode.ty.name(), "u16x2" | "s16x2") && mode.adjustments.is_empty() =>
            {
                // In each half, `a - b` is the complement of `!a + b`.
                let [first, second] = [first, second].map(|it| self.read_operand(it, mode.ty));
                let complement = self.graph().not(first);
                let sum = self.on_halves(Add, mode, &[complement, second]);
                self.graph().not(sum)
            }
            _ => return None,
        };
        self.write_operand(result, value, false);
        Some(())
    }

    /// A computation on words that each hold two numbers.
    fn on_halves(&mut self, computation: Computation, mode: Mode, args: &[Id]) -> Id {
        let reads =
            (0..args.len()).map(|arg| Slot::Read { arg, ty: mode.ty, takes_literal: false });
        let operands = [Slot::Write { result: 0, ty: mode.ty }].into_iter().chain(reads).collect();
        self.add_instruction(
            Operator::Compute(computation, mode),
            operands,
            Effect::None,
            args,
            &[32],
        )[0]
    }
}
