//! `ptxls check`.

mod finding;
mod json;
mod sarif;
mod text;

use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use ptxls_syntax::ItemKind;
use ptxls_syntax::scan::{self, Notation};
use rayon::prelude::*;

use self::finding::{Finding, Printer};
use super::input::{Input, files_in};
use super::output::{Outcome, Stdout, report, stdout};
use super::progress;
use crate::checks::refusal;
use crate::embed;
use crate::host;
use crate::ide;
use crate::isa::Target;
use crate::model::diagnostic::{Diagnostic, Severity};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    /// One object a line
    Json,
    /// One SARIF 2.1.0 log, for code scanning
    Sarif,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Files, folders, or `-` for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also mark what GPGPU-Sim cannot parse or run
    #[arg(long)]
    gpgpu_sim: bool,
    /// The target of SASS that names none
    #[arg(long, value_name = "sm_NN")]
    arch: Option<Target>,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let mut printer: Box<dyn Printer> = match arguments.format {
        Format::Text => Box::new(text::Text::new(BufWriter::new(Stdout(anstream::stdout())))),
        Format::Json => Box::new(json::Json(BufWriter::new(stdout()))),
        Format::Sarif => Box::new(sarif::Sarif::start(BufWriter::new(stdout()))?),
    };
    let mut outcome = Outcome::Clean;
    let mut last = None;
    let files: Vec<Result<PathBuf>> = files_in(&arguments.paths).collect();
    for batch in batches(files) {
        drop(last.take());
        for input in open_batch(batch, &arguments) {
            match input {
                Ok(None) => {}
                Ok(Some(input)) => outcome = outcome.max(check(last.insert(input), &mut *printer)?),
                Err(error) => {
                    outcome = report(&error);
                    printer.failure(&error);
                }
            }
        }
    }
    // Ending the process frees it faster.
    std::mem::forget(last);
    printer.finish()?;
    Ok(outcome)
}

/// C++ and Python files are many, and each is one item, so they share the cores. Any other file
/// uses them all by itself, and may be too large to hold beside another.
fn batches(files: Vec<Result<PathBuf>>) -> impl Iterator<Item = Vec<Result<PathBuf>>> {
    const MOST_FILES: usize = 1024;
    let is_host =
        |file: &Result<PathBuf>| file.as_ref().is_ok_and(|it| host::host_language(it).is_some());
    let mut files = files.into_iter().peekable();
    std::iter::from_fn(move || {
        let mut batch = vec![files.next()?];
        while is_host(&batch[0]) && batch.len() < MOST_FILES {
            let Some(next) = files.next_if(is_host) else { break };
            batch.push(next);
        }
        Some(batch)
    })
}

/// In the order of `files`. A host file is checked here already, and is `None` if it has no findings.
fn open_batch(files: Vec<Result<PathBuf>>, arguments: &Arguments) -> Vec<Result<Option<Input>>> {
    let is_clean_host = |input: &Input| {
        let snapshot = input.workspace.snapshot();
        snapshot.document(input.file).items().iter().all(|placed| {
            matches!(placed.kind, ItemKind::Host(_))
                && ide::diagnostics::of_item(snapshot.db(), placed.item).is_empty()
        })
    };
    let files = files.into_par_iter().with_max_len(1);
    files.map(|file| Ok(open(&file?, arguments)?.filter(|input| !is_clean_host(input)))).collect()
}

/// `None` for source code that has no inline assembly.
fn open(path: &Path, arguments: &Arguments) -> Result<Option<Input>> {
    let text = host::text::decode_owned(host::text::read_text_bytes(path)?);
    let fallback =
        if path == Path::new("-") { ItemKind::PtxDeclarations } else { host::kind_of(path, &text) };
    let is_host = matches!(fallback, ItemKind::Host(_));
    if is_host && !embed::may_have_statements(&text) {
        return Ok(None);
    }
    match (!is_host).then(|| scan::sniff(&text)).flatten() {
        None if fallback == ItemKind::Text => {
            bail!("{} is not PTX, a SASS listing, a cuobjdump dump, C++ or Python", path.display())
        }
        // A file that was only found in a folder gets a warning, and so does decuda's notation.
        Some(ItemKind::Unsupported(notation))
            if notation != Notation::Decuda
                && arguments.paths.iter().any(|named| named == path) =>
        {
            bail!("{}: {}", path.display(), refusal(notation))
        }
        _ => {}
    }
    let mut config = host::config::load(host::config::find(path).as_deref())?;
    config.gpgpu_sim |= arguments.gpgpu_sim;
    let mut input = Input::new(path, text, fallback, config, arguments.arch);
    input.add_companions(None, None)?;
    Ok(Some(input))
}

fn check(input: &Input, printer: &mut dyn Printer) -> io::Result<Outcome> {
    let snapshot = input.workspace.snapshot();
    let items = snapshot.document(input.file).items();
    input.tell_refusals(snapshot.document(input.file).images().iter().copied());
    let has_findings = progress::watch(&snapshot, "Checking", items.len(), || {
        snapshot.map_in_parallel(items, |db, placed| {
            !ide::diagnostics::of_item(db, placed.item).is_empty()
        })
    });
    let (path, file) = (&input.paths[0].1, input.file);
    let mut has_errors = false;
    for (placed, _) in items.iter().zip(has_findings).filter(|&(_, has_findings)| has_findings) {
        let mut diagnostics: Vec<&Diagnostic> =
            ide::diagnostics::of_item(snapshot.db(), placed.item).iter().collect();
        diagnostics.sort_by_key(|diagnostic| diagnostic.range.start());
        for diagnostic in diagnostics {
            has_errors |= diagnostic.severity == Severity::Error;
            printer.finding(&Finding { path, snapshot: &snapshot, file, placed, diagnostic })?;
        }
    }
    Ok(Outcome::findings_if(has_errors))
}
