//! Holds the source to the design: each layer imports only those before it, and no files import each other in a circle.

mod imports;

use std::collections::BTreeSet;
use std::path::Path;

use imports::{Imports, Module};

/// Layers that share a row may not import each other.
const LAYERS: &[&[&str]] = &[
    &["isa"],
    &["model"],
    &["ir"],
    &["analysis"],
    &["checks", "print", "diff"],
    &["embed"],
    &["ide"],
    &["host"],
    &["server"],
    &["cli", "internals"],
];

fn imports_of(folder: &str) -> Imports {
    let imports = imports::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    assert!(
        imports.values().any(|imported| !imported.is_empty()),
        "no imports were found in {folder}"
    );
    imports
}

fn rank(module: &Module) -> usize {
    let position = LAYERS.iter().position(|row| row.contains(&module[0].as_str()));
    position.unwrap_or_else(|| panic!("`{}` is in no layer", module[0]))
}

#[test]
fn each_layer_imports_only_those_before_it() {
    let imports = imports_of("src");
    let edges =
        imports.iter().flat_map(|(from, imported)| imported.iter().map(move |to| (from, to)));
    let wrong: Vec<_> = edges
        .filter(|(from, to)| !from.is_empty() && from[0] != to[0] && rank(from) <= rank(to))
        .map(|(from, to)| format!("{} imports {}", from.join("/"), to.join("/")))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// The shortest way along the imports from a module back to itself.
fn circle_through(imports: &Imports, start: &Module) -> Option<Vec<String>> {
    let (mut ways, mut seen) = (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(way) = ways.pop_front() {
        for next in &imports[way[way.len() - 1]] {
            if next == start {
                return Some(way.iter().map(|module| module.join("/")).collect());
            }
            if seen.insert(next) {
                ways.push_back([&way[..], &[next]].concat());
            }
        }
    }
    None
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    for imports in ["src", "syntax/src"].map(imports_of) {
        let circles = imports.keys().filter_map(|module| circle_through(&imports, module));
        let circles: Vec<_> = circles.map(|circle| circle.join(" -> ")).collect();
        assert!(circles.is_empty(), "{circles:#?}");
    }
}

#[test]
fn a_circle_is_found_behind_a_re_export() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("lib.rs", "mod a; mod b; pub use a::*;"),
        ("a.rs", "use crate::b; pub struct A; fn f() { b::g() }"),
        ("b.rs", "use super::A; pub fn g() {}"),
    ];
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    assert_eq!(
        circle_through(&imports::read(folder.path()), &vec!["a".to_owned()]).unwrap(),
        ["a", "b"]
    );
}
