//! SASS as other tools print it, and as it arrives through mail, `grep` and diffs.

use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, contextualize_config};

use crate::{Run, example, ptxls_in};

fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/faults/pasted")
}

fn translate_case(name: &str) -> Run {
    ptxls_in(&cases(), &["translate", name], "")
}

fn translate(text: &str) -> Run {
    ptxls_in(&cases(), &["translate", "--annotate", "-"], text)
}

/// The statements and labels of the function whose name has `part`, with labels numbered in order.
fn body(translation: &str, part: &str) -> Vec<String> {
    let mut functions = translation.split(".entry ").skip(1);
    let function = functions.find(|it| it.lines().next().unwrap().contains(part)).unwrap();
    let code = &function[function.find('{').unwrap()..function.find("\n}").unwrap()];
    let lines = code.lines().map(|line| line.split("//").next().unwrap().trim());
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with('.') && *line != "nop;";
    lines.filter(is_code).map(str::to_owned).collect()
}

fn control_flow(body: &[String]) -> Vec<(usize, &str)> {
    let lines = body.iter().map(String::as_str).enumerate();
    lines.filter(|(_, line)| line.contains("l0x")).collect()
}

#[test]
fn each_tools_layout_gives_the_disassemblers_branches() {
    let plain = translate_case("../names/scale.sass");
    let expected = body(&plain.stdout, "scale");
    assert!(control_flow(&expected).len() >= 6, "{expected:#?}");
    for (name, function) in [
        ("gdb-disassemble.txt", "scale"),
        ("ncu.csv", "scale"),
        ("nvbit.txt", "scale"),
        ("compiler-explorer.sass", "scale"),
        ("cuda-jl.sass", "scale"),
        ("ncu-gui.txt", ""),
        ("ncu-source-column.sass", ""),
    ] {
        let run = translate_case(name);
        assert_eq!(run.status, 0, "{name}: {}", run.stderr);
        assert_eq!(control_flow(&body(&run.stdout, function)), control_flow(&expected), "{name}");
        assert!(run.stdout.contains(".target sm_90\n"), "{name}");
        let checked = ptxls_in(&cases(), &["check", name], "");
        assert_eq!((checked.status, checked.stdout.as_str()), (0, ""), "{name}");
        let rechecked = ptxls_in(&cases(), &["check", "-"], &run.stdout);
        assert_eq!(rechecked.status, 0, "{name}: {}", rechecked.stdout);
    }
}

#[test]
fn functions_are_apart_and_share_a_target() {
    for name in ["compiler-explorer.sass", "cuda-jl.sass"] {
        let run = ptxls_in(&cases(), &["translate", name, "--function", "clear"], "");
        assert_eq!(run.stdout.matches(".entry").count(), 1, "{name}");
        assert!(
            run.stdout.contains(".target sm_90\n") && !run.stdout.contains("shared"),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn places_are_found_in_each_layout() {
    for (name, address, expected) in [
        ("cuda-jl.sass", "scale+0x130", "source scale.cu:1\n"),
        ("gdb-xi.txt", "scale+0xe0", "scale<64>+0xe0: LDG.E R2"),
        ("gdb-disassemble.txt", "0x7f5c12a3b4e0", "scale<64>+0xe0: LDG.E R2"),
        ("ncu.csv", "0x7f5c12a3b4e0", "scale<64>+0xe0: LDG.E R2"),
    ] {
        let run = ptxls_in(&cases(), &["lookup", name, address], "");
        assert!(run.stdout.contains(expected), "{name}: {}{}", run.stdout, run.stderr);
    }
}

#[test]
fn branches_resolve_only_where_the_text_settles_them() {
    let run = translate_case("middle-of-kernel.sass");
    assert!(run.stderr.contains("branches are not resolved"), "{}", run.stderr);
    assert!(run.stdout.contains("l0x000000d0:\n\ttrap; // not in this listing"), "{}", run.stdout);

    let column = std::fs::read_to_string(cases().join("ncu-source-column.sass")).unwrap();
    let lines: Vec<&str> = column.lines().collect();
    // The closing loop settles a tail, and a `BSSY` with its `BSYNC` settles a middle.
    for excerpt in [&lines[9..], &lines[2..26]] {
        let run = translate(&excerpt.join("\n"));
        assert!(run.stdout.contains("l0x7f5c12a3b4d0:\n\tmov.b32 $r2, $r6;"), "{}", run.stdout);
    }
    let explorer = "LDC R1, c[0x0][0x28]\n@P0 BRA 0x30\nEXIT\nBRA 0x40\n";
    assert!(translate(explorer).stderr.contains("branches are not resolved"));
}

#[test]
fn a_wrapped_instruction_is_one() {
    let run = translate_case("wrapped.sass");
    assert_eq!(run.status, 0, "{}", run.stdout);
    assert!(run.stdout.contains("tcgen05.mma"));
}

#[test]
fn a_diff_is_read_as_its_new_side() {
    let run = translate_case("diff.sass");
    assert!(
        run.stdout.contains("// removed by the diff: - /*0130*/ FADD R5, R2, R2 ;"),
        "{}",
        run.stdout
    );
    assert!(run.stdout.contains("mul.") && run.stderr.contains("this is a diff"));
    assert!(ptxls_in(&cases(), &["check", "diff.sass"], "").stdout.contains("pasted-text"));
}

#[test]
fn other_notations_are_refused_by_name() {
    for (file, name) in [("turingas.sass", "turingas"), ("accelsim.traceg", "Accel-Sim")] {
        for command in ["translate", "check", "cfg"] {
            let run = ptxls_in(&cases(), &[command, file], "");
            let message = run.stderr.split_once(file).unwrap().1;
            assert!(run.status == 2 && message.contains(name), "{command}: {}", run.stderr);
        }
    }
}

#[test]
fn resource_usage_gives_the_shared_size() {
    let table = "Resource usage:\n Common:\n  GLOBAL:0\n Function k:\n  REG:12 STACK:0 SHARED:1280 LOCAL:0\n";
    let code = "\tcode for sm_90\n\t\tFunction : k\n/*0000*/ LDS R0, [R2] ;\n";
    for text in [format!("{table}{code}"), format!("{code}{table}")] {
        assert!(translate(&text).stdout.contains("__shared[1280]"));
    }
}

type Dressing = fn(usize, &str) -> String;

const DRESSINGS: [Dressing; 21] = [
    |_, line| format!("[rank0]: {line}\n"),
    |_, line| format!("2024-05-01T10:11:12.1234567Z {line}\n"),
    |_, line| format!("#12 3.456 {line}\n"),
    |_, line| format!("JD> {line}\n"),
    |_, line| format!("dot.sm_80:{line}\n"),
    |number, line| format!("my dump:{number}:{line}\n"),
    |number, line| format!("a1b2c3d4 (Jo 2024-01-01 10:00:00 +0100 {number}) {line}\n"),
    |number, line| format!("\x1b]8;;file:///a\x1b\\{number}\x1b]8;;\x1b\\:{line}\n"),
    |_, line| line.replace("@P0 ", "@P0\n").replace("@!P0 ", "@!P0\n") + "\n",
    |_, line| line.replace("LDG", "\x1b[01;31m\x1b[KLDG\x1b[m\x1b[K") + "\n",
    |_, line| format!("> {line}\n"),
    |_, line| format!("> > {line}\n"),
    |_, line| format!("{}{line}\n", if line.contains("LDG") { "=> " } else { "   " }),
    |_, line| format!("+{line}\n"),
    |_, line| format!("-{line}\n"),
    |number, line| format!("{number:6}\t{line}\n"),
    |number, line| format!("{number}:{line}\n"),
    |number, line| format!("build/dot.sass:{number}:{line}\n"),
    |_, line| if line.contains("/*0") { line.to_lowercase() + "\n" } else { format!("{line}\n") },
    |_, line| format!("{line}\r"),
    |_, line| line.replace("LDG", "\u{200b}LD\u{200b}G") + "\n",
];

#[test]
fn a_dressed_listing_translates_like_a_plain_one() {
    let plain = example("dot.sass");
    let expected = body(&translate(&plain).stdout, "dot");
    for (index, dress) in DRESSINGS.iter().enumerate() {
        let dressed: String = plain.lines().zip(1..).map(|(line, n)| dress(n, line)).collect();
        let run = translate(&dressed);
        assert_eq!(
            (run.status, body(&run.stdout, "dot")),
            (0, expected.clone()),
            "dressing {index}"
        );
    }
}

#[test]
fn a_guard_that_wraps_stays_with_its_instruction() {
    for address in ["", "/*0010*/ ", "0x7f5c12a3b410 <+16>:\t"] {
        let run =
            translate(&format!("code for sm_80\nNOP ;\n{address}@!P0\n  FADD R0, R2, R3 ;\n"));
        assert_eq!(
            body(&run.stdout, "pasted"),
            ["{", "@!$p0 add.rn.f32 $r0, $r2, $r3;"],
            "{address}"
        );
    }
}

#[test]
fn an_instruction_whose_opcode_is_damaged_is_reported() {
    for line in [
        "/*0010*/ ^[[01;31m^[[KLDG^[[m^[[K.E R0, [R2.64] ;",
        "/*0010*/ @P0 [1mBRA 0x40 ;",
        "0x7f5c12a3b410 <+16>:\t@P0 _FADD R0, R2, -R3",
        "/*0010*/ @P0",
    ] {
        let run = translate(&format!("/*0000*/ NOP ;\n{line}\n/*0020*/ EXIT ;\n"));
        assert!(
            run.status == 1 && run.stdout.contains("// untranslated"),
            "{line}: {}",
            run.stdout
        );
    }
    let verbose = "Instr 0 @ 0x0 (0) - EXIT ;\n  opcode = EXIT/EXIT\n  memop = NONE\n";
    assert_eq!(translate(verbose).status, 0);
}

#[test]
fn both_sides_of_a_change_are_never_joined_in_silence() {
    let (old, new) = ("/*0010*/ MOV R7, R2 ;", "/*0010*/ MOV R8, R2 ;");
    let quoted = translate(&format!(">  /*0000*/ NOP ;\n> -{old}\n> +{new}\n"));
    assert_eq!(body(&quoted.stdout, "pasted"), ["{", "mov.b32 $r8, $r2;"]);
    for text in [format!("! {old}\n! {new}\n"), format!("{old}\n=======\n{new}\n")] {
        assert!(translate(&text).stderr.contains("addresses repeat"), "{text}");
    }
}

#[test]
fn a_profilers_group_of_lines_is_not_taken_for_a_whole_function() {
    let group = r#""Function Name","k"
"","","0x7f5c12a3b480","      FADD R0, R1, R2","7"
"","","...","...","-"
"","","0x7f5c12a3b4c0","      FMUL R0, R0, R2","7"
"#;
    assert!(translate(group).stderr.contains("instructions are missing"));
    assert_eq!(ptxls_in(&cases(), &["lookup", "-", "k+0x0"], group).status, 1);
    assert!(ptxls_in(&cases(), &["lookup", "-", "0x7f5c12a3b4c0"], group).stdout.contains("FMUL"));
}

#[test]
fn a_heading_from_a_web_page_names_its_function() {
    let text = "Dump of assembler code for function k:\n0x7f5c12a3b400 <+0>:\tEXIT\n";
    assert!(translate(&text.replace(' ', "\u{a0}")).stdout.contains(".entry k("));
}

#[test]
fn an_invisible_character_is_named() {
    assert!(translate("MOV R1,\u{2060} R2 ;\n").stderr.contains("U+2060"));
    let ptx = ".version 8.0\n.target sm_80\n.entry k() { \u{200b}ret; }\n";
    assert!(ptxls_in(&cases(), &["check", "-"], ptx).stdout.contains("U+200B"));
}

/// A line that holds one instruction, in which `@@` stands for a register that no other line has.
fn instruction_line() -> impl Strategy<Value = String> {
    let margin = prop_oneof![
        3 => "(> |=> |\\+|-|\\* |[0-9]{1,3}[:\t ]|\"|`|\\| |a\\.sass:|\\[INFO\\] |12:01:07 |\u{200b}){0,2}",
        1 => "[ -\"$-.0-~]{0,12} ",
    ];
    let address =
        "(|/\\*0[0-9a-f]{2}0\\*/ |0x7f5c12a3b[0-9]{2}0 <\\+16>:\t|Instr 1 @ 0x10 \\(16\\) - )";
    let code = "(@!?P[0-3] )?(MOV @@, R2|LDG\\.E @@, \\[R2\\.64\\]|IADD3 @@, R1, 0x4, RZ|STS \\[R0\\], @@|fadd @@, r2, r3)( ?;)?";
    let tail = prop_oneof![3 => "(| /\\* 0x000fe20000000800 \\*/|\t3\t128|\",\"3\"| \\||`)", 1 => " [ -~]{0,12}"];
    (margin, address, code, tail).prop_map(|(a, b, c, d)| a + &b + &c + &d)
}

proptest! {
    #![proptest_config(contextualize_config(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }))]

    #[test]
    fn every_instruction_line_is_translated_or_reported(
        lines in prop::collection::vec(prop_oneof![
            6 => instruction_line(),
            1 => "(code for sm_80|Function : k|k\\(int\\):|\\.L_x_1:|Fatbin elf code:|\\.section \\.nv\\.info|\\.version 8\\.0|Kernel Name k|EXIT ;|MOV R0,|)",
            1 => "[ -?A-~]{0,30}",
        ], 1..12),
        line_end in "\n|\r\n|\r",
    ) {
        let register = |index: usize| format!("R{}", 100 + index);
        let marked = lines.iter().enumerate().map(|(index, line)| line.replace("@@,", &(register(index) + ",")).replace(", @@", &format!(", {}", register(index))));
        let marked: Vec<String> = marked.collect();
        let run = translate(&marked.join(&line_end));
        // Refusing the whole input drops nothing in silence.
        if run.status == 2 {
            prop_assert!(run.stderr.starts_with("error: "), "{}", run.stderr);
            return Ok(());
        }
        for (index, line) in marked.iter().enumerate().filter(|(index, line)| line.contains(&register(*index))) {
            prop_assert!(run.stdout.contains(&register(index)), "{line:?} is not in\n{}", run.stdout);
        }
        prop_assert_eq!(run.status == 1, run.stdout.contains("// untranslated"));
    }
}
