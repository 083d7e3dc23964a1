use expect_test::{Expect, expect};

use crate::ide::testing::Fixture;
use crate::ide::{self, InlayHintKinds};

/// A kernel whose code has `x`, `y`, `b`, the size `n`, the pointer `base` and the address `t` of `tile`.
fn kernel(block: &str, code: &str) -> String {
    format!(
        ".version 8.0\n.target sm_80\n.address_size 64\n\
         .entry k(.param .u64 in, .param .u32 size) {block} {{\n\
         .reg .pred p, q; .reg .b32 x, y, b, n, t, i, j, v, w<4>; .reg .b64 base, a;\n\
         .shared .align 128 .b8 tile[16384];\n\
         mov.u32 x, %tid.x; mov.u32 b, %ctaid.x; mov.u32 t, tile;\n\
         ld.param.u64 base, [in]; ld.param.u32 n, [size];\n{code}\n}}"
    )
}

const GLOBAL: &str = "mad.wide.s32 a, i, 4, base; ld.global.u32 v, [a];";
const SHARED: &str = "mad.lo.u32 j, i, 4, t; ld.shared.u32 v, [j];";

fn hints(block: &str, code: &str) -> String {
    let fixture = Fixture::new(&kernel(block, code));
    let hints = ide::inlay_hints(
        &fixture.snapshot,
        fixture.file,
        fixture.whole(),
        InlayHintKinds::default(),
    );
    hints.into_iter().map(|hint| hint.label).collect::<Vec<_>>().join("; ")
}

/// The hint of an access to the word at the index that `code` leaves in `i`.
#[track_caller]
fn check_cost(access: &str, code: &str, expected: &str) {
    assert_eq!(hints(".reqntid 128", &format!("{code} {access}")), expected, "{code}");
}

/// The paragraphs that this module adds to the hover.
#[track_caller]
fn check_hover(block: &str, code: &str, expected: Expect) {
    let fixture = Fixture::new(&kernel(block, code));
    expected.assert_eq(&super::extend_ptx_hover(fixture.cursor(), None).unwrap().markdown);
}

#[track_caller]
fn check_formula(code: &str, expected: &str) {
    let fixture = Fixture::new(&kernel("", &format!("{code} mov.u32 v, <CURSOR>i;")));
    let markdown = super::extend_ptx_hover(fixture.cursor(), None).unwrap().markdown;
    assert_eq!(markdown.split('`').nth(3), Some(expected), "{markdown}");
}

#[test]
fn a_formula_reads_like_the_index_in_the_source() {
    check_formula("mov.u32 j, %ntid.x; mad.lo.u32 i, b, j, x;", "ctaid.x * ntid.x + tid.x");
    check_formula("shl.b32 i, x, 2; and.b32 i, i, 0x7c;", "4 * (tid.x & 31)");
    check_formula("and.b32 j, x, 7; shl.b32 i, b, 3; or.b32 i, i, j;", "8 * ctaid.x + (tid.x & 7)");
    check_formula(
        "mul.wide.u32 a, x, -858993459; shr.u64 a, a, 34; cvt.u32.u64 i, a;",
        "tid.x / 5",
    );
    check_formula("sub.u32 i, 31, x;", "31 - tid.x");
    check_formula("add.u32 i, x, n; sub.u32 i, i, n;", "tid.x");
    check_formula("shr.s32 i, n, 1;", "(int)size >> 1");
    check_formula("lop3.b32 i, x, 7, b, 0x6a;", "ctaid.x ^ (tid.x & 7)");
    check_formula("ld.global.u32 i, [base+8];", "load(in + 8)");
}

#[test]
fn a_multiplier_that_is_not_a_division_for_every_value_stays() {
    check_formula("mul.hi.u32 i, n, 858993460;", "umulhi(size, 0x33333334)");
}

#[test]
fn a_merge_chooses_by_the_branch() {
    let code = "mov.u32 i, x; setp.lt.s32 p, x, 16; @p bra done; add.u32 i, x, 100; done:";
    check_formula(code, "tid.x + ((tid.x < 16) ? 0 : 100)");
}

#[test]
fn a_loop_shows_its_step() {
    let code = "mad.wide.u32 a, x, 4, base; mov.u32 i, 0;\n\
        again: ld.global.u32 v, [<CURSOR>a]; add.u64 a, a, 512; add.u32 i, i, 1; setp.lt.s32 p, i, n; @p bra again;";
    check_hover(
        ".reqntid 128",
        code,
        expect![[r#"
            **Global address:** `in + 4 * (tid.x + 128 * iter)`. It advances by `512` each iteration. `iter` counts the iterations of the loop at line 10, from 0.

            **Cost:** A warp takes 4 sectors, which is ideal.

            ```text
            lane    0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15
            sector  0  0  0  0  0  0  0  0  1  1  1  1  1  1  1  1
            lane   16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
            sector  2  2  2  2  2  2  2  2  3  3  3  3  3  3  3  3
            ```

            *Counted for a block of 128, from .reqntid.*"#]],
    );
}

#[test]
fn sectors_follow_the_stride_and_the_alignment() {
    check_cost(GLOBAL, "mad.lo.u32 i, b, 128, x;", "4 sectors");
    check_cost(GLOBAL, "add.u32 i, x, 1;", "5 sectors (ideal 4)");
    check_cost(GLOBAL, "sub.u32 i, x, 1;", "5 sectors (ideal 4)");
    check_cost(GLOBAL, "mul.lo.u32 i, x, 32;", "32 sectors (ideal 4)");
    check_cost(GLOBAL, "shr.u32 i, x, 5;", "1 sector");
    check_cost(GLOBAL, "mad.lo.u32 i, n, 8, x;", "4 sectors");
}

#[test]
fn what_depends_on_a_parameter_or_on_data_is_a_range() {
    check_cost(GLOBAL, "add.u32 i, n, x;", "4 to 5 sectors (ideal 4)");
    check_cost(GLOBAL, "mul.lo.u32 i, n, x;", "up to 32 sectors (ideal 4)");
    check_cost(SHARED, "mul.lo.u32 i, n, x;", "up to 32 wavefronts (ideal 1)");
    let gather = "mad.wide.u32 a, x, 4, base; ld.global.u32 i, [a]; mad.wide.s32 a, i, 4, base; ld.global.u32 v, <CURSOR>[a];";
    check_hover(
        ".reqntid 128",
        gather,
        expect![[r#"
        **Global address:** `in + 4 * load(in + 4 * tid.x)`.

        **Cost:** A warp takes up to 32 sectors, where 4 would be ideal. The cost is not exact: the address comes from memory, loaded at line 9.

        *Counted for a block of 128, from .reqntid.*"#]],
    );
}

#[test]
fn data_that_cannot_move_a_lane_to_another_bank_does_not_matter() {
    let code = "mad.wide.u32 a, x, 4, base; ld.global.u32 i, [a]; mad.lo.u32 i, i, 32, x;";
    check_cost(SHARED, code, "4 sectors; 1 wavefront");
    check_cost(SHARED, "ld.global.u32 i, [base]; add.u32 i, i, x;", "1 sector; 1 wavefront");
}

#[test]
fn lanes_that_differ_only_in_the_high_word_are_not_taken_for_one() {
    let code = "cvt.u64.u32 a, x; shl.b64 a, a, 32; add.u64 a, a, base; ld.global.u32 v, [a];";
    assert_eq!(hints(".reqntid 32", code), "up to 32 sectors (ideal 4)");
}

#[test]
fn wavefronts_see_through_swizzles_and_divisions() {
    check_cost(SHARED, "mul.lo.u32 i, x, 33;", "1 wavefront");
    check_cost(SHARED, "and.b32 i, x, 31; xor.b32 j, i, 5; mad.lo.u32 i, i, 32, j;", "1 wavefront");
    let fifths = "rem.u32 i, x, 5; div.u32 j, x, 5; mad.lo.u32 i, i, 64, j;";
    check_cost(SHARED, fifths, "5 wavefronts (ideal 1)");
    let warp = "shr.u32 i, x, 5; shfl.sync.idx.b32 i, i, 0, 31, -1; mul.lo.u32 i, i, 32;";
    check_cost(SHARED, warp, "1 wavefront");
}

#[test]
fn the_shape_of_the_block_counts_and_an_assumed_one_is_marked() {
    let code = format!("mov.u32 y, %tid.y; mad.lo.u32 i, y, 64, x; {SHARED}");
    assert_eq!(hints(".reqntid 8, 16", &code), "4 wavefronts (ideal 1)");
    assert_eq!(hints("", &code), "~1 wavefront");
}

#[test]
fn a_warp_that_is_not_full_has_fewer_lanes() {
    let code = format!("mul.lo.u32 i, x, 32; {SHARED}");
    assert_eq!(hints(".reqntid 7", &code), "7 wavefronts (ideal 1)");
}

#[test]
fn a_run_of_accesses_says_a_doubt_once_and_a_certain_cost_each_time() {
    let thrice = |code: &str| hints(".reqntid 32", &format!("{code} {}", GLOBAL.repeat(3)));
    assert_eq!(thrice("mul.lo.u32 i, n, x;"), "up to 32 sectors (ideal 4)");
    assert_eq!(thrice("shl.b32 i, x, 1;"), ["8 sectors (ideal 4)"; 3].join("; "));
    assert_eq!(thrice("mov.u32 i, x;"), ["4 sectors"; 3].join("; "));
}

#[test]
fn an_address_of_which_nothing_is_known_gets_no_hint() {
    check_cost(GLOBAL, "mov.u32 i, %clock;", "");
}

#[test]
fn lanes_that_skip_an_access_cost_nothing() {
    let column = format!("mul.lo.u32 i, x, 32; {SHARED}");
    for leave in ["@p ret;", "@p bra end;"] {
        let code = format!("setp.ge.u32 p, x, 4; {leave} {column} end:");
        assert_eq!(hints(".reqntid 128", &code), "4 wavefronts (ideal 1)");
    }
    let never = format!("setp.lt.u32 p, x, 128; @p ret; {column}");
    assert_eq!(hints(".reqntid 128", &never), "");
}

#[test]
fn a_conflict_that_grows_with_the_iterations_is_shown() {
    let code = format!(
        "mov.u32 y, 1; again: mul.lo.u32 i, x, y; {SHARED} shl.b32 y, y, 1; setp.lt.u32 p, y, 16; @p bra again;"
    );
    assert_eq!(hints(".reqntid 32", &code), "1 wavefront, later 8");
}

#[test]
fn after_a_loop_lanes_stay_together_only_if_they_leave_together() {
    let after = |tested: &str| {
        let code = "mov.u32 i, x; mov.u32 j, 0; again: add.u32 i, i, 128; add.u32 j, j, 1;";
        let access = GLOBAL.replace("ld.", "<CURSOR>ld.");
        let code = format!("{code} setp.lt.s32 p, {tested}, n; @p bra again; {access}");
        let fixture = Fixture::new(&kernel(".reqntid 128", &code));
        super::extend_ptx_hover(fixture.cursor(), None).unwrap().markdown
    };
    assert!(after("j").contains("A warp takes 4 sectors, which is ideal."));
    assert!(after("i").contains("up to 32 sectors") && after("i").contains("may leave the loop"));
}

#[test]
fn a_conflict_gets_its_table_and_its_remedies() {
    let code = "mov.u32 y, %tid.y; mad.lo.u32 i, x, 32, y; mad.lo.u32 j, i, 4, t; <CURSOR>ld.shared.u32 v, [j];";
    check_hover(
        ".reqntid 32, 4",
        code,
        expect![[r#"
        **Shared address:** `tile + 4 * (32 * tid.x + tid.y)`.

        **Bank conflict:** A warp takes 32 wavefronts, where 1 would be ideal.

        ```text
        lane    0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15
        bank    0  0  0  0  0  0  0  0  0  0  0  0  0  0  0  0
        lane   16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
        bank    0  0  0  0  0  0  0  0  0  0  0  0  0  0  0  0
        ```

        - Padding each row of 128 bytes to 132 gives 1 wavefront.
        - Swizzling gives 1 wavefront: in rows of 128 bytes, put piece `p` of 4 bytes at `p ^ (row % 32)`.

        *Counted for a block of 32x4, from .reqntid.*"#]],
    );
}

#[test]
fn a_remedy_keeps_the_other_accesses_to_the_array_whole() {
    let code = "mad.lo.u32 j, x, 16, t; st.shared.v4.u32 [j], {x, x, x, x};\n\
        mad.lo.u32 j, x, 128, t; <CURSOR>ld.shared.u32 v, [j];";
    let fixture = Fixture::new(&kernel(".reqntid 32", code));
    let markdown = super::extend_ptx_hover(fixture.cursor(), None).unwrap().markdown;
    assert!(
        markdown.contains("Padding each row of 128 bytes to 144 gives 4 wavefronts"),
        "{markdown}"
    );
}

#[test]
fn sass_has_formulas_through_its_carries_and_its_spills() {
    let listing = "code for sm_80\nFunction : _Z5scalePfi\n\
        /*0000*/ MOV R1, c[0x0][0x28] ;\n\
        /*0010*/ S2R R0, SR_TID.X ;\n\
        /*0020*/ S2R R3, SR_CTAID.X ;\n\
        /*0030*/ IMAD R0, R3, c[0x0][0x0], R0 ;\n\
        /*0040*/ STL [R1], R0 ;\n\
        /*0050*/ LDL R5, [R1] ;\n\
        /*0060*/ LEA R2, P0, R5, c[0x0][0x160], 0x2 ;\n\
        /*0070*/ LEA.HI.X R3, R5, c[0x0][0x164], RZ, 0x2, P0 ;\n\
        /*0080*/ LDG.E R4, [R2.64] ;\n\
        /*0090*/ EXIT ;\n";
    let hover = |needle| ide::hover(Fixture::before(listing, needle).cursor()).unwrap().markdown;
    let access = hover("LDG");
    assert!(access.contains("`param0 + 4 * (ctaid.x * ntid.x + tid.x)`"), "{access}");
    assert!(
        access.contains("A warp takes 4 sectors") && access.contains("assuming a block of 256"),
        "{access}"
    );
    assert!(hover("R5, [R1]").contains("`R5` becomes `ctaid.x * ntid.x + tid.x`"));
    assert!(hover("STL").contains("`R0` is `ctaid.x * ntid.x + tid.x`"));
    assert!(!hover("R3, R5, c").contains("becomes"));
}

#[test]
fn a_value_that_a_loop_carries_may_differ_between_lanes() {
    let end = "add.u32 y, y, 1; add.u32 b, b, 1; setp.lt.u32 p, b, 9; @p bra again;";
    let shuffled = format!(
        "mov.u32 y, x; again: shfl.sync.idx.b32 i, y, 0, 31, -1; mul.lo.u32 i, i, 32; {SHARED} {end}"
    );
    assert_eq!(hints(".reqntid 32", &shuffled), "1 wavefront");
    let inner = "mov.u32 i, 0; inner: add.u32 i, i, 32; setp.lt.u32 q, i, y; @q bra inner;";
    let nested = format!("mul.lo.u32 y, x, 32; again: {inner} {SHARED} {end}");
    assert_eq!(hints(".reqntid 32", &nested), "");
}

#[test]
fn an_access_that_the_first_iteration_skips_is_not_judged_there() {
    let code = "mov.u32 i, 0; again: add.u32 i, i, 1; setp.eq.u32 p, i, 1; @p bra again;\n\
        mad.lo.u32 j, i, 4, t; ld.shared.u32 v, [j+-8]; setp.lt.u32 p, i, 9; @p bra again;";
    let found = crate::checks::tests::diagnose(&kernel(".reqntid 32", code), "");
    assert!(found.iter().all(|it| !it.code.name().starts_with("space-")), "{found:?}");
}

#[test]
fn a_conflict_among_lanes_that_may_not_run_says_so() {
    let guarded = |test: &str| {
        let code = format!("setp.{test}.u32 p, x, n; @!p ret; mul.lo.u32 i, x, 32; {SHARED}");
        hints(".reqntid 32", &code)
    };
    assert_eq!(guarded("eq"), "1 wavefront");
    assert_eq!(guarded("lt"), "32 wavefronts (ideal 1) if all lanes run");
}

#[test]
fn a_remedy_spares_a_wide_access_whose_offset_is_unknown() {
    let code = "mad.lo.u32 j, n, 16, t; ld.shared.v4.u32 {w0, w1, w2, w3}, [j];\n\
        mad.lo.u32 j, x, 128, t; <CURSOR>ld.shared.u32 v, [j];";
    let fixture = Fixture::new(&kernel(".reqntid 32", code));
    let markdown = super::extend_ptx_hover(fixture.cursor(), None).unwrap().markdown;
    assert!(markdown.contains("to 144 gives 4 wavefronts. Some accesses"), "{markdown}");
}

#[test]
fn a_parameter_that_is_added_to_a_loaded_pointer_is_not_taken_as_aligned() {
    let code = "ld.shared.u64 a, [tile]; and.b64 a, a, 0xffffffffffffff00; add.u64 base, base, a; mov.u32 i, x;";
    check_cost(GLOBAL, code, "2 wavefronts; 4 to 5 sectors (ideal 4)");
}

#[test]
fn lanes_that_lie_gigabytes_apart_are_not_taken_for_neighbours() {
    let code = "cvt.u64.u32 a, x; mad.lo.u64 a, a, 0x100000004, base; ld.global.u32 v, [a];";
    assert_eq!(hints(".reqntid 32", code), "up to 32 sectors (ideal 4)");
}

#[test]
fn the_iterations_of_an_outer_loop_are_tried_too() {
    let code = format!(
        "mov.u32 y, 1; outer: mov.u32 b, 0; inner: mad.lo.u32 i, x, y, b; {SHARED}\n\
        add.u32 b, b, 1; setp.lt.u32 q, b, 4; @q bra inner; shl.b32 y, y, 1; setp.lt.u32 p, y, 16; @p bra outer;"
    );
    assert_eq!(hints(".reqntid 32", &code), "1 wavefront, later 8");
}

#[test]
fn a_negated_quotient_keeps_its_brackets() {
    check_formula("div.u32 i, x, 3; neg.s32 i, i;", "-(tid.x / 3)");
}

#[test]
fn a_cheap_first_block_does_not_hide_the_others() {
    check_cost(GLOBAL, "mul.lo.u32 i, x, b;", "1 sector, up to 32 in other blocks");
}

#[test]
fn warps_that_never_take_part_do_not_blur_a_reduction() {
    let code = format!(
        "mov.u32 y, 2; again: mul.lo.u32 i, x, y; setp.ge.u32 q, i, 256; @q bra skip; {SHARED}\n\
        skip: shl.b32 y, y, 1; setp.le.u32 p, y, 256; @p bra again;"
    );
    assert_eq!(hints(".reqntid 256", &code), "2 wavefronts (ideal 1), later 8");
}
