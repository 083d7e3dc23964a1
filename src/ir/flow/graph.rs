//! The control-flow graph.

use std::ops::Range;

use super::lists::Lists;

/// Collects the places where control does not run straight on. Indexes past the last step mean the exit.
pub struct GraphBuilder {
    stops: Vec<bool>,
    jumps: Vec<(u32, u32)>,
    entries: Vec<u32>,
    exits: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct Graph {
    /// Each block's first step, then the number of steps.
    starts: Vec<u32>,
    successors: Lists<u32>,
    predecessors: Lists<u32>,
    pub(super) entries: Vec<u32>,
    /// The blocks in which the function may end. A guarded exit does not end its block.
    exits: Vec<u32>,
    /// The reachable blocks in reverse postorder: each before its successors, loops aside.
    pub(super) order: Vec<u32>,
    /// Each block's place in `order`, or `UNREACHABLE`.
    pub(super) ranks: Vec<u32>,
}

const UNREACHABLE: u32 = u32::MAX;

impl GraphBuilder {
    pub fn new(step_count: usize) -> GraphBuilder {
        GraphBuilder {
            stops: vec![false; step_count],
            jumps: Vec::new(),
            entries: vec![0],
            exits: Vec::new(),
        }
    }

    /// `from` may go to `to`.
    pub fn jump(&mut self, from: usize, to: usize) {
        self.jumps.push((from as u32, to.min(self.stops.len()) as u32));
    }

    /// `step` never runs on into the next.
    pub fn stop(&mut self, step: usize) {
        self.stops[step] = true;
    }

    /// The function may end at `step`.
    pub fn exit(&mut self, step: usize) {
        self.exits.push(step as u32);
    }

    /// Control may also start at `step`, as at a callee inside a listing.
    pub fn entry(&mut self, step: usize) {
        self.entries.push(step.min(self.stops.len()) as u32);
    }

    /// For code with a jump whose target is unknown: it may lead to whatever nothing runs into.
    pub fn enter_after_every_stop(&mut self) {
        let stops = (1..).zip(&self.stops).filter(|&(_, &stops)| stops);
        self.entries.extend(stops.map(|(next, _)| next));
    }

    pub fn finish(self) -> Graph {
        let count = self.stops.len() as u32;
        let after_stops =
            (0..count).filter(|&index| self.stops[index as usize]).map(|index| index + 1);
        let around_jumps = self.jumps.iter().flat_map(|&(from, to)| [from + 1, to]);
        let mut starts: Vec<u32> = after_stops
            .chain(around_jumps)
            .chain(self.entries.iter().copied())
            .chain([count])
            .collect();
        starts.sort_unstable();
        starts.dedup();

        let blocks = starts.len() as u32 - 1;
        let block_of = |step: u32| starts.partition_point(|&start| start <= step) as u32 - 1;
        let runs_on = (1..blocks).filter(|&block| !self.stops[starts[block as usize] as usize - 1]);
        let jumps = self
            .jumps
            .iter()
            .filter(|&&(_, to)| to < count)
            .map(|&(from, to)| (block_of(from), block_of(to)));
        let mut edges: Vec<(u32, u32)> =
            runs_on.map(|block| (block - 1, block)).chain(jumps).collect();
        edges.sort_unstable();
        edges.dedup();
        let mut entries: Vec<u32> = self
            .entries
            .iter()
            .filter(|&&entry| entry < count)
            .map(|&entry| block_of(entry))
            .collect();
        entries.sort_unstable();
        entries.dedup();
        let past_end = self.jumps.iter().filter(|&&(_, to)| to == count).map(|&(from, _)| from);
        let runs_out = count.checked_sub(1).filter(|&last| !self.stops[last as usize]);
        let mut exits: Vec<u32> =
            self.exits.iter().copied().chain(past_end).chain(runs_out).map(block_of).collect();
        exits.sort_unstable();
        exits.dedup();

        let mut graph = Graph {
            successors: Lists::from_pairs(blocks as usize, edges.iter().copied()),
            predecessors: Lists::from_pairs(
                blocks as usize,
                edges.iter().map(|&(from, to)| (to, from)),
            ),
            ranks: vec![UNREACHABLE; blocks as usize],
            order: Vec::new(),
            entries,
            exits,
            starts,
        };
        graph.order_blocks();
        graph
    }
}

impl Graph {
    /// The same blocks, counted in smaller steps. `first_step` gives the first for each of the present ones.
    pub fn refined(&self, first_step: impl Fn(usize) -> usize) -> Graph {
        let starts = self.starts.iter().map(|&start| first_step(start as usize) as u32).collect();
        Graph { starts, ..self.clone() }
    }

    /// The same blocks with every edge turned round, so that control starts at the exits.
    pub fn reversed(&self) -> Graph {
        let mut graph = Graph {
            starts: self.starts.clone(),
            successors: self.predecessors.clone(),
            predecessors: self.successors.clone(),
            entries: self.exits.clone(),
            exits: self.entries.clone(),
            order: Vec::new(),
            ranks: vec![UNREACHABLE; self.block_count()],
        };
        graph.order_blocks();
        graph
    }

    pub fn block_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn steps(&self, block: usize) -> Range<usize> {
        self.starts[block] as usize..self.starts[block + 1] as usize
    }

    pub fn block_of(&self, step: usize) -> usize {
        self.starts.partition_point(|&start| start as usize <= step) - 1
    }

    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.successors.get(block).iter().map(|&next| next as usize)
    }

    pub fn predecessors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.predecessors.get(block).iter().map(|&previous| previous as usize)
    }

    pub fn is_reachable(&self, block: usize) -> bool {
        self.ranks[block] != UNREACHABLE
    }

    /// A reachable block's rank is less than its successors', except along an edge that closes a cycle.
    pub fn rank(&self, block: usize) -> usize {
        self.ranks[block] as usize
    }

    pub(super) fn has_loop(&self) -> bool {
        self.order.iter().any(|&block| {
            self.successors(block as usize)
                .any(|next| self.ranks[next] <= self.ranks[block as usize])
        })
    }

    fn order_blocks(&mut self) {
        let mut is_seen = vec![false; self.block_count()];
        for &entry in self.entries.iter().rev() {
            if std::mem::replace(&mut is_seen[entry as usize], true) {
                continue;
            }
            let mut stack = vec![(entry, self.successors.range(entry as usize))];
            while let Some((block, edges)) = stack.last_mut() {
                match edges.next_back().map(|edge| self.successors.items[edge]) {
                    Some(next) if std::mem::replace(&mut is_seen[next as usize], true) => {}
                    Some(next) => stack.push((next, self.successors.range(next as usize))),
                    None => {
                        self.order.push(*block);
                        stack.pop();
                    }
                }
            }
        }
        self.order.reverse();
        self.order
            .iter()
            .enumerate()
            .for_each(|(rank, &block)| self.ranks[block as usize] = rank as u32);
    }
}
