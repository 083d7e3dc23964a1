//! What an instruction computes, whichever opcode spells it and whichever registers hold its values.
//!
//! The compiler chooses between `MOV` and `IMAD.MOV`, `LEA` and `IMAD`, or a general and a uniform
//! register only to spread the work over the units.

use smallvec::SmallVec;

use super::build::Build;
use super::shape::digest;
use crate::ir::{Computation, Fidelity, Mode, Operand, Operator, Register, Side, Value};
use crate::isa::Space;
use crate::isa::ptx::TypeClass::{Bits, Signed, Unsigned};

/// A source of an operation.
#[derive(Hash)]
enum Term {
    /// It has the caller's label for what the register holds.
    Register(u64),
    /// The digest of an earlier step of the same instruction.
    Step(u64),
    Negated(u64),
    Pair(u64, u64),
    Number(u32),
    WideNumber(u64),
    Truth(bool),
    Special(&'static str, Option<u8>),
    /// The instruction's text says which.
    Constant,
}

struct Steps<'a> {
    /// The digest of each register that the instruction has written so far.
    written: SmallVec<[(Register, u64); 4]>,
    label: &'a dyn Fn(Register) -> u64,
}

/// A digest of an instruction's operations, if they are exact and only compute or read a constant.
pub fn meaning(build: &Build, index: usize) -> Option<u64> {
    meaning_with(build, index, &|_| 0)
}

/// Like [`meaning`], and it tells the registers that are read apart by their labels.
pub fn meaning_with(build: &Build, index: usize, label: &dyn Fn(Register) -> u64) -> Option<u64> {
    let (function, syntax) = (build.function(), &build.listing.instructions[index].syntax);
    let constants = syntax.operands.iter().filter_map(|it| it.constant()).map(|(bank, address)| {
        let is_plain = address.base.or(address.uniform).is_none() && address.symbol.is_none();
        is_plain.then_some((bank, address.offset))
    });
    let constants: Vec<_> = constants.collect::<Option<_>>()?;
    let (mut steps, mut results) = (Steps { written: SmallVec::new(), label }, Vec::new());
    for operation in function.operations_of(index) {
        let (result, sources) = function.operands(operation).split_first()?;
        let terms = || sources.iter().map(|it| steps.operand(it)).collect::<Option<Vec<u64>>>();
        let computed = match operation.operator {
            Operator::Load(access) if !constants.is_empty() => {
                digest((access.bytes(), (access.bytes() < 4).then_some(access.ty)))
            }
            Operator::Compute(computation, mode) => {
                let factor = sources.get(1).and_then(|it| it.values().next()?.number());
                compute(computation, mode, terms()?, factor)
            }
            Operator::Compare(test, logic, mode) => digest((test, logic, mode, terms()?)),
            Operator::Convert(mode, from) => digest((mode, from, terms()?)),
            _ => return None,
        };
        let written = match *result {
            Operand::Value(Value::Register(register)) => Some(register),
            _ => None,
        };
        steps.written.extend(written.map(|it| (it, computed)));
        if !written.is_some_and(Register::is_temporary) {
            results.push((computed, operation.guard.map(|it| (it.condition, label(it.register)))));
        }
    }
    let is_exact = match function.fidelity(index) {
        Fidelity::Exact => true,
        // The words that the driver supplies have no name, but their addresses tell them apart.
        Fidelity::Approximate(_) => !constants.is_empty() && syntax.operands.len() == 2,
        Fidelity::Untranslated(_) => false,
    };
    (is_exact && !results.is_empty()).then(|| digest((results, constants)))
}

/// `factor` is the second source, if that is a literal.
fn compute(computation: Computation, mode: Mode, mut terms: Vec<u64>, factor: Option<u64>) -> u64 {
    use Computation::{Add, Move, MultiplyAddLow, ShiftLeft};
    // The sign of a plain integer makes no difference to a sum or to a shift to the left.
    let is_plain =
        matches!(mode.ty.class(), Bits | Signed | Unsigned) && mode.adjustments.is_empty();
    // A literal factor stays second, which the scaled sum below relies on.
    if commutes(computation) && (factor.is_none() || computation == Add) {
        terms.get_mut(..2).unwrap_or_default().sort_unstable();
    }
    match (computation, factor) {
        (Move, _) => digest((Move, terms)),
        (MultiplyAddLow, Some(factor)) if is_plain && factor.is_power_of_two() => {
            let shift = digest(Term::Number(factor.ilog2()));
            let shifted = compute(ShiftLeft, mode, vec![terms[0], shift], None);
            compute(Add, mode, vec![digest(Term::Step(shifted)), terms[2]], None)
        }
        (Add | ShiftLeft, _) => {
            digest((computation, mode.ty.bits(), (!is_plain).then_some(mode), terms))
        }
        _ => digest((computation, mode, terms)),
    }
}

/// Whether its first two sources may change places.
fn commutes(computation: Computation) -> bool {
    use Computation::*;
    matches!(computation, Add | Minimum | Maximum | And | Or | Xor)
        || matches!(computation, MultiplyLow | MultiplyHigh | MultiplyWide | MultiplyFloats)
        || matches!(
            computation,
            MultiplyAddLow | MultiplyAddHigh | MultiplyAddWide | FusedMultiplyAdd
        )
}

impl Steps<'_> {
    fn operand(&self, operand: &Operand) -> Option<u64> {
        match *operand {
            Operand::Value(value) => self.value(value),
            Operand::Negated(value) => Some(digest(Term::Negated(self.value(value)?))),
            _ => None,
        }
    }

    fn value(&self, value: Value) -> Option<u64> {
        let side = |side: Side| self.value(side.into());
        let term = match value {
            Value::Register(register) => match self.written.iter().rfind(|it| it.0 == register) {
                Some(&(_, step)) => Term::Step(step),
                None => Term::Register((self.label)(register)),
            },
            Value::Negated(register) => Term::Negated(side(Side::Register(register))?),
            Value::Pair(low, high) => Term::Pair(side(low)?, side(high)?),
            Value::Truth(truth) => Term::Truth(truth),
            Value::Special(register, axis) => Term::Special(&register.name, axis),
            Value::Memory { space: Space::Const | Space::Bank(_), index: None, .. } => {
                Term::Constant
            }
            // A negative word is spelled with its sign or without it.
            _ => match value.number()? {
                bits if i32::try_from(bits as i64).is_ok() => Term::Number(bits as u32),
                bits => u32::try_from(bits).map_or(Term::WideNumber(bits), Term::Number),
            },
        };
        Some(digest(term))
    }
}
