use expect_test::{Expect, expect};

use crate::ide::testing::Fixture;
use crate::ide::{self, InlayHintKinds, Symbol};
use crate::model::profile::tests::{PAGE, PTX, SASS, STATISTICS};

/// A listing with an address on each line that is no label.
fn listing(target: &str, code: &str) -> String {
    let step = if target == "sm_80" { 16 } else { 8 };
    let lines = code.lines().map(str::trim).enumerate().map(|(index, line)| {
        let (prefix, line) = line
            .split_once("] ")
            .filter(|_| line.starts_with('['))
            .map_or((String::new(), line), |(prefix, rest)| (format!("{prefix}] "), rest));
        format!("{prefix}/*{:04x}*/ {line} ;\n", index * step)
    });
    format!("code for {target}\nFunction : k\n{}", lines.collect::<String>())
}

fn lenses(fixture: &Fixture) -> String {
    let lenses = super::loop_lenses(&fixture.snapshot, fixture.file);
    lenses.into_iter().map(|(_, title)| title + "\n").collect()
}

fn check_lenses(text: &str, expected: Expect) {
    expected.assert_eq(&lenses(&Fixture::new(text)));
}

fn outline(symbols: &[Symbol], depth: usize) -> String {
    let entry = |it: &Symbol| {
        format!("{}{}\n{}", "  ".repeat(depth), it.name, outline(&it.children, depth + 1))
    };
    symbols.iter().map(entry).collect()
}

/// The part of a hover from `heading` on.
fn hover_from(fixture: &Fixture, heading: &str) -> String {
    let markdown = ide::hover(fixture.cursor()).unwrap().markdown;
    let start = markdown.find(heading).unwrap_or_else(|| panic!("{markdown}"));
    markdown[start..].split("\n\n*No PTX").next().unwrap().to_owned()
}

const NEST: &str = "[B------:R-:W-:-:S01] MOV R0, RZ
    [B------:R-:W-:-:S02] MOV R2, RZ
    [B------:R-:W-:-:S04] HMMA.16816.F32 R4, R8, R12, R4
    [B------:R-:W-:-:S05] @P2 BRA 0x50
    [B------:R-:W-:-:S10] DADD R14, R14, R14
    [B------:R-:W-:-:S03] IADD3 R2, R2, 0x1, RZ
    [B------:R-:W-:-:S06] @P0 BRA 0x20
    [B------:R-:W-:-:S07] STG.E [R14.64], R2
    [B------:R-:W-:-:S08] @P1 BRA 0x10
    [B------:R-:W-:-:S05] BPT.TRAP 0x1
    [B------:R-:W-:-:S00] BRA 0xa0
    [B------:R-:W-:-:S00] NOP";

#[test]
fn a_loop_counts_those_inside_it_and_the_closing_jump_is_none() {
    check_lenses(
        &listing("sm_80", NEST),
        expect![[r#"
        loop at 0x10: 8 instructions (3 control, 1 tensor, 1 double, 1 integer, …), 45 stall cycles (the shortest way has 35, a lower bound), up to 14 live registers
        loop at 0x20: 5 instructions (2 control, 1 tensor, 1 double, 1 integer), 28 stall cycles (the shortest way has 18, a lower bound), up to 14 live registers
    "#]],
    );
}

#[test]
fn every_generation_and_ptx_have_loops() {
    check_lenses(
        SASS,
        expect![[r#"
        loop at 0x170: 10 instructions (4 integer, 3 shared, 1 float, 1 sync, …), 48 stall cycles (a lower bound), up to 7 live registers
    "#]],
    );
    check_lenses(
        PTX,
        expect![[r#"
        loop at dot.cu:16: 12 instructions (5 integer, 3 shared, 2 control, 1 float, …), up to 8 live register words
    "#]],
    );
    let maxwell = "PBK 0x28\nLDS R0, [R1]\n@P0 BRK\nMUFU.RCP R0, R0\nBRA 0x8\nEXIT";
    check_lenses(
        &listing("sm_20", maxwell),
        expect![[r#"
        loop at 0x8: 4 instructions (2 control, 1 transcendental, 1 shared), up to 2 live registers
    "#]],
    );
    let tesla = "MVI R1, 0x1\nLST.U32 local [0x0], R1\nRCP R2, R2\nLLD.U32 R1, local [0x0]\nBRA C0.NE, 0x8\nRET";
    check_lenses(
        &listing("sm_13", tesla),
        expect![[r#"
        loop at 0x8: 4 instructions (2 local, 1 transcendental, 1 control), up to 2 live registers, 1 stack store and 1 stack load each iteration
    "#]],
    );
}

#[test]
fn loops_nest_in_the_outline_and_fold() {
    let summary = |text: &str| {
        let fixture = Fixture::new(text);
        let folds = ide::folding_ranges(&fixture.snapshot, fixture.file).into_iter();
        let line = |offset: ptxls_syntax::TextSize| text[..offset.into()].split('\n').count();
        let folds: Vec<_> = folds.map(|fold| line(fold.start())..line(fold.end())).collect();
        format!("{}{folds:?}", outline(&ide::outline(&fixture.snapshot, fixture.file), 0))
    };
    expect![[r#"
        k
          loop at 0x10
            loop at 0x20
        [1..1, 2..14, 4..11, 5..9]"#]]
    .assert_eq(&summary(&listing("sm_80", NEST)));
    expect![[r#"
        weights
        dot
          dot_param_0
          dot_param_1
          dot_param_2
          dot_param_3
          dot::partial
          $L__BB0_2
          loop at dot.cu:16
            $L__BB0_3
            $L__BB0_5
          $L__BB0_6
          $L__BB0_8
        [1..7, 17..112, 61..72, 74..93, 87..93, 95..106, 108..110, 115..121]"#]]
    .assert_eq(&summary(PTX));
}

#[test]
fn a_path_at_the_functions_end_does_not_stretch_its_loop() {
    let code =
        "MOV R0, RZ\n@P1 BRA 0x50\nIADD3 R0, R0, 0x1, RZ\n@P0 BRA 0x10\nEXIT\nMOV R0, RZ\nBRA 0x20";
    let fixture = Fixture::new(&listing("sm_80", code));
    let fold = ide::folding_ranges(&fixture.snapshot, fixture.file).pop().unwrap();
    assert_eq!(fixture.text()[fold].lines().count(), 3);
    assert!(lenses(&fixture).contains("5 instructions"));
}

#[test]
fn the_graph_frames_its_loops() {
    let fixture = Fixture::new(&listing("sm_80", NEST));
    let dot = ide::graph::near(&fixture.snapshot, fixture.file, 0.into()).unwrap().dot();
    expect![[r#"
          subgraph cluster_0 {
            label="loop at 0x10\l8 instructions (3 control, 1 tensor, 1 double, 1 integer, 1 move, 1 global)\l45 stall cycles (the shortest way has 35, a lower bound)\lup to 14 live registers\l"; labeljust=l; color=darkorange; b1; b5;
          subgraph cluster_1 {
            label="loop at 0x20\l5 instructions (2 control, 1 tensor, 1 double, 1 integer)\l28 stall cycles (the shortest way has 18, a lower bound)\lup to 14 live registers\l"; labeljust=l; color=darkorange; b2; b3; b4;
          }
          }
          b0 -> b1 [style=dashed];
          b1 -> b2 [style=dashed];
          b2 -> b3 [style=dashed];
          b2 -> b4;
          b3 -> b4 [style=dashed];
          b4 -> b2 [color=darkorange, penwidth=2];
          b4 -> b5 [style=dashed];
          b5 -> b1 [color=darkorange, penwidth=2];
          b5 -> b6 [style=dashed];
          b6 -> b7 [style=dashed];
          b7 -> b7;
        }
    "#]].assert_eq(&dot[dot.find("  subgraph").unwrap()..]);
}

const SPILLING: &str = "IMAD R4, R2, R3, RZ
    FADD R5, R2, R3
    MOV R6, R4
    STL [R1+0x10], R6
    STL.64 [R1], R4
    LDL R7, [R1+0x4]
    STL [R1+0x20], R7
    LDL R8, [R1+0x10]
    IADD3 R8, R8, 0x1, RZ
    STL [R1+0x10], R8
    LDL R9, [R1+0x20]
    LDL R10, [R9]
    @P0 BRA 0x70
    EXIT";

#[test]
fn spills_are_counted_by_their_marks_or_else_by_their_slots() {
    let text = listing("sm_80", SPILLING);
    check_lenses(
        &text,
        expect![[r#"
        loop at 0x70: 6 instructions (4 local, 1 integer, 1 control), up to 3 live registers, 1 stack store and 2 stack loads each iteration
    "#]],
    );
    check_lenses(
        &text.replace("[R1+0x20] ;", "[R1+0x20] (*\"SpillRefill\"*) ;"),
        expect![[r#"
        loop at 0x70: 6 instructions (4 local, 1 integer, 1 control), up to 3 live registers, 0 spills and 1 reload each iteration
    "#]],
    );
}

#[test]
fn a_slot_names_what_computed_its_value() {
    let slot = |needle| hover_from(&Fixture::before(&listing("sm_80", SPILLING), needle), "**Slot");
    expect![[r#"
        **Slot:** it holds the result of `IMAD R4, R2, R3, RZ` at 0x0.
        ---
        **Slot:** it holds the result of `FADD R5, R2, R3` at 0x10.
        ---
        **Slot:** what it holds comes from:

        - `IMAD R4, R2, R3, RZ` at 0x0
        - `FADD R5, R2, R3` at 0x10
        ---
        **Slot:** what it holds comes from:

        - `IMAD R4, R2, R3, RZ` at 0x0
        - `IADD3 R8, R8, 0x1, RZ` at 0x80

        **Loop:** it starts the loop at 0x70.

        - 6 instructions (4 local, 1 integer, 1 control)
        - up to 3 live registers
        - 1 stack store and 2 stack loads each iteration"#]]
    .assert_eq(&["[R1+0x10], R6", "LDL R9", "STL.64", "[R1+0x10] ;"].map(slot).join("\n---\n"));
}

#[test]
fn the_peak_is_the_first_instruction_with_the_most_live_registers() {
    let peak = |text: &str, needle| {
        let fixture = Fixture::before(text, needle);
        super::register_peak(fixture.cursor())
            .map_or_else(|cause| cause, |(location, title)| fixture.show([location]) + &title)
    };
    let peaks = [peak(&listing("sm_80", NEST), "NOP"), peak(PTX, "ret;"), peak(PTX, ".version")];
    expect![[r#"
        [B------:R-:W-:-:S01] /*0000*/ «MOV» R0, RZ ;
        The peak is 14 live registers, at 0x0.
        «add.s64» %rd6, %rd4, %rd5;
        The peak is 12 live register words before ptxas allocates them, at line 50 (dot.cu:12).
        put the cursor in a function of SASS or PTX first"#]]
    .assert_eq(&peaks.join("\n"));
}

fn sample_hints(fixture: &Fixture) -> String {
    let kinds = InlayHintKinds { symbols: false, costs: false, ..InlayHintKinds::default() };
    let hints = ide::inlay_hints(&fixture.snapshot, fixture.file, fixture.whole(), kinds);
    hints.into_iter().map(|hint| hint.label + "\n").collect()
}

#[test]
fn samples_show_on_instructions_loops_and_source_lines() {
    let nvdisasm = include_str!("../../../examples/dot.nvdisasm");
    let fixture = Fixture::before(&format!("{nvdisasm}//- profile\n{PAGE}"), "FMUL R6");
    expect![[r#"
        30 samples (1.5%), fixed wait ← IMAD at 0x40
        1250 samples (62.5%), long scoreboard ← LDG.E at 0x90 and 1 more
        300 samples (15.0%), short scoreboard ← LDS at 0x190 and 1 more
        420 samples (21.0%), barrier ← BAR.SYNC.DEFER_BLOCKING at 0x1e0
        loop at dot.cu:16: 720 samples (36.0%), mainly barrier, 10 instructions (4 integer, 3 shared, 1 float, 1 sync, …), up to 7 live registers
    "#]].assert_eq(&(sample_hints(&fixture) + &lenses(&fixture)));
    expect![[r#"
        **Profile:** 1250 samples (62.5%).

        - 96.0% long scoreboard: the warp waits for global, local or texture memory (after `LDG.E` at 0x90, `LDG.E` at 0xa0)
        - 4.0% fixed wait: the warp sits out the stall count of the instruction before (after `ISETP.NE.AND` at 0xf0)
        - runs by warps: 1024
        - all of `dot.cu:12` has 1250 samples (62.5%), mainly long scoreboard"#]].assert_eq(&hover_from(&fixture, "**Profile"));
    let spots = super::hot_spots(fixture.cursor()).unwrap();
    expect![[r#"
        FMUL at 0x100: 1250 samples (62.5%), long scoreboard ← LDG.E at 0x90 and 1 more
        ISETP.NE.AND at 0x1f0: 420 samples (21.0%), barrier ← BAR.SYNC.DEFER_BLOCKING at 0x1e0
        FADD at 0x1c0: 300 samples (15.0%), short scoreboard ← LDS at 0x190 and 1 more
        ISETP.GE.AND at 0x50: 30 samples (1.5%), fixed wait ← IMAD at 0x40
        dot.cu:12: 1250 samples (62.5%), mainly long scoreboard
        dot.cu:16: 420 samples (21.0%), mainly barrier
        dot.cu:18: 300 samples (15.0%), mainly short scoreboard
        dot.cu:11: 30 samples (1.5%), mainly fixed wait
    "#]]
    .assert_eq(&spots.into_iter().map(|(title, _)| title + "\n").collect::<String>());
}

#[test]
fn a_stall_leads_to_what_it_waited_for() {
    let awaited = |needle| {
        let fixture = Fixture::before(&format!("{SASS}//- profile\n{PAGE}"), needle);
        let found = ide::definition(fixture.cursor());
        let address = |line: &str| line.split_inclusive('»').next().unwrap().to_owned();
        fixture.show(found).lines().map(address).collect::<Vec<_>>().join("; ")
    };
    expect![[r#"
        /*0090*/ @!P1 «LDG.E»; /*00a0*/ @!P1 «LDG.E»
        /*01b0*/ @!P1 «LDS»
        /*01e0*/ «BAR.SYNC.DEFER_BLOCKING»"#]]
    .assert_eq(&["FMUL R6", "FADD R4", "ISETP.NE.AND P1, PT, R3"].map(awaited).join("\n"));
}

#[test]
fn a_source_page_is_its_own_profile() {
    expect![[r#"
        30 samples (1.5%), fixed wait ← IMAD at 0x40
        1250 samples (62.5%), long scoreboard ← LDG.E at 0x90 and 1 more
        300 samples (15.0%), short scoreboard ← LDS at 0x190 and 1 more
        420 samples (21.0%), barrier ← BAR.SYNC.DEFER_BLOCKING at 0x1e0
    "#]]
    .assert_eq(&sample_hints(&Fixture::new(PAGE)));
}

#[test]
fn a_listing_that_no_longer_fits_loses_its_figures_and_says_why() {
    let edited = SASS.replace("FADD R4, R4, R5", "FADD R4, R5, R4");
    let fixture = Fixture::before(&format!("{edited}//- profile\n{PAGE}"), "FMUL R6");
    assert_eq!(sample_hints(&fixture), "");
    expect!["**Profile:** `p.csv` is refused: it measures another build of `dot`: at 0x1c0 it has `@!P1 FADD R4, R4, R5`, and the listing has `@!P1 FADD R4, R5, R4`."].assert_eq(&hover_from(&fixture, "**Profile"));
}

#[test]
fn the_simulators_latency_shows_on_ptx() {
    let fixture = Fixture::before(&format!("{PTX}//- profile\n{STATISTICS}"), "ld.global.f32");
    assert_eq!(sample_hints(&fixture).lines().count(), STATISTICS.lines().count() - 1);
    assert!(sample_hints(&fixture).contains("% of the latency, 400 cycles each time"));
    expect![[r#"
        loop at dot.cu:16: 43.4% of the latency, 12 instructions (5 integer, 3 shared, 2 control, 1 float, …), up to 8 live register words
        **Profile:** 16.1% of the latency.

        - runs by threads: 256; global accesses by warps: 8; memory transactions: 32; bytes of DRAM traffic: 1024
        - all of `dot.cu:12` has 33.3% of the latency

        **Global address:** `param1 + 4 * (ctaid.x * ntid.x + tid.x)`.

        **Cost:** A warp takes 4 sectors, which is ideal. This counts all 32 lanes that may take part.

        ```text
        lane    0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15
        sector  0  0  0  0  0  0  0  0  1  1  1  1  1  1  1  1
        lane   16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
        sector  2  2  2  2  2  2  2  2  3  3  3  3  3  3  3  3
        ```

        *Counted assuming a block of 256; `ptxls.toml` can give the `block`.*"#]].assert_eq(&(lenses(&fixture) + &hover_from(&fixture, "**Profile")));
}
