mod fixtures;
mod oracle;

use std::sync::Arc;

use proptest::prelude::*;
use ptxls_syntax::ItemKind;
use ptxls_syntax::scan::HostLanguage;

use super::{diagnostics, statements};
use crate::model::Workspace;
use crate::model::config::Config;
use crate::model::diagnostic::Diagnostic;

pub fn diagnose(language: HostLanguage, text: &str, config: &str) -> Vec<Diagnostic> {
    let mut workspace = Workspace::default();
    let file = workspace.open(text, ItemKind::Host(language));
    workspace.configure(file, Arc::new(Config::parse(config).unwrap()), None);
    let snapshot = workspace.snapshot();
    diagnostics(snapshot.db(), snapshot.document(file).items()[0].item).to_vec()
}

#[test]
fn each_faulty_case_has_a_finding_and_no_correct_one_has() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/asm");
    let files = crate::testing::files_under(&folder, "cu");
    assert_eq!(files.len(), 24);
    for file in files {
        let found = diagnose(HostLanguage::Cpp, &crate::testing::read(&file), "");
        assert_eq!(
            found.is_empty(),
            file.to_string_lossy().ends_with(".ok.cu"),
            "{file:?}: {found:?}"
        );
    }
}

#[test]
fn an_edit_reads_only_the_statement_that_it_changes() {
    let runs = Arc::new(std::sync::atomic::AtomicUsize::new(0));
    let counter = runs.clone();
    let mut workspace = Workspace::with_listener(Some(Box::new(move |event| {
        if let salsa::EventKind::WillExecute { database_key } = event.kind {
            let is_reading = format!("{database_key:?}").starts_with("reading");
            counter.fetch_add(is_reading.into(), std::sync::atomic::Ordering::Relaxed);
        }
    })));
    let text: String =
        (0..10).map(|n| format!("asm(\"mov.u32 %0, {n};\" : \"=r\"(x));\n")).collect();
    let file = workspace.open(&text, ItemKind::Host(HostLanguage::Cpp));
    let check = |workspace: &Workspace| {
        let snapshot = workspace.snapshot();
        diagnostics(snapshot.db(), snapshot.document(file).items()[0].item);
        runs.swap(0, std::sync::atomic::Ordering::Relaxed)
    };
    assert_eq!(check(&workspace), 10);
    workspace.edit(file, super::mapped::span(17, 17), "7");
    assert_eq!(check(&workspace), 1);
}

proptest! {
    #![proptest_config(crate::testing::seeded(400))]

    /// Half-typed and damaged files give findings whose ranges lie in the file.
    #[test]
    fn any_damage_is_survived(
        which in 0..fixtures::all().len(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..12usize, "[\"'%$(){}:;,#\\\\\né0R=]{0,2}"), 1..6),
    ) {
        let (language, mut text) = fixtures::all().swap_remove(which);
        for (at, removed, inserted) in edits {
            let start = text.floor_char_boundary(at.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + removed), &inserted);
        }
        for diagnostic in diagnose(language, &text, "") {
            prop_assert!(text.get(std::ops::Range::<usize>::from(diagnostic.range)).is_some());
        }
    }

    /// A scan takes statements over from the one before it, and that must not show.
    #[test]
    fn an_edited_file_has_the_statements_of_a_fresh_one(
        which in 0..fixtures::all().len(),
        edits in prop::collection::vec(
            (any::<prop::sample::Index>(), 0..4usize, r#"["(){};x\n]?|/\*|\n#if 0\n|\n#define x\n"#),
            1..6,
        ),
    ) {
        let (language, mut text) = fixtures::all().swap_remove(which);
        let found = |workspace: &Workspace, file| {
            let snapshot = workspace.snapshot();
            format!("{:?}", statements(snapshot.db(), snapshot.document(file).items()[0].item))
        };
        let mut workspace = Workspace::default();
        let edited = workspace.open(&text, ItemKind::Host(language));
        found(&workspace, edited);
        for (at, removed, inserted) in edits {
            let start = text.floor_char_boundary(at.index(text.len() + 1));
            let end = text.floor_char_boundary(start + removed);
            text.replace_range(start..end, &inserted);
            workspace.edit(edited, super::mapped::span(start, end), &inserted);
            let fresh = workspace.open(&text, ItemKind::Host(language));
            prop_assert_eq!(found(&workspace, edited), found(&workspace, fresh));
        }
    }
}
