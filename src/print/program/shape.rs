//! The dominators and loops of a program's blocks.

use super::code::Program;
use crate::ir::flow::{Dominators, GraphBuilder, Loops};

pub struct Shape {
    /// Each block's nearest dominator. A routine's first block is its own.
    parents: Vec<usize>,
    /// A further dominator, spaced so that climbing any distance takes logarithmic time.
    leaps: Vec<usize>,
    depths: Vec<u32>,
    loops: Loops,
}

impl Shape {
    /// The result is `None` for control flow that is too tangled to analyse.
    pub fn new(program: &Program) -> Option<Shape> {
        let mut graph = GraphBuilder::new(program.blocks.len());
        (0..program.blocks.len()).for_each(|block| graph.stop(block));
        program.routines.iter().for_each(|routine| graph.entry(routine.blocks.start));
        for (index, block) in program.reachable_blocks() {
            block.edges.iter().for_each(|edge| graph.jump(index, edge.target));
        }
        let graph = graph.finish();
        let dominators = Dominators::new(&graph)?;
        let loops = Loops::new(&graph, &dominators);
        let mut shape = Shape { parents: Vec::new(), leaps: Vec::new(), depths: Vec::new(), loops };
        for block in 0..program.blocks.len() {
            let (parent, leap, depth) = match dominators.immediate(block) {
                None => (block, block, 0),
                Some(parent) => {
                    let (leap, depths) = (shape.leaps[parent], &shape.depths);
                    let is_even =
                        depths[parent] - depths[leap] == depths[leap] - depths[shape.leaps[leap]];
                    (parent, if is_even { shape.leaps[leap] } else { parent }, depths[parent] + 1)
                }
            };
            shape.parents.push(parent);
            shape.leaps.push(leap);
            shape.depths.push(depth);
        }
        Some(shape)
    }

    pub fn dominator(&self, block: usize) -> usize {
        self.parents[block]
    }

    /// The nearest block that dominates both, which are of one routine.
    pub fn common_dominator(&self, mut one: usize, mut other: usize) -> usize {
        if self.depths[one] < self.depths[other] {
            (one, other) = (other, one);
        }
        while self.depths[one] > self.depths[other] {
            let leap = self.leaps[one];
            one = if self.depths[leap] >= self.depths[other] { leap } else { self.parents[one] };
        }
        while one != other && self.depths[one] > 0 {
            let steps =
                if self.leaps[one] == self.leaps[other] { &self.parents } else { &self.leaps };
            (one, other) = (steps[one], steps[other]);
        }
        one
    }

    /// The headers of the loops that hold a block, from the smallest outwards.
    pub fn loops_around(&self, block: usize) -> impl Iterator<Item = usize> {
        self.loops.around(block).map(|found| found.header)
    }
}
