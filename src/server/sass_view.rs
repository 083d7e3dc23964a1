//! Makes a view of one compile: the listing, its links, its findings, and what changed.
//!
//! It works on a database of its own, so that no edit waits for it or cancels it.

use std::path::Path;
use std::sync::Arc;

use line_index::LineIndex;
use ptxls_syntax::{ItemKind, TextRange, TextSize};
use rustc_hash::FxHashMap;
use serde::Serialize;
use tower_lsp::lsp_types::{Diagnostic, Url};

use super::builds::{Changes, CompiledListing, Lines, Link};
use super::derived::Derived;
use super::source_findings;
use crate::host::compile::{Compilation, Request, compile};
use crate::host::config;
use crate::host::disassemble::Job;
use crate::ide::comparison::{self, KernelReport, Side};
use crate::ide::compiled::Compiled;
use crate::ide::derived::DerivedLanguage;
use crate::model::{Companion, FileId, Snapshot, Workspace};

pub(super) struct Outcome {
    pub shown: Shown,
    /// The latest good one.
    pub build: Option<Arc<CompiledListing>>,
    pub diagnostics: FxHashMap<Url, Vec<Diagnostic>>,
}

/// The result of `ptxls.showSass`.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Shown {
    text: String,
    links: Vec<Link>,
    /// Each is a line of the last text and where it is now. The lines below it moved as far.
    moves: Vec<[u32; 2]>,
    target: String,
    /// What changed since the last build, or for the first build what each kernel takes.
    summary: String,
    has_changed: bool,
    /// Why the text is stale.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl Derived for Shown {
    fn document(&self) -> (DerivedLanguage, &str) {
        (DerivedLanguage::Listing, &self.text)
    }
}

pub(super) fn make(
    request: &Request,
    job: &Job,
    last_good: Option<Arc<CompiledListing>>,
    counts_bytes: bool,
) -> Outcome {
    let Compilation { target, command, ptx, messages, outcome } = compile(request, job);
    let (sass, cubins) =
        outcome.as_ref().map_or(("", Vec::new()), |it| (&it.text, it.cubins.clone()));
    let mut text = format!("// {}\n//\n{sass}", one_line(&command));
    let sass_end = text.len();
    text += &format!("\nFatbin ptx code:\n================\narch = {target}\n");
    let first_ptx_line = text.matches('\n').count() as u32;
    text += ptx.as_deref().unwrap_or_default();
    let mut build = CompiledListing { text, sass_end, cubins, links: Vec::new(), changes: None };

    let mut workspace = Workspace::default();
    let file = open(&mut workspace, &build, &request.source);
    let old = last_good.as_deref().filter(|_| outcome.is_ok());
    let old = old.map(|old| (old, open(&mut workspace, old, &request.source)));
    let (snapshot, source) = (workspace.snapshot(), request.source.to_string_lossy());
    let compiled = Compiled {
        snapshot: &snapshot,
        file,
        source: &source,
        is_source_ptx: request.is_ptx(),
        first_ptx_line,
    };
    let diagnostics = source_findings::diagnostics(compiled, &messages, counts_bytes);
    let mut shown = Shown { target: target.to_string(), ..Shown::default() };
    let build = match outcome {
        Ok(_) => {
            let link = |(line, run): (u32, std::ops::RangeInclusive<u32>)| Link {
                source: Lines { first: line, last: line },
                view: Lines { first: *run.start(), last: *run.end() },
            };
            build.links = compiled.links().into_iter().map(link).collect();
            match old {
                Some((old, old_file)) => {
                    compare(&snapshot, [old_file, file], old, &mut build, &mut shown)
                }
                None => shown.summary = comparison::overview(&Side::whole(&snapshot, file)),
            }
            Some(Arc::new(build))
        }
        Err(error) => {
            shown.error = Some(one_line(&format!("{error:#}")));
            last_good
        }
    };
    let notice = match (&shown.error, &build) {
        (Some(error), Some(_)) => format!("STALE, since {error}"),
        (Some(error), None) => format!("No SASS, since {error}"),
        (None, _) => one_line(&shown.summary),
    };
    shown.text = match &build {
        Some(build) => build.text.replacen("\n//\n", &format!("\n// {notice}\n"), 1),
        None => format!("// {}\n// {notice}\n", one_line(&command)),
    };
    shown.links = build.as_ref().map(|build| build.links.clone()).unwrap_or_default();
    Outcome { shown, build, diagnostics }
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn open(workspace: &mut Workspace, build: &CompiledListing, source: &Path) -> FileId {
    let file = workspace.open(&build.text, ItemKind::Text);
    // The view's own survey tells the user of a broken `ptxls.toml`.
    workspace.configure(file, Arc::new(config::load_for(source).unwrap_or_default()), None);
    workspace.set_companions(file, vec![Companion::disassembled(source, build.cubins.clone())]);
    file
}

fn compare(
    snapshot: &Snapshot,
    files: [FileId; 2],
    old: &CompiledListing,
    new: &mut CompiledListing,
    shown: &mut Shown,
) {
    let sides = files.map(|file| Side::whole(snapshot, file));
    let reports = comparison::compare(sides.each_ref(), &comparison::pair(sides.each_ref()));
    let lines = [&old.text, &new.text].map(|text| LineIndex::new(text));
    let ends = [old.sass_end, new.sass_end].map(|end| TextSize::new(end as u32));
    let kept = reports.iter().flat_map(|report| &report.kept).chain([&ends]);
    shown.moves =
        kept.map(|pair| [0, 1].map(|side| lines[side].line_col(pair[side]).line)).collect();
    shown.moves.sort_unstable();
    shown.has_changed = reports.iter().any(KernelReport::has_news);
    if !shown.has_changed {
        shown.summary = "the SASS has not changed".to_owned();
        new.changes = old.changes.clone();
        return;
    }
    shown.summary = comparison::summary(&reports);
    let document = comparison::document(&reports);
    let own_lines = LineIndex::new(&document.text);
    let span = |index: &LineIndex, range: TextRange| {
        let last = range.end().checked_sub(TextSize::new(1)).and_then(|it| index.try_line_col(it));
        let first = index.line_col(range.start()).line;
        Lines { first, last: last.map_or(first, |it| it.line) }
    };
    let links = document
        .source_map
        .iter()
        .map(|it| Link { source: span(&lines[1], it.source), view: span(&own_lines, it.derived) });
    new.changes = Some(Changes { links: links.collect(), text: document.text });
}
