//! Loops in words: their lenses, outline entries, folds and hovers.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ptxls_syntax::{ItemKind, TextRange};
use serde::Serialize;

use super::code::{Code, Place, short_source};
use super::cost::{Cost, measured};
use crate::analysis::loops::{self, Loop, Stalls};
use crate::analysis::spills::Spills;
use crate::checks::plural;
use crate::ide::lines::InliningChain;
use crate::ide::markdown::{Markdown, prose};
use crate::ide::{ItemInFile, Symbol, SymbolKind};
use crate::ir;
use crate::isa::InstructionKind;
use crate::model::{FileId, Snapshot};

/// A loop as the editor and the command line report it.
#[derive(Serialize)]
pub struct LoopReport {
    /// Where each iteration starts.
    #[serde(flatten)]
    pub header: Place,
    /// The last branch back to there.
    pub end: Place,
    /// The line of that branch, which a compiler takes from the loop's own statement.
    pub source: Option<InliningChain>,
    pub parent: Option<usize>,
    pub depth: usize,
    pub instructions: usize,
    pub mix: BTreeMap<InstructionKind, usize>,
    pub stall_counts: Option<Stalls>,
    pub peak_live_registers: Option<u32>,
    /// Only SASS has any.
    pub spills: Option<Spills>,
    /// What a linked profile measured in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Cost>,
    #[serde(skip)]
    pub range: TextRange,
}

impl LoopReport {
    pub fn all(code: Code, loops: &[Loop]) -> Vec<LoopReport> {
        let mut costs = costs_of(code, loops).into_iter();
        loops.iter().map(|found| LoopReport::new(code, found, costs.next())).collect()
    }

    pub(super) fn new(code: Code, found: &Loop, profile: Option<Cost>) -> LoopReport {
        let header = code.place(found.header);
        LoopReport {
            header,
            end: code.place(found.latch),
            source: code.source(found.latch),
            parent: found.parent,
            depth: found.depth,
            instructions: found.size,
            mix: found.mix.clone(),
            stall_counts: found.stalls,
            peak_live_registers: found.peak.map(|peak| peak.registers),
            spills: header.address.map(|_| found.spills),
            profile,
            range: code.item.absolute(found.range),
        }
    }

    /// Such as `loop at gemm.cu:49`, or without line information `loop at 0x1a0`.
    pub fn title(&self) -> String {
        let place = self.source.as_ref().map_or_else(|| self.header.to_string(), short_source);
        format!("loop at {place}")
    }

    /// Such as `12 instructions (8 float, 3 integer, 1 control)`.
    fn size_and_mix(&self, most_kinds: usize) -> String {
        let mut kinds: Vec<_> = self.mix.iter().collect();
        kinds.sort_by_key(|&(_, count)| Reverse(count));
        let mut parts: Vec<String> =
            kinds.iter().map(|(kind, count)| format!("{count} {}", kind.name())).collect();
        if parts.len() > most_kinds {
            parts.splice(most_kinds.., ["…".to_owned()]);
        }
        format!("{} ({})", plural(self.instructions, "instruction"), parts.join(", "))
    }

    fn stalls(&self) -> Option<String> {
        let Stalls { sum, shortest } = self.stall_counts?;
        let bound = if shortest < sum {
            format!("the shortest way has {shortest}, ")
        } else {
            String::new()
        };
        Some(format!("{} ({bound}a lower bound)", plural(sum as usize, "stall cycle")))
    }

    fn pressure(&self) -> Option<String> {
        let noun =
            if self.header.address.is_some() { "live register" } else { "live register word" };
        Some(format!("up to {}", plural(self.peak_live_registers? as usize, noun)))
    }

    fn spill_traffic(&self) -> Option<String> {
        let spills = self.spills.filter(|spills| spills.stores + spills.loads > 0)?;
        let [store, load] =
            if spills.are_marked { ["spill", "reload"] } else { ["stack store", "stack load"] };
        let (stores, loads) = (plural(spills.stores, store), plural(spills.loads, load));
        Some(format!("{stores} and {loads} each iteration"))
    }

    /// A phrase for each figure that is known.
    pub fn figures(&self) -> Vec<String> {
        self.figures_with(usize::MAX)
    }

    fn figures_with(&self, most_kinds: usize) -> Vec<String> {
        let size = Some(self.size_and_mix(most_kinds));
        let profile = self.profile.as_ref().map(Cost::summary);
        [profile, size, self.stalls(), self.pressure(), self.spill_traffic()]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// There are none without a profile.
fn costs_of(code: Code, loops: &[Loop]) -> Vec<Cost> {
    measured(code).map(|measured| Cost::of_loops(loops, measured)).unwrap_or_default()
}

/// In a large file there are none, since finding them takes every function's IR.
fn loops_in<'a>(item: ItemInFile<'a>) -> &'a [Vec<Loop>] {
    let is_code = matches!(item.placed.kind, ItemKind::SassFunction | ItemKind::PtxFunction);
    if is_code && !item.is_in_large_file() { loops::of_item(item.db, item.id()) } else { &[] }
}

fn reports_in(item: ItemInFile) -> Vec<LoopReport> {
    let loops = loops_in(item);
    if loops.iter().all(Vec::is_empty) {
        return Vec::new();
    }
    Code::gather(item, |code| LoopReport::all(code, &loops[code.position]))
}

/// Each loop's start, and its figures on one line.
pub fn loop_lenses(snapshot: &Snapshot, file: FileId) -> Vec<(TextRange, String)> {
    const MOST_KINDS: usize = 4;
    let lens = |report: LoopReport| {
        let title = format!("{}: {}", report.title(), report.figures_with(MOST_KINDS).join(", "));
        (TextRange::empty(report.range.start()), title)
    };
    ItemInFile::all(snapshot, file, None).flat_map(reports_in).map(lens).collect()
}

pub fn loop_folds(item: ItemInFile) -> Vec<TextRange> {
    loops_in(item).iter().flatten().map(|found| item.absolute(found.range)).collect()
}

/// `functions` are the item's entries. A loop goes into the smallest entry that holds it, and takes
/// in the labels and the loops that it holds.
pub fn add_loops_to_outline(item: ItemInFile, functions: &mut [Symbol]) {
    const MOST_KINDS: usize = 2;
    let mut reports = reports_in(item).into_iter().peekable();
    for function in functions {
        let (range, count) = (function.range, function.children.len());
        let own = std::iter::from_fn(|| reports.next_if(|it| range.contains_range(it.range)));
        function.children.extend(own.map(|report| Symbol {
            name: report.title(),
            detail: report.size_and_mix(MOST_KINDS),
            kind: SymbolKind::Loop,
            range: report.range,
            name_range: TextRange::empty(report.range.start()),
            children: Vec::new(),
        }));
        if function.children.len() > count {
            function.children = nested(std::mem::take(&mut function.children));
        }
    }
}

fn nested(mut symbols: Vec<Symbol>) -> Vec<Symbol> {
    /// Converting an outline recurses, and clients limit the depth of what they read.
    const DEEPEST: usize = 24;
    symbols.sort_by_key(|symbol| (symbol.range.start(), Reverse(symbol.range.end())));
    let mut roots: Vec<Symbol> = Vec::new();
    for symbol in symbols {
        let mut siblings = &mut roots;
        for _ in 0..DEEPEST {
            let holds_it = |outer: &Symbol| {
                matches!(outer.kind, SymbolKind::Loop | SymbolKind::Function)
                    && outer.range.contains_range(symbol.range)
            };
            match siblings.len().checked_sub(1).filter(|&last| holds_it(&siblings[last])) {
                Some(last) => siblings = &mut siblings[last].children,
                None => break,
            }
        }
        siblings.push(symbol);
    }
    roots
}

/// Adds the figures of the loop that an instruction starts or repeats.
pub fn explain_loop(markdown: &mut Markdown, code: Code, index: usize) {
    let (db, item) = (code.item.db, code.item.id());
    let structure = ir::structure(db, item, code.position);
    let block = structure.graph.block_of(index);
    let members = structure.graph.steps(block);
    let is_in_loop = structure.loops.as_ref().is_some_and(|nest| nest.innermost(block).is_some());
    if !is_in_loop || (index != members.start && index + 1 != members.end) {
        return;
    }
    let Some(loops) = loops::of_item(db, item).get(code.position) else { return };
    let mut around =
        std::iter::successors(loops::innermost(loops, index), |&inner| loops[inner].parent);
    let Some(position) = around.find(|&it| [loops[it].header, loops[it].latch].contains(&index))
    else {
        return;
    };
    let found = &loops[position];
    let report = LoopReport::new(code, found, costs_of(code, loops).into_iter().nth(position));
    let verb = if index == found.latch { "repeats" } else { "starts" };
    markdown.paragraph(format!("**Loop:** it {verb} the {}.", prose(&report.title())));
    markdown.list(report.figures().iter().map(|figure| prose(figure)));
}
