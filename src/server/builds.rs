//! What the server remembers of the files that it has compiled.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use tower_lsp::lsp_types::{Diagnostic, Url};

use crate::host::disassemble::Job;
use crate::model::elf::Elf;

/// A compiled file's listing.
pub(super) struct CompiledListing {
    /// It starts with a line for the command, and one for a notice.
    pub text: String,
    /// The length of the text before its PTX.
    pub sass_end: usize,
    pub cubins: Vec<Option<Arc<Elf>>>,
    pub links: Vec<Link>,
    /// How it differs from the last build before it that differed at all.
    pub changes: Option<Changes>,
}

#[derive(Clone, Serialize)]
pub(super) struct Changes {
    pub text: String,
    /// Their source is the listing.
    pub links: Vec<Link>,
}

/// Says that some lines of a view come from some lines of its source.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Link {
    pub source: Lines,
    pub view: Lines,
}

/// Both ends are included.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Lines {
    pub first: u32,
    pub last: u32,
}

#[derive(Default)]
pub(super) struct SourceState {
    /// The URI under which the client shows the listing.
    pub view: Option<Url>,
    /// The latest compile, which may still run.
    pub job: Arc<Job>,
    pub last_good: Option<Arc<CompiledListing>>,
    /// For the source, and for the files that it includes.
    pub diagnostics: FxHashMap<Url, Vec<Diagnostic>>,
}

/// By their sources, the latest first.
#[derive(Default)]
pub(super) struct Builds(Vec<(Url, SourceState)>);

impl Builds {
    /// Makes the source the latest. Past a limit, the oldest that show nothing are forgotten.
    pub fn of(&mut self, source: &Url) -> &mut SourceState {
        const MOST_KEPT: usize = 16;
        let known = self.0.iter().position(|(own, _)| own == source).map(|it| self.0.remove(it));
        self.0.insert(0, known.unwrap_or_else(|| (source.clone(), SourceState::default())));
        let mut count = 0;
        self.0.retain(|(_, compiled)| {
            count += 1;
            count <= MOST_KEPT || !compiled.diagnostics.is_empty()
        });
        &mut self.0[0].1
    }

    /// `uri` is the source's or the view's.
    pub fn find(&self, uri: &Url) -> Option<&SourceState> {
        let found =
            self.0.iter().find(|(source, it)| source == uri || it.view.as_ref() == Some(uri));
        found.map(|(_, compiled)| compiled)
    }

    pub fn diagnostics_of(&self, file: &Url) -> impl Iterator<Item = Diagnostic> {
        self.0.iter().filter_map(|(_, it)| it.diagnostics.get(file)).flatten().cloned()
    }

    /// An edit moves the lines that the compiler spoke of.
    pub fn forget_diagnostics_of(&mut self, file: &Url) {
        self.0.iter_mut().for_each(|(_, compiled)| drop(compiled.diagnostics.remove(file)));
    }

    /// Returns the files that lose diagnostics.
    pub fn view_closed(&mut self, view: &Url) -> Vec<Url> {
        let shown = self.0.iter_mut().filter(|(_, compiled)| compiled.view.as_ref() == Some(view));
        shown
            .flat_map(|(_, compiled)| std::mem::take(&mut compiled.diagnostics).into_keys())
            .collect()
    }
}
