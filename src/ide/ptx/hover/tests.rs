use expect_test::{Expect, expect};

use super::super::tests::kernel;
use crate::ide::testing::Fixture;

fn text(fixture: Fixture) -> String {
    super::hover(fixture.cursor()).map_or("nothing".to_owned(), |hover| hover.markdown) + "\n"
}

fn check(body: &str, expected: Expect) {
    expected.assert_eq(&text(kernel(body)));
}

#[test]
fn an_instruction_is_explained_modifier_by_modifier() {
    check(
        "ld.acq<CURSOR>uire.gpu.global.v2.u32 {%r1, %r2}, [%rd1+8];",
        expect![[r#"
        ```ptx
        ld.acquire.gpu.global.v2.u32 {d × 2}, [address]
        ```

        Loads from memory.

        - `.acquire`: Later accesses see what was written before the matching release.
        - `.gpu`: For the threads of this device.
        - `.global`: Global memory.
        - `.v2`: Works on a vector of this many elements.
        - `.u32`: An unsigned integer of 32 bits.
        - `d` = `{%r1, %r2}`: written; a vector of 2 32-bit or wider integer registers
        - `address` = `[%rd1+8]`: a global address, whose memory is read

        Needs PTX 6.0 (CUDA 9.0), on sm_70 or later. [Manual](https://docs.nvidia.com/cuda/parallel-thread-execution/index.html#data-movement-and-conversion-instructions-ld)
    "#]],
    );
}

#[test]
fn a_half_typed_instruction_shows_its_nearest_form() {
    check(
        "<CURSOR>fma.f32 sum,",
        expect![[r#"
        ```ptx
        fma.f32 d, a, b, c
        ```

        Computes `a * b + c` with a single rounding.

        - `.f32`: A single-precision float.
        - `d`: written; an `.f32` or `.b32` register
        - `a`: read; an `.f32` or `.b32` value
        - `b`: read; an `.f32` or `.b32` value
        - `c`: read; an `.f32` or `.b32` value

        No form has these modifiers. [Manual](https://docs.nvidia.com/cuda/parallel-thread-execution/index.html#floating-point-instructions-fma)
    "#]],
    );
}

#[test]
fn ptxplus_has_no_types_or_versions() {
    let module = ".version 1.4+\n.target sm_13\n.entry k() { .reg .u32 $r<4>;\n<CURSOR>add.half.f32 $r1, -$r2, s[0x0010]; }";
    expect![[r#"
        ```ptx
        add.half.f32 d, a, b
        ```

        Adds two values.

        - `.half`: PTXPlus: the machine instruction has 4 bytes, not 8.
        - `.f32`: A single-precision float.
        - `d` = `$r1`: written
        - `a` = `-$r2`: read
        - `b` = `s[0x0010]`: read

        [Manual](https://docs.nvidia.com/cuda/parallel-thread-execution/index.html#integer-arithmetic-instructions-add)
    "#]].assert_eq(&text(Fixture::new(module)));
}

#[test]
fn lop3_and_prmt_show_what_their_constants_do() {
    let bodies = [
        "lop3.b32 %r0, %r1, %r2, 255, <CURSOR>0xea;",
        "lop3.b32 %r0, %r0, %r1, %r2, <CURSOR>0x96;",
        "lop3.b32 %r0, %r0, %r1, %r2, <CURSOR>0x01;",
        "prmt.b32 %r0, %r1, %r2, <CURSOR>0x5b40;",
        "prmt.b32.b4e %r0, %r1, %r2, <CURSOR>1;",
    ];
    expect![[r#"
        `234` = `0xea`

        `%r0 = (%r1 & %r2) | 255`
        `150` = `0x96`

        `%r0 = %r1 ^ %r0 ^ %r2`
        `1` = `0x1`

        `%r0 = ~%r1 & ~%r2 & ~%r0`
        `23360` = `0x5b40`

        From the highest byte down, `%r0` gets byte 1 of `%r2`, the sign of byte 3 of `%r1`, byte 0 of `%r2`, byte 0 of `%r1`.
        `1` = `0x1`

        From the highest byte down, `%r0` gets byte 2 of `%r2`, byte 3 of `%r2`, byte 0 of `%r1`, byte 1 of `%r1`.
    "#]].assert_eq(&bodies.map(|body| text(kernel(body))).concat());
}

#[test]
fn names_show_their_declarations() {
    let bodies = [
        "mov.b32 %r1<CURSOR>, 0;",
        "mov.u32 %r1, <CURSOR>tile;",
        "call <CURSOR>_Z5twicei;",
        "mov.u32 %r1, %tid.<CURSOR>x;",
        "bra <CURSOR>nowhere;",
    ];
    expect![[r#"
        ```ptx
        .reg .b32 %r1
        ```
        ```ptx
        .shared .align 4 .b8 tile[256]
        ```

        256 bytes, aligned to 4.
        ```ptx
        .func (.param .b32) _Z5twicei(.param .b32)
        ```

        ```cpp
        twice(int)
        ```
        ```ptx
        .sreg .v4 .u32 %tid
        ```

        This thread's index in its block (`threadIdx`).

        In every version of PTX, on any target. [Manual](https://docs.nvidia.com/cuda/parallel-thread-execution/index.html#special-registers-tid)
        nothing
    "#]].assert_eq(&bodies.map(|body| text(kernel(body))).concat());
}

#[test]
fn literals_show_their_values() {
    let literals = ["0f3FC00000", "0d400921FB54442D18", "0fFF800000", "1065353216", "0x10"];
    expect![[r#"
        `1.5` as `.f32`
        `3.141592653589793` as `.f64` (`0d400921FB54442D18`)
        `-inf` as `.f32`
        `1065353216` = `0x3f800000`, the bits of `1.0`
        `16` = `0x10`
    "#]]
    .assert_eq(
        &literals.map(|literal| text(kernel(&format!("mov.b32 %r1, <CURSOR>{literal};")))).concat(),
    );
}

#[test]
fn directives_are_explained() {
    let modules = [
        ".version <CURSOR>8.4",
        ".version 8.4\n.target <CURSOR>sm_90a",
        ".version 8.4\n.global <CURSOR>.u16 a;",
        ".version 8.4\n.file 1 \"a.cu\"\n.entry k() {\n<CURSOR>.loc 1 7 3\n}",
    ];
    expect![[r#"
        PTX 8.4 needs CUDA 12.4 or later, or a driver as new.

        `.version`: The version of PTX that the module is written in. It comes first.

        In every version of PTX, on any target. [Manual](https://docs.nvidia.com/cuda/parallel-thread-execution/index.html#ptx-module-directives-version)
        `sm_90a` needs PTX 8.0 or later.

        `.target`: The architecture whose features the module may use.

        In every version of PTX, on any target. [Manual](https://docs.nvidia.com/cuda/parallel-thread-execution/index.html#ptx-module-directives-target)
        `.u16`: An unsigned integer of 16 bits.
        `a.cu:7`

        `.loc`: The source file, line and column of the instructions that follow.

        In every version of PTX, on any target. [Manual](https://docs.nvidia.com/cuda/parallel-thread-execution/index.html#debugging-directives-loc)
    "#]].assert_eq(&modules.map(|module| text(Fixture::new(module))).concat());
}

#[test]
fn pasted_code_is_explained_without_a_function_or_under_a_prompt() {
    let fragment = include_str!("../../../../tests/faults/pasted/ptx-fragment.ptx");
    let prompted = include_str!("../../../../tests/faults/pasted/julia-ptx.ptx");
    let cases = [
        (fragment, "mul.wide", "`a` = `%r1`"),
        (fragment, "%tid", ".sreg .v4 .u32 %tid"),
        (fragment, "bra", "`$L__BB0_2`"),
        (prompted, "st.global", "`[%rd1]`"),
    ];
    for (text, needle, expected) in cases {
        let fixture = crate::ide::testing::Fixture::before(text, needle);
        let markdown = crate::ide::hover(fixture.cursor()).unwrap().markdown;
        assert!(markdown.contains(expected), "{markdown}");
    }
}
