//! Runs the corpus's `run_*` kernels for every target: from the compiler's PTX, which shows that the interpreter is
//! right, and then from the translation of each kind of listing.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ptxls_proof::interpret::Module;
use ptxls_proof::launch::{difference, run_standard};

const TARGETS: [&str; 9] =
    ["sm_52", "sm_61", "sm_70", "sm_75", "sm_80", "sm_89", "sm_90a", "sm_100a", "sm_120"];
const FILES: [&str; 3] = ["run_block", "run_float", "run_int"];
const KERNEL_COUNT: usize = 24;

/// `module_text` gets a path that lacks its extension.
fn check(module_text: impl Fn(&Path) -> String) {
    let corpus = PathBuf::from(std::env::var_os("PTXLS_CORPUS").unwrap());
    let generated = corpus.join("generated");
    let input = fs::read(generated.join("input.bin")).unwrap();
    let (mut runs, mut faults) = (0, Vec::new());
    for (target, file) in TARGETS.iter().flat_map(|target| FILES.map(|file| (target, file))) {
        let text = module_text(&generated.join(target).join(file));
        let module =
            Module::parse(&text).unwrap_or_else(|error| panic!("{target}/{file}: {error}"));
        for kernel in module.kernel_names() {
            let expected = fs::read(generated.join(format!("expected/{kernel}.bin"))).unwrap();
            let fault = match run_standard(&module, kernel, &input) {
                Ok(output) => difference(&expected, &output),
                Err(error) => Some(format!("{error:#}")),
            };
            faults.extend(fault.map(|fault| format!("{target}/{file} {kernel}: {fault}")));
            runs += 1;
        }
    }
    assert!(faults.is_empty(), "{} of {runs} runs fail:\n{}", faults.len(), faults.join("\n"));
    assert_eq!(runs, KERNEL_COUNT * TARGETS.len());
}

fn translate(listing: PathBuf, elf: Option<PathBuf>) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ptxls"));
    command.arg("translate").arg(&listing);
    if let Some(elf) = elf {
        command.arg("--elf").arg(elf);
    }
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.stdout.is_empty(), "nothing is printed for {}: {message}", listing.display());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn compiler_ptx_gives_the_expected_results() {
    check(|stem| fs::read_to_string(stem.with_extension("ptx")).unwrap());
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn translated_cuobjdump_listings_give_the_expected_results() {
    check(|stem| translate(stem.with_extension("sass"), Some(stem.with_extension("elf"))));
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn translated_nvdisasm_listings_give_the_expected_results() {
    check(|stem| translate(stem.with_extension("nvdisasm"), None));
}
