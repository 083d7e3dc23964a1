//! `ptxls diff`.

use expect_test::expect;
use serde_json::Value;

use crate::{Run, example, ptxls_in};

fn diff(old: &str, new: &str, options: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("old.sass"), old).unwrap();
    std::fs::write(folder.path().join("new.sass"), new).unwrap();
    ptxls_in(folder.path(), &[&["diff", "old.sass", "new.sass"], options].concat(), "")
}

/// The exit status, and each kernel's target, old name, new name and verdict.
fn verdicts(old: &str, new: &str, options: &[&str]) -> (i32, Vec<String>) {
    let run = diff(old, new, &[options, &["--format=json"]].concat());
    let describe = |line: &str| {
        let kernel: Value = serde_json::from_str(line).unwrap();
        let fields = [
            &kernel["target"],
            &kernel["old"]["function"],
            &kernel["new"]["function"],
            &kernel["verdict"],
        ];
        fields.map(|field| field.as_str().unwrap_or("-")).join(" ")
    };
    (run.status, run.stdout.lines().map(describe).collect())
}

fn kernel(name: &str, code: &str) -> String {
    let line = |(index, text): (usize, &str)| format!("/*{:04x}*/ {} ;\n", 16 * index, text.trim());
    format!("Function : {name}\n{}", code.split(';').enumerate().map(line).collect::<String>())
}

const STORE: &str = "S2R R0, SR_TID.X; STS [R0], R0; EXIT";
const CLEAR: &str = "MOV R2, c[0x0][0x160]; MOV R3, c[0x0][0x164]; STG.E [R2.64], RZ; EXIT";

#[test]
fn kernels_are_paired_by_name_and_then_by_code() {
    let old = [
        "code for sm_80\n".into(),
        kernel("a", STORE),
        kernel("b", CLEAR),
        kernel("c", "BAR.SYNC 0x0; EXIT"),
    ]
    .concat();
    let new = [
        "code for sm_80\n".into(),
        kernel("z", CLEAR),
        kernel("a", STORE),
        kernel("d", "MEMBAR.SC.GPU; EXIT"),
    ]
    .concat();
    let all = ["sm_80 b z renamed", "sm_80 a a identical", "sm_80 - d added", "sm_80 c - removed"];
    assert_eq!(verdicts(&old, &new, &[]), (1, all.map(String::from).to_vec()));
    for name in ["b", "z"] {
        assert_eq!(verdicts(&old, &new, &["--function", name]), (0, vec![all[0].into()]));
    }
    let run = diff(&old, &new, &["--function", "missing"]);
    assert!(run.status == 2 && run.stderr.contains("no function is called `missing`"));
}

#[test]
fn each_target_is_compared_with_its_own() {
    let dump = |second| {
        format!("code for sm_80\n{}code for sm_86\n{}", kernel("a", STORE), kernel("a", second))
    };
    let both = vec!["sm_80 a a identical".into(), "sm_86 a a changed".into()];
    assert_eq!(verdicts(&dump(STORE), &dump(CLEAR), &[]), (1, both));
    assert_eq!(verdicts(&dump(STORE), &dump(CLEAR), &["--arch", "sm_80"]).0, 0);
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let listing = example("dot.sass");
    let saved = format!("\u{feff}{}", listing.replace('\n', "\r\n"));
    let (status, found) = verdicts(&listing, &saved, &[]);
    assert!(status == 0 && !found.is_empty() && found.iter().all(|it| it.ends_with("identical")));
}

#[test]
fn what_was_not_fully_read_is_never_the_same() {
    let whole = format!("code for sm_80\n{}", kernel("a", STORE));
    let cut = whole.replace("/*0020*/ EXIT ;\n", "");
    let broken = whole.replace("[R0], R0", "[R0, R0");
    let outside = format!("log: 0x10 -> FADD R0, R1, R2 ; (stalled)\nmore of the log\n{whole}");
    for text in [&cut, &broken, &outside] {
        let run = diff(text, text, &[]);
        assert!(
            run.status == 2 && run.stderr.contains("was not fully read"),
            "{text}{}",
            run.stdout
        );
    }
    assert_eq!(verdicts(&cut, &cut, &[]).1, ["sm_80 a a changed"]);
    for text in [String::new(), example("dot.ptx")] {
        let run = diff(&text, &text, &[]);
        assert!(
            run.status == 2 && run.stderr.contains("has no function in SASS"),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn the_text_leads_with_figures_and_gives_source_lines() {
    let old = example("dot.nvdisasm");
    let run = diff(&old, &old.replacen("FFMA", "FFMA.SAT", 1).replacen("FADD", "DADD", 1), &[]);
    assert_eq!(run.status, 1);
    expect![[r#"
        dot (sm_80): changed
          loop at dot.cu:16: float 1 → 0, double 0 → 1, live registers 7 → 8
          instructions: 1 changed

        @@ dot (sm_80) @@
        - 01c0  @!P1 FADD R4, R4, R5  dot.cu:18
        + 01c0  @!P1 DADD R4, R4, R5  dot.cu:18
    "#]]
    .assert_eq(&run.stdout);
}

/// Each row of the table has a source, a target, a term, and what replaces it. Of each `step` rows, the first is checked.
fn check_one_term_edits(step: usize) {
    // A changed instruction takes two lines, which is a tenth of this many.
    const SHORT_TEXT_DIFF: usize = 20;
    let (folder, root) = (tempfile::tempdir().unwrap(), env!("CARGO_MANIFEST_DIR"));
    let run = |line: &str| {
        let mut shell = std::process::Command::new("sh");
        crate::run_command(shell.current_dir(&folder).args(["-c", line]), b"").stdout
    };
    let count =
        |text: &str, marks: &[char]| text.lines().filter(|it| it.starts_with(marks)).count();
    for row in include_str!("../edits/one-term.tsv").lines().step_by(step) {
        let [path, target, term, edited] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let source = std::fs::read_to_string(format!("{root}/{path}")).unwrap();
        for (name, text) in [("new", source.replacen(term, edited, 1)), ("old", source)] {
            std::fs::write(folder.path().join("a.cu"), text).unwrap();
            run(&format!(
                "(nvcc -arch={target} -cubin a.cu && cuobjdump -sass a.cubin) > {name}; rm a.cubin"
            ));
        }
        let shown =
            count(&ptxls_in(folder.path(), &["diff", "old", "new"], "").stdout, &['-', '+', '~']);
        let marked = count(&run("diff old new"), &['<', '>']);
        println!("{shown} of {marked}: {row}");
        let is_short = marked <= SHORT_TEXT_DIFF && shown <= marked;
        assert!(shown > 0 && (10 * shown < marked || is_short), "{row}");
    }
}

#[test]
#[ignore = "needs nvcc"]
fn oracle_one_term_edits_show_a_tenth_of_a_text_diff() {
    check_one_term_edits(4);
}

#[test]
#[ignore = "needs nvcc, and a minute"]
fn all_one_term_edits_show_a_tenth_of_a_text_diff() {
    check_one_term_edits(1);
}

#[test]
#[ignore = "needs nvcc"]
fn oracle_what_only_the_elf_holds_is_compared_with_the_right_elf() {
    let folder = tempfile::tempdir().unwrap();
    let tool = |name: &str, arguments: &[&str]| {
        let output =
            std::process::Command::new(name).current_dir(&folder).args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    };
    let source = "__device__ int table[2] = {1, ENTRY};\n__global__ void SHAPE k(int *p) { *p = table[*p]; }";
    std::fs::write(folder.path().join("k.cu"), source).unwrap();
    for (name, entry, shape) in [
        ("a.cubin", "-DENTRY=2", "-DSHAPE="),
        ("b.cubin", "-DENTRY=3", "-DSHAPE="),
        ("c.cubin", "-DENTRY=2", "-DSHAPE=__cluster_dims__(2)"),
    ] {
        tool("nvcc", &["-arch=sm_90", "-cubin", "k.cu", entry, shape, "-o", name]);
    }
    std::fs::write(folder.path().join("dump.txt"), tool("cuobjdump", &["-sass", "b.cubin"]))
        .unwrap();
    let status = |old, new| crate::ptxls_in(folder.path(), &["diff", old, new], "").status;
    assert_eq!([status("a.cubin", "b.cubin"), status("a.cubin", "c.cubin")], [1, 1]);
    assert_eq!(status("dump.txt", "b.cubin"), 0);
}
