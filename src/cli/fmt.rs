//! `ptxls fmt`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use ptxls_syntax::{ItemKind, Language};

use super::input::files_in;
use super::output::{Outcome, printable, report, stdout, tell};
use crate::host::{self, text};
use crate::ide;
use crate::model::{self, Workspace};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and folders to rewrite, or `-` to copy standard input to standard output
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write nothing; list the files that would change, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let mut outcome = Outcome::Clean;
    for file in files_in(&arguments.paths) {
        let result = file.and_then(|file| {
            // A dump in a folder is a tool's record, and not someone's source.
            let is_wanted = arguments.paths.contains(&file)
                || host::fallback_kind(&file) == ItemKind::PtxDeclarations;
            if is_wanted { format_file(&file, arguments.check) } else { Ok(Outcome::Clean) }
        });
        outcome = outcome.max(result.unwrap_or_else(|error| report(&error)));
    }
    Ok(outcome)
}

fn format_file(path: &Path, only_checks: bool) -> Result<Outcome> {
    let is_piped = path == Path::new("-");
    let bytes = text::read_text_bytes(path)?;
    let old = text::decode_exactly(&bytes);
    let lines = text::with_line_feeds(&old.text);
    let mut workspace = Workspace::default();
    let file = workspace
        .open(&lines, if is_piped { ItemKind::PtxDeclarations } else { host::fallback_kind(path) });
    let snapshot = workspace.snapshot();
    let items = snapshot.document(file).items();
    let mut ptx = items.iter().filter(|placed| placed.kind.language() == Language::Ptx).peekable();
    if ptx.peek().is_none() && host::fallback_kind(path) != ItemKind::PtxDeclarations {
        bail!("{} has no PTX to format", path.display());
    }
    let first_error = ptx.find_map(|placed| {
        let offset = model::parse(snapshot.db(), placed.item).errors().first()?.range.start();
        Some(
            placed.first_line as usize
                + 1
                + placed.item.text(snapshot.db())[..offset.into()].matches('\n').count(),
        )
    });
    if let Some(line) = first_error {
        tell(
            "warning",
            &format!("{}:{line}: the code around a syntax error is left as it is", path.display()),
        );
    }

    let (mut new, mut end) = (String::with_capacity(old.text.len()), 0);
    for edit in ide::format(&snapshot, file, None) {
        new.extend([&old.text[end..edit.range.start().into()], &edit.text]);
        end = edit.range.end().into();
    }
    new += &old.text[end..];
    if !old.text.contains('\n') && old.text.contains('\r') {
        new = new.replace('\n', "\r");
    }
    let is_changed = new != old.text;
    let new_bytes = match is_changed {
        true => &old.bytes_with(&new).with_context(|| {
            format!(
                "{} is not valid in its encoding, and cannot be rewritten safely",
                path.display()
            )
        })?,
        false => &bytes,
    };
    match (only_checks, is_changed) {
        (true, true) => writeln!(stdout(), "{}", printable(&path.to_string_lossy()))?,
        (false, _) if is_piped => stdout().write_all(new_bytes)?,
        (false, true) => host::save(path, new_bytes)?,
        (_, false) => {}
    }
    Ok(Outcome::findings_if(only_checks && is_changed))
}
