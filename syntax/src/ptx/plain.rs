//! Reads plain instructions and plain declarations straight into the views that the grammar's nodes
//! would give.
//!
//! [`runs`](super::runs) says what is plain, and has checked the text, so the reader
//! here checks nothing.

use super::declaration::{Declaration, Qualifier, Variable};
use super::expr::{Expr, ExprKind, integer_value};
use super::instruction::{Guard, Instruction};
use crate::{SyntaxKind as K, TextRange, TextSize, Token};

/// The instructions that one token of a compact tree stands for.
pub(super) struct PlainInstructions<'t> {
    run: Token<'t>,
    reader: Reader<'t>,
}

/// A place in a token that stands for others.
struct Reader<'t> {
    /// What has not been read yet.
    rest: &'t str,
    /// Where the token ends.
    end: TextSize,
}

static IS_IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%' | b'.' | b':');
        byte += 1;
    }
    table
};

impl<'t> Iterator for PlainInstructions<'t> {
    type Item = Instruction<'t>;

    fn next(&mut self) -> Option<Instruction<'t>> {
        let mut instruction = self.blank();
        self.read_into(&mut instruction).then_some(instruction)
    }
}

impl<'t> PlainInstructions<'t> {
    /// `None` for any other kind of token.
    pub(super) fn in_token(run: Token<'t>) -> Option<PlainInstructions<'t>> {
        (run.kind == K::PlainInstructions)
            .then(|| PlainInstructions { run, reader: Reader::new(run) })
    }

    /// Each instruction, with its text as a run of its own.
    pub(super) fn with_text(self) -> impl Iterator<Item = (Instruction<'t>, Token<'t>)> {
        let run = self.run;
        self.map(move |instruction| {
            let text = run.narrow(&run.text[instruction.range - run.start]);
            (instruction, text)
        })
    }

    /// An instruction for [`Self::read_into`] to fill.
    pub(super) fn blank(&self) -> Instruction<'t> {
        Instruction::new(None, self.run, self.run.range())
    }

    /// Returns whether an instruction was left.
    pub(super) fn read_into(&mut self, instruction: &mut Instruction<'t>) -> bool {
        let is_left = !self.reader.rest.is_empty();
        if is_left {
            self.reader.instruction(instruction);
        }
        is_left
    }
}

/// The declaration that a token of the kind `PlainDeclaration` stands for.
pub(super) fn declaration(token: Token<'_>) -> Declaration<'_> {
    let (mut reader, mut declaration) = (Reader::new(token), Declaration::empty(token.range()));
    while reader.peek() == b'.' {
        declaration.qualifiers.push(reader.qualifier());
    }
    declaration.variables.push(reader.variable());
    declaration
}

impl<'t> Reader<'t> {
    fn new(run: Token<'t>) -> Reader<'t> {
        Reader { rest: run.text, end: run.range().end() }
    }

    fn qualifier(&mut self) -> Qualifier<'t> {
        let keyword = Token { kind: K::DotName, ..self.word() };
        let mut qualifier = Qualifier { keyword, number: None, range: keyword.range() };
        self.skip_space();
        if self.peek().is_ascii_digit() {
            qualifier.number = integer_value(self.word().text);
            qualifier.range = self.since(keyword.start);
            self.skip_space();
        }
        qualifier
    }

    fn variable(&mut self) -> Variable<'t> {
        let name = self.word();
        let mut variable = Variable::new(name, name.range());
        if self.eat(b'<') {
            let count = self.word();
            variable.count = Some((integer_value(count.text).unwrap_or(u64::MAX), count.range()));
        } else if self.eat(b'[') {
            variable.dimensions.push(Some(self.number()));
        } else {
            return variable;
        }
        self.bump();
        variable.range = self.since(name.start);
        variable
    }

    #[inline]
    fn instruction(&mut self, instruction: &mut Instruction<'t>) {
        self.skip_space();
        let start = self.offset();
        instruction.guard = self.eat(b'@').then(|| {
            let guard = Guard::new(self.eat(b'!'), self.word(), self.since(start));
            self.skip_space();
            guard
        });
        instruction.head = self.word();
        instruction.operands.clear();
        self.list(&mut instruction.operands);
        instruction.range = self.since(start);
    }

    /// Reads operands, and then the semicolon or the brace that ends them.
    fn list(&mut self, elements: &mut Vec<Expr<'t>>) {
        loop {
            self.skip_space();
            elements.push(match self.peek() {
                b';' | b'}' => return self.bump(),
                b'[' => self.address(),
                b'{' => self.vector(),
                b'-' | b'0'..=b'9' => self.number(),
                _ => self.name_or_pair(),
            });
            self.eat(b',');
        }
    }

    fn address(&mut self) -> Expr<'t> {
        let start = self.offset();
        self.bump();
        let kind = ExprKind::Address { elements: vec![self.name_or_pair()], is_unified: false };
        self.bump();
        Expr { kind, range: self.since(start) }
    }

    fn vector(&mut self) -> Expr<'t> {
        let (start, mut elements) = (self.offset(), Vec::with_capacity(4));
        self.bump();
        self.list(&mut elements);
        Expr { kind: ExprKind::Vector(elements), range: self.since(start) }
    }

    #[inline(always)]
    fn name_or_pair(&mut self) -> Expr<'t> {
        let name = self.word();
        let expr = |name: Token<'t>| Expr { kind: ExprKind::Name(name), range: name.range() };
        let (operator, second) = if self.eat(b'+') {
            (K::Plus, self.number())
        } else if self.eat(b'|') {
            (K::Pipe, expr(self.word()))
        } else {
            return expr(name);
        };
        let kind = ExprKind::Binary(operator, Box::new([expr(name), second]));
        Expr { kind, range: self.since(name.start) }
    }

    fn number(&mut self) -> Expr<'t> {
        let start = self.offset();
        let sign = self.eat(b'-').then(|| self.since(start));
        let word = self.word();
        let is_float = matches!(word.text.as_bytes(), [b'0', b'f' | b'd', ..]);
        Expr::signed_number(
            sign,
            Token { kind: if is_float { K::Float } else { K::Integer }, ..word },
        )
    }

    #[inline(always)]
    fn word(&mut self) -> Token<'t> {
        let (start, bytes, mut length) = (self.offset(), self.rest.as_bytes(), 0);
        while length < bytes.len() && IS_IN_WORD[usize::from(bytes[length])] {
            length += 1;
        }
        let (text, rest) = self.rest.split_at(length);
        self.rest = rest;
        Token { text, start, kind: K::Name }
    }

    /// Zero at the end.
    fn peek(&self) -> u8 {
        self.rest.as_bytes().first().copied().unwrap_or(0)
    }

    fn bump(&mut self) {
        self.rest = &self.rest[1..];
    }

    fn skip_space(&mut self) {
        self.rest = self.rest.trim_ascii_start();
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == byte;
        if is_there {
            self.bump();
        }
        is_there
    }

    fn offset(&self) -> TextSize {
        self.end - TextSize::new(self.rest.len() as u32)
    }

    fn since(&self, start: TextSize) -> TextRange {
        TextRange::new(start, self.offset())
    }
}
