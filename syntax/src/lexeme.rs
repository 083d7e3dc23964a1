//! What the lexers give the parser.

use crate::SyntaxKind;

/// A token's kind and where it ends.
pub(crate) type Lexeme = (SyntaxKind, u32);

/// Appends one or more of the lexemes that follow the last one. Some text must be left.
pub(crate) type LexMore = fn(&str, &mut Vec<Lexeme>);

/// Where the text that has not been lexed yet starts.
pub(crate) fn end_of(lexemes: &[Lexeme]) -> usize {
    lexemes.last().map_or(0, |last| last.1 as usize)
}

/// The length of the rest of the line, without its line break.
pub(crate) fn line_length(text: &str) -> usize {
    memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())
}
