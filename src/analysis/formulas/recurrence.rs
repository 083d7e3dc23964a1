//! The values that a loop carries from one iteration to the next.
//!
//! While a loop's body is followed, each such value is a placeholder. At the loop's end the
//! placeholder's next value is known, and it is replaced by a formula in the loop's counter.

use rustc_hash::{FxHashMap, FxHashSet};

use super::formula::{Cause, Formula, Inputs, Kind, LONGEST_SEARCH, NodeId, Scope, Store, ZERO};
use super::partial::Binary;

#[derive(Clone, Copy)]
pub(super) struct Recurrence {
    pub first: Formula,
    pub next: Formula,
}

/// One loop's recurrences, by their placeholders.
pub(super) struct Recurrences {
    pub scope: Scope,
    pub all: FxHashMap<NodeId, Recurrence>,
}

/// Replaces some nodes inside a loop, and remembers what became of every node that it met.
pub(super) struct Substitution {
    depth: u8,
    done: FxHashMap<NodeId, Formula>,
}

impl Substitution {
    pub fn new(scope: Scope, pairs: impl IntoIterator<Item = (NodeId, Formula)>) -> Substitution {
        Substitution { depth: scope.depth, done: pairs.into_iter().collect() }
    }

    pub fn apply(&mut self, store: &mut Store, formula: Formula) -> Formula {
        if store[formula].scope.depth < self.depth {
            return formula;
        }
        let new = self.done.get(&formula.node).copied().unwrap_or_else(|| {
            let (kind, old) = (store[formula].kind, store[formula].inputs.clone());
            let inputs: Inputs = old.iter().map(|&input| self.apply(store, input)).collect();
            let new =
                if inputs == old { Formula::of(formula.node) } else { store.remake(kind, inputs) };
            self.done.insert(formula.node, new);
            new
        });
        new.scaled(formula.factor).plus(formula.offset)
    }
}

impl Recurrences {
    /// The formula that replaces a placeholder.
    pub fn solve(&self, store: &mut Store, placeholder: NodeId) -> Formula {
        let Recurrence { first, next } = self.all[&placeholder];
        let (own, counter) = (Formula::of(placeholder), store.counter(self.scope));
        let step = store.subtract(next, own);
        let is_fixed = |store: &Store, formula: Formula| store[formula].scope < self.scope;
        if next == first {
            return first;
        }
        if is_fixed(store, step) {
            let advance = store.binary(Binary::Multiply, step, counter);
            return store.add(first, advance);
        }
        if next.node == placeholder && next.offset == 0 && next.factor.is_power_of_two() {
            let count = counter.scaled(next.factor.trailing_zeros());
            return store.binary(Binary::ShiftLeft, first, count);
        }
        match store.bare(next) {
            Some((Kind::Binary(shift @ Binary::ShiftRight(_)), &[shifted, count]))
                if shifted == own
                    && let Some(count @ ..32) = count.exact() =>
            {
                return store.binary(shift, first, counter.scaled(count));
            }
            Some((Kind::Binary(Binary::Xor), &[left, right]))
                if let Some(other) = [left, right].into_iter().find(|&it| is_fixed(store, it))
                    && [left, right].contains(&own) =>
            {
                let is_odd = store.mask(counter, 1);
                let flipped = store.binary(Binary::Multiply, other, is_odd);
                return store.binary(Binary::Xor, first, flipped);
            }
            _ => {}
        }
        // A pointer whose steps vary still keeps its start, and what it has moved may be the same in all lanes.
        let accumulates = store.terms(next).any(|term| term == own);
        let (start, carried, source, open) = match accumulates {
            true => (
                first,
                ZERO,
                step,
                u32::MAX.unbounded_shl(store.possible_bits(step).trailing_zeros()),
            ),
            false => (ZERO, first, next, store.possible_bits(first) | store.possible_bits(next)),
        };
        let inputs = [counter, carried].into_iter().chain(self.roots(store, [source]));
        let carried = store.unknown(Cause::Carried, open, inputs);
        store.add(start, carried)
    }

    /// The values from before the loop that decide `formulas`. Lanes that agree on them agree in every iteration.
    pub fn roots(&self, store: &mut Store, formulas: impl IntoIterator<Item = Formula>) -> Inputs {
        let (mut pending, mut seen) = (Vec::from_iter(formulas), FxHashSet::default());
        let mut roots = Inputs::new();
        while let Some(formula) = pending.pop() {
            if !seen.insert(formula.node) {
                continue;
            }
            let node = &store[formula];
            if seen.len() > LONGEST_SEARCH || node.kind == Kind::Thread {
                return Inputs::from_iter([store.leaf(Kind::Thread)]);
            }
            match self.all.get(&formula.node) {
                Some(recurrence) => pending.extend([recurrence.first, recurrence.next]),
                None if node.scope >= self.scope => pending.extend(&node.inputs),
                None if node.varies => roots.push(Formula::of(formula.node)),
                None => {}
            }
        }
        roots
    }
}
