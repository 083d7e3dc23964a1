//! Hints on code that has no effect: unreachable instructions, and unused labels and variables.

use super::checker::Checker;
use crate::ir::flow::Graph;
use crate::model::diagnostic::Code;
use crate::model::ptx::{Body, Origin, SymbolKind};

pub(super) fn check_paths(checker: &mut Checker, body: &Body, graph: &Graph) {
    if checker.module.is_generated {
        return;
    }
    let blocks: Vec<_> = (0..graph.block_count()).collect();
    let runs = blocks.chunk_by(|a, b| graph.is_reachable(*a) == graph.is_reachable(*b));
    for run in runs.filter(|run| !graph.is_reachable(run[0])) {
        let positions = graph.steps(run[0]).start..graph.steps(run[run.len() - 1]).end;
        let instructions = body.instructions.get(positions).unwrap_or_default();
        // A `ret` after an `exit` or an endless loop is a habit, and harmless.
        let is_filler =
            instructions.iter().all(|own| matches!(own.opcode(), "ret" | "exit" | "trap" | "bra"));
        if let (Some(first), Some(last), false) =
            (instructions.first(), instructions.last(), is_filler)
        {
            checker.report(
                Code::UnreachableCode,
                first.range.cover(last.range),
                "no path leads here".into(),
            );
        }
    }
}

pub(super) fn check_names(checker: &mut Checker, body: &Body) {
    if checker.module.is_generated {
        return;
    }
    for symbol in
        body.symbols.iter().filter(|symbol| !symbol.is_used && symbol.origin == Origin::Body)
    {
        let Some(range) = symbol.range.filter(|_| !is_made_by_compilers(&symbol.name)) else {
            continue;
        };
        match &symbol.kind {
            // Debug sections refer to labels too.
            SymbolKind::Label(_) if checker.module.sections.is_empty() => {
                checker.report(
                    Code::UnusedLabel,
                    range,
                    format!("nothing jumps to `{}`", symbol.name),
                );
            }
            SymbolKind::Variable(variable) if variable.count.is_none() => {
                checker.report(
                    Code::UnusedVariable,
                    range,
                    format!("`{}` is never used", symbol.name),
                );
            }
            _ => {}
        }
    }
}

/// For compiler output that has lost its banner. A leading `_` also lets a person silence the hint.
fn is_made_by_compilers(name: &str) -> bool {
    const PREFIXES: [&str; 10] =
        ["_", "$", "BB", "LBB", "L__", "Lfunc_", "Ltmp", "func_", "%SP", "temp_param_reg"];
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}
