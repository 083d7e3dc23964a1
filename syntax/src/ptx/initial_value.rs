//! A variable's initial value, read a little at a time, since a table can have millions of elements.

use super::expr::{Expr, ExprKind, plain_values};
use crate::{Element, Node, SyntaxKind as K, TextRange};

/// A list in braces, or a single value.
#[derive(Clone, Debug)]
pub struct InitialValue<'t>(Source<'t>);

#[derive(Clone, Debug)]
enum Source<'t> {
    /// A list that has not been read yet.
    List(Node<'t>),
    Read(Expr<'t>),
}

impl<'t> InitialValue<'t> {
    /// `None` for punctuation.
    pub(super) fn from_element(element: Element<'t>) -> Option<InitialValue<'t>> {
        Some(InitialValue(match element {
            Element::Node(node) if node.kind() == K::Vector => Source::List(node),
            _ => Source::Read(Expr::from_element(element)?),
        }))
    }

    pub fn range(&self) -> TextRange {
        match &self.0 {
            Source::List(node) => node.range(),
            Source::Read(expr) => expr.range,
        }
    }

    /// `None` for a list.
    pub fn single(&self) -> Option<&Expr<'t>> {
        match &self.0 {
            Source::Read(expr) if !matches!(expr.kind, ExprKind::Vector(_)) => Some(expr),
            _ => None,
        }
    }

    /// The number of a list's elements. `None` for a single value.
    pub fn count(&self) -> Option<usize> {
        let count_in = |child: Element| match child {
            Element::Token(run) if run.kind == K::PlainValues => count_plain(run.text),
            Element::Token(token) => {
                usize::from(matches!(token.kind, K::Name | K::Integer | K::Float))
            }
            Element::Node(_) => 1,
        };
        match &self.0 {
            Source::List(node) => Some(node.children().map(count_in).sum()),
            Source::Read(Expr { kind: ExprKind::Vector(elements), .. }) => Some(elements.len()),
            Source::Read(_) => None,
        }
    }

    /// Gives `visit` each element of a list, until it fails. A single value has none.
    pub fn try_for_each<E>(
        self,
        mut visit: impl FnMut(InitialValue<'t>) -> Result<(), E>,
    ) -> Result<(), E> {
        let read = |expr| InitialValue(Source::Read(expr));
        match self.0 {
            Source::List(node) => node.children().try_for_each(|child| match child {
                Element::Token(run) if run.kind == K::PlainValues => {
                    plain_values(run).into_iter().map(read).try_for_each(&mut visit)
                }
                _ => InitialValue::from_element(child).map_or(Ok(()), &mut visit),
            }),
            Source::Read(Expr { kind: ExprKind::Vector(elements), .. }) => {
                elements.into_iter().map(read).try_for_each(visit)
            }
            Source::Read(_) => Ok(()),
        }
    }
}

/// A run has one more value than it has commas outside braces.
fn count_plain(run: &str) -> usize {
    let (mut count, mut depth) = (1, 0usize);
    for byte in run.bytes() {
        depth = depth + usize::from(byte == b'{') - usize::from(byte == b'}');
        count += usize::from(byte == b',' && depth == 0);
    }
    count
}
