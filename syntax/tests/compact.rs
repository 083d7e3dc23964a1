//! A compact tree shows the same instructions as the full one.

use std::path::Path;

use ptxls_syntax::Tree;
use ptxls_syntax::ptx::{self, Statement};

fn describe<'t>(statements: impl Iterator<Item = Statement<'t>>, lines: &mut Vec<String>) {
    for statement in statements {
        match statement {
            Statement::Function(function) => {
                function.body.into_iter().for_each(|body| describe(body.statements(), lines))
            }
            Statement::Block(block) => describe(block.statements(), lines),
            Statement::Instruction(instruction) => {
                lines.push(format!("{instruction:?} {:?}", instruction.mnemonic_range()))
            }
            other => lines.push(format!("{:?}", std::mem::discriminant(&other))),
        }
    }
}

/// Returns whether the compact tree has fewer tokens.
fn compare(text: &str) -> bool {
    let view = |tree: &Tree| {
        let mut lines = vec![tree.root().text(), format!("{:?}", tree.errors())];
        describe(ptx::statements(tree), &mut lines);
        lines
    };
    let (full, compact) = (ptx::parse(text), ptx::parse_compactly(text));
    assert!(view(&full) == view(&compact), "{text}");
    compact.root().tokens().count() < full.root().tokens().count()
}

#[test]
fn every_change_of_one_character_is_read_alike() {
    let text = ".entry k() {\n.loc 1 2 3\n@!%p1.ne ld.shared::cta.v2.u32 {%r1, _}, [$a+-0x1f];\nl: setp.eq p|q, 0f3F800000, -12;\n\
        mov.f64 d, 0d3FF0000000000000 ; a.b {c}; e 1; ret;\n}";
    assert!(compare(text) && compare(&text.replace(".loc", "?")));
    for at in 0..text.len() {
        for other in " \n.:;,%$_-+|=!@[]{}(/0xU9eµ".split("") {
            compare(&format!("{}{other}{}", &text[..at], &text[at..]));
            compare(&format!("{}{other}{}", &text[..at], &text[at + 1..]));
        }
    }
}

fn compare_under(path: &Path) -> usize {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| compare_under(&entry.unwrap().path())).sum(),
        Err(_) if path.extension().is_some_and(|own| own == "ptx" || own == "ptxplus") => {
            usize::from(compare(&String::from_utf8_lossy(&std::fs::read(path).unwrap())))
        }
        Err(_) => 0,
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn the_corpus_is_read_alike() {
    let corpus = std::env::var_os("PTXLS_CORPUS").unwrap();
    assert!(compare_under(corpus.as_ref()) > 400);
}
