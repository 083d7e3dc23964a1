//! Natural loops, and how they nest.
//!
//! A back edge goes to a block that dominates its start. That block is a loop's header, and the loop
//! is every block that reaches such an edge without passing the header. A cycle that can be entered
//! at two places has no header, and is no loop here.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::dominators::Dominators;
use super::graph::Graph;

pub struct Loops {
    /// A loop comes before those that hold it.
    loops: Vec<Loop>,
    /// For each block, the position of the smallest loop that holds it.
    innermost: Vec<Option<u32>>,
}

#[derive(Debug)]
pub struct Loop {
    pub header: usize,
    /// The steps in its blocks, with those of the loops inside it.
    pub size: usize,
    /// The blocks that its back edges start at, in order.
    pub latches: Vec<usize>,
    /// The position of the smallest loop that holds it.
    pub parent: Option<u32>,
}

impl Loops {
    pub fn new(graph: &Graph, dominators: &Dominators) -> Loops {
        let dominated = dominators.ranges();
        let mut found = Loops { loops: Vec::new(), innermost: vec![None; graph.block_count()] };
        // For each loop, one that holds it and is nearer to the outermost so far.
        let mut shortcuts: Vec<u32> = Vec::new();
        for header in graph.order.iter().rev().map(|&block| block as usize) {
            let is_latch = |&block: &usize| dominated[header].contains(&dominated[block].start);
            let latches: Vec<usize> = graph.predecessors(header).filter(is_latch).collect();
            if latches.is_empty() {
                continue;
            }
            let mut pending = latches.clone();
            let (own, mut size) = (found.loops.len() as u32, graph.steps(header).len());
            found.innermost[header] = Some(own);
            shortcuts.push(own);
            while let Some(block) = pending.pop() {
                let entered =
                    match found.innermost[block].map(|inner| outermost(&mut shortcuts, inner)) {
                        Some(inner) if inner == own => continue,
                        Some(inner) => {
                            shortcuts[inner as usize] = own;
                            let inner = &mut found.loops[inner as usize];
                            inner.parent = Some(own);
                            size += inner.size;
                            inner.header
                        }
                        None => {
                            found.innermost[block] = Some(own);
                            size += graph.steps(block).len();
                            block
                        }
                    };
                pending.extend(
                    graph.predecessors(entered).filter(|&previous| graph.is_reachable(previous)),
                );
            }
            found.loops.push(Loop { header, size, latches, parent: None });
        }
        found
    }

    /// A loop comes before those that hold it.
    pub fn all(&self) -> &[Loop] {
        &self.loops
    }

    /// The position of the smallest loop that holds a block.
    pub fn innermost(&self, block: usize) -> Option<usize> {
        self.innermost[block].map(|position| position as usize)
    }

    /// For each loop, the least weight of the blocks on a way round it.
    ///
    /// Every way from an entry to a latch passes the header, so one search from the entries serves all loops.
    pub fn shortest_rounds(&self, graph: &Graph, weight: impl Fn(usize) -> u64) -> Vec<u64> {
        let weights: Vec<u64> = (0..graph.block_count()).map(weight).collect();
        let mut before = vec![u64::MAX; graph.block_count()];
        let mut pending: BinaryHeap<_> =
            graph.entries.iter().map(|&entry| Reverse((0, entry as usize))).collect();
        while let Some(Reverse((distance, block))) = pending.pop() {
            if before[block] == u64::MAX {
                before[block] = distance;
                pending.extend(
                    graph.successors(block).map(|next| Reverse((distance + weights[block], next))),
                );
            }
        }
        let round = |found: &Loop| {
            let after = found.latches.iter().map(|&latch| before[latch] + weights[latch]);
            after.min().map_or(0, |least| least - before[found.header])
        };
        self.loops.iter().map(round).collect()
    }

    /// The loops that hold a block, from the smallest outwards.
    pub fn around(&self, block: usize) -> impl Iterator<Item = &Loop> {
        let at = |position: Option<u32>| Some(&self.loops[position? as usize]);
        std::iter::successors(at(self.innermost[block]), move |inner| at(inner.parent))
    }
}

/// Follows the shortcuts to their end, and shortens them on the way.
fn outermost(shortcuts: &mut [u32], mut position: u32) -> u32 {
    while shortcuts[position as usize] != position {
        shortcuts[position as usize] = shortcuts[shortcuts[position as usize] as usize];
        position = shortcuts[position as usize];
    }
    position
}
