//! Answers questions about a function's formulas.

use rustc_hash::{FxHashMap, FxHashSet};

use super::formula::{Formula, NodeId, Scope, Store, ZERO};
use super::trace::{Address, Trace, trace};
use super::wide::Wide;
use crate::ir::flow::Ssa;
use crate::ir::{self, Function, Register, Structure};
use crate::model::{Db, Item};

pub struct Formulas {
    trace: Trace,
    /// The few reads that do not simply see their value's formula, such as those after its loop.
    odd_reads: FxHashMap<usize, Option<Wide>>,
    /// The parameters that addresses count from.
    pointers: FxHashSet<NodeId>,
}

/// The result is `None` for control flow that is too tangled to analyse.
#[salsa::tracked(returns(as_ref), lru = 8, no_eq)]
pub fn formulas(db: &dyn Db, item: Item, position: usize) -> Option<Formulas> {
    let (function, structure) =
        (ir::function_at(db, item, position), ir::structure(db, item, position));
    Formulas::new(function, structure, ir::ssa(db, item, position)?)
}

impl Formulas {
    pub fn new(function: &Function, structure: &Structure, ssa: &Ssa) -> Option<Formulas> {
        let (mut trace, seen) = trace(function, structure, ssa)?;
        trace.addresses.sort_by_key(|address| (address.step, address.position));
        let mut pointers = Vec::new();
        for address in &trace.addresses {
            let reach = function.reach(&function.operations()[address.step], address.position);
            if reach.is_some_and(|it| it.may_be_global())
                && trace.store.window_of(address.value).is_none()
            {
                trace.store.find_pointers(address.value, function, &mut pointers);
            }
        }
        let odd_reads = (0..function.operations().len())
            .flat_map(|step| ssa.reads_of(step))
            .filter(|&(read, _, value)| seen[read] != trace.values[value as usize])
            .map(|(read, ..)| (read, seen[read]))
            .collect();
        Some(Formulas { trace, odd_reads, pointers: pointers.into_iter().collect() })
    }

    pub fn store(&self) -> &Store {
        &self.trace.store
    }

    pub fn is_pointer(&self, node: NodeId) -> bool {
        self.pointers.contains(&node)
    }

    /// They are in the order of the code, without those that control cannot reach.
    pub fn addresses(&self) -> &[Address] {
        &self.trace.addresses
    }

    /// The condition under which a thread that starts an iteration of a loop starts another.
    pub fn repeats(&self, scope: Scope) -> Formula {
        self.trace.repeats.get(&scope).copied().unwrap_or(ZERO)
    }

    /// What a register holds when a step reads it. A SASS instruction's first step reads all its sources.
    pub fn read(&self, ssa: &Ssa, step: usize, register: Register) -> Option<Wide> {
        let id = register.id()?;
        let (read, _, value) = ssa.reads_of(step).find(|read| read.1 == id)?;
        self.odd_reads.get(&read).copied().unwrap_or(self.trace.values[value as usize])
    }

    /// What an instruction leaves in a register, when it runs.
    pub fn written(
        &self,
        function: &Function,
        ssa: &Ssa,
        instruction: usize,
        register: Register,
    ) -> Option<Wide> {
        let (id, operations) = (register.id()?, function.operations());
        let mut writes = function.span(instruction).filter_map(|step| {
            Some((operations[step].guard, ssa.writes_of(step).find(|write| write.1 == id)?.0))
        });
        let (first_guard, first) = writes.next()?;
        let (guard, last) = writes.next_back().unwrap_or((first_guard, first));
        let in_effect = self.trace.effective.get(&last).filter(|_| guard == first_guard);
        in_effect.copied().or(self.trace.values[last as usize])
    }
}
