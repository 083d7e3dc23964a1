//! The typed view of a declaration of variables.

use super::expr::{Expr, integer_value};
use super::initial_value::InitialValue;
use crate::{Element, Node, SyntaxKind as K, TextRange, Token};

/// `.visible .global .align 4 .b8 a[4], b[8] = {…};`, or one parameter.
#[derive(Clone, Debug)]
pub struct Declaration<'t> {
    /// Everything before the first name, in order and unchecked.
    pub qualifiers: Vec<Qualifier<'t>>,
    pub variables: Vec<Variable<'t>>,
    /// The text that the parser skipped after a syntax error.
    pub skipped: Option<Node<'t>>,
    pub range: TextRange,
    pub is_broken: bool,
}

/// `.shared`, `.b32`, `.align 4`, `.const[2]` or `.attribute(.managed)`.
#[derive(Clone, Copy, Debug)]
pub struct Qualifier<'t> {
    pub keyword: Token<'t>,
    /// The alignment or the bank.
    pub number: Option<u64>,
    pub range: TextRange,
}

#[derive(Clone, Debug)]
pub struct Variable<'t> {
    pub name: Token<'t>,
    /// `100` in `%r<100>`, and where it stands.
    pub count: Option<(u64, TextRange)>,
    /// `None` for `[]`.
    pub dimensions: Vec<Option<Expr<'t>>>,
    pub range: TextRange,
    initializer: Option<Node<'t>>,
}

impl<'t> Declaration<'t> {
    pub(super) fn from_node(node: Node<'t>) -> Declaration<'t> {
        let mut declaration = Declaration::empty(node.range());
        for child in node.child_nodes() {
            match child.kind() {
                K::Qualifier => declaration.qualifiers.extend(Qualifier::from_node(child)),
                K::Variable => declaration.variables.extend(Variable::from_node(child)),
                K::Error => declaration.skipped = Some(child),
                _ => {}
            }
        }
        declaration.is_broken = declaration.skipped.is_some() || declaration.variables.is_empty();
        declaration
    }

    pub(super) fn empty(range: TextRange) -> Declaration<'t> {
        let (qualifiers, variables) = (Vec::with_capacity(4), Vec::with_capacity(1));
        Declaration { qualifiers, variables, skipped: None, range, is_broken: false }
    }

    pub fn qualifier(&self, keyword: &str) -> Option<&Qualifier<'t>> {
        self.qualifiers.iter().find(|qualifier| qualifier.keyword.text == keyword)
    }
}

impl<'t> Qualifier<'t> {
    pub(super) fn from_node(node: Node<'t>) -> Option<Qualifier<'t>> {
        let mut tokens = node.child_tokens();
        let keyword = tokens.next()?;
        let number = tokens
            .find(|token| token.kind == K::Integer)
            .and_then(|token| integer_value(token.text));
        Some(Qualifier { keyword, number, range: node.range() })
    }
}

impl<'t> Variable<'t> {
    pub(super) fn from_node(node: Node<'t>) -> Option<Variable<'t>> {
        let mut children = node.children();
        let name = children.next()?.token().filter(|name| name.kind == K::Name)?;
        let mut variable = Variable::new(name, node.range());
        for child in children.filter_map(Element::node) {
            match child.kind() {
                K::Count => {
                    let value = |token: Token| {
                        (integer_value(token.text).unwrap_or(u64::MAX), token.range())
                    };
                    variable.count = child.child_token(K::Integer).map(value);
                }
                K::Dimension => variable.dimensions.push(Expr::all_in(child).next()),
                K::Initializer => variable.initializer = Some(child),
                _ => {}
            }
        }
        Some(variable)
    }

    /// A variable that is only a name.
    pub(super) fn new(name: Token<'t>, range: TextRange) -> Variable<'t> {
        Variable { name, count: None, dimensions: Vec::new(), range, initializer: None }
    }

    pub fn has_initializer(&self) -> bool {
        self.initializer.is_some()
    }

    pub fn initial_value(&self) -> Option<InitialValue<'t>> {
        self.initializer?.children().find_map(InitialValue::from_element)
    }

    /// All of the initial value at once, which costs 40 bytes for each element of a table.
    pub fn initializer(&self) -> Option<Expr<'t>> {
        Expr::all_in(self.initializer?).next()
    }
}
