//! A snapshot as one request sees it, with the conversions between offsets and positions.

use line_index::{LineCol, WideEncoding, WideLineCol};
use ptxls_syntax::{TextRange, TextSize};
use rustc_hash::FxHashMap;
use tower_lsp::lsp_types::{Location, Position, Range, Url};

use super::abilities::Abilities;
use crate::host::source_files::SourceFiles;
use crate::ide::{self, Cursor, InlayHintKinds, SourceLine};
use crate::model::{self, FileId, Snapshot};

pub(super) struct View {
    pub snapshot: Snapshot,
    /// The document that the request names.
    pub file: FileId,
    pub uris: FxHashMap<FileId, Url>,
    pub abilities: Abilities,
    pub hint_kinds: InlayHintKinds,
    pub sources: SourceFiles,
}

impl View {
    pub fn uri(&self) -> &Url {
        &self.uris[&self.file]
    }

    pub fn end(&self) -> TextSize {
        self.snapshot.document(self.file).end()
    }

    pub fn cursor(&self, position: Position) -> Cursor<'_> {
        Cursor::new(&self.snapshot, self.file, self.offset(position))
    }

    /// A position past its line or the file is that line's or the file's end.
    pub fn offset(&self, position: Position) -> TextSize {
        let db = self.snapshot.db();
        let placed = self.snapshot.document(self.file).item_at_line(position.line);
        let (text, lines) = (placed.item.text(db), model::lines(db, placed.item));
        let line = position.line - placed.first_line;
        let Some(range) = lines.line(line) else { return placed.range.end() };
        let content = text[range]
            .trim_end_matches('\n')
            .strip_suffix('\r')
            .unwrap_or(text[range].trim_end_matches('\n'));
        let column = position.character.min(content.len() as u32);
        let column = match self.abilities.counts_bytes {
            true => column,
            false => lines
                .to_utf8(WideEncoding::Utf16, WideLineCol { line, col: column })
                .map_or(column, |at| at.col),
        };
        placed.range.start()
            + range.start()
            + TextSize::new(content.floor_char_boundary(column as usize) as u32)
    }

    pub fn has_line_feed_at(&self, offset: TextSize) -> bool {
        let placed = self.snapshot.document(self.file).item_at(offset);
        let text = placed.item.text(self.snapshot.db());
        text.as_bytes().get(usize::from(offset - placed.range.start())) == Some(&b'\n')
    }

    pub fn text_range(&self, range: Range) -> TextRange {
        TextRange::empty(self.offset(range.start)).cover_offset(self.offset(range.end))
    }

    fn position_in(&self, file: FileId, offset: TextSize) -> Position {
        let placed = self.snapshot.document(file).item_at(offset);
        let lines = model::lines(self.snapshot.db(), placed.item);
        let at = lines
            .try_line_col(offset - placed.range.start())
            .unwrap_or(LineCol { line: 0, col: 0 });
        let wide = lines.to_wide(WideEncoding::Utf16, at).filter(|_| !self.abilities.counts_bytes);
        Position::new(placed.first_line + at.line, wide.map_or(at.col, |wide| wide.col))
    }

    pub fn position(&self, offset: TextSize) -> Position {
        self.position_in(self.file, offset)
    }

    pub fn range_in(&self, file: FileId, range: TextRange) -> Range {
        Range::new(self.position_in(file, range.start()), self.position_in(file, range.end()))
    }

    pub fn range(&self, range: TextRange) -> Range {
        self.range_in(self.file, range)
    }

    pub fn location(&self, location: ide::Location) -> Location {
        Location::new(
            self.uris[&location.file].clone(),
            self.range_in(location.file, location.range),
        )
    }

    pub fn locations(&self, locations: Vec<ide::Location>) -> Vec<Location> {
        locations.into_iter().map(|location| self.location(location)).collect()
    }

    pub fn source_file(&self, recorded: &str) -> Option<Url> {
        // This unwinds for a request that is cancelled, or that an edit is waiting for.
        let may_go_on = || {
            self.snapshot.db().unwind_if_revision_cancelled();
            true
        };
        Url::from_file_path(self.sources.find(recorded, &may_go_on)?).ok()
    }

    pub fn source_location(&self, source: &SourceLine) -> Option<Location> {
        let start = Position::new(source.line.saturating_sub(1), 0);
        Some(Location::new(self.source_file(&source.path)?, Range::new(start, start)))
    }
}
