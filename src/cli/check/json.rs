//! `--format json`: one object a line.

use std::io::{self, Write};

use super::finding::{Finding, Printer};
use crate::ide::InliningChain;

pub(super) struct Json<W>(pub W);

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

impl<W: Write> Printer for Json<W> {
    fn finding(&mut self, finding: &Finding) -> io::Result<()> {
        let (diagnostic, chain) = (finding.diagnostic, finding.chain());
        let (line, column) =
            finding.line_and_column(finding.placed.absolute(diagnostic.range).start());
        let record = Record {
            file: &finding.shown_path(),
            line,
            column,
            severity: diagnostic.severity.name(),
            code: diagnostic.code.name(),
            message: &finding.message(),
            source: chain.as_ref().map(InliningChain::to_string),
            inlined: chain.filter(InliningChain::is_inlined),
        };
        writeln!(self.0, "{}", serde_json::to_string(&record)?)
    }

    fn finish(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
