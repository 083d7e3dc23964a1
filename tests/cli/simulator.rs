//! What GPGPU-Sim 4.2.0 refuses, and the translations that must suit it.

use std::path::{Path, PathBuf};

use expect_test::expect;

use crate::ptxls_in;

fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/faults/simulator")
}

fn warnings(file: &str, input: &str) -> Vec<String> {
    let run = ptxls_in(&cases(), &["check", "--gpgpu-sim", file], input);
    let messages = run.stdout.lines().filter_map(|line| line.split_once("[gpgpu-sim]: "));
    messages.map(|(_, message)| message.to_owned()).collect()
}

#[test]
fn each_refused_file_gets_a_warning() {
    let entries = std::fs::read_dir(cases()).unwrap();
    let mut files: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    files.sort();
    let report = |file: &String| format!("{file}: {}\n", warnings(file, "").join("\n  "));
    expect![[r#"
        accepted.ptx: 
        carry.ptx: 
        carry.sass: 
        dfma.ptx: 
        dfma.sass: this becomes `fma.rp.f64`, and GPGPU-Sim aborts when a thread runs that
        expr.ptx: GPGPU-Sim cannot parse `*`: an operand is a name, a number or `name+number`, with no other arithmetic
        loc_inlined.ptx: GPGPU-Sim cannot parse `function_name`: `.loc` has three numbers and nothing else
          GPGPU-Sim cannot parse `.section`
        maxnreg.ptx: GPGPU-Sim cannot parse `.maxnreg`: only `.maxntid`, `.minnctapersm` and `.maxnctapersm` may follow a header
        name_is_opcode.ptx: GPGPU-Sim cannot parse `add`: an opcode is a reserved word there
        proto.ptx: GPGPU-Sim cannot parse `.callprototype`: it has no indirect calls
        reqntid.ptx: GPGPU-Sim cannot parse `.reqntid`: only `.maxntid`, `.minnctapersm` and `.maxnctapersm` may follow a header
        section.ptx: GPGPU-Sim cannot parse `.section`
        sim-madc.ptx: GPGPU-Sim parses `madc`, but aborts when a thread runs it
        sim-unparsed.ptx: GPGPU-Sim cannot parse `function_name`: `.loc` has three numbers and nothing else
          GPGPU-Sim cannot parse `.branchtargets`
          GPGPU-Sim cannot parse `.section`
        u_suffix.ptx: GPGPU-Sim cannot parse `1U`: its numbers are written as 12, -12, 0xc, 1.5 or a float's bits
    "#]].assert_eq(&files.iter().map(report).collect::<String>());
}

#[test]
fn a_carry_is_a_guarded_addition() {
    let translation = ptxls_in(&cases(), &["translate", "carry.sass"], "").stdout;
    assert!(translation.contains("@$p0.cf add.u32 $r3, $r3, 0x00000001;"), "{translation}");
    assert!(!translation.contains("addp"), "{translation}");
    assert_eq!(warnings("-", &translation), [""; 0]);
}

#[test]
fn a_translation_that_aborts_gets_a_warning_too() {
    let translation = ptxls_in(&cases(), &["translate", "dfma.sass"], "").stdout;
    assert_eq!(
        warnings("-", &translation),
        ["GPGPU-Sim parses `fma.rp.ff64`, but aborts when a thread runs it"]
    );
}
