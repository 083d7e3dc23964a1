//! Prints the table of speed and memory, with the peers measured in the same run.
//!
//! `cargo bench` runs every row, and `cargo bench -- check typing` those whose names start so.
//! `PTXLS_CORPUS` names the corpus, `PTXAS` the assembler, and `PTXLS_SERVER` another build to measure.

mod client;
mod commands;
mod inputs;
mod server;

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

/// Marks the process that measures one row.
const ROW_VARIABLE: &str = "PTXLS_BENCH_ROW";

type Measure = fn() -> Result<()>;

const ROWS: [(&str, Measure); 11] = [
    ("check-ptx", commands::check_ptx),
    ("check-kernel", commands::check_kernel),
    ("parse", commands::parse),
    ("translate", commands::translate),
    ("typing-ptx", server::typing_in_ptx),
    ("typing-kernel", server::typing_in_kernel),
    ("requests-ptx", || server::requests(inputs::Kind::Ptx)),
    ("requests-sass", || server::requests(inputs::Kind::Sass)),
    ("growth", commands::growth),
    ("memory-open", server::memory_of_open_files),
    ("memory-churn", server::memory_over_time),
];

fn main() -> Result<()> {
    if let Ok(name) = std::env::var(ROW_VARIABLE) {
        return ROWS.iter().filter(|row| row.0 == name).try_for_each(|(_, measure)| measure());
    }
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let names = ROWS.map(|(name, _)| name);
    for prefix in &wanted {
        let is_known = names.iter().any(|name| name.starts_with(prefix));
        ensure!(is_known, "no row starts with `{prefix}`; there are: {}", names.join(", "));
    }

    println!("| Work | Measured | Target | Met |\n|---|---|---|---|");
    let mut failed = Vec::new();
    for name in names {
        // A child's peak memory starts at its parent's, so each row has a fresh, small parent.
        if (wanted.is_empty() || wanted.iter().any(|prefix| name.starts_with(prefix)))
            && !Command::new(std::env::current_exe()?).env(ROW_VARIABLE, name).status()?.success()
        {
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "not measured: {}", failed.join(", "));
    Ok(())
}

fn ptxls_command() -> Command {
    Command::new(std::env::var_os("PTXLS_SERVER").unwrap_or(env!("CARGO_BIN_EXE_ptxls").into()))
}

fn print_row(work: &str, measured: &str, target: &str, is_met: bool) {
    println!("| {work} | {measured} | {target} | {} |", if is_met { "yes" } else { "**no**" });
}

fn time(duration: Duration) -> String {
    match duration.as_secs_f64() * 1e3 {
        milliseconds @ ..10.0 => format!("{milliseconds:.2} ms"),
        milliseconds @ ..1000.0 => format!("{milliseconds:.0} ms"),
        milliseconds => format!("{:.2} s", milliseconds / 1e3),
    }
}

fn megabytes(bytes: u64) -> String {
    format!("{:.0} MB", bytes as f64 / 1e6)
}

fn percentile<T: Copy + Ord>(values: &[T], percent: usize) -> T {
    let mut sorted = values.to_vec();
    sorted.sort();
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}
