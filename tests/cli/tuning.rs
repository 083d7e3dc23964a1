//! `ptxls stats`: loops, and `--profile`.

use std::path::Path;

use expect_test::expect;
use serde_json::Value;

use super::{Run, ptxls_in};

fn stats(arguments: &str) -> Run {
    let arguments: Vec<&str> = ["stats"].into_iter().chain(arguments.split(' ')).collect();
    ptxls_in(Path::new(env!("CARGO_MANIFEST_DIR")), &arguments, "")
}

const MEASURED: &str = "examples/dot.sass --profile tests/profiles/dot.csv";

#[test]
fn the_detail_has_loops_and_hot_spots() {
    let text = stats(MEASURED).stdout;
    let is_ours =
        |line: &&str| ["  loop", "  profile", "  hot "].iter().any(|label| line.starts_with(label));
    let entries = text
        .lines()
        .filter(is_ours)
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    expect![[r#"
        loop 0x170 to 0x200, at dot.cu:16
        profile 2000 samples; long scoreboard 60.0%, barrier 20.0%, short scoreboard 15.0%, fixed wait 5.0%
        hot spots FMUL at 0x100: 1250 samples (62.5%), long scoreboard ← LDG.E at 0x90 and 1 more
        hot lines dot.cu:12: 1250 samples (62.5%), mainly long scoreboard"#]].assert_eq(&entries.collect::<Vec<_>>().join("\n"));
}

#[test]
fn json_has_loops_and_the_profile() {
    let report: Value =
        serde_json::from_str(&stats(&format!("{MEASURED} --format json")).stdout).unwrap();
    let profile = &report["profile"];
    let parts =
        [&report["loops"], &profile["samples"], &profile["instructions"][0], &profile["lines"][0]];
    expect![[r#"
        [{"address":368,"depth":0,"end":{"address":512,"line":71},"instructions":10,"line":53,"mix":{"control":1,"float":1,"integer":4,"shared":3,"sync":1},"parent":null,"peak_live_registers":7,"profile":{"conflict_ways":1,"main_stall":"barrier","samples":720,"share":0.36,"stalls":{"barrier":400,"short_sb":300,"wait":20},"warp_executions":81920},"source":[{"file":"dot.cu","line":16}],"spills":{"loads":0,"marked":false,"stores":0},"stall_counts":{"shortest":48,"sum":48}}]
        2000
        {"address":256,"line":39,"main_stall":"long_sb","opcode":"FMUL","samples":1250,"share":0.625,"stalls":{"long_sb":1200,"wait":50},"waits_for":[{"address":144,"line":25,"opcode":"LDG.E"},{"address":160,"line":27,"opcode":"LDG.E"}],"warp_executions":1024}
        {"file":"dot.cu","line":12,"main_stall":"long_sb","samples":1250,"share":0.625,"stalls":{"long_sb":1200,"wait":50},"warp_executions":7168}"#]].assert_eq(&parts.map(Value::to_string).join("\n"));
}

#[test]
fn the_simulators_statistics_are_for_ptx() {
    let profile = "--profile tests/profiles/gpgpu_inst_stats.txt --format json";
    let report: Value =
        serde_json::from_str(&stats(&format!("examples/dot.ptx {profile}")).stdout).unwrap();
    assert_eq!(report["profile"]["instructions"][0]["opcode"], "ld.global.f32");
    assert_eq!(report["loops"][0]["line"], 76);
}

#[test]
fn a_carriage_return_in_a_quoted_line_of_source_ends_no_row() {
    let page = "File Path: k.cu\nFunction Name: k\n\
        ------------------ ------------ --------- ---------\n\
        Address            Source       # Samples stall_tex\n\
        7                  x;\r          400000    400000\n\
        \x20   0x7f5c12a3b400 EXIT         9         9\n";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.txt"), page).unwrap();
    let arguments = ["stats", "-", "--profile", "k.txt"];
    let run =
        ptxls_in(folder.path(), &arguments, "code for sm_80\nFunction : k\n/*0000*/ EXIT ;\n");
    assert_eq!(run.stderr, "");
    assert!(
        run.stdout.contains("k.cu:7: 9 samples (100.0%), mainly texture throttle"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_profile_that_does_not_fit_is_an_error() {
    let refusal = |arguments| {
        let run = stats(arguments);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""));
        run.stderr
    };
    let refusals = [
        "examples/dot.ptx --profile tests/profiles/dot.csv",
        "tests/kernels/sm_80/kernels.sass --profile tests/profiles/dot.csv",
        "examples/dot.sass --profile examples/dot.cubin",
    ];
    expect![[r#"
        error: cannot use the profile tests/profiles/dot.csv: it measures SASS, and this file has none
        error: cannot use the profile tests/profiles/dot.csv: it measures `dot`, which this file does not have
        error: cannot use the profile examples/dot.cubin: it is a binary file; `ncu --import REPORT --page source --print-source sass --csv` writes a report's source page
    "#]].assert_eq(&refusals.map(refusal).concat());
}
