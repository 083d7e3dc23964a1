//! Natural loops, and how they nest.
//!
//! A back edge goes to a block that dominates its start. That block is a loop's header, and the loop
//! is every block that reaches such an edge without passing the header. A cycle that can be entered
//! at two places has no header, and is no loop here.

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
    parent: Option<u32>,
}

impl Loops {
    pub fn new(graph: &Graph, dominators: &Dominators) -> Loops {
        let dominated = dominators.ranges();
        let mut found = Loops { loops: Vec::new(), innermost: vec![None; graph.block_count()] };
        // For each loop, one that holds it and is nearer to the outermost so far.
        let mut shortcuts: Vec<u32> = Vec::new();
        for header in graph.order.iter().rev().map(|&block| block as usize) {
            let is_latch = |&block: &usize| dominated[header].contains(&dominated[block].start);
            let mut pending: Vec<usize> = graph.predecessors(header).filter(is_latch).collect();
            if pending.is_empty() {
                continue;
            }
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
            found.loops.push(Loop { header, size, parent: None });
        }
        found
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
