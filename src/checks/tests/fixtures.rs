//! Code with its diagnostics and their fixes written under it, in `fixtures/` and in the manual.
//! `UPDATE_EXPECT=1` rewrites those lines.

use std::path::{Path, PathBuf};

use expect_test::expect_file;
use line_index::LineIndex;
use ptxls_syntax::{TextRange, TextSize};

use super::diagnose;
use crate::model::diagnostic::{Code, Diagnostic, Edit, Fix};
use crate::testing::{files_under, read};

/// Parts the modules of one fixture.
const SEPARATOR: &str = "// ---\n";

/// What an example in the manual stands in, unless it has a `.version`.
const OPENING: &str = ".version 8.0\n.target sm_80\n.address_size 64\n.entry example() {\n\
    .reg .pred %p<4>; .reg .b32 %r<8>; .reg .b64 %rd<8>; .reg .f32 %f<8>;\n";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files() -> Vec<PathBuf> {
    files_under(&root().join("src/checks/tests/fixtures"), "ptx")
}

/// The modules of the fixtures that ptxas is a judge of, without their annotations.
pub(super) fn plain_modules() -> Vec<String> {
    let texts = files().into_iter().map(|file| without_annotations(&read(&file)));
    let modules =
        texts.flat_map(|text| text.split(SEPARATOR).map(String::from).collect::<Vec<_>>());
    modules.filter(|module| config_of(module).is_empty() && !module.contains("+\n")).collect()
}

pub fn without_annotations(text: &str) -> String {
    let is_annotation = |line: &&str| {
        let comment = line.strip_prefix("//").map(str::trim_start);
        comment.is_some_and(|comment| comment.starts_with(['^', '<', '=']))
    };
    text.split_inclusive('\n').filter(|line| !is_annotation(line)).collect()
}

fn config_of(module: &str) -> String {
    module
        .lines()
        .filter_map(|line| Some(format!("{}\n", line.strip_prefix("// ptxls.toml: ")?)))
        .collect()
}

fn annotate(module: &str) -> String {
    annotate_with(module, diagnose)
}

/// `diagnose` takes a text and its `ptxls.toml`.
pub fn annotate_with(module: &str, diagnose: impl Fn(&str, &str) -> Vec<Diagnostic>) -> String {
    let (config, index) = (config_of(module), LineIndex::new(module));
    let diagnostics = diagnose(module, &config);
    let unshown_lines =
        if module.starts_with(OPENING) { OPENING.lines().count() as u32 } else { 0 };
    let mut annotated = String::new();
    for (line, number) in module.split_inclusive('\n').zip(0..) {
        annotated += line;
        for diagnostic in &diagnostics {
            let start = index.line_col(diagnostic.range.start());
            if start.line != number {
                continue;
            }
            let column = start.col as usize;
            let width = usize::from(diagnostic.range.len()).min(line.len() - 1 - column).max(1);
            let marker = match column.checked_sub(2) {
                Some(indent) => " ".repeat(indent) + &"^".repeat(width),
                None => "<-".into(),
            };
            let Diagnostic { severity, code, message, .. } = diagnostic;
            let shown = diagnostic.message_with(|it| {
                Some(format!("line {}", index.line_col(it.start()).line + 1 - unshown_lines))
            });
            annotated += &format!("//{marker} {}[{}]: {shown}\n", severity.name(), code.name());
            for fix in &diagnostic.fixes {
                let fixed = apply(module, fix);
                let is_same = |other: &&Diagnostic| other.message == *message;
                let count = |all: &[Diagnostic]| all.iter().filter(is_same).count();
                assert!(
                    count(&diagnose(&fixed, &config)) < count(&diagnostics),
                    "{} leaves: {message}",
                    fix.title
                );
                let changed = fixed.lines().filter(|line| module.lines().all(|old| old != *line));
                let changed: Vec<_> = changed.map(str::trim).collect();
                annotated += &format!("//  = {}: {}\n", fix.title, changed.join(" "));
            }
        }
    }
    annotated
}

pub fn apply(module: &str, fix: &Fix) -> String {
    let locate = |edit: &Edit| match edit {
        Edit::Replace(range, text) => (*range, text.clone()),
        Edit::Rename { old, new } => {
            (TextRange::up_to(TextSize::of(module)), module.replace(old, new))
        }
        Edit::Header { directive, value } => {
            let start = module.find(directive).unwrap() + directive.len() + 1;
            let length = module[start..].find([',', '\n']).unwrap();
            (
                TextRange::at(TextSize::new(start as u32), TextSize::new(length as u32)),
                value.clone(),
            )
        }
    };
    let mut edits: Vec<_> = fix.edits.iter().map(locate).collect();
    edits.sort_by_key(|(range, _)| range.start());
    let mut fixed = module.to_owned();
    for (range, text) in edits.into_iter().rev() {
        fixed.replace_range(std::ops::Range::<usize>::from(range), &text);
    }
    fixed
}

#[test]
fn fixtures_show_their_diagnostics_and_fixes() {
    for file in files() {
        let modules: Vec<_> =
            without_annotations(&read(&file)).split(SEPARATOR).map(annotate).collect();
        expect_file![file].assert_eq(&modules.join(SEPARATOR));
    }
}

fn annotate_example(example: &str) -> String {
    let example = without_annotations(example);
    if example.contains(".version") {
        return annotate(&example);
    }
    let annotated = annotate(&format!("{OPENING}{example}}}\n"));
    annotated
        .strip_prefix(OPENING)
        .and_then(|rest| rest.strip_suffix("}\n"))
        .expect(&annotated)
        .to_owned()
}

/// An example is a `ptx` block, or a `text` block for input that takes no comments.
#[test]
fn the_manual_has_a_true_example_of_every_code() {
    let path = root().join("docs/diagnostics.md");
    let mut shown = Vec::new();
    let mut page = String::new();
    for section in read(&path).split_inclusive("\n### ") {
        let heading = section.lines().next().unwrap_or_default();
        let code = Code::all().find(|code| code.name() == heading);
        for piece in section.split_inclusive("```") {
            let block = |tag: &str| piece.strip_prefix(tag)?.strip_suffix("```");
            if let Some(example) = block("ptx\n") {
                let annotated = annotate_example(example);
                shown.extend(code.filter(|code| annotated.contains(&format!("[{}]", code.name()))));
                page += &format!("ptx\n{annotated}```");
                continue;
            }
            let found = block("text\n").map(|example| diagnose(example, "")).unwrap_or_default();
            shown.extend(code.filter(|code| found.iter().any(|other| other.code == *code)));
            page += piece;
        }
    }
    expect_file![path].assert_eq(&page);
    let missing: Vec<_> =
        Code::all().filter(|code| !shown.contains(code) && !code.is_for_asm()).collect();
    assert_eq!(missing, []);
}
