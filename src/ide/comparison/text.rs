//! A comparison as people read it. Editors colour it as a diff.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use super::report::{Both, ChangedLine, KernelReport, Line, Version};
use crate::checks::plural;
use crate::diff::{Change, Figures, Verdict};
use crate::ide::derived::{DerivedDocument, DerivedLanguage};
use crate::ide::tuning::{LoopReport, short_source};
use crate::model::demangle;

/// Such as `registers 205 → 168`, unless a side is unknown or both are the same.
fn step<T: PartialEq + Display>(name: &str, old: Option<T>, new: Option<T>) -> Option<String> {
    let (old, new) = old.zip(new).filter(|(old, new)| old != new)?;
    Some(format!("{name} {old} → {new}"))
}

/// The figures that differ, the weightiest first.
fn figures(report: &KernelReport) -> Vec<String> {
    let [Some(old), Some(new)] = report.versions() else {
        let sizes = report.versions().into_iter().flatten().map(|it| it.figures.instructions);
        return sizes.map(|size| plural(size, "instruction")).collect();
    };
    let of = |name: &str, figure: fn(&Figures) -> Option<String>| {
        step(name, figure(&old.figures), figure(&new.figures))
    };
    let is_marked = |version: &Version| {
        let spills = version.figures.spills;
        spills.are_marked || spills.stores + spills.loads == 0
    };
    let [stores, loads] = if is_marked(old) && is_marked(new) {
        ["spills", "reloads"]
    } else {
        ["stack stores", "stack loads"]
    };
    let steps = [
        step("target", old.target.as_ref(), new.target.as_ref()),
        of("registers", |it| Some(it.registers?.to_string())),
        of("highest register", |it| Some(format!("R{}", it.highest_register?))),
        of(stores, |it| Some(it.spills.stores.to_string())),
        of(loads, |it| Some(it.spills.loads.to_string())),
        of("occupancy", |it| {
            let own = it.occupancy.as_ref()?;
            let mark = if own.is_block_assumed || own.lacks_dynamic_shared { "~" } else { "" };
            Some(format!("{mark}{}%", own.percentage()))
        }),
        of("bank conflicts", |it| Some(it.conflicts?.to_string())),
        of("uncoalesced accesses", |it| Some(it.uncoalesced?.to_string())),
        of("shared bytes", |it| Some(it.static_shared?.to_string())),
        of("instructions", |it| Some(it.instructions.to_string())),
    ];
    steps.into_iter().flatten().collect()
}

fn describe_loop(both: &Both<LoopReport>) -> Option<String> {
    let (old, new) = match (&both.old, &both.new) {
        (Some(old), Some(new)) => (old, new),
        (Some(old), None) => {
            return Some(format!("{}: removed, {}", old.title(), old.figures()[0]));
        }
        (None, new) => {
            return new.as_ref().map(|new| format!("{}: added, {}", new.title(), new.figures()[0]));
        }
    };
    let kinds: BTreeSet<_> = old.mix.keys().chain(new.mix.keys()).collect();
    let mix = kinds.into_iter().map(|kind| {
        let count = |report: &LoopReport| Some(report.mix.get(kind).copied().unwrap_or(0));
        step(&kind.name(), count(old), count(new))
    });
    let stalls = |report: &LoopReport| Some(report.stall_counts?.sum);
    let steps: Vec<String> = [step("instructions", Some(old.instructions), Some(new.instructions))]
        .into_iter()
        .chain(mix)
        .chain([
            step("stall cycles", stalls(old), stalls(new)),
            step("live registers", old.peak_live_registers, new.peak_live_registers),
        ])
        .flatten()
        .collect();
    (!steps.is_empty()).then(|| format!("{}: {}", new.title(), steps.join(", ")))
}

fn counts(report: &KernelReport) -> Option<String> {
    let phrase = |(change, count): (&Change, &usize)| {
        let verb = match change {
            Change::Removed => "removed",
            Change::Added => "added",
            Change::Changed => "changed",
            Change::Respelled => "respelled",
            Change::Moved => "moved",
            Change::Rescheduled => "with other scheduling bits",
        };
        format!("{count} {verb}")
    };
    let phrases: Vec<String> = report.counts.iter().map(phrase).collect();
    (!phrases.is_empty()).then(|| format!("instructions: {}", phrases.join(", ")))
}

fn name(symbol: &str) -> String {
    if symbol.is_empty() { "pasted lines".to_owned() } else { demangle::short_name(symbol) }
}

/// Such as `3 kernels: 1 changed, 2 identical`.
fn tally(reports: &[KernelReport]) -> String {
    let mut counts: BTreeMap<Verdict, usize> = BTreeMap::new();
    reports.iter().for_each(|report| *counts.entry(report.verdict).or_default() += 1);
    let parts: Vec<String> =
        counts.iter().map(|(verdict, count)| format!("{count} {}", verdict.name())).collect();
    format!("{}: {}", plural(reports.len(), "kernel"), parts.join(", "))
}

/// Such as `gemm: 128 registers, 10 spills, 16 bank conflicts`.
pub(super) fn overview(symbol: &str, figures: &Figures) -> String {
    let spills = figures.spills.are_marked.then_some(figures.spills.stores);
    let counts = [
        (figures.registers.map(|it| it as usize), "register"),
        (spills, "spill"),
        (figures.conflicts, "bank conflict"),
    ];
    let known = counts
        .into_iter()
        .filter_map(|(count, noun)| Some(plural(count.filter(|&it| it > 0)?, noun)));
    let phrases: Vec<String> = known.chain([plural(figures.instructions, "instruction")]).collect();
    format!("{}: {}", name(symbol), phrases.join(", "))
}

/// One line, such as `gemm changed: registers 205 → 168, spills 0 → 10`.
pub fn summary(reports: &[KernelReport]) -> String {
    const MOST_KERNELS: usize = 3;
    let telling: Vec<_> =
        reports.iter().filter(|it| !it.verdict.is_same() || !figures(it).is_empty()).collect();
    let describe = |report: &&KernelReport| {
        let heading = format!("{} {}", name(&report.function), report.verdict.name());
        match figures(report).join(", ") {
            none if none.is_empty() => {
                counts(report).map_or(heading.clone(), |it| format!("{heading} ({it})"))
            }
            figures => format!("{heading}: {figures}"),
        }
    };
    match telling.len() {
        1..=MOST_KERNELS => telling.iter().map(describe).collect::<Vec<_>>().join("; "),
        _ => tally(reports),
    }
}

/// Every kernel's verdict and figures, and then the instructions. Its map leads from the new build's lines.
pub fn document(reports: &[KernelReport]) -> DerivedDocument {
    let mut sorted: Vec<&KernelReport> = reports.iter().collect();
    sorted.sort_by_key(|report| report.verdict);
    let mut lines: Vec<String> = Vec::new();
    for report in &sorted {
        lines.push(format!("{}: {}", title(report), report.verdict.name()));
        let old_symbol =
            report.old.as_ref().map(|old| &old.function).filter(|&it| *it != report.function);
        let details = (old_symbol.map(|it| format!("was {}", demangle::signature(it))).into_iter())
            .chain(Some(figures(report).join(", ")).filter(|it| !it.is_empty()))
            .chain(report.loops.iter().filter_map(describe_loop))
            .chain(counts(report))
            .chain(report.notes.iter().map(|note| format!("note: {}", note.sentence())));
        lines.extend(details.flat_map(|detail| wrapped(&detail)));
    }
    lines.extend((reports.len() > 1).then(|| tally(reports)));
    let mut rows = Vec::new();
    for report in sorted.iter().filter(|report| !report.changes.is_empty()) {
        lines.extend([String::new(), format!("@@ {} @@", title(report))]);
        let width = |line: &Line| line.text.chars().count();
        let all = report.changes.iter().flat_map(|it| it.lines.old.iter().chain(&it.lines.new));
        let width = all.map(width).max().unwrap_or(0).min(60);
        for change in &report.changes {
            let start = lines.len() as u32;
            lines.extend(change_lines(change, width));
            rows.extend(
                change.lines.new.as_ref().map(|new| (new.range, start..lines.len() as u32)),
            );
        }
    }
    rows.sort_by_key(|(range, _)| range.start());
    let mut document = DerivedDocument::new(DerivedLanguage::Diff, lines.join("\n") + "\n");
    document.map_lines(rows.into_iter());
    document
}

/// Indents a list, and breaks it after commas so that it fits beside a source file.
fn wrapped(list: &str) -> Vec<String> {
    const WIDTH: usize = 76;
    let mut lines = vec!["  ".to_owned()];
    for (position, part) in list.split_inclusive(", ").enumerate() {
        let last = lines.len() - 1;
        if position > 0 && lines[last].chars().count() + part.chars().count() > WIDTH {
            lines[last].pop();
            lines.push(format!("    {part}"));
        } else {
            lines[last] += part;
        }
    }
    lines
}

/// The short name first, and then what tells it from its namesakes.
fn title(report: &KernelReport) -> String {
    let (short, qualified) = (name(&report.function), demangle::qualified_name(&report.function));
    let details: Vec<&str> = (report.target.as_deref().into_iter())
        .chain(Some(&*qualified).filter(|it| *it != short && !it.is_empty()))
        .collect();
    if details.is_empty() { short } else { format!("{short} ({})", details.join(", ")) }
}

fn change_lines(change: &ChangedLine, width: usize) -> Vec<String> {
    let spell = |mark: char, line: &Line, remark: Option<String>| {
        let address = line.place.address.unwrap_or_default();
        let scheduling = line.scheduling.as_ref().map(|it| format!("[{it}] ")).unwrap_or_default();
        // The outermost line is the kernel's own, which an inlined helper's line alone would hide.
        let source = line.source.as_ref().map(|chain| {
            match chain.frames.last().filter(|_| chain.is_inlined()) {
                Some(call) => {
                    let call = crate::ide::InliningChain { frames: vec![call.clone()] };
                    format!("{} ← {}", short_source(chain), short_source(&call))
                }
                None => short_source(chain),
            }
        });
        let remarks: Vec<String> = source.into_iter().chain(remark).collect();
        format!("{mark} {address:04x}  {scheduling}{:width$}  {}", line.text, remarks.join(", "))
            .trim_end()
            .to_owned()
    };
    match (&change.lines.old, &change.lines.new) {
        (Some(old), Some(new)) if change.change == Change::Moved => {
            vec![spell(
                '~',
                new,
                Some(format!("moved from {:04x}", old.place.address.unwrap_or_default())),
            )]
        }
        (old, new) => {
            let old = old.iter().map(|line| spell('-', line, None));
            old.chain(new.iter().map(|line| spell('+', line, None))).collect()
        }
    }
}
