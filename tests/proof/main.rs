//! Tests translations by running them in the interpreter, and comparing what they write with the
//! results of the same source on the CPU. The compiler's PTX is run too, which tests the interpreter.

mod committed;
mod compiled;
mod corpus;

use std::fs;
use std::path::Path;
use std::process::Command;

use ptxls_proof::interpret::Module;
use ptxls_proof::launch::{difference, run_standard};

/// Runs every kernel of each module, and returns the number of runs. `folder` holds `input.bin`
/// and `expected/`. `text_of` gets each of the `files` below it, and gives the module to run.
#[track_caller]
fn run_kernels(
    folder: &Path,
    files: impl IntoIterator<Item = String>,
    text_of: impl Fn(&Path) -> String,
) -> usize {
    let input = fs::read(folder.join("input.bin")).unwrap();
    let (mut runs, mut faults) = (0, Vec::new());
    for file in files {
        let text = text_of(&folder.join(&file));
        let module = Module::parse(&text).unwrap_or_else(|error| panic!("{file}: {error}"));
        for kernel in module.kernel_names() {
            let expected = fs::read(folder.join(format!("expected/{kernel}.bin"))).unwrap();
            let fault = match run_standard(&module, kernel, &input) {
                Ok(output) => difference(&expected, &output),
                Err(error) => Some(format!("{error:#}")),
            };
            faults.extend(fault.map(|fault| format!("{file}, {kernel}: {fault}")));
            runs += 1;
        }
    }
    assert!(faults.is_empty(), "{} of {runs} runs fail:\n{}", faults.len(), faults.join("\n"));
    runs
}

fn read(file: &Path) -> String {
    fs::read_to_string(file).unwrap()
}

/// What `ptxls translate` prints. It finds the listing's ELF and PTX by itself.
fn translate(listing: &Path) -> String {
    output_of(ptxls().arg("translate").arg(listing))
}

fn translate_to(form: &str, listing: &Path) -> String {
    output_of(ptxls().args(["translate", "--to", form]).arg(listing))
}

fn ptxls() -> Command {
    Command::new(env!("CARGO_BIN_EXE_ptxls"))
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [printed, message] =
        [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{command:?} failed:\n{message}{printed}");
    printed
}
