use expect_test::{Expect, expect};

use super::*;
use crate::ide::addresses::tests::{AMPERE, TESLA};
use crate::ide::testing::Fixture;

fn check(text: &str, addresses: &[&str], expected: Expect) {
    let fixture = Fixture::new(text);
    let scope = Scope {
        near: text.find("<CURSOR>").map(|offset| TextSize::new(offset as u32)),
        ..Scope::default()
    };
    let line = |mark: &str, found: &Match| {
        let scope =
            found.function.as_ref().map(|function| format!(" in {function}")).unwrap_or_default();
        let source =
            found.source.as_ref().map(|source| format!(" from {source}")).unwrap_or_default();
        format!("  {mark} {}: {}{scope}{source}\n", found.name, found.description)
    };
    let answer = |address: &&str| match lookup(&fixture.snapshot, fixture.file, address, scope) {
        Ok(answer) => {
            format!("{address}\n")
                + &answer
                    .matches
                    .iter()
                    .map(|found| line("=", found))
                    .chain(answer.nearest.iter().map(|found| line("~", found)))
                    .collect::<String>()
        }
        Err(message) => format!("{address}\n  ! {message}\n"),
    };
    expected.assert_eq(&addresses.iter().map(answer).collect::<String>());
}

#[test]
fn data_in_a_listing() {
    check(
        AMPERE,
        &[
            "c[0x0][0x174]",
            "c[0][0]",
            "c[0x3][0xc]",
            "const:4",
            "c[0x4][0x4]",
            "shared:0x94",
            "shared:0x4000",
            "local:8",
            "global:0",
            "param:0x20",
            "c[0x0][0x190]",
            "R7",
        ],
        expect![[r#"
        c[0x0][0x174]
          = param 0 (Params)+0x14: parameter 0, Params, 32 bytes at 0x160 (inferred) in image::blur(Params, float const*)
        c[0][0]
          = %ntid.x: set by the driver at launch
        c[0x3][0xc]
          = filter+0xc: constant variable, 16 bytes at 0x0; holds 0x3fc00000: as an integer 1069547520, as a float 1.5
        const:4
          = filter+0x4: constant variable, 16 bytes at 0x0; holds 0x1: as an integer 1, as a float 1e-45
        c[0x4][0x4]
          = &counter (high word): its address, which the loader fills in
        shared:0x94
          = halo+0xc: shared variable, 64 bytes at 0x88 (inferred) in image::blur(Params, float const*)
        shared:0x4000
          ~ halo: shared variable, 64 bytes at 0x88 (inferred) in image::blur(Params, float const*)
        local:8
          = frame+0x8: the stack frame, 16 bytes at 0x0 in image::blur(Params, float const*)
        global:0
          = counter: global variable, 4 bytes at 0x0
        param:0x20
          = param 1 (float const*): parameter 1, float const*, 8 bytes at 0x180 (inferred) in image::blur(Params, float const*)
        c[0x0][0x190]
          ~ param 1 (float const*): parameter 1, float const*, 8 bytes at 0x180 (inferred) in image::blur(Params, float const*)
        R7
          ! `R7` is not an address; write one like `c[0x0][0x168]`, `shared:0x40` (or `local:`, `const:`, `global:`, `param:`), `0x1a0`, `kernel+0x1a0` or `PC=0x018`
    "#]],
    );
}

#[test]
fn code_in_a_listing() {
    let addresses = [
        "0x20",
        "/*0020*/",
        "blur+0x28",
        "=========     at image::blur(Params, const float *)+0x30 in /src/a.cu:9",
        "at 0x00000030 in a.cu:9:image::blur(Params)",
        "helper+0x0",
        "0x900",
        "sharpen+0x10",
    ];
    check(
        AMPERE,
        &addresses,
        expect![[r#"
            0x20
              = image::blur+0x20: S2R R0, SR_TID.X; in image::blur(Params, float const*) from a.cu:9
            /*0020*/
              = image::blur+0x20: S2R R0, SR_TID.X; in image::blur(Params, float const*) from a.cu:9
            blur+0x28
              = image::blur+0x20: S2R R0, SR_TID.X; in image::blur(Params, float const*) from a.cu:9
            =========     at image::blur(Params, const float *)+0x30 in /src/a.cu:9
              = image::blur+0x30: IMAD R3, R0, c[0x0][0x0], c[0x0][0x174]; in image::blur(Params, float const*) from a.cu:9
            at 0x00000030 in a.cu:9:image::blur(Params)
              = image::blur+0x30: IMAD R3, R0, c[0x0][0x0], c[0x0][0x174]; in image::blur(Params, float const*) from a.cu:9
            helper+0x0
              = helper+0x0: RET.REL.NODEC R20 0x0; in image::blur(Params, float const*) from a.cu:9
            0x900
              ~ helper+0x0: RET.REL.NODEC R20 0x0; in image::blur(Params, float const*) from a.cu:9
            sharpen+0x10
              ! no function is called `sharpen`, and no line information says that it is inlined there
        "#]],
    );
}

#[test]
fn tesla_counts_elements_and_the_simulator_counts_the_converters_instructions() {
    check(
        TESLA,
        &[
            "g [0x6]",
            "g [0x1].U16",
            "s[0x0018]",
            "c [0x0] [0x2]",
            "constant0[0x8]",
            "shared:0x20",
            "PC=0x00c",
        ],
        expect![[r#"
        g [0x6]
          = n: parameter 1, .u32, 4 bytes at 0x18 (inferred) in scale
        g [0x1].U16
          = %ntid.x: set by the driver at launch
        s[0x0018]
          = n: parameter 1, .u32, 4 bytes at 0x18 (inferred) in scale
        c [0x0] [0x2]
          = taps+0x8: constant variable, 16 bytes at 0x0; holds 0x3f800000: as an integer 1065353216, as a float 1.0
        constant0[0x8]
          = taps+0x8: constant variable, 16 bytes at 0x0; holds 0x3f800000: as an integer 1065353216, as a float 1.0
        shared:0x20
          = tile+0x4: shared variable, 64 bytes at 0x1c (inferred) in scale
        PC=0x00c
          = scale+0x8: IMUL.U16.U16 R3, g [0x1].U16, R0L; in scale
    "#]],
    );
}

const MODULE: &str = r#".version 8.0
.target sm_80
.global .u32 counter;
.const .b8 table[12];
.shared .u64 flag;
.entry first() {
    .shared .b8 tile[200];
    .local .u16 small;
    .local .u64 large;
    .loc 1 4 0
    bar.sync 0;
    ret;
}
.shared .b8 late[8];
.entry second() {
    .shared .u32 word;
    { exit; }
}
.file 1 "a.cu"
"#;

#[test]
fn ptx_has_the_simulators_layout() {
    check(
        MODULE,
        &[
            "global:0x100",
            "const:0x184",
            "shared:0",
            "shared:0x84",
            "shared:0x10",
            "local:0x8",
            "local:2",
            "PC=0x008",
            "pc=0x010",
            "second+0x0",
            "PC=0x100",
        ],
        expect![[r#"
            global:0x100
              = counter: global variable, 4 bytes at 0x100
            const:0x184
              = table+0x4: constant variable, 12 bytes at 0x180
            shared:0
              = flag: shared variable, 8 bytes at 0x0
            shared:0x84
              = tile+0x4: shared variable, 200 bytes at 0x80 in first
            shared:0x10
              = word: shared variable, 4 bytes at 0x10 in second
            local:0x8
              = large: local variable, 8 bytes at 0x8 in first
            local:2
              ~ small: local variable, 2 bytes at 0x0 in first
              ~ large: local variable, 8 bytes at 0x8 in first
            PC=0x008
              = first+0x8: ret; in first from a.cu:4
            pc=0x010
              = second+0x0: exit; in second
            second+0x0
              ! that is a place in SASS, and this file has only PTX; for the simulator's program counter, write `PC=0x018`
            PC=0x100
              ~ second+0x0: exit; in second
        "#]],
    );
}

#[test]
fn ptxplus_has_aliases_parameters_and_half_instructions() {
    let module = ".version 1.4+\n.target sm_13\n.const .u32 constant0[4];\n.const .b8 taps[8];\n.constptr taps, constant0, 8;
        .entry k(.param .u64 out, .param .u32 n) { .reg .u32 $r<2>; mov.half.u32 $r0, 1; mov.half.u32 $r1, 2; exit; }";
    check(
        module,
        &["constant0[0xc]", "const:0x108", "const:0x100", "s[0x0018]", "PC=0x004", "PC=0x008"],
        expect![[r#"
        constant0[0xc]
          = taps+0x4: constant variable, 8 bytes at 0x8
        const:0x108
          = taps: constant variable, 8 bytes at 0x108
        const:0x100
          = constant0: constant variable, 16 bytes at 0x100
        s[0x0018]
          = n: parameter 1, .u32, 4 bytes at 0x18 in k
        PC=0x004
          = k+0x4: mov.half.u32 $r1, 2; in k
        PC=0x008
          = k+0x8: exit; in k
    "#]],
    );
}

#[test]
fn the_function_at_the_cursor_answers_first() {
    let listing = "code for sm_80\nFunction : a\n/*0000*/ NOP ;\n/*0010*/ NOP ;\nFunction : b\n/*0000*/ <CURSOR>EXIT ;\n";
    check(
        listing,
        &["0x0", "0x10", "a+0x0"],
        expect![[r#"
            0x0
              = b+0x0: EXIT; in b
            0x10
              = a+0x10: NOP; in a
            a+0x0
              = a+0x0: NOP; in a
        "#]],
    );
}
