//! Places in the code, pasted from the reports of other tools.

use std::path::Path;

use crate::{Run, ptxls_in};

fn lookup(file: &str, place: &str) -> Run {
    let names = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/faults/names");
    ptxls_in(&names, &["lookup", file, "--", place], "")
}

fn answers(run: &Run) -> Vec<&str> {
    run.stdout.lines().filter(|line| !line.starts_with(' ')).collect()
}

#[test]
fn each_tools_line_leads_to_its_instruction() {
    const LOAD: &str = "scale<64>+0xe0: LDG.E R2, desc[UR6][R2.64];";
    const SUM: &str = "scale<64>+0x130: FADD R5, R2, R2;";
    for (place, expected) in [
        (
            "=========     at void scale<(int)64>(float *, const float *, int)+0xe0 in /src/scale.cu:6",
            LOAD,
        ),
        ("=========     at void scale<(int)64>(T1 *, const T1 *, int)+0xe0", LOAD),
        (
            "=========     at 0xe0 in /src/scale.cu:6:void scale<(int)64>(float *, const float *, int)",
            LOAD,
        ),
        (
            r"at 0xe0 in C:\My Work\scale.cu:6:void scale<(int)64>(float *, const float *, int)",
            LOAD,
        ),
        (r"at void scale<(int)64>(T1 *, const T1 *, int)+0xe0 in C:\src\scale.cu:6", LOAD),
        ("=========     at 0x000000e0 in _Z5scaleILi64EEvPfPKfi", LOAD),
        ("========= Invalid __global__ read of size 4 bytes\n=========     at scale+0xe0\n", LOAD),
        ("<_Z5scaleILi64EEvPfPKfi+224>", LOAD),
        ("=> 0x7f5c12a3b4e0 <_Z5scaleILi64EEvPfPKfi+224>:\tLDG.E R2, desc[UR6][R2.64]", LOAD),
        (
            "=========     Device Frame:void scale<(int)64>(float *, const float *, int)+0x130 in /src/scale.cu:6",
            SUM,
        ),
        (
            "Device Frame:/src/scale.cu:6:void scale<(int)64>(float *, const float *, int) [0x130]",
            SUM,
        ),
        (
            "Device Frame:/src/scale.cu:6:scale<64>(float*, float const*, int) (scale<64>(float*, float const*, int) : 0x130)",
            SUM,
        ),
        ("=========     at twice(float)+0x130 in /src/scale.cu:1", SUM),
        ("#0  0x00007f5c12a3b530 in twice (v=1) at /src/scale.cu:1", SUM),
    ] {
        let run = lookup("scale.sass", place);
        assert_eq!((answers(&run), run.stderr.as_str()), (vec![expected], ""), "{place}");
        assert!(run.stdout.contains("target sm_90"));
    }
    let by_line = lookup("scale.sass", "=========     at scale in scale.cu:7");
    assert!(answers(&by_line).iter().any(|it| it.contains("STS [R5], R0")), "{}", by_line.stdout);
    let faulting = lookup("scale.sass", "=========     Address 0x410 is out of bounds");
    assert!(faulting.stdout.starts_with("tile+0x10"), "{}", faulting.stdout);
}

#[test]
fn a_place_stays_in_its_own_instance() {
    let run = lookup("instances.sass", "at void spread<float, (int)128>(const T1 *, T1 *)+0x60");
    let found = answers(&run);
    assert!(
        found.len() == 2 && found.iter().all(|it| it.starts_with("spread<float, 128>+0x60")),
        "{found:?}"
    );
    assert!(run.stdout.contains("target sm_80") && run.stdout.contains("target sm_90"));
    assert!(run.stderr.contains("--arch"), "{}", run.stderr);

    let absent = lookup(
        "instances.sass",
        "at void spread<int, (int)128>(const T1 *, T1 *)+0x60 in instances.cu:6",
    );
    assert!(
        absent.status == 2 && absent.stderr.contains("spread<double, 64>"),
        "{}",
        absent.stderr
    );
}

#[test]
fn a_report_of_another_build_is_noted() {
    assert!(lookup("scale.sass", "at scale+0xe0 in scale.cu:9").stderr.contains("another build"));
}

#[test]
fn the_simulators_line_beats_its_counter() {
    const FILE: &str = "../simulator/sim-madc.ptx";
    for (place, is_noted) in [
        ("PC=0x0a8 (sim-madc.ptx:14)", true),
        ("PC=0x018 (sim-madc.ptx:14)", true),
        ("PC=0x028 (sim-madc.ptx:14)", false),
    ] {
        let run = lookup(FILE, place);
        assert!(run.status == 0 && run.stdout.contains("madc.hi.u32"), "{place}: {}", run.stdout);
        assert_eq!(run.stderr.contains("the line was used"), is_noted, "{place}");
    }
    let other_file = lookup(FILE, "PC=0x018 (other.ptx:14) @%p1 bra $L1;");
    assert!(other_file.stderr.contains("only the PC was used"));
    assert!(lookup(FILE, "k+0x10").stderr.contains("a place in SASS"));
}

#[test]
fn a_deep_template_is_demangled() {
    let names = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/faults/names");
    let run = ptxls_in(&names, &["lookup", "template_depth20.ptx", "PC=0", "--function", "k"], "");
    assert!(run.stdout.starts_with("k<Sum<Sum<"), "{}", run.stderr);
}

#[test]
fn a_report_gives_its_first_place_in_device_code() {
    for place in [
        "========= ERROR: Race reported between Write access at 0x000000e0 in scale.cu:6:scale",
        "========= Error: Race reported between Write access at 0xe0 in scale and Read access at 0x130 in scale",
        "=========     and Read access at 0xe0 in void scale<int=64>(float*, float const *, int) [4 hazards]",
        "========= Error: Potential WAR hazard detected at __shared__ 0x410 in block (0,0,0) :\n\
         =========     Write Thread (0,0,0) at 0xe0 in scale.cu:6:scale",
        "100\nscale.cu:7: starting\n=========     Host Frame: [0x130]\n\
         =========     Host Frame:main [0x30] in a.out\n=========     at scale+0xe0",
        "at scale+0xe0\n=========     Device Frame:scale+0x130",
    ] {
        let run = lookup("scale.sass", place);
        assert_eq!(answers(&run), ["scale<64>+0xe0: LDG.E R2, desc[UR6][R2.64];"], "{place}");
    }
    for place in [
        "=========     Access at 0x410 is out of bounds",
        "=========     Access to 0x410 is out of bounds",
        "========= Error: Potential WAR hazard detected at __shared__ 0x410 in block (0,0,0) :",
    ] {
        assert!(lookup("scale.sass", place).stdout.starts_with("tile+0x10"), "{place}");
    }
    let listed = lookup("scale.sass", "/*00e0*/ LDG.E R2, [R2+0x10] ;");
    assert_eq!(listed.stdout, lookup("scale.sass", "0xe0").stdout);
    let exception = "The exception was triggered at PC 0x7f5c12a3b530  scale(float*)  (scale.cu:1)";
    assert_eq!(answers(&lookup("scale.sass", exception)), ["scale<64>+0x130: FADD R5, R2, R2;"]);
}

#[test]
fn inlined_code_shows_its_chain_in_a_kernel_and_in_a_callee() {
    let listing = "code for sm_80\n.section .text.k,\"ax\",@progbits\n/*0000*/ NOP ;\n/*0010*/ EXIT ;\n\
        .type $k$f,@function\n$k$f:\n/*0020*/ NOP ;\n\
        //## File \"a.h\", line 3 inlined at \"a.cu\", line 9\n/*0030*/ FADD R0, R1, R2 ;\n";
    for place in ["k+0x30", "at leaf(float)+0x10 in a.h:3"] {
        let run = ptxls_in(Path::new("."), &["lookup", "-", place], listing);
        assert!(run.stdout.contains("chain  a.h:3 ← f a.cu:9\n"), "{}{}", run.stdout, run.stderr);
    }
}
