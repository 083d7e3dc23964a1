//! The start of the sequence by which machine code divides by a value that is not a constant.
//!
//! It estimates 2³² / d in floating point, and then corrects the quotient with integer instructions,
//! which have formulas of their own. The quotient is exact whichever way the chip rounds the estimate.

use super::formula::{Cause, Formula, Kind};
use super::operands::Step;
use super::partial::{RECIPROCAL_SCALING, Unary};
use crate::ir::{Computation, Operand, Operator, Rounding};

impl Step<'_> {
    /// Follows a conversion of a float to an unsigned word, if it ends the estimate.
    pub fn estimate_reciprocal(&mut self) -> Option<()> {
        let scaled = self.word(1).filter(|it| it.offset == RECIPROCAL_SCALING)?;
        let float = self.source_of(scaled.without_offset(), |operator| {
            matches!(operator, Operator::Compute(Computation::Reciprocal, _))
        })?;
        let divisor = self.source_of(float, |operator| {
            matches!(operator, Operator::Convert(to, from)
                if from.is_integer() && from.bits() == 32 && to.rounding == Some(Rounding::Up))
        })?;
        let estimate = self.store.make(Kind::Unary(Unary::EstimateReciprocal), [divisor]);
        self.write(estimate.into(), 32)
    }

    /// The one source of the operation that made an unknown, if that operation is the wanted one.
    fn source_of(&self, result: Formula, is_wanted: fn(&Operator) -> bool) -> Option<Formula> {
        let (Kind::Unknown(unknown), &[source]) = self.store.bare(result)? else { return None };
        let operation = self.function.operations_of(unknown.instruction as usize).last()?;
        let is_plain = matches!(self.function.operands(operation), [_, Operand::Value(_)]);
        (unknown.cause == Cause::Instruction && is_plain && is_wanted(&operation.operator))
            .then_some(source)
    }
}
