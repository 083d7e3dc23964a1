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
