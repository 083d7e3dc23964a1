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
pub(super) struct PlainInstructions<'t>(Reader<'t>);

/// A place in a token that stands for others.
struct Reader<'t> {
    run: Token<'t>,
    at: usize,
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
        (run.kind == K::PlainInstructions).then_some(PlainInstructions(Reader { run, at: 0 }))
    }

    /// Each instruction, with its text as a run of its own.
    pub(super) fn with_text(self) -> impl Iterator<Item = (Instruction<'t>, Token<'t>)> {
        let run = self.0.run;
        self.map(move |instruction| {
            let text = run.narrow(&run.text[instruction.range - run.start]);
            (instruction, text)
        })
    }

    /// An instruction for [`Self::read_into`] to fill.
    pub(super) fn blank(&self) -> Instruction<'t> {
        Instruction::new(None, self.0.run, self.0.run.range())
    }

    /// Returns whether an instruction was left.
    pub(super) fn read_into(&mut self, instruction: &mut Instruction<'t>) -> bool {
        let is_left = self.0.at < self.0.run.text.len();
        if is_left {
            self.0.instruction(instruction);
        }
        is_left
    }
}

/// The declaration that a token of the kind `PlainDeclaration` stands for.
pub(super) fn declaration(token: Token<'_>) -> Declaration<'_> {
    let (mut reader, mut declaration) =
        (Reader { run: token, at: 0 }, Declaration::empty(token.range()));
    while reader.peek() == b'.' {
        declaration.qualifiers.push(reader.qualifier());
    }
    declaration.variables.push(reader.variable());
    declaration
}

impl<'t> Reader<'t> {
    fn qualifier(&mut self) -> Qualifier<'t> {
        let keyword = Token { kind: K::DotName, ..self.word() };
        let mut qualifier = Qualifier { keyword, number: None, range: keyword.range() };
        self.skip(|byte| byte <= b' ');
        if self.peek().is_ascii_digit() {
            qualifier.number = integer_value(self.word().text);
            qualifier.range = self.since(keyword.start);
            self.skip(|byte| byte <= b' ');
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
        self.at += 1;
        variable.range = self.since(name.start);
        variable
    }

    #[inline]
    fn instruction(&mut self, instruction: &mut Instruction<'t>) {
        self.skip(|byte| byte <= b' ');
        let start = self.offset();
        instruction.guard = self.eat(b'@').then(|| {
            let guard = Guard::new(self.eat(b'!'), self.word(), self.since(start));
            self.skip(|byte| byte <= b' ');
            guard
        });
        instruction.head = self.word();
        instruction.operands.clear();
        self.list(b';', &mut instruction.operands);
        instruction.range = self.since(start);
    }

    fn list(&mut self, end: u8, elements: &mut Vec<Expr<'t>>) {
        while !self.eat(end) {
            self.skip(|byte| byte <= b' ' || byte == b',');
            let start = self.offset();
            let kind = match self.peek() {
                b'%' | b'$' | b'_' | b'a'..=b'z' | b'A'..=b'Z' => {
                    self.name_or_pair(elements);
                    continue;
                }
                b'-' | b'0'..=b'9' => self.number().kind,
                b'[' => ExprKind::Address { elements: self.inner_list(b']'), is_unified: false },
                b'{' => ExprKind::Vector(self.inner_list(b'}')),
                _ => continue,
            };
            elements.push(Expr { kind, range: self.since(start) });
        }
    }

    fn inner_list(&mut self, end: u8) -> Vec<Expr<'t>> {
        let mut elements = Vec::with_capacity(4);
        self.at += 1;
        self.list(end, &mut elements);
        elements
    }

    #[inline(always)]
    fn name_or_pair(&mut self, elements: &mut Vec<Expr<'t>>) {
        let name = self.word();
        let expr = |name: Token<'t>| Expr { kind: ExprKind::Name(name), range: name.range() };
        let (operator, second) = if self.eat(b'+') {
            (K::Plus, self.number())
        } else if self.eat(b'|') {
            (K::Pipe, expr(self.word()))
        } else {
            return elements.push(expr(name));
        };
        let kind = ExprKind::Binary(operator, Box::new([expr(name), second]));
        elements.push(Expr { kind, range: self.since(name.start) });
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
        let (from, start) = (self.at, self.offset());
        self.skip(|byte| IS_IN_WORD[usize::from(byte)]);
        Token { text: &self.run.text[from..self.at], start, kind: K::Name }
    }

    /// Zero at the end.
    fn peek(&self) -> u8 {
        self.run.text.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    fn skip(&mut self, is_skipped: impl Fn(u8) -> bool) {
        let (bytes, mut at) = (self.run.text.as_bytes(), self.at);
        while at < bytes.len() && is_skipped(bytes[at]) {
            at += 1;
        }
        self.at = at;
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == byte;
        if is_there {
            self.at += 1;
        }
        is_there
    }

    fn offset(&self) -> TextSize {
        self.run.start + TextSize::new(self.at as u32)
    }

    fn since(&self, start: TextSize) -> TextRange {
        TextRange::new(start, self.offset())
    }
}
