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
