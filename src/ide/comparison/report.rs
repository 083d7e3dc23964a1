//! All that is said about one kernel of two builds. It is also the JSON.

use std::collections::BTreeMap;

use ptxls_syntax::{TextRange, TextSize};
use serde::Serialize;

use crate::analysis::loops::{self, Loop};
use crate::diff::{self, Build, Change, Comparison, Figures, Note, Verdict};
use crate::ide::tuning::{Code, LoopReport, Place};
use crate::ide::{InliningChain, ItemInFile};
use crate::model::sass::Scheduling;
use crate::model::{Instructions, demangle};

#[derive(Serialize)]
pub struct KernelReport {
    /// The symbol in the new build, or for a removed kernel in the old.
    pub function: String,
    pub signature: String,
    pub target: Option<String>,
    pub verdict: Verdict,
    pub old: Option<Version>,
    pub new: Option<Version>,
    /// They are left out where the code is the same.
    pub loops: Vec<Both<LoopReport>>,
    /// How many instructions have each kind of change.
    pub counts: BTreeMap<Change, usize>,
    /// Among changes to the code itself, what only moved or was respelled is counted but not listed.
    pub changes: Vec<ChangedLine>,
    pub notes: Vec<Note>,
    /// Where each run of instructions that stayed together starts, in the old file and in the new.
    #[serde(skip)]
    pub kept: Vec<[TextSize; 2]>,
}

#[derive(Serialize)]
pub struct Both<T> {
    pub old: Option<T>,
    pub new: Option<T>,
}

/// The kernel in one build.
#[derive(Serialize)]
pub struct Version {
    pub function: String,
    pub target: Option<String>,
    #[serde(flatten)]
    pub figures: Figures,
    pub unread: Vec<Unread>,
}

/// Code that could not be read.
#[derive(Serialize)]
pub struct Unread {
    /// In the file, from 1.
    pub line: u32,
    pub cause: String,
}

#[derive(Serialize)]
pub struct ChangedLine {
    pub change: Change,
    #[serde(flatten)]
    pub lines: Both<Line>,
}

#[derive(Serialize)]
pub struct Line {
    #[serde(flatten)]
    pub place: Place,
    pub text: String,
    /// As in `B0----5:R-:W2:Y:S04`. It is given only where it is what changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scheduling: Option<String>,
    pub source: Option<InliningChain>,
    #[serde(skip)]
    pub range: TextRange,
}

impl Unread {
    pub(super) fn all(item: ItemInFile, found: &[(TextRange, String)]) -> Vec<Unread> {
        let line = |range: &TextRange| item.placed.first_line + item.line_of(range.start()) + 1;
        found
            .iter()
            .map(|(range, cause)| Unread { line: line(range), cause: cause.clone() })
            .collect()
    }
}

struct Read<'a> {
    item: ItemInFile<'a>,
    build: Build<'a>,
}

impl Read<'_> {
    fn code(&self) -> Code<'_> {
        Code { item: self.item, position: 0, instructions: Instructions::Sass(&self.build.listing) }
    }

    fn version(&self, with_costs: bool) -> Version {
        Version {
            function: self.code().instructions.symbol().to_owned(),
            target: self.build.image.target(self.item.db).map(|target| target.to_string()),
            figures: Figures::of(&self.build, with_costs),
            unread: Unread::all(self.item, &self.build.unread),
        }
    }

    fn line(&self, index: usize, change: Change) -> Line {
        let (code, listed) = (self.code(), &self.build.listing.instructions[index]);
        Line {
            place: code.place(index),
            text: code.text(index),
            scheduling: listed
                .scheduling
                .filter(|_| change == Change::Rescheduled)
                .map(spell_scheduling),
            source: code.source(index),
            range: self.item.absolute(listed.range),
        }
    }

    fn loops(&self) -> Vec<Loop> {
        if !self.build.may_loop() {
            return Vec::new();
        }
        loops::find(self.code().instructions, self.build.function(), self.build.structure())
    }
}

/// The barriers that it waits for and sets, whether it yields, and its stall count.
fn spell_scheduling(bits: Scheduling) -> String {
    let digit = |barrier: Option<u8>| barrier.map_or('-', |it| char::from(b'0' + it % 10));
    let awaited: String = (0..crate::model::sass::BARRIER_COUNT)
        .map(|it| digit(bits.awaited().find(|&own| own == it)))
        .collect();
    let (read, write) = (digit(bits.read_barrier), digit(bits.write_barrier));
    format!(
        "B{awaited}:R{read}:W{write}:{}:S{:02}",
        if bits.yields { 'Y' } else { '-' },
        bits.stall
    )
}

impl KernelReport {
    /// At least one of the items is there.
    pub(super) fn new(items: [Option<ItemInFile>; 2], may_count_costs: bool) -> KernelReport {
        let reads =
            items.map(|item| item.map(|item| Read { item, build: Build::new(item.db, item.id()) }));
        let both = reads[0].as_ref().zip(reads[1].as_ref());
        let comparison = both.map(|(old, new)| diff::compare(&old.build, &new.build));
        let alone = if reads[0].is_some() { Verdict::Removed } else { Verdict::Added };
        let verdict = comparison.as_ref().map_or(alone, |comparison| comparison.verdict);
        let wants_costs = verdict == Verdict::Changed;
        let [old, new] = reads
            .each_ref()
            .map(|read| Some(read.as_ref()?.version(wants_costs && may_count_costs)));
        let latest = new.as_ref().or(old.as_ref()).expect("a pair has a function");
        let mut report = KernelReport {
            function: latest.function.clone(),
            signature: demangle::signature(&latest.function),
            target: latest.target.clone(),
            verdict,
            old,
            new,
            loops: Vec::new(),
            counts: BTreeMap::new(),
            changes: Vec::new(),
            notes: Vec::new(),
            kept: Vec::new(),
        };
        if let Some(((old, new), comparison)) = both.zip(comparison) {
            report.add_changes(old, new, &comparison);
            report.notes = comparison.notes;
            report.notes.extend((wants_costs && !may_count_costs).then_some(Note::NotCosted));
        }
        report
    }

    fn add_changes(&mut self, old: &Read, new: &Read, comparison: &Comparison) {
        let has_edits = comparison.rows.iter().any(|row| row.change <= Change::Changed);
        for row in &comparison.rows {
            *self.counts.entry(row.change).or_default() += 1;
            if row.change <= Change::Changed || !has_edits {
                let [old, new] = [(old, row.old), (new, row.new)]
                    .map(|(read, index)| Some(read.line(index?, row.change)));
                self.changes.push(ChangedLine { change: row.change, lines: Both { old, new } });
            }
        }
        let start = |read: &Read, index: usize| {
            read.item.absolute(read.build.listing.instructions[index].range).start()
        };
        let in_place = diff::in_place(&comparison.partners);
        let runs = in_place.chunk_by(|left, right| (left.0 + 1, left.1 + 1) == *right);
        self.kept = runs.map(|run| [start(old, run[0].0), start(new, run[0].1)]).collect();
        if !self.verdict.is_same() {
            self.loops = pair_loops(old, new, &comparison.partners);
        }
    }

    /// Whether anything at all differs.
    pub fn has_news(&self) -> bool {
        let facts = |it: &Version| {
            (
                it.figures.registers,
                it.figures.static_shared,
                it.figures.occupancy.clone(),
                it.target.clone(),
            )
        };
        self.verdict != Verdict::Identical
            || self.old.as_ref().map(facts) != self.new.as_ref().map(facts)
    }

    pub fn versions(&self) -> [Option<&Version>; 2] {
        [self.old.as_ref(), self.new.as_ref()]
    }
}

/// Loops are paired in order if they nest alike, and else by where most of their own instructions went.
fn pair_loops(old: &Read, new: &Read, partners: &[Option<usize>]) -> Vec<Both<LoopReport>> {
    let (before, after) = (old.loops(), new.loops());
    let mut origins: Vec<Option<usize>> = (0..after.len()).map(Some).collect();
    if !before.iter().map(|it| it.depth).eq(after.iter().map(|it| it.depth)) {
        origins.fill(None);
        let mut loop_of = vec![None; new.build.listing.instructions.len()];
        for (position, found) in after.iter().enumerate() {
            found.own.iter().for_each(|run| loop_of[run.clone()].fill(Some(position)));
        }
        for (position, found) in before.iter().enumerate() {
            let mut votes: BTreeMap<usize, usize> = BTreeMap::new();
            let went = found
                .own
                .iter()
                .cloned()
                .flatten()
                .filter_map(|it| loop_of[(*partners.get(it)?)?]);
            went.filter(|&it| origins[it].is_none())
                .for_each(|it| *votes.entry(it).or_default() += 1);
            if let Some((winner, _)) = votes.into_iter().max_by_key(|&(_, count)| count) {
                origins[winner] = Some(position);
            }
        }
    }
    let mut before: Vec<_> = LoopReport::all(old.code(), &before).into_iter().map(Some).collect();
    let after = LoopReport::all(new.code(), &after).into_iter().zip(origins);
    let mut pairs: Vec<_> = after
        .map(|(new, origin)| Both { old: origin.and_then(|it| before[it].take()), new: Some(new) })
        .collect();
    pairs.extend(before.into_iter().flatten().map(|old| Both { old: Some(old), new: None }));
    pairs
}
