//! The marks that a compiler replaces in a template, such as `%0` and `%%`.

use ptxls_syntax::TextRange;

use super::mapped::span;

/// Stands in a template for each hole.
pub(super) const HOLE: &str = "\u{1}";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// CUDA C++, with `%0`.
    Percent,
    /// nvcc leaves the template of a statement without operands as it is.
    Literal,
    /// LLVM's, with `$0`.
    Dollar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Operand(usize),
    /// `%%` or `$$`.
    Doubled,
    /// `%=`, a number that differs each time the statement is emitted.
    Unique,
    /// `%{`, `%|` and `%}` choose among a processor's dialects, and leave nothing.
    Dropped,
    /// The `%` of `%laneid`, which nvcc keeps.
    Single,
    /// `%r1`, which nvcc takes for an operand with a modifier and refuses.
    Modified,
    /// `%[name]`, which nvcc refuses too.
    Named,
}

impl Dialect {
    /// What an operand's number follows.
    pub fn sigil(self) -> char {
        if self == Dialect::Dollar { '$' } else { '%' }
    }

    /// How a template spells some PTX.
    pub fn escape(self, ptx: &str) -> String {
        let mut escaped = String::new();
        for (at, character) in ptx.char_indices() {
            let is_operand = || ptx[at + 1..].starts_with(|c: char| c.is_ascii_digit());
            if character == self.sigil() && self != Dialect::Literal && !is_operand() {
                escaped.push(character);
            }
            escaped.push(character);
        }
        escaped
    }
}

/// The mark whose sigil stands before `rest`, and how many bytes of `rest` it takes.
fn read(rest: &str, dialect: Dialect) -> Option<(Mark, usize)> {
    let number = |text: &str| {
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        (digits > 0).then(|| (Mark::Operand(text[..digits].parse().unwrap_or(usize::MAX)), digits))
    };
    number(rest).or_else(|| match (dialect, rest.as_bytes()) {
        (_, &[next, ..]) if char::from(next) == dialect.sigil() => Some((Mark::Doubled, 1)),
        (Dialect::Literal, _) => None,
        (Dialect::Dollar, [b'{', ..]) => {
            let length = rest.bytes().take(16).position(|byte| byte == b'}')? + 1;
            Some((number(&rest[1..]).map_or(Mark::Unique, |(operand, _)| operand), length))
        }
        (Dialect::Dollar, _) => None,
        (_, [b'=', ..]) => Some((Mark::Unique, 1)),
        (_, [b'{' | b'|' | b'}', ..]) => Some((Mark::Dropped, 1)),
        (_, [b'[', ..]) => {
            Some((Mark::Named, rest.bytes().take(64).position(|it| it == b']')? + 1))
        }
        (_, [letter, b'0'..=b'9', ..]) if letter.is_ascii_alphabetic() => {
            Some((Mark::Modified, 1 + number(&rest[1..])?.1))
        }
        (_, [letter, ..]) => letter.is_ascii_alphabetic().then_some((Mark::Single, 0)),
        (_, []) => None,
    })
}

pub(super) fn marks(template: &str, dialect: Dialect) -> impl Iterator<Item = (Mark, TextRange)> {
    let mut end = 0;
    memchr::memchr_iter(dialect.sigil() as u8, template.as_bytes()).filter_map(move |start| {
        let (mark, length) = (start >= end).then(|| read(&template[start + 1..], dialect))??;
        end = start + 1 + length;
        Some((mark, span(start, end)))
    })
}

/// Each operand that a template names, by its number.
pub fn references(template: &str, dialect: Dialect) -> impl Iterator<Item = (usize, TextRange)> {
    marks(template, dialect).filter_map(|(mark, range)| match mark {
        Mark::Operand(number) => Some((number, range)),
        _ => None,
    })
}
