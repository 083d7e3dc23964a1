//! The variables and parameters that a PTX item declares, as a listing's reader needs them.

use std::collections::BTreeSet;

use ptxls_syntax::ptx::{self, Block, Declaration, Function, Statement};
use ptxls_syntax::{Node, SyntaxKind, TextRange, Tree};
use smol_str::{SmolStr, format_smolstr};

use crate::isa::ptx::TypeClass;
use crate::model::ptx::{Linkage, Variable};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declared {
    /// `1.4`, without PTXPlus's `+`.
    pub version: Option<SmolStr>,
    /// The words of `.target`.
    pub targets: Vec<SmolStr>,
    pub variables: Vec<DeclaredVariable>,
    /// Only those with a body.
    pub functions: Vec<DeclaredFunction>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeclaredFunction {
    pub name: SmolStr,
    pub name_range: TextRange,
    pub is_kernel: bool,
    pub parameters: Vec<DeclaredVariable>,
    /// What the body declares, registers aside.
    pub variables: Vec<DeclaredVariable>,
    /// The variables, functions and labels that its instructions name.
    pub mentions: BTreeSet<SmolStr>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeclaredVariable {
    pub name: SmolStr,
    pub name_range: TextRange,
    /// `.shared`, `.param`, `.tex`…
    pub space: SmolStr,
    /// `.u64`, `.texref`…
    pub element_type: SmolStr,
    pub is_array: bool,
    pub is_extern: bool,
    /// In bytes. It is 0 for an array without a length.
    pub size: u64,
    pub alignment: u64,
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
            parameters.extend(variables.extract_if(.., |variable| variable.space == ".param"));
        }
        let mut mentions = BTreeSet::new();
        collect_mentions(function.body?.node, &mut mentions);
        Some(DeclaredFunction {
            mentions,
            name_range: function.name?.range(),
            name: function.name?.text.into(),
            is_kernel: function.is_kernel(),
            parameters,
            variables,
        })
    }

    /// Each parameter with its offset from the first.
    pub fn parameter_offsets(&self) -> impl Iterator<Item = (u64, &DeclaredVariable)> {
        self.parameters.iter().scan(0u64, |end, parameter| {
            let offset = end.checked_next_multiple_of(parameter.alignment)?;
            *end = offset.checked_add(parameter.size)?;
            Some((offset, parameter))
        })
    }
}

fn collect_variables(block: Block, variables: &mut Vec<DeclaredVariable>) {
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

impl DeclaredVariable {
    /// `None` for one that names no space.
    pub(super) fn new(
        name: &str,
        name_range: TextRange,
        variable: &Variable,
    ) -> Option<DeclaredVariable> {
        const HANDLE_BYTES: u64 = 8;
        let is_handle = variable.ty.is_some_and(|ty| ty.class() == TypeClass::Handle);
        Some(DeclaredVariable {
            name: name.into(),
            name_range,
            space: format_smolstr!(".{}", variable.space?.name()),
            element_type: variable.ty.map_or(".b8".into(), |ty| format_smolstr!("{ty}")),
            is_array: variable.is_array(),
            is_extern: variable.linkage == Linkage::Extern,
            size: if is_handle { HANDLE_BYTES } else { variable.bytes().unwrap_or(0) },
            alignment: variable.alignment().max(if is_handle {
                HANDLE_BYTES
            } else {
                variable.element_bytes().unwrap_or(1)
            }),
        })
    }
}

fn variables_of(declaration: &Declaration) -> Vec<DeclaredVariable> {
    let view = |syntax: &ptx::Variable| {
        DeclaredVariable::new(
            syntax.name.text,
            syntax.name.range(),
            &Variable::new(declaration, syntax),
        )
    };
    declaration.variables.iter().filter_map(view).collect()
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
