//! The typed view of an instruction.

use std::borrow::Cow;

use super::expr::Expr;
use crate::{Element, Node, SyntaxKind as K, TextRange, Token};

#[derive(Clone, Debug)]
pub struct Instruction<'t> {
    pub guard: Option<Guard<'t>>,
    pub operands: Vec<Expr<'t>>,
    pub is_broken: bool,
    pub(super) range: TextRange,
    /// The opcode with the modifiers that touch it.
    pub(super) head: Token<'t>,
    /// The instruction's node, if modifiers follow after a space, as in `add .s32`.
    detached: Option<Node<'t>>,
}

/// `@!%p1`, or PTXPlus's `@$p0.ne`.
#[derive(Clone, Copy, Debug)]
pub struct Guard<'t> {
    pub is_negated: bool,
    pub predicate: Token<'t>,
    /// `.ne`, with its dot.
    pub condition: Option<Token<'t>>,
    pub range: TextRange,
}

impl<'t> Instruction<'t> {
    pub(super) fn from_node(node: Node<'t>) -> Option<Instruction<'t>> {
        let mut guard = None;
        let mut children = node.children();
        let head = loop {
            match children.next()? {
                Element::Node(child) if child.kind() == K::Guard => guard = Guard::from_node(child),
                child => break child.token()?,
            }
        };
        let mut instruction = Instruction::new(guard, head, node.range());
        for child in children {
            match child.kind() {
                K::Comma | K::Semicolon => {}
                K::DotName => instruction.detached = Some(node),
                K::Error => instruction.is_broken = true,
                _ => instruction.operands.extend(Expr::from_element(child)),
            }
        }
        Some(instruction)
    }

    /// It has no operands yet.
    pub(super) fn new(guard: Option<Guard<'t>>, head: Token<'t>, range: TextRange) -> Self {
        let operands = Vec::with_capacity(4);
        Instruction { guard, operands, is_broken: false, range, head, detached: None }
    }

    #[inline]
    pub fn range(&self) -> TextRange {
        self.range
    }

    /// `ld` in `ld.global.u32`.
    pub fn opcode(&self) -> Token<'t> {
        self.head.split_at_dot().0
    }

    /// `.global` and `.u32` in `ld.global.u32`, each with its dot.
    pub fn modifiers(&self) -> impl Iterator<Item = Token<'t>> + use<'t> {
        self.head.dotted_parts().chain(self.detached_modifiers())
    }

    /// The opcode and all its modifiers, without spaces.
    #[inline]
    pub fn mnemonic(&self) -> Cow<'t, str> {
        if self.detached.is_none() {
            return Cow::Borrowed(self.head.text);
        }
        Cow::Owned(
            std::iter::once(self.head)
                .chain(self.detached_modifiers())
                .map(|part| part.text)
                .collect(),
        )
    }

    #[inline]
    pub fn mnemonic_range(&self) -> TextRange {
        let last = self.detached.and_then(|_| self.detached_modifiers().last());
        last.map_or(self.head.range(), |last| self.head.range().cover(last.range()))
    }

    fn detached_modifiers(&self) -> impl Iterator<Item = Token<'t>> + use<'t> {
        let tokens = self.detached.map(Node::child_tokens);
        tokens.into_iter().flatten().filter(|token| token.kind == K::DotName)
    }
}

impl<'t> Guard<'t> {
    fn from_node(node: Node<'t>) -> Option<Guard<'t>> {
        let is_negated = node.child_token(K::Bang).is_some();
        Some(Guard::new(is_negated, node.child_token(K::Name)?, node.range()))
    }

    pub(super) fn new(is_negated: bool, name: Token<'t>, range: TextRange) -> Guard<'t> {
        let (predicate, condition) = name.split_at_dot();
        let condition = Some(condition).filter(|condition| !condition.text.is_empty());
        Guard { is_negated, predicate, condition, range }
    }
}
