//! Prints the table of speed and memory, with the peers measured in the same run.
//!
//! `cargo bench` runs every row, and `cargo bench -- check typing` those whose names start so.
//! `PTXLS_CORPUS` names the corpus, `PTXAS` the assembler, beside which `nvcc` and `cuobjdump` lie,
//! `PTXLS_LIBRARY` a library with device code for sm_90, `PTXLS_CUTLASS` a copy of CUTLASS, and
//! `PTXLS_SERVER` another build to measure. `PTXLS_CUBINS` lists cubins to compare with `cuxray` on.

mod client;
mod commands;
mod inline_ptx;
mod inputs;
mod long_functions;
mod programs;
mod report;
mod server;
mod stats;

use std::process::Command;

use anyhow::{Result, ensure};

/// Marks the process that measures one row.
const ROW_VARIABLE: &str = "PTXLS_BENCH_ROW";

type Measure = fn() -> Result<()>;

const ROWS: [(&str, Measure); 22] = [
    ("check-ptx", commands::check_ptx),
    ("check-kernel", commands::check_kernel),
    ("check-table", commands::check_table),
    ("parse", commands::parse),
    ("translate", commands::translate),
    ("diff", commands::diff),
    ("forms", commands::compilable_forms),
    ("library", commands::library),
    ("stats", stats::against_cuxray),
    ("inline-check", inline_ptx::check),
    ("inline-typing", inline_ptx::typing),
    ("typing-ptx", server::typing_in_ptx),
    ("typing-kernel", server::typing_in_kernel),
    ("requests-ptx", || server::requests(inputs::Kind::Ptx)),
    ("requests-sass", || server::requests(inputs::Kind::Sass)),
    ("requests-long-ptx", long_functions::in_ptx),
    ("requests-long-sass", long_functions::in_sass),
    ("requests-long-callees", long_functions::among_callees),
    ("growth", commands::growth),
    ("memory-open", server::memory_of_open_files),
    ("memory-table", server::memory_of_table),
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
