//! Decides how two builds of a function differ. Whatever cannot be proved the same has changed.

use serde::Serialize;

use super::align::{self, Change, Partners, Row};
use super::build::Build;
use super::matching::Matching;
use super::order;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Changed,
    Added,
    Removed,
    Rescheduled,
    Renamed,
    Identical,
}

pub struct Comparison {
    pub verdict: Verdict,
    /// In the order of the code.
    pub rows: Vec<Row>,
    pub partners: Partners,
    /// What the rows do not show, a sentence each.
    pub notes: Vec<&'static str>,
}

impl Verdict {
    pub fn is_same(self) -> bool {
        matches!(self, Verdict::Identical | Verdict::Renamed)
    }

    pub fn name(self) -> &'static str {
        match self {
            Verdict::Changed => "changed",
            Verdict::Added => "added",
            Verdict::Removed => "removed",
            Verdict::Rescheduled => "rescheduled",
            Verdict::Renamed => "renamed",
            Verdict::Identical => "identical",
        }
    }
}

const ONE_SCHEDULE: &str = "only one listing has scheduling bits, so they are not compared";
const HIDDEN: &str =
    "the text is the same, but an encoding or the constant data that is read differs";
const TANGLED: &str = "its control flow is too tangled to follow, so no renaming can be proved";
const FIXED_NAMES: &str =
    "code that ptxls cannot see or understand may use any register, so none counts as renamed";
const REORDERED: &str = "instructions moved past a barrier, a branch, a value's use, or an access that they may overlap";
const OTHER_SHARED: &str = "the code computes the same, but its shared variables take another size";
const OTHER_LAUNCH: &str = "its launch bounds, or the block or cluster that it requires, differ";
const UNREAD: &str = "it was not fully read, so it cannot count as the same";

pub fn compare(old: &Build, new: &Build) -> Comparison {
    let mut comparison = compare_code(old, new);
    let has_schedule = |build: &Build| build.bits.iter().any(|bits| bits.has_schedule());
    if comparison.verdict.is_same() && has_schedule(old) != has_schedule(new) {
        comparison.notes.push(ONE_SCHEDULE);
    }
    let sizes = old.listing.static_shared_bytes().zip(new.listing.static_shared_bytes());
    if comparison.verdict != Verdict::Changed && sizes.is_some_and(|(old, new)| old != new) {
        comparison.verdict = Verdict::Changed;
        comparison.notes.push(OTHER_SHARED);
    }
    if let Some((before, after)) = old.launch_shapes().zip(new.launch_shapes())
        && comparison.verdict != Verdict::Changed
        && before != after
    {
        comparison.notes.push(OTHER_LAUNCH);
        // A bound only allows launches, where a required shape decides what the kernel sees.
        if before[..2] != after[..2] {
            comparison.verdict = Verdict::Changed;
        }
    }
    if !(old.unread.is_empty() && new.unread.is_empty()) {
        comparison.verdict = Verdict::Changed;
        comparison.notes.push(UNREAD);
    }
    comparison
}

fn compare_code(old: &Build, new: &Build) -> Comparison {
    let in_order = || (0..old.size()).map(Some).collect();
    if old.spellings == new.spellings {
        let is_placed_alike = |index: usize| {
            old.listing.instructions[index].address == new.listing.instructions[index].address
        };
        let hidden: Vec<usize> = (0..old.size())
            .filter(|&index| {
                let (first, second) = (&old.bits[index], &new.bits[index]);
                first.has_other_data(second)
                    || first.has_other_targets(second)
                    || first.has_other_encoding(second) && is_placed_alike(index)
            })
            .collect();
        if !hidden.is_empty() {
            return changed_in_place(old, new, &hidden, vec![HIDDEN]);
        }
        let is_identical =
            old.listing.name == new.listing.name && (0..old.size()).all(is_placed_alike);
        return same(
            old,
            new,
            in_order(),
            if is_identical { Verdict::Identical } else { Verdict::Renamed },
        );
    }
    // Where only a few literals or modifiers differ, every instruction is still in its place.
    const FEW: usize = 4;
    let is_edited = |&index: &usize| {
        old.spellings[index] != new.spellings[index]
            || old.bits[index].has_other_data(&new.bits[index])
    };
    let edited: Vec<usize> = (0..old.size().min(new.size())).filter(is_edited).collect();
    let keeps_names = |&index: &usize| old.spellings[index].names == new.spellings[index].names;
    let sorted = |build: &Build, with_names: bool| {
        let spellings = build.spellings.iter();
        let mut keys: Vec<_> =
            spellings.map(|it| (it.shape, if with_names { it.names } else { 0 })).collect();
        keys.sort_unstable();
        keys
    };
    if old.size() != new.size() || sorted(old, false) != sorted(new, false) {
        return match old.size() == new.size()
            && edited.len() <= FEW
            && edited.iter().all(keeps_names)
        {
            true => changed_in_place(old, new, &edited, Vec::new()),
            false => changed(old, new, Vec::new()),
        };
    }
    let has_same_lines = sorted(old, true) == sorted(new, true);
    let has_same_order = old.spellings.iter().zip(&new.spellings).all(|(a, b)| a.shape == b.shape);
    let faults =
        has_same_order.then(|| Matching::new(old, new)).flatten().map(Matching::faults_in_order);
    if faults.as_ref().is_some_and(Vec::is_empty) {
        // Two like instructions that change places can also be read as a renaming.
        let is_relabelled =
            old.spellings.iter().zip(&new.spellings).all(|(a, b)| a.names == b.names);
        if !has_same_lines || is_relabelled {
            return same(old, new, in_order(), Verdict::Renamed);
        }
    }
    let partners = Matching::new(old, new).and_then(Matching::in_any_order);
    let is_allowed =
        |partners: &Vec<usize>| old.wiring().is_some_and(|it| order::is_allowed(old, it, partners));
    if let Some(partners) = partners.filter(is_allowed) {
        return same(old, new, partners.into_iter().map(Some).collect(), Verdict::Renamed);
    }
    let note = match old.wiring().zip(new.wiring()) {
        None => Some(TANGLED),
        Some(_) if has_same_lines => Some(REORDERED),
        Some((first, second)) => {
            (first.has_fixed_names || second.has_fixed_names).then_some(FIXED_NAMES)
        }
    };
    if !has_same_order {
        return changed(old, new, note.into_iter().collect());
    }
    // A changed result shows up as faults in all its readers, so the text is often the shorter account.
    let faults = faults.filter(|faults| !faults.is_empty() && 2 * faults.len() + 8 < edited.len());
    changed_in_place(old, new, &faults.unwrap_or(edited), note.into_iter().collect())
}

/// For builds that are proved to compute the same. `verdict` holds unless the schedule differs.
fn same(old: &Build, new: &Build, partners: Partners, verdict: Verdict) -> Comparison {
    let change_of = |first: usize, second: usize| {
        old.bits[first].has_other_schedule(&new.bits[second]).then_some(Change::Rescheduled)
    };
    let rows = align::rows([old, new], &partners, change_of);
    let verdict = if rows.is_empty() { verdict } else { Verdict::Rescheduled };
    Comparison { verdict, rows, partners, notes: Vec::new() }
}

fn changed_in_place(
    old: &Build,
    new: &Build,
    indexes: &[usize],
    notes: Vec<&'static str>,
) -> Comparison {
    let row = |&index: &usize| Row { change: Change::Changed, old: Some(index), new: Some(index) };
    let partners = (0..old.size().min(new.size())).map(Some).collect();
    Comparison {
        verdict: Verdict::Changed,
        rows: indexes.iter().map(row).collect(),
        partners,
        notes,
    }
}

fn changed(old: &Build, new: &Build, notes: Vec<&'static str>) -> Comparison {
    let mut partners = align::pair_by_shape(old, new);
    let is_old_paired: Vec<bool> = partners.iter().map(Option::is_some).collect();
    let mut is_new_paired = vec![false; new.size()];
    partners.iter().flatten().for_each(|&partner| is_new_paired[partner] = true);
    align::pair_respelled(old, new, &mut partners, &is_new_paired);
    let change_of = |first: usize, second: usize| {
        if !is_old_paired[first] {
            return Some(Change::Respelled);
        }
        align::is_rewired([old, new], [&is_old_paired, &is_new_paired], [first, second])
            .then_some(Change::Changed)
    };
    let rows = align::rows([old, new], &partners, change_of);
    Comparison { verdict: Verdict::Changed, rows, partners, notes }
}
