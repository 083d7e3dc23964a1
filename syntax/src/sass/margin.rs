//! Finds a listing's own text in a line that came through mail, `grep`, a diff or a table.
//!
//! The **margin** is whatever stands before that text: quoting marks, a line number, a file's name.

use std::ops::Range;

use super::landmark::from_landmark;
use super::lexer;
use super::shape::{Likeness, Shape};
use super::tool_address::ToolAddress;
use crate::SyntaxKind as K;

/// The parts of a line. What lies between them, and after them, is margin.
pub(crate) struct Parts<'a> {
    /// Where it starts, and what it says.
    pub address: Option<(usize, ToolAddress<'a>)>,
    pub body: Range<usize>,
}

/// Which side of a diff a line's first mark puts it on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Old,
    New,
}

pub(super) fn side(margin: &str) -> Option<Side> {
    let marks = margin.trim_start_matches(|c: char| c.is_whitespace() || c.is_ascii_digit());
    // A mail may quote a diff.
    let quoted = marks.trim_start_matches(['>', ' ']);
    match if quoted.starts_with(['-', '+']) { quoted } else { marks }.as_bytes() {
        // `grep -n` writes `12-` before a line of context, and `->` is a debugger's arrow.
        [b'-', ..] if margin.starts_with(|c: char| c.is_ascii_digit()) => None,
        [b'-', b'>', ..] => None,
        [b'-' | b'<', ..] => Some(Side::Old),
        [b'+' | b'>', ..] => Some(Side::New),
        _ => None,
    }
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == '\0'
}

fn starts_with_control_prefix(text: &str) -> bool {
    // Most lines fail this test, and need no lexer.
    let may_be_one = text.starts_with(['-', '[']) || text.as_bytes().get(2) == Some(&b':');
    may_be_one && matches!(lexer::lexemes(text).next(), Some((K::ControlPrefix, _)))
}

/// What follows the `dir/a.sass:` or `a.sass-12-` that `grep` puts before a line.
fn after_file_name(line: &str) -> Option<&str> {
    let word = &line[..line.find(|c: char| is_blank(c) || c == '"').unwrap_or(line.len())];
    let extension = word[word.find(|c: char| c.is_alphanumeric())?..].rsplit_once('.')?.1;
    let rest = extension.trim_start_matches(|c: char| c.is_ascii_lowercase());
    let rest = &line[word.len() - rest.len()..];
    // A label may have dots too, but it starts with one, and its line has no number.
    let may_be_label = line.starts_with('.') && !word.contains('/');
    let is_ended = rest.starts_with([':', '-']) && !rest[1..].trim().is_empty();
    (is_ended && !may_be_label && rest.len() < line.len() - word.len() + extension.len())
        .then_some(rest)
}

/// The line without whatever could be a margin.
pub(crate) fn after_margin(line: &str) -> &str {
    const MARKS: &str = "><+-*=|!:,\"'`[]()•│┃–→►";
    let line = line.trim_start_matches(is_blank);
    let mut rest = after_file_name(line).unwrap_or(line);
    loop {
        rest = rest.trim_start_matches(is_blank);
        if starts_with_control_prefix(rest) || ToolAddress::read(rest).is_some() {
            return rest;
        }
        let is_word = |text: &str| text.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        let after_run = [|c: char| c.is_ascii_digit(), |c: char| c == '.']
            .map(|is_member| rest.trim_start_matches(is_member))
            .into_iter()
            .find(|after| after.len() < rest.len() && !is_word(after));
        // A semicolon that comes first starts a comment. Later it parts a spreadsheet's cells.
        let is_mark = |c| MARKS.contains(c) || (c == ';' && line.starts_with(char::is_numeric));
        // Docker numbers the steps of its log as `#12`.
        let after_step = || rest.strip_prefix('#').filter(|it| it.starts_with(char::is_numeric));
        match after_run.or_else(|| rest.strip_prefix(is_mark)).or_else(after_step) {
            Some(after) => rest = after,
            None => return from_landmark(rest).unwrap_or(rest),
        }
    }
}

/// Whether `text` is `name:`, perhaps with an instruction after it.
fn is_label(text: &str) -> bool {
    let mut tokens = lexer::tokens(text).peekable();
    matches!([tokens.next(), tokens.next()], [Some((K::Name | K::DotName, _)), Some((K::Colon, _))])
        && (tokens.peek().is_none() || Shape::of(tokens).is_some())
}

/// Whether taking a margin off left something that a listing has. The rest of a wrapped
/// instruction, such as `-R3 ;`, must keep its sign.
fn is_listing_text(text: &str) -> bool {
    let starts_with_any = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
    text.is_empty()
        || starts_with_any(&["/*", "//", "#", ".", "$", "code for ", "; Location"])
        || is_label(text)
        || Shape::of(lexer::tokens(text)).is_some()
}

/// Where the `/*01a0*/` of an instruction starts, which makes all before it a margin.
fn listed_address(line: &str) -> Option<usize> {
    let start = line.find("/*").filter(|&start| !line[..start].contains("//"))?;
    let mut tokens = lexer::tokens(&line[start..]).peekable();
    let is_listed = match tokens.peek()?.0 {
        K::CodeAddress => Shape::of(tokens)?.likeness == Likeness::Certain,
        _ => false,
    };
    is_listed.then_some(start)
}

impl<'a> Parts<'a> {
    /// `line` has no line break and nothing hidden.
    pub(crate) fn of(line: &'a str) -> Parts<'a> {
        let start = line.len() - after_margin(line).len();
        if let Some(address) = ToolAddress::read(&line[start..]) {
            let is_separator = |c| is_blank(c) || "\",;:|".contains(c);
            let code = line[start + address.length..].trim_start_matches(is_separator);
            let body = cell(line, line.len() - code.len(), true);
            // A guard may be all that is left of a line that wraps.
            if code.starts_with('@') || Shape::of(lexer::tokens(&line[body.clone()])).is_some() {
                return Parts { address: Some((start, address)), body };
            }
        }
        let body = cell(line, start, false);
        let body = match is_listing_text(&line[body.clone()]) {
            true => body,
            false => listed_address(line).unwrap_or(0)..line.len(),
        };
        Parts { address: None, body }
    }

    pub(crate) fn shape(&self, line: &str) -> Option<Shape> {
        let address = self.address.map(|_| (K::ToolAddress, ""));
        Shape::of(address.into_iter().chain(lexer::tokens(&line[self.body.clone()])))
    }
}

/// The text from `start` to the end of its cell, if the line is a table's row. Figures follow the
/// code in a profiler's rows.
fn cell(line: &str, start: usize, is_in_row: bool) -> Range<usize> {
    let (opening, text) = (line[..start].trim_end().chars().next_back(), &line[start..]);
    let length = match opening {
        Some('"') => text.find('"'),
        // A comma between operands has a space after it, unlike one between cells.
        Some(',') => {
            text.match_indices(',').map(|(at, _)| at).find(|&at| !text[at + 1..].starts_with(' '))
        }
        Some('\'' | '`') => text.trim_end().strip_suffix(['\'', '`']).map(str::len),
        Some('|') if !text.contains(';') => {
            text.find(" | ").or(text.trim_end().strip_suffix(" |").map(str::len))
        }
        _ if text.contains(';') || text.starts_with(['.', '/', '#']) => None,
        _ => first_column_gap(text, is_in_row),
    };
    start..start + length.unwrap_or(text.len())
}

/// Columns are parted by a tab or by several spaces, but so may be a guard, an opcode and operands.
fn first_column_gap(text: &str, is_in_row: bool) -> Option<usize> {
    let (mut words, mut end, mut last) = (0, 0, "");
    for word in text.split_ascii_whitespace() {
        let start = word.as_ptr() as usize - text.as_ptr() as usize;
        let gap = &text[end..start];
        let is_wide = gap.contains('\t') || (is_in_row && gap.len() > 1);
        let is_figure =
            word == "-" || (word.starts_with(char::is_numeric) && !word.starts_with("0x"));
        if words > 0 && is_wide && !last.ends_with(',') && (is_figure || (is_in_row && words > 1)) {
            return Some(end);
        }
        words += usize::from(!word.starts_with('@'));
        (end, last) = (start + word.len(), word);
    }
    None
}
