//! The kernels in `tests/kernels`, which cover every generation with neither the corpus nor CUDA.

use std::path::{Path, PathBuf};

use crate::{output_of, ptxls, read, run_kernels, translate, translate_to};

pub const KERNEL_COUNT: usize = 6;

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels")
}

/// Runs the translation of the file `listing` of each target, which holds `kernel_count` kernels.
#[track_caller]
fn run_translations(targets: &[&str], listing: &str, kernel_count: usize) {
    let files = targets.iter().map(|target| format!("{target}/{listing}"));
    assert_eq!(run_kernels(&folder(), files, translate), kernel_count * targets.len());
}

#[test]
fn compiler_ptx_gives_the_expected_results() {
    assert_eq!(run_kernels(&folder(), ["kernels.ptx".to_owned()], read), KERNEL_COUNT);
}

#[test]
fn translated_nvdisasm_listings_give_the_expected_results_from_maxwell_to_blackwell() {
    let targets =
        ["sm_52", "sm_61", "sm_70", "sm_75", "sm_80", "sm_89", "sm_90a", "sm_100a", "sm_120"];
    run_translations(&targets, "kernels.nvdisasm", KERNEL_COUNT);
}

#[test]
fn translated_cuobjdump_listings_give_the_expected_results() {
    run_translations(&["sm_52", "sm_80", "sm_120"], "kernels.sass", KERNEL_COUNT);
}

#[test]
fn plain_ptx_gives_the_expected_results_from_maxwell_to_blackwell() {
    let targets =
        ["sm_52", "sm_61", "sm_70", "sm_75", "sm_80", "sm_89", "sm_90a", "sm_100a", "sm_120"];
    let listings = targets.map(|target| format!("{target}/kernels.nvdisasm"));
    assert_eq!(
        run_kernels(&folder(), listings, |listing| translate_to("ptx", listing)),
        KERNEL_COUNT * targets.len()
    );
}

#[test]
fn plain_ptx_for_another_target_or_for_the_simulator_gives_the_expected_results() {
    for flag in ["--retarget=sm_75", "--retarget=sm_90", "--gpgpu-sim"] {
        let listings = ["sm_52", "sm_80", "sm_120"].map(|target| format!("{target}/kernels.sass"));
        let translate = |listing: &Path| {
            output_of(ptxls().args(["translate", "--to", "ptx", flag]).arg(listing))
        };
        assert_eq!(run_kernels(&folder(), listings, translate), 3 * KERNEL_COUNT);
    }
}

/// No compiler made these listings, so this guards our reading of the two generations against
/// changes, and does not confirm it.
#[test]
fn translated_fermi_and_kepler_listings_give_the_expected_results() {
    run_translations(&["sm_20", "sm_35"], "kernels.sass", 1);
}

/// The interpreter lacks Tesla's flags, so the translation is compared and not run.
#[test]
fn the_compatible_translation_of_tesla_equals_the_converters() {
    let tesla = folder().join("tesla");
    let ours =
        output_of(ptxls().current_dir(&tesla).args(["translate", "--compat", "kernel.sass"]));
    assert_eq!(tokens(&ours), tokens(&read(&tesla.join("reference.ptxplus"))));
}

#[test]
fn the_translation_of_tesla_is_whole_and_has_no_errors() {
    let translation = translate(&folder().join("tesla/kernel.sass"));
    assert!(translation.contains(".entry") && !translation.contains("untranslated"));
    let file = tempfile::NamedTempFile::with_suffix(".ptxplus").unwrap();
    std::fs::write(&file, translation).unwrap();
    output_of(ptxls().arg("check").arg(file.path()));
}

/// The tokens of PTX, without comments and spacing.
fn tokens(text: &str) -> Vec<String> {
    let tree = ptxls_syntax::ptx::parse(text);
    let tokens = tree.root().tokens().filter(|token| !token.kind.is_trivia());
    tokens.map(|token| token.text.to_owned()).collect()
}
