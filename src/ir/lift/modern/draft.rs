//! The operations of one instruction while its rule writes them, and their tidying afterwards.

use smallvec::SmallVec;

use crate::ir::function::{Condition, Function, Guard};
use crate::ir::lift::generic::roles;
use crate::ir::mode::PRED;
use crate::ir::operand::Operand;
use crate::ir::operator::{Computation, Operator};
use crate::ir::register::{File, Register};
use crate::ir::value::{Side, TRUE, Value};

pub(super) struct Draft {
    pub when: When,
    pub operator: Operator,
    pub operands: SmallVec<[Operand; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum When {
    /// It runs under the SASS instruction's guard.
    Guard,
    /// It runs if this predicate is true.
    Own(Value),
}

impl Draft {
    /// A computation on predicates that always runs.
    pub fn on_predicates<const N: usize>(computation: Computation, values: [Value; N]) -> Draft {
        let operands = values.into_iter().map(Operand::from).collect();
        Draft { when: When::Own(TRUE), operator: (computation, PRED).into(), operands }
    }

    pub fn result(&self) -> Option<Value> {
        match self.operands.first()? {
            Operand::Value(value) => Some(*value),
            _ => None,
        }
    }

    /// Whether running it in lanes where the instruction does not run would change nothing.
    pub fn writes_only_a_temporary(&self) -> bool {
        use Computation::{Add, Or, Subtract};
        matches!(self.operator, Operator::Compute(Add | Subtract | Or, _) | Operator::Compare(..))
            && matches!(self.result(), Some(Value::Register(register)) if register.is_temporary())
    }

    /// Makes it write `result` in place of a temporary, if it writes all of that.
    fn redirect(&mut self, temporary: Register, result: Value) -> bool {
        let swap = |side: Side| match (side, result) {
            (Side::Register(old), Value::Register(new)) if old == temporary => {
                Some(Side::Register(new))
            }
            _ => None,
        };
        let redirected = match self.result() {
            Some(Value::Register(old)) if old == temporary => Some(result),
            Some(Value::Pair(low, high)) => swap(low)
                .map(|low| Value::Pair(low, high))
                .or(swap(high).map(|high| Value::Pair(low, high))),
            _ => None,
        };
        redirected.map(|result| self.operands[0] = result.into()).is_some()
    }

    fn mentions(&self, value: Value) -> bool {
        self.operands.iter().any(|operand| operand.mentions(value))
            || matches!(self.when, When::Own(own) if own.overlaps(value))
    }
}

/// Where an operation computes a temporary only for the next to copy it, lets it write the copy's result.
fn remove_copies(drafts: &mut Vec<Draft>) {
    let mut index = 1;
    while index < drafts.len() {
        let (before, after) = drafts.split_at_mut(index);
        let (previous, copy) = (&mut before[index - 1], &after[0]);
        if let Operator::Compute(Computation::Move, mode) = copy.operator
            && let [Operand::Value(result), Operand::Value(source @ Value::Register(temporary))] =
                copy.operands[..]
            && [previous.when, copy.when] == [When::Guard; 2]
            && temporary.is_temporary()
            && (temporary.file == File::WideTemporary) == (mode.bits() == 64)
            && !matches!(result, Value::Half(..))
            && !after[1..].iter().any(|later| later.mentions(source))
            && previous.redirect(temporary, result)
        {
            drafts.remove(index);
        } else {
            index += 1;
        }
    }
}

/// Adds the drafts to the function, under the instruction's guard. `spare` is an unused predicate.
pub(super) fn commit(
    mut drafts: Vec<Draft>,
    mut guard: Value,
    spare: Value,
    function: &mut Function,
) {
    remove_copies(&mut drafts);
    let last_guarded = drafts.iter().rposition(|draft| draft.when == When::Guard).unwrap_or(0);
    let changes_guard =
        |draft: &Draft| draft.operands.first().is_some_and(|result| result.mentions(guard));
    if drafts[..last_guarded].iter().any(changes_guard) {
        drafts.insert(0, Draft::on_predicates(Computation::Move, [spare, guard]));
        guard = spare;
    }

    // Each file's temporaries are numbered from 0, in the order in which they appear.
    let mut seen: SmallVec<[Register; 8]> = SmallVec::new();
    let mut renumber = |register: Register| {
        if !register.is_temporary() {
            return register;
        }
        if !seen.contains(&register) {
            seen.push(register);
        }
        let earlier = seen.iter().take_while(|&&other| other != register);
        Register::new(
            register.file,
            earlier.filter(|other| other.file == register.file).count() as u32,
        )
    };
    for Draft { when, operator, mut operands } in drafts {
        let guard = match if let When::Own(own) = when { own } else { guard } {
            Value::Register(register) => {
                Some(Guard { register: renumber(register), condition: Condition::True })
            }
            Value::Negated(register) => {
                Some(Guard { register: renumber(register), condition: Condition::False })
            }
            _ => None,
        };
        operands.iter_mut().for_each(|operand| operand.rename(&mut renumber));
        let roles = roles(&operator, operands.len());
        function.push(operator, guard, operands, roles);
    }
}
