//! Each verdict here is that of the simulator's own parser. ptxas accepts every one of these lines.

use crate::checks::tests::diagnose;
use crate::model::diagnostic::Code;

fn is_refused(declaration: &str, statement: &str) -> bool {
    let module = format!(
        ".version 8.0\n.target sm_80\n.address_size 64\n.global .u32 g[4];\n{declaration}\n.entry k()\n{{\n\
        .reg .b32 %r<4>; .reg .b64 %rd<4>; .reg .pred %p<2>;\n{statement}\nret;\n}}\n"
    );
    diagnose(&module, "gpgpu-sim = true").iter().any(|it| it.code == Code::GpgpuSim)
}

/// What the simulator parses, and the nearest thing that it does not.
const STATEMENTS: &[(&str, &str)] = &[
    ("mov.u32 %r1, 0x8;", "mov.u32 %r1, 010;"),
    ("mov.u32 %r1, -8;", "mov.u32 %r1, -0x8;"),
    ("mov.u32 %r1, 1;", "mov.u32 %r1, 0b1;"),
    ("mov.f32 %r1, 1.5;", "mov.f32 %r1, 1e3;"),
    ("mov.u32 %r1, (3);", "add.u32 %r1, %r1, (3);"),
    ("mov.u32 %r1, %tid.x;", "mov.u32 %r1, %dynamic_smem_size;"),
    ("ld.u32 %r1, [%rd1+-4];", "ld.u32 %r1, [%rd1+4+4];"),
    ("mov.u64 %rd1, g+4;", "mov.u64 %rd1, g+2*2;"),
    ("st.v2.u32 [%rd1], {%r1, %r2};", "st.v2.u32 [%rd1], {%r1, 0};"),
    ("ld.volatile.global.u32 %r1, [%rd1];", "ld.relaxed.gpu.u32 %r1, [%rd1];"),
    ("/* CPTX_BEGIN ret; CPTX_END novel; */", "/* CPTX_BEGIN novel; CPTX_END */"),
    ("{ ret; }", "{ }"),
    ("bra done; done:", "bra add; add:"),
    (".pragma \"nounroll\";", ".pragma \"nounroll\", \"nounroll\";"),
];

const DECLARATIONS: &[(&str, &str)] = &[
    (".global .u32 a[4];", ".global .u32 a[2][2];"),
    (".global .u64 a = 0;", ".global .u64 a = g;"),
    (".global .u32 a, b;", ".global .u32 a = 1, b;"),
    (".func add() { ret; }", ".entry add() { ret; }"),
    (".entry e() .maxntid 32, 1, 1 { ret; }", ".entry e() .maxntid 32 { ret; }"),
    (
        ".entry e(.param .align 16 .b8 p[32]) { ret; }",
        ".entry e(.param .align 64 .b8 p[128]) { ret; }",
    ),
    (".func f() { ret; }", ".func f() .noreturn { exit; }"),
];

#[test]
fn statements() {
    for (parsed, refused) in STATEMENTS {
        assert!(!is_refused("", parsed), "{parsed}");
        assert!(is_refused("", refused), "{refused}");
    }
}

#[test]
fn declarations() {
    for (parsed, refused) in DECLARATIONS {
        assert!(!is_refused(parsed, ""), "{parsed}");
        assert!(is_refused(refused, ""), "{refused}");
    }
}
