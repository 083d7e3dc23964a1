//! Follows the steps of one block: what each reads, and what it leaves in its registers.

use super::formula::{Cause, Formula, Inputs, Kind, ONE, Scope, ZERO};
use super::operands::{Registers, Step};
use super::recurrence::Substitution;
use super::special::Special;
use super::trace::{Address, Tracer};
use super::wide::Wide;
use crate::ir::flow::{RegisterId, ValueId};
use crate::ir::{File, Operator, Source, Transfer, Value};

impl Tracer<'_> {
    pub(super) fn unknown(
        &mut self,
        register: RegisterId,
        cause: Cause,
        inputs: &[Formula],
    ) -> Wide {
        let is_sass = matches!(self.function.source, Source::Sass(_));
        let is_in = |file: File| is_sass && file.ids().contains(&register);
        let is_predicate = [File::Predicate, File::UniformPredicate].into_iter().any(is_in);
        let mut word = |open| self.trace.store.unknown(cause, open, inputs.iter().copied());
        let low = word(if is_predicate { 1 } else { u32::MAX });
        Wide {
            low,
            high: if !is_sass || is_in(File::WideTemporary) { word(u32::MAX) } else { ZERO },
        }
    }

    /// A value of which nothing is known, except that a warp has one of each uniform register.
    pub(super) fn anything(&mut self, register: RegisterId, cause: Cause) -> Wide {
        let is_uniform = matches!(self.function.source, Source::Sass(_))
            && [File::Uniform, File::UniformPredicate]
                .iter()
                .any(|it| it.ids().contains(&register));
        self.unknown_to(if is_uniform { Kind::Warp } else { Kind::Thread }, register, cause)
    }

    fn unknown_to(&mut self, owner: Kind, register: RegisterId, cause: Cause) -> Wide {
        let scope = if cause == Cause::Entry { Scope::default() } else { self.scope() };
        let inputs = [self.trace.store.leaf(owner), self.trace.store.counter(scope)];
        self.unknown(register, cause, &inputs)
    }

    /// A value as the present block sees it.
    pub(super) fn value(&mut self, value: ValueId, register: RegisterId) -> Wide {
        match self.trace.values[value as usize] {
            Some(held) => self.visible_wide(held),
            None if self.ssa.is_on_entry(value) => {
                let held = self.on_entry(register);
                *self.trace.values[value as usize].insert(held)
            }
            None => self.anything(register, Cause::Involved),
        }
    }

    fn on_entry(&mut self, register: RegisterId) -> Wide {
        let function = self.function;
        if !(function.is_tesla() && function.is_kernel && register == File::General.ids().start) {
            return self.anything(register, Cause::Entry);
        }
        // Tesla starts with the thread's three indexes packed into `R0`.
        let store = &mut self.trace.store;
        let indexes = [(0, 0), (1, 16), (2, 26)].map(|(axis, shift)| {
            store.leaf(Kind::Special(Special::thread_index(axis))).scaled(1 << shift)
        });
        store.sum(indexes).into()
    }

    /// After a loop, its counter is the last value that it had.
    pub(super) fn visible(&mut self, mut formula: Formula) -> Formula {
        loop {
            let (scope, store) = (self.trace.store[formula].scope, &mut self.trace.store);
            let Some((last, substitution)) = self.closed.get_mut(&scope) else { return formula };
            let counter = store.counter(scope).node;
            formula = substitution
                .get_or_insert_with(|| Substitution::new(scope, [(counter, *last)]))
                .apply(store, formula);
        }
    }

    fn visible_wide(&mut self, value: Wide) -> Wide {
        Wide { low: self.visible(value.low), high: self.visible(value.high) }
    }

    /// A value as a step sees it when its guard is `holds`.
    fn seen_by(&mut self, step: usize, holds: bool, value: ValueId, register: RegisterId) -> Wide {
        let is_in_effect = self.ssa.is_written_when(value, step, holds);
        match self.trace.effective.get(&value).filter(|_| is_in_effect) {
            Some(&held) => self.visible_wide(held),
            None => self.value(value, register),
        }
    }

    pub(super) fn follow_block(&mut self, block: usize) {
        let Some(mut passage) = self.passages[block] else { return };
        let instructions = self.graph.steps(block);
        let mut present = passage.reached;
        for step in self.function.first_operation(instructions.start)
            ..self.function.first_operation(instructions.end)
        {
            let operation = &self.function.operations()[step];
            self.trace.store.instruction = operation.instruction;
            let guard = self.follow_step(step, present);
            let mut labels = self.function.labels(operation);
            match (operation.operator.transfer(), &operation.operator) {
                (_, Operator::Branch) if let Some(target) = labels.next() => {
                    passage.jump = Some((guard, self.graph.block_of(target)));
                }
                (Some(Transfer::Exit | Transfer::Return), operator)
                    if operation.is_conditional() =>
                {
                    let ends = if matches!(operator, Operator::Opaque { .. }) {
                        self.involved(1)
                    } else {
                        guard
                    };
                    let goes_on = self.trace.store.not(ends);
                    passage.survives = self.trace.store.and(passage.survives, goes_on);
                    present = self.trace.store.and(present, goes_on);
                }
                _ => {}
            }
        }
        self.passages[block] = Some(passage);
    }

    /// `present` is the condition under which a thread comes to the step. The result is the step's guard.
    fn follow_step(&mut self, index: usize, present: Formula) -> Formula {
        let (function, ssa, scope) = (self.function, self.ssa, self.scope());
        let operation = &function.operations()[index];
        let mut reads = Registers::new();
        for (read, register, value) in ssa.reads_of(index) {
            let mut held = self.seen_by(index, true, value, register);
            // With no merge on the way, this may be what an earlier iteration wrote.
            let is_of_loop = |it: Wide| self.trace.store[it.low].scope.depth > 0;
            if self.trace.values[value as usize].is_some_and(is_of_loop) && ssa.is_doubtful(read) {
                held = self.anything(register, Cause::Involved);
            }
            self.reads[read] = Some(held);
            reads.push((register, held));
        }
        if matches!(function.operands(operation).first(), Some(first) if first.values().any(|it| matches!(it, Value::Half(..))))
        {
            for (_, register, replaced) in ssa.writes_of(index) {
                reads.push((register, self.value(replaced, register)));
            }
        }

        let store = &mut self.trace.store;
        let mut step = Step { store, function, operation, scope, reads, results: Registers::new() };
        let guard = operation.guard.map_or(Some(ONE), |guard| step.guard(guard));
        let guard = guard.unwrap_or_else(|| step.store.anything(Cause::Involved, 1, scope));
        for (position, operand) in function.operands(operation).iter().enumerate() {
            if function.reach(operation, position).is_some() {
                let value = step.address(operand);
                let value = value.unwrap_or_else(|| {
                    step.store.anything(Cause::Involved, u32::MAX, scope).into()
                });
                let is_used = step.uses_address(position).unwrap_or(ONE);
                let condition =
                    [guard, is_used].into_iter().fold(present, |all, own| step.store.and(all, own));
                self.trace.addresses.push(Address { step: index, position, value, condition });
            }
        }
        step.follow(self.follows_frame);
        let results = std::mem::take(&mut step.results);
        let is_complete = results.len() == ssa.writes_of(index).len();
        let inputs: Option<Inputs> = if is_complete { None } else { step.unknown_inputs() };

        for (value, register, replaced) in ssa.writes_of(index) {
            let mut held = match (
                results.iter().find(|result| result.0 == register),
                &inputs,
                &operation.operator,
            ) {
                (Some(result), ..) => result.1,
                (_, Some(inputs), _) => self.unknown(register, Cause::Instruction, inputs),
                (.., Operator::Vote(..) | Operator::ActiveLanes) => {
                    self.unknown_to(Kind::Warp, register, Cause::Instruction)
                }
                _ => self.anything(register, Cause::Instruction),
            };
            if operation.guard.is_some() {
                self.trace.effective.insert(value, held);
                let kept = self.seen_by(index, false, replaced, register);
                held = self.trace.store.select_wide(guard, held, kept);
            }
            self.trace.values[value as usize] = Some(held);
        }
        guard
    }
}
