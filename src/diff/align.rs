//! Lines up the instructions of two builds, so that only what changed is shown.
//!
//! After any edit the compiler deals out registers afresh and moves instructions about. So
//! instructions are told by their shapes, and by the shapes of those that they read from.

use std::collections::VecDeque;

use imara_diff::{Algorithm, Diff, Interner, Token};
use rustc_hash::FxHashMap;
use serde::Serialize;
use smallvec::SmallVec;

use super::build::Build;
use super::meaning::{meaning, meaning_with};
use super::shape::digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Removed,
    Added,
    /// It has other operands, or they hold something else.
    Changed,
    /// It is the same operation under another opcode, as `IMAD.MOV` is for `MOV`, or in uniform registers.
    Respelled,
    Moved,
    /// It has other scheduling bits.
    Rescheduled,
}

/// An instruction that differs, by its index in each build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub change: Change,
    pub old: Option<usize>,
    pub new: Option<usize>,
}

/// For each old instruction, the new one that stands for it.
pub type Partners = Vec<Option<usize>>;

/// For each of two sequences' common elements, its positions in both, in order.
fn common(old: impl Iterator<Item = u64>, new: impl Iterator<Item = u64>) -> Vec<(usize, usize)> {
    let mut interner = Interner::new(0);
    let old: Vec<Token> = old.map(|key| interner.intern(key)).collect();
    let new: Vec<Token> = new.map(|key| interner.intern(key)).collect();
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Myers, &old, &new, interner.num_tokens());
    let kept = (0..old.len()).filter(|&index| !diff.is_removed(index as u32));
    kept.zip((0..new.len()).filter(|&index| !diff.is_added(index as u32))).collect()
}

/// What tells an instruction from others, from the most telling to its shape alone.
fn keys(build: &Build) -> [Vec<u64>; 3] {
    let shapes: Vec<u64> = build.spellings.iter().map(|spelling| spelling.shape).collect();
    let deepen = |known: &[u64]| -> Vec<u64> {
        let Some(wiring) = build.wiring() else { return known.to_vec() };
        let key = |index: usize| {
            let producers = wiring.producers(index).map(|it| it.map_or(0, |it| known[it]));
            digest((known[index], &producers.collect::<SmallVec<[u64; 12]>>()[..]))
        };
        (0..known.len()).map(key).collect()
    };
    let near = deepen(&shapes);
    [deepen(&deepen(&near)), near, shapes]
}

/// Pairs instructions of the same shape: first those that keep their order, and then those that moved.
pub fn pair_by_shape(old: &Build, new: &Build) -> Partners {
    let (mut partners, mut is_taken) = (vec![None; old.size()], vec![false; new.size()]);
    for (before, after) in keys(old).into_iter().zip(keys(new)) {
        let left: Vec<usize> = (0..old.size()).filter(|&it| partners[it].is_none()).collect();
        let right: Vec<usize> = (0..new.size()).filter(|&it| !is_taken[it]).collect();
        for (first, second) in
            common(left.iter().map(|&it| before[it]), right.iter().map(|&it| after[it]))
        {
            (partners[left[first]], is_taken[right[second]]) = (Some(right[second]), true);
        }
        let mut moved: FxHashMap<u64, VecDeque<usize>> = FxHashMap::default();
        for index in right.into_iter().filter(|&it| !is_taken[it]) {
            moved.entry(after[index]).or_default().push_back(index);
        }
        for index in left {
            if partners[index].is_none() {
                partners[index] = moved.get_mut(&before[index]).and_then(VecDeque::pop_front);
                partners[index].into_iter().for_each(|partner| is_taken[partner] = true);
            }
        }
    }
    partners
}

/// Pairs the instructions that are left over, where they are the same operation.
pub fn pair_respelled(old: &Build, new: &Build, partners: &mut Partners, is_taken: &[bool]) {
    let mut added: FxHashMap<u64, VecDeque<usize>> = FxHashMap::default();
    for index in (0..new.size()).filter(|&it| !is_taken[it]) {
        meaning(new, index)
            .into_iter()
            .for_each(|key| added.entry(key).or_default().push_back(index));
    }
    for (index, partner) in partners.iter_mut().enumerate().filter(|(_, it)| it.is_none()) {
        *partner = meaning(old, index).and_then(|key| added.get_mut(&key)?.pop_front());
    }
}

/// Whether a pair reads from other kinds of instruction, or goes elsewhere, although
/// those are in both builds. What merely reads an added instruction's result has not changed itself.
pub fn is_rewired(builds: [&Build; 2], is_paired: [&[bool]; 2], pair: [usize; 2]) -> bool {
    let [old, new] = builds;
    if old.bits[pair[0]].has_other_data(&new.bits[pair[1]]) {
        return true;
    }
    let Some((before, after)) = old.wiring().zip(new.wiring()) else { return false };
    let shape = |side: usize, index: Option<usize>| {
        let index = index.filter(|&it| is_paired[side].get(it) == Some(&true))?;
        Some(builds[side].spellings[index].shape)
    };
    let is_commutative = commutes(old, pair[0]) || commutes(new, pair[1]);
    if old.spellings[pair[0]].shape != new.spellings[pair[1]].shape && !is_commutative {
        // Two spellings may order their operands differently, so each input counts by its part in the meaning.
        let [first, second] = [(0, before), (1, after)].map(|(side, wiring)| {
            let label = |it| shape(side, wiring.producer_of(pair[side], it)).unwrap_or_default();
            let mut producers = wiring.producers(pair[side]).flatten();
            let are_paired = producers.all(|it| shape(side, Some(it)).is_some());
            meaning_with(builds[side], pair[side], &label).filter(|_| are_paired)
        });
        return first.zip(second).is_some_and(|(first, second)| first != second);
    }
    let inputs = before.producers(pair[0]).zip(after.producers(pair[1]));
    let inputs: Option<SmallVec<[_; 12]>> = inputs
        .map(|(first, second)| match (first, second) {
            (None, None) => Some((0, 0)),
            _ => shape(0, first).zip(shape(1, second)),
        })
        .collect();
    let (mut first, mut second): (SmallVec<[u64; 12]>, SmallVec<[u64; 12]>) =
        inputs.into_iter().flatten().unzip();
    if is_commutative {
        first.sort_unstable();
        second.sort_unstable();
    }
    first != second
}

/// Whether the compiler may exchange the sources, as it does to suit the registers' banks.
fn commutes(build: &Build, index: usize) -> bool {
    use crate::isa::sass::Opcode::*;
    let listed = &build.listing.instructions[index];
    matches!(listed.opcode, Some(IADD | IADD3 | FADD | FMUL | DADD | DMUL | HADD2 | HMUL2))
        && !listed.syntax.operands.iter().any(|operand| operand.has_sign())
}

/// The rows in the order of the code. `change_of` says how a pair differs, apart from its place.
pub fn rows(
    builds: [&Build; 2],
    partners: &Partners,
    change_of: impl Fn(usize, usize) -> Option<Change>,
) -> Vec<Row> {
    let [old, new] = builds;
    let mut origins = vec![None; new.size()];
    for (index, partner) in partners.iter().enumerate() {
        partner.iter().for_each(|&partner| origins[partner] = Some(index));
    }
    let mut rows = Vec::new();
    let (mut next_old, mut next_new) = (0, 0);
    for (first, second) in in_place(partners).into_iter().chain([(old.size(), new.size())]) {
        let removed: Vec<usize> = (next_old..first).filter(|&it| partners[it].is_none()).collect();
        let added: Vec<usize> = (next_new..second).filter(|&it| origins[it].is_none()).collect();
        let opcode =
            |build: &Build, index: usize| digest(build.listing.instructions[index].syntax.opcode());
        let edited = match removed.is_empty() || added.is_empty() {
            true => Vec::new(),
            false => common(
                removed.iter().map(|&it| opcode(old, it)),
                added.iter().map(|&it| opcode(new, it)),
            ),
        };
        let mut edited =
            edited.into_iter().map(|(first, second)| (removed[first], added[second])).peekable();
        let mut removed = removed.iter().copied().peekable();
        for index in (next_new..second).map(Some).chain([None]) {
            let end = edited.peek().map_or(usize::MAX, |pair| pair.0);
            while let Some(index) = removed.next_if(|&it| it < end) {
                rows.push(Row { change: Change::Removed, old: Some(index), new: None });
            }
            let Some(index) = index else { break };
            let (change, origin) = match (origins[index], edited.next_if(|pair| pair.1 == index)) {
                (Some(origin), _) => (
                    change_of(origin, index).map_or(Change::Moved, |it| it.min(Change::Moved)),
                    Some(origin),
                ),
                (None, Some(_)) => (Change::Changed, removed.next()),
                (None, None) => (Change::Added, None),
            };
            rows.push(Row { change, old: origin, new: Some(index) });
        }
        let change = (first < old.size()).then(|| change_of(first, second)).flatten();
        rows.extend(change.map(|change| Row { change, old: Some(first), new: Some(second) }));
        (next_old, next_new) = (first + 1, second + 1);
    }
    rows
}

/// The most pairs that keep their order. The others count as moved.
pub fn in_place(partners: &Partners) -> Vec<(usize, usize)> {
    // For each length, the last pair of the run of that length which ends lowest.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = vec![None; partners.len()];
    for index in (0..partners.len()).filter(|&index| partners[index].is_some()) {
        let length = ends.partition_point(|&end| partners[end] < partners[index]);
        previous[index] = length.checked_sub(1).map(|shorter| ends[shorter]);
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let run = std::iter::successors(ends.last().copied(), |&index| previous[index]);
    let mut pairs: Vec<_> = run.filter_map(|index| Some((index, partners[index]?))).collect();
    pairs.reverse();
    pairs
}
