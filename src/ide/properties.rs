//! Seeded properties: edits give what a fresh file gives, and no request panics anywhere.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use ptxls_syntax::{ItemKind, TextRange, TextSize};

use super::diagnostics::Findings;
use super::{Cursor, InlayHintKinds};
use crate::ide::addresses::tests::{AMPERE, TESLA};
use crate::model::{FileId, Snapshot, Workspace};
use crate::print::Form;
use crate::testing::seeded;
use crate::{ide, internals};

const MODULE: &str = ".version 8.0\n.target sm_80\n.address_size 64\n// µs 🚀\n.global .u32 total = {1};
.func (.param .b32 r) twice(.param .b32 x)\n{\n.reg .b32 %r<2>;\nld.param.b32 %r0, [x];\nst.param.b32 [r], %r0;\nret;\n}
.visible .entry k(.param .u64 out)\n{\n.reg .b64 %rd<3>;\n.reg .pred %p;\n.shared .b8 tile[8];\n.loc 1 2 3
top:\nmov.u64 %rd1, tile;\n@%p st.u32 [%rd1+8], 0f3F800000;\n{ .param .b32 a; call (a), twice, (a); }\nbra top;\n}\n.file 1 \"é.cu\"\n";

/// What starts or ends an item, a comment or a string, and characters of every width.
const PIECES: &[&str] = &[
    "",
    "\n",
    "\r\n",
    "}",
    "{",
    "}\n",
    ";",
    "/*",
    "*/",
    "//",
    "\"",
    "é",
    "€",
    "🚀",
    "\0",
    "#if 0\\\n",
    "<",
    ".entry e()\n{\n",
    ".func f();\n",
    ".global .b8 g;\n",
    ".version 1.4+\n",
    ".target sm_90\n",
    "code for sm_52\n",
    "Function : g\n",
    "/*0000*/ EXIT ;\n",
    "Fatbin ptx code:\n",
    "Fatbin elf code:\n",
    ".section .symtab\n",
    ".nv.constant3\n",
    ".section .text.f,\"ax\",@progbits\n",
    "64bit elf: sm=80\n",
    ".section .nv_debug_ptx_txt\n",
    "architecture {sm_10}\n",
];

fn dump(fixture: &str) -> String {
    let [sass, ptx, elf] = fixture.split("//- ").collect::<Vec<_>>()[..] else { unreachable!() };
    format!(
        "Fatbin elf code:\n================\n{}\n{sass}\nFatbin ptx code:\n================\n{}",
        &elf[4..],
        &ptx[4..]
    )
}

fn texts() -> Vec<String> {
    vec![MODULE.to_owned(), dump(AMPERE), dump(TESLA), String::new()]
}

/// Each edit's place, the bytes that it removes, and what it inserts.
fn edits() -> impl Strategy<Value = Vec<(Index, usize, &'static str)>> {
    prop::collection::vec(
        (any::<Index>(), prop_oneof![3 => 0..3usize, 1 => 0..300usize], select(PIECES)),
        1..6,
    )
}

fn edited(text: &mut String, (place, length, piece): (Index, usize, &str)) -> TextRange {
    let start = text.floor_char_boundary(place.index(text.len() + 1));
    let end = text.floor_char_boundary(start + length);
    text.replace_range(start..end, piece);
    TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32))
}

/// Every answer as text. The diagnostics come through `findings`, as the server's do.
fn answers(
    snapshot: &Snapshot,
    file: FileId,
    findings: &mut Findings,
    offsets: &[usize],
) -> String {
    let (db, document) = (snapshot.db(), snapshot.document(file));
    let whole = TextRange::up_to(document.end());
    findings.update(snapshot, &findings.stale_items(snapshot, file));
    let mut text = document.text(db);
    for placed in document.items() {
        let image = document.images().iter().position(|&image| image == placed.item.image(db));
        writeln!(
            text,
            "{:?}",
            (
                placed.kind,
                placed.range,
                placed.first_line,
                image,
                crate::checks::diagnostics(db, placed.item)
            )
        )
        .unwrap();
    }
    let report = findings
        .report(snapshot, file)
        .diagnostics
        .into_iter()
        .map(|(placed, found)| placed.absolute(found.range));
    let translation = ide::translation::translate(snapshot, file, None, Form::PtxPlus);
    let hints = ide::inlay_hints(snapshot, file, whole, InlayHintKinds::default());
    writeln!(
        text,
        "{:?}",
        (
            report.collect::<Vec<_>>(),
            translation,
            hints,
            ide::outline(snapshot, file),
            ide::semantic_tokens(snapshot, file, whole)
        )
    )
    .unwrap();
    for &offset in offsets {
        let cursor = Cursor::new(snapshot, file, TextSize::new(offset as u32));
        writeln!(
            text,
            "{:?}",
            (
                ide::hover(cursor),
                ide::definition(cursor),
                ide::references(cursor, true),
                ide::completions(cursor)
            )
        )
        .unwrap();
    }
    text
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn after_edits_every_answer_equals_a_fresh_files(mut text in select(texts()), edits in edits(), places in any::<[Index; 3]>()) {
        let (mut workspace, mut findings) = (Workspace::default(), Findings::default());
        let file = workspace.open(&text, ItemKind::PtxDeclarations);
        answers(&workspace.snapshot(), file, &mut findings, &[]);
        for edit in edits {
            workspace.edit(file, edited(&mut text, edit), edit.2);
            let offsets = places.map(|place| text.floor_char_boundary(place.index(text.len() + 1)));
            let mut fresh = Workspace::default();
            let fresh_file = fresh.open(&text, ItemKind::PtxDeclarations);
            let expected = answers(&fresh.snapshot(), fresh_file, &mut Findings::default(), &offsets);
            prop_assert_eq!(answers(&workspace.snapshot(), file, &mut findings, &offsets), expected);
        }
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn no_request_panics_at_any_offset_of_a_broken_file(mut text in select(texts()), edits in edits()) {
        edits.into_iter().for_each(|edit| _ = edited(&mut text, edit));
        request_everything(&text);
    }
}

#[test]
fn no_request_panics_at_any_offset() {
    texts().iter().for_each(|text| request_everything(text));
}

fn request_everything(text: &str) {
    internals::features(
        text,
        &(0..=text.len()).filter(|&offset| text.is_char_boundary(offset)).collect::<Vec<_>>(),
    );
}
