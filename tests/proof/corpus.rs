//! The corpus's `run_*` kernels, which use many more instructions than the committed ones.

use std::path::{Path, PathBuf};

use crate::{output_of, ptxls, read, run_kernels, translate, translate_to};

const TARGETS: [&str; 9] =
    ["sm_52", "sm_61", "sm_70", "sm_75", "sm_80", "sm_89", "sm_90a", "sm_100a", "sm_120"];
const STEMS: [&str; 3] = ["run_block", "run_float", "run_int"];
const KERNEL_COUNT: usize = 24;

#[track_caller]
fn run_on_every_target(extension: &str, text_of: impl Fn(&Path) -> String) {
    let folder = PathBuf::from(std::env::var_os("PTXLS_CORPUS").unwrap()).join("generated");
    let files = TARGETS.map(|target| STEMS.map(|stem| format!("{target}/{stem}.{extension}")));
    assert_eq!(run_kernels(&folder, files.concat(), text_of), KERNEL_COUNT * TARGETS.len());
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn compiler_ptx_gives_the_expected_results() {
    run_on_every_target("ptx", read);
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn translated_cuobjdump_listings_give_the_expected_results() {
    run_on_every_target("sass", |listing| {
        let dump = listing.with_extension("elf");
        output_of(ptxls().arg("translate").arg(listing).arg("--elf").arg(dump))
    });
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn translated_nvdisasm_listings_give_the_expected_results() {
    run_on_every_target("nvdisasm", translate);
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn plain_ptx_gives_the_expected_results() {
    run_on_every_target("sass", |listing| translate_to("ptx", listing));
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn plain_ptx_for_the_simulator_gives_the_expected_results() {
    run_on_every_target("sass", |listing| {
        output_of(ptxls().args(["translate", "--to", "ptx", "--gpgpu-sim"]).arg(listing))
    });
}

#[cfg(corpus)]
#[test]
#[ignore = "needs nvcc"]
fn oracle_cuda_gives_the_expected_results() {
    run_on_every_target("sass", crate::compiled::through_nvcc);
}
