//! Puts a compiler's messages, and the findings on what it generated, on the lines of the source.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, Location, NumberOrString, Position, Range, Url,
};

use super::convert;
use crate::host::compile::{Message, Subject};
use crate::host::text;
use crate::ide::SourceLine;
use crate::ide::compiled::{Compiled, Finding};
use crate::ide::diagnostics::MAX_DIAGNOSTICS;
use crate::model::demangle;
use crate::model::origin::is_network_path;

pub(super) fn diagnostics(
    compiled: Compiled,
    messages: &[Message],
    counts_bytes: bool,
) -> FxHashMap<Url, Vec<Diagnostic>> {
    let of_tool = |message: &Message| {
        let place = match &message.subject {
            Subject::Line(path, line) => {
                Some(SourceLine { path: path.to_string_lossy().into_owned(), line: *line })
            }
            Subject::PtxLine(line) => compiled.place_of_ptx_line(*line),
            Subject::Whole => None,
        };
        let place = place.or_else(|| compiled.place_of_function_in(&message.text));
        let words: Vec<String> = message.text.split('\'').map(demangled).collect();
        let finding = Finding {
            place: place
                .unwrap_or_else(|| SourceLine { path: compiled.source.to_owned(), line: 1 }),
            severity: message.severity,
            code: "",
            message: words.join("'"),
            related: Vec::new(),
        };
        (message.tool, finding)
    };
    let mut all: Vec<_> = messages
        .iter()
        .map(of_tool)
        .chain(compiled.findings().into_iter().map(|it| ("ptxls", it)))
        .collect();
    // An unrolled loop repeats a finding for each copy.
    let mut seen = FxHashSet::default();
    all.retain(|(_, it)| {
        let kind = if it.code.is_empty() { &it.message } else { it.code };
        seen.insert((it.place.path.clone(), it.place.line, kind.to_owned()))
    });
    all.sort_by_key(|(_, finding)| finding.severity);

    let mut files = Files { counts_bytes, lines: FxHashMap::default() };
    let mut by_file: FxHashMap<Url, Vec<Diagnostic>> = FxHashMap::default();
    for (tool, Finding { place, severity, code, message, related }) in
        all.into_iter().take(MAX_DIAGNOSTICS)
    {
        // A `#line` directive may name a file that does not exist.
        let first = SourceLine { path: compiled.source.to_owned(), line: 1 };
        let Some(Location { uri, range }) = files.locate(&place).or_else(|| files.locate(&first))
        else {
            continue;
        };
        let related = related.into_iter().filter_map(|(place, message)| {
            Some(DiagnosticRelatedInformation { location: files.locate(&place)?, message })
        });
        by_file.entry(uri).or_default().push(Diagnostic {
            range,
            severity: Some(convert::severity(severity)),
            code: (!code.is_empty()).then(|| NumberOrString::String(code.to_owned())),
            source: Some(tool.to_owned()),
            message,
            related_information: Some(related.collect::<Vec<_>>()).filter(|it| !it.is_empty()),
            ..Diagnostic::default()
        });
    }
    by_file
}

fn demangled(word: &str) -> String {
    if word.starts_with("_Z") { demangle::qualified_name(word) } else { word.to_owned() }
}

struct Files {
    counts_bytes: bool,
    /// For each file that could be read, the columns between which each line has text.
    lines: FxHashMap<String, Option<Vec<[u32; 2]>>>,
}

impl Files {
    fn locate(&mut self, place: &SourceLine) -> Option<Location> {
        let width = |text: &str| if self.counts_bytes { text.len() } else { text.encode_utf16().count() } as u32;
        let columns = |line: &str| [width(line) - width(line.trim_start()), width(line)];
        let read = |path: &String| {
            let path = Some(Path::new(path)).filter(|it| !is_network_path(path) && it.is_file())?;
            Some(
                text::decode(&text::read_bytes(path).ok()?)
                    .lines()
                    .map(str::trim_end)
                    .map(columns)
                    .collect(),
            )
        };
        let lines = self.lines.entry(place.path.clone()).or_insert_with_key(read).as_ref()?;
        let line = place.line.saturating_sub(1);
        let [start, end] =
            lines.get(line as usize).copied().unwrap_or_default().map(|it| Position::new(line, it));
        // Parsing the URI again takes out each `..`, with which an editor would not know the file.
        let uri = Url::parse(Url::from_file_path(&place.path).ok()?.as_str()).ok()?;
        Some(Location::new(uri, Range::new(start, end)))
    }
}
