//! The variables and parameters that a PTX item declares, as a listing's reader needs them.

use ptxls_syntax::ptx::{self, Block, Declaration, Function, Statement};
use ptxls_syntax::{TextRange, Tree};
use smol_str::SmolStr;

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
    pub is_kernel: bool,
    pub parameters: Vec<DeclaredVariable>,
    /// What the body declares, registers aside.
    pub variables: Vec<DeclaredVariable>,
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

const SPACES: [&str; 7] = [".reg", ".param", ".global", ".shared", ".local", ".const", ".tex"];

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
        if function.is_kernel()
            && function.node.child_node(ptxls_syntax::SyntaxKind::Parameters).is_none()
        {
            parameters.extend(variables.extract_if(.., |variable| variable.space == ".param"));
        }
        Some(DeclaredFunction {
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

/// The width in a type's name, times its lanes: `.f16x2` has 4 bytes.
fn bytes_of_type(name: &str) -> Option<u64> {
    let width = name
        .strip_prefix(".bf")
        .or_else(|| name.strip_prefix('.')?.strip_prefix(['b', 'u', 's', 'f']))?;
    let (bits, lanes) = width.split_once('x').unwrap_or((width, "1"));
    Some(u64::from(bits.parse::<u8>().ok()?) * u64::from(lanes.parse::<u8>().ok()?) / 8)
}

fn variables_of(declaration: &Declaration) -> Vec<DeclaredVariable> {
    // After `.ptr`, the space and the alignment are the pointee's.
    let own =
        || declaration.qualifiers.iter().take_while(|qualifier| qualifier.keyword.text != ".ptr");
    let words = || own().map(|qualifier| qualifier.keyword.text);
    let Some(space) = words().find(|word| SPACES.contains(word)) else { return Vec::new() };
    let element_type = words()
        .find(|word| bytes_of_type(word).is_some() || word.ends_with("ref"))
        .unwrap_or(".b8");
    let lanes = words().find_map(|word| word.strip_prefix(".v")?.parse::<u8>().ok()).unwrap_or(1);
    let element_size = bytes_of_type(element_type).unwrap_or(8) * u64::from(lanes);
    let alignment =
        own().find(|qualifier| qualifier.keyword.text == ".align").and_then(|align| align.number);

    let view = |variable: &ptx::Variable| {
        let length_of =
            |dimension: &Option<ptx::Expr>| match (dimension, variable.has_initializer()) {
                (Some(length), _) => length.integer().unwrap_or(0).max(0) as u64,
                (None, true) => match variable.initializer().map(|initializer| initializer.kind) {
                    Some(ptx::ExprKind::Vector(elements)) => elements.len() as u64,
                    _ => 0,
                },
                (None, false) => 0,
            };
        DeclaredVariable {
            name: variable.name.text.into(),
            name_range: variable.name.range(),
            space: space.into(),
            element_type: element_type.into(),
            is_array: !variable.dimensions.is_empty(),
            is_extern: declaration.qualifier(".extern").is_some(),
            size: variable.dimensions.iter().map(length_of).fold(element_size, u64::saturating_mul),
            alignment: alignment.unwrap_or(0).max(element_size).max(1),
        }
    };
    declaration.variables.iter().map(view).collect()
}
