//! What the parsers report. Code decides by an error's kind, and its message is only for people.

use rowan::TextRange;

use crate::hidden::{code_point, colour_length, is_invisible};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub kind: SyntaxErrorKind,
    pub range: TextRange,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxErrorKind {
    /// Something should follow the token that the error points at.
    Missing,
    /// A statement ends at the token that the error points at, without its `;`.
    MissingSemicolon,
    /// Something else should stand where the error points.
    Unexpected,
    /// A `}` stands where no block is open.
    UnmatchedBrace,
    UnclosedBlock,
    UnclosedComment,
    UnclosedString,
    /// Blocks or expressions are nested more than [`MAX_NESTING`](crate::MAX_NESTING) deep.
    TooDeep,
    /// A name that is being declared has a dot.
    DottedName,
    /// PTX has C's `if`, `while` or `for`.
    StructuredControlFlow,
    /// A listing or one of its lines ends in the middle of an instruction.
    CutShort,
}

/// Describes a token for a message, without echoing a whole page of junk.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 40;
    let line = text.lines().next().unwrap_or("");
    let is_unseen = |c: char| is_invisible(c) || (c.is_whitespace() && !c.is_ascii());
    match line.chars().next() {
        _ if colour_length(line).is_some() => return "a terminal's colour code (U+001B)".into(),
        Some(first) if is_unseen(first) => {
            return format!("the invisible character {}", code_point(first));
        }
        _ => {}
    }
    let spell = |c: char| match is_unseen(c) || c.is_control() {
        true => format!("<{}>", code_point(c)),
        false => c.to_string(),
    };
    let shown: String = line.chars().take(LONGEST).map(spell).collect();
    let cut = if line.chars().nth(LONGEST).is_some() { "…" } else { "" };
    format!("`{shown}{cut}`")
}
