//! The command line, run as users run it.

mod accesses;
mod binaries;
mod commands;
mod companions;
mod diff;
mod diff_data;
mod modern_sass;
mod pasted;
mod places;
mod ptx;
mod recovered;
mod sarif;
mod saved;
mod simulator;
mod spaces;
mod stats;
mod tesla;
mod tuning;
mod writing;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const PTXLS: &str = env!("CARGO_BIN_EXE_ptxls");

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

fn run_command(command: &mut Command, input: &[u8]) -> Run {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

fn ptxls_in(folder: &Path, arguments: &[&str], input: &str) -> Run {
    run_command(Command::new(PTXLS).current_dir(folder).args(arguments), input.as_bytes())
}

fn examples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples")
}

fn example(name: &str) -> String {
    std::fs::read_to_string(examples().join(name)).unwrap()
}

/// The folder of real inputs. Only a test that is ignored without `cfg(corpus)` may ask for it.
fn corpus() -> PathBuf {
    let corpus = std::env::var_os("PTXLS_CORPUS").expect("PTXLS_CORPUS names the corpus");
    std::path::absolute(corpus).unwrap()
}

/// The tokens of PTX, without comments and spacing.
fn tokens(text: &str) -> Vec<String> {
    let tree = ptxls_syntax::ptx::parse(text);
    tree.root()
        .tokens()
        .filter(|token| !token.kind.is_trivia())
        .map(|token| token.text.to_owned())
        .collect()
}
