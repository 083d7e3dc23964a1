//! Prints a whole function, and remembers which lines each instruction became.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

use ptxls_syntax::TextRange;
use smol_str::SmolStr;

use super::needs::{Literals, Needs, Requirement};
use super::options::Options;
use super::statement::Printer;
use super::{modern, tesla};
use crate::ir::Fidelity;
use crate::isa::{Target, Version};
use crate::model::memory::Layout;
use crate::model::sass::{Remark, RemarkKind};

/// `--annotate` starts its comments in this column.
pub(super) const ANNOTATION_COLUMN: usize = 60;

#[derive(Default)]
pub(super) struct PrintedFunction {
    pub text: String,
    /// Each instruction's text in its item, with its lines here.
    pub lines: Vec<(TextRange, Range<u32>)>,
    pub untranslated: usize,
    pub remarks: Vec<Remark>,
    pub requirements: Vec<Requirement>,
    /// The other functions of its image that it calls, for the forms that are compiled.
    pub callees: Vec<SmolStr>,
    /// How many instructions need something that the listing lacks, or that the form cannot say.
    pub unworkable: usize,
    /// The target that it needs, for the forms that are compiled.
    pub target: Option<Target>,
    /// The version of PTX that its instructions need.
    pub version: Version,
    /// What it needs and the target lacks.
    pub refusals: Vec<String>,
    /// The definitions that its C++ needs.
    pub helpers: BTreeSet<String>,
    /// Its literals, if it reads them by an index.
    pub literals: Option<Literals>,
}

/// `source` is the text that the listing was read from.
pub(super) fn print_function(
    printer: Printer,
    layout: &Layout,
    source: &str,
    options: Options,
) -> PrintedFunction {
    let (listing, needs) = (printer.listing, Needs::of(printer));
    let mut text = match listing.is_tesla() {
        true => tesla::opening(printer, layout, &needs, options.style),
        false => modern::opening(printer, layout, &needs),
    };
    let (mut lines, mut untranslated) = (Vec::with_capacity(listing.instructions.len()), 0);
    let (mut line_count, mut counted) = (0, 0);
    let mut count_lines = |text: &str| {
        line_count += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..]).count() as u32;
        counted = text.len();
        line_count
    };
    let mut labels = needs.labels.iter().peekable();
    let mut callees = listing.callees.iter().filter(|_| !listing.is_tesla()).peekable();
    let mut remarks = listing.remarks.iter().peekable();
    for (index, listed) in listing.instructions.iter().enumerate() {
        while let Some(&remark) = remarks.next_if(|it| it.range.start() < listed.range.start()) {
            write_skipped(&mut text, remark, source);
        }
        if let Some(callee) = callees.next_if(|callee| callee.first_instruction == index) {
            let _ = writeln!(text, "\t// function {}", callee.name());
        }
        if labels.next_if_eq(&&index).is_some() {
            let _ = writeln!(text, "{}:", printer.label(index));
        }
        let (first_line, start) = (count_lines(&text), text.len());
        printer.write_instruction(&mut text, index);
        if options.annotate
            && let Some(length) = text[start..].find('\n')
        {
            let padding = ANNOTATION_COLUMN.saturating_sub(length);
            text.insert_str(
                start + length,
                &format!(
                    "{:padding$} // {:04x}  {}",
                    "",
                    listed.address,
                    listed.syntax.code(source)
                ),
            );
        }
        let _ = match printer.function.fidelity(index) {
            Fidelity::Exact => Ok(()),
            Fidelity::Approximate(reason) => writeln!(text, "\t// approximate: {reason}"),
            Fidelity::Untranslated(_) => {
                untranslated += 1;
                writeln!(text, "\t// untranslated: {}", listed.syntax.code(source))
            }
        };
        lines.push((listed.range, first_line..count_lines(&text)));
    }
    remarks.for_each(|&remark| write_skipped(&mut text, remark, source));
    text +=
        &if listing.is_tesla() { tesla::closing(&needs) } else { modern::closing(printer, &needs) };
    let remarks = listing.remarks.clone();
    PrintedFunction {
        text,
        lines,
        untranslated,
        remarks,
        requirements: needs.requirements,
        ..PrintedFunction::default()
    }
}

/// Keeps an instruction that was not read as a comment.
pub(super) fn write_skipped(text: &mut String, remark: Remark, source: &str) {
    let label = match remark.kind {
        RemarkKind::Unread => "untranslated",
        RemarkKind::Removed => "removed by the diff",
        RemarkKind::Invisible(_) | RemarkKind::Unplaced | RemarkKind::Gap | RemarkKind::Repeat => {
            return;
        }
    };
    let _ = writeln!(text, "\t// {label}: {}", remark.quote(source));
}
