//! The checks, one file each. Errors follow ptxas; `tests/oracle.rs` compares the two.

mod availability;
mod calls;
mod declarations;
mod directives;
mod functions;
mod gpgpu_sim;
mod header;
mod initializers;
mod instructions;
mod modifiers;
mod names;
mod operands;
mod parameters;
mod ptxplus;
mod queries;
mod sections;
mod spaces;
#[cfg(test)]
mod tests;
mod unneeded;
mod unwritten;

use ptxls_syntax::ptx::{self as ast, Statement};
use ptxls_syntax::{SyntaxKind as K, TextRange, Tree};

use self::declarations::Site;
pub use self::queries::{DECUDA_MESSAGE, diagnostics};
use self::spaces::{check_listing, constant_overflow};
use crate::ir::flow::Values;
use crate::isa::ptx::{Placement, Requirement};
use crate::model::config::Config;
use crate::model::diagnostic::{Code, Diagnostic, Severity};
use crate::model::poll_cancellation;
use crate::model::ptx::{Body, ModuleScope, Place};

/// What every check of one item is given, and where it reports.
struct Checker<'a> {
    text: &'a str,
    module: &'a ModuleScope,
    /// The module's variable that is over the limit of constant memory, with the total.
    constant_overflow: Option<&'a (smol_str::SmolStr, u64)>,
    config: &'a Config,
    /// The statement at the top of the item that is being checked.
    place: Place,
    diagnostics: Vec<Diagnostic>,
    /// Each requirement that the module does not meet, with the diagnostic that says so.
    unmet: Vec<(Requirement, usize)>,
    has_strays: bool,
}

/// Checks the item that stands at `position` among its image's.
pub fn check_ptx(
    text: &str,
    tree: &Tree,
    position: usize,
    scope: &ModuleScope,
    constant_overflow: Option<&(smol_str::SmolStr, u64)>,
    config: &Config,
) -> Vec<Diagnostic> {
    let mut checker = Checker {
        text,
        module: scope,
        constant_overflow,
        config,
        place: Place { item: position as u32, statement: 0 },
        diagnostics: tree.errors().iter().map(Diagnostic::from_syntax_error).collect(),
        unmet: Vec::new(),
        has_strays: false,
    };
    for statement in ast::statements(tree) {
        header::check(&mut checker, &statement);
        check_module_statement(&mut checker, &statement);
        checker.place.statement += 1;
    }
    availability::add_fixes(&mut checker);
    if config.gpgpu_sim {
        gpgpu_sim::check(&mut checker, tree);
    }
    let mut diagnostics = checker.diagnostics;
    config.apply_levels(&mut diagnostics);
    diagnostics.sort_by_key(|diagnostic| diagnostic.range.start());
    diagnostics
}

fn check_module_statement(checker: &mut Checker, statement: &Statement) {
    match statement {
        Statement::Directive(directive) => directives::check(checker, directive, Placement::Module),
        Statement::Declaration(declaration) => {
            declarations::check(checker, declaration, Site::Module, None);
            spaces::check_module(checker, declaration);
        }
        Statement::Function(function) => check_function(checker, function),
        Statement::Section(section) => sections::check(checker, *section),
        Statement::Error(_) => {}
        Statement::Instruction(instruction) if instruction.is_broken => {}
        _ => report_stray(checker, range_of(statement)),
    }
}

/// After a `}` too many, the rest of a function lies outside it. That costs one error.
fn report_stray(checker: &mut Checker, range: TextRange) {
    let is_syntax = |other: &Diagnostic| other.code == Code::Syntax;
    if checker.has_strays
        || checker
            .diagnostics
            .first()
            .is_some_and(|first| is_syntax(first) && first.range.start() < range.start())
    {
        return;
    }
    checker.has_strays = true;
    if let Some(brace) = checker
        .diagnostics
        .iter()
        .take_while(|other| is_syntax(other))
        .position(|other| other.message.ends_with("a directive, found `}`"))
    {
        checker.diagnostics.remove(brace);
        checker.unmet.iter_mut().for_each(|(_, position)| *position -= 1);
    }
    checker.report(Code::Syntax, range, "this belongs inside a function".into());
}

fn check_function(checker: &mut Checker, function: &ast::Function) {
    functions::check_header(checker, function);
    functions::check_against_module(checker, function);
    let body = Body::new(function, checker.module, checker.place);
    if let Some(block) = function.body {
        check_block(checker, block, &body);
        names::check(checker, &body, block);
    }
    instructions::check(checker, &body);
    poll_cancellation();

    // Advice that rests on a misread body would mislead. Addresses survive all but broken syntax.
    let has_errors = checker.diagnostics.iter().any(|other| other.severity == Severity::Error);
    let gives_advice = !has_errors && !checker.module.is_ptxplus;
    spaces::check_kernel(checker, function, &body);
    if function.body.is_none() || checker.diagnostics.iter().any(|other| other.code == Code::Syntax)
    {
        return;
    }
    let (graph, accesses) = (body.graph(), body.accesses());
    if gives_advice {
        unneeded::check(checker, &body, &graph);
    }
    let is_ptxplus = checker.module.is_ptxplus;
    let Some(values) =
        Values::new(&graph, &accesses, |register| is_ptxplus || body.is_initialized(register))
    else {
        return;
    };
    if gives_advice {
        unwritten::check(checker, &body, &values);
    }
    spaces::check(checker, &body, &values);
}

/// Checks the statements that a [`Body`] keeps no syntax for.
fn check_block(checker: &mut Checker, block: ast::Block, body: &Body) {
    let nodes =
        block.node.child_nodes().filter(|node| !matches!(node.kind(), K::Instruction | K::Label));
    for statement in nodes.map(Statement::from_node) {
        match &statement {
            Statement::Block(inner) => check_block(checker, *inner, body),
            Statement::Declaration(declaration) => {
                declarations::check(checker, declaration, Site::Body, Some(body))
            }
            Statement::Directive(directive) => {
                directives::check(checker, directive, Placement::Body)
            }
            Statement::Function(function) if function.body.is_some() => {
                let message =
                    "a function cannot be defined inside another; is a `}` missing above?";
                checker.report(Code::Syntax, function.keyword.range(), message.into());
            }
            Statement::Function(function) | Statement::Prototype(function) => {
                functions::check_header(checker, function)
            }
            Statement::TargetList(list) => {
                _ = directives::check_keyword(checker, list.keyword, Placement::Body)
            }
            _ => {}
        }
    }
}

impl Checker<'_> {
    fn report(&mut self, code: Code, range: TextRange, message: String) -> &mut Diagnostic {
        self.diagnostics.push_mut(Diagnostic::new(code, range, message))
    }
}

/// Of a statement's first word or so.
fn range_of(statement: &Statement) -> TextRange {
    match statement {
        Statement::Directive(directive) => directive.keyword.range(),
        Statement::Section(section) => {
            section.name().map_or(section.node.range(), |name| name.range())
        }
        Statement::Declaration(declaration) => {
            declaration.qualifiers.first().map_or(declaration.range, |first| first.keyword.range())
        }
        Statement::Function(function) | Statement::Prototype(function) => function.keyword.range(),
        Statement::TargetList(list) => list.keyword.range(),
        Statement::Label(label) => label.range(),
        Statement::Instruction(instruction) => instruction.mnemonic_range(),
        Statement::Block(block) => TextRange::at(block.node.range().start(), 1.into()),
        Statement::Error(range) => *range,
    }
}

/// `a`, `a or b`, `a, b or c`. A very long list is cut short.
fn one_of(choices: impl IntoIterator<Item = String>) -> String {
    const MOST: usize = 14;
    let mut choices: Vec<_> = choices.into_iter().collect();
    if choices.len() > MOST {
        choices.truncate(MOST - 1);
        choices.push("another".into());
    }
    match choices.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => choices.concat(),
    }
}

/// Such as `1 byte` or `2 bytes`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn did_you_mean(similar: Option<&str>) -> String {
    similar.map(|similar| format!("; did you mean `{similar}`?")).unwrap_or_default()
}
