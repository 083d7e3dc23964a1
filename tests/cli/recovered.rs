//! `translate --to ptx` and `--to cuda`.

use expect_test::expect;

use crate::{examples, ptxls_in};

fn translate(flags: &[&str]) -> String {
    let run = ptxls_in(&examples(), &[&["translate", "dot.sass"], flags].concat(), "");
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.stdout
}

#[test]
fn the_example_reads_like_its_source() {
    expect![].assert_eq(&translate(&["--to", "cuda"]));
}

#[test]
fn plain_ptx_has_the_source_lines_and_passes_the_checks() {
    let text = translate(&["--to", "ptx", "--retarget", "sm_90"]);
    assert!(
        text.contains(".target sm_90\n")
            && text.contains(".file 1 \"dot.cu\"")
            && text.contains(".loc 1 12 0")
    );
    let run = ptxls_in(&examples(), &["check", "-"], &text);
    assert_eq!((run.status, run.stdout.as_str()), (0, ""));
}

#[test]
fn each_statement_can_show_its_instructions() {
    let text = translate(&["--to", "cuda", "--annotate"]);
    let line = text.lines().find(|line| line.contains("__syncthreads")).unwrap();
    assert!(line.ends_with("// 0130 BAR.SYNC.DEFER_BLOCKING 0x0 ;"), "{line}");
}

#[test]
fn flags_that_do_not_go_together_are_refused() {
    let refusals = [
        &["--retarget", "sm_90"][..],
        &["--to", "cuda", "--gpgpu-sim"],
        &["--to", "ptx", "--compat"],
        &["--to", "ptx", "--retarget", "sm_35"],
    ]
    .map(|flags| {
        let run = ptxls_in(&examples(), &[&["translate", "dot.sass"], flags].concat(), "");
        assert_eq!((run.status, run.stdout.as_str()), (2, ""));
        run.stderr
    });
    expect![].assert_eq(&refusals.concat());
}
