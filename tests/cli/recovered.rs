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
    expect![[r#"
        // Compile with: nvcc -arch=sm_80 -fmad=false

        __constant__ __align__(16) float weights[4];

        extern "C" __global__ void dot(float *param0, float *param1, float *param2, int param3)
        {
            __shared__ __align__(16) float partial[256];
            int i1 = blockIdx.x * blockDim.x + threadIdx.x;
            float f1;
            if (i1 < param3) {
                f1 = param1[i1] * param0[i1] * weights[1];
            } else {
                f1 = 0.0f;
            }
            partial[threadIdx.x] = f1;
            __syncthreads();
            for (unsigned u1 = blockDim.x >> 1; u1 != 0; u1 >>= 1) {
                if (threadIdx.x < u1) {
                    partial[threadIdx.x] += partial[u1 + threadIdx.x];
                }
                __syncthreads();
            }
            if (threadIdx.x == 0) {
                atomicAdd(param2, partial[0]);
            }
        }
    "#]]
    .assert_eq(&translate(&["--to", "cuda"]));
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
    assert!(line.ends_with("// 0130 BAR.SYNC.DEFER_BLOCKING 0x0;"), "{line}");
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
    expect![[r#"
        error: --retarget needs --to ptx
        error: --gpgpu-sim needs --to ptx
        error: --compat follows GPGPU-Sim's converter, which writes PTXPlus; leave out --to
        error: --retarget takes a target from sm_50 on that ptxas knows, and sm_35 is none
    "#]]
    .assert_eq(&refusals.concat());
}

#[test]
fn an_excerpt_that_computes_with_an_unwritten_register_cannot_work() {
    let excerpt =
        "/*0100*/ S2R R0, SR_TID.X ;\n/*0110*/ IADD3 R6, R20, R0, RZ ;\n/*0120*/ STS [R0], R6 ;\n";
    let run =
        ptxls_in(&examples(), &["translate", "-", "--arch", "sm_80", "--to", "cuda"], excerpt);
    assert_eq!(run.status, 1, "{}", run.stdout);
    assert!(run.stdout.contains("cannot work: it reads a register that nothing"), "{}", run.stdout);
}

#[test]
fn a_target_that_lacks_an_instruction_is_refused() {
    let listing = "code for sm_80\nFunction : k\n/*0000*/ S2R R0, SR_TID.X ;
/*0010*/ REDUX.SUM UR4, R0 ;\n/*0020*/ MOV R1, UR4 ;\n/*0030*/ STS [R0], R1 ;\n/*0040*/ EXIT ;\n";
    let run =
        ptxls_in(&examples(), &["translate", "-", "--to", "ptx", "--retarget", "sm_75"], listing);
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    assert!(run.stderr.contains("`k` cannot run on sm_75: `redux"), "{}", run.stderr);
}

#[test]
fn a_kernel_keeps_its_cluster_its_registers_and_one_group_of_blocks() {
    let dump = "\
.nv.info
\t<0x1>
\tAttribute:\tEIATTR_REGCOUNT
\tFormat:\tEIFMT_SVAL
\tValue:\tfunction: k(0x8)\tregister count: 128

.nv.info.k
\t<0x1>
\tAttribute:\tEIATTR_CTA_PER_CLUSTER
\tFormat:\tEIFMT_SVAL
\tValue:\t0x2 0x1 0x1

\tcode for sm_100a
\t\tFunction : k
/*0000*/ USETMAXREG.DEALLOC.CTAPOOL 0x38 ;
/*0010*/ LDCU UR4, c[0x0][0x36c] ;
/*0020*/ UTCATOMSWS.2CTA.FIND_AND_SET.ALIGN UP0, UR4, UR4 ;
/*0030*/ UTCATOMSWS.AND URZ, UR4 ;
/*0040*/ EXIT ;
";
    let dump =
        format!("64-bit ELF: type=ET_EXEC, ABI=8, sm=100a, toolkit=13.0, flags=0x6006402\n{dump}");
    let run = ptxls_in(&examples(), &["translate", "-", "--to", "ptx"], &dump);
    assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
    for wanted in [
        ".reqnctapercluster 2, 1, 1",
        ".maxnreg 128",
        "%is_explicit_cluster",
        "tcgen05.dealloc.cta_group::2",
    ] {
        assert!(run.stdout.contains(wanted), "{wanted} is not in\n{}", run.stdout);
    }
}

#[test]
fn a_function_comes_with_the_helpers_that_it_calls_under_names_of_their_own() {
    let listing = "\
\t.section\t.text.k,\"ax\",@progbits
k:
/*0000*/ CALL.ABS.NOINC `(__cuda_helper) ;
/*0010*/ EXIT ;
\t.section\t.text.__cuda_helper,\"ax\",@progbits
__cuda_helper:
/*0000*/ STG.E [R4.64], R6 ;
/*0010*/ RET.ABS.NODEC R20 0x0 ;
\t.section\t.text.other,\"ax\",@progbits
other:
/*0000*/ EXIT ;
";
    let arguments = ["translate", "-", "--arch", "sm_80", "--to", "ptx", "--function", "k"];
    let run = ptxls_in(&examples(), &arguments, listing);
    assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
    // It is declared, called and defined.
    assert_eq!(run.stdout.matches(" lifted__cuda_helper").count(), 3, "{}", run.stdout);
    assert!(!run.stdout.contains("other"), "{}", run.stdout);
}

#[test]
fn a_symbol_that_names_its_section_is_no_variable() {
    let dump = "\
64-bit ELF: type=ET_EXEC, ABI=8, sm=100, toolkit=12.9, flags=0x6006402
Sections:
Index Offset   Size ES Align   Type    Flags Link     Info Name
    9    600      4  0  4    NOBITS        3    0        0 .nv.global
    a    600     10  0  4  PROGBITS        6    0        0 .text.k

.section .symtab
   Num  Value   Size  Type    Bind   Vis         Other  Ndx  Name
   0x1      0      0  NOTYPE  LOCAL  DEFAULT     -        0x9  .nv.global
   0x4      0      0  SECTION LOCAL  DEFAULT     -        0x9  .nv.global
   0x2      0    0x4  OBJECT  LOCAL  DEFAULT     -        0x9  counter
   0x3      0   0x10  FUNC    GLOBAL DEFAULT     ENTRY    0xa  k

\tcode for sm_100
\t\tFunction : k
/*0000*/ EXIT ;
";
    let text = ptxls_in(&examples(), &["translate", "-", "--to", "ptx"], dump).stdout;
    assert!(text.contains("counter[4]") && !text.contains("nv_global"), "{text}");
}
