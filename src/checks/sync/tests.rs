//! Correct kernels, which must get no warning, and the faults that one changed line makes of them.
//!
//! In `kernels.ptx`, a comment `//~ code` says what deleting its line causes, and `//~ old => new: code`
//! what replacing a part of it does.

use expect_test::{Expect, expect};

use crate::checks::tests::diagnose;
use crate::checks::tests::fixtures::{annotate_with, apply};
use crate::model::diagnostic::{Diagnostic, Severity};

const KERNELS: &str = include_str!("kernels.ptx");

fn warnings(text: &str, config: &str) -> Vec<Diagnostic> {
    let mut found = diagnose(text, config);
    found.retain(|it| it.code.is_for_sync() || it.severity == Severity::Error);
    found
}

fn codes(text: &str, config: &str) -> Vec<&'static str> {
    warnings(text, config).iter().map(|it| it.code.name()).collect()
}

/// Each kernel, in a module of its own.
fn modules() -> impl Iterator<Item = String> {
    let (header, kernels) = KERNELS.split_once("// ---\n").unwrap();
    kernels.split("// ---\n").map(move |kernel| {
        let target = if kernel.contains("tcgen05") { "sm_100a" } else { "sm_90a" };
        header.replace("sm_90a", target) + kernel
    })
}

#[test]
fn correct_kernels_get_no_warning() {
    for module in modules() {
        assert_eq!(warnings(&module, ""), [], "{module}");
    }
}

#[test]
fn each_changed_line_is_caught_and_its_fix_helps() {
    let (mut count, mut misses) = (0, String::new());
    for module in modules() {
        for (code, marks) in module.lines().filter_map(|line| line.split_once("//~")) {
            for mark in marks.split("//~").map(str::trim) {
                let (change, expected) = mark.rsplit_once(": ").unwrap_or(("", mark));
                let changed = change
                    .split_once(" => ")
                    .map_or(String::new(), |(old, new)| code.replace(old, new));
                let faulty = module.replacen(&format!("{code}//~{marks}"), &changed, 1);
                let found = warnings(&faulty, "");
                count += 1;
                let Some(own) =
                    found.iter().find(|it| it.code.name() == format!("sync-{expected}"))
                else {
                    misses += &format!("{code}{mark}: got {:?}\n", codes(&faulty, ""));
                    continue;
                };
                for fix in &own.fixes {
                    if warnings(&apply(&faulty, fix), "").iter().any(|it| it.message == own.message)
                    {
                        misses += &format!("{code}{mark}: `{}` leaves it\n", fix.title);
                    }
                }
            }
        }
    }
    assert!(count > 40 && misses.is_empty(), "{misses}");
}

#[test]
fn a_race_needs_a_block_that_is_stated_for_its_kernel() {
    let racy = ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() {\n.reg .b32 a, b;\n\
        .shared .align 4 .b8 s[1024];\nmov.u32 a, %tid.x; mov.u32 b, s; mad.lo.u32 a, a, 4, b;\n\
        st.shared.u32 [a], b; ld.shared.u32 b, [s];\n}";
    assert!(codes(racy, "").is_empty());
    assert!(codes(racy, "block = 64").is_empty());
    assert!(codes(racy, "[kernels.k]\nblock = 32").is_empty());
    assert_eq!(codes(racy, "[kernels.k]\nblock = 64"), ["sync-race"]);
}

#[test]
fn a_warning_names_the_bound_and_the_guess_that_it_rests_on() {
    let racy = ".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u32 n) .maxntid 64 {\n\
        .reg .b32 a, b; .reg .pred p; .shared .align 4 .b8 s[1024];\n\
        ld.param.u32 a, [n]; setp.ne.u32 p, a, 0; mov.u32 a, %tid.x; mov.u32 b, s; mad.lo.u32 a, a, 4, b;\n\
        @p st.shared.u32 [a], b; ld.shared.u32 b, [s];\n}";
    let message = &warnings(racy, "")[0].message;
    let premises =
        "(in a block of 64 threads, on the path where parameters and loaded values are 512)";
    assert!(message.ends_with(premises), "{message}");
}

#[test]
fn a_warning_names_the_one_parameter_that_has_another_guess() {
    let module = modules().find(|it| it.contains("one_mode")).unwrap();
    let annotated = annotate_with(&module.replace("cp.async.wait_all;", ""), warnings);
    let warning = annotated.lines().find_map(|it| it.split_once("warning")).unwrap().1;
    expect!["[sync-in-flight]: `tile` is read while the `cp.async` at line 16 is in flight: no wait comes between them (on the path where the `ld` at line 11 loads 0, and other parameters and loaded values are 512)"].assert_eq(warning);
}

#[test]
fn a_warp_stops_once_guessed_addresses_fill_the_record_of_memory() {
    let scattering = |stores: usize| {
        let stores = "st.shared.u32 [a], b; add.u32 a, a, 131072;\n".repeat(stores);
        format!(
            ".version 8.0\n.target sm_80\n.address_size 64\n.func f() {{\n.reg .b32 a, b; .reg .b64 g;\n\
            mov.u32 b, %laneid; shl.b32 a, b, 12; mov.u64 g, 0;\n{stores}\
            cp.async.ca.shared.global [a], [g], 4; ld.shared.u32 b, [a];\n}}"
        )
    };
    assert_eq!(codes(&scattering(10), ""), ["sync-in-flight"]);
    assert!(codes(&scattering(100), "").is_empty());
}

#[test]
fn a_fix_keeps_the_line_ends_of_its_file() {
    let module =
        modules().next().unwrap().replacen("cp.async.wait_group 1;", "", 1).replace('\n', "\r\n");
    let fixed = apply(&module, &warnings(&module, "")[0].fixes[0]);
    assert_eq!(fixed.matches('\n').count(), fixed.matches("\r\n").count());
    assert!(codes(&fixed, "").is_empty());
}

fn check_listing(lines: &str, expected: Expect) {
    let code = lines.lines().zip(0..).map(|(line, index)| {
        let (bits, instruction) = line.trim().split_once(' ').unwrap();
        format!("[{bits}:-:S01] /*{:04x}*/ {instruction} ;\n", index * 16)
    });
    let listing = format!("code for sm_80\nFunction : k\n{}", code.collect::<String>());
    let annotated = annotate_with(&listing, warnings);
    let notes = annotated.lines().filter_map(|line| line.strip_prefix("//"));
    expected.assert_eq(
        &notes.map(|it| it.trim_start_matches([' ', '^']).to_owned() + "\n").collect::<String>(),
    );
}

#[test]
fn a_register_is_owned_until_its_scoreboard_is_awaited() {
    check_listing(
        "B------:R0:W1 LDG.E.64 R4, [R2.64]
         B------:R-:W- MOV R2, RZ
         B------:R-:W- @P0 BRA 0x40
         B-1----:R-:W- NOP
         B------:R-:W- FADD R0, R5, R5
         B------:R-:W- LDS R6, [R0]
         B------:R-:W- FADD R0, R6, R6
         B------:R-:W- EXIT",
        expect![[r#"
            warning[sync-scoreboard]: `R2` is overwritten before the `LDG` at 0x0 has read it: nothing on the way waits for barrier 0
            = Wait for barrier 0: [B0-----:R-:W-:-:S01] /*0010*/ MOV R2, RZ ;
            warning[sync-scoreboard]: `R5` is read before the `LDG` at 0x0 has written it: nothing on the way waits for barrier 1
            = Wait for barrier 1: [B-1----:R-:W-:-:S01] /*0040*/ FADD R0, R5, R5 ;
            warning[sync-scoreboard]: `R6` is read before the `LDS` at 0x50 has written it: that sets no barrier to wait for
        "#]],
    );
}

#[test]
fn order_and_guards_can_stand_in_for_a_wait() {
    check_listing(
        "B------:R-:W- LDS R4, [R0]
         B------:R-:W0 LDS R5, [R0+0x4]
         B0-----:R-:W- FADD R4, R4, R5
         B------:R-:W1 @P0 LDG.E R6, [R2.64]
         B------:R-:W- @!P0 MOV R6, RZ
         B------:R-:W1 LDG.E R7, [R2.64+0x4]
         B------:R-:W- DEPBAR.LE SB1, 0x1
         B------:R2:W- STG.E [R2.64], R6
         B------:R-:W3 LDS R6, [R0]
         B------:R-:W- EXIT",
        expect![""],
    );
}

fn codes_of_listing(code: &[&str]) -> Vec<&'static str> {
    let lines = code.iter().zip(0..).map(|(it, index)| format!("/*{:04x}*/ {it} ;\n", index * 16));
    let listing = format!("code for sm_80\nFunction : k\n{}", lines.collect::<String>());
    codes(&listing, "[kernels.k]\nblock = 64")
}

#[test]
fn lanes_of_machine_code_that_go_round_a_loop_apart_meet_where_it_says() {
    // Only part of a warp would run the copy that nothing waits for.
    let codes_with = |meeting| {
        codes_of_listing(&[
            "S2R R4, SR_LANEID",
            "MOV R0, RZ",
            meeting,
            "VOTE.ANY R1, PT, PT",
            "ISETP.NE.AND P0, PT, R1, -0x1, PT",
            "@P0 LDGSTS.E.BYPASS.128 [RZ], [R2.64]",
            "@P0 LDS R5, [RZ]",
            "ISETP.NE.AND P0, PT, R0, RZ, PT",
            "@P0 EXIT",
            "MOV R0, 0x1",
            "ISETP.NE.AND P0, PT, R4, RZ, PT",
            "@P0 BRA 0x20",
            "BRA 0x20",
        ])
    };
    assert!(codes_with("WARPSYNC 0xffffffff").is_empty());
    assert_eq!(codes_with("NOP"), ["sync-in-flight", "sync-race"]);
}

#[test]
fn a_loop_of_machine_code_hides_races_only_if_it_may_poll() {
    let codes_with = |count: &str| {
        let code = [
            "S2R R0, SR_TID.X",
            "MOV R2, RZ",
            "STS [R0.X4], R0",
            "LDS R1, [RZ]",
            "IADD3 R2, R2, 0x1, RZ",
            &format!("ISETP.LT.AND P0, PT, {count}, 0x4, PT"),
            "@P0 BRA 0x30",
            "EXIT",
        ];
        codes_of_listing(&code)
    };
    assert_eq!(codes_with("R2"), ["sync-race"]);
    assert!(codes_with("R1").is_empty());
}

#[test]
fn machine_code_is_followed_through_a_division_and_a_table_of_jumps() {
    let codes_with = |divisor: u32| {
        let listing = format!(
            r#".headerflags @"EF_CUDA_SM80"
.section .nv.constant2.k,"a",@progbits
/*0000*/ .word 0xb0
/*0004*/ .word 0x90
.section .text.k,"ax",@progbits
.type k,@function
.other k,@"STO_CUDA_ENTRY STV_DEFAULT"
k:
/*0000*/ MOV R0, {divisor:#x} ;
/*0010*/ I2F.U32.RP R0, R0 ;
/*0020*/ MUFU.RCP R0, R0 ;
/*0030*/ IADD3 R0, R0, 0xffffffe, RZ ;
/*0040*/ F2I.FTZ.U32.TRUNC.NTZ R0, R0 ;
/*0050*/ IMAD.HI.U32 R0, R0, 0x7, RZ ;
/*0060*/ SHF.L.U32 R0, R0, 0x2, RZ ;
/*0070*/ LDC R4, c[0x2][R0] ;
/*0080*/ BRX R4 -0x90 (*"BRANCH_TARGETS .L_x_0,.L_x_1"*) ;
.L_x_0:
/*0090*/ LDGSTS.E.BYPASS.128 [RZ], [R2.64] ;
/*00a0*/ LDS R4, [RZ] ;
.L_x_1:
/*00b0*/ EXIT ;
"#
        );
        codes(&listing, "")
    };
    assert_eq!(codes_with(5), ["sync-in-flight"]);
    assert!(codes_with(9).is_empty());
}

#[test]
fn lifted_copies_need_their_wait() {
    let listing = |pending| {
        format!(
            "B------:R-:W- MOV R0, RZ
             B------:R-:W- LDGSTS.E.BYPASS.128 [R0], [R2.64]
             B------:R-:W0 LDGDEPBAR
             B------:R-:W- DEPBAR.LE SB0, {pending}
             B------:R-:W1 LDS R4, [R0]
             B------:R-:W- EXIT"
        )
    };
    check_listing(&listing("0x0"), expect![""]);
    check_listing(
        &listing("0x1"),
        expect![[r#"
        warning[sync-in-flight]: shared memory at 0x0 is read while the `LDGSTS` at 0x10 is in flight: the `DEPBAR` at 0x30 leaves its group pending
    "#]],
    );
}
