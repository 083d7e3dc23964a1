//! Each verdict on a few lines, and what must never count as the same.

mod seeded;

use ptxls_syntax::ItemKind;

use super::Verdict::{self, Changed, Identical, Renamed, Rescheduled};
use super::{Build, Change, Comparison, Note, compare};
use crate::model::Workspace;

/// Compares the first functions of two listings.
fn compare_texts(old: &str, new: &str) -> Comparison {
    let mut workspace = Workspace::default();
    let files = [old, new].map(|text| workspace.open(text, ItemKind::SassFunction));
    let snapshot = workspace.snapshot();
    let [old, new] = files.map(|file| {
        let mut items = snapshot.document(file).items().iter();
        Build::new(snapshot.db(), items.find(|it| it.kind == ItemKind::SassFunction).unwrap().item)
    });
    compare(&old, &new)
}

/// A kernel of these instructions, which semicolons part.
fn kernel(code: &str) -> String {
    let line = |(index, text): (usize, &str)| format!("/*{:04x}*/ {} ;\n", 16 * index, text.trim());
    let lines: String = code.split(';').enumerate().map(line).collect();
    format!("code for sm_80\nFunction : k\n{lines}")
}

#[track_caller]
fn check(old: &str, new: &str, expected: Verdict) {
    assert_eq!(compare_texts(&kernel(old), &kernel(new)).verdict, expected);
    assert_eq!(compare_texts(&kernel(new), &kernel(old)).verdict, expected, "backwards");
}

#[test]
fn each_value_may_get_another_register() {
    let old = "S2R R0, SR_TID.X; IADD3 R0, R0, 0x1, RZ; STS [R0], R0; EXIT";
    check(old, old, Identical);
    check(old, "S2R R5, SR_TID.X; IADD3 R7, R5, 0x1, RZ; STS [R7], R7; EXIT", Renamed);
    check(old, "S2R R5, SR_TID.X; IADD3 R7, R5, 0x1, RZ; STS [R7], R5; EXIT", Changed);
}

#[test]
fn the_unnamed_half_of_a_pair_counts() {
    let code = |high| format!("MOV R2, 0x8; MOV {high}, 0x1; STG.E [R2.64], RZ; EXIT");
    check(&code("R3"), &code("R4"), Changed);
}

#[test]
fn a_guarded_write_keeps_the_old_value() {
    let code = |first| {
        format!(
            "S2R {first}, SR_TID.X; ISETP.EQ.AND P0, PT, RZ, c[0x0][0x160], PT; @P0 MOV R2, 0x1; STS [RZ], R2; EXIT"
        )
    };
    check(&code("R2"), &code("R3"), Changed);
    let both = |it| {
        format!(
            "S2R R2, SR_TID.X; ISETP.EQ.AND P0, PT, R2, RZ, PT; @P0 MOV {it}, 0x1; @!P0 MOV {it}, 0x2; STS [RZ], {it}; EXIT"
        )
    };
    check(&both("R2"), &both("R3"), Renamed);
}

#[test]
fn values_are_followed_round_loops() {
    let code = |a: &str, b: &str, stored: &str| {
        format!(
            "MOV {a}, RZ; MOV {b}, RZ; IADD3 {a}, {a}, 0x1, RZ; IADD3 {b}, {b}, 0x2, RZ; ISETP.LT.AND P0, PT, {a}, 0x9, PT; @P0 BRA 0x20; STS [RZ], {stored}; EXIT"
        )
    };
    check(&code("R2", "R3", "R3"), &code("R6", "R4", "R4"), Renamed);
    check(&code("R2", "R3", "R3"), &code("R6", "R4", "R6"), Changed);
    check(
        &code("R2", "R3", "R3"),
        &code("R2", "R3", "R3").replace("BRA 0x20", "BRA 0x30"),
        Changed,
    );
}

#[test]
fn values_are_followed_through_calls() {
    let code = |argument: &str, parameter: &str| {
        format!(
            "S2R {argument}, SR_TID.X; MOV R8, 0x30; CALL.REL.NOINC 0x40; EXIT; STS [RZ], {parameter}; MOV R9, 0x0; RET.REL.NODEC R8 0x0"
        )
    };
    check(&code("R4", "R4"), &code("R5", "R5"), Renamed);
    check(&code("R4", "R4"), &code("R4", "R5"), Changed);
}

#[test]
fn registers_that_other_code_may_use_keep_their_names() {
    let call = |it| format!("MOV {it}, 0x1; MOV R20, 0x30; CALL.ABS.NOINC `(vprintf); EXIT");
    check(&call("R4"), &call("R5"), Changed);
    let result = |it| format!("IADD3 {it}, R4, 0x1, RZ; RET.ABS.NODEC R20 0x0");
    check(&result("R4"), &result("R5"), Changed);
    check(
        "MOV R4, 0x1; MOV R4, 0x2; RET.ABS.NODEC R20 0x0",
        "MOV R4, 0x2; MOV R4, 0x1; RET.ABS.NODEC R20 0x0",
        Changed,
    );
}

#[test]
fn only_independent_instructions_may_change_places() {
    let exchanged = |first: &str, second: &str, expected| {
        let code = |a, b| {
            format!(
                "S2R R0, SR_TID.X; S2R R2, SR_TID.Y; {a}; {b}; BAR.SYNC 0x1; STS [R0], R4; STS [R2], R5; EXIT"
            )
        };
        check(&code(first, second), &code(second, first), expected)
    };
    exchanged("MOV R4, R0", "MOV R5, R2", Rescheduled);
    exchanged("MOV R4, 0x1", "MOV R5, 0x1", Rescheduled);
    exchanged("LDS R4, [R0]", "LDS R5, [R2]", Rescheduled);
    exchanged("LDS R4, [R0]", "STS [R0+0x4], R2", Rescheduled);
    exchanged("MOV R4, R0", "BAR.SYNC 0x0", Rescheduled);
    exchanged("MOV R4, R0", "MOV R5, R4", Changed);
    exchanged("MOV R4, R0", "MOV R4, R2", Changed);
    exchanged("LDS R4, [R0]", "STS [R2], R0", Changed);
    exchanged("LDS.64 R4, [R0]", "STS [R0+0x4], R2", Changed);
    exchanged("LDS R4, [R0]", "BAR.SYNC 0x0", Changed);
    exchanged("STS [R0], R2", "@P0 EXIT", Changed);
    exchanged("S2R R4, SR_LANEID", "LDS R5, [R2]", Rescheduled);
    for clock in ["SR_CLOCKLO", "SR_GLOBALTIMERHI", "SR_PM3"] {
        exchanged(&format!("S2R R4, {clock}"), "LDS R5, [R2]", Changed);
    }
}

#[test]
fn what_the_text_does_not_show_is_compared_in_the_encoding() {
    let nan = |register: &str, bits: &str| {
        let code = format!(
            "FSEL {register}, RZ, +QNAN , PT ; /* 0x{bits}ff027808 */\n/* 0x000fca0003800000 */"
        );
        kernel(&format!("HERE; STS [RZ], {register}; EXIT")).replace("HERE ;", &code)
    };
    assert_eq!(compare_texts(&nan("R2", "7fffffff"), &nan("R2", "7fc00000")).verdict, Changed);
    assert_eq!(compare_texts(&nan("R2", "7fffffff"), &nan("R3", "7fc00000")).verdict, Changed);
    assert_eq!(compare_texts(&nan("R2", "7fffffff"), &nan("R3", "7fffffff")).verdict, Renamed);
}

#[test]
fn a_listing_that_is_cut_short_is_not_the_same_as_itself() {
    check("MOV R2, 0x1; STS [RZ], R2", "MOV R2, 0x1; STS [RZ], R2", Changed);
}

#[test]
fn another_opcode_for_the_same_operation_is_told_from_another_operand() {
    let changes = |new: &str| {
        let [old, new] =
            ["MOV R2, 0x4", new].map(|it| kernel(&format!("{it}; STS [RZ], R2; EXIT")));
        compare_texts(&old, &new).rows.iter().map(|row| row.change).collect::<Vec<_>>()
    };
    assert_eq!(changes("IMAD.MOV.U32 R2, RZ, RZ, 0x4"), [Change::Respelled]);
    assert_eq!(changes("IMAD.MOV.U32 R2, RZ, RZ, 0x5"), [Change::Removed, Change::Added]);
}

#[test]
fn a_uniform_register_or_a_scaled_sum_may_be_another_spelling() {
    let changes = |old: &str, new: &str| {
        let [old, new] =
            [old, new].map(|it| kernel(&format!("S2R R0, SR_TID.X; {it}; STS [RZ], R2; EXIT")));
        compare_texts(&old, &new.replace("R0", "R6"))
            .rows
            .iter()
            .map(|row| row.change)
            .collect::<Vec<_>>()
    };
    let old = "LDC R4, c[0x0][0x160]; LEA R2, P0, R0, R4, 0x2";
    assert_eq!(
        changes(old, "ULDC UR6, c[0x0][0x160]; LEA R2, P0, R0, UR6, 0x2"),
        [Change::Respelled; 2]
    );
    assert_eq!(changes("LEA R2, R0, R0, 0x2", "IMAD R2, R0, 0x4, R0"), [Change::Respelled]);
    assert_eq!(
        changes("LEA R2, R0, R0, 0x2", "IMAD R2, R0, 0x8, R0"),
        [Change::Removed, Change::Added]
    );
    let sum = |last| format!("S2R R1, SR_TID.Y; {last}");
    assert_eq!(
        changes(&sum("LEA R2, R0, R0, 0x2"), &sum("IMAD R2, R0, 0x4, R1")),
        [Change::Changed]
    );
}

#[test]
fn another_spelling_may_exchange_only_sources_that_commute() {
    let check = |old: &str, new: &str, expected| {
        let inputs = "S2R R0, SR_TID.X; S2R R1, SR_TID.Y; S2UR UR4, SR_CTAID.X";
        for (old, new) in [(old, new), (new, old)] {
            // The added store keeps the builds from being compared line by line.
            let old = kernel(&format!("{inputs}; {old}; STS [RZ], R2; EXIT"));
            let new = kernel(&format!("{inputs}; {new}; STS [RZ], R2; STS [0x8], RZ; EXIT"));
            let changes: Vec<_> =
                compare_texts(&old, &new).rows.iter().map(|it| it.change).collect();
            assert_eq!(changes, [expected, Change::Added], "{old}{new}");
        }
    };
    check("LEA R2, R0, R1, 0x2", "IMAD R2, R0, 0x4, R1", Change::Respelled);
    check("LEA R2, R0, R1, 0x2", "IMAD R2, R1, 0x4, R0", Change::Changed);
    check("LEA R2, R0, UR4, 0x2", "LEA R2, R0, R1, 0x2", Change::Changed);
    check("IADD3 R2, R0, R1, RZ", "IMAD.IADD R2, R1, 0x1, R0", Change::Respelled);
    check("IADD3 R2, R0, -R1, RZ", "IMAD.IADD R2, R0, 0x1, -R1", Change::Respelled);
    check("IADD3 R2, R0, -R1, RZ", "IMAD.IADD R2, R1, 0x1, -R0", Change::Changed);
    check("IMAD R2, R0, R1, UR4", "IMAD R2, R0, UR4, R1", Change::Changed);
}

#[test]
fn an_edit_is_shown_without_the_renaming_and_the_moves_around_it() {
    let old = "S2R R0, SR_TID.X; LDS R2, [R0]; MOV R3, 0x7; FMUL R2, R2, 2; @P0 BRA 0x60; STS [R3], R2; EXIT";
    let new = "MOV R9, 0x7; S2R R4, SR_TID.X; LDS R5, [R4]; FMUL R6, R5, 3; FADD R6, R6, 1; @P0 BRA 0x70; STS [R9], R6; EXIT";
    let rows = compare_texts(&kernel(old), &kernel(new)).rows;
    let rows: Vec<_> = rows.iter().map(|row| (row.change, row.old, row.new)).collect();
    let expected = [
        (Change::Moved, Some(2), Some(0)),
        (Change::Changed, Some(3), Some(3)),
        (Change::Added, None, Some(4)),
    ];
    assert_eq!(rows, expected);
}

fn dot() -> String {
    crate::testing::read(
        &std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/dot.sass"),
    )
}

#[test]
fn a_descriptor_that_only_encodings_name_is_followed() {
    let old = dot();
    let moved = old
        .replace("ULDC.64 UR6", "ULDC.64 UR8")
        .replace("0x0000460000067ab9", "0x0000460000087ab9");
    assert_eq!(compare_texts(&old, &moved).verdict, Changed);
    let loads = moved
        .replace("0x0000000604049981", "0x0000000804049981")
        .replace("0x0000000602039981", "0x0000000802039981");
    assert_eq!(compare_texts(&old, &loads).verdict, Changed);
    let all = loads.replace("0x001fe2000c10e786", "0x001fe2000c10e788");
    assert_eq!(compare_texts(&old, &all).verdict, Renamed);
    let overwritten = old.replace("UR4", "UR7");
    assert_eq!(compare_texts(&old, &overwritten).verdict, Changed);
    let reencoded = old.replace("0x001fe2000c10e786", "0x001fe2000c10e788");
    assert_eq!(compare_texts(&old, &reencoded).notes, [Note::Hidden]);
    let without_encodings =
        moved.lines().map(|it| it.split("/* 0x").next().unwrap().to_owned() + "\n");
    assert_eq!(compare_texts(&old, &without_encodings.collect::<String>()).verdict, Renamed);
}

#[test]
fn a_new_name_must_not_be_one_that_work_in_flight_owns() {
    let code = |sum: &str| {
        format!(
            "code for sm_80\nFunction : k
            [B------:R-:W0:-:S02] /*0000*/ S2R R0, SR_TID.X ;
            [B0-----:R1:W-:-:S02] /*0010*/ STS [RZ], R0 ;
            [B------:R-:W-:-:S05] /*0020*/ MOV {sum}, 0x1 ;
            [B-1----:R-:W-:-:S02] /*0030*/ STS [0x4], {sum} ;
            [B------:R-:W-:-:S05] /*0040*/ EXIT ;\n"
        )
    };
    assert_eq!(compare_texts(&code("R2"), &code("R3")).verdict, Renamed);
    for (old, new) in [("R2", "R0"), ("R0", "R2")] {
        let Comparison { verdict, notes, rows, .. } = compare_texts(&code(old), &code(new));
        assert_eq!((verdict, notes, rows[0].new), (Changed, vec![Note::Hazard], Some(2)));
    }
}

#[test]
fn a_renaming_elsewhere_does_not_hide_another_encoding() {
    let example = dot();
    let renamed = example.replace("P2", "P3");
    assert_eq!(compare_texts(&example, &renamed).verdict, Renamed);
    let reencoded = renamed.replace("0x0000000604049981", "0x0000000804049981");
    assert_eq!(compare_texts(&example, &reencoded).verdict, Changed);
}

#[test]
fn shared_variables_of_another_size_are_a_change() {
    let with = |bytes: u32| {
        format!("Resource usage:\n Function k:\n  REG:8 STACK:0 SHARED:{bytes}\n{}", kernel("EXIT"))
    };
    assert_eq!(compare_texts(&with(1024), &with(1024)).verdict, Identical);
    assert_eq!(compare_texts(&with(1024), &with(256)).verdict, Changed);
}

#[test]
fn a_listing_that_ends_within_a_line_is_not_the_same_as_itself() {
    for tail in ["/*0010*/ NOP; /", "/*0010*/ NOP; /* 0x00000", "/*0010*/   "] {
        let text = kernel("EXIT") + tail;
        assert_eq!(compare_texts(&text, &text).verdict, Changed, "{tail}");
    }
}

#[test]
fn the_hash_of_a_files_path_is_no_part_of_a_variables_name() {
    let code = |hash, name| {
        format!("MOV R0, 32@lo(_ZN32_INTERNAL_{hash}_4_s_cu1{name}E); STS [RZ], R0; EXIT")
    };
    check(&code("7e005611", "v"), &code("b55c85b4", "v"), Renamed);
    check(&code("7e005611", "v"), &code("7e005611", "w"), Changed);
}
