//! What must hold for whole listings of the corpus.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ptxls_syntax::sass::{self, Line};

use super::{assert_no_errors, translate_module};
use crate::isa::sass::{Opcode, explain_modifier};
use crate::testing::{corpus, files_under, read};

fn listings(folder: &Path) -> Vec<PathBuf> {
    let all = ["sass", "nvdisasm", "cuasm", "dsass"].iter().flat_map(|it| files_under(folder, it));
    // These are sources for an assembler's preprocessor, with names for registers.
    all.filter(|path| !path.parent().unwrap().ends_with("maxas")).collect()
}

/// Checks each translation, and gives the share of instructions that are untranslated.
fn untranslated_share(folder: &Path) -> f64 {
    let (mut untranslated, mut instructions) = (0, 0);
    for path in listings(folder) {
        let elf = Some(path.with_extension("elf"))
            .filter(|it| it.exists() && path.extension().unwrap() == "sass");
        let translation = translate_module(&read(&path), elf.map(|it| read(&it)).as_deref(), None);
        println!("{}: {} untranslated", path.display(), translation.untranslated);
        assert_no_errors(&translation.text);
        // That file ends in a table of statistics, whose rows quote instructions.
        assert_eq!(translation.unread > 0, path.ends_with("maxas-all-annotated.sass"), "{path:?}");
        untranslated += translation.untranslated;
        instructions += translation.line_map.iter().map(|(_, lines)| lines.len()).sum::<usize>();
    }
    untranslated as f64 / instructions as f64
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn nothing_generated_is_untranslated() {
    let corpus = corpus();
    assert_eq!(untranslated_share(&corpus.join("generated")), 0.0);
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn nothing_public_is_untranslated() {
    let corpus = corpus();
    assert_eq!(untranslated_share(&corpus.join("sass-public")), 0.0);
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn every_opcode_and_modifier_has_an_explanation() {
    let corpus = corpus();
    let mut missing = BTreeSet::new();
    for path in
        ["generated", "sass-public"].iter().flat_map(|folder| listings(&corpus.join(folder)))
    {
        let tree = sass::parse(&read(&path));
        for line in sass::lines(&tree) {
            let Line::Instruction(instruction) = line else { continue };
            if instruction.is_doubtful {
                continue;
            }
            let name = instruction.opcode();
            missing.extend(
                (!name.is_empty() && Opcode::named(name).is_none()).then(|| name.to_owned()),
            );
            let unexplained =
                instruction.modifiers().filter(|it| explain_modifier(name, it).is_none());
            missing.extend(unexplained.map(|modifier| format!("{name}.{modifier}")));
        }
    }
    assert!(missing.is_empty(), "{missing:?}");
}
