//! Gives two builds of a function a verdict, and chooses the rows to show. Whatever cannot be proved the same has changed.

use serde::Serialize;

use super::align::{self, Change, Partners, Row};
use super::bits::Bits;
use super::build::Build;
use super::note::Note;
use super::proof::{self, Proof};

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
    pub notes: Vec<Note>,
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

pub fn compare(old: &Build, new: &Build) -> Comparison {
    let mut comparison = compare_code(old, new);
    if comparison.verdict.is_same() && old.has_schedule() != new.has_schedule() {
        comparison.notes.push(Note::OneSchedule);
    }
    let sizes = old.listing.static_shared_bytes().zip(new.listing.static_shared_bytes());
    if comparison.verdict != Verdict::Changed && sizes.is_some_and(|(old, new)| old != new) {
        comparison.verdict = Verdict::Changed;
        comparison.notes.push(Note::OtherShared);
    }
    if let Some((before, after)) = old.launch_shapes().zip(new.launch_shapes())
        && comparison.verdict != Verdict::Changed
        && before != after
    {
        comparison.notes.push(Note::OtherLaunch);
        // A bound only allows launches, where a required shape decides what the kernel sees.
        if before[..2] != after[..2] {
            comparison.verdict = Verdict::Changed;
        }
    }
    if !(old.unread.is_empty() && new.unread.is_empty()) {
        comparison.verdict = Verdict::Changed;
        comparison.notes.push(Note::Unread);
    }
    if comparison.verdict != Verdict::Changed && new.calls_outside() {
        comparison.notes.push(Note::Callees);
    }
    let has_other_bank = |row: &Row| {
        let pair = row.old.zip(row.new);
        pair.is_some_and(|(first, second)| old.bits[first].has_other_bank(&new.bits[second]))
    };
    if comparison.rows.iter().any(has_other_bank) {
        if comparison.rows.iter().all(has_other_bank) {
            comparison.notes.retain(|&note| note != Note::Hidden);
        }
        comparison.notes.push(Note::WholeBank);
    }
    let has_moved_data = |(bits, partner): (&Bits, &Option<usize>)| {
        partner.is_some_and(|partner| bits.has_moved_data(&new.bits[partner]))
    };
    if comparison.verdict == Verdict::Changed
        && old.bits.iter().zip(&comparison.partners).any(has_moved_data)
    {
        comparison.notes.push(Note::MovedData);
    }
    comparison
}

fn compare_code(old: &Build, new: &Build) -> Comparison {
    match proof::prove(old, new) {
        Proof::SameText => {
            let is_identical = old.listing.name == new.listing.name
                && (0..old.size()).all(|index| old.address(index) == new.address(index));
            let verdict = if is_identical { Verdict::Identical } else { Verdict::Renamed };
            same(old, new, (0..old.size()).map(Some).collect(), verdict)
        }
        Proof::SameValues(partners) => {
            let renamed =
                same(old, new, partners.into_iter().map(Some).collect(), Verdict::Renamed);
            match renamed.verdict.is_same().then(|| proof::unshared_hazards(old, new)) {
                Some(hazards) if !hazards.is_empty() => {
                    changed_in_place(old, new, &hazards, Some(Note::Hazard))
                }
                _ => renamed,
            }
        }
        Proof::Hidden(indexes) => changed_in_place(old, new, &indexes, Some(Note::Hidden)),
        Proof::OtherShapes => {
            // Where only a few literals or modifiers differ, every instruction is still in its place.
            const FEW: usize = 4;
            let edited = edited_in_place(old, new);
            let keeps_names = |&it: &usize| old.spellings[it].names == new.spellings[it].names;
            match old.size() == new.size() && edited.len() <= FEW && edited.iter().all(keeps_names)
            {
                true => changed_in_place(old, new, &edited, None),
                false => changed(old, new, None),
            }
        }
        Proof::OtherOrder(cause) => changed(old, new, cause),
        Proof::OtherValues { faults, cause } => {
            // A changed result shows up as faults in all its readers, so the text is often the shorter account.
            let edited = edited_in_place(old, new);
            let are_fewer = !faults.is_empty() && 2 * faults.len() + 8 < edited.len();
            changed_in_place(old, new, if are_fewer { &faults } else { &edited }, cause)
        }
    }
}

/// The places at which the builds have other text, or read other data.
fn edited_in_place(old: &Build, new: &Build) -> Vec<usize> {
    let is_edited = |&index: &usize| {
        let (first, second) = (&old.bits[index], &new.bits[index]);
        old.spellings[index] != new.spellings[index] || first.has_other_data(second)
    };
    (0..old.size().min(new.size())).filter(is_edited).collect()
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

fn changed_in_place(old: &Build, new: &Build, indexes: &[usize], note: Option<Note>) -> Comparison {
    let row = |&index: &usize| Row { change: Change::Changed, old: Some(index), new: Some(index) };
    let partners = (0..old.size().min(new.size())).map(Some).collect();
    Comparison {
        verdict: Verdict::Changed,
        rows: indexes.iter().map(row).collect(),
        partners,
        notes: note.into_iter().collect(),
    }
}

fn changed(old: &Build, new: &Build, note: Option<Note>) -> Comparison {
    let mut partners = align::pair_by_shape(old, new);
    let is_old_paired: Vec<bool> = partners.iter().map(Option::is_some).collect();
    let mut is_new_paired = vec![false; new.size()];
    partners.iter().flatten().for_each(|&partner| is_new_paired[partner] = true);
    align::pair_respelled(old, new, &mut partners, &is_new_paired);
    let change_of = |first: usize, second: usize| match align::is_rewired(
        [old, new],
        [&is_old_paired, &is_new_paired],
        [first, second],
    ) {
        true => Some(Change::Changed),
        false => (!is_old_paired[first]).then_some(Change::Respelled),
    };
    let rows = align::rows([old, new], &partners, change_of);
    Comparison { verdict: Verdict::Changed, rows, partners, notes: note.into_iter().collect() }
}
