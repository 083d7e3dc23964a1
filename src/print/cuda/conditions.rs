//! Joins branches that only test, and share a way out, into one with `&&` or `||`.

use std::ops::Range;

use super::tree::Condition;
use crate::print::program::{Edge, End, Schedule};
use crate::print::subject::Subject;

const MOST_TESTS: usize = 8;

/// How a block ends, once branches are joined.
#[derive(Clone, Default)]
pub(super) struct Fork {
    /// For a branch, when it takes the first edge.
    pub condition: Option<Condition>,
    pub edges: Vec<Edge>,
    tests: usize,
}

/// The forks of a routine's blocks, counted from its first. A block that cannot be reached, or that
/// is joined to another, has no edges.
pub(super) struct Forks {
    pub of_blocks: Vec<Fork>,
    /// For each block, the one that it was joined to, or else itself.
    pub hosts: Vec<usize>,
    /// How many edges lead to each block from earlier ones.
    pub entries: Vec<u32>,
    /// Whether an edge leads back to each block.
    pub is_revisited: Vec<bool>,
}

impl Forks {
    pub fn new(subject: &Subject, schedule: &Schedule, range: Range<usize>) -> Forks {
        let (blocks, first) = (&subject.program.blocks[range.clone()], range.start);
        let mut forks = Forks {
            of_blocks: vec![Fork::default(); blocks.len()],
            hosts: range.collect(),
            entries: vec![0; blocks.len()],
            is_revisited: vec![false; blocks.len()],
        };
        for (index, block) in blocks.iter().enumerate().filter(|(_, block)| block.is_reachable) {
            let condition = if let End::Branch(it) = block.end {
                Some(Condition::Is(it, true, block.ended_by))
            } else {
                None
            };
            forks.of_blocks[index] = Fork { condition, edges: block.edges.clone(), tests: 1 };
            for next in block.edges.iter().map(|edge| edge.target - first) {
                forks.entries[next] += u32::from(next > index);
                forks.is_revisited[next] |= next <= index;
            }
        }
        let innermost = |index: usize| subject.shape.loops_around(first + index).next();
        for index in (0..blocks.len()).rev() {
            let only_tests = |forks: &Forks, next: usize| {
                (next > index
                    && forks.entries[next] == 1
                    && !forks.is_revisited[next]
                    && innermost(next) == innermost(index))
                    && (schedule.items[first + next].is_empty() && blocks[next].merges.is_empty())
            };
            while [(0, 0), (0, 1), (1, 0), (1, 1)]
                .into_iter()
                .any(|sides| forks.join(index, first, sides, only_tests))
            {}
        }
        forks
    }

    /// Joins the block on one edge, if its own edge `shared` is the same as this block's other.
    fn join(
        &mut self,
        index: usize,
        first: usize,
        (side, shared): (usize, usize),
        only_tests: impl Fn(&Forks, usize) -> bool,
    ) -> bool {
        let own = &self.of_blocks[index];
        let Some(next) = own.condition.as_ref().map(|_| own.edges[side].target - first) else {
            return false;
        };
        let inner = &self.of_blocks[next];
        let (Some(outer_test), Some(inner_test)) = (&own.condition, &inner.condition) else {
            return false;
        };
        if inner.edges[shared] != own.edges[1 - side]
            || own.tests + inner.tests > MOST_TESTS
            || !only_tests(self, next)
        {
            return false;
        }
        let taking = |test: &Condition, side: usize| match if side == 0 {
            test.clone()
        } else {
            test.clone().negated()
        } {
            Condition::All(parts) => parts,
            other => vec![other],
        };
        let all = [taking(outer_test, side), taking(inner_test, 1 - shared)].concat();
        let (edges, tests) = (
            vec![inner.edges[1 - shared].clone(), inner.edges[shared].clone()],
            own.tests + inner.tests,
        );
        let common = edges[1].target - first;
        self.entries[common] -= u32::from(common > next);
        (self.of_blocks[index], self.of_blocks[next]) =
            (Fork { condition: Some(Condition::All(all)), edges, tests }, Fork::default());
        (self.hosts[next], self.entries[next]) = (first + index, 0);
        true
    }
}
