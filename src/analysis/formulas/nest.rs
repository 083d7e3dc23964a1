//! An order of the blocks in which each loop's lie together, behind its header.

use super::formula::Scope;
use crate::ir::flow::{Graph, Loops};

/// Closing a loop revisits all that is in it, so the time grows with the depth.
const DEEPEST_NEST: usize = 24;

pub struct Nest {
    /// The reachable blocks. Each comes after its predecessors, except for the ends of its own loop.
    pub order: Vec<usize>,
    /// The innermost loop of each block.
    pub scopes: Vec<Scope>,
}

impl Nest {
    pub fn new(graph: &Graph, loops: &Loops) -> Option<Nest> {
        let mut scopes = vec![Scope::default(); graph.block_count()];
        let mut keyed = Vec::new();
        for block in (0..graph.block_count()).filter(|&block| graph.is_reachable(block)) {
            let headers = loops.around(block).map(|around| around.header).take(DEEPEST_NEST + 1);
            let mut path: Vec<usize> = std::iter::once(block).chain(headers).collect();
            if let Some(&header) = path.get(1) {
                let depth = Some(path.len() - 1).filter(|&depth| depth <= DEEPEST_NEST)?;
                scopes[block] =
                    Scope { depth: depth as u8, start: graph.steps(header).start as u32 };
            }
            path.reverse();
            path.iter_mut().for_each(|block| *block = graph.rank(*block));
            keyed.push((path, block));
        }
        keyed.sort_unstable();
        Some(Nest { order: keyed.into_iter().map(|(_, block)| block).collect(), scopes })
    }
}
