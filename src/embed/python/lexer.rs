//! The tokens of Python, as far as reading a call's arguments needs them.

use ptxls_syntax::TextRange;

use crate::embed::mapped::span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A name or a number.
    Word,
    /// With its prefix and its quotes.
    String,
    /// One character, or an operator that ends in `=`.
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub range: TextRange,
    /// If it starts a logical line, that line's indentation.
    pub indentation: Option<usize>,
}

impl Token<'_> {
    /// How it changes the number of open brackets.
    pub fn nesting(&self) -> i32 {
        match self.text {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }
}

pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let (bytes, mut tokens) = (text.as_bytes(), Vec::new());
    let mut at = text.len() - text.trim_start_matches('\u{feff}').len();
    let (mut depth, mut line_start) = (0, Some(at));
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | 0x80..);
        let word_end = start + bytes[start..].iter().take_while(is_in_word).count();
        let is_prefix = word_end - start <= 2
            && bytes[start..word_end].iter().all(|it| b"rRfFbBuU".contains(it));
        let kind;
        (kind, at) = match byte {
            b'\n' if depth == 0 => {
                line_start = Some(start + 1);
                (None, start + 1)
            }
            b'\\' => (
                None,
                start
                    + 1
                    + usize::from(bytes[start + 1..].starts_with(b"\r"))
                    + usize::from(matches!(bytes.get(start + 1), Some(b'\r' | b'\n'))),
            ),
            ..=b' ' => (None, start + 1),
            b'#' => {
                (None, memchr::memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |it| start + it))
            }
            _ if is_prefix && matches!(bytes.get(word_end), Some(b'"' | b'\'')) => {
                (Some(Kind::String), string_end(bytes, word_end))
            }
            _ if word_end > start => (Some(Kind::Word), word_end),
            _ => (
                Some(Kind::Sign),
                start
                    + 1
                    + usize::from(
                        b"=!<>+-*/%:|&".contains(&byte) && bytes.get(start + 1) == Some(&b'='),
                    ),
            ),
        };
        if let Some(kind) = kind {
            let indentation = line_start.take().map(|line| start - line);
            let token = Token { kind, text: &text[start..at], range: span(start, at), indentation };
            depth = (depth + token.nesting()).max(0);
            tokens.push(token);
        }
    }
    tokens
}

/// The quotes that open the string at the start of `bytes`.
pub(super) fn quotes(bytes: &[u8]) -> &[u8] {
    let is_triple = bytes.get(1..3) == Some(&[bytes[0]; 2]);
    &bytes[..if is_triple { 3 } else { 1 }]
}

fn string_end(bytes: &[u8], start: usize) -> usize {
    let quotes = quotes(&bytes[start..]);
    let mut at = start + quotes.len();
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' => at += 2 + usize::from(bytes[at + 1..].starts_with(b"\r\n")),
            b'\n' if quotes.len() == 1 => return at,
            _ if bytes[at..].starts_with(quotes) => return at + quotes.len(),
            _ => at += 1,
        }
    }
    bytes.len()
}

/// What stands inside the brackets that `tokens` starts with.
pub(super) fn inside<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let mut depth = 0;
    let closing = tokens.iter().position(|token| {
        depth += token.nesting();
        depth <= 0
    });
    tokens.get(1..closing.unwrap_or(tokens.len())).unwrap_or_default()
}

/// Splits at each `sign` that no brackets enclose.
pub(super) fn split<'t, 'a>(
    tokens: &'t [Token<'a>],
    sign: &'static str,
) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut depth = 0;
    tokens.split(move |token| {
        depth += token.nesting();
        depth == 0 && token.text == sign
    })
}

pub(super) fn range_of(tokens: &[Token]) -> Option<TextRange> {
    Some(tokens.first()?.range.cover(tokens.last()?.range))
}
