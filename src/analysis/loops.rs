//! What each loop of a function costs in one iteration.
//!
//! A loop's figures count each of its instructions once, those of the loops inside it too.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use ptxls_syntax::{ItemKind, TextRange};

use super::liveness::{self, Peak};
use super::spills::{SpillCounter, Spills};
use crate::ir::{self, Function, Structure};
use crate::isa::InstructionKind;
use crate::isa::sass::Opcode;
use crate::model::memory::Layout;
use crate::model::{self, Db, Instructions, Item};

/// Instructions are given by their indexes.
#[derive(Clone, Debug)]
pub struct Loop {
    /// The instruction with which each iteration starts.
    pub header: usize,
    /// The last instruction that leads back to the header.
    pub latch: usize,
    /// The first and the last instruction of the run that an editor shows as the loop.
    pub ends: [usize; 2],
    /// The text of that run, with a label before it.
    pub range: TextRange,
    /// The position of the smallest loop that holds it, which is an earlier one.
    pub parent: Option<usize>,
    /// How many loops hold it.
    pub depth: usize,
    /// Its instructions that no loop inside it has.
    pub own: Vec<Range<usize>>,
    pub size: usize,
    pub mix: BTreeMap<InstructionKind, usize>,
    /// Only a listing with scheduling bits has them.
    pub stalls: Option<Stalls>,
    pub peak: Option<Peak>,
    pub spills: Spills,
}

/// The cycles that the compiler tells a warp to wait between instructions. Waiting for memory, for
/// a busy unit or for other warps comes on top, so the time that they give is a lower bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Stalls {
    pub sum: u64,
    /// The sum on the way round the loop where it is least, since a branch may skip instructions.
    pub shortest: u64,
}

/// The loops of each function in an item. An editor asks about a whole file at once, so the IR is
/// built and dropped, and only the figures are kept.
#[salsa::tracked(returns(deref), no_eq)]
pub fn of_item(db: &dyn Db, item: Item) -> Vec<Vec<Loop>> {
    let image = item.image(db);
    let of = |instructions, function| find(instructions, &function, &Structure::new(&function));
    match item.kind(db) {
        ItemKind::SassFunction => {
            let listing = &model::decode(db, item);
            let function = ir::lift(listing, &Layout::of_listing(db, image, listing));
            vec![of(Instructions::Sass(listing), function)]
        }
        // Most small functions have no branch, and need no parsing.
        ItemKind::PtxFunction if ["bra", "brx"].iter().any(|it| item.text(db).contains(it)) => {
            let bodies = model::ptx::resolve_bodies(db, item, &model::parse(db, item));
            let module = model::module_scope(db, image);
            let lowered = bodies.iter().map(|body| (body, ir::lower(body, module)));
            lowered
                .map(|(body, function)| {
                    find(Instructions::Ptx(body), &function, &Structure::new(&function))
                })
                .collect()
        }
        _ => Vec::new(),
    }
}

/// In the order of the text, each before the loops inside it.
pub fn find(instructions: Instructions, function: &Function, structure: &Structure) -> Vec<Loop> {
    let Some(nest) = structure.loops.as_ref().filter(|nest| !nest.all().is_empty()) else {
        return Vec::new();
    };
    let (graph, labels) = (&structure.graph, instructions.labels());
    let live = liveness::count_live(instructions, function, graph);
    let spills = SpillCounter::new(instructions, function);
    let stall = |index: usize| match instructions {
        Instructions::Sass(listing) => {
            Some(u64::from(listing.instructions[index].scheduling?.stall))
        }
        Instructions::Ptx(_) => None,
    };
    let shortest = nest.shortest_rounds(graph, |block| graph.steps(block).filter_map(stall).sum());

    let start = |(found, shortest): (&ir::flow::Loop, u64)| Loop {
        header: graph.steps(found.header).start,
        latch: graph.steps(found.latches[found.latches.len() - 1]).end - 1,
        ends: [usize::MAX, 0],
        range: TextRange::default(),
        parent: found.parent.map(|parent| parent as usize),
        depth: 0,
        own: Vec::new(),
        size: found.size,
        mix: BTreeMap::new(),
        stalls: Some(Stalls { sum: 0, shortest }),
        peak: None,
        spills: spills.none(),
    };
    let mut loops: Vec<Loop> = nest.all().iter().zip(shortest).map(start).collect();
    for block in 0..graph.block_count() {
        let Some(position) = nest.innermost(block) else { continue };
        let (found, members) = (&mut loops[position], graph.steps(block));
        found.cover([members.start, members.end - 1]);
        found.add_stalls(members.clone().map(stall).sum());
        found.add_peak(live.as_ref().and_then(|live| Peak::among(live, members.clone())));
        for index in members.clone() {
            *found.mix.entry(instructions.kind(index)).or_default() += 1;
            found.spills += spills.at(index);
        }
        found.own.push(members);
    }
    for position in 0..loops.len() {
        let (inner, outer) = loops.split_at_mut(position + 1);
        if let Some(parent) = inner[position].parent {
            outer[parent - position - 1].include(&inner[position]);
        }
    }

    let mut loops = in_order(loops, |found| !is_closing_jump(instructions, found));
    for found in &mut loops {
        // A compiler moves rare paths to the function's end, and the code before them is not the loop's.
        if found.ends[1] - found.ends[0] >= found.size {
            found.ends = [found.header.min(found.latch), found.header.max(found.latch)];
        }
        let [first, last] = found.ends.map(|index| instructions.range(index));
        found.range = labels.get(&found.ends[0]).unwrap_or(&first).cover(last);
    }
    loops
}

/// The assembler ends each function with a jump to itself. It never runs, but may follow a trap or a call.
fn is_closing_jump(instructions: Instructions, found: &Loop) -> bool {
    let Instructions::Sass(listing) = instructions else { return false };
    let (jump, rest) =
        (&listing.instructions[found.latch], &listing.instructions[found.latch + 1..]);
    found.size == 1
        && !jump.is_conditional()
        && rest.iter().all(|it| it.opcode == Some(Opcode::NOP))
}

/// Sorts the wanted loops, and gives each its parent's new position and its depth.
fn in_order(loops: Vec<Loop>, is_wanted: impl Fn(&Loop) -> bool) -> Vec<Loop> {
    let mut new_positions = vec![0; loops.len()];
    let mut numbered: Vec<_> =
        loops.into_iter().enumerate().filter(|(_, it)| is_wanted(it)).collect();
    numbered.sort_by_key(|(_, found)| (found.ends[0], Reverse(found.size)));
    let mut sorted: Vec<Loop> = Vec::new();
    for (old_position, mut found) in numbered {
        new_positions[old_position] = sorted.len();
        found.parent = found.parent.map(|parent| new_positions[parent]);
        found.depth = found.parent.map_or(0, |parent| sorted[parent].depth + 1);
        sorted.push(found);
    }
    sorted
}

impl Loop {
    fn cover(&mut self, [first, last]: [usize; 2]) {
        self.ends = [self.ends[0].min(first), self.ends[1].max(last)];
    }

    /// One instruction whose count is unknown leaves the sum unknown.
    fn add_stalls(&mut self, cycles: Option<u64>) {
        let both = self.stalls.zip(cycles);
        self.stalls = both.map(|(stalls, cycles)| Stalls { sum: stalls.sum + cycles, ..stalls });
    }

    fn add_peak(&mut self, peak: Option<Peak>) {
        self.peak = self.peak.max(peak);
    }

    fn include(&mut self, inner: &Loop) {
        self.cover(inner.ends);
        self.add_stalls(inner.stalls.map(|stalls| stalls.sum));
        self.add_peak(inner.peak);
        self.spills += inner.spills;
        inner.mix.iter().for_each(|(&kind, count)| *self.mix.entry(kind).or_default() += count);
    }
}

/// The position of the smallest loop that holds an instruction.
pub fn innermost(loops: &[Loop], instruction: usize) -> Option<usize> {
    loops.iter().position(|found| found.own.iter().any(|run| run.contains(&instruction)))
}
