//! What one operation computes, as formulas in the registers that it reads.
//!
//! A template holds on every path and in every iteration, so code can be run by evaluating them in turn.

use rustc_hash::FxHashMap;

use super::formula::{Cause, Formula, NodeId, ONE, Scope, Store, ZERO};
use super::operands::{Registers, Step};
use super::wide::Wide;
use crate::ir::flow::RegisterId;
use crate::ir::{File, Function, Operand, Operation, Operator, Value};
use crate::isa::Word;
use crate::isa::ptx::Type;

#[derive(Default)]
pub struct Templates {
    store: Store,
    placeholders: FxHashMap<RegisterId, Wide>,
    registers: FxHashMap<NodeId, (RegisterId, Word)>,
}

#[derive(Default)]
pub struct Template {
    /// It is `None` for a guard that has no formula.
    pub guard: Option<Formula>,
    /// A register that the operation writes and this lacks has no formula.
    pub results: Vec<(RegisterId, Wide)>,
    /// Each operand's value, or the address that it leads to.
    pub operands: Vec<Option<Wide>>,
    /// The elements that a store writes.
    pub stored: Vec<Option<Wide>>,
}

impl Templates {
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The word of a register that a node stands for, if it is a placeholder.
    pub fn register_of(&self, node: NodeId) -> Option<(RegisterId, Word)> {
        self.registers.get(&node).copied()
    }

    /// Without `with_results` only the guard and the operands are followed.
    pub fn of(
        &mut self,
        function: &Function,
        operation: &Operation,
        with_results: bool,
    ) -> Template {
        let mut reads = Registers::new();
        let mut read = |id, is_wide| reads.push((id, self.placeholder(id, is_wide)));
        function.visit_reads(operation, |register| {
            let is_wide = matches!(register.file, File::Virtual | File::WideTemporary);
            register.id().into_iter().for_each(|id| read(id, is_wide));
        });
        function.frame_slots(operation).unwrap_or_default().for_each(|slot| read(slot, false));
        let (store, scope, results) = (&mut self.store, Scope::default(), Registers::new());
        let mut step = Step { store, function, operation, scope, reads, results };
        let guard = operation.guard.map_or(Some(ONE), |guard| step.guard(guard));
        if with_results {
            step.follow(true);
        }
        let mut template =
            Template { guard, results: step.results.to_vec(), ..Template::default() };
        if matches!(operation.operator, Operator::Compute(..) | Operator::Convert(..)) {
            return template;
        }
        for (position, operand) in step.operands().iter().enumerate() {
            template.operands.push(match *operand {
                Operand::Value(Value::Negated(_)) => step.source(position, Type::PRED),
                Operand::Value(value) => step.value(value, 64),
                _ => step.address(operand),
            });
        }
        if let (Operator::Store(_), Some(data)) = (&operation.operator, step.operands().get(1)) {
            template.stored = data.values().map(|value| step.value(value, 64)).collect();
        }
        template
    }

    fn placeholder(&mut self, register: RegisterId, is_wide: bool) -> Wide {
        *self.placeholders.entry(register).or_insert_with(|| {
            let mut word = |word| {
                let formula = self.store.anything(Cause::Entry, u32::MAX, Scope::default());
                self.registers.insert(formula.node, (register, word));
                formula
            };
            Wide { low: word(Word::Low), high: if is_wide { word(Word::High) } else { ZERO } }
        })
    }
}
