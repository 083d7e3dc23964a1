//! Host files with their findings and fixes written under them, in `fixtures/` and in the manual.
//! `UPDATE_EXPECT=1` rewrites those lines.

use std::path::{Path, PathBuf};

use expect_test::expect_file;
use ptxls_syntax::scan::HostLanguage;

use super::diagnose;
use crate::checks::tests::fixtures::{annotate_with, without_annotations};
use crate::model::diagnostic::Code;
use crate::testing::{files_under, read};

/// Parts the files of one fixture.
const SEPARATOR: &str = "---\n";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files() -> impl Iterator<Item = (HostLanguage, PathBuf)> {
    let folder = root().join("src/embed/tests/fixtures");
    // The Python is not named so, since it is no program that a linter should judge.
    [(HostLanguage::Cpp, "cu"), (HostLanguage::Python, "python")].into_iter().flat_map(
        move |(language, it)| {
            files_under(&folder, it).into_iter().map(move |path| (language, path))
        },
    )
}

pub(super) fn all() -> Vec<(HostLanguage, String)> {
    let parts = |(language, path): (_, PathBuf)| -> Vec<_> {
        without_annotations(&read(&path))
            .split(SEPARATOR)
            .map(|it| (language, it.to_owned()))
            .collect()
    };
    files().flat_map(parts).collect()
}

fn annotate(language: HostLanguage, text: &str) -> String {
    annotate_with(&without_annotations(text), |text, config| diagnose(language, text, config))
}

#[test]
fn fixtures_show_their_findings_and_fixes() {
    for (language, file) in files() {
        let parts: Vec<_> = read(&file).split(SEPARATOR).map(|it| annotate(language, it)).collect();
        expect_file![file].assert_eq(&parts.join(SEPARATOR));
    }
}

#[test]
fn the_manual_has_a_true_example_of_every_code() {
    let path = root().join("docs/inline-ptx.md");
    let annotated =
        |piece: &str| match piece.strip_prefix("cuda\n").and_then(|it| it.strip_suffix("```")) {
            Some(example) => format!("cuda\n{}```", annotate(HostLanguage::Cpp, example)),
            None => piece.to_owned(),
        };
    let page: String = read(&path).split_inclusive("```").map(annotated).collect();
    expect_file![path].assert_eq(&page);
    let is_missing =
        |code: &Code| code.is_for_asm() && !page.contains(&format!("[{}]", code.name()));
    assert_eq!(Code::all().filter(is_missing).collect::<Vec<_>>(), []);
}
