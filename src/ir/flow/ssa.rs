//! Which writes reach each read, in static single assignment form.

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::accesses::{Accesses, RegisterId};
use super::dominators::{Budget, Dominators};
use super::graph::Graph;
use super::lists::Lists;
use crate::model::poll_cancellation;

/// Values are numbered: first the writes in order, then each register's value on entry, then the merges.
pub type Value = u32;

/// It stands in the place of a block for the way by which control starts.
pub(super) const FROM_ENTRY: u32 = u32::MAX;

pub struct Ssa {
    pub(super) graph: Graph,
    pub(super) accesses: Accesses,
    pub(super) of_read: Vec<Value>,
    /// What each write replaces.
    pub(super) replaced: Vec<Value>,
    /// The registers whose values meet at the start of each block.
    pub(super) merges: Lists<RegisterId>,
    pub(super) merge_inputs: Lists<Value>,
    /// For each block, those that lead to it, in the order of its merges' inputs.
    pub(super) ways: Lists<u32>,
    /// For a register that is written once and has no value on entry, that write.
    only_write: Vec<Option<Value>>,
    /// Reads of such registers that the write does not dominate, as (step, read).
    pub(super) doubtful_reads: Vec<(usize, usize)>,
    pub(super) is_initialized: Vec<bool>,
    /// Only some questions need these, so the first of them builds them.
    users: OnceLock<Users>,
}

/// The links of an [`Ssa`], turned round.
struct Users {
    /// For each value, the merges and partial writes that may equal it.
    values: Lists<Value>,
    /// For each value, the steps that read it and can run.
    steps: Lists<u32>,
}

impl Ssa {
    /// `is_initialized` says which registers hold something on entry. The result is `None` for
    /// control flow so tangled that the work would grow with the square of the body.
    pub fn new(
        graph: Graph,
        accesses: Accesses,
        is_initialized: impl Fn(RegisterId) -> bool,
    ) -> Option<Ssa> {
        poll_cancellation();
        let (reads, writes) = (&accesses.reads.items, &accesses.writes.items);
        let mut budget = Budget::for_size(reads.len() + writes.len() + graph.block_count());
        let dominators = Dominators::new(&graph)?;
        let frontiers = dominators.frontiers(&graph, &mut budget)?;
        let entry = |register: RegisterId| writes.len() as Value + register;
        let mut ssa = Ssa {
            of_read: reads.iter().map(|&register| entry(register)).collect(),
            replaced: writes.iter().map(|write| entry(write.register)).collect(),
            merges: Lists::default(),
            merge_inputs: Lists::default(),
            ways: Lists::default(),
            only_write: Vec::new(),
            doubtful_reads: Vec::new(),
            is_initialized: (0..accesses.register_count as RegisterId)
                .map(is_initialized)
                .collect(),
            users: OnceLock::new(),
            graph,
            accesses,
        };
        ssa.place_merges(&frontiers, &mut budget)?;
        poll_cancellation();
        ssa.link(&dominators, &mut budget)?;
        Some(ssa)
    }

    pub fn is_reachable(&self, step: usize) -> bool {
        self.graph.is_reachable(self.graph.block_of(step))
    }

    pub fn writes(&self, step: usize, register: RegisterId) -> bool {
        self.accesses.writes(step).iter().any(|write| write.register == register)
    }

    pub(super) fn entry_values(&self) -> Range<usize> {
        self.replaced.len()..self.replaced.len() + self.accesses.register_count
    }

    pub fn merge_value(&self, merge: usize) -> usize {
        self.entry_values().end + merge
    }

    /// Most of a compiler's registers are written once, or live within a block, and need no merge.
    fn place_merges(&mut self, frontiers: &Lists<u32>, budget: &mut Budget) -> Option<()> {
        let (graph, accesses) = (&self.graph, &self.accesses);
        let mut written_in = vec![u32::MAX; accesses.register_count];
        let mut crosses_blocks = vec![false; accesses.register_count];
        let mut write_counts = vec![0u32; accesses.register_count];
        let mut write_blocks = Vec::new();
        self.only_write = vec![None; accesses.register_count];
        for &block in &graph.order {
            for step in graph.steps(block as usize) {
                for &register in accesses.reads(step) {
                    crosses_blocks[register as usize] |= written_in[register as usize] != block;
                }
                for index in accesses.writes.range(step) {
                    let write = accesses.writes.items[index];
                    let register = write.register as usize;
                    if std::mem::replace(&mut written_in[register], block) != block {
                        crosses_blocks[register] |= write.is_partial;
                        write_blocks.push((write.register, block));
                    }
                    write_counts[register] += 1;
                    self.only_write[register] = (write_counts[register] == 1
                        && !self.is_initialized[register])
                        .then_some(index as Value);
                }
            }
        }

        write_blocks.retain(|&(register, _)| {
            crosses_blocks[register as usize] && self.only_write[register as usize].is_none()
        });
        write_blocks.sort_unstable();
        let mut merges = Vec::new();
        let mut last_merged = vec![RegisterId::MAX; graph.block_count()];
        let mut pending = Vec::new();
        for (register, block) in write_blocks {
            pending.push(block);
            while let Some(block) = pending.pop() {
                budget.spend(frontiers.get(block as usize).len())?;
                for &frontier in frontiers.get(block as usize) {
                    if std::mem::replace(&mut last_merged[frontier as usize], register) != register
                    {
                        merges.push((frontier, register));
                        pending.push(frontier);
                    }
                }
            }
        }
        self.merges = Lists::from_pairs(graph.block_count(), merges.iter().copied());
        Some(())
    }

    /// Walks the dominator tree with each register's current value.
    fn link(&mut self, dominators: &Dominators, budget: &mut Budget) -> Option<()> {
        let root = self.graph.block_count();
        let mut current: Vec<Value> = self.entry_values().map(|value| value as Value).collect();
        let mut undo: Vec<(RegisterId, Value)> = Vec::new();
        let mut inputs: Vec<(u32, Value)> = Vec::new();
        let mut ways: Vec<(u32, u32)> = Vec::new();
        let mut feed = |ssa: &Self, from: u32, next: usize, current: &[Value]| {
            ways.push((next as u32, from));
            let merges = ssa.merges.range(next);
            budget.spend(merges.len())?;
            inputs.extend(
                merges.map(|merge| (merge as u32, current[ssa.merges.items[merge] as usize])),
            );
            Some(())
        };
        for &entry in &self.graph.entries {
            feed(self, FROM_ENTRY, entry as usize, &current)?;
        }
        let mut stack = vec![(dominators.children.range(root), 0)];
        while let Some((children, undo_length)) = stack.last_mut() {
            let Some(block) =
                children.next().map(|child| dominators.children.items[child] as usize)
            else {
                undo.drain(*undo_length..)
                    .rev()
                    .for_each(|(register, value)| current[register as usize] = value);
                stack.pop();
                continue;
            };
            stack.push((dominators.children.range(block), undo.len()));
            self.link_block(block, &mut current, &mut undo);
            for next in self.graph.successors(block) {
                feed(self, block as u32, next, &current)?;
            }
        }
        self.merge_inputs = Lists::from_pairs(self.merges.items.len(), inputs.iter().copied());
        self.ways = Lists::from_pairs(root, ways.iter().copied());
        self.doubtful_reads.sort_unstable();
        Some(())
    }

    fn link_block(
        &mut self,
        block: usize,
        current: &mut [Value],
        undo: &mut Vec<(RegisterId, Value)>,
    ) {
        for merge in self.merges.range(block) {
            let register = self.merges.items[merge];
            undo.push((
                register,
                std::mem::replace(
                    &mut current[register as usize],
                    self.merge_value(merge) as Value,
                ),
            ));
        }
        for step in self.graph.steps(block) {
            for read in self.accesses.reads.range(step) {
                let register = self.accesses.reads.items[read] as usize;
                self.of_read[read] = self.only_write[register].unwrap_or(current[register]);
                if self.of_read[read] != current[register] {
                    self.doubtful_reads.push((step, read));
                }
            }
            for write in self.accesses.writes.range(step) {
                let register = self.accesses.writes.items[write].register;
                self.replaced[write] =
                    std::mem::replace(&mut current[register as usize], write as Value);
                undo.push((register, self.replaced[write]));
            }
        }
    }

    /// Returns the values that `value` may equal: a merge's inputs, or what a partial write replaces.
    fn sources(&self, value: usize) -> &[Value] {
        match value.checked_sub(self.entry_values().end) {
            Some(merge) => self.merge_inputs.get(merge),
            None if self.accesses.writes.items.get(value).is_some_and(|write| write.is_partial) => {
                &self.replaced[value..=value]
            }
            None => &[],
        }
    }

    pub fn value_count(&self) -> usize {
        self.merge_value(self.merges.items.len())
    }

    /// For each value, the merges and partial writes that may equal it.
    fn shown_through(&self) -> Lists<Value> {
        let edges = (0..self.value_count()).flat_map(|value| {
            self.sources(value).iter().map(move |&source| (source, value as Value))
        });
        Lists::from_pairs(self.value_count(), edges)
    }

    /// Marks `seeds`, and every value that may equal one of them.
    fn spread(&self, seeds: impl Iterator<Item = usize>) -> Vec<bool> {
        let (users, mut is_marked) = (self.shown_through(), vec![false; self.value_count()]);
        let mut pending: Vec<usize> = seeds.collect();
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut is_marked[value], true) {
                pending.extend(users.get(value).iter().map(|&user| user as usize));
            }
        }
        is_marked
    }

    fn step_of_write(&self, write: usize) -> usize {
        self.accesses.writes.ends.partition_point(|&end| end as usize <= write)
    }

    /// The value of a step's predicate, and whether it is negated.
    fn guard(&self, step: usize) -> Option<(Value, bool)> {
        let guards = &self.accesses.guards;
        let (_, predicate, is_negated) =
            guards[guards.binary_search_by_key(&(step as u32), |guard| guard.0).ok()?];
        let read = self
            .accesses
            .reads
            .range(step)
            .find(|&read| self.accesses.reads.items[read] == predicate)?;
        Some((self.of_read[read], is_negated))
    }

    /// Whether `value` is a guarded write that has taken effect whenever the guard of `step` is `holds`.
    /// Compilers turn a short `if` into a run of steps under one guard.
    pub fn is_written_when(&self, value: Value, step: usize, holds: bool) -> bool {
        let is_partial =
            self.accesses.writes.items.get(value as usize).is_some_and(|write| write.is_partial);
        let wanted = is_partial.then(|| self.guard(step)).flatten();
        wanted.is_some_and(|(predicate, is_negated)| {
            self.guard(self.step_of_write(value as usize)) == Some((predicate, is_negated == holds))
        })
    }

    fn reachable_reads(&self) -> impl Iterator<Item = (usize, usize)> {
        let blocks = (0..self.graph.block_count()).filter(|&block| self.graph.is_reachable(block));
        let steps = blocks.flat_map(|block| self.graph.steps(block));
        steps.flat_map(|step| self.accesses.reads.range(step).map(move |read| (step, read)))
    }

    /// The steps whose write of `register` can reach its read by `step`, in order.
    pub fn writes_reaching(&self, step: usize, register: RegisterId) -> Vec<usize> {
        let reads = self
            .accesses
            .reads
            .range(step)
            .filter(|&read| self.accesses.reads.items[read] == register);
        let mut pending: Vec<Value> = reads.map(|read| self.of_read[read]).collect();
        if let Some(&value) =
            pending.first().filter(|&&value| self.is_written_when(value, step, true))
        {
            return vec![self.step_of_write(value as usize)];
        }
        let mut seen = FxHashSet::default();
        let mut writers = Vec::new();
        while let Some(value) = pending.pop() {
            if seen.insert(value) {
                writers.extend(
                    ((value as usize) < self.replaced.len())
                        .then(|| self.step_of_write(value as usize)),
                );
                pending.extend(self.sources(value as usize));
            }
        }
        writers.sort_unstable();
        writers.dedup();
        writers
    }

    /// The steps that can read what `steps` write to `register`, in order.
    pub fn reads_fed_by(&self, steps: &[usize], register: RegisterId) -> Vec<usize> {
        let users = self.users.get_or_init(|| {
            let reads: Vec<_> = self
                .reachable_reads()
                .map(|(step, read)| (self.of_read[read], step as u32))
                .collect();
            Users {
                values: self.shown_through(),
                steps: Lists::from_pairs(self.value_count(), reads.iter().copied()),
            }
        });
        let writes = steps.iter().flat_map(|&step| self.accesses.writes.range(step));
        let own: FxHashSet<Value> = writes
            .filter(|&write| self.accesses.writes.items[write].register == register)
            .map(|write| write as Value)
            .collect();
        let (mut pending, mut seen, mut readers) =
            (Vec::from_iter(own.iter().copied()), own.clone(), Vec::new());
        while let Some(value) = pending.pop() {
            // A read under the guard of a later write sees only that write.
            let sees_it =
                |&step: &usize| own.contains(&value) || !self.is_written_when(value, step, true);
            readers.extend(
                users.steps.get(value as usize).iter().map(|&step| step as usize).filter(sees_it),
            );
            pending
                .extend(users.values.get(value as usize).iter().filter(|&&user| seen.insert(user)));
        }
        readers.sort_unstable();
        readers.dedup();
        readers
    }

    /// The reachable reads that no write reaches on any path, as (step, register), in order.
    pub fn unwritten_reads(&self) -> Vec<(usize, RegisterId)> {
        let entries = self.entry_values();
        let is_plain = |value: usize| {
            value < entries.start
                || (value < entries.end && self.is_initialized[value - entries.start])
        };
        let is_written = match self.merges.items.is_empty() {
            true => Vec::new(),
            false => self.spread((0..entries.end).filter(|&value| is_plain(value))),
        };
        let is_unwritten =
            |value: usize| !is_plain(value) && !is_written.get(value).copied().unwrap_or(false);
        let mut reads: Vec<_> = self
            .reachable_reads()
            .filter(|&(_, read)| is_unwritten(self.of_read[read] as usize))
            .collect();

        let mut budget = Budget(1_000_000);
        let is_too_early = |&(step, read): &(usize, usize)| {
            self.leads_to(self.step_of_write(self.of_read[read] as usize), step, &mut budget)
                == Some(false)
        };
        reads.extend(self.doubtful_reads.iter().copied().filter(is_too_early));
        reads.sort_unstable();
        reads.into_iter().map(|(step, read)| (step, self.accesses.reads.items[read])).collect()
    }

    /// Whether a path that leaves the block of `from` comes to the block of `to`.
    fn leads_to(&self, from: usize, to: usize, budget: &mut Budget) -> Option<bool> {
        let goal = self.graph.block_of(to);
        let mut seen = FxHashSet::default();
        let mut pending = std::collections::VecDeque::from([self.graph.block_of(from)]);
        while let Some(block) = pending.pop_front() {
            for next in self.graph.successors(block) {
                budget.spend(1)?;
                if next == goal {
                    return Some(true);
                }
                pending.extend(seen.insert(next).then_some(next));
            }
        }
        Some(false)
    }
}
