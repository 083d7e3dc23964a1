//! Dominators and their frontiers, by the iteration of Cooper, Harvey and Kennedy.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::graph::Graph;
use super::lists::Lists;

/// Counts steps, so that a graph built to be slow costs a silent analysis and not a hang.
pub(super) struct Budget(pub usize);

impl Budget {
    pub(super) fn for_size(size: usize) -> Budget {
        Budget(4_000_000 + 64 * size)
    }

    pub(super) fn spend(&mut self, steps: usize) -> Option<()> {
        self.0 = self.0.checked_sub(steps)?;
        Some(())
    }
}

/// A block dominates another if every path from an entry to the other passes through it. On the
/// reversed graph these are the post-dominators: every path to an exit passes through them.
///
/// The tree has one more node than the graph has blocks. That is the root, which leads to every entry.
pub struct Dominators {
    parents: Vec<usize>,
    pub(super) children: Lists<u32>,
}

const UNKNOWN: usize = usize::MAX;

/// The predecessors that can run, with the root for an entry.
fn predecessors(graph: &Graph, block: usize) -> impl Iterator<Item = usize> {
    let from_root =
        graph.entries.binary_search(&(block as u32)).is_ok().then_some(graph.block_count());
    graph.predecessors(block).filter(|&previous| graph.is_reachable(previous)).chain(from_root)
}

impl Dominators {
    /// The result is `None` for a graph so tangled that the work would grow with its square.
    pub fn new(graph: &Graph) -> Option<Dominators> {
        let budget = &mut Budget::for_size(graph.block_count());
        let root = graph.block_count();
        let rank = |block: usize| if block == root { 0 } else { graph.ranks[block] + 1 };

        let mut known = Vec::new();
        let mut parents = vec![UNKNOWN; root + 1];
        parents[root] = root;
        let mut is_changed = true;
        while std::mem::take(&mut is_changed) {
            for block in graph.order.iter().map(|&block| block as usize) {
                // Going from the last backwards lets a thousand jumps to one label climb the tree once.
                known.extend(
                    predecessors(graph, block).filter(|&previous| parents[previous] != UNKNOWN),
                );
                known.sort_unstable_by_key(|&previous| rank(previous));
                let mut common = known.pop()?;
                while let Some(mut other) = known.pop() {
                    while common != other {
                        budget.spend(1)?;
                        let deeper =
                            if rank(common) > rank(other) { &mut common } else { &mut other };
                        *deeper = parents[*deeper];
                    }
                }
                is_changed |= std::mem::replace(&mut parents[block], common) != common;
            }
        }

        let children = Lists::from_pairs(
            root + 1,
            graph.order.iter().map(|&block| (parents[block as usize] as u32, block)),
        );
        Some(Dominators { parents, children })
    }

    /// The nearest other block that dominates this one, if any does.
    pub fn immediate(&self, block: usize) -> Option<usize> {
        Some(self.parents[block]).filter(|&parent| parent < self.parents.len() - 1)
    }

    /// Whether `block` is one of the `steps` nearest blocks that dominate `other`.
    pub fn dominates_within(&self, block: usize, other: usize, steps: usize) -> bool {
        let upwards = std::iter::successors(self.immediate(other), |&own| self.immediate(own));
        upwards.take(steps).any(|above| above == block)
    }

    /// The nearest block that dominates all of `blocks`, which may be one of them.
    pub fn nearest_common(&self, mut blocks: impl Iterator<Item = usize>) -> Option<usize> {
        let upwards = |block| std::iter::successors(Some(block), |&own| self.immediate(own));
        let path: Vec<usize> = upwards(blocks.next()?).collect();
        let mut heights: FxHashMap<usize, usize> = path.iter().copied().zip(0..).collect();
        let mut highest = 0;
        for block in blocks {
            let height = upwards(block).find_map(|own| heights.get(&own).copied())?;
            // Noting where each way leads keeps a switch with many cases linear.
            let way: Vec<usize> =
                upwards(block).take_while(|own| !heights.contains_key(own)).collect();
            heights.extend(way.into_iter().map(|own| (own, height)));
            highest = highest.max(height);
        }
        Some(path[highest])
    }

    /// For each block, those where its dominance ends.
    pub(super) fn frontiers(&self, graph: &Graph, budget: &mut Budget) -> Option<Lists<u32>> {
        let (mut frontiers, mut last_added) = (Vec::new(), vec![UNKNOWN; self.parents.len()]);
        for block in graph.order.iter().map(|&block| block as usize) {
            for mut runner in predecessors(graph, block) {
                while runner != self.parents[block]
                    && std::mem::replace(&mut last_added[runner], block) != block
                {
                    budget.spend(1)?;
                    frontiers.push((runner as u32, block as u32));
                    runner = self.parents[runner];
                }
            }
        }
        Some(Lists::from_pairs(self.parents.len(), frontiers.iter().copied()))
    }

    /// Numbers the tree, so that a block dominates exactly those whose first number lies in its range.
    pub(super) fn ranges(&self) -> Vec<Range<u32>> {
        let root = self.parents.len() - 1;
        let (mut ranges, mut next) = (vec![0..0; root + 1], 1);
        let mut stack = vec![(root, self.children.range(root))];
        while let Some((block, children)) = stack.last_mut() {
            match children.next().map(|child| self.children.items[child] as usize) {
                Some(child) => {
                    (ranges[child].start, next) = (next, next + 1);
                    stack.push((child, self.children.range(child)));
                }
                None => {
                    ranges[*block].end = next;
                    stack.pop();
                }
            }
        }
        ranges
    }
}
