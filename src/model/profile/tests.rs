use expect_test::{Expect, expect};
use ptxls_syntax::ItemKind;

use super::counts::parse_count;
use super::{Link, Profile};
use crate::model::Workspace;

pub const PAGE: &str = include_str!("../../../tests/profiles/dot.csv");
pub const STATISTICS: &str = include_str!("../../../tests/profiles/gpgpu_inst_stats.txt");
pub const SASS: &str = include_str!("../../../examples/dot.sass");
pub const PTX: &str = include_str!("../../../examples/dot.ptx");
const NVDISASM: &str = include_str!("../../../examples/dot.nvdisasm");

/// Each linked function's weight on its instructions, and then each cause of a refusal.
fn linked(code: &str, profile: &str) -> String {
    let mut workspace = Workspace::default();
    let file = workspace.open(code, ItemKind::PtxDeclarations);
    let profile = Profile::read("p", profile, "subject.ptx");
    let link = match profile.and_then(|it| Link::new(workspace.snapshot().db(), file, &it)) {
        Ok(link) => link,
        Err(cause) => return format!("refused: {cause}"),
    };
    let functions = link.functions.values().map(|measured| {
        let counts = measured.counts.iter().enumerate();
        let stalled =
            counts.filter_map(|(index, it)| Some((index, *it.stalls_in_order().first()?)));
        let (weight, stalled) = (measured.weight(), stalled.collect::<Vec<_>>());
        format!("{} {weight:?} in {}: {stalled:?}", measured.total.get(weight), measured.launches)
    });
    functions.chain(link.unused).collect::<Vec<_>>().join("\n")
}

fn check(code: &str, profile: &str, expected: Expect) {
    expected.assert_eq(&linked(code, profile));
}

fn page_rows() -> Vec<Vec<&'static str>> {
    PAGE.lines().skip(2).map(|line| line.trim_matches('"').split("\",\"").collect()).collect()
}

/// The page as the tool prints it without `--csv`, with narrow columns that wrap.
fn aligned(heading: &str, rows: &[Vec<&str>]) -> String {
    let widths = [18, 30, 6, 6, 6, 6, 6, 6, 6, 6];
    let ruler = widths.map(|width| "-".repeat(width)).join(" ");
    let piece = |cell: &str, width: usize, line| {
        cell.chars().skip(line * width).take(width).collect::<String>()
    };
    let mut text = format!("{ruler}\n{heading}\n{ruler}\n");
    for line in 0..6 {
        let pieces = rows[0]
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{:width$}", piece(cell, width, line)));
        text += &(pieces.collect::<Vec<_>>().join(" ") + "\n");
    }
    for row in &rows[1..] {
        let figures: String = row[2..].iter().map(|cell| format!("{cell:7}")).collect();
        text += &match row[1].split_at_checked(30).filter(|(_, rest)| !rest.is_empty()) {
            Some((start, rest)) => format!("{:19}{start}\n{:19}{rest:31}{figures}\n", row[0], ""),
            None => format!("{:19}{:31}{figures}\n", row[0], row[1]),
        };
    }
    text
}

/// The page of `--print-source cuda,sass`, where a header's line repeats an instruction of its caller.
fn grouped() -> String {
    let rows = page_rows();
    let row = |start: &str, cells: &[&str]| format!("{start},\"{}\"\n", cells.join("\",\""));
    let section = |file: &str, members: &[&Vec<&str>]| {
        let mut text = format!("\"File Path\",\"{file}\"\n\"Function Name\",\"dot\"\n");
        text += &row("\"Line No\",\"Source\"", &rows[0]);
        text += &row("\"12\",\"puts(\"a, b);\r\"", &["-", "-", "999"]);
        text.extend(members.iter().map(|cells| row("\"\",\"\"", cells)));
        text + &row("\"\",\"\"", &["...", "...", "-"])
    };
    section("a.cu", &Vec::from_iter(rows[1..40].iter().rev())) + &section("b.h", &[&rows[17]])
}

#[test]
fn every_layout_of_the_source_page_gives_the_same() {
    let expected = linked(SASS, PAGE);
    expect![[r#"2000 Samples in 1: [(5, ("wait", 30)), (16, ("long_sb", 1200)), (28, ("short_sb", 300)), (31, ("barrier", 400))]"#]].assert_eq(&expected);
    let plain = PAGE.replace("\",\n", "\n").replace("\",\"", "\t").replace('"', "");
    let pages = [
        aligned(&format!("{:19}dot", "Kernel Name"), &page_rows()),
        grouped(),
        PAGE.replace("\",\"", "\";\"").replace("\",\n", "\";\n"),
        plain.replace("1,2", "1.2"),
        PAGE.replace('\n', "\r\n"),
        PAGE.replace("\"Kernel Name\",\"dot\",\n", "").replace("\"0x7f5c", "\"00007f5c "),
        PAGE.replace("Warp Stall Sampling (All Samples)", "Unknown"),
        PAGE.replace("\"dot\"", "\"dot(const float *, const float *, float *, int)\""),
        PAGE.replace("[R4.64]", "desc[UR6][R4.64]"),
    ];
    for page in pages {
        assert_eq!(linked(SASS, &page), expected, "{page}");
    }
    assert_eq!(linked(NVDISASM, PAGE), expected);
    assert_eq!(
        linked(&SASS.replace("R2, R2, c[0x0][0x0]", "R2, R2.reuse, c[0x0][0x0]"), PAGE),
        expected
    );
}

#[test]
fn launches_are_summed_and_other_kernels_are_named() {
    let other = PAGE.replace("\"dot\"", "\"void other<1>(int)\"");
    check(
        SASS,
        &[PAGE, &other, &PAGE.replace("0x7f5c", "0x7f77")].concat(),
        expect![[r#"
        4000 Samples in 2: [(5, ("wait", 60)), (16, ("long_sb", 2400)), (28, ("short_sb", 600)), (31, ("barrier", 800))]
        it measures `void other<1>(int)`, which this file does not have"#]],
    );
    check(
        SASS,
        &grouped().repeat(2),
        expect![[
            r#"4000 Samples in 2: [(5, ("wait", 60)), (16, ("long_sb", 2400)), (28, ("short_sb", 600)), (31, ("barrier", 800))]"#
        ]],
    );
}

#[test]
fn only_the_instance_that_was_measured_gets_the_figures() {
    let instances =
        ["_Z3dotIiEvv", "_Z3dotIfEvv"].map(|name| SASS.replace(": dot", &format!(": {name}")));
    check(
        &instances.concat(),
        &PAGE.replace("\"dot\"", "\"void dot<float>()\""),
        expect![[
            r#"2000 Samples in 1: [(5, ("wait", 30)), (16, ("long_sb", 1200)), (28, ("short_sb", 300)), (31, ("barrier", 400))]"#
        ]],
    );
}

#[test]
fn a_page_of_other_code_is_refused_with_the_cause() {
    let outcomes = [
        linked(&SASS.replace("FMUL R6, R4, R3", "FMUL R6, R4, R5"), PAGE),
        linked(&SASS.replace("@!P2 BRA", "@P2 BRA"), PAGE),
        linked(&SASS.replace("BRA 0x170", "BRA 0x180"), PAGE),
        linked(&NVDISASM.replace("c[0x0][0x178]", "c[0x0][0x17c]"), PAGE),
        linked(&SASS.replace(": dot", ": cross"), PAGE),
        linked(SASS, &PAGE.lines().take(20).collect::<Vec<_>>().join("\n")),
        linked(&SASS.lines().take(20).collect::<Vec<_>>().join("\n"), PAGE),
        linked(PTX, PAGE),
        linked(SASS, &PAGE.replace("1,250", "62.5%")),
        linked(SASS, &PAGE.replace("1,250", "1,25")),
        linked(SASS, &PAGE[..PAGE.len() - 20]),
        linked(SASS, "\"Address\",\"Source\"\n\"0x7f00\",\"NOP\"\n"),
        linked(SASS, "\"ID\",\"Process ID\"\n"),
    ];
    expect![[r#"
        refused: it measures another build of `dot`: at 0x100 it has `@!P1 FMUL R6, R4, R3`, and the listing has `@!P1 FMUL R6, R4, R5`
        refused: it measures another build of `dot`: at 0x140 it has `@!P2 BRA 0x7f5c12a3b610`, and the listing has `@P2 BRA 0x210`
        refused: it measures another build of `dot`: at 0x200 it has `@P1 BRA 0x7f5c12a3b570`, and the listing has `@P1 BRA 0x180`
        refused: it measures another build of `dot`: at 0x50 it has `ISETP.GE.AND P1, PT, R2, c[0x0][0x178], PT`, and the listing has `ISETP.GE.AND P1, PT, R2, c[0x0][0x17c], PT`
        refused: it measures `dot`, which this file does not have
        refused: it measures another build of `dot`: it ends after 17 of the listing's 40 instructions
        refused: it measures another build of `dot`: at 0x70 it has `@!P1 IMAD.WIDE R4, R2, R3, c[0x0][0x168]`, and the listing has nothing
        refused: it measures SASS, and this file has none
        refused: line 20: `Warp Stall Sampling (All Samples)` is a percentage; export absolute values
        refused: line 20: `Warp Stall Sampling (All Samples)` is `1,25`, which is no count
        refused: line 51: the row ends before `stall_long_sb`
        refused: it has no samples or counts; profile with `--set full` or `--section SourceCounters`
        refused: it is neither GPGPU-Sim's gpgpu_inst_stats.txt nor a source page of Nsight Compute that has SASS; `ncu --import REPORT --page source --print-source sass --csv` writes one"#]].assert_eq(&outcomes.join("\n"));
}

#[test]
fn the_simulators_rows_fit_only_their_own_ptx() {
    let dump = format!("Fatbin ptx code:\n================\narch = sm_80\n{PTX}");
    let header = STATISTICS.lines().next().unwrap();
    let twice = |name| STATISTICS.to_owned() + &STATISTICS.replace("dot.ptx", name);
    let outcomes = [
        linked(PTX, STATISTICS),
        linked(&dump, STATISTICS),
        linked(PTX, &twice("subject.ptx")),
        linked(PTX, &twice("twin.ptx")),
        linked(&format!("\n{PTX}"), STATISTICS),
        linked(&PTX.replace("ld.shared.f32 \t%f8", "ld.global.f32 %f8"), STATISTICS),
        linked(PTX, &format!("{header}\ndot.ptx 40 : 1 5 0 0 0 0 0 0 0\n")),
        linked(PTX, &format!("{header}\ndot.ptx 32 : 1 5 0\n")),
        linked(PTX, header),
        linked(SASS, STATISTICS),
    ];
    expect![[r#"
        637440 Latency in 1: []
        637440 Latency in 1: []
        637440 Latency in 1: []
        refused: it measures `dot.ptx`, and the rows of another file fit too; give this file the name of the one that it is; it measures `twin.ptx`, and the rows of another file fit too; give this file the name of the one that it is
        refused: it measures `dot.ptx`, and line 32 here has no instruction
        refused: it measures `dot.ptx`, and line 82 here is no access to shared memory, as it is there
        refused: it measures `dot.ptx`, and its rows start in the middle of a function, at line 40
        refused: line 2: expected a file, a line, `:` and 9 numbers
        refused: it has no rows
        refused: it measures PTX, and this file has none"#]].assert_eq(&outcomes.join("\n"));
}

#[test]
fn counts_are_read_in_any_locale() {
    for cell in ["1234000", "1,234,000", "1.234.000", "1 234 000", "1'234'000", "1,234,000.00"] {
        assert_eq!(parse_count(cell), Some(1_234_000), "{cell}");
    }
    assert_eq!(["-", "1.5", "1.23E+11", "-3"].map(parse_count), [Some(0), None, None, None]);
}
