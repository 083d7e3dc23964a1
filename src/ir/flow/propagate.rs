//! Carries facts about values, such as what they point to, to a fixed point.

use rustc_hash::FxHashMap;

use super::{RegisterId, Values};
use crate::model::poll_cancellation;

/// Loops need a pass for each level of nesting and of the facts' precision.
const MAX_PASSES: usize = 40;

pub trait Domain {
    type Fact: Copy + PartialEq;

    /// The fact that says nothing.
    const UNKNOWN: Self::Fact;

    /// `None` for a register that holds nothing on entry.
    fn on_entry(&self, register: RegisterId) -> Option<Self::Fact>;

    /// What holds of a value that may be either.
    fn join(&self, left: Self::Fact, right: Self::Fact) -> Self::Fact;

    /// What `instruction` writes to `register`. `None` while an input that it needs has no fact yet.
    fn written(
        &self,
        instruction: usize,
        register: RegisterId,
        reads: Reads<Self::Fact>,
    ) -> Option<Self::Fact>;
}

pub struct Facts<'a, F> {
    values: &'a Values<'a>,
    facts: Vec<Option<F>>,
    /// What each partial write gives when it takes effect.
    effective: FxHashMap<usize, Option<F>>,
}

/// The facts about what one instruction reads.
#[derive(Clone, Copy)]
pub struct Reads<'a, F> {
    facts: &'a Facts<'a, F>,
    instruction: usize,
}

impl<F: Copy + PartialEq> Reads<'_, F> {
    pub fn get(self, register: RegisterId) -> Option<F> {
        let values = self.facts.values;
        let read = values
            .accesses
            .reads
            .range(self.instruction)
            .find(|&read| values.accesses.reads.items[read] == register)?;
        self.facts.seen_by(self.instruction, true, values.of_read[read])
    }
}

impl<'a, F: Copy + PartialEq> Facts<'a, F> {
    pub fn new<D: Domain<Fact = F>>(values: &'a Values<'a>, domain: &D) -> Facts<'a, F> {
        let mut facts = Facts {
            values,
            effective: FxHashMap::default(),
            facts: vec![None; values.merge_value(values.merges.items.len())],
        };
        for (register, value) in values.entry_values().enumerate() {
            facts.facts[value] = domain.on_entry(register as RegisterId);
        }
        let has_loop = values.graph.has_loop();
        for _ in 0..MAX_PASSES {
            poll_cancellation();
            if !facts.pass(domain) || !has_loop {
                return facts;
            }
        }
        facts.facts.fill(Some(D::UNKNOWN));
        facts.effective.clear();
        facts
    }

    /// Knows nothing of any register, at next to no cost.
    pub fn none(values: &'a Values<'a>) -> Facts<'a, F> {
        Facts { values, effective: FxHashMap::default(), facts: Vec::new() }
    }

    pub fn reads(&'a self, instruction: usize) -> Reads<'a, F> {
        Reads { facts: self, instruction }
    }

    /// What `instruction` writes to `register`, when it runs.
    pub fn after(&self, instruction: usize, register: RegisterId) -> Option<F> {
        let writes = &self.values.accesses.writes;
        self.in_effect(
            writes.range(instruction).find(|&write| writes.items[write].register == register)?,
        )
    }

    fn in_effect(&self, write: usize) -> Option<F> {
        self.effective.get(&write).copied().unwrap_or(*self.facts.get(write)?)
    }

    /// What is known of `value` when the guard of `instruction` is `holds`.
    fn seen_by(&self, instruction: usize, holds: bool, value: u32) -> Option<F> {
        match self.values.is_written_when(value, instruction, holds) {
            true => self.in_effect(value as usize),
            false => *self.facts.get(value as usize)?,
        }
    }

    /// Returns whether anything changed.
    fn pass<D: Domain<Fact = F>>(&mut self, domain: &D) -> bool {
        let values = self.values;
        let mut is_changed = false;
        let mut add = |known: &mut Option<F>, fact: Option<F>| {
            let Some(fact) = fact else { return };
            let joined = Some(known.map_or(fact, |old| domain.join(old, fact)));
            is_changed |= std::mem::replace(known, joined) != joined;
        };
        for &block in &values.graph.order {
            for merge in values.merges.range(block as usize) {
                for &input in values.merge_inputs.get(merge) {
                    let fact = self.facts[input as usize];
                    add(&mut self.facts[values.merge_value(merge)], fact);
                }
            }
            for instruction in values.graph.instructions(block as usize) {
                for index in values.accesses.writes.range(instruction) {
                    let write = values.accesses.writes.items[index];
                    let fact = domain.written(
                        instruction,
                        write.register,
                        Reads { facts: self, instruction },
                    );
                    add(&mut self.facts[index], fact);
                    if write.is_partial {
                        add(self.effective.entry(index).or_default(), fact);
                        let kept = self.seen_by(instruction, false, values.replaced[index]);
                        add(&mut self.facts[index], kept);
                    }
                }
            }
        }
        is_changed
    }
}
