//! A SASS instruction, decoded. It owns its text, so that a listing can outlive its tree.

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::operand::{Name, Operand};
use super::register::Register;
use super::shape::{Likeness, Shape};
use super::spelling::respell;
use super::tool_address::ToolAddress;
use crate::SyntaxKind as K;
use crate::hidden::visible;
use crate::{Element, Node, TextRange, TextSize, Token};

#[derive(Clone, Debug)]
pub struct Instruction {
    /// Its offset in the function, or where a tool prints only that, its address on the device.
    pub address: Option<u64>,
    /// The encoding on this line.
    pub encoding: Option<u64>,
    /// `[B------:R-:W2:-:S01]` or `01:-:-:Y:4`.
    pub control_prefix: Option<SmolStr>,
    pub guard: Option<Guard>,
    /// The opcode with its modifiers. It is empty on a line with an address and nothing else.
    pub mnemonic: Name,
    pub operands: Box<[Operand]>,
    /// Tesla's `(C0.EQ)`, as `C0.EQ`.
    pub condition: Option<Box<Name>>,
    /// The text of each `(*"…"*)`.
    pub annotations: Vec<SmolStr>,
    /// Whether a `{` pairs it with the next instruction for dual issue.
    pub opens_pair: bool,
    pub is_broken: bool,
    /// Whether the line may be mere text, which only a table of opcodes can tell.
    pub is_doubtful: bool,
    /// With its address and its encoding.
    pub range: TextRange,
    /// From the guard to the last operand.
    pub code_range: TextRange,
    /// Where its semicolon ends, or else its code.
    pub end: TextSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    pub is_negated: bool,
    /// `None` for a name that is no register.
    pub register: Option<Register>,
    pub range: TextRange,
}

type Operands = SmallVec<[Operand; 8]>;

/// The number in `/*01a0*/` or `/* 0x01a0 */`.
pub(super) fn commented_number(token: Token) -> Option<u64> {
    let text = visible(token.text);
    let digits = text.get(2..text.len().checked_sub(2)?)?.trim_ascii();
    u64::from_str_radix(digits.strip_prefix("0x").unwrap_or(digits), 16).ok()
}

impl Instruction {
    pub(super) fn from_node(node: Node) -> Instruction {
        let end = node.range().end();
        let mut instruction = Instruction {
            address: None,
            encoding: None,
            control_prefix: None,
            guard: None,
            mnemonic: Name { text: SmolStr::default(), start: end },
            operands: Box::default(),
            condition: None,
            annotations: Vec::new(),
            opens_pair: false,
            is_broken: false,
            is_doubtful: false,
            range: node.range(),
            code_range: TextRange::empty(end),
            end: TextSize::default(),
        };
        let loose = (node.kind() == K::LooseInstruction).then(|| {
            let tokens = node.tokens().filter(|token| !token.kind.is_trivia());
            Shape::of(tokens.map(|token| (token.kind, token.text)))
        });
        let loose = loose.flatten();
        instruction.is_doubtful = loose.is_some_and(|shape| shape.likeness == Likeness::Possible);
        let mut operands = Operands::new();
        let mut code_range: Option<TextRange> = None;
        for child in node.children() {
            if matches!(child.kind(), K::Guard | K::Name | K::Operand | K::Condition) {
                code_range = Some(code_range.unwrap_or(child.range()).cover(child.range()));
            }
            if child.kind() == K::Semicolon {
                instruction.end = child.range().end();
            }
            match (child, loose) {
                (Element::Token(token), None) => instruction.add_token(token),
                (Element::Node(part), None) => {
                    instruction.add_part(part, part.child_tokens(), &mut operands)
                }
                (_, Some(shape)) => instruction.add_respelt(child, shape, &mut operands),
            }
        }
        instruction.operands = operands.into_boxed_slice();
        instruction.code_range = code_range.unwrap_or(instruction.code_range);
        instruction.end = instruction.end.max(instruction.code_range.end());
        instruction
    }

    fn add_respelt(&mut self, child: Element, shape: Shape, operands: &mut Operands) {
        let mut tokens: Vec<Token> = match child {
            Element::Token(token) => vec![token],
            Element::Node(part) => part.child_tokens().collect(),
        };
        // A guard's `@` starts no symbol, as a relocation's does.
        tokens.retain(|token| token.kind != K::At || child.kind() != K::Guard);
        let texts = respell(&tokens, shape.is_lower_case);
        let tokens = tokens.iter().zip(&texts).map(|(token, text)| Token { text, ..*token });
        match child {
            Element::Token(_) => tokens.for_each(|token| self.add_token(token)),
            Element::Node(part) => self.add_part(part, tokens, operands),
        }
    }

    fn add_token(&mut self, token: Token) {
        match token.kind {
            K::CodeAddress => self.address = commented_number(token),
            K::ToolAddress => {
                self.address =
                    ToolAddress::read(token.text).map(|it| it.offset.unwrap_or(it.printed))
            }
            K::Encoding => self.encoding = commented_number(token),
            K::ControlPrefix => self.control_prefix = Some(token.text.into()),
            K::LeftBrace => self.opens_pair = true,
            K::Name => self.mnemonic = token.into(),
            K::Annotation => {
                self.annotations.push(token.text.trim_matches(['(', '*', '"', ')']).into())
            }
            _ => {}
        }
    }

    fn add_part<'t>(
        &mut self,
        part: Node,
        tokens: impl Iterator<Item = Token<'t>> + Clone,
        operands: &mut Operands,
    ) {
        let find = |kind| tokens.clone().find(|token| token.kind == kind);
        match part.kind() {
            K::Operand => operands.push(Operand::new(tokens, part.range())),
            K::Condition => self.condition = find(K::Name).map(|name| Box::new(name.into())),
            K::Guard => {
                self.guard = Some(Guard {
                    is_negated: find(K::Bang).is_some(),
                    register: find(K::Name).and_then(|name| Register::parse(name.text)),
                    range: part.range(),
                });
            }
            _ => {
                self.is_broken = true;
                let code = part.child_tokens().filter(|token| token.kind != K::Encoding);
                self.end = code.last().map_or(self.end, |last| last.range().end());
            }
        }
    }

    /// `IMAD` in `IMAD.WIDE.U32`.
    pub fn opcode(&self) -> &str {
        let text = self.mnemonic.text.as_str();
        &text[..text.bytes().position(|byte| byte == b'.').unwrap_or(text.len())]
    }

    /// `WIDE` and `U32` in `IMAD.WIDE.U32`.
    pub fn modifiers(&self) -> impl Iterator<Item = &str> + Clone {
        self.mnemonic.text.split('.').skip(1)
    }

    /// Each modifier, with the place of its text and its dot.
    pub fn placed_modifiers(&self) -> impl Iterator<Item = (&str, TextRange)> {
        self.modifiers().scan(
            self.mnemonic.start + TextSize::of(self.opcode()),
            |start, modifier| {
                let range = TextRange::at(*start, TextSize::of(modifier) + TextSize::of('.'));
                *start = range.end();
                Some((modifier, range))
            },
        )
    }

    pub fn has_modifier(&self, modifier: &str) -> bool {
        self.modifiers().any(|found| found == modifier)
    }

    /// The instruction as `source` has it, with single spaces and a semicolon.
    pub fn code(&self, source: &str) -> String {
        let range =
            if self.is_broken { self.code_range.cover_offset(self.end) } else { self.code_range };
        let text = visible(&source[range]);
        let words: Vec<&str> = text.trim_end_matches(';').split_whitespace().collect();
        words.join(" ") + ";"
    }
}
