//! `ptxls check`.

use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Result, bail};
use line_index::{LineIndex, WideEncoding};
use ptxls_syntax::scan::{self, Notation};
use ptxls_syntax::{ItemKind, TextRange};

use super::input::{Input, files_in};
use super::output::{Format, Outcome, Stdout, printable, report};
use super::progress;
use crate::checks::{plural, refusal};
use crate::embed;
use crate::host::{self, text};
use crate::ide::{self, InliningChain};
use crate::isa::Target;
use crate::model::PlacedItem;
use crate::model::diagnostic::{Diagnostic, Severity};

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
    let mut output = BufWriter::new(Box::new(Stdout(anstream::stdout())) as Box<dyn Write>);
    let mut outcome = Outcome::Clean;
    let mut counts = [0; 2];
    let mut last = None;
    for file in files_in(&arguments.paths) {
        drop(last.take());
        match file.and_then(|file| open(&file, &arguments)) {
            Ok(None) => {}
            Ok(Some(input)) => {
                check(last.insert(input), arguments.format, &mut output, &mut counts)?
            }
            Err(error) => outcome = report(&error),
        }
    }
    // Ending the process frees it faster.
    std::mem::forget(last);
    if arguments.format == Format::Text && counts != [0, 0] {
        writeln!(output, "{}, {}", plural(counts[0], "error"), plural(counts[1], "warning"))?;
    }
    output.flush()?;
    Ok(outcome.max(Outcome::findings_if(counts[0] > 0)))
}

/// `None` for source code that has no inline assembly.
fn open(path: &Path, arguments: &Arguments) -> Result<Option<Input>> {
    let bytes = text::read_text_bytes(path)?;
    let text = text::decode(&bytes);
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
    let mut input = Input::new(path, &text, fallback, config, arguments.arch);
    input.add_companions(None, None)?;
    Ok(Some(input))
}

/// Adds the errors and warnings to `counts`.
fn check(
    input: &Input,
    format: Format,
    output: &mut dyn Write,
    counts: &mut [usize; 2],
) -> io::Result<()> {
    let snapshot = input.workspace.snapshot();
    let items = snapshot.document(input.file).items();
    input.tell_refusals(snapshot.document(input.file).images().iter().copied());
    let has_findings = progress::watch(&snapshot, "Checking", items.len(), || {
        snapshot.map_in_parallel(items, |db, placed| {
            !ide::diagnostics::of_item(db, placed.item).is_empty()
        })
    });
    let path = match &input.paths[0].1 {
        path if path == Path::new("-") => "<stdin>".into(),
        path => path.to_string_lossy(),
    };
    for (placed, _) in items.iter().zip(has_findings).filter(|&(_, has_findings)| has_findings) {
        let text = placed.item.text(snapshot.db());
        let source = Source { path: &path, placed, text, lines: LineIndex::new(text) };
        let mut diagnostics: Vec<&Diagnostic> =
            ide::diagnostics::of_item(snapshot.db(), placed.item).iter().collect();
        diagnostics.sort_by_key(|diagnostic| diagnostic.range.start());
        for diagnostic in diagnostics {
            counts[0] += usize::from(diagnostic.severity == Severity::Error);
            counts[1] += usize::from(diagnostic.severity == Severity::Warning);
            let chain = ide::diagnostics::source_of(&snapshot, input.file, placed, diagnostic);
            match format {
                Format::Text => writeln!(output, "{}\n", source.render(diagnostic, chain))?,
                Format::Json => {
                    let record = source.record(diagnostic, chain);
                    writeln!(output, "{}", serde_json::to_string(&record)?)?
                }
            }
        }
    }
    Ok(())
}

/// The item that diagnostics point into.
struct Source<'a> {
    path: &'a str,
    placed: &'a PlacedItem,
    text: &'a str,
    lines: LineIndex,
}

#[derive(serde::Serialize)]
struct Record<'a> {
    file: &'a str,
    line: u32,
    column: u32,
    severity: &'static str,
    code: &'static str,
    message: &'a str,
    /// The line that the code was compiled from, as `FILE:LINE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    /// That line and each call that it was inlined at, if there is such a call.
    #[serde(skip_serializing_if = "Option::is_none")]
    inlined: Option<InliningChain>,
}

impl Source<'_> {
    fn record<'a>(
        &'a self,
        diagnostic: &'a Diagnostic,
        chain: Option<InliningChain>,
    ) -> Record<'a> {
        let position = self.lines.line_col(diagnostic.range.start());
        let column =
            self.lines.to_wide(WideEncoding::Utf32, position).map_or(position.col, |wide| wide.col);
        Record {
            file: self.path,
            line: self.placed.first_line + position.line + 1,
            column: column + 1,
            severity: diagnostic.severity.name(),
            code: diagnostic.code.name(),
            message: &diagnostic.message,
            source: chain.as_ref().map(InliningChain::to_string),
            inlined: chain.filter(InliningChain::is_inlined),
        }
    }

    fn render(&self, diagnostic: &Diagnostic, chain: Option<InliningChain>) -> String {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Info => Level::INFO,
            Severity::Hint => Level::HELP.with_name("hint"),
        };
        let (snippet, span) = self.snippet(diagnostic.range);
        let title = level.primary_title(printable(&diagnostic.message)).id(diagnostic.code.name());
        let mut group = title.element(snippet.annotation(AnnotationKind::Primary.span(span)));
        for (range, label) in &diagnostic.related {
            let (snippet, span) = self.snippet(*range);
            group = group.element(
                snippet.annotation(AnnotationKind::Context.span(span).label(label.as_str())),
            );
        }
        if let Some(chain) = chain {
            let note = format!("compiled from {}", printable(&chain.text()));
            group = group.element(Level::NOTE.message(note));
        }
        for fix in &diagnostic.fixes {
            group = group.element(Level::HELP.message(printable(&fix.title)));
        }
        Renderer::styled().render(&[group])
    }

    /// The first line of `range`, and the part of it that `range` covers.
    fn snippet(
        &self,
        range: TextRange,
    ) -> (Snippet<'_, annotate_snippets::Annotation<'_>>, Range<usize>) {
        let position = self.lines.line_col(range.start());
        let line = self
            .lines
            .line(position.line)
            .map_or("", |line| self.text[line].trim_end_matches(['\r', '\n']));
        let start = (position.col as usize).min(line.len());
        let snippet = Snippet::source(line)
            .line_start((self.placed.first_line + position.line) as usize + 1)
            .path(self.path);
        (snippet, start..(start + usize::from(range.len())).min(line.len()))
    }
}
