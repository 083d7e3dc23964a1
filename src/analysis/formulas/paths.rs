//! The condition under which a thread comes to each block, and the values that merge there.

use rustc_hash::FxHashSet;

use super::formula::{Cause, Formula, LONGEST_SEARCH, ONE, Scope, ZERO};
use super::trace::{MOST_PATHS, OpenLoop, Passage, Tracer};
use super::wide::Wide;

impl Tracer<'_> {
    pub(super) fn scope(&self) -> Scope {
        self.open.last().map(|open| open.scope).unwrap_or_default()
    }

    pub(super) fn enter(&mut self, position: usize, block: usize) {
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
            Some(top) if self.always_follows(block, top) => ONE,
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

    /// Whether every thread at `top` comes to `block` before it starts another iteration of a loop around that.
    fn always_follows(&self, block: usize, top: usize) -> bool {
        if !self.post_dominators.dominates_within(block, top, MOST_PATHS) {
            return false;
        }
        let (mut pending, mut seen) = (vec![top], FxHashSet::default());
        while let Some(from) = pending.pop().filter(|_| !self.open.is_empty()) {
            for next in self.graph.successors(from).filter(|&next| next != block) {
                let start = self.graph.steps(next).start as u32;
                if seen.len() > LONGEST_SEARCH || self.open.iter().any(|it| it.scope.start == start)
                {
                    return false;
                }
                pending.extend(seen.insert(next).then_some(next));
            }
        }
        true
    }

    fn set_merge(&mut self, merge: usize, value: Wide) {
        self.trace.values[self.ssa.merge_value(merge)] = Some(value);
    }

    /// A merge's value, chosen by the conditions of the ways that lead to it.
    pub(super) fn merged(&mut self, merge: usize, ways: &[(usize, Formula)]) -> Wide {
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
    pub(super) fn way(&mut self, top: usize, from: usize, to: usize) -> Formula {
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

    pub(super) fn involved(&mut self, open: u32) -> Formula {
        let scope = self.scope();
        self.trace.store.anything(Cause::Involved, open, scope)
    }
}
