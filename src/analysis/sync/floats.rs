//! The little of floating point that decides where threads go.

use super::stage::{Act, Stage};
use super::values::{ALL, Held, Taint};
use crate::ir::{Computation, Operand, Operator, Rounding, Test, Value};
use crate::isa::Word;
use crate::isa::ptx::Type;

impl Stage<'_> {
    /// The result of a conversion or a reciprocal that may be part of a division.
    pub fn estimate(&self, act: Act) -> Option<Held> {
        let operation = self.script.operation(act.step);
        let step =
            step_of_division(&operation.operator).filter(|_| self.script.is_machine_code())?;
        let &[_, Operand::Value(Value::Register(source))] =
            self.script.function.operands(operation)
        else {
            return None;
        };
        Some(self.register(act.warp, source.id()?, Word::Low).map(step))
    }

    /// All floats are taken to be equal, so that the tests of one run agree with each other.
    pub fn float_test(&self, act: Act, taint: Taint) -> Held {
        use Test::*;
        let Operator::Compare(test, ..) = self.script.operation(act.step).operator else {
            return Held::LOST;
        };
        let operands = self.script.function.operands(self.script.operation(act.step));
        let is_constant = |value: Value| value.number().is_some();
        let differs = self.guess.floats_differ
            && operands[1..].iter().take(2).flat_map(|it| it.values()).any(is_constant);
        let holds = match test {
            Equal | EqualOrUnordered => !differs,
            NotEqual | NotEqualOrUnordered => differs,
            LessOrEqual
            | GreaterOrEqual
            | LessOrEqualOrUnordered
            | GreaterOrEqualOrUnordered
            | Ordered => true,
            _ => false,
        };
        Held::same(holds.into(), Taint { lost: 0, data: ALL, ..taint })
    }
}

/// Machine code divides integers by an estimate in floating point, which integer instructions then correct.
fn step_of_division(operator: &Operator) -> Option<fn(u32) -> u32> {
    fn rounded_up(number: f64) -> u32 {
        let nearest = number as f32;
        if f64::from(nearest) < number { nearest.next_up() } else { nearest }.to_bits()
    }
    Some(match *operator {
        Operator::Convert(to, from) => match (to.ty, from, to.rounding?) {
            (Type::F32, Type::U32, Rounding::Up) => |it| rounded_up(it.into()),
            (Type::F32, Type::S32, Rounding::Up) => |it| rounded_up((it as i32).into()),
            (Type::U32, Type::F32, Rounding::TowardZeroWhole) => |it| f32::from_bits(it) as u32,
            _ => return None,
        },
        Operator::Compute(Computation::Reciprocal, mode) if mode.ty == Type::F32 => {
            |it| f32::from_bits(it).recip().to_bits()
        }
        _ => return None,
    })
}
