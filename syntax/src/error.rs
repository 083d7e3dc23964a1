//! What the parsers report. Code decides by an error's kind, and its message is only for people.

use rowan::TextRange;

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
    /// A listing ends in the middle of an instruction.
    CutShort,
}

/// Describes a token for a message, without echoing a whole page of junk.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 40;
    let line = text.lines().next().unwrap_or("");
    let shown: String =
        line.chars().take(LONGEST).map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect();
    let cut = if line.chars().nth(LONGEST).is_some() { "…" } else { "" };
    format!("`{shown}{cut}`")
}
