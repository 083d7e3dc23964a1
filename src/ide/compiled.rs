//! Leads from a compiled listing back to its source file: linked lines, and findings.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use ptxls_syntax::ItemKind;
use rustc_hash::FxHashSet;

use super::costs::shared_arrays;
use super::tuning::Code;
use super::{InliningChain, ItemInFile, SourceLine, diagnostics, lines};
use crate::analysis::costs::{Cost, SharedAccesses, kernel_costs};
use crate::analysis::formulas::formulas;
use crate::checks::plural;
use crate::isa::InstructionKind as Kind;
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::origin::path_parts;
use crate::model::{self, FileId, Instructions, Snapshot, demangle};
use crate::print::cost;

/// A listing with its PTX below it, and the file that both were compiled from.
#[derive(Clone, Copy)]
pub struct Compiled<'a> {
    pub snapshot: &'a Snapshot,
    pub file: FileId,
    pub source: &'a str,
    /// Whether the source is that PTX itself.
    pub is_source_ptx: bool,
    /// The listing's line at which the PTX starts, from 0.
    pub first_ptx_line: u32,
}

pub struct Finding {
    pub place: SourceLine,
    pub severity: Severity,
    pub code: &'static str,
    pub message: String,
    pub related: Vec<(SourceLine, String)>,
}

impl<'a> Compiled<'a> {
    fn items(self, kind: ItemKind) -> impl Iterator<Item = ItemInFile<'a>> {
        ItemInFile::all(self.snapshot, self.file, None).filter(move |item| item.placed.kind == kind)
    }

    fn is_source(self, path: &str) -> bool {
        path_parts(path).eq(path_parts(self.source))
    }

    fn in_source(self, line: u32) -> SourceLine {
        SourceLine { path: self.source.to_owned(), line }
    }

    /// The source file's own lines that an instruction comes from, outermost first, and counted from 1.
    fn lines_of(self, code: Code, index: usize) -> Vec<u32> {
        match code.instructions {
            Instructions::Sass(listing) if self.is_source_ptx => {
                lines::ptx_line_of_instruction(code.item, listing, index).into_iter().collect()
            }
            _ => {
                let frames = code.source(index).into_iter().flat_map(|chain| chain.frames).rev();
                frames.filter(|frame| self.is_source(&frame.path)).map(|frame| frame.line).collect()
            }
        }
    }

    /// Each source line with each run of the listing's lines that was compiled from it, or from what
    /// was inlined there. All count from 0. An editor scrolls to a line's first run, so those that
    /// access memory or multiply matrices go before those that only prepare for it.
    pub fn links(self) -> Vec<(u32, RangeInclusive<u32>)> {
        let mut links: Vec<(u32, RangeInclusive<u32>)> = Vec::new();
        let mut telling = FxHashSet::default();
        for item in self.items(ItemKind::SassFunction) {
            let listing = model::decode(item.db, item.id());
            let code = Code { item, position: 0, instructions: Instructions::Sass(&listing) };
            // The positions of the links that reach the instruction above.
            let mut open: Vec<usize> = Vec::new();
            for (index, listed) in listing.instructions.iter().enumerate() {
                let [first, last] = [listed.range.start(), listed.range.end()]
                    .map(|it| item.placed.first_line + item.line_of(it));
                let mut extend = |line: u32| {
                    let position =
                        open.iter().copied().find(|&it| links[it].0 == line).unwrap_or_else(|| {
                            links.push((line, first..=last));
                            links.len() - 1
                        });
                    links[position].1 = *links[position].1.start()..=last;
                    position
                };
                open = self
                    .lines_of(code, index)
                    .into_iter()
                    .map(|line| extend(line.saturating_sub(1)))
                    .collect();
                if let Kind::Tensor
                | Kind::Global
                | Kind::Shared
                | Kind::Generic
                | Kind::Async
                | Kind::Texture = code.instructions.kind(index)
                {
                    telling.extend(open.iter().copied());
                }
            }
        }
        let mut numbered: Vec<_> = links.into_iter().enumerate().collect();
        numbered.sort_by_key(|(position, _)| !telling.contains(position));
        numbered.into_iter().map(|(_, link)| link).collect()
    }

    /// The outermost line is the kernel's own. Every use of an inlined helper shares the innermost.
    fn place_of(self, chain: &InliningChain) -> SourceLine {
        let own = chain.frames.iter().rfind(|frame| self.is_source(&frame.path));
        let frame = own.unwrap_or(&chain.frames[chain.frames.len() - 1]);
        SourceLine { path: frame.path.to_string(), line: frame.line }
    }

    /// Where a line of the PTX, counted from 1, comes from.
    pub fn place_of_ptx_line(self, line: u32) -> Option<SourceLine> {
        if self.is_source_ptx {
            return Some(self.in_source(line));
        }
        let line = self.first_ptx_line.saturating_add(line.checked_sub(1)?);
        let placed = self.snapshot.document(self.file).item_at_line(line);
        let item =
            ItemInFile { snapshot: self.snapshot, db: self.snapshot.db(), file: self.file, placed };
        Some(
            self.place_of(&lines::source_of_ptx(item, item.line(line - placed.first_line)?.end())?),
        )
    }

    /// The first line of the function whose symbol stands in quotes in a tool's message.
    pub fn place_of_function_in(self, message: &str) -> Option<SourceLine> {
        let is_named = |item: &ItemInFile| {
            item.id()
                .summary(item.db)
                .functions
                .iter()
                .any(|symbol| message.split('\'').any(|it| it == symbol))
        };
        let item = self.items(ItemKind::PtxFunction).find(is_named)?;
        let line = item.placed.first_line + item.line_of(item.content().start());
        self.place_of_ptx_line(line.checked_sub(self.first_ptx_line)? + 1)
    }

    /// The warnings on the generated PTX, and the lines that spill or have bank conflicts.
    pub fn findings(self) -> Vec<Finding> {
        // A PTX file that is open has its own findings already.
        let functions = self.items(ItemKind::PtxFunction).filter(|_| !self.is_source_ptx);
        let mut findings: Vec<Finding> = functions.flat_map(|item| self.warnings(item)).collect();
        let kernels = self.items(ItemKind::SassFunction).filter(|item| !item.is_in_large_file());
        findings.extend(kernels.flat_map(|item| self.costs(item)));
        findings
    }

    /// Whether the PTX has errors is for ptxas to say.
    fn warnings(self, item: ItemInFile) -> Vec<Finding> {
        let chain_at = |range: ptxls_syntax::TextRange| lines::source_of_ptx(item, range.start());
        let finding = |diagnostic: &Diagnostic| {
            let chain = chain_at(diagnostic.range)?;
            let inlined = chain.is_inlined().then(|| format!("\ncompiled from {}", chain.text()));
            let related = diagnostic.related.iter();
            Some(Finding {
                place: self.place_of(&chain),
                severity: diagnostic.severity,
                code: diagnostic.code.name(),
                message: format!(
                    "{}{}",
                    self.reworded(item, diagnostic),
                    inlined.unwrap_or_default()
                ),
                related: related
                    .filter_map(|(range, text)| {
                        Some((self.place_of(&chain_at(*range)?), text.clone()))
                    })
                    .collect(),
            })
        };
        let is_warning = |it: &&Diagnostic| it.code.default_severity() == Severity::Warning;
        diagnostics::of_item(item.db, item.id())
            .iter()
            .filter(is_warning)
            .filter_map(finding)
            .collect()
    }

    /// A message on the PTX names its symbols and lines. The source's reader gets those of the source.
    fn reworded(self, item: ItemInFile, diagnostic: &Diagnostic) -> String {
        let message = diagnostic.message_with(|range| {
            let place = self.place_of(&lines::source_of_ptx(item, range.start())?);
            Some(format!("{}:{}", path_parts(&place.path).next_back()?, place.line))
        });
        let reword = |piece: &str| {
            let (symbol, offset) = piece.split_at(piece.find('+').unwrap_or(piece.len()));
            let named = symbol.starts_with("_Z").then(|| demangle::short_name(symbol) + offset);
            named.unwrap_or_else(|| piece.to_owned())
        };
        message.split('`').map(reword).collect::<Vec<_>>().join("`")
    }

    fn costs(self, item: ItemInFile) -> Vec<Finding> {
        let (code, listing) = (Code::of_sass(item), item.listing());
        let note = |line, code, message| Finding {
            place: self.in_source(line),
            severity: Severity::Info,
            code,
            message,
            related: Vec::new(),
        };
        let line_of = |index| self.lines_of(code, index).first().copied();
        let mut spills: BTreeMap<u32, usize> = BTreeMap::new();
        let spilling =
            (0..listing.instructions.len()).filter(|&it| listing.instructions[it].is_spill);
        spilling.filter_map(line_of).for_each(|line| *spills.entry(line).or_default() += 1);
        // Spills fall on almost every line, and marking them all would bury the other findings.
        const MOST_SPILLING_LINES: usize = 3;
        let mut spills = Vec::from_iter(spills);
        spills.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let spills = spills.into_iter().take(MOST_SPILLING_LINES).map(|(line, count)| {
            note(
                line,
                "spill",
                format!(
                    "too few registers: {} of this line spill or reload",
                    plural(count, "instruction")
                ),
            )
        });
        let conflicts = self.conflicts(code).unwrap_or_default().into_iter();
        conflicts
            .map(|(line, message)| note(line, "bank-conflict", message))
            .chain(spills)
            .collect()
    }

    /// For each source line with bank conflicts, what the worst one costs and what would remove it.
    fn conflicts(self, code: Code) -> Option<Vec<(u32, String)>> {
        let (db, item) = (code.item.db, code.item.id());
        let (costs, arrays) = (kernel_costs(db, item, 0)?, shared_arrays(code));
        let mut by_line: BTreeMap<u32, Vec<&Cost>> = BTreeMap::new();
        for cost in costs.costs.iter().filter(|cost| cost.has_conflict()) {
            let line = self.lines_of(code, cost.site.instruction).into_iter().next();
            line.into_iter().for_each(|line| by_line.entry(line).or_default().push(cost));
        }
        let setting = costs.setting(code.item.lifted(), formulas(db, item, 0)?);
        let shared =
            (!by_line.is_empty()).then(|| SharedAccesses::new(setting, &costs.costs, &arrays))?;
        let describe = |(line, all): (u32, Vec<&Cost>)| {
            let worst =
                all.iter().max_by_key(|cost| cost.outcome.dearest().map(|it| it.count.most))?;
            let heading = format!(
                "bank conflicts in {}: the worst takes {}",
                plural(all.len(), "instruction"),
                cost::brief(worst)?
            );
            let remedies = shared.remedies(worst.site.instruction).into_iter().map(cost::remedy);
            let block = costs.block.is_assumed().then(|| cost::block(costs.block));
            Some((
                line,
                [heading].into_iter().chain(remedies).chain(block).collect::<Vec<_>>().join("\n"),
            ))
        };
        Some(by_line.into_iter().filter_map(describe).collect())
    }
}
