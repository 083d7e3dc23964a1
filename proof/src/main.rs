//! Commands that put `ptxls translate` to the test with NVIDIA's compilers. See `proof/README.md`.

mod commands;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::tools::Tools;
use crate::commands::{addresses, compare, coverage, hunt};

/// Tests translations of SASS by running them.
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    tools: Tools,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Compile random kernels, and compare the run of their PTX with that of the translated SASS.
    Hunt(hunt::Options),
    /// Do the same for the kernels of one CUDA or PTX file.
    Compare(compare::Options),
    /// Count untranslated and approximate instructions, by generation and opcode.
    Coverage(coverage::Options),
    /// Compile random kernels, and compare the formulas and costs of `ptxls stats` with the addresses of a run.
    Addresses(addresses::Options),
}

fn main() -> ExitCode {
    let Arguments { command, tools } = Arguments::parse();
    let outcome = match command {
        Command::Hunt(options) => hunt::run(&options, &tools),
        Command::Compare(options) => compare::run(&options, &tools),
        Command::Addresses(options) => addresses::run(&options, &tools),
        Command::Coverage(options) => coverage::run(&options, &tools),
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
