//! Carries facts about values, such as what they point to, to a fixed point.

use rustc_hash::FxHashMap;

use super::accesses::RegisterId;
use super::ssa::Ssa;
use crate::model::poll_cancellation;

/// Loops need a pass for each level of nesting and of the facts' precision.
const MAX_PASSES: usize = 40;

pub trait Domain {
    type Fact: Copy + PartialEq;

    /// The fact that every value gets if the passes do not settle.
    const GIVEN_UP: Self::Fact;

    /// The fact about a register that holds something when the function starts.
    const ON_ENTRY: Self::Fact;

    /// What holds of a value that may be either.
    fn join(&self, left: Self::Fact, right: Self::Fact) -> Self::Fact;

    /// What `step` writes to `register`. `None` while an input that it needs has no fact yet.
    fn written(
        &self,
        step: usize,
        register: RegisterId,
        reads: Reads<Self::Fact>,
    ) -> Option<Self::Fact>;
}

/// A fact for each value of an [`Ssa`].
pub struct Facts<F> {
    /// It has the writes and then the merges. The values on entry, which are as many again, share one fact.
    facts: Vec<Option<F>>,
    on_entry: F,
    /// What each partial write gives when it takes effect.
    effective: FxHashMap<usize, Option<F>>,
}

/// The facts about what one step reads.
#[derive(Clone, Copy)]
pub struct Reads<'a, F> {
    ssa: &'a Ssa,
    facts: &'a Facts<F>,
    step: usize,
}

impl<F: Copy + PartialEq> Reads<'_, F> {
    pub fn get(self, register: RegisterId) -> Option<F> {
        let reads = &self.ssa.accesses.reads;
        let read = reads.range(self.step).find(|&read| reads.items[read] == register)?;
        self.facts.seen_by(self.ssa, self.step, true, self.ssa.of_read[read])
    }
}

impl<F: Copy + PartialEq> Facts<F> {
    pub fn new<D: Domain<Fact = F>>(ssa: &Ssa, domain: &D) -> Facts<F> {
        let mut facts = Facts {
            facts: vec![None; ssa.replaced.len() + ssa.merges.items.len()],
            on_entry: D::ON_ENTRY,
            effective: FxHashMap::default(),
        };
        let has_loop = ssa.graph.has_loop();
        for _ in 0..MAX_PASSES {
            poll_cancellation();
            if !facts.pass(ssa, domain) || !has_loop {
                return facts;
            }
        }
        facts.facts.fill(Some(D::GIVEN_UP));
        facts.on_entry = D::GIVEN_UP;
        facts.effective.clear();
        facts
    }

    pub fn reads<'a>(&'a self, ssa: &'a Ssa, step: usize) -> Reads<'a, F> {
        Reads { ssa, facts: self, step }
    }

    /// What `step` writes to `register`, when it runs.
    pub fn written(&self, ssa: &Ssa, step: usize, register: RegisterId) -> Option<F> {
        let writes = &ssa.accesses.writes;
        self.in_effect(writes.range(step).find(|&write| writes.items[write].register == register)?)
    }

    fn in_effect(&self, write: usize) -> Option<F> {
        self.effective.get(&write).copied().unwrap_or(self.facts[write])
    }

    fn of_value(&self, ssa: &Ssa, value: usize) -> Option<F> {
        let entries = ssa.entry_values();
        match value.checked_sub(entries.start) {
            None => self.facts[value],
            Some(_) if value >= entries.end => self.facts[value - entries.len()],
            Some(register) => ssa.is_initialized[register].then_some(self.on_entry),
        }
    }

    /// What is known of `value` when the guard of `step` is `holds`.
    fn seen_by(&self, ssa: &Ssa, step: usize, holds: bool, value: u32) -> Option<F> {
        match ssa.is_written_when(value, step, holds) {
            true => self.in_effect(value as usize),
            false => self.of_value(ssa, value as usize),
        }
    }

    /// Returns whether anything changed.
    fn pass<D: Domain<Fact = F>>(&mut self, ssa: &Ssa, domain: &D) -> bool {
        let mut is_changed = false;
        let mut add = |known: &mut Option<F>, fact: Option<F>| {
            let Some(fact) = fact else { return };
            let joined = Some(known.map_or(fact, |old| domain.join(old, fact)));
            is_changed |= std::mem::replace(known, joined) != joined;
        };
        for &block in &ssa.graph.order {
            for merge in ssa.merges.range(block as usize) {
                for &input in ssa.merge_inputs.get(merge) {
                    let fact = self.of_value(ssa, input as usize);
                    add(&mut self.facts[ssa.replaced.len() + merge], fact);
                }
            }
            for step in ssa.graph.steps(block as usize) {
                for index in ssa.accesses.writes.range(step) {
                    let write = ssa.accesses.writes.items[index];
                    let fact = domain.written(step, write.register, self.reads(ssa, step));
                    add(&mut self.facts[index], fact);
                    if write.is_partial {
                        add(self.effective.entry(index).or_default(), fact);
                        let kept = self.seen_by(ssa, step, false, ssa.replaced[index]);
                        add(&mut self.facts[index], kept);
                    }
                }
            }
        }
        is_changed
    }
}
