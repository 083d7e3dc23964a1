//! Follows a function once from top to bottom, and gives each value and each path its formula.

use rustc_hash::FxHashMap;

use super::formula::{Cause, Formula, Inputs, Kind, NodeId, ONE, Scope, Store, ZERO};
use super::nest::Nest;
use super::operands::{Registers, Step};
use super::recurrence::{Recurrence, Recurrences, Substitution};
use super::special::Special;
use super::wide::Wide;
use crate::ir::flow::{Dominators, Graph, RegisterId, Ssa, ValueId};
use crate::ir::{File, Function, Operator, Source, Structure, Transfer, Value};
use crate::isa::Space;
use crate::model::poll_cancellation;

/// A merge of more paths than this is not followed, and neither is a condition that spans more blocks.
const MOST_PATHS: usize = 32;

/// What following a function finds. Values, reads and steps are numbered as its [`Ssa`] numbers them.
pub(super) struct Trace {
    pub store: Store,
    pub values: Vec<Option<Wide>>,
    /// What each write under a guard gives when it takes effect.
    pub effective: FxHashMap<ValueId, Wide>,
    pub reads: Vec<Option<Wide>>,
    pub addresses: Vec<Address>,
    /// For each loop, the condition under which a thread that starts an iteration starts another.
    pub repeats: FxHashMap<Scope, Formula>,
}

/// What an operand that leads to memory holds.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub step: usize,
    pub position: usize,
    pub value: Wide,
    /// The condition under which a thread accesses it.
    pub condition: Formula,
}

/// The conditions of one block.
#[derive(Clone, Copy)]
struct Passage {
    /// A thread comes here, given that it came to the nearest dominator.
    from_dominator: Formula,
    /// A thread comes here at all.
    reached: Formula,
    /// A thread that comes here does not end here.
    survives: Formula,
    /// The condition under which its last step jumps, and the block that it jumps to.
    jump: Option<(Formula, usize)>,
}

/// A loop whose blocks are being followed.
struct OpenLoop {
    scope: Scope,
    /// Where its blocks start in the order, and where its addresses start.
    first_block: usize,
    first_address: usize,
    /// Each merge of its header, with its placeholders and its first value.
    carried: Vec<(usize, Wide, Wide)>,
}

pub(super) struct Tracer<'a> {
    trace: Trace,
    function: &'a Function,
    ssa: &'a Ssa,
    graph: &'a Graph,
    dominators: Dominators,
    post_dominators: &'a Dominators,
    nest: &'a Nest,
    follows_frame: bool,
    passages: Vec<Option<Passage>>,
    /// From the outermost inwards.
    open: Vec<OpenLoop>,
    /// The last value of each closed loop's counter, and what its formulas become after it.
    closed: FxHashMap<Scope, (Formula, Option<Substitution>)>,
}

pub(super) fn trace(function: &Function, structure: &Structure, ssa: &Ssa) -> Option<Trace> {
    let graph = &structure.graph;
    let nest = Nest::new(graph, structure.loops.as_ref()?)?;
    let mut tracer = Tracer {
        trace: Trace {
            store: Store::default(),
            values: vec![None; ssa.value_count()],
            effective: FxHashMap::default(),
            reads: vec![None; ssa.read_count()],
            addresses: Vec::new(),
            repeats: FxHashMap::default(),
        },
        function,
        ssa,
        graph,
        dominators: Dominators::new(graph)?,
        post_dominators: structure.post_dominators.as_ref()?,
        nest: &nest,
        follows_frame: !has_indexed_frame(function),
        passages: vec![None; graph.block_count()],
        open: Vec::new(),
        closed: FxHashMap::default(),
    };
    for (position, &block) in nest.order.iter().enumerate() {
        poll_cancellation();
        tracer.enter(position, block);
        tracer.follow_block(block);
    }
    tracer.close_loops(0, nest.order.len());
    tracer.trace.store.finish();
    Some(tracer.trace)
}

/// Whether the frame can be written otherwise than at a constant offset.
fn has_indexed_frame(function: &Function) -> bool {
    function.operations().iter().any(|operation| match operation.operator {
        Operator::Store(access) => {
            access.space() == Space::Local && function.frame_slots(operation).is_none()
        }
        Operator::ToGeneric(window, _) => window.space == Space::Local,
        _ => false,
    })
}

/// Paths and merges.
impl Tracer<'_> {
    fn scope(&self) -> Scope {
        self.open.last().map(|open| open.scope).unwrap_or_default()
    }

    fn enter(&mut self, position: usize, block: usize) {
        let (scope, start) = (self.nest.scopes[block], self.graph.steps(block).start as u32);
        let is_header = scope.depth > 0 && scope.start == start;
        self.close_loops(usize::from(scope.depth) - usize::from(is_header), position);
        self.trace.store.instruction = start;

        let dominator = self.dominators.immediate(block);
        // An edge from a block that is yet to come closes this loop, or else a cycle that has no header.
        let is_tangled = !is_header
            && self.ssa.merge_sources(block).flatten().any(|from| self.passages[from].is_none());
        let mut ways = Vec::new();
        for (way, from) in self.ssa.merge_sources(block).enumerate() {
            if from.is_none_or(|from| self.passages[from].is_some()) && ways.len() <= MOST_PATHS {
                ways.push((
                    way,
                    from.zip(dominator).map_or(ONE, |(from, top)| self.way(top, from, block)),
                ));
            }
        }
        let is_tangled =
            is_tangled || ways.len() > MOST_PATHS || (dominator.is_none() && ways.len() > 1);
        let from_dominator = match dominator {
            Some(top) if self.post_dominators.dominates_within(block, top, MOST_PATHS) => ONE,
            _ if is_tangled => self.involved(1),
            _ => ways.iter().fold(ZERO, |any, &(_, way)| self.trace.store.or(any, way)),
        };
        let above = match dominator.and_then(|top| self.passages[top]) {
            Some(top) => self.visible(top.reached),
            None if block == 0 => ONE,
            // Nothing says which threads call a callee.
            None => self.involved(1),
        };
        let reached = self.trace.store.and(above, from_dominator);
        self.passages[block] = Some(Passage { from_dominator, reached, survives: ONE, jump: None });

        let merged: Vec<(usize, Wide)> = self
            .ssa
            .merges_of(block)
            .map(|merge| (merge, self.merged(merge, if is_tangled { &[] } else { &ways })))
            .collect();
        if !is_header {
            return merged.into_iter().for_each(|(merge, value)| self.set_merge(merge, value));
        }
        let counter = self.trace.store.counter(scope);
        let carried = merged.into_iter().map(|(merge, first)| {
            let placeholder =
                self.unknown(self.ssa.merged_register(merge), Cause::Carried, &[counter]);
            self.set_merge(merge, placeholder);
            (merge, placeholder, first)
        });
        let (carried, first_address) = (carried.collect(), self.trace.addresses.len());
        self.open.push(OpenLoop { scope, first_block: position, first_address, carried });
    }

    fn set_merge(&mut self, merge: usize, value: Wide) {
        self.trace.values[self.ssa.merge_value(merge)] = Some(value);
    }

    /// A merge's value, chosen by the conditions of the ways that lead to it.
    fn merged(&mut self, merge: usize, ways: &[(usize, Formula)]) -> Wide {
        let mut chosen: Option<Wide> = None;
        for &(way, condition) in ways.iter().rev() {
            let value =
                self.value(self.ssa.merge_input(merge, way), self.ssa.merged_register(merge));
            chosen = Some(
                chosen.map_or(value, |other| self.trace.store.select_wide(condition, value, other)),
            );
        }
        chosen.unwrap_or_else(|| self.anything(self.ssa.merged_register(merge), Cause::Involved))
    }

    /// The condition under which a thread at `top`, which dominates `from`, goes from there to `to`.
    fn way(&mut self, top: usize, from: usize, to: usize) -> Formula {
        let Some(Passage { survives, jump, .. }) = self.passages[from] else {
            return self.involved(1);
        };
        let taken = match jump {
            Some((_, target)) if target == from + 1 => ONE,
            Some((condition, target)) if target == to => condition,
            Some((condition, _)) => self.trace.store.not(condition),
            None if self.graph.successors(from).nth(1).is_none() => ONE,
            None => self.involved(1),
        };
        let (survives, taken) = (self.visible(survives), self.visible(taken));
        let (mut condition, mut block) = (self.trace.store.and(survives, taken), from);
        for _ in 0..MOST_PATHS {
            let (Some(own), Some(above), false) =
                (self.passages[block], self.dominators.immediate(block), block == top)
            else {
                return condition;
            };
            let own = self.visible(own.from_dominator);
            (condition, block) = (self.trace.store.and(own, condition), above);
        }
        let rest = self.involved(1);
        self.trace.store.and(rest, condition)
    }

    fn involved(&mut self, open: u32) -> Formula {
        let scope = self.scope();
        self.trace.store.anything(Cause::Involved, open, scope)
    }
}

/// Values and steps.
impl Tracer<'_> {
    fn unknown(&mut self, register: RegisterId, cause: Cause, inputs: &[Formula]) -> Wide {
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
    fn anything(&mut self, register: RegisterId, cause: Cause) -> Wide {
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
    fn value(&mut self, value: ValueId, register: RegisterId) -> Wide {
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
    fn visible(&mut self, mut formula: Formula) -> Formula {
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

    fn follow_block(&mut self, block: usize) {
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
            self.trace.reads[read] = Some(held);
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

/// The ends of loops.
impl Tracer<'_> {
    /// Closes all but the `depth` outermost loops. Their blocks end at `end` in the order.
    fn close_loops(&mut self, depth: usize, end: usize) {
        while self.open.len() > depth {
            let recurrences = self.recurrences();
            let Some(open) = self.open.last() else { return };
            let blocks = &self.nest.order[open.first_block..end];
            let (repeats, last) = self.iterations(&recurrences);
            let Some(open) = self.open.pop() else { return };

            let store = &mut self.trace.store;
            let placeholders = open.carried.iter().flat_map(|(_, own, _)| [own.low, own.high]);
            let solved: Vec<(NodeId, Formula)> = placeholders
                .filter(|&own| own != ZERO)
                .map(|own| (own.node, recurrences.solve(store, own.node)))
                .collect();
            self.trace.repeats.insert(open.scope, repeats);
            self.closed.insert(open.scope, (last, None));
            self.substitute(&open, blocks, &mut Substitution::new(open.scope, solved));
        }
    }

    /// The edges that lead back to the innermost open loop's header, each with its condition.
    fn ways_back(&mut self) -> Vec<(usize, Formula)> {
        let scope = self.scope();
        let header = self.graph.block_of(scope.start as usize);
        let latches = self.ssa.merge_sources(header).enumerate().filter_map(|(way, from)| {
            Some((way, from.filter(|&from| self.graph.rank(from) >= self.graph.rank(header))?))
        });
        let latches: Vec<_> = latches.collect();
        latches.into_iter().map(|(way, from)| (way, self.way(header, from, header))).collect()
    }

    fn recurrences(&mut self) -> Recurrences {
        let (scope, mut ways) = (self.scope(), self.ways_back());
        self.trace.store.instruction = scope.start;
        if ways.len() > MOST_PATHS {
            ways.clear();
        }
        let mut all = FxHashMap::default();
        for (merge, own, first) in
            self.open.last().map(|open| open.carried.clone()).unwrap_or_default()
        {
            let next = self.merged(merge, &ways);
            all.insert(own.low.node, Recurrence { first: first.low, next: next.low });
            if own.high != ZERO {
                all.insert(own.high.node, Recurrence { first: first.high, next: next.high });
            }
        }
        Recurrences { scope, all }
    }

    /// The condition for another iteration, and the counter's value in the last.
    fn iterations(&mut self, recurrences: &Recurrences) -> (Formula, Formula) {
        let repeats =
            self.ways_back().into_iter().fold(ZERO, |any, (_, way)| self.trace.store.or(any, way));
        let outer = self.open.iter().rev().nth(1).map(|open| open.scope).unwrap_or_default();
        let store = &mut self.trace.store;
        let mut inputs = recurrences.roots(store, [repeats]);
        inputs.extend([store.leaf(Kind::Warp), store.counter(outer)]);
        (repeats, store.unknown(Cause::Iterations, u32::MAX, inputs))
    }

    /// Rewrites everything that was found inside a loop.
    fn substitute(&mut self, open: &OpenLoop, blocks: &[usize], substitution: &mut Substitution) {
        let Trace { store, values, effective, reads, addresses, repeats } = &mut self.trace;
        let mut rewrite = |formula: &mut Formula| *formula = substitution.apply(store, *formula);
        for &block in blocks {
            let (scope, instructions) = (self.nest.scopes[block], self.graph.steps(block));
            let mut held: Vec<usize> =
                self.ssa.merges_of(block).map(|merge| self.ssa.merge_value(merge)).collect();
            for step in self.function.first_operation(instructions.start)
                ..self.function.first_operation(instructions.end)
            {
                held.extend(self.ssa.writes_of(step).map(|(value, ..)| value as usize));
                for (read, ..) in self.ssa.reads_of(step) {
                    reads[read].iter_mut().flat_map(Wide::words).for_each(&mut rewrite);
                }
            }
            for value in held {
                let both = values[value].iter_mut().chain(effective.get_mut(&(value as ValueId)));
                both.flat_map(Wide::words).for_each(&mut rewrite);
            }
            if let Some(Passage { from_dominator, reached, survives, jump }) =
                &mut self.passages[block]
            {
                let jump = jump.as_mut().map(|(condition, _)| condition);
                [from_dominator, reached, survives].into_iter().chain(jump).for_each(&mut rewrite);
            }
            if scope.start as usize == instructions.start
                && let Some((last, after)) = self.closed.get_mut(&scope)
            {
                *after = None;
                std::iter::once(last).chain(repeats.get_mut(&scope)).for_each(&mut rewrite);
            }
        }
        let addresses = addresses[open.first_address..].iter_mut();
        addresses
            .flat_map(|it| it.value.words().into_iter().chain([&mut it.condition]))
            .for_each(rewrite);
    }
}
