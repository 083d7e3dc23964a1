//! Dominators and their frontiers, by the iteration of Cooper, Harvey and Kennedy.

use super::{Graph, Lists};

/// Counts steps, so that a graph built to be slow costs a silent analysis and not a hang.
pub(super) struct Budget(pub usize);

impl Budget {
    pub(super) fn spend(&mut self, steps: usize) -> Option<()> {
        self.0 = self.0.checked_sub(steps)?;
        Some(())
    }
}

/// Over the graph's blocks and one more, the root, which leads to every entry.
pub(super) struct Dominators {
    pub children: Lists<u32>,
    pub frontiers: Lists<u32>,
}

impl Dominators {
    pub(super) fn new(graph: &Graph, budget: &mut Budget) -> Option<Dominators> {
        const UNKNOWN: usize = usize::MAX;
        let root = graph.block_count();
        let rank = |block: usize| if block == root { 0 } else { graph.ranks[block] + 1 };
        let predecessors = |block: usize| {
            let from_root = graph.entries.binary_search(&(block as u32)).is_ok().then_some(root);
            graph
                .predecessors(block)
                .filter(|&previous| graph.is_reachable(previous))
                .chain(from_root)
        };

        let mut parents = vec![UNKNOWN; root + 1];
        parents[root] = root;
        let mut is_changed = true;
        while std::mem::take(&mut is_changed) {
            for block in graph.order.iter().map(|&block| block as usize) {
                // From the last backwards, so that a thousand exits to one label climb the tree once.
                let mut known: Vec<usize> =
                    predecessors(block).filter(|&previous| parents[previous] != UNKNOWN).collect();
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

        let mut frontiers = Vec::new();
        let mut last_added = vec![UNKNOWN; root + 1];
        for block in graph.order.iter().map(|&block| block as usize) {
            for mut runner in predecessors(block) {
                while runner != parents[block]
                    && std::mem::replace(&mut last_added[runner], block) != block
                {
                    budget.spend(1)?;
                    frontiers.push((runner as u32, block as u32));
                    runner = parents[runner];
                }
            }
        }
        Some(Dominators {
            children: Lists::from_pairs(
                root + 1,
                graph.order.iter().map(|&block| (parents[block as usize] as u32, block)),
            ),
            frontiers: Lists::from_pairs(root + 1, frontiers.iter().copied()),
        })
    }
}
