use expect_test::expect;

use crate::ide;
use crate::ide::testing::Fixture;

/// What this module adds to the hover before each of `needles`.
fn hovers(text: &str, needles: &[&str]) -> String {
    const OPENINGS: [&str; 8] = [
        "**Fragments",
        "**Descriptor",
        "**Instruction d",
        "**Serialised",
        "**A ",
        "**B ",
        "**D ",
        "**M0",
    ];
    let hover = |needle: &&str| {
        let markdown = ide::hover(Fixture::before(text, needle).cursor()).unwrap().markdown;
        let is_opening = |own: &&str| OPENINGS.iter().any(|it| own.starts_with(it));
        let paragraphs = markdown.split("\n\n").skip_while(|own| !is_opening(own));
        let goes_on =
            |own: &&str| ["- ", "* ", "```text", "Lane "].iter().any(|it| own.starts_with(it));
        let own =
            paragraphs.take_while(|own| is_opening(own) || goes_on(own) || own.ends_with("\n```"));
        own.collect::<Vec<_>>().join("\n") + "\n\n"
    };
    needles.iter().map(hover).collect()
}

fn kernel(target: &str, body: &str) -> String {
    format!(
        ".version 9.0\n.target {target}\n.address_size 64\n.entry k(.param .u32 n) {{\n\
        .reg .b32 %r<20>; .reg .b64 %d<4>; .reg .pred %p;\nld.param.u32 %r19, [n];\n{body}\n}}"
    )
}

#[test]
fn an_instruction_has_formulas_and_an_operand_a_table() {
    let ptx = kernel(
        "sm_100a",
        "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%r4, %r5}, [%r19];
        ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {%r0, %r1}, [%r19];
        mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%r6, %r7, %r8, %r9}, {%r0, %r1, %r2, %r3}, {%r10, %r11}, {%r6, %r7, %r8, %r9};",
    );
    let needles = ["ldmatrix.sync.aligned.m8n8", "ldmatrix.sync.aligned.m16n16", "mma.", "%r11"];
    expect![[r#"
        **Fragments**, with `g` = lane / 4 and `t` = lane % 4:
        - M0 to M1 (8×8 each): `%r4 = M0[2t..2t+1][g]`, `%r5 = M1[2t..2t+1][g]`
        Lane `8i+r` gives the address of row `r` of `Mi`.

        **Fragments**, with `g` = lane / 4 and `t` = lane % 4:
        - M0 (16×16): `%r0 = M0[4t..4t+3][g]`, `%r1 = M0[4t..4t+3][g+8]`
        Lane `16i+r` gives the address of row `r` of `Mi`.

        **Fragments**, with `g` = lane / 4 and `t` = lane % 4:
        - A (16×16): `%r0 = A[g][2t..2t+1]`, `%r1 = A[g+8][2t..2t+1]`, `%r2 = A[g][2t+8..2t+9]`, `%r3 = A[g+8][2t+8..2t+9]`
        - B (16×8): `%r10 = B[2t..2t+1][g]`, `%r11 = B[2t+8..2t+9][g]`
        - D (16×8): `%r6 = D[g][2t]`, `%r7 = D[g][2t+1]`, `%r8 = D[g+8][2t]`, `%r9 = D[g+8][2t+1]`

        **B (16×8):** the lane that holds each element.
        ```text
        %r10             column  0  1  2  3  4  5  6  7
          rows 0..1              0  4  8 12 16 20 24 28
          rows 2..3              1  5  9 13 17 21 25 29
          rows 4..5              2  6 10 14 18 22 26 30
          rows 6..7              3  7 11 15 19 23 27 31
        %r11             column  0  1  2  3  4  5  6  7
          rows 8..9              0  4  8 12 16 20 24 28
          rows 10..11            1  5  9 13 17 21 25 29
          rows 12..13            2  6 10 14 18 22 26 30
          rows 14..15            3  7 11 15 19 23 27 31
        ```

    "#]].assert_eq(&hovers(&ptx, &needles));
    let sass = "code for sm_80\nFunction : k
        /*0000*/ HMMA.1688.F32.TF32 R4, R8, R12, RZ ;
        /*0010*/ DMMA.884 R4, R8, R10, R4 ;
        /*0020*/ LDSM.16.M88 R2, [R0] ;";
    expect![[r#"
        **Fragments**, with `g` = lane / 4 and `t` = lane % 4:
        - A (16×8): `R8 = A[g][t]`, `R9 = A[g+8][t]`, `R10 = A[g][t+4]`, `R11 = A[g+8][t+4]`
        - B (8×8): `R12 = B[t][g]`, `R13 = B[t+4][g]`
        - D (16×8): `R4 = D[g][2t]`, `R5 = D[g][2t+1]`, `R6 = D[g+8][2t]`, `R7 = D[g+8][2t+1]`

        **Fragments**, with `g` = lane / 4 and `t` = lane % 4:
        - A (8×4): `R8 = A[g][t]`
        - B (4×8): `R10 = B[t][g]`
        - D (8×8): `R4 = D[g][2t]`, `R6 = D[g][2t+1]`

        **M0 (8×8):** the lane that holds each element.
        ```text
        R2 (M0)             row  0  1  2  3  4  5  6  7
          columns 0..1           0  4  8 12 16 20 24 28
          columns 2..3           1  5  9 13 17 21 25 29
          columns 4..5           2  6 10 14 18 22 26 30
          columns 6..7           3  7 11 15 19 23 27 31
        ```
        Lane `8i+r` gives the address of row `r` of `Mi`.

    "#]]
    .assert_eq(&hovers(sass, &["HMMA", "DMMA", "R2, [R0]"]));
}

#[test]
fn the_constant_part_of_a_descriptor_is_read() {
    let hopper = kernel(
        "sm_90a",
        "bfe.u32 %r0, %r19, 4, 14; cvt.u64.u32 %d0, %r0; or.b64 %d1, %d0, 0x4000004002000000;
        mov.b64 %d2, 0x8002002000010040;
        wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%r1, %r2, %r3, %r4, %r5, %r6, %r7, %r8}, %d1, %d2, 1, 1, 1, 0, 0;",
    );
    expect![[r#"
        **Fragments**, with `w` = warp % 4, `g` = lane / 4 and `t` = lane % 4:
        - D (64×16): `%r1 = D[16w+g][2t]`, `%r2 = D[16w+g][2t+1]`, `%r3 = D[16w+g+8][2t]`, `%r4 = D[16w+g+8][2t+1]`; each further 4 registers lie 8 columns on
        **Descriptor of A:** leading byte offset 8192, stride byte offset 1024, 128-byte swizzle. Computed at run time: start.
        **Descriptor of B:** starts at 0x400, leading byte offset 16, stride byte offset 512, base offset 1, 64-byte swizzle.

        **Descriptor of B:** starts at 0x400, leading byte offset 16, stride byte offset 512, base offset 1, 64-byte swizzle.

    "#]].assert_eq(&hovers(&hopper, &["wgmma", "%d2, 1"]));
    let blackwell = kernel(
        "sm_100a",
        "mov.b64 %d1, 0x4000404000010040; cvt.u64.u32 %d2, %r19; mov.b32 %r1, 0x04210494; setp.eq.u32 %p, %r19, 0;
        tcgen05.mma.sp.cta_group::1.kind::f16 [%r19], %d1, %d2, [%r19], %r1, %p;",
    );
    expect![[r#"
        **Descriptor of A:** starts at 0x400, leading byte offset 16, stride byte offset 1024, 128-byte swizzle.
        **Descriptor of B:** stride byte offset 0, no swizzle, bits 46 to 48 hold 0, but must hold 1. Computed at run time: start, leading byte offset.
        **Instruction descriptor:** M = 64, N = 128, K = 32, A is bf16, B is bf16, D is f32, A is sparse, B is transposed (N-major).

    "#]].assert_eq(&hovers(&blackwell, &["tcgen05.mma"]));
    let sass = "code for sm_100a\nFunction : k
        /*0000*/ UMOV UR10, 0x10040 ;
        /*0010*/ UMOV UR11, 0x40004040 ;
        /*0020*/ UMOV UR9, 0x8400910 ;
        /*0030*/ UTCHMMA gdesc[UR10], gdesc[UR12], tmem[UR6], tmem[UR8], idesc[UR9], UP0 ;
        /*0040*/ UMOV UR15, 0x8200480 ;
        /*0050*/ UTCOMMA.4X gdesc[UR10], gdesc[UR10], tmem[UR6], tmem[UR14], idesc[UR15], tmem[UR8], UP0 ;
        /*0060*/ UMOV UR15, 0x8a00020 ;
        /*0070*/ UTCQMMA tmem[UR5], gdesc[UR10], tmem[UR6], tmem[UR14], idesc[UR15], tmem[UR8], UP0 ;
        /*0080*/ UTCCP.T.S tmem[UR6], gdesc[UR10] ;";
    expect![[r#"
        **Descriptor of A:** starts at 0x400, leading byte offset 16, stride byte offset 1024, 128-byte swizzle.
        **Descriptor of B:** it is computed at run time.
        **Instruction descriptor:** M = 128, N = 256, K = 8, A is tf32, B is tf32, D is f32.

        **Descriptor of A:** starts at 0x400, leading byte offset 16, stride byte offset 1024, 128-byte swizzle.
        **Descriptor of B:** starts at 0x400, leading byte offset 16, stride byte offset 1024, 128-byte swizzle.
        **Instruction descriptor:** M = 128, N = 128, K = 64, A is e2m1, B is e2m1, scales are ue4m3.

        **Descriptor of B:** starts at 0x400, leading byte offset 16, stride byte offset 1024, 128-byte swizzle.
        **Instruction descriptor:** M = 128, N = 128, K = 32, A is e4m3, B is e4m3, scales are ue8m0, B's scale ID is 2.

        **Descriptor of the source:** starts at 0x400, leading byte offset 16, stride byte offset 1024, 128-byte swizzle.

    "#]].assert_eq(&hovers(sass, &["UTCHMMA", "UTCOMMA", "UTCQMMA", "UTCCP"]));
}

#[test]
fn serialised_products_are_blamed_on_ptxas_only_if_the_ptx_lets_them_overlap() {
    let wait = "WARPGROUP.DEPBAR.LE gsb0, 0x0 ;";
    let product = "HGMMA.64x8x16.F32 R24, gdesc[UR4], R24, gsb0 ;";
    let sass = |between| {
        format!("code for sm_90a\nFunction : k\n{product}\n{between}\n{product}\n{wait}\nEXIT ;\n")
    };
    let ptx = |between| {
        let product = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r1, %r2, %r3, %r4}, %d1, %d2, 1, 1, 1, 0, 0;";
        let body = format!("{product}\n{between}\n{product}\nwgmma.wait_group.sync.aligned 0;");
        format!("//- ptx\n{}", kernel("sm_90a", &body))
    };
    let verdict = |text: String| {
        let lens = ide::function_figures(Fixture::before(&text, "EXIT").cursor()).unwrap();
        let hover = hovers(&text, &["HGMMA"]);
        assert_eq!(lens.contains("serialised"), hover.contains("**Serialised"));
        (lens.contains("serialised"), hover.contains("The PTX lets them overlap"))
    };
    assert_eq!(verdict(sass(wait)), (true, false));
    assert_eq!(verdict(sass(wait) + &ptx("")), (true, true));
    assert_eq!(verdict(sass(wait) + &ptx("wgmma.wait_group.sync.aligned 0;")), (false, false));
    assert_eq!(verdict(sass("WARPGROUP.DEPBAR.LE gsb0, 0x1 ;") + &ptx("")), (false, false));
}
