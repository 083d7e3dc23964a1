//! A diagnostic with all that an output format needs to show it.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use line_index::WideEncoding;
use ptxls_syntax::TextSize;

use crate::ide::{self, InliningChain};
use crate::model::diagnostic::Diagnostic;
use crate::model::{self, FileId, PlacedItem, Snapshot};

/// An output format.
pub(super) trait Printer {
    fn finding(&mut self, finding: &Finding) -> io::Result<()>;

    /// A file could not be checked. Standard error has already said why.
    fn failure(&mut self, _error: &anyhow::Error) {}

    fn finish(&mut self) -> io::Result<()>;
}

pub(super) struct Finding<'a> {
    /// `-` for standard input.
    pub path: &'a Path,
    pub snapshot: &'a Snapshot,
    pub file: FileId,
    /// The item that the diagnostic's ranges are relative to.
    pub placed: &'a PlacedItem,
    pub diagnostic: &'a Diagnostic,
}

impl Finding<'_> {
    pub fn shown_path(&self) -> Cow<'_, str> {
        if self.path == Path::new("-") { "<stdin>".into() } else { self.path.to_string_lossy() }
    }

    pub fn message(&self) -> String {
        ide::diagnostics::message_of(self.snapshot.db(), self.placed, self.diagnostic)
    }

    /// The source lines that the code was compiled from.
    pub fn chain(&self) -> Option<InliningChain> {
        ide::diagnostics::source_of(self.snapshot, self.file, self.placed, self.diagnostic)
    }

    /// For an offset in the file. Both count from 1, and a column counts characters.
    pub fn line_and_column(&self, offset: TextSize) -> (u32, u32) {
        let is_in_own_item = self.placed.range.contains_inclusive(offset);
        let placed = match is_in_own_item {
            true => self.placed,
            false => self.snapshot.document(self.file).item_at(offset),
        };
        let lines = model::lines(self.snapshot.db(), placed.item);
        let at = lines.line_col(offset - placed.range.start());
        let column = lines.to_wide(WideEncoding::Utf32, at).map_or(at.col, |wide| wide.col);
        (placed.first_line + at.line + 1, column + 1)
    }
}
