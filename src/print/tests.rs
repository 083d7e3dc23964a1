//! Snapshots of plain PTX and CUDA C++. That they compute the right thing is tested in `tests/proof`.

use std::sync::Arc;

use expect_test::{Expect, expect};
use ptxls_syntax::ItemKind;

use super::module::Translation;
use super::{Form, Options};
use crate::model::Workspace;

/// The kernel is `k(unsigned*, int)`. A line that ends in a colon is a label.
fn translate(target: &str, code: &str, options: Options) -> Translation {
    let mut text = format!("code for {target}\nFunction : _Z1kPji\n");
    let mut addresses = (0..).step_by(16);
    for line in code.lines().map(str::trim).filter(|line| !line.is_empty()) {
        text += &match line.ends_with(':') {
            true => format!("{line}\n"),
            false => format!("/*{:04x}*/ {line} ;\n", addresses.next().unwrap()),
        };
    }
    let mut workspace = Workspace::default();
    let file = workspace.open(&text, ItemKind::SassFunction);
    workspace.configure(file, Arc::default(), None);
    let snapshot = workspace.snapshot();
    super::translate(
        &snapshot,
        &super::sass_images(snapshot.db(), snapshot.document(file)),
        options,
    )
}

fn to(form: Form) -> Options {
    Options { form, ..Options::default() }
}

/// It leaves the pointer in `R2` and `R3`, the number in `R0`, and the thread's index in `R1`.
const START: &str =
    "MOV R2, c[0x0][0x160]\nMOV R3, c[0x0][0x164]\nMOV R0, c[0x0][0x168]\nS2R R1, SR_TID.X\n";

/// Compares the body of the kernel, which runs `code` after [`START`].
#[track_caller]
fn check(form: Form, code: &str, expected: Expect) {
    let text = translate("sm_80", &format!("{START}{code}\nEXIT"), to(form)).text;
    let body = text.lines().skip_while(|&line| line != "{").skip(1).take_while(|&line| line != "}");
    let lines = body
        .filter(|line| !line.is_empty())
        .map(|line| line.strip_prefix("    ").unwrap_or(line.trim_start()));
    expected.assert_eq(&lines.map(|line| format!("{line}\n")).collect::<String>());
}

const INDEXED_STORE: &str = "
    SHF.R.S32.HI R5, RZ, 0x1f, R0
    LEA R2, P0, R0, R2, 0x2
    LEA.HI.X R3, R0, R3, R5, 0x2, P0
    STG.E [R2.64], R1";

#[test]
fn a_carry_chain_is_one_addition() {
    check(
        Form::Ptx,
        INDEXED_STORE,
        expect![[r#"
            .reg .b32 %r<3>;
            .reg .b64 %rd<3>;
            ld.param.b64 %rd1, [_Z1kPji_param_0];
            ld.param.b32 %r1, [_Z1kPji_param_1];
            mov.u32 %r2, %tid.x;
            mad.wide.s32 %rd2, %r1, 4, %rd1;
            st.global.b32 [%rd2], %r2;
            ret;
        "#]],
    );
    check(
        Form::Cuda,
        INDEXED_STORE,
        expect![[r#"
            param0[param1] = threadIdx.x;
        "#]],
    );
}

#[test]
fn a_product_is_a_division_only_if_it_is_one_for_every_dividend() {
    let dividing = |factor| {
        format!("IMAD.HI.U32 R4, R0, {factor}, RZ\nSHF.R.U32.HI R4, RZ, 0x1, R4\nSTG.E [R2.64], R4")
    };
    check(
        Form::Cuda,
        &dividing("-0x55555555"),
        expect![[r#"
            param0[0] = param1 / 3u;
        "#]],
    );
    check(
        Form::Cuda,
        &dividing("-0x55555554"),
        expect![[r#"
            param0[0] = __umulhi(param1, 0xaaaaaaac) >> 1;
        "#]],
    );
}

#[test]
fn a_signed_shift_that_rounds_towards_zero_is_a_division() {
    let code = "SHF.R.S32.HI R4, RZ, 0x1f, R0\nLEA.HI R4, R4, R0, RZ, 0x6\nSHF.R.S32.HI R4, RZ, 0x6, R4\nSTG.E [R2.64], R4";
    check(
        Form::Cuda,
        code,
        expect![[r#"
        param0[0] = param1 / 64;
    "#]],
    );
}

#[test]
fn lanes_wait_for_each_other_only_where_every_way_leads() {
    let waits = |way_out: &str| {
        let code = format!(
            "{START}.L_x_0:
            BSSY B0, `(.L_x_2)
            ISETP.EQ.AND P0, PT, R1, RZ, PT
            @P0 BRA `({way_out})
            STG.E [R2.64], R1
            .L_x_1:
            BSYNC B0
            .L_x_2:
            VOTE.ANY R4, PT, PT
            STG.E [R2.64], R4
            .L_x_3:
            BAR.SYNC 0x0
            EXIT"
        );
        translate("sm_80", &code, to(Form::Ptx)).text.matches("bar.warp.sync").count()
    };
    assert_eq!([waits(".L_x_1"), waits(".L_x_3")], [1, 0]);
}

#[test]
fn a_load_stays_above_a_store_that_may_change_it() {
    check(
        Form::Cuda,
        "LDG.E R4, [R2.64]\nSTG.E [R2.64], R0\nSTG.E [R2.64+0x4], R4",
        expect![[r#"
            unsigned u1 = param0[0];
            param0[0] = param1;
            param0[1] = u1;
        "#]],
    );
}

#[test]
fn a_sum_is_not_left_for_the_compiler_to_fuse_with_a_product() {
    check(
        Form::Cuda,
        "LDG.E R4, [R2.64]\nFMUL R5, R4, R4\nFADD R5, R5, 1\nSTG.E [R2.64], R5",
        expect![[r#"
            unsigned u1 = param0[0];
            param0[0] = __float_as_uint(__fadd_rn(__uint_as_float(u1) * __uint_as_float(u1), 1.0f));
        "#]],
    );
}

#[test]
fn a_loop_that_exchanges_two_registers_copies_them_through_a_third() {
    let code = "
        MOV R6, RZ
        .L_x_0:
        STG.E [R2.64], R0
        MOV R4, R0
        MOV R0, R1
        MOV R1, R4
        IADD3 R6, R6, 0x1, RZ
        ISETP.NE.AND P0, PT, R6, 0x5, PT
        @P0 BRA `(.L_x_0)";
    check(
        Form::Cuda,
        code,
        expect![[r#"
            unsigned u1 = param1;
            unsigned u2 = threadIdx.x;
            unsigned u3 = 0;
            while (true) {
                param0[0] = u1;
                u3++;
                if (u3 == 5) {
                    return;
                }
                unsigned t1 = u1;
                u1 = u2;
                u2 = t1;
            }
        "#]],
    );
}

#[test]
fn leaving_two_loops_takes_a_flag_and_no_goto() {
    let code = "
        .L_x_0:
        STG.E [R2.64], R1
        .L_x_1:
        LDG.E R4, [R2.64+0x4]
        ISETP.EQ.AND P0, PT, R4, R0, PT
        @P0 BRA `(.L_x_2)
        STG.E [R2.64+0x8], R4
        ISETP.GT.AND P0, PT, R4, RZ, PT
        @P0 BRA `(.L_x_1)
        IADD3 R1, R1, 0x1, RZ
        ISETP.LT.AND P0, PT, R1, R0, PT
        @P0 BRA `(.L_x_0)
        .L_x_2:
        STG.E [R2.64+0xc], R0";
    check(
        Form::Cuda,
        code,
        expect![[r#"
            int i1 = threadIdx.x;
            do {
                param0[0] = i1;
                bool skip1 = false;
                int i2;
                do {
                    i2 = param0[1];
                    if (i2 == param1) {
                        skip1 = true;
                        break;
                    }
                    param0[2] = i2;
                } while (i2 > 0);
                if (skip1) {
                    break;
                }
                i1 += 1u;
            } while (i1 < param1);
            param0[3] = param1;
        "#]],
    );
}

#[test]
fn a_loop_with_two_ways_in_keeps_its_goto() {
    let code = "
        ISETP.EQ.AND P0, PT, R1, RZ, PT
        @P0 BRA `(.L_x_1)
        .L_x_0:
        STG.E [R2.64], R0
        .L_x_1:
        IADD3 R0, R0, -0x1, RZ
        ISETP.GT.AND P0, PT, R0, RZ, PT
        @P0 BRA `(.L_x_0)";
    check(
        Form::Cuda,
        code,
        expect![[r#"
            unsigned u1;
            unsigned *p1;
            if (threadIdx.x == 0) {
                u1 = param1;
                p1 = param0;
                block2:;
                u1--;
                if ((int)u1 <= 0) {
                    return;
                }
            } else {
                u1 = param1;
                p1 = param0;
            }
            p1[0] = u1;
            goto block2;
        "#]],
    );
}

#[test]
fn what_is_unknown_is_marked_and_counted_in_both_forms() {
    let code = format!("{START}FROB R4, R0\nLDC R5, c[0x3][0x4]\nSTG.E.64 [R2.64], R4\nEXIT");
    for form in [Form::Ptx, Form::Cuda] {
        let translation = translate("sm_80", &code, to(form));
        assert_eq!((translation.untranslated, translation.unworkable), (1, 1));
        assert!(translation.text.contains("// untranslated: FROB R4, R0"));
        assert!(
            translation
                .text
                .contains("// cannot work: without the ELF the contents of bank 3 are unknown")
        );
    }
}

#[test]
fn a_target_that_lacks_an_instruction_is_refused() {
    let code = format!(
        "{START}LDSM.16.M88 R4, [R1]\nREDUX.SUM UR4, R4\nMOV R4, UR4\nSTG.E [R2.64], R4\nEXIT"
    );
    let refusals = |options| translate("sm_80", &code, options).refusals.join("\n");
    let retargeted = |target: &str| Options { retarget: target.parse().ok(), ..to(Form::Ptx) };
    assert_eq!(refusals(retargeted("sm_90")), "");
    expect!["`_Z1kPji` cannot run on sm_75: `redux.sync.add.u32` needs sm_80 or later"]
        .assert_eq(&refusals(retargeted("sm_75")));
    expect![
        "`_Z1kPji` cannot be simulated: GPGPU-Sim lacks `ldmatrix.sync.aligned.m8n8.x1.shared.b16`"
    ]
    .assert_eq(&refusals(Options { is_for_simulator: true, ..to(Form::Ptx) }));
    expect!["code for sm_35 translates only to PTXPlus; the other forms are for sm_50 and later"]
        .assert_eq(&translate("sm_35", "EXIT", to(Form::Cuda)).refusals.concat());
}

#[test]
fn very_deep_control_flow_does_not_exhaust_the_stack() {
    let test = |index| {
        format!(
            "ISETP.EQ.AND P0, PT, R0, {index:#x}, PT\n@P0 BRA `(.L_x_{index})\nSTG.E [R2.64], R1\n"
        )
    };
    let ends = (0..2000).rev().map(|index| format!(".L_x_{index}:\nSTG.E [R2.64+0x4], R0\n"));
    let code = format!(
        "{START}{}{}EXIT",
        (0..2000).map(test).collect::<String>(),
        ends.collect::<String>()
    );
    let text = translate("sm_80", &code, to(Form::Cuda)).text;
    assert_eq!(text.matches("param0[").count(), 4000);
}

#[test]
fn a_long_chain_of_scalings_does_not_nest_without_end() {
    let code = "IMAD R0, R0, 0x3, RZ\n".repeat(2000) + "LDS R6, [R0]\nSTG.E [R2.64], R6\nEXIT";
    let text = translate("sm_80", &format!("{START}{code}"), to(Form::Cuda)).text;
    assert_eq!(text.matches("* 3").count(), 2000);
    assert!(text.lines().all(|line| line.matches("* 3").count() <= 24));
}

#[test]
fn lanes_stay_in_order_round_any_exchange_through_memory() {
    let waits = |code: &str| {
        let code = format!("{START}{code}\nSTG.E [R2.64+0x8], R6\nEXIT");
        translate("sm_80", &code, to(Form::Cuda)).text.contains("__syncwarp")
    };
    assert!(waits("STG.E [R2.64], R1\nNOP\nLDG.E R6, [R2.64+0x4]"));
    assert!(waits("ATOMS.ADD RZ, [R0], R1\nNOP\nLDS R6, [R0+0x4]"));
    assert!(!waits("STG.E [R2.64], R1\nNOP\nLDG.E.CONSTANT R6, [R2.64+0x4]"));
}

#[test]
fn a_volatile_access_casts_its_whole_address() {
    let code = "
        ISETP.NE.AND P0, PT, R1, RZ, PT
        LDG.E.64 R4, [R2.64]
        SEL R2, R2, R4, P0
        SEL R3, R3, R5, P0
        STG.E.STRONG.SYS [R2.64], RZ";
    check(
        Form::Cuda,
        code,
        expect![[r#"
        *(volatile unsigned *)(threadIdx.x != 0 ? param0 : (unsigned *)*(unsigned long long *)param0) = 0;
    "#]],
    );
}

#[test]
fn a_product_that_can_wrap_is_unsigned() {
    let code = "
        ISETP.LT.AND P0, PT, R0, RZ, PT
        LOP3.LUT R4, R0, 0x400000ff, RZ, 0xc0, !PT
        SHF.L.U32 R4, R4, 0x2, RZ
        @P0 STG.E [R2.64], R4";
    check(
        Form::Cuda,
        code,
        expect![[r#"
        if (param1 < 0) {
            param0[0] = (param1 & 0x400000ff) * 4u;
        }
    "#]],
    );
}

#[test]
fn only_the_drivers_reciprocal_makes_a_clusters_index() {
    let with = |offset: &str| {
        let code = format!(
            "S2R R0, SR_CTAID.Y\nI2FP.F32.U32 R0, R0\nFMUL R0, R0, c[0x0][{offset}]
            F2I.U32.TRUNC.NTZ R0, R0\nLDC.64 R2, c[0x0][0x210]\nSTG.E [R2.64], R0\nEXIT"
        );
        let translation = translate("sm_90", &code, to(Form::Ptx));
        (translation.text.contains("%clusterid.y"), translation.unworkable)
    };
    assert_eq!([with("0x154"), with("0x158"), with("0x1f0")], [(true, 0), (false, 1), (false, 1)]);
}

#[test]
fn the_halves_of_a_warp_move_tensor_memory_in_one_instruction() {
    let load = |lanes, offset| format!("LDTM.16dp32bit_{lanes}.x2 R4, tmem[UR4+{offset}]\n");
    let with = |loads: String| {
        let code = format!("UMOV UR4, 0x0\n{loads}STS.64 [RZ], R4\nEXIT");
        translate("sm_100a", &code, to(Form::Ptx))
    };
    let both = with(load("t0_t15", "0x40") + &load("t16_t31", "0x60"));
    let loads: Vec<&str> = both.text.lines().filter(|it| it.contains("tcgen05.ld")).collect();
    assert!(matches!(loads[..], [only] if only.ends_with(", 32;")), "{}", both.text);
    assert!(both.unworkable == 0 && !both.text.contains("approximate"), "{}", both.text);
    assert_eq!(with(load("t16_t31", "0x60")).unworkable, 1);
}

#[test]
fn ampere_multiplies_brain_floats_by_fusing() {
    let code = format!("{START}HMUL2.BF16_V2 R4, R0, R1\nSTG.E [R2.64], R4\nEXIT");
    let translation = translate("sm_80", &code, to(Form::Ptx));
    assert!(translation.text.contains("fma.rn.bf16x2"), "{}", translation.text);
    assert_eq!(translation.unworkable, 0);
}

#[test]
fn an_address_in_another_block_is_not_converted_as_the_blocks_own() {
    let code = "S2R R0, SR_CgaCtaId\nLOP3.LUT R0, R0, 0x1, RZ, 0x3c, !PT\nMOV R1, 0x400
        PRMT R2, R0, 0x654, R1\nS2R R3, SR_SWINHI\nST.E [R2.64], RZ\nEXIT";
    let text = translate("sm_90", code, to(Form::Cuda)).text;
    assert!(text.contains("__cvta_shared_to_generic(0u)"), "{text}");
    assert_eq!(text.matches("__cvta_shared_to_generic").count(), 1, "{text}");
}

#[test]
fn a_small_dividends_product_is_a_division() {
    let code = "IMAD R4, R1, 0x3334, RZ\nSHF.R.U32.HI R4, RZ, 0x10, R4\nSTG.E [R2.64], R4";
    check(
        Form::Cuda,
        code,
        expect![[r#"
        param0[0] = threadIdx.x / 5;
    "#]],
    );
}
