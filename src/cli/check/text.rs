//! `--format text`: each finding under its line, and then the totals.

use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Level, Renderer, Snippet};
use ptxls_syntax::TextRange;

use super::finding::{Finding, Printer};
use crate::checks::plural;
use crate::cli::output::printable;
use crate::model;
use crate::model::diagnostic::Severity;

pub(super) struct Text<W> {
    output: W,
    errors: usize,
    warnings: usize,
}

impl<W> Text<W> {
    pub fn new(output: W) -> Text<W> {
        Text { output, errors: 0, warnings: 0 }
    }
}

impl<W: Write> Printer for Text<W> {
    fn finding(&mut self, finding: &Finding) -> io::Result<()> {
        self.errors += usize::from(finding.diagnostic.severity == Severity::Error);
        self.warnings += usize::from(finding.diagnostic.severity == Severity::Warning);
        writeln!(self.output, "{}\n", render(finding))
    }

    fn finish(&mut self) -> io::Result<()> {
        if self.errors + self.warnings > 0 {
            let (errors, warnings) =
                (plural(self.errors, "error"), plural(self.warnings, "warning"));
            writeln!(self.output, "{errors}, {warnings}")?;
        }
        self.output.flush()
    }
}

fn render(finding: &Finding) -> String {
    let diagnostic = finding.diagnostic;
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
        Severity::Hint => Level::HELP.with_name("hint"),
    };
    let (snippet, span) = snippet_of(finding, diagnostic.range);
    let message = finding.message();
    let title = level.primary_title(printable(&message)).id(diagnostic.code.name());
    let mut group = title.element(snippet.annotation(AnnotationKind::Primary.span(span)));
    for (range, label) in &diagnostic.related {
        let (snippet, span) = snippet_of(finding, *range);
        group = group
            .element(snippet.annotation(AnnotationKind::Context.span(span).label(label.as_str())));
    }
    if let Some(chain) = finding.chain() {
        let note = format!("compiled from {}", printable(&chain.text()));
        group = group.element(Level::NOTE.message(note));
    }
    for fix in &diagnostic.fixes {
        group = group.element(Level::HELP.message(printable(&fix.title)));
    }
    Renderer::styled().render(&[group])
}

/// The first line of `range`, and the part of it that `range` covers.
fn snippet_of<'a>(
    finding: &'a Finding,
    range: TextRange,
) -> (Snippet<'a, Annotation<'a>>, Range<usize>) {
    let (db, placed) = (finding.snapshot.db(), finding.placed);
    let (text, lines) = (placed.item.text(db), model::lines(db, placed.item));
    let position = lines.line_col(range.start());
    let line =
        lines.line(position.line).map_or("", |line| text[line].trim_end_matches(['\r', '\n']));
    let start = (position.col as usize).min(line.len());
    let snippet = Snippet::source(line)
        .line_start((placed.first_line + position.line) as usize + 1)
        .path(finding.shown_path());
    (snippet, start..(start + usize::from(range.len())).min(line.len()))
}
