//! Typed views of a listing's lines: plain structs that borrow their tree.

use super::{Operand, Register};
use crate::SyntaxKind as K;
use crate::{Element, Node, TextRange, Token, Tree};

#[derive(Clone, Debug)]
pub enum Line<'t> {
    /// The `sm_80` of `code for sm_80`.
    CodeFor(Token<'t>),
    /// The name in `Function : name`, or in maxas's `# Kernel: name`.
    FunctionName(Token<'t>),
    Label(Token<'t>),
    Directive(Directive<'t>),
    Instruction(Instruction<'t>),
    /// A line that holds only an encoding: an instruction's second word, or a scheduling word.
    Encoding(u64, TextRange),
    /// `//## File "a.cu", line 4`.
    SourceLine {
        file: Token<'t>,
        line: u32,
    },
    /// Any other comment, such as maxas's `# Arch: sm_50`.
    Comment(Token<'t>),
}

/// `.section .text.f,"ax",@progbits`, `/*0010*/ .word 0x1` and the like.
#[derive(Clone, Copy, Debug)]
pub struct Directive<'t> {
    pub keyword: Token<'t>,
    pub node: Node<'t>,
}

#[derive(Clone, Debug)]
pub struct Instruction<'t> {
    pub address: Option<u64>,
    /// The encoding on this line.
    pub encoding: Option<u64>,
    /// `[B------:R-:W2:-:S01]` or `01:-:-:Y:4`.
    pub control_prefix: Option<Token<'t>>,
    pub guard: Option<Guard>,
    /// The opcode with its modifiers. It is empty on a line with an address and nothing else.
    pub mnemonic: Token<'t>,
    pub operands: Vec<Operand<'t>>,
    /// Tesla's `(C0.EQ)`, as `C0.EQ`.
    pub condition: Option<Token<'t>>,
    /// The text of each `(*"…"*)`.
    pub annotations: Vec<&'t str>,
    /// Whether a `{` pairs it with the next instruction for dual issue.
    pub opens_pair: bool,
    pub is_broken: bool,
    /// From the guard to the last operand.
    pub code_range: TextRange,
    pub node: Node<'t>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    pub is_negated: bool,
    /// `None` for a name that is no register.
    pub register: Option<Register>,
    pub range: TextRange,
}

pub fn lines(tree: &Tree) -> impl Iterator<Item = Line<'_>> {
    tree.root().children_with_trivia().filter_map(Line::from_element)
}

/// The lines that `range` touches. The others cost next to nothing.
pub fn lines_in(tree: &Tree, range: TextRange) -> impl Iterator<Item = Line<'_>> {
    let elements = tree.root().children_with_trivia();
    elements
        .filter(move |element| element.range().intersect(range).is_some())
        .filter_map(Line::from_element)
}

/// The number in `/*01a0*/` or `/* 0x01a0 */`.
fn commented_number(token: Token) -> Option<u64> {
    let digits = token.text.get(2..token.text.len().checked_sub(2)?)?.trim_ascii();
    u64::from_str_radix(digits.strip_prefix("0x").unwrap_or(digits), 16).ok()
}

impl<'t> Line<'t> {
    fn from_element(element: Element<'t>) -> Option<Line<'t>> {
        let node = match element {
            Element::Node(node) => node,
            Element::Token(token) => {
                return match token.kind {
                    K::Encoding => Some(Line::Encoding(commented_number(token)?, token.range())),
                    K::Comment => {
                        Some(Self::from_marked_comment(token).unwrap_or(Line::Comment(token)))
                    }
                    _ => None,
                };
            }
        };
        match node.kind() {
            K::Instruction => Some(Line::Instruction(Instruction::from_node(node))),
            K::Directive => {
                Some(Line::Directive(Directive { keyword: node.child_token(K::DotName)?, node }))
            }
            K::Label => node.child_tokens().next().map(Line::Label),
            K::CodeFor => node.child_tokens().nth(2).map(Line::CodeFor),
            K::FunctionName => node.child_tokens().nth(2).map(Line::FunctionName),
            _ => None,
        }
    }

    fn from_marked_comment(comment: Token<'t>) -> Option<Line<'t>> {
        if let Some(name) = comment.text.strip_prefix("# Kernel:") {
            return Some(Line::FunctionName(comment.narrow(name.trim())));
        }
        let (file, rest) = comment.text.strip_prefix("//## File \"")?.split_once("\", line ")?;
        let line = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        Some(Line::SourceLine { file: comment.narrow(file), line })
    }
}

impl<'t> Directive<'t> {
    /// The tokens after the keyword, punctuation included.
    pub fn tokens(self) -> impl Iterator<Item = Token<'t>> + Clone {
        self.node.child_tokens().skip_while(|token| token.kind != K::DotName).skip(1)
    }

    /// The first name after the keyword, as in `.section NAME` or `.type NAME,@function`.
    pub fn subject(self) -> Option<Token<'t>> {
        self.tokens().next().filter(|token| matches!(token.kind, K::Name | K::DotName))
    }
}

impl<'t> Instruction<'t> {
    fn from_node(node: Node<'t>) -> Instruction<'t> {
        let end = node.range().end();
        let mut instruction = Instruction {
            address: None,
            encoding: None,
            control_prefix: None,
            guard: None,
            mnemonic: Token { text: "", start: end, kind: K::Name },
            operands: Vec::with_capacity(4),
            condition: None,
            annotations: Vec::new(),
            opens_pair: false,
            is_broken: false,
            code_range: TextRange::empty(end),
            node,
        };
        let mut code_range: Option<TextRange> = None;
        for child in node.children() {
            if matches!(child.kind(), K::Guard | K::Name | K::Operand | K::Condition) {
                code_range = Some(code_range.unwrap_or(child.range()).cover(child.range()));
            }
            match child {
                Element::Token(token) => instruction.add_token(token),
                Element::Node(part) => instruction.add_node(part),
            }
        }
        instruction.code_range = code_range.unwrap_or(instruction.code_range);
        instruction
    }

    fn add_token(&mut self, token: Token<'t>) {
        match token.kind {
            K::CodeAddress => self.address = commented_number(token),
            K::Encoding => self.encoding = commented_number(token),
            K::ControlPrefix => self.control_prefix = Some(token),
            K::LeftBrace => self.opens_pair = true,
            K::Name => self.mnemonic = token,
            K::Annotation => self.annotations.push(token.text.trim_matches(['(', '*', '"', ')'])),
            _ => {}
        }
    }

    fn add_node(&mut self, node: Node<'t>) {
        match node.kind() {
            K::Operand => self.operands.push(Operand::from_node(node)),
            K::Condition => self.condition = node.child_token(K::Name),
            K::Guard => {
                self.guard = Some(Guard {
                    is_negated: node.child_token(K::Bang).is_some(),
                    register: node.child_token(K::Name).and_then(|name| Register::parse(name.text)),
                    range: node.range(),
                });
            }
            _ => self.is_broken = true,
        }
    }

    /// `IMAD` in `IMAD.WIDE.U32`.
    pub fn opcode(&self) -> &'t str {
        self.mnemonic.split_at_dot().0.text
    }

    /// `WIDE` and `U32` in `IMAD.WIDE.U32`. For their places, use `mnemonic.dotted_parts()`.
    pub fn modifiers(&self) -> impl Iterator<Item = &'t str> + Clone + use<'t> {
        self.mnemonic.text.split('.').skip(1)
    }

    pub fn has_modifier(&self, modifier: &str) -> bool {
        self.modifiers().any(|found| found == modifier)
    }

    /// The instruction as written, with single spaces and a semicolon.
    pub fn code(&self) -> String {
        let mut code = String::new();
        let is_inside =
            |token: &Token| self.is_broken || self.code_range.contains_range(token.range());
        for token in self
            .node
            .tokens()
            .filter(is_inside)
            .filter(|token| token.start >= self.code_range.start())
        {
            match token.kind {
                K::Whitespace => code.push(' '),
                K::Comment | K::Encoding | K::Semicolon => {}
                _ => code.push_str(token.text),
            }
        }
        code.truncate(code.trim_end().len());
        code + ";"
    }
}
