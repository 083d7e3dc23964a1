//! A profile summed up for a function: its costliest instructions and source lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ptxls_syntax::ItemKind;
use serde::Serialize;

use super::code::{Code, Place};
use super::cost::{Cost, measured, percentage, stall_name};
use crate::analysis;
use crate::checks::plural;
use crate::ide::{Cursor, ItemInFile, Location};
use crate::isa::StallReason;
use crate::model::Instructions;
use crate::model::origin::{Frame, path_parts};
use crate::model::profile::{self, Counter, Counts, Measured};

/// Both lists have the costliest first, and leave out what cost nothing.
#[derive(Serialize)]
pub struct ProfileReport {
    pub launches: usize,
    #[serde(flatten)]
    pub total: Cost,
    pub instructions: Vec<InstructionCost>,
    pub lines: Vec<LineCost>,
}

#[derive(Serialize)]
pub struct InstructionCost {
    #[serde(flatten)]
    pub place: Place,
    pub opcode: String,
    #[serde(flatten)]
    pub cost: Cost,
    /// The instructions that its main stall waits for.
    pub waits_for: Vec<Producer>,
    #[serde(skip)]
    pub location: Location,
}

#[derive(Serialize)]
pub struct Producer {
    #[serde(flatten)]
    pub place: Place,
    pub opcode: String,
}

#[derive(Serialize)]
pub struct LineCost {
    pub file: String,
    pub line: u32,
    #[serde(flatten)]
    pub cost: Cost,
    /// Its costliest instruction.
    #[serde(skip)]
    pub location: Location,
}

/// The instructions that a stall with this key waits for.
pub(super) fn awaited(code: Code, index: usize, key: &str) -> Vec<usize> {
    match (code.instructions, StallReason::with_key(key).and_then(|reason| reason.awaits)) {
        (Instructions::Sass(_), Some(awaited)) => {
            analysis::awaited_instructions(code.item.db, code.item.id(), index, awaited)
        }
        _ => Vec::new(),
    }
}

/// An instruction's own line, by the code's line information or else by the profile's.
pub(super) fn line_of(code: Code, measured: &Measured, index: usize) -> Option<Frame> {
    let stated = code.source(index).and_then(|chain| chain.frames.into_iter().next());
    stated.or_else(|| measured.sources.get(&index).cloned())
}

impl InstructionCost {
    pub(super) fn new(code: Code, measured: &Measured, index: usize) -> InstructionCost {
        let cost = Cost::new(measured.counts[index].clone(), measured);
        let awaited = cost.main_stall.iter().flat_map(|key| awaited(code, index, key));
        let producer = |index| Producer { place: code.place(index), opcode: code.mnemonic(index) };
        InstructionCost {
            place: code.place(index),
            opcode: code.mnemonic(index),
            waits_for: awaited.map(producer).collect(),
            cost,
            location: code.location(index),
        }
    }

    /// Such as `120 samples (12.5%), long scoreboard ← LDG.E at 0xe0`.
    pub fn summary(&self) -> String {
        let counts = &self.cost.counts;
        let mut text = self.cost.amount_in_words();
        text.extend(self.cost.main_stall.as_deref().map(|key| format!(", {}", stall_name(key))));
        if let [first, others @ ..] = &self.waits_for[..] {
            text += &format!(" ← {} at {}", first.opcode, first.place);
            text.extend((!others.is_empty()).then(|| format!(" and {} more", others.len())));
        }
        let each = counts.get(Counter::Latency).checked_div(counts.get(Counter::ThreadExecutions));
        let each = each.filter(|&cycles| cycles > 0);
        text.extend(each.map(|cycles| format!(", {} each time", plural(cycles as usize, "cycle"))));
        text
    }

    pub fn title(&self) -> String {
        format!("{} at {}: {}", self.opcode, self.place, self.summary())
    }
}

impl LineCost {
    /// Such as `gemm.cu:49: 120 samples (12.5%), mainly barrier`.
    pub fn title(&self) -> String {
        let name = path_parts(&self.file).next_back().unwrap_or_default();
        format!("{name}:{}: {}", self.line, self.cost.summary())
    }
}

impl ProfileReport {
    /// Such as `2000 samples; long scoreboard 60.0%, barrier 20.0%`.
    pub fn summary(&self) -> String {
        const MOST_STALLS: usize = 4;
        let (amount, counts) = (self.total.amount(), &self.total.counts);
        let mut text = format!("{amount} {}", self.total.weight.label());
        text.extend((self.launches > 1).then(|| format!(" over {} launches", self.launches)));
        for (rank, (key, count)) in
            counts.stalls_in_order().into_iter().take(MOST_STALLS).enumerate()
        {
            let share = percentage(count as f64 / amount as f64);
            text += &format!("{} {} {share}", if rank == 0 { ";" } else { "," }, stall_name(key));
        }
        text
    }

    pub fn new(code: Code) -> Option<ProfileReport> {
        let measured = measured(code)?;
        let amount = |index: usize| measured.counts[index].get(measured.weight());
        let mut order: Vec<usize> = (0..measured.counts.len()).collect();
        order.sort_by_key(|&index| Reverse(amount(index)));

        let mut sums: BTreeMap<_, (usize, Counts)> = BTreeMap::new();
        for &index in &order {
            let Some(Frame { path, line, .. }) = line_of(code, measured, index) else { continue };
            sums.entry((path, line))
                .or_insert((index, Counts::default()))
                .1
                .add(&measured.counts[index]);
        }
        let line_cost =
            |((path, line), (costliest, sum)): ((smol_str::SmolStr, u32), _)| LineCost {
                file: path.into(),
                line,
                cost: Cost::new(sum, measured),
                location: code.location(costliest),
            };
        let mut lines: Vec<LineCost> =
            sums.into_iter().map(line_cost).filter(|line| line.cost.amount() > 0).collect();
        lines.sort_by_key(|line| Reverse(line.cost.amount()));

        let costly = order.into_iter().take_while(|&index| amount(index) > 0);
        Some(ProfileReport {
            launches: measured.launches,
            total: Cost::new(measured.total.clone(), measured),
            instructions: costly.map(|index| InstructionCost::new(code, measured, index)).collect(),
            lines,
        })
    }
}

/// The costliest instructions and source lines of the function at the cursor, or else of the file's
/// costliest function. The error is for the user.
pub fn hot_spots(cursor: Cursor) -> Result<Vec<(String, Location)>, String> {
    const MOST_OF_EACH: usize = 20;
    let item = cursor.item;
    let link =
        profile::link_of(item.db, item.image()).ok_or("no profile is linked to this file")?;
    let costliest = || {
        let items = ItemInFile::all(item.snapshot, item.file, None);
        let items = items
            .filter(|it| matches!(it.placed.kind, ItemKind::SassFunction | ItemKind::PtxFunction));
        let functions = items.flat_map(|item| {
            let positions = 0..item.id().summary(item.db).functions.len().max(1);
            positions.filter_map(move |at| Some((item, at, link.functions.get(&(item.id(), at))?)))
        });
        let (item, position, _) = functions.max_by_key(|(_, _, it)| it.total.get(it.weight()))?;
        ProfileReport::new(Code::of(item, position)?)
    };
    let report =
        Code::at(cursor).and_then(ProfileReport::new).or_else(costliest).ok_or_else(|| {
            format!(
                "{} no longer fits this file: {}",
                link.name,
                link.unused.first().map_or("", String::as_str)
            )
        })?;
    let instructions = report.instructions.iter().take(MOST_OF_EACH);
    let instructions = instructions.map(|it| (it.title(), it.location));
    let lines = report.lines.iter().take(MOST_OF_EACH);
    let lines = lines.map(|it| (it.title(), it.location));
    Ok(instructions.chain(lines).collect())
}
