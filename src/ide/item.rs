//! Where a feature works: an item of a file, and a place in it.

use std::borrow::Cow;

use ptxls_syntax::{ItemKind, Language, TextRange, TextSize, Tree};

use super::Location;
use crate::ir;
use crate::model::ptx::{Body, ModuleScope};
use crate::model::sass::Listing;
use crate::model::{self, Db, FileId, PlacedItem, Snapshot};

/// Above this, features that cover a whole file leave out what needs each body parsed.
pub const LARGE_FILE: TextSize = TextSize::new(4 << 20);

/// One item of a file. Features work in its offsets, and return the file's.
#[derive(Clone, Copy)]
pub struct ItemInFile<'a> {
    pub snapshot: &'a Snapshot,
    pub db: &'a dyn Db,
    pub file: FileId,
    pub placed: &'a PlacedItem,
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub item: ItemInFile<'a>,
    /// In the item.
    pub offset: TextSize,
}

impl<'a> ItemInFile<'a> {
    pub(super) fn all(
        snapshot: &'a Snapshot,
        file: FileId,
        range: Option<TextRange>,
    ) -> impl Iterator<Item = ItemInFile<'a>> {
        let document = snapshot.document(file);
        let items = range.map_or(document.items(), |range| document.items_in(range));
        items.iter().map(move |placed| {
            snapshot.db().unwind_if_revision_cancelled();
            ItemInFile { snapshot, db: snapshot.db(), file, placed }
        })
    }

    pub(super) fn in_every_file(snapshot: &'a Snapshot) -> impl Iterator<Item = ItemInFile<'a>> {
        snapshot.files().into_iter().flat_map(|file| ItemInFile::all(snapshot, file, None))
    }

    /// Another item, in any open file.
    pub(super) fn of(self, item: model::Item) -> Option<ItemInFile<'a>> {
        let (file, placed) = self.snapshot.locate(item)?;
        Some(ItemInFile { file, placed, ..self })
    }

    /// The key under which the model's queries know the item.
    pub(super) fn id(self) -> model::Item {
        self.placed.item
    }

    pub(super) fn language(self) -> Language {
        self.placed.kind.language()
    }

    pub(super) fn text(self) -> &'a str {
        self.id().text(self.db)
    }

    /// Kept for the next request. A pass over many items calls [`ItemInFile::parse`] instead.
    pub(super) fn tree(self) -> &'a Tree {
        model::tree(self.db, self.id())
    }

    pub(super) fn parse(self) -> Tree {
        model::parse(self.db, self.id())
    }

    /// For a feature that covers `range` of the item: only a long item's tree is worth keeping.
    pub(super) fn tree_for(self, range: TextRange) -> Cow<'a, Tree> {
        match range.len() == self.placed.range.len() {
            true => Cow::Owned(self.parse()),
            false => Cow::Borrowed(self.tree()),
        }
    }

    /// The SASS function that the item holds. It is kept for the next request, as its IR is.
    pub(super) fn listing(self) -> &'a Listing {
        model::listing(self.db, self.id())
    }

    pub(super) fn lifted(self) -> &'a ir::Function {
        ir::function_at(self.db, self.id(), 0)
    }

    /// The PTX function that holds `offset`. It is kept for the next request.
    pub(super) fn body_at(self, offset: TextSize) -> Option<&'a Body> {
        let bodies = model::ptx::bodies(self.db, self.id());
        Some(&bodies[model::ptx::body_position(bodies, offset)?])
    }

    pub(super) fn image(self) -> model::Image {
        self.id().image(self.db)
    }

    /// The header and the names of the PTX module that the item is in.
    pub(super) fn module(self) -> &'a ModuleScope {
        model::module_scope(self.db, self.image())
    }

    pub(super) fn absolute(self, range: TextRange) -> TextRange {
        self.placed.absolute(range)
    }

    /// The part of a range of the file that lies in the item.
    pub(super) fn relative(self, range: TextRange) -> TextRange {
        range
            .intersect(self.placed.range)
            .map_or(TextRange::default(), |inside| inside - self.placed.range.start())
    }

    pub(super) fn location(self, range: TextRange) -> Location {
        Location { file: self.file, range: self.absolute(range) }
    }

    /// The item without the blank lines around it.
    pub(super) fn content(self) -> TextRange {
        let text = self.text();
        TextRange::at(
            TextSize::of(text) - TextSize::of(text.trim_start()),
            TextSize::of(text.trim()),
        )
    }

    /// The text of a line of the item, counted from 0, without its indentation.
    pub(super) fn line(self, line: u32) -> Option<TextRange> {
        let range = model::lines(self.db, self.id()).line(line)?;
        let text = &self.text()[range];
        Some(TextRange::at(
            range.end() - TextSize::of(text.trim_start()),
            TextSize::of(text.trim()),
        ))
    }

    pub(super) fn line_of(self, offset: TextSize) -> u32 {
        model::lines(self.db, self.id()).line_col(offset).line
    }

    pub(super) fn is_in_large_file(self) -> bool {
        self.snapshot.document(self.file).end() > LARGE_FILE
    }
}

impl<'a> Cursor<'a> {
    pub fn new(snapshot: &'a Snapshot, file: FileId, offset: TextSize) -> Cursor<'a> {
        let placed = snapshot.document(file).item_at(offset);
        Cursor {
            item: ItemInFile { snapshot, db: snapshot.db(), file, placed },
            offset: offset - placed.range.start(),
        }
    }

    pub fn is_in_sass_function(self) -> bool {
        self.item.placed.kind == ItemKind::SassFunction
    }
}

/// Those of `sorted` that lie in `range`, or touch it.
pub(super) fn touching<T>(
    sorted: &[T],
    range: TextRange,
    range_of: impl Fn(&T) -> TextRange,
) -> &[T] {
    let rest = &sorted[sorted.partition_point(|own| range_of(own).end() < range.start())..];
    &rest[..rest.partition_point(|own| range_of(own).start() <= range.end())]
}
