//! Prints a translated function, and remembers which lines each instruction became.

use std::fmt::Write;
use std::ops::Range;

use ptxls_syntax::TextRange;
use smol_str::SmolStr;

use super::{Fidelity, Function, Statement, Translated};
use crate::model::sass::{Listed, Listing};

/// Where `--annotate` starts its comments.
const ANNOTATION_COLUMN: usize = 60;

pub struct PrintedFunction {
    pub text: String,
    /// Each instruction's text in its item, with its lines here.
    pub lines: Vec<(TextRange, Range<u32>)>,
    pub untranslated: usize,
    pub requirements: Vec<SmolStr>,
}

pub fn print_function(function: Function, listing: &Listing, annotate: bool) -> PrintedFunction {
    let mut text = function.opening;
    let mut lines = Vec::with_capacity(listing.instructions.len());
    let (mut line_count, mut counted) = (0, 0);
    let mut count_lines = |text: &str| {
        line_count += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..]).count() as u32;
        counted = text.len();
        line_count
    };
    for (translated, listed) in function.instructions.iter().zip(&listing.instructions) {
        translated.before.iter().for_each(|statement| print_statement(&mut text, statement));
        let (first_line, start) = (count_lines(&text), text.len());
        translated.print(&mut text, listed);
        if annotate && !translated.statements.is_empty() {
            let end = start + text[start..].find('\n').unwrap_or(0);
            let padding = ANNOTATION_COLUMN.saturating_sub(end - start);
            text.insert_str(
                end,
                &format!("{:padding$} // {:04x}  {}", "", listed.address, listed.syntax.code()),
            );
        }
        lines.push((listed.range, first_line..count_lines(&text)));
    }
    text.push_str(&function.closing);
    let is_untranslated =
        |translated: &&Translated| matches!(translated.fidelity, Fidelity::Untranslated(_));
    let untranslated = function.instructions.iter().filter(is_untranslated).count();
    PrintedFunction { text, lines, untranslated, requirements: function.requirements }
}

fn print_statement(text: &mut String, statement: &Statement) {
    let indent = if matches!(statement, Statement::Label(_)) { "" } else { "\t" };
    let _ = writeln!(text, "{indent}{statement}");
}

impl Translated {
    fn print(&self, text: &mut String, listed: &Listed) {
        self.statements.iter().for_each(|statement| print_statement(text, statement));
        let _ = match &self.fidelity {
            Fidelity::Exact => Ok(()),
            Fidelity::Approximate(reason) => writeln!(text, "\t// approximate: {reason}"),
            Fidelity::Untranslated(_) => {
                writeln!(text, "\t// untranslated: {}", listed.syntax.code())
            }
        };
    }
}
