//! The variables and parameters that a PTX item declares, as a listing's reader needs them.

use std::collections::BTreeSet;

use ptxls_syntax::ptx::{self, Block, Declaration, Function, Statement};
use ptxls_syntax::{Node, SyntaxKind, TextRange, Tree};
use smol_str::SmolStr;

use crate::isa::Space;
use crate::isa::ptx::Type;
use crate::model::launch_settings::Shape;
use crate::model::ptx::Variable;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declared {
    /// `1.4`, without PTXPlus's `+`.
    pub version: Option<SmolStr>,
    /// The words of `.target`.
    pub targets: Vec<SmolStr>,
    pub variables: Vec<NamedVariable>,
    /// Only those with a body.
    pub functions: Vec<DeclaredFunction>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeclaredFunction {
    pub name: SmolStr,
    pub name_range: TextRange,
    pub is_kernel: bool,
    pub parameters: Vec<NamedVariable>,
    /// What the body declares, registers aside.
    pub variables: Vec<NamedVariable>,
    /// The variables, functions and labels that its instructions name.
    pub mentions: BTreeSet<SmolStr>,
    /// The block that `.reqntid` requires.
    pub required_block: Option<Shape>,
    /// The block that `.maxntid` names.
    pub largest_block: Option<Shape>,
}

/// A variable with its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedVariable {
    pub name: SmolStr,
    pub name_range: TextRange,
    pub variable: Variable,
}

impl NamedVariable {
    pub fn is_in(&self, space: Space) -> bool {
        self.variable.space == Some(space)
    }

    /// The bytes that it takes, which are none for an array without a length.
    pub fn size(&self) -> u64 {
        self.variable.bytes().unwrap_or(0)
    }

    /// Compilers align a variable to its elements, even if `.align` asks for less.
    pub fn alignment(&self) -> u64 {
        self.variable.alignment().max(self.variable.element_bytes().unwrap_or(1))
    }

    pub fn element_type(&self) -> Type {
        self.variable.ty.unwrap_or(const { Type::named("b8") })
    }
}

impl Declared {
    pub fn new(tree: &Tree) -> Declared {
        let mut declared = Declared::default();
        for statement in ptx::statements(tree) {
            match statement {
                Statement::Directive(directive) => {
                    let mut words = directive.arguments.iter().map(|word| SmolStr::new(word.text));
                    match directive.keyword.text {
                        ".version" => declared.version = words.next(),
                        ".target" => declared.targets = words.collect(),
                        _ => {}
                    }
                }
                Statement::Declaration(declaration) => {
                    declared.variables.extend(variables_of(&declaration))
                }
                Statement::Function(function) => {
                    declared.functions.extend(DeclaredFunction::new(&function))
                }
                _ => {}
            }
        }
        declared
    }
}

impl DeclaredFunction {
    fn new(function: &Function) -> Option<DeclaredFunction> {
        let mut parameters: Vec<_> = function.parameters.iter().flat_map(variables_of).collect();
        let mut variables = Vec::new();
        collect_variables(function.body?, &mut variables);
        // Before PTX 1.4 a kernel declared its parameters in its body.
        if function.is_kernel() && function.node.child_node(SyntaxKind::Parameters).is_none() {
            parameters.extend(variables.extract_if(.., |named| named.is_in(Space::Param)));
        }
        let mut mentions = BTreeSet::new();
        collect_mentions(function.body?.node, &mut mentions);
        Some(DeclaredFunction {
            mentions,
            required_block: block_in(function, ".reqntid"),
            largest_block: block_in(function, ".maxntid"),
            name_range: function.name?.range(),
            name: function.name?.text.into(),
            is_kernel: function.is_kernel(),
            parameters,
            variables,
        })
    }

    /// Each parameter with its offset from `base`, where they start. It is the whole address that is aligned.
    pub fn parameter_offsets(&self, base: u64) -> impl Iterator<Item = (u64, &NamedVariable)> {
        self.parameters.iter().scan(base, move |end, parameter| {
            let offset = end.checked_next_multiple_of(parameter.alignment())?;
            *end = offset.checked_add(parameter.size())?;
            Some((offset - base, parameter))
        })
    }
}

/// The block that a kernel's `.reqntid` or `.maxntid` names.
pub fn block_in(function: &Function, keyword: &str) -> Option<Shape> {
    let directive = function.directives.iter().rfind(|own| own.keyword.text == keyword)?;
    let extents = (0..directive.arguments.len()).map(|index| directive.number(index));
    Shape::new(&extents.collect::<Option<Vec<_>>>()?).ok()
}

fn collect_variables(block: Block, variables: &mut Vec<NamedVariable>) {
    for statement in block.statements_but_instructions() {
        match statement {
            Statement::Declaration(declaration) if declaration.qualifier(".reg").is_none() => {
                variables.extend(variables_of(&declaration));
            }
            Statement::Block(inner) => collect_variables(inner, variables),
            _ => {}
        }
    }
}

fn variables_of(declaration: &Declaration) -> Vec<NamedVariable> {
    let named = |syntax: &ptx::Variable| NamedVariable {
        name: syntax.name.text.into(),
        name_range: syntax.name.range(),
        variable: Variable::new(declaration, syntax),
    };
    declaration.variables.iter().map(named).filter(|named| named.variable.space.is_some()).collect()
}

/// Adds the names in instructions' operands, but for those that are spelt as registers are.
fn collect_mentions(block: Node, mentions: &mut BTreeSet<SmolStr>) {
    for child in block.children() {
        match (child.kind(), child.node()) {
            (SyntaxKind::Block, Some(inner)) => collect_mentions(inner, mentions),
            (SyntaxKind::Instruction | SyntaxKind::PlainInstructions, _) => {
                let names = child
                    .unfold()
                    .filter(|token| token.kind == SyntaxKind::Name)
                    .map(|token| token.text);
                for name in names.filter(|name| !name.starts_with('%') && !name.contains('.')) {
                    if !mentions.contains(name) {
                        mentions.insert(name.into());
                    }
                }
            }
            _ => {}
        }
    }
}
