//! The files of `tests/faults`, each of which stands for a kind of fault.

use std::path::Path;

use expect_test::expect;

use super::diagnose;
use super::fixtures::apply;
use crate::testing::{files_under, read};

fn folder() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/faults"))
}

/// Each finding with its first fix, which must leave the module without any finding.
fn findings(text: &str, config: &str) -> String {
    let mut shown = String::new();
    for own in diagnose(text, config).iter().filter(|own| !own.code.marks_unneeded_code()) {
        let line = text[..own.range.start().into()].matches('\n').count() + 1;
        shown +=
            &format!("{line}: {}[{}]: {}\n", own.severity.name(), own.code.name(), own.message);
        if let Some(fix) = own.fixes.first() {
            let fixed = diagnose(&apply(text, fix), config);
            assert!(fixed.iter().all(|other| other.code != own.code), "{}", fix.title);
            shown += &format!("    = {}\n", fix.title);
        }
    }
    shown
}

#[test]
fn each_case_gets_the_whole_verdict_of_ptxas() {
    let others = ["pasted/julia-ptx.ptx", "pasted/ptx-fragment.ptx", "names/mma-unwritten.ptx"];
    let files = files_under(&folder().join("ptxas"), "ptx");
    let files = files.into_iter().chain(others.map(|name| folder().join(name)));
    let report = files.map(|file| {
        format!("# {}\n{}", file.file_stem().unwrap().display(), findings(&read(&file), ""))
    });
    expect![[r#"
        # 32bit-module
        3: error[header]: sm_90 has no 32-bit mode; an address has 64 bits
            = Change to `64`
        # atom-add-s64
        13: error[illegal-modifier]: `atom` cannot take `.s64` here; expected `.u32`, `.s32`, `.u64`, `.f32` or `.f64`
            = Change to `.u64`
        # cta-group-mixed
        15: error[conflicting-modifiers]: a kernel cannot use both `.cta_group::2` and `.cta_group::1`
            = Change to `.cta_group::2`
        # missing-semicolon
        14: error[syntax]: expected `;` after this
            = Add `;`
        # name-dot
        4: error[syntax]: `note.text` cannot be a name, as it has a dot
            = Rename to `note_text`
        # narrow-generic-address
        14: error[space-address-width]: `%r1` has 32 bits, and a generic address needs 64
        # non-ascii
        13: hint[non-ascii]: this is not ASCII; some releases of ptxas, such as 12.9, refuse it even here
        # paren-symbol
        13: error[syntax]: a name cannot stand in parentheses
            = Remove the parentheses
        # setmaxnreg-ignored
        13: warning[ignored]: ptxas ignores `setmaxnreg` unless it knows the kernel's register count; give `.maxnreg`, or `.minnctapersm` with `.maxntid` or `.reqntid`, or pass `--maxrregcount`
        # threads-per-sm
        7: warning[ignored]: ptxas ignores this `.minnctapersm`: it asks for 2048 threads on a multiprocessor, and sm_86 holds 1536
        # too-few-registers
        18: error[register-limit]: this needs 154 registers, and the kernel's directives leave each thread 128
        # julia-ptx
        1: error[syntax]: only comments may stand above `.version`
        # ptx-fragment
        1: error[header]: these lines have no `.version` and no function around them, so they are not checked
        # mma-unwritten
        36: warning[unwritten-register]: `%f1` is read here, but nothing has written it
        36: warning[unwritten-register]: `%f2` is read here, but nothing has written it
        36: warning[unwritten-register]: `%f3` is read here, but nothing has written it
        36: warning[unwritten-register]: `%f4` is read here, but nothing has written it
    "#]].assert_eq(&report.collect::<String>());
}

#[test]
fn other_spellings_of_those_faults_get_one_error_too() {
    let kernel = ".entry k() { .reg .b64 a; .reg .b32 b;";
    let modules = [
        format!(".func f.1() {{ ret; }}\n{kernel} call f.1; }}"),
        format!("{kernel} .reg .b64 x.y; mov.b64 x.y, 0; mov.b64 a, x.y; }}"),
        format!(".global .u32 g;\n{kernel} ld.global.u32 b, [(g)+0]; }}"),
        format!("{kernel} mov.b32 b, 0\n\n\n.loc 1 1 1\nret; }}\n.file 1 \"k.cu\""),
        format!("{kernel} ret }}"),
    ];
    let report = modules.map(|text| findings(&format!(".version 8.0\n.target sm_80\n{text}"), ""));
    let pasted = [
        "$ nvcc -ptx k.cu; cat k.ptx\nwarning: x is unused\n.version 8.0\n.target sm_80\n",
        ".reg .b32 %r<3>;\n$L1:\nadd.s32 %r1, %r1, 1;\nret;\n}\n",
    ];
    expect![[r#"
        3: error[syntax]: `f.1` cannot be a name, as it has a dot
            = Rename to `f_1`
        3: error[syntax]: `x.y` cannot be a name, as it has a dot
            = Rename to `x_y`
        4: error[syntax]: a name cannot stand in parentheses
            = Remove the parentheses
        3: error[syntax]: expected `;` after this
            = Add `;`
        3: error[syntax]: expected `;` after this
            = Add `;`
        1: error[syntax]: only comments may stand above `.version`
        1: error[header]: these lines have no `.version` and no function around them, so they are not checked
    "#]].assert_eq(&(report.concat() + &pasted.map(|text| findings(text, "")).concat()));
}

#[test]
fn an_error_that_is_off_hides_no_other_finding() {
    let codes = |off: &str, code: &str| {
        let text = format!(
            ".version 7.0\n.target sm_80\n.address_size 64\n.entry k() {{\n\
            .reg .b32 a, b; .reg .b64 wide; .reg .pred p; .shared .b32 s;\n{code}\n}}"
        );
        let found = diagnose(&text, &format!("levels.{off} = 'off'")).into_iter();
        let found = found.filter(|own| !own.code.marks_unneeded_code());
        found.map(|own| own.code.name()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(codes("unknown-opcode", "frc.f32 a, a; add.s32 a, b, 1;"), "unwritten-register");
    assert_eq!(codes("syntax", "mov.b32 a 1; ld.shared.b32 a, [s+8];"), "space-out-of-bounds");
    assert_eq!(codes("operand-type", "add.s32 wide, 1, [s];"), "operand-kind");
    assert_eq!(codes("operand-type", "mov.b32 a, 0; @a add.s32 a, 1;"), "operand-count");
    assert_eq!(codes("needs-target", "elect.sync a|p, -1;"), "needs-version");
}

#[test]
fn a_textures_depth_is_a_float() {
    let severities = |geometry: &str, operands: &str| {
        let text = format!(
            ".version 8.0\n.target sm_80\n.entry k() {{ .reg .b32 a; .reg .b64 t; mov.b32 a, 0; \
            mov.b64 t, 0; tex.{geometry}.v4.f32.f32 {{a, a, a, a}}, {operands}; }}"
        );
        let found = diagnose(&text, "").into_iter().filter(|own| !own.code.marks_unneeded_code());
        found.map(|own| own.severity.name()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(severities("2d", "[t, {a, a}], {a, a}, 0.5"), "");
    assert_eq!(severities("2d", "[t, {a, a}], {a, a}, 1"), "error");
    // ptxas does not check it for a cube.
    assert_eq!(severities("cube", "[t, {a, a, a, a}], 1"), "warning");
}
