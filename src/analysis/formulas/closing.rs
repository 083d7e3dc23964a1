//! Closes a loop: solves what it carries, and rewrites all that was found inside it.

use rustc_hash::FxHashMap;

use super::formula::{Cause, Formula, Kind, NodeId, ZERO};
use super::recurrence::{Recurrence, Recurrences, Substitution};
use super::trace::{MOST_PATHS, OpenLoop, Passage, Trace, Tracer};
use super::wide::Wide;
use crate::ir::flow::ValueId;

impl Tracer<'_> {
    /// Closes all but the `depth` outermost loops. Their blocks end at `end` in the order.
    pub(super) fn close_loops(&mut self, depth: usize, end: usize) {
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
        let Trace { store, values, effective, addresses, repeats } = &mut self.trace;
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
                    self.reads[read].iter_mut().flat_map(Wide::words).for_each(&mut rewrite);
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
