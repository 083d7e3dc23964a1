//! Nests a routine's blocks by their dominators. Every jump is still a `goto` here.
//!
//! A block with one way in is written where that way leads. Any other **follows** its nearest
//! dominator, or the outermost loop that holds the dominator and not the block, under a label.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::conditions::Forks;
use super::tree::{Label, Statement};
use crate::print::program::{Edge, End, Schedule, Variables};
use crate::print::subject::Subject;

/// Deeper nesting is refused, since printing it recurses.
const DEEPEST: usize = 120;

#[derive(Clone, Default)]
struct Placement {
    is_labelled: bool,
    /// The labelled blocks that come after this block's own statements, and those after its loop.
    followers: Vec<usize>,
    loop_followers: Vec<usize>,
    /// How many statements it and the blocks that it dominates have.
    weight: usize,
}

enum Work {
    Labelled(usize),
    Block(usize),
    /// A block without the loop that it heads.
    Body(usize),
}

pub(super) struct Nester<'a> {
    subject: &'a Subject<'a>,
    schedule: &'a Schedule,
    variables: &'a Variables,
    first: usize,
    forks: Forks,
    placements: Vec<Placement>,
    /// The labels that a jump leads back to although they head no loop. Only `goto` can say that.
    pub irreducible: FxHashSet<Label>,
}

impl<'a> Nester<'a> {
    pub fn new(
        subject: &'a Subject<'a>,
        schedule: &'a Schedule,
        variables: &'a Variables,
        range: Range<usize>,
    ) -> Nester<'a> {
        let (forks, placements) =
            (Forks::new(subject, schedule, range.clone()), vec![Placement::default(); range.len()]);
        let mut nester = Nester {
            subject,
            schedule,
            variables,
            first: range.start,
            forks,
            placements,
            irreducible: FxHashSet::default(),
        };
        for from in range.clone() {
            let edges = &nester.forks.of_blocks[from - range.start].edges;
            let stray = edges
                .iter()
                .map(|edge| edge.target)
                .filter(|&to| to <= from && !nester.is_in_loop(from, to));
            nester.irreducible.extend(stray.map(Label::Before).collect::<Vec<_>>());
        }
        let written: Vec<usize> =
            range.filter(|&block| nester.forks.entries[block - nester.first] > 0).collect();
        for &block in written.iter().rev() {
            nester.at(block).weight += 1 + schedule.items[block].len();
            let (owner, weight) = (nester.owner(block), nester.at(block).weight);
            nester.at(owner).weight += weight;
        }
        nester.place(&written);
        nester
    }

    fn at(&mut self, block: usize) -> &mut Placement {
        &mut self.placements[block - self.first]
    }

    fn owner(&self, block: usize) -> usize {
        let hosts = std::iter::successors(Some(self.subject.shape.dominator(block)), |&own| {
            Some(self.forks.hosts[own - self.first]).filter(|&host| host != own)
        });
        hosts.last().unwrap_or(block)
    }

    fn is_in_loop(&self, block: usize, header: usize) -> bool {
        self.subject
            .shape
            .loops_around(block)
            .take_while(|&own| own >= header)
            .any(|own| own == header)
    }

    /// Whether a block does nothing but end the routine, so that each way into it can do so itself.
    fn only_leaves(&self, block: usize) -> bool {
        let own = &self.subject.program.blocks[block];
        own.edges.is_empty() && own.merges.is_empty() && self.schedule.items[block].is_empty()
    }

    /// The header of the outermost loop that holds a block's owner and not the block.
    fn loop_left_for(&self, block: usize) -> Option<usize> {
        self.subject
            .shape
            .loops_around(self.owner(block))
            .take_while(|&header| !self.is_in_loop(block, header))
            .last()
    }

    fn place(&mut self, written: &[usize]) {
        // For each loop, its heaviest way out, unless its ways out meet somewhere.
        let mut exits: Vec<Option<usize>> = vec![None; self.placements.len()];
        let mut has_meeting = vec![false; self.placements.len()];
        for &block in written.iter().filter(|&&block| !self.only_leaves(block)).collect::<Vec<_>>()
        {
            let is_shared = self.forks.entries[block - self.first] > 1
                || self.irreducible.contains(&Label::Before(block));
            self.at(block).is_labelled = is_shared;
            match (self.loop_left_for(block), is_shared) {
                (Some(header), true) => {
                    self.at(header).loop_followers.push(block);
                    has_meeting[header - self.first] = true;
                }
                (Some(header), false) => {
                    let weight = |own: usize| self.placements[own - self.first].weight;
                    let exit = &mut exits[header - self.first];
                    *exit = exit.filter(|&other| weight(other) > weight(block)).or(Some(block));
                }
                (None, true) => self.at(self.owner(block)).followers.push(block),
                (None, false) => {}
            }
        }
        for (from, fork) in (self.first..).zip(&self.forks.of_blocks) {
            for to in fork.edges.iter().map(|edge| edge.target).filter(|&to| !self.only_leaves(to))
            {
                let is_labelled = to <= from || self.placements[to - self.first].is_labelled;
                let left = self
                    .subject
                    .shape
                    .loops_around(from)
                    .take_while(|&header| !self.is_in_loop(to, header));
                left.last()
                    .filter(|_| is_labelled)
                    .into_iter()
                    .for_each(|header| has_meeting[header - self.first] = true);
            }
        }
        for (header, exit) in (self.first..).zip(exits) {
            if let Some(exit) = exit.filter(|_| !has_meeting[header - self.first]) {
                self.at(exit).is_labelled = true;
                self.at(header).loop_followers.push(exit);
            }
        }
    }

    /// The result is `None` if the statements nest too deeply.
    pub fn nest(&self) -> Option<Vec<Statement>> {
        self.sequence(Vec::new(), vec![Work::Block(self.first)], 0)
    }

    fn sequence(
        &self,
        mut list: Vec<Statement>,
        mut work: Vec<Work>,
        depth: usize,
    ) -> Option<Vec<Statement>> {
        (depth < DEEPEST).then_some(())?;
        let labelled = |blocks: &[usize]| {
            blocks.iter().rev().map(|&block| Work::Labelled(block)).collect::<Vec<_>>()
        };
        while let Some(next) = work.pop() {
            match next {
                Work::Labelled(block) => {
                    list.push(Statement::Label(Label::Before(block)));
                    work.push(Work::Block(block));
                }
                Work::Block(header) if self.is_in_loop(header, header) => {
                    work.extend(labelled(&self.placements[header - self.first].loop_followers));
                    let mut body =
                        self.sequence(Vec::new(), vec![Work::Body(header)], depth + 1)?;
                    body.push(Statement::Label(Label::Repeat(header)));
                    list.push(Statement::Loop { header, body });
                }
                Work::Block(block) | Work::Body(block) => {
                    list.extend(
                        self.schedule.items[block].iter().map(|&item| Statement::Item(item)),
                    );
                    work.extend(labelled(&self.placements[block - self.first].followers));
                    self.end(block, &mut list, &mut work, depth)?;
                }
            }
        }
        Some(list)
    }

    fn end(
        &self,
        block: usize,
        list: &mut Vec<Statement>,
        work: &mut Vec<Work>,
        depth: usize,
    ) -> Option<()> {
        let fork = &self.forks.of_blocks[block - self.first];
        let arm = |edge: &Edge| {
            let (mut list, mut work) = (Vec::new(), Vec::new());
            self.take(block, edge, &mut list, &mut work);
            self.sequence(list, work, depth + 1)
        };
        match (&fork.condition, &fork.edges[..]) {
            (Some(condition), [first, second]) => {
                let is_first_nested = self.brevity(block, first) >= self.brevity(block, second);
                let (nested, rest) =
                    if is_first_nested { (first, second) } else { (second, first) };
                let condition =
                    if is_first_nested { condition.clone() } else { condition.clone().negated() };
                list.push(Statement::when(condition, arm(nested)?));
                self.take(block, rest, list, work);
            }
            (_, []) => list.push(Statement::Leave(block)),
            (_, [only]) if self.subject.program.blocks[block].end == End::Jump => {
                self.take(block, only, list, work)
            }
            (_, edges) => list.push(Statement::Switch {
                block,
                cases: edges.iter().map(arm).collect::<Option<_>>()?,
            }),
        }
        Some(())
    }

    /// Of a branch's two ways, the one for which this is greater goes inside the `if`: one that
    /// leaves a loop, one that only jumps, one that jumps further, or else the shorter.
    fn brevity(&self, from: usize, edge: &Edge) -> (bool, bool, isize) {
        let (to, placement) = (edge.target, &self.placements[edge.target - self.first]);
        let leaves_loop = self
            .subject
            .shape
            .loops_around(from)
            .next()
            .is_some_and(|header| !self.is_in_loop(to, header));
        match () {
            () if to <= from || self.only_leaves(to) => (leaves_loop, true, isize::MAX),
            () if placement.is_labelled => (leaves_loop, true, to as isize),
            () => (leaves_loop, false, -(placement.weight as isize)),
        }
    }

    fn take(&self, from: usize, edge: &Edge, list: &mut Vec<Statement>, work: &mut Vec<Work>) {
        if !self.variables.copies_on(&self.subject.program, self.schedule, edge).is_empty() {
            list.push(Statement::Copies(edge.clone()));
        }
        match edge.target {
            to if to <= from && self.is_in_loop(from, to) => {
                list.push(Statement::Goto(Label::Repeat(to)))
            }
            to if self.placements[to - self.first].is_labelled => {
                list.push(Statement::Goto(Label::Before(to)))
            }
            to => work.push(Work::Block(to)),
        }
    }
}
