//! Listings of recent chips, and what their ELFs and their PTX add.

use std::path::Path;

use expect_test::expect;

use crate::ptxls_in;

fn output(folder: &str, arguments: &[&str]) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/faults").join(folder);
    let run = ptxls_in(&folder, arguments, "");
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.stdout
}

fn lines_with(text: &str, word: &str) -> String {
    text.lines()
        .filter(|line| line.contains(word))
        .map(|line| format!("{}\n", line.trim()))
        .collect()
}

#[test]
fn production_forms_translate() {
    expect![[r#"
        // Note: no PTX or ELF was found for this listing, so parameters, constant data and the names of globals are missing; `cuobjdump -sass -elf -ptx PROGRAM` gives all three.
        .version 9.5+
        .target sm_103a
        .address_size 64

        .entry k()
        {
        	.reg .b32 $r<64>;
        	.reg .b32 $ur<10>;
        	.reg .b32 $t<1>;

        	mov.b32 $t0, 0x5f005f00;
        	min.xorsign.abs.f16x2 $r4, $r5, $t0;
        	mov.b32 $r6, $ur8;
        	mov.b32 $ur8, $r6;
        	tcgen05.ld.red.sync.aligned.32x32b.x32.max.f32 {$r32,$r33,$r34,$r35,$r36,$r37,$r38,$r39,$r40,$r41,$r42,$r43,$r44,$r45,$r46,$r47,$r48,$r49,$r50,$r51,$r52,$r53,$r54,$r55,$r56,$r57,$r58,$r59,$r60,$r61,$r62,$r63}, $r7, [$ur9+0x40];
        	exit;
        }
    "#]].assert_eq(&output("other", &["translate", "blackwell-forms.sass"]));
}

#[test]
fn a_last_s_ends_a_block_only_before_maxwell() {
    let listing = include_str!("../faults/other/unknown-opcode-ending-in-S.sass");
    let branches = |listing: &str| {
        let graph = ptxls_in(Path::new("."), &["cfg", "-"], listing);
        assert_eq!(graph.status, 0, "{}", graph.stderr);
        graph.stdout.matches("[label=").count() > 1
    };
    for listing in [listing, &listing.replace("UNEWCOPY.G.S [UR4], [UR6]", "MOV.S R2, R4")] {
        assert!(!branches(listing));
        assert!(branches(&listing.replace("sm_120", "sm_35")));
    }
}

#[test]
fn an_unknown_targets_bank_is_approximate() {
    let translation = output("other", &["translate", "unknown-target.sass"]);
    expect![[r#"
        // approximate: what lies where in bank 0 is unknown for this target
    "#]]
    .assert_eq(&lines_with(&translation, "approximate"));
}

#[test]
fn a_generic_address_in_a_cubin_is_one_wide_value() {
    let translation = output("compiled", &["translate", "wide-relocation.sass"]);
    expect![[r#"
        .global .align 16 .u64 p[1] = {a+12};
    "#]]
    .assert_eq(&lines_with(&translation, " p["));
}

#[test]
fn a_functions_address_is_wide_and_a_packed_one_is_in_bytes() {
    let translation = output("compiled", &["translate", "packed-address.sass"]);
    expect![[r#"
        .global .align 16 .u64 callback[1] = {f};
        .global .align 16 .u8 packed[9] = {7, 0xff(a+4), 0xff00(a+4), 0xff0000(a+4), 0xff000000(a+4), 0xff00000000(a+4), 0xff0000000000(a+4), 0xff000000000000(a+4), 0xff00000000000000(a+4)};
    "#]].assert_eq(&lines_with(&translation, "] = "));
    let from_nvdisasm = output("compiled", &["translate", "packed.nvdisasm"]);
    assert_eq!(lines_with(&from_nvdisasm, "] = "), lines_with(&translation, "] = "));
}

/// The parameters of sm_90 start at 0x210, so the first map lies 0x30 bytes in.
#[test]
fn a_tensor_map_is_aligned_in_the_bank() {
    let listing = include_str!("../faults/compiled/tensor-map.sass");
    let translate = |flag: &str, file: &str| {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/faults/compiled").join(file);
        let run =
            ptxls_in(Path::new("."), &["translate", "-", flag, file.to_str().unwrap()], listing);
        lines_with(&run.stdout, ".param")
    };
    expect![[r#"
        .param .align 64 .b8 first[128],
        .param .u32 n,
        .param .align 64 .b8 second[128],
        .param .u64 out
        ld.param.b32 $r4, [n];
        ld.param.b32 $r5, [first];
        ld.param.b32 $r6, [second+4];
        ld.param.b64 {$r2,$r3}, [out];
        ld.param.b32 $r7, [$t0+-0x30];
    "#]]
    .assert_eq(&translate("--ptx", "tensor-map.ptx"));
    expect![[r#"
        .param .align 64 .b8 k_param_0[128],
        .param .b32 k_param_1,
        .param .align 64 .b8 k_param_2[128],
        .param .b64 k_param_3
        ld.param.b32 $r4, [k_param_1];
        ld.param.b32 $r5, [k_param_0];
        ld.param.b32 $r6, [k_param_2+4];
        ld.param.b64 {$r2,$r3}, [k_param_3];
        ld.param.b32 $r7, [$t0+-0x30];
    "#]]
    .assert_eq(&translate("--elf", "tensor-map.cubin"));
}

#[test]
fn unoptimised_code_needs_no_scoreboards() {
    let warnings = |stall: &str| {
        let listing = format!(
            "code for sm_80\nFunction : k\n[B------:R-:W-:Y:{stall}] /*0000*/ S2R R0, SR_TID.X ;
[B------:R-:W-:Y:{stall}] /*0010*/ STS [R0], R0 ;\n[B------:R-:W-:Y:{stall}] /*0020*/ EXIT ;\n"
        );
        crate::ptxls_in(&crate::examples(), &["check", "-"], &listing)
            .stdout
            .matches("sync-scoreboard")
            .count()
    };
    assert_eq!([warnings("S00"), warnings("S04")], [0, 1]);
}
