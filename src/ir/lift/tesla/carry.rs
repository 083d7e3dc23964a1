//! Sums that take or give a carry, in the forms that GPGPU-Sim runs rightly.
//!
//! Its `addp` adds 4 for a carry. The carry that comes out is right only for `add`, `sub` and an unsigned 16-bit `mad`.

use super::faults::Fault;
use super::rule::{Result, Rule};
use crate::ir::function::{Condition, Guard};
use crate::ir::mode::{Adjustment, B32, Mode, PRED};
use crate::ir::operand::Operand;
use crate::ir::operator::Computation::{Add, AddCarry, Move, Not, Subtract};
use crate::ir::register::{File, Register};
use crate::ir::value::{Value, ZERO};

pub(super) fn writes_flags(result: &Operand) -> bool {
    matches!(result, Operand::Both(_))
}

fn if_carry(register: Register) -> Option<Guard> {
    Some(Guard { register, condition: Condition::Carry })
}

impl Rule<'_, '_> {
    /// `IADD`.
    pub(super) fn add(&mut self, mode: Mode) -> Result<()> {
        self.expect_operands(3)?;
        let (result, carry) = (self.result(1)?, self.take_carry());
        let sources = [self.source(1, 1)?, self.source(2, 1)?];
        if let Some(carry) = carry {
            return self.add_carry(mode, result, sources, carry);
        }
        // `a - 0` gives a carry, and `a + -0` gives none.
        let is_subtracted = |index: usize| {
            let operand = &self.sass.operands[index];
            operand.is_negated && operand.integer().is_none()
        };
        let [first, second] = sources;
        let (index, minuend) = match (is_subtracted(1), is_subtracted(2)) {
            (true, false) => (1, &second),
            (false, true) => (2, &first),
            _ => (0, &first),
        };
        if index > 0 && writes_flags(&result) && !self.faults.is_reproduced(Fault::CarryOut) {
            let subtrahend = self.bare(index, 1)?;
            self.emit((Subtract, mode), [result, minuend.clone(), subtrahend]);
        } else {
            self.emit((Add, mode), [result, first, second]);
        }
        Ok(())
    }

    pub(super) fn add_carry(
        &mut self,
        mode: Mode,
        result: Operand,
        [first, second]: [Operand; 2],
        carry: Register,
    ) -> Result<()> {
        if self.faults.is_reproduced(Fault::CarryIn) {
            self.emit((AddCarry, mode), [result, first, second, Value::Register(carry).into()]);
            return Ok(());
        }
        if mode.has(Adjustment::Saturate) {
            return Err("the simulator cannot saturate a sum with a carry".into());
        }
        if writes_flags(&result) {
            self.add_carry_with_flags(mode, result, [first, second], carry);
            return Ok(());
        }
        // An operation has one guard, so under the instruction's own the sum is finished in a temporary.
        let sum = if self.guard.is_some() { self.temporary(1) } else { result.clone() };
        self.emit((Add, mode), [sum.clone(), first, second]);
        self.emit_under(
            if_carry(carry),
            (Add, mode),
            [sum.clone(), sum.clone(), Value::Bits(1).into()],
        );
        if sum != result {
            self.emit((Move, mode), [result, sum]);
        }
        Ok(())
    }

    /// Two additions would each give half of the carry. `a - ~b` is `a + b + 1` in one step, flags included.
    fn add_carry_with_flags(
        &mut self,
        mode: Mode,
        result: Operand,
        sources: [Operand; 2],
        carry: Register,
    ) {
        let saved = Register::new(File::PredicateTemporary, 0);
        if self.guard.is_some() {
            self.emit_under(None, (Move, PRED), [Value::Register(saved), ZERO].map(Into::into));
        }
        self.emit((Move, PRED), [saved, carry].map(|it| Value::Register(it).into()));
        let [first, second] = sources.map(|source| {
            let copy = self.temporary(1);
            self.emit((Move, mode), [copy.clone(), source]);
            copy
        });
        self.emit((Add, mode), [result.clone(), first.clone(), second.clone()]);
        self.emit_under(None, (Not, B32), [second.clone(), second.clone()]);
        self.emit_under(if_carry(saved), (Subtract, mode), [result, first, second]);
    }
}
