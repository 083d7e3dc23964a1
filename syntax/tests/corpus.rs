//! Every corpus file round-trips, and none that NVIDIA's tools wrote or accept has a syntax error.

use std::fs;
use std::path::{Path, PathBuf};

use ptxls_syntax::sass::{Line, OperandKind};
use ptxls_syntax::{ItemKind, Language, parse, sass, scan};

fn files_under(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() { files_under(&path, files) } else { files.push(path) }
    }
}

fn expected_language(path: &Path) -> Option<Language> {
    match path.extension()?.to_str()? {
        "ptx" | "ptxplus" => Some(Language::Ptx),
        "sass" | "nvdisasm" | "cuasm" | "dsass" | "txt" => Some(Language::Sass),
        "elf" => Some(Language::Elf),
        _ => None,
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn corpus_round_trips_without_errors() {
    let corpus = PathBuf::from(std::env::var_os("PTXLS_CORPUS").unwrap());
    let verdicts = fs::read_to_string(corpus.join("ptx/VERDICTS.tsv")).unwrap();
    let refused: Vec<PathBuf> = verdicts
        .lines()
        .filter(|row| row.contains("\treject"))
        .map(|row| corpus.join("ptx").join(row.split('\t').next().unwrap()))
        .collect();
    let mut files = Vec::new();
    files_under(&corpus, &mut files);
    let mut faults = Vec::new();
    for path in &files {
        let text = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
        let expected = expected_language(path).filter(|_| !refused.contains(path));
        let mut fault = |offset: usize, what: &str| {
            faults.push(format!(
                "{}:{}: {what}",
                path.display(),
                text[..offset].matches('\n').count() + 1
            ));
        };
        let (mut rebuilt, mut languages) = (String::new(), Vec::new());
        for (kind, range) in scan::items(&text, ItemKind::Text) {
            let tree = parse(kind.language(), &text[range.clone()]);
            rebuilt += &tree.root().text();
            languages.push(kind.language());
            for error in tree.errors().iter().filter(|_| expected.is_some()) {
                fault(range.start + usize::from(error.range.start()), &error.message);
            }
            // maxas's sources hold macros in place of operands.
            if kind.language() == Language::Sass
                && expected.is_some()
                && !path.ends_with("sgemm_pre_64.sass")
            {
                for line in sass::lines(&tree) {
                    let Line::Instruction(instruction) = line else { continue };
                    if instruction.operands.iter().any(|operand| operand.kind == OperandKind::Other)
                    {
                        fault(
                            range.start + usize::from(instruction.code_range.start()),
                            &instruction.code(&text[range.clone()]),
                        );
                    }
                }
            }
        }
        assert!(rebuilt == text, "{} does not round-trip", path.display());
        if expected.is_some_and(|language| !languages.contains(&language)) {
            fault(0, &format!("read as {:?}", languages[0]));
        }
    }
    assert!(files.len() > 800, "only {} files", files.len());
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults[..faults.len().min(40)].join("\n")
    );
    println!("{} files round-trip", files.len());
}
