//! The tokens of C++, as far as finding `asm` statements needs them.

use std::ops::Range;

use ptxls_syntax::{TextRange, TextSize};

use crate::embed::mapped::span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Number,
    /// With its quotes, and its `R` if it is raw.
    String,
    Sign(u8),
    /// A whole `#` line, with its continuations.
    Directive,
    /// Text that a macro's `#` made a string of.
    Stringified,
    /// A macro's parameter, or anything else that may stand for any text.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// For a token out of a macro, the range of the macro's use.
    pub range: TextRange,
    pub is_from_macro: bool,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    /// The file, up to where lexing ends.
    text: &'a str,
    at: usize,
    is_in_directive: bool,
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        Lexer {
            text,
            at: text.len() - text.trim_start_matches('\u{feff}').len(),
            is_in_directive: false,
        }
    }

    /// The tokens of a directive, after its `#`.
    pub fn inside(&self, directive: Token) -> Lexer<'a> {
        let Range { start, end } = Range::<usize>::from(directive.range);
        Lexer { text: &self.text[..end], at: start + 1, is_in_directive: true }
    }

    /// `offset` must be where a token ends.
    pub fn skip_to(&mut self, offset: TextSize) {
        self.at = offset.into();
    }

    fn after(&self, from: usize, closing: &str) -> usize {
        let found = memchr::memmem::find(&self.text.as_bytes()[from..], closing.as_bytes());
        found.map_or(self.text.len(), |at| from + at + closing.len())
    }

    /// The first line break from `from` on that no backslash takes back.
    fn line_end(&self, from: usize) -> usize {
        let mut breaks =
            memchr::memchr_iter(b'\n', &self.text.as_bytes()[from..]).map(|at| from + at);
        let is_continued =
            |at: usize| self.text[..at].trim_end_matches([' ', '\t', '\r']).ends_with('\\');
        breaks.find(|&at| !is_continued(at)).unwrap_or(self.text.len())
    }

    /// A literal that is never closed ends with its line, so that typing one disturbs nothing below.
    fn quoted_end(&self, start: usize) -> usize {
        let bytes = self.text.as_bytes();
        let mut at = start + 1;
        while let Some(&byte) = bytes.get(at) {
            match byte {
                b'\\' => at += 2 + usize::from(bytes[at + 1..].starts_with(b"\r\n")),
                b'\n' => return at,
                _ if byte == bytes[start] => return at + 1,
                _ => at += 1,
            }
        }
        bytes.len()
    }

    fn raw_end(&self, quote: usize) -> usize {
        const LONGEST_DELIMITER: usize = 16;
        let after = &self.text.as_bytes()[quote + 1..];
        match after.iter().take(LONGEST_DELIMITER + 1).position(|&byte| byte == b'(') {
            Some(length) => {
                self.after(quote + length + 2, &format!("){}\"", &self.text[quote + 1..][..length]))
            }
            None => self.quoted_end(quote),
        }
    }

    /// A comment or a raw string in a directive may span lines.
    fn directive_end(&self, start: usize) -> usize {
        let mut end = self.line_end(start);
        let mut inner = Lexer { at: start + 1, is_in_directive: true, ..*self };
        while inner.at < end {
            inner.step();
            if inner.at > end {
                end = self.line_end(inner.at);
            }
        }
        end
    }

    /// Passes one token, comment or run of spaces, and returns the kind of a token.
    #[inline]
    fn step(&mut self) -> Option<Kind> {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let run_end = |is_member: fn(u8) -> bool| {
            bytes[start..]
                .iter()
                .position(|&byte| !is_member(byte))
                .map_or(bytes.len(), |length| start + length)
        };
        let (kind, end) = match (bytes[start], bytes.get(start + 1)) {
            (b' ', _) => (None, run_end(|byte| byte == b' ')),
            (..=b' ' | b'\\', _) => (None, start + 1),
            (b'/', Some(b'/')) => (None, self.line_end(start)),
            (b'/', Some(b'*')) => (None, self.after(start + 2, "*/")),
            (b'"', _) => (Some(Kind::String), self.quoted_end(start)),
            (b'\'', _) => (Some(Kind::Number), self.quoted_end(start)),
            (b'#', _) if !self.is_in_directive => {
                (Some(Kind::Directive), self.directive_end(start))
            }
            (b'0'..=b'9', _) => {
                (Some(Kind::Number), run_end(|it| is_in_word(it) || matches!(it, b'.' | b'\'')))
            }
            (byte, _) if is_in_word(byte) => match run_end(is_in_word) {
                end if bytes.get(end) == Some(&b'"')
                    && matches!(&self.text[start..end], "R" | "u8R" | "LR") =>
                {
                    (Some(Kind::String), self.raw_end(end))
                }
                end => (Some(Kind::Word), end),
            },
            (byte, _) => (Some(Kind::Sign(byte)), start + 1),
        };
        self.at = end;
        kind
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    #[inline]
    fn next(&mut self) -> Option<Token<'a>> {
        while self.at < self.text.len() {
            let start = self.at;
            if let Some(kind) = self.step() {
                return Some(Token {
                    kind,
                    text: &self.text[start..self.at],
                    range: span(start, self.at),
                    is_from_macro: false,
                });
            }
        }
        None
    }
}

impl Token<'_> {
    pub fn is_asm(&self) -> bool {
        matches!(self.text, "asm" | "__asm__" | "__asm")
    }

    pub fn is(&self, sign: u8) -> bool {
        self.kind == Kind::Sign(sign)
    }
}

/// The length of the parenthesised group that `tokens` starts with, or all of them if it is not closed.
pub(super) fn group_length(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let closing = tokens.iter().position(|token| {
        depth += i32::from(token.is(b'(')) - i32::from(token.is(b')'));
        depth == 0
    });
    closing.map_or(tokens.len(), |at| at + 1)
}

/// Splits at each `sign` that no parentheses enclose.
pub(super) fn split<'t, 'a>(
    tokens: &'t [Token<'a>],
    sign: u8,
) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut depth = 0;
    tokens.split(move |token| {
        depth += i32::from(token.is(b'(')) - i32::from(token.is(b')'));
        depth == 0 && token.is(sign)
    })
}
