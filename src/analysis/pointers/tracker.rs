//! Answers questions about what a function's registers and operands hold.

use super::fact::Fact;
use super::transfer::{PointerRules, Step};
use crate::ir::flow::{Facts, Ssa};
use crate::ir::{self, Function, Operand, Operator, Register, Value};
use crate::isa::Space;
use crate::model::sass::Brackets;
use crate::model::{Db, Item};

/// An answer of `None` means that nothing has written a register, or that registers are not followed.
#[derive(Clone, Copy)]
pub struct Pointers<'a> {
    pub function: &'a Function,
    flow: Option<(&'a Ssa, &'a Facts<Fact>)>,
}

#[salsa::tracked(returns(as_ref), lru = 8, no_eq)]
fn kept_facts(db: &dyn Db, item: Item, position: usize) -> Option<Facts<Fact>> {
    Some(Facts::new(
        ir::ssa(db, item, position)?,
        &PointerRules(ir::function_at(db, item, position)),
    ))
}

impl<'a> Pointers<'a> {
    /// The facts are kept for the next request.
    pub fn of(db: &'a dyn Db, item: Item, position: usize) -> Pointers<'a> {
        Pointers {
            function: ir::function_at(db, item, position),
            flow: ir::ssa(db, item, position).zip(kept_facts(db, item, position)),
        }
    }

    /// Runs `work` with facts that are dropped afterwards. Without `ssa`, registers are not followed.
    pub fn with<R>(function: &Function, ssa: Option<&Ssa>, work: impl FnOnce(Pointers) -> R) -> R {
        let facts = ssa.map(|ssa| Facts::new(ssa, &PointerRules(function)));
        work(Pointers { function, flow: ssa.zip(facts.as_ref()) })
    }

    fn at(self, instruction: usize) -> Step<'a> {
        let step = self.function.first_operation(instruction);
        let reads = self.flow.map(|(ssa, facts)| facts.reads(ssa, step));
        Step { function: self.function, operation: &self.function.operations()[step], reads }
    }

    /// What a register holds when an instruction reads it.
    pub fn before(self, instruction: usize, register: Register) -> Option<Fact> {
        self.at(instruction).register(register)
    }

    /// What an instruction leaves in a register, when it runs.
    pub fn after(self, instruction: usize, register: Register) -> Option<Fact> {
        let ((ssa, facts), id) = (self.flow?, register.id()?);
        let (operations, mut result) = (self.function.operations(), None);
        for step in self.function.span(instruction).filter(|&step| ssa.writes(step, id)) {
            let fact = facts.written(ssa, step, id)?;
            let may_not_run = |earlier: &(usize, Fact)| {
                operations[step].guard.is_some()
                    && operations[step].guard != operations[earlier.0].guard
            };
            result = Some(
                result
                    .filter(may_not_run)
                    .map_or((step, fact), |(earlier, kept)| (earlier, kept.join(fact))),
            );
        }
        Some(result?.1)
    }

    /// The value of an operand of a PTX instruction, or the address in its brackets.
    pub fn operand(self, instruction: usize, position: usize) -> Option<Fact> {
        self.at(instruction).operand(position)
    }

    /// Like [`Pointers::operand`], but for one such as PTXPlus's `s[$ofs1+4]` it is the address too.
    pub fn address(self, instruction: usize, position: usize) -> Option<Fact> {
        let step = self.at(instruction);
        match self.function.operands(step.operation).get(position)? {
            Operand::Value(Value::Memory { index, offset, .. })
            | Operand::Negated(Value::Memory { index, offset, .. }) => {
                let index = index.map_or(Some(Fact::exactly(0)), |index| step.register(index))?;
                Some(index.plus(Fact::exactly((*offset).into())))
            }
            _ => step.operand(position),
        }
    }

    /// The address in the brackets of a SASS operand.
    pub fn in_brackets(self, instruction: usize, brackets: &Brackets) -> Fact {
        let [base, uniform] = brackets.registers.map(|named| {
            let held = |register| self.before(instruction, register).unwrap_or(Fact::Unknown);
            named.and_then(Register::of).map_or(Fact::exactly(0), held)
        });
        let address = base
            .times(Fact::exactly(brackets.scale))
            .plus(uniform)
            .plus(Fact::exactly(brackets.offset));
        if brackets.space == Space::Shared { address.within_window() } else { address }
    }

    /// The stores to the frame that an instruction's load can see, in order.
    pub fn stores_reloaded_by(self, instruction: usize) -> Vec<usize> {
        let Some((ssa, _)) = self.flow else { return Vec::new() };
        let mut stores = Vec::new();
        for step in self.function.span(instruction) {
            let operation = &self.function.operations()[step];
            let slots = self
                .function
                .frame_slots(operation)
                .filter(|_| matches!(operation.operator, Operator::Load(_)));
            stores
                .extend(slots.unwrap_or_default().flat_map(|slot| ssa.writes_reaching(step, slot)));
        }
        stores.sort_unstable();
        self.function.instructions_of(stores)
    }
}
