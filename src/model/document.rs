//! A file as a sequence of items, and edits that replace only the items they touch.

use std::ops::Range;

use ptxls_syntax::{ItemKind, TextRange, TextSize, scan};

use super::database::{Db, Image, Item};
use super::inputs::Inputs;
use super::scanned::{self, Piece, Scanned};

#[derive(Clone)]
pub struct Document {
    /// Never empty.
    entries: Vec<Entry>,
    pub(super) images: Vec<Image>,
    /// The kind of the first item, where the content does not tell.
    fallback: ItemKind,
}

/// An item and its place. Items start at the start of a line.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub item: Item,
    pub kind: ItemKind,
    pub range: TextRange,
    pub first_line: u32,
    line_breaks: u32,
}

impl Entry {
    /// Turns a range in the item into a range in the file.
    pub fn absolute(&self, range: TextRange) -> TextRange {
        range + self.range.start()
    }
}

impl Document {
    pub(super) fn new(inputs: &mut Inputs, text: Scanned) -> Document {
        let mut document =
            Document { entries: Vec::new(), images: Vec::new(), fallback: text.fallback };
        document.splice(inputs, 0..0, text.pieces);
        document
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn images(&self) -> &[Image] {
        &self.images
    }

    pub fn has_sass_function(&self) -> bool {
        self.entries.iter().any(|entry| entry.kind == ItemKind::SassFunction)
    }

    pub fn end(&self) -> TextSize {
        self.entries.last().map_or(TextSize::new(0), |last| last.range.end())
    }

    /// The entry that holds `offset`, or the last one.
    pub fn entry_at(&self, offset: TextSize) -> &Entry {
        &self.entries[self.index_at(offset)]
    }

    pub fn entry_at_line(&self, line: u32) -> &Entry {
        &self.entries
            [self.entries.partition_point(|entry| entry.first_line <= line).saturating_sub(1)]
    }

    pub fn entries_in(&self, range: TextRange) -> &[Entry] {
        &self.entries[self.index_at(range.start())..=self.index_at(range.end())]
    }

    #[cfg(test)]
    pub fn text(&self, db: &dyn Db) -> String {
        self.entries.iter().map(|entry| entry.item.text(db)).collect()
    }

    fn index_at(&self, offset: TextSize) -> usize {
        self.entries.partition_point(|entry| entry.range.start() <= offset).saturating_sub(1)
    }

    /// Returns whether the list of items or a summary changed.
    pub(super) fn edit(
        &mut self,
        inputs: &mut Inputs,
        range: TextRange,
        replacement: &str,
    ) -> bool {
        // The edit may undo the line that starts its item, so the scan starts one item earlier.
        let mut first = self.index_at(range.start()).saturating_sub(1);
        let mut kind = self.entries[first].kind;
        if first == 0 || usize::from(range.start()) <= scan::SNIFF_LIMIT {
            let head_end = self.index_at(range.end() + TextSize::new(scan::SNIFF_LIMIT as u32)) + 1;
            let head = self.edited_text(inputs.db(), 0..head_end, range, replacement);
            let first_kind = scan::first_kind(&head, self.fallback);
            if first == 0 || first_kind != self.entries[0].kind {
                (first, kind) = (0, first_kind);
            }
        }
        let untouched = self.index_at(range.end()) + 1;
        let mut extra = 1;
        loop {
            let end = (untouched + extra).min(self.entries.len());
            let window = self.edited_text(inputs.db(), first..end, range, replacement);
            let mut pieces = Vec::new();
            let mut rejoined = None;
            for (kind, piece) in scan::resume(&window, kind) {
                rejoined = self
                    .same_boundary(untouched..end, window.len() - piece.start, kind)
                    .filter(|_| piece.start > 0);
                if rejoined.is_some() {
                    break;
                }
                pieces.push((kind, &window[piece]));
            }
            if rejoined.is_some() || end == self.entries.len() {
                return self.replace(inputs, first..rejoined.unwrap_or(end), &pieces);
            }
            extra *= 4;
        }
    }

    fn edited_text(
        &self,
        db: &dyn Db,
        entries: Range<usize>,
        range: TextRange,
        replacement: &str,
    ) -> String {
        let start = self.entries[entries.start].range.start();
        let mut text: String =
            self.entries[entries].iter().map(|entry| entry.item.text(db)).collect();
        text.replace_range(Range::<usize>::from(range - start), replacement);
        text
    }

    /// The one of `candidates` that has `kind` and starts `from_end` bytes before their end.
    fn same_boundary(
        &self,
        candidates: Range<usize>,
        from_end: usize,
        kind: ItemKind,
    ) -> Option<usize> {
        let end = self.entries[candidates.clone()].last()?.range.end();
        let start = end.checked_sub(TextSize::new(from_end as u32))?;
        let index = self.index_at(start);
        let entry = &self.entries[index];
        (candidates.contains(&index) && entry.range.start() == start && entry.kind == kind)
            .then_some(index)
    }

    /// Puts `pieces` in place of `old`, keeping the items that are the same at either end.
    fn replace(
        &mut self,
        inputs: &mut Inputs,
        mut old: Range<usize>,
        mut pieces: &[(ItemKind, &str)],
    ) -> bool {
        let is_same = |entry: &Entry, piece: &(ItemKind, &str)| {
            (entry.kind, entry.item.text(inputs.db())) == *piece
        };
        while let [piece, rest @ ..] = pieces
            && !old.is_empty()
            && is_same(&self.entries[old.start], piece)
        {
            (old.start, pieces) = (old.start + 1, rest);
        }
        while let [rest @ .., piece] = pieces
            && !old.is_empty()
            && is_same(&self.entries[old.end - 1], piece)
        {
            (old.end, pieces) = (old.end - 1, rest);
        }

        self.splice(inputs, old, scanned::pieces(pieces))
    }

    /// Returns whether the list of items or a summary changed.
    fn splice(&mut self, inputs: &mut Inputs, old: Range<usize>, pieces: Vec<Piece>) -> bool {
        let mut is_reshaped = old.len() != pieces.len();
        let mut reusable = self.entries[old.clone()].iter().map(|entry| entry.item);
        let mut entries = Vec::with_capacity(pieces.len());
        for Piece { text, summary, line_breaks } in pieces {
            let (kind, range) = (summary.kind, TextRange::up_to(TextSize::of(&*text)));
            let item = match reusable.next() {
                Some(item) => {
                    is_reshaped |= inputs.update_item(item, text, summary);
                    item
                }
                None => inputs.new_item(text, summary),
            };
            entries.push(Entry { item, kind, range, first_line: 0, line_breaks });
        }
        reusable.for_each(|item| inputs.free_item(item));
        self.entries.splice(old.clone(), entries);
        self.place_from(old.start);
        is_reshaped
    }

    fn place_from(&mut self, first: usize) {
        let previous = first.checked_sub(1).map(|index| self.entries[index]);
        let mut offset = previous.map_or(TextSize::new(0), |entry| entry.range.end());
        let mut line = previous.map_or(0, |entry| entry.first_line + entry.line_breaks);
        for entry in &mut self.entries[first..] {
            (entry.range, entry.first_line) = (TextRange::at(offset, entry.range.len()), line);
            (offset, line) = (entry.range.end(), line + entry.line_breaks);
        }
    }
}
