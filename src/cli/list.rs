//! `ptxls list`.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::output::{Format, Outcome, printable, stdout};
use super::progress;
use crate::host::disassemble::{Binary, Job, list_functions};
use crate::isa::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// A cubin, fat binary, object file, library or program
    file: PathBuf,
    /// Only the functions for this target
    #[arg(long, value_name = "sm_NN")]
    arch: Option<Target>,
    /// List the targets instead
    #[arg(long, conflicts_with = "arch")]
    targets: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    ensure!(arguments.file != Path::new("-"), "a binary cannot be piped in; give its path");
    let binary = Binary::open(&arguments.file)?;
    if arguments.targets {
        return print(&binary.targets()?, arguments.format, |target| {
            format!("{}{}", target.name, if target.has_sass { "" } else { "  (PTX only)" })
        });
    }
    let job = Job::default();
    let parts =
        progress::show("Reading", || job.percentage(), || binary.parts(arguments.arch, &job));
    let functions = list_functions(&parts?);
    const WIDEST_COLUMN: usize = 40;
    let width = functions.iter().map(|it| it.name.len()).max().unwrap_or(0).min(WIDEST_COLUMN);
    print(&functions, arguments.format, |function| {
        let kind = if function.is_kernel { "kernel" } else { "device" };
        let (name, targets) = (&function.name, function.targets.join(","));
        format!("{name:width$}  {kind}  {targets}  {}", function.signature)
    })
}

fn print<T: serde::Serialize>(
    records: &[T],
    format: Format,
    describe: impl Fn(&T) -> String,
) -> Result<Outcome> {
    let mut output = BufWriter::new(stdout());
    for record in records {
        match format {
            Format::Text => writeln!(output, "{}", printable(&describe(record)))?,
            Format::Json => writeln!(output, "{}", serde_json::to_string(record)?)?,
        }
    }
    output.flush()?;
    Ok(Outcome::Clean)
}
