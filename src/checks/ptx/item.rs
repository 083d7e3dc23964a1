//! Takes each statement of an item through its checks.

use ptxls_syntax::ptx::{self as ast, Statement};
use ptxls_syntax::{SyntaxErrorKind, TextRange, Tree};

use super::checker::Checker;
use super::declarations::{self, Site};
use super::{
    availability, cta_groups, directives, functions, gpgpu_sim, header, instructions,
    launch_bounds, names, sections, spaces, text, triage, unneeded, unwritten,
};
use crate::analysis::sync::Setting;
use crate::checks::sync;
use crate::ir;
use crate::isa::ptx::Placement;
use crate::model::config::Config;
use crate::model::diagnostic::{Code, Diagnostic, Severity};
use crate::model::launch::Block;
use crate::model::memory::block_in;
use crate::model::ptx::{Body, ModuleScope, Place};
use crate::model::{Instructions, poll_cancellation};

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
        syntax_errors: tree.errors(),
        module: scope,
        constant_overflow,
        config,
        place: Place { item: position as u32, statement: 0 },
        diagnostics: tree.errors().iter().map(|error| text::syntax_error(text, error)).collect(),
        unmet: Vec::new(),
        has_strays: false,
    };
    if !config.is_off(Code::Header)
        && let Some(fragment) = header::fragment(&checker, tree)
    {
        let mut diagnostics = vec![fragment];
        config.apply_levels(&mut diagnostics);
        return diagnostics;
    }
    text::check_characters(&mut checker, tree);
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
        _ => report_stray(checker, statement.head_range()),
    }
}

/// After a `}` too many, the rest of a function lies outside it. That costs one error.
fn report_stray(checker: &mut Checker, range: TextRange) {
    let is_after_error = checker
        .diagnostics
        .first()
        .is_some_and(|first| first.code == Code::Syntax && first.range.start() < range.start());
    if checker.has_strays || is_after_error {
        return;
    }
    checker.has_strays = true;
    let mut kinds = checker.syntax_errors.iter().map(|error| error.kind);
    if let Some(brace) = kinds.position(|kind| kind == SyntaxErrorKind::UnmatchedBrace) {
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
    poll_cancellation();
    instructions::check(checker, &body);
    poll_cancellation();

    // Advice that rests on a misread body would mislead. Addresses survive all but broken syntax.
    let has_errors = checker.shown().any(|other| other.severity == Severity::Error);
    let gives_advice = !has_errors && !checker.module.is_ptxplus;
    spaces::check_kernel(checker, function, &body);
    let is_broken = checker.shown().any(|other| other.code == Code::Syntax);
    if function.body.is_none() || is_broken {
        return;
    }
    let mut registers = None;
    if body.is_kernel && !checker.module.is_ptxplus {
        registers = launch_bounds::check(checker, function, &body);
        cta_groups::check(checker, &body);
    }
    // The module around an `asm` statement has no target, which changes nothing in its body.
    let is_misread =
        checker.shown().any(|it| it.severity == Severity::Error && it.code != Code::Header);
    if !is_misread && !checker.module.is_ptxplus {
        check_synchronisation(checker, function, &body, registers);
    }
    if gives_advice {
        unneeded::check_names(checker, &body);
    }
    let (is_needed, count) =
        (triage::needs_data_flow(checker.module, &body), checker.diagnostics.len());
    if is_needed || cfg!(debug_assertions) {
        check_data_flow(checker, function, &body, gives_advice);
        debug_assert!(is_needed || checker.diagnostics.len() == count, "triage hides a finding");
    }
}

/// `registers` are those that each thread starts with.
fn check_synchronisation(
    checker: &mut Checker,
    function: &ast::Function,
    body: &Body,
    registers: Option<u32>,
) {
    let stated = [".reqntid", ".maxntid"].map(|keyword| block_in(function, keyword));
    let target = checker.module.platform.target.map(|target| target.number);
    let block = match body.is_kernel {
        true => Block::of_kernel(checker.config, &body.name, target, stated),
        false => Block::Unknown,
    };
    if sync::may_have_faults(body, block) {
        let (function, instructions) = (&ir::lower(body, checker.module), Instructions::Ptx(body));
        let setting = Setting { registers, ..Setting::new(function, instructions, block) };
        let mut found = sync::check(setting, checker.text, checker.config);
        // The check of launch bounds may have said so already.
        found.retain(|own| {
            own.code != Code::SyncRegisterCount || checker.shown().all(|it| it.range != own.range)
        });
        checker.diagnostics.extend(found);
    }
}

fn check_data_flow(
    checker: &mut Checker,
    function: &ast::Function,
    body: &Body,
    gives_advice: bool,
) {
    let lowered = ir::lower(body, checker.module);
    poll_cancellation();
    let graph = lowered.graph();
    if gives_advice {
        unneeded::check_paths(checker, body, &graph);
    }
    let Some(ssa) = lowered.ssa(&graph) else { return };
    poll_cancellation();
    if gives_advice {
        unwritten::check(checker, body, &lowered, &ssa);
    }
    spaces::check(checker, body, &lowered, &ssa);
    if let Some(block) = block_in(function, ".reqntid").filter(|_| gives_advice) {
        spaces::check_threads(checker, body, &lowered, &ssa, block);
    }
}

/// Checks the statements that a [`Body`] keeps no syntax for.
fn check_block(checker: &mut Checker, block: ast::Block, body: &Body) {
    for statement in block.statements_but_instructions() {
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
