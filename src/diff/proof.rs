//! Tries to prove that two builds compute the same, in steps that stop at the first answer.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::build::Build;
use super::matching::Matching;
use super::note::Note;
use super::order;
use crate::analysis::sync;

pub enum Proof {
    /// The text is the same, and so is all that lies behind it.
    SameText,
    /// For each old instruction, the new one that reads the same values.
    SameValues(Vec<usize>),
    /// The text is the same, but these instructions have other encodings or data.
    Hidden(Vec<usize>),
    /// Some shape is more frequent in one build.
    OtherShapes,
    /// The same shapes come in an order that cannot be proved equivalent.
    OtherOrder(Option<Note>),
    /// The same shapes come in the same order. `faults` are those known to read other values.
    OtherValues { faults: Vec<usize>, cause: Option<Note> },
}

pub fn prove(old: &Build, new: &Build) -> Proof {
    if old.spellings == new.spellings {
        let hidden: Vec<usize> =
            (0..old.size()).filter(|&index| has_hidden_change(old, new, index)).collect();
        return if hidden.is_empty() { Proof::SameText } else { Proof::Hidden(hidden) };
    }
    if old.size() != new.size() || sorted(old, false) != sorted(new, false) {
        return Proof::OtherShapes;
    }
    let pairs = || old.spellings.iter().zip(&new.spellings);
    let has_same_lines = sorted(old, true) == sorted(new, true);
    let has_same_order = pairs().all(|(first, second)| first.shape == second.shape);
    let faults =
        has_same_order.then(|| Matching::new(old, new)).flatten().map(Matching::faults_in_order);
    // Two like instructions that change places can also be read as a renaming.
    let is_exchange = has_same_lines && pairs().any(|(first, second)| first.names != second.names);
    if faults.as_ref().is_some_and(Vec::is_empty) && !is_exchange {
        return Proof::SameValues((0..old.size()).collect());
    }
    let partners = Matching::new(old, new).and_then(Matching::in_any_order);
    let is_allowed =
        |partners: &Vec<usize>| old.wiring().is_some_and(|it| order::is_allowed(old, it, partners));
    if let Some(partners) = partners.filter(is_allowed) {
        return Proof::SameValues(partners);
    }
    let cause = match old.wiring().zip(new.wiring()) {
        None => Some(Note::Tangled),
        Some(_) if has_same_lines => Some(Note::Reordered),
        Some((first, second)) => {
            (first.has_fixed_names || second.has_fixed_names).then_some(Note::FixedNames)
        }
    };
    match has_same_order {
        true => Proof::OtherValues { faults: faults.unwrap_or_default(), cause },
        false => Proof::OtherOrder(cause),
    }
}

/// For builds in the same order, the instructions that in only one of them use a register while
/// work in flight still owns it. Following values does not show that, as it takes each instruction to be done at once.
pub fn unshared_hazards(old: &Build, new: &Build) -> Vec<usize> {
    if !(old.has_schedule() && new.has_schedule()) || is_one_to_one(old, new) {
        return Vec::new();
    }
    let [before, after] = [old, new].map(|build| -> BTreeSet<usize> {
        let hazards = sync::hazards(&build.listing, build.function(), &build.function().graph());
        hazards.into_iter().map(|it| it.at).filter(|&at| at < build.size()).collect()
    });
    before.symmetric_difference(&after).copied().collect()
}

/// Whether each register has one new name throughout, and no two share one. The same instructions
/// then have a register in common in both builds, and so they have the same hazards.
fn is_one_to_one(old: &Build, new: &Build) -> bool {
    let (mut forward, mut backward) = (FxHashMap::default(), FxHashMap::default());
    (0..old.size()).all(|index| {
        let [before, after] =
            [old, new].map(|build| build.function().mentions(index).iter().flat_map(|it| it.ids()));
        before.zip(after).all(|(first, second)| {
            *forward.entry(first).or_insert(second) == second
                && *backward.entry(second).or_insert(first) == first
        })
    })
}

fn has_hidden_change(old: &Build, new: &Build, index: usize) -> bool {
    let (first, second) = (&old.bits[index], &new.bits[index]);
    first.has_other_data(second)
        || first.has_other_targets(second)
        || first.has_other_descriptor(second)
        || first.has_other_encoding(second) && old.address(index) == new.address(index)
}

/// The instructions without their order.
fn sorted(build: &Build, with_names: bool) -> Vec<(u64, u64)> {
    let spellings = build.spellings.iter();
    let mut keys: Vec<_> =
        spellings.map(|it| (it.shape, if with_names { it.names } else { 0 })).collect();
    keys.sort_unstable();
    keys
}
