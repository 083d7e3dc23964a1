//! Tests of the checks, through the database as the command line uses it.

mod corpus;
mod faults;
pub mod fixtures;
mod oracle;

use std::sync::Arc;

use ptxls_syntax::ItemKind;

use crate::checks::diagnostics;
use crate::model::Workspace;
use crate::model::config::Config;
use crate::model::diagnostic::{Code, Diagnostic, Edit, Severity};

/// The diagnostics of a file, at offsets in the whole text.
pub fn diagnose(text: &str, config: &str) -> Vec<Diagnostic> {
    let mut workspace = Workspace::default();
    let file = workspace.open(text, ItemKind::PtxDeclarations);
    workspace.configure(file, Arc::new(Config::parse(config).unwrap()), None);
    let snapshot = workspace.snapshot();
    let mut all = Vec::new();
    for placed in snapshot.document(file).items() {
        for mut diagnostic in diagnostics(snapshot.db(), placed.item).iter().cloned() {
            diagnostic.range = placed.absolute(diagnostic.range);
            diagnostic.citations.iter_mut().for_each(|it| it.1 = placed.absolute(it.1));
            for edit in diagnostic.fixes.iter_mut().flat_map(|fix| &mut fix.edits) {
                if let Edit::Replace(range, _) = edit {
                    *range = placed.absolute(*range);
                }
            }
            all.push(diagnostic);
        }
    }
    all
}

/// Each error's line, counted from 1, and its message.
fn errors(text: &str) -> Vec<(usize, String)> {
    let index = line_index::LineIndex::new(text);
    // A rehearsal gives only warnings, and would double the time of thousands of mutants.
    let off =
        Code::all().filter(|it| it.is_for_sync()).map(|it| format!("{} = \"off\"\n", it.name()));
    let config = format!("[levels]\n{}", off.collect::<String>());
    let errors = diagnose(text, &config)
        .into_iter()
        .filter(|diagnostic| diagnostic.severity == Severity::Error);
    errors
        .map(|error| (index.line_col(error.range.start()).line as usize + 1, error.message))
        .collect()
}

#[test]
fn sizes_cost_nothing() {
    let module = ".version 8.0\n.target sm_80\n.global .b8 huge[4000000000][4000000000] = {{1}};\n\
        .entry k() { .reg .b64 %r<4000000000>; mov.u64 %r3999999999, huge; mov.u64 %r4000000000, 0; }";
    assert_eq!(
        errors(module),
        [(4, "`%r4000000000` is not declared; `%r<4000000000>` ends at `%r3999999999`".into())]
    );
}
