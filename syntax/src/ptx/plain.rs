//! A short cut for plain instructions: one line of names, integers, hexadecimal floats, `[a+4]`,
//! `{a, b}` and `d|p`. Nearly all of a compiler's output is such.
//!
//! [`parse_compactly`](super::parse_compactly) keeps each run of them as one token, which is read
//! here, straight into the views that the grammar's nodes would give. That spares a pass over a
//! whole file most of the cost of its trees.

use logos::Logos;

use super::{Constant, Expr, ExprKind, Guard, Instruction};
use crate::{SyntaxKind as K, TextRange, TextSize, Token};

#[derive(Logos)]
#[logos(subpattern word = r"[a-zA-Z0-9_$]")]
#[logos(subpattern name = r"([a-zA-Z_$]|%(?&word))(?&word)*(\.(?&word)+(::[a-zA-Z0-9_]+)*)*")]
#[logos(subpattern number = r"-?([0-9]+|0x[0-9a-fA-F]+|0f[0-9a-fA-F]{8}|0d[0-9a-fA-F]{16})")]
#[logos(subpattern atom = r"(?&name)|(?&number)")]
#[logos(subpattern address = r"\[(?&name)(\+(?&number))?\]")]
#[logos(subpattern vector = r"\{[ \t]*(?&atom)(,[ \t]*(?&atom))*[ \t]*\}")]
#[logos(subpattern operand = r"(?&name)(\|(?&name))?|(?&number)|(?&address)|(?&vector)")]
enum Plain {
    #[regex(
        r"[ \t\r\n]*(@!?(?&name)[ \t]+)?(?&name)([ \t]+(?&operand)(,[ \t]*(?&operand))*)?[ \t]*;"
    )]
    Instruction,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Runs {
    Whole,
    /// Only those that follow a semicolon, and without their last instruction.
    Inner,
}

/// The length of the plain instructions that `text` starts with, and of the space between them.
pub(super) fn run_length(text: &str, runs: Runs) -> usize {
    let ends =
        Plain::lexer(text).spanned().map_while(|(lexed, span)| lexed.is_ok().then_some(span.end));
    let (inner, whole) = ends.fold((0, 0), |(_, previous), end| (previous, end));
    if runs == Runs::Whole { whole } else { inner }
}

pub(super) fn instructions(run: Token<'_>) -> impl Iterator<Item = Instruction<'_>> {
    let mut reader = Reader { run, at: 0 };
    std::iter::from_fn(move || (reader.at < run.text.len()).then(|| reader.instruction()))
}

/// It trusts its text to match [`Plain`].
struct Reader<'t> {
    run: Token<'t>,
    at: usize,
}

static IS_IN_ATOM: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%' | b'.' | b':');
        byte += 1;
    }
    table
};

impl<'t> Reader<'t> {
    fn peek(&self) -> u8 {
        self.run.text.as_bytes()[self.at]
    }

    fn skip(&mut self, is_skipped: impl Fn(u8) -> bool) {
        let rest = &self.run.text.as_bytes()[self.at..];
        self.at += rest.iter().position(|&byte| !is_skipped(byte)).unwrap_or(rest.len());
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == byte;
        self.at += usize::from(is_there);
        is_there
    }

    fn since(&self, from: usize) -> TextRange {
        let start = u32::from(self.run.start);
        TextRange::new(TextSize::new(start + from as u32), TextSize::new(start + self.at as u32))
    }

    #[inline(always)]
    fn word(&mut self) -> Token<'t> {
        let from = self.at;
        self.skip(|byte| IS_IN_ATOM[usize::from(byte)]);
        Token {
            text: &self.run.text[from..self.at],
            start: self.since(from).start(),
            kind: K::Name,
        }
    }

    fn instruction(&mut self) -> Instruction<'t> {
        self.skip(|byte| byte <= b' ');
        let from = self.at;
        let guard =
            self.eat(b'@').then(|| Guard::new(self.eat(b'!'), self.word(), self.since(from)));
        self.skip(|byte| byte <= b' ');
        let head = self.word();
        let operands = self.list(b';');
        Instruction::plain(guard, head, operands, self.since(from))
    }

    fn list(&mut self, end: u8) -> Vec<Expr<'t>> {
        let mut elements = Vec::with_capacity(4);
        loop {
            self.skip(|byte| byte <= b' ' || byte == b',');
            let from = self.at;
            let kind = match self.peek() {
                byte if byte == end => {
                    self.at += 1;
                    return elements;
                }
                b'[' => {
                    self.at += 1;
                    ExprKind::Address { elements: self.list(b']'), is_unified: false }
                }
                b'{' => {
                    self.at += 1;
                    ExprKind::Vector(self.list(b'}'))
                }
                _ => self.atom_or_pair(),
            };
            elements.push(Expr { kind, range: self.since(from) });
        }
    }

    #[inline(always)]
    fn atom_or_pair(&mut self) -> ExprKind<'t> {
        if matches!(self.peek(), b'-' | b'0'..=b'9') {
            return self.number();
        }
        let name = self.word();
        let operator = match self.peek() {
            b'+' => K::Plus,
            b'|' => K::Pipe,
            _ => return ExprKind::Name(name),
        };
        self.at += 1;
        let from = self.at;
        let kind = if operator == K::Plus { self.number() } else { ExprKind::Name(self.word()) };
        let first = Expr { kind: ExprKind::Name(name), range: name.range() };
        ExprKind::Binary(operator, Box::new([first, Expr { kind, range: self.since(from) }]))
    }

    fn number(&mut self) -> ExprKind<'t> {
        let is_negated = self.eat(b'-');
        let word = self.word();
        let is_float = matches!(word.text.as_bytes(), [b'0', b'f' | b'd', ..]);
        let constant = Constant::from_literal(Token {
            kind: if is_float { K::Float } else { K::Integer },
            ..word
        });
        let kind = constant.map_or(ExprKind::Invalid, ExprKind::Literal);
        if is_negated {
            ExprKind::Unary(K::Minus, Box::new(Expr { kind, range: word.range() }))
        } else {
            kind
        }
    }
}
