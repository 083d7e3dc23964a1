//! What must hold for every feature together, and on real code.

use ptxls_syntax::ptx::Statement;
use ptxls_syntax::{Node, SyntaxKind as K, TextRange, TextSize, Token};
use rayon::prelude::*;

use super::names::Names;
use super::referent::Referent;
use crate::ide::testing::Fixture;
use crate::ide::{Cursor, ItemInFile};
use crate::model::diagnostic::Severity;
use crate::testing::{corpus, files_under, read};

/// A kernel around `body`, which may use a few registers, and the module's names above it.
pub(super) fn kernel(body: &str) -> Fixture {
    Fixture::new(&format!(
        ".version 8.0\n.target sm_80\n.address_size 64\n\
         .global .u32 counter;\n.shared .align 4 .b8 tile[256];\n\
         .func (.param .b32 result) _Z5twicei(.param .b32 value) {{ ret; }}\n\
         .entry k(.param .u64 data)\n{{\n\
         .reg .pred %p<2>;\n.reg .b32 %r<3>;\n.reg .u64 %rd<2>;\n.reg .f32 sum;\n{body}\n}}\n"
    ))
}

#[test]
fn every_feature_answers_while_a_module_is_typed() {
    let text = ".version 8.0\n.target sm_80\n.global .u64 t[2] = {1, f}; // µ\n.func (.reg .b32 r) f(.reg .b32 a);\n\
        .entry k(.param .u64 p) .maxntid 32 {\n.reg .b32 %r<4>; .reg .pred q;\nl: .branchtargets e<1>;\n\
        e0: @!q ld.shared::cta .v2.u32 {%r1, _}, [%r2+-4];\n{ call (%r1), f, (0f3F800000); }\n\
        lop3.b32 %r1, 1, %tid.x, 3, 0x1ff; add.half $r1, s[$o+=4];\n}\n.section .d { .b8 e0 }";
    let ends: Vec<_> = text.char_indices().map(|(end, _)| end).collect();
    let answer = |&end: &usize| {
        let fixtures =
            ["", &text[end..]].map(|rest| Fixture::new(&format!("{}<CURSOR>{rest}", &text[..end])));
        let answers = fixtures.iter().map(|fixture| {
            let (cursor, whole) = (fixture.cursor(), fixture.whole());
            let mut ranges: Vec<_> =
                super::completions(cursor).iter().map(|own| own.range).collect();
            ranges.extend(super::hover(cursor).map(|own| own.range));
            ranges.extend(
                super::definition(cursor)
                    .iter()
                    .chain(&super::references(cursor, true))
                    .map(|own| own.range),
            );
            ranges.extend(
                super::rename(cursor, "other")
                    .iter()
                    .flatten()
                    .chain(&super::format(cursor.item, Default::default()))
                    .map(|own| own.range),
            );
            ranges.extend(
                super::incoming_calls(cursor)
                    .into_iter()
                    .chain(super::outgoing_calls(cursor))
                    .flat_map(|own| own.sites),
            );
            ranges.extend(super::folding_ranges(cursor.item));
            let tokens = crate::ide::semantic_tokens(&fixture.snapshot, fixture.file, whole);
            assert!(
                tokens.is_sorted_by(|a, b| a.range.end() <= b.range.start()),
                "{}",
                fixture.text()
            );
            assert!(ranges.iter().all(|range| whole.contains_range(*range)), "{}", fixture.text());
            ranges.len() + usize::from(super::signature_help(cursor).is_some())
        });
        answers.sum::<usize>()
    };
    assert!(ends.par_iter().map(answer).sum::<usize>() > ends.len());
}

/// Every few of the corpus's smaller files that have no errors.
fn samples(check: impl Fn(&Fixture) -> Vec<String> + Sync) {
    let corpus = corpus();
    let texts = files_under(&corpus.join("ptx"), "ptx").into_iter().map(|file| read(&file));
    let texts: Vec<_> =
        texts.filter(|text| text.len() < 12_000 && !text.contains("//- ")).step_by(2).collect();
    let check =
        |text: &String| Some(Fixture::new(text)).filter(is_valid).map(|fixture| check(&fixture));
    let faults: Vec<_> = texts.par_iter().filter_map(check).collect();
    assert!(faults.len() > 100);
    assert_eq!(faults.concat(), [""; 0]);
}

fn items(fixture: &Fixture) -> impl Iterator<Item = ItemInFile<'_>> {
    ItemInFile::all(&fixture.snapshot, fixture.file, None).filter(crate::ide::is_ptx)
}

fn is_valid(fixture: &Fixture) -> bool {
    let mut diagnostics =
        items(fixture).flat_map(|item| crate::checks::diagnostics(item.db, item.id()));
    diagnostics.all(|diagnostic| diagnostic.severity != Severity::Error)
}

/// The modifiers and the names of the last instruction with each mnemonic.
fn words<'t>(node: Node<'t>, found: &mut rustc_hash::FxHashMap<String, Vec<Token<'t>>>) {
    match Statement::from_node(node) {
        Statement::Instruction(instruction) => {
            let names = node
                .tokens()
                .filter(|token| token.kind == K::Name && token.start != instruction.opcode().start);
            let names = names.filter(|name| {
                !matches!(name.text, "_" | "WARP_SZ") && !name.text.starts_with("_rt_")
            });
            found.insert(
                instruction.mnemonic().into(),
                instruction.modifiers().chain(names).collect(),
            );
        }
        _ => node.child_nodes().for_each(|child| words(child, found)),
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn completion_offers_what_real_code_has() {
    samples(|fixture| {
        let mut faults = Vec::new();
        for item in items(fixture) {
            let tree = ptxls_syntax::ptx::parse(item.text());
            let mut found = Default::default();
            words(tree.root(), &mut found);
            for (mnemonic, word) in found
                .iter()
                .flat_map(|(mnemonic, words)| words.iter().map(move |word| (mnemonic, word)))
            {
                let offered = super::completions(Cursor { item, offset: word.range().end() });
                if !offered.iter().any(|placed| placed.label == word.text)
                    && !word.text.ends_with(".w")
                {
                    faults.push(format!("{mnemonic}: {}", word.text));
                }
            }
        }
        faults
    });
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn renaming_leaves_real_code_valid() {
    samples(|fixture| {
        let rename = |item: ItemInFile, offset: TextSize| {
            let renamed = fixture.apply(super::rename(Cursor { item, offset }, "renamed_").ok()?);
            (!is_valid(&Fixture::new(&renamed))).then_some(renamed)
        };
        let faults = items(fixture).flat_map(|item| {
            let mut uses = Names::of(item).uses_in(TextRange::up_to(item.placed.range.len()));
            let step = uses.len() / 5 + 1;
            uses.retain(|own| !matches!(own.referent, Referent::Special(_)));
            uses.into_iter().step_by(step).filter_map(move |own| rename(item, own.range.start()))
        });
        faults.collect()
    });
}
