//! Typed views of PTX statements: plain structs that borrow their tree.
//!
//! A statement with a syntax error has `is_broken` set and keeps what was read before the error.
//! The error is already in [`Tree::errors`], so checks should add none of their own to it.

use super::declaration::{Declaration, Qualifier, Variable};
use super::expr::integer_value;
use super::instruction::Instruction;
use super::plain::{self, PlainInstructions};
use crate::SyntaxKind as K;
use crate::{Element, Node, TextRange, Token, Tree};

#[derive(Clone, Debug)]
pub enum Statement<'t> {
    Directive(Directive<'t>),
    /// `.section .debug_info { … }`.
    Section(Section<'t>),
    Declaration(Declaration<'t>),
    Function(Box<Function<'t>>),
    /// `label: .callprototype …;`. The label is the function's `name`.
    Prototype(Box<Function<'t>>),
    /// `label: .branchtargets …;` or `label: .calltargets …;`.
    TargetList(TargetList<'t>),
    Label(Token<'t>),
    Instruction(Instruction<'t>),
    Block(Block<'t>),
    /// Text that starts no statement.
    Error(TextRange),
}

/// `.version`, `.target`, `.address_size`, `.file`, `.loc`, `.pragma`, `.alias`, `.constptr`, a
/// tuning directive such as `.maxntid` (known or not), or a whole `@@DWARF` line.
#[derive(Clone, Debug)]
pub struct Directive<'t> {
    pub keyword: Token<'t>,
    /// Without commas and the semicolon. PTXPlus's `+` follows its version.
    pub arguments: Vec<Token<'t>>,
    pub range: TextRange,
    pub is_broken: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Section<'t> {
    pub node: Node<'t>,
}

#[derive(Clone, Debug)]
pub struct Function<'t> {
    /// Linkage and `.attribute(…)`.
    pub qualifiers: Vec<Qualifier<'t>>,
    /// `.entry`, `.func` or `.callprototype`.
    pub keyword: Token<'t>,
    pub name: Option<Token<'t>>,
    pub results: Vec<Declaration<'t>>,
    pub parameters: Vec<Declaration<'t>>,
    /// Whether the parameters end in `...`.
    pub is_variadic: bool,
    /// `.maxntid`, `.noreturn` and the like.
    pub directives: Vec<Directive<'t>>,
    pub body: Option<Block<'t>>,
    pub node: Node<'t>,
    /// Whether the header is broken. The body is read all the same.
    pub is_broken: bool,
}

#[derive(Clone, Debug)]
pub struct TargetList<'t> {
    pub label: Token<'t>,
    pub keyword: Token<'t>,
    /// Names, or ranges of labels such as `L<4>`.
    pub targets: Vec<Variable<'t>>,
    pub range: TextRange,
    pub is_broken: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Block<'t> {
    pub node: Node<'t>,
}

/// The statements at the top of an item.
pub fn statements(tree: &Tree) -> impl Iterator<Item = Statement<'_>> {
    tree.root().child_nodes().map(Statement::from_node)
}

fn is_broken(node: Node) -> bool {
    node.child_node(K::Error).is_some()
}

#[inline]
fn declaration_in(child: Element<'_>) -> Option<Declaration<'_>> {
    match child {
        Element::Node(node) if node.kind() == K::Declaration => Some(Declaration::from_node(node)),
        Element::Token(token) if token.kind == K::PlainDeclaration => {
            Some(plain::declaration(token))
        }
        _ => None,
    }
}

fn children_of<'t>(node: Node<'t>, kind: K) -> impl Iterator<Item = Node<'t>> {
    node.child_nodes().filter(move |child| child.kind() == kind)
}

/// The instructions that a child of a block is: one for a node, and any number for a run. Each
/// comes with the element that holds its tokens.
pub fn instructions_in(child: Element<'_>) -> impl Iterator<Item = (Instruction<'_>, Element<'_>)> {
    let single = child.node().filter(|node| node.kind() == K::Instruction);
    let single = single.and_then(Instruction::from_node).map(|instruction| (instruction, child));
    let run = child.token().and_then(PlainInstructions::in_token).into_iter();
    let plain = run.flat_map(PlainInstructions::with_text);
    single.into_iter().chain(plain.map(|(instruction, text)| (instruction, Element::Token(text))))
}

impl<'t> Statement<'t> {
    /// `None` for a brace, and for a run, which is many statements.
    #[inline]
    fn in_child(child: Element<'t>) -> Option<Statement<'t>> {
        match child {
            Element::Node(node) => Some(Statement::from_node(node)),
            Element::Token(_) => declaration_in(child).map(Statement::Declaration),
        }
    }

    /// Views a child of the root or of a block.
    pub fn from_node(node: Node<'t>) -> Statement<'t> {
        let statement = match node.kind() {
            K::Instruction => Instruction::from_node(node).map(Statement::Instruction),
            K::Label => node.child_token(K::Name).map(Statement::Label),
            K::Directive => Directive::from_node(node).map(Statement::Directive),
            K::Declaration => Some(Statement::Declaration(Declaration::from_node(node))),
            K::Block => Some(Statement::Block(Block { node })),
            K::Section => Some(Statement::Section(Section { node })),
            K::Function => Function::from_node(node).map(Statement::Function),
            K::Prototype => Function::from_node(node).map(Statement::Prototype),
            K::TargetList => TargetList::from_node(node).map(Statement::TargetList),
            _ => None,
        };
        statement.unwrap_or(Statement::Error(node.range()))
    }

    /// The word or two that a message about the whole statement points at.
    pub fn head_range(&self) -> TextRange {
        match self {
            Statement::Directive(directive) => directive.keyword.range(),
            Statement::Section(section) => {
                section.name().map_or(section.node.range(), |name| name.range())
            }
            Statement::Declaration(declaration) => declaration
                .qualifiers
                .first()
                .map_or(declaration.range, |first| first.keyword.range()),
            Statement::Function(function) | Statement::Prototype(function) => {
                function.keyword.range()
            }
            Statement::TargetList(list) => list.keyword.range(),
            Statement::Label(label) => label.range(),
            Statement::Instruction(instruction) => instruction.mnemonic_range(),
            Statement::Block(block) => TextRange::at(block.node.range().start(), 1.into()),
            Statement::Error(range) => *range,
        }
    }
}

impl<'t> Directive<'t> {
    fn from_node(node: Node<'t>) -> Option<Directive<'t>> {
        let mut tokens =
            node.child_tokens().filter(|token| !matches!(token.kind, K::Comma | K::Semicolon));
        let keyword = tokens.next()?;
        Some(Directive {
            keyword,
            arguments: tokens.collect(),
            range: node.range(),
            is_broken: is_broken(node),
        })
    }

    pub fn number(&self, index: usize) -> Option<u64> {
        integer_value(self.arguments.get(index)?.text)
    }

    /// The string arguments, without their quotes.
    pub fn strings(&self) -> impl Iterator<Item = &'t str> {
        let strings = self.arguments.iter().filter(|argument| argument.kind == K::String);
        strings.map(|string| string.text.trim_matches('"'))
    }
}

impl<'t> Section<'t> {
    pub fn name(self) -> Option<Token<'t>> {
        self.node.child_tokens().nth(1).filter(|name| matches!(name.kind, K::Name | K::DotName))
    }

    /// Each label, with the numbers between it and the next as bytes.
    pub fn labelled_bytes(self) -> Vec<(&'t str, Vec<u8>)> {
        let mut labelled: Vec<(&str, Vec<u8>)> = Vec::new();
        for token in self.node.child_tokens().skip(2) {
            match (token.kind, labelled.last_mut()) {
                (K::Name, _) => labelled.push((token.text, Vec::new())),
                (K::Integer, Some((_, bytes))) => {
                    bytes.extend(integer_value(token.text).map(|value| value as u8))
                }
                _ => {}
            }
        }
        labelled
    }

    /// Each label or variable that the section names, and whether it is defined there.
    pub fn names(self) -> impl Iterator<Item = (Token<'t>, bool)> {
        let tokens = self.node.child_tokens().skip(2);
        let pairs = tokens.clone().zip(tokens.skip(1));
        pairs
            .filter(|(token, _)| token.kind == K::Name)
            .map(|(name, next)| (name, next.kind == K::Colon))
    }
}

impl<'t> Function<'t> {
    fn from_node(node: Node<'t>) -> Option<Box<Function<'t>>> {
        let mut function = Box::new(Function {
            qualifiers: Vec::new(),
            keyword: node.child_token(K::DotName)?,
            name: node.child_token(K::Name),
            results: Vec::new(),
            parameters: Vec::new(),
            is_variadic: false,
            directives: Vec::new(),
            body: None,
            node,
            is_broken: false,
        });
        for child in node.child_nodes() {
            let declarations = child.children_with_trivia().filter_map(declaration_in);
            match child.kind() {
                K::Qualifier => function.qualifiers.extend(Qualifier::from_node(child)),
                K::Results => function.results.extend(declarations),
                K::Parameters => {
                    function.parameters.extend(declarations);
                    function.is_variadic = child.child_token(K::Ellipsis).is_some();
                }
                K::Directive => function.directives.extend(Directive::from_node(child)),
                K::Block => function.body = Some(Block { node: child }),
                kind => function.is_broken |= kind == K::Error,
            }
        }
        Some(function)
    }

    pub fn is_kernel(&self) -> bool {
        self.keyword.text == ".entry"
    }
}

impl<'t> TargetList<'t> {
    fn from_node(node: Node<'t>) -> Option<TargetList<'t>> {
        Some(TargetList {
            label: node.child_token(K::Name)?,
            keyword: node.child_token(K::DotName)?,
            targets: children_of(node, K::Variable).filter_map(Variable::from_node).collect(),
            range: node.range(),
            is_broken: is_broken(node),
        })
    }
}

impl<'t> Block<'t> {
    pub fn statements(self) -> impl Iterator<Item = Statement<'t>> {
        self.node.children().flat_map(|child| {
            let run = child.token().and_then(PlainInstructions::in_token).into_iter().flatten();
            Statement::in_child(child).into_iter().chain(run.map(Statement::Instruction))
        })
    }

    /// Lends `visit` each of [`Block::statements`]. That is faster, since the instructions of a run
    /// take turns in one place.
    pub fn visit_statements(self, mut visit: impl FnMut(&Statement<'t>)) {
        for child in self.node.children() {
            let Some(mut run) = child.token().and_then(PlainInstructions::in_token) else {
                Statement::in_child(child).iter().for_each(&mut visit);
                continue;
            };
            let mut statement = Statement::Instruction(run.blank());
            while let Statement::Instruction(instruction) = &mut statement
                && run.read_into(instruction)
            {
                visit(&statement);
            }
        }
    }

    /// The statements other than instructions, which is far cheaper than all of them.
    pub fn statements_but_instructions(self) -> impl Iterator<Item = Statement<'t>> {
        let others = self.node.children().filter(|child| {
            child.kind() == K::PlainDeclaration
                || child.node().is_some_and(|node| node.kind() != K::Instruction)
        });
        others.filter_map(Statement::in_child)
    }
}
