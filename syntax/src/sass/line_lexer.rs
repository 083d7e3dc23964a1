//! Lexes a listing line by line, so that margins and hidden text become trivia and the grammar sees
//! the same tokens as in a disassembler's own output.

use super::heading::{label_heading, signature_label, worded_heading};
use super::lexer;
use super::margin::{Parts, Side, after_margin, side};
use crate::SyntaxKind as K;
use crate::hidden::{hidden_ranges, may_hide, visible};
use crate::lexeme::{Lexeme, end_of};

/// The grammar skips no text, so many lines are lexed at a time.
pub(super) fn lex_more(text: &str, lexed: &mut Vec<Lexeme>) {
    const BATCH: usize = 64;
    let mut start = end_of(lexed);
    for _ in 0..BATCH {
        let rest = &text[start..];
        let length = memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len());
        let line = &rest[..length];
        // Only an item's first line can be a label that starts a function.
        let below = if start == 0 { rest.get(length + 1..).unwrap_or_default() } else { "" };
        match may_hide(line) {
            true => lex_around_hidden(line, below, Output { lexed, start }),
            false => lex_line(line, below, Output { lexed, start }),
        }
        if length == rest.len() {
            return;
        }
        start += length + 1;
        lexed.push((K::Newline, start as u32));
    }
}

/// Takes tokens by their ends in one line.
struct Output<'a> {
    lexed: &'a mut Vec<Lexeme>,
    /// Where the line starts.
    start: usize,
}

impl Output<'_> {
    /// Adds the text up to `end` as one token, unless there is none.
    fn add(&mut self, kind: K, end: usize) {
        if self.start + end > end_of(self.lexed) {
            self.lexed.push((kind, (self.start + end) as u32));
        }
    }

    fn add_margin(&mut self, margin: &str) {
        let kind = match side(margin) {
            Some(Side::Old) => K::RemovalMark,
            _ if margin.trim().is_empty() => K::Whitespace,
            _ => K::Margin,
        };
        self.add(kind, margin.len());
    }

    fn lex(&mut self, text: &str) {
        let start = end_of(self.lexed) as u32;
        self.lexed.extend(lexer::lexemes(text).map(|(kind, end)| (kind, start + end)));
    }
}

fn lex_line(line: &str, below: &str, mut output: Output) {
    if line.trim_ascii_start().starts_with("/*") {
        return output.lex(line);
    }
    let content = after_margin(line);
    let offset_of = |part: &str| part.as_ptr() as usize - line.as_ptr() as usize;
    if let Some(name) = worded_heading(content).or_else(|| label_heading(content, below)) {
        output.add(K::Margin, offset_of(name));
        output.add(K::FunctionName, offset_of(name) + name.len());
        return output.add(K::Margin, line.len());
    }
    if let Some(name) = signature_label(content) {
        output.add_margin(&line[..offset_of(name)]);
        output.add(K::Name, offset_of(name) + name.len());
        return output.lex(&content[name.len()..]);
    }
    let Parts { address, body } = Parts::of(line);
    match address {
        Some((start, address)) => {
            output.add_margin(&line[..start]);
            output.add(K::ToolAddress, start + address.length);
            output.add(K::Margin, body.start);
        }
        None => output.add_margin(&line[..body.start]),
    }
    match &line[body.clone()] {
        // This is CUDA.jl's comment.
        text if text.starts_with("; Location") => output.add(K::Comment, body.end),
        text => output.lex(text),
    }
    output.add(K::Margin, line.len());
}

/// Lexes what is visible. Hidden text joins the space beside it, or else the token that follows.
fn lex_around_hidden(line: &str, below: &str, mut output: Output) {
    let mut seen = Vec::new();
    lex_line(&visible(line), below, Output { lexed: &mut seen, start: 0 });
    let (mut hidden, mut skipped) = (hidden_ranges(line).peekable(), 0);
    while let Some(leading) = hidden.next_if(|range| range.start == skipped) {
        skipped = leading.end;
    }
    output.add(K::Margin, skipped);
    for (kind, end) in seen {
        let end = end as usize;
        let reach = end + usize::from(kind.is_trivia());
        while let Some(range) = hidden.next_if(|range| range.start < reach + skipped) {
            skipped += range.len();
        }
        output.add(kind, end + skipped);
    }
    output.add(K::Margin, line.len());
}
