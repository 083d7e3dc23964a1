//! A file as a sequence of items, and edits that replace only the items they touch.

use std::ops::Range;

use ptxls_syntax::{ItemKind, TextRange, TextSize, scan};

use super::database::{Db, File, Image, Item};
use super::inputs::Inputs;
use super::scanned::{self, Scanned, ScannedItem};

#[derive(Clone)]
pub struct Document {
    /// There is always at least one item, and one image.
    items: Vec<PlacedItem>,
    pub(super) images: Vec<Image>,
    /// The kind of the first item, where the content does not tell.
    fallback: ItemKind,
}

/// An item and its place. Items start at the start of a line.
#[derive(Clone, Copy, Debug)]
pub struct PlacedItem {
    pub item: Item,
    pub kind: ItemKind,
    pub range: TextRange,
    pub first_line: u32,
    line_breaks: u32,
}

impl PlacedItem {
    /// Turns a range in the item into a range in the file.
    pub fn absolute(&self, range: TextRange) -> TextRange {
        range + self.range.start()
    }
}

impl Document {
    pub(super) fn new(inputs: &mut Inputs, file: File, text: Scanned) -> Document {
        let images = vec![inputs.new_image(file)];
        let mut document = Document { items: Vec::new(), images, fallback: text.fallback };
        document.splice(inputs, 0..0, text.items);
        document
    }

    pub fn items(&self) -> &[PlacedItem] {
        &self.items
    }

    pub fn images(&self) -> &[Image] {
        &self.images
    }

    pub fn has_sass_function(&self) -> bool {
        self.items.iter().any(|placed| placed.kind == ItemKind::SassFunction)
    }

    pub fn end(&self) -> TextSize {
        self.items.last().map_or(TextSize::new(0), |last| last.range.end())
    }

    /// The item that holds `offset`, or the last one.
    pub fn item_at(&self, offset: TextSize) -> &PlacedItem {
        &self.items[self.index_at(offset)]
    }

    pub fn item_at_line(&self, line: u32) -> &PlacedItem {
        &self.items
            [self.items.partition_point(|placed| placed.first_line <= line).saturating_sub(1)]
    }

    pub fn items_in(&self, range: TextRange) -> &[PlacedItem] {
        &self.items[self.index_at(range.start())..=self.index_at(range.end())]
    }

    #[cfg(test)]
    pub fn text(&self, db: &dyn Db) -> String {
        self.items.iter().map(|placed| placed.item.text(db)).collect()
    }

    fn index_at(&self, offset: TextSize) -> usize {
        self.items.partition_point(|placed| placed.range.start() <= offset).saturating_sub(1)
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
        let mut kind = self.items[first].kind;
        let is_near_start = usize::from(range.start()) <= scan::SNIFF_LIMIT;
        // A host file's kind comes from its name, and it is too large to copy for nothing.
        if (first == 0 || is_near_start) && !matches!(self.fallback, ItemKind::Host(_)) {
            let head_end = self.index_at(range.end() + TextSize::new(scan::SNIFF_LIMIT as u32)) + 1;
            let head = self.edited_text(inputs.db(), 0..head_end, range, replacement);
            let first_kind = scan::first_kind(&head, self.fallback);
            if first == 0 || first_kind != self.items[0].kind {
                (first, kind) = (0, first_kind);
            }
        }
        let untouched = self.index_at(range.end()) + 1;
        let mut extra = 1;
        loop {
            let end = (untouched + extra).min(self.items.len());
            let window = self.edited_text(inputs.db(), first..end, range, replacement);
            let mut fresh = Vec::new();
            let mut rejoined = None;
            for (kind, scanned) in scan::resume(&window, kind) {
                rejoined = self
                    .same_boundary(untouched..end, window.len() - scanned.start, kind)
                    .filter(|_| scanned.start > 0);
                if rejoined.is_some() {
                    break;
                }
                fresh.push((kind, &window[scanned]));
            }
            if rejoined.is_some() || end == self.items.len() {
                return self.replace(inputs, first..rejoined.unwrap_or(end), &fresh);
            }
            extra *= 4;
        }
    }

    fn edited_text(
        &self,
        db: &dyn Db,
        items: Range<usize>,
        range: TextRange,
        replacement: &str,
    ) -> String {
        let start = self.items[items.start].range.start();
        let mut text: String =
            self.items[items].iter().map(|placed| placed.item.text(db)).collect();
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
        let end = self.items[candidates.clone()].last()?.range.end();
        let start = end.checked_sub(TextSize::new(from_end as u32))?;
        let index = self.index_at(start);
        let placed = &self.items[index];
        (candidates.contains(&index) && placed.range.start() == start && placed.kind == kind)
            .then_some(index)
    }

    /// Puts `fresh` in place of `old`, keeping the items that are the same at either end.
    fn replace(
        &mut self,
        inputs: &mut Inputs,
        mut old: Range<usize>,
        mut fresh: &[(ItemKind, &str)],
    ) -> bool {
        let is_same = |placed: &PlacedItem, scanned: &(ItemKind, &str)| {
            (placed.kind, placed.item.text(inputs.db())) == *scanned
        };
        while let [scanned, rest @ ..] = fresh
            && !old.is_empty()
            && is_same(&self.items[old.start], scanned)
        {
            (old.start, fresh) = (old.start + 1, rest);
        }
        while let [rest @ .., scanned] = fresh
            && !old.is_empty()
            && is_same(&self.items[old.end - 1], scanned)
        {
            (old.end, fresh) = (old.end - 1, rest);
        }

        self.splice(inputs, old, scanned::summarize(fresh))
    }

    /// Returns whether the list of items or a summary changed.
    fn splice(&mut self, inputs: &mut Inputs, old: Range<usize>, fresh: Vec<ScannedItem>) -> bool {
        let mut is_reshaped = old.len() != fresh.len();
        let mut reusable = self.items[old.clone()].iter().map(|placed| placed.item);
        let mut items = Vec::with_capacity(fresh.len());
        for ScannedItem { text, summary, line_breaks } in fresh {
            let (kind, range) = (summary.kind, TextRange::up_to(TextSize::of(&*text)));
            let item = match reusable.next() {
                Some(item) => {
                    is_reshaped |= inputs.update_item(item, text, summary);
                    item
                }
                None => inputs.new_item(text, summary, self.images[0]),
            };
            items.push(PlacedItem { item, kind, range, first_line: 0, line_breaks });
        }
        reusable.for_each(|item| inputs.free_item(item));
        self.items.splice(old.clone(), items);
        self.place_from(old.start);
        is_reshaped
    }

    fn place_from(&mut self, first: usize) {
        let previous = first.checked_sub(1).map(|index| self.items[index]);
        let mut offset = previous.map_or(TextSize::new(0), |placed| placed.range.end());
        let mut line = previous.map_or(0, |placed| placed.first_line + placed.line_breaks);
        for placed in &mut self.items[first..] {
            (placed.range, placed.first_line) = (TextRange::at(offset, placed.range.len()), line);
            (offset, line) = (placed.range.end(), line + placed.line_breaks);
        }
    }
}
