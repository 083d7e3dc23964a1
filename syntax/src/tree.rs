//! A rowan tree, and handles into it that cost no allocation.
//!
//! Whole-file passes visit every token once, where rowan's parent-linked cursors would allocate at
//! each step. [`Node`] and [`Token`] instead borrow the green tree and carry their own offset.

use std::fmt::{self, Write};

use rowan::{GreenNode, GreenNodeData, NodeOrToken, TextRange, TextSize};

use crate::ptx::lexer::lexemes;
use crate::{SyntaxError, SyntaxKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree {
    pub(crate) green: GreenNode,
    pub(crate) errors: Vec<SyntaxError>,
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    green: &'t GreenNodeData,
    start: TextSize,
}

/// A token, or a piece of one such as a modifier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Token<'t> {
    pub text: &'t str,
    pub start: TextSize,
    pub kind: SyntaxKind,
}

#[derive(Clone, Copy, Debug)]
pub enum Element<'t> {
    Node(Node<'t>),
    Token(Token<'t>),
}

#[derive(Clone)]
pub struct Children<'t> {
    green: rowan::Children<'t>,
    next_start: TextSize,
}

impl Tree {
    pub fn root(&self) -> Node<'_> {
        Node { green: &self.green, start: TextSize::new(0) }
    }

    pub fn errors(&self) -> &[SyntaxError] {
        &self.errors
    }
}

impl<'t> Node<'t> {
    #[inline]
    pub fn kind(self) -> SyntaxKind {
        SyntaxKind::from_raw(self.green.kind())
    }

    /// No node but the root starts or ends with whitespace or a comment.
    #[inline]
    pub fn range(self) -> TextRange {
        TextRange::at(self.start, self.green.text_len())
    }

    pub fn text(self) -> String {
        self.green.to_string()
    }

    #[inline]
    pub fn children_with_trivia(self) -> Children<'t> {
        Children { green: self.green.children(), next_start: self.start }
    }

    /// The children that end after `offset`, trivia included. The first is found by bisection.
    pub fn children_from(self, offset: TextSize) -> Children<'t> {
        let mut children = self.children_with_trivia();
        let Some(inside) = offset.checked_sub(self.start) else { return children };
        let cursor = rowan::cursor::SyntaxNode::new_root(self.green.to_owned());
        let first = (inside < self.green.text_len())
            .then(|| cursor.child_or_token_at_range(TextRange::at(inside, TextSize::new(1))));
        let (skipped, start) = match first.flatten() {
            Some(first) => (first.index(), first.text_range().start()),
            None => (children.green.len(), self.green.text_len()),
        };
        if let Some(last_skipped) = skipped.checked_sub(1) {
            children.green.nth(last_skipped);
        }
        children.next_start += start;
        children
    }

    pub fn children(self) -> impl Iterator<Item = Element<'t>> + Clone {
        self.children_with_trivia().filter(|child| !child.kind().is_trivia())
    }

    pub fn child_nodes(self) -> impl Iterator<Item = Node<'t>> + Clone {
        self.children_with_trivia().filter_map(Element::node)
    }

    pub fn child_tokens(self) -> impl Iterator<Item = Token<'t>> + Clone {
        self.children().filter_map(Element::token)
    }

    pub fn child_node(self, kind: SyntaxKind) -> Option<Node<'t>> {
        self.child_nodes().find(|node| node.kind() == kind)
    }

    pub fn child_token(self, kind: SyntaxKind) -> Option<Token<'t>> {
        self.child_tokens().find(|token| token.kind == kind)
    }

    /// Every token below this node, in order, trivia included. A run counts as one token.
    pub fn tokens(self) -> impl Iterator<Item = Token<'t>> {
        let mut stack = vec![self.children_with_trivia()];
        std::iter::from_fn(move || {
            loop {
                match stack.last_mut()?.next() {
                    Some(Element::Token(token)) => return Some(token),
                    Some(Element::Node(node)) => stack.push(node.children_with_trivia()),
                    None => drop(stack.pop()),
                }
            }
        })
    }

    /// This node, then each element below it that holds the byte at `offset`, down to a token.
    pub fn path_to(self, offset: TextSize) -> impl Iterator<Item = Element<'t>> {
        std::iter::successors(Some(Element::Node(self)), move |parent| {
            parent
                .node()?
                .children_from(offset)
                .next()
                .filter(|child| child.range().contains(offset))
        })
    }

    /// The token that holds the byte at `offset`, even inside a run of a compact tree.
    pub fn token_at(self, offset: TextSize) -> Option<Token<'t>> {
        self.path_to(offset).last()?.token()?.unfold().find(|token| token.range().contains(offset))
    }
}

impl<'t> Token<'t> {
    #[inline]
    pub fn range(self) -> TextRange {
        TextRange::at(self.start, TextSize::new(self.text.len() as u32))
    }

    /// The tokens that a run of a compact tree stands for. Any other token stands for itself.
    pub fn unfold(self) -> impl Iterator<Item = Token<'t>> {
        let is_run = matches!(
            self.kind,
            SyntaxKind::PlainInstructions | SyntaxKind::PlainValues | SyntaxKind::PlainDeclaration
        );
        let mut from = 0;
        let inner = lexemes(if is_run { self.text } else { "" }).map(move |(kind, end)| {
            let start = std::mem::replace(&mut from, end);
            let text = &self.text[start as usize..end as usize];
            Token { text, start: self.start + TextSize::new(start), kind }
        });
        (!is_run).then_some(self).into_iter().chain(inner)
    }

    /// Narrows the token to `part`, which must be a slice of its text.
    pub(crate) fn narrow(self, part: &'t str) -> Token<'t> {
        let skipped = part.as_ptr() as usize - self.text.as_ptr() as usize;
        Token { text: part, start: self.start + TextSize::new(skipped as u32), kind: self.kind }
    }

    /// Splits `ld.global.u32` into `ld` and `.global.u32`.
    pub fn split_at_dot(self) -> (Token<'t>, Token<'t>) {
        let dot = self.text.bytes().position(|byte| byte == b'.').unwrap_or(self.text.len());
        let (head, tail) = self.text.split_at(dot);
        (self.narrow(head), self.narrow(tail))
    }

    /// The parts that start with a dot, each with its dot.
    pub fn dotted_parts(self) -> impl Iterator<Item = Token<'t>> + Clone {
        let mut rest = self.split_at_dot().1.text;
        std::iter::from_fn(move || {
            let length = 1 + rest.get(1..)?.bytes().take_while(|&byte| byte != b'.').count();
            let (part, tail) = rest.split_at(length);
            rest = tail;
            Some(self.narrow(part))
        })
    }
}

impl<'t> Element<'t> {
    pub fn kind(self) -> SyntaxKind {
        match self {
            Element::Node(node) => node.kind(),
            Element::Token(token) => token.kind,
        }
    }

    pub fn range(self) -> TextRange {
        match self {
            Element::Node(node) => node.range(),
            Element::Token(token) => token.range(),
        }
    }

    /// Every token of the element, those inside runs too.
    pub fn unfold(self) -> impl Iterator<Item = Token<'t>> {
        self.node().into_iter().flat_map(Node::tokens).chain(self.token()).flat_map(Token::unfold)
    }

    pub fn node(self) -> Option<Node<'t>> {
        match self {
            Element::Node(node) => Some(node),
            Element::Token(_) => None,
        }
    }

    pub fn token(self) -> Option<Token<'t>> {
        match self {
            Element::Node(_) => None,
            Element::Token(token) => Some(token),
        }
    }
}

impl<'t> Iterator for Children<'t> {
    type Item = Element<'t>;

    #[inline]
    fn next(&mut self) -> Option<Element<'t>> {
        let start = self.next_start;
        Some(match self.green.next()? {
            NodeOrToken::Node(green) => {
                self.next_start += green.text_len();
                Element::Node(Node { green, start })
            }
            NodeOrToken::Token(green) => {
                let text = green.text();
                self.next_start += TextSize::new(text.len() as u32);
                Element::Token(Token { text, start, kind: SyntaxKind::from_raw(green.kind()) })
            }
        })
    }
}

impl fmt::Debug for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.text)
    }
}

/// One line, as in `Instruction(ret ;)`.
impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}(", self.kind())?;
        for (index, child) in self.children().enumerate() {
            if index > 0 {
                f.write_char(' ')?;
            }
            match child {
                Element::Node(node) => node.fmt(f)?,
                Element::Token(token) => f.write_str(token.text)?,
            }
        }
        f.write_char(')')
    }
}
