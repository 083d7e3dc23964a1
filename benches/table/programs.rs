//! The programs that the benchmark runs.

use std::path::Path;
use std::process::Command;

pub fn ptxls() -> Command {
    Command::new(std::env::var_os("PTXLS_SERVER").unwrap_or(env!("CARGO_BIN_EXE_ptxls").into()))
}

/// One of NVIDIA's tools, from the folder of `PTXAS` if that is set, and else from `PATH`.
pub fn nvidia(tool: &str) -> Command {
    match std::env::var_os("PTXAS") {
        Some(ptxas) if tool == "ptxas" => Command::new(ptxas),
        Some(ptxas) => Command::new(Path::new(&ptxas).with_file_name(tool)),
        None => Command::new(tool),
    }
}
