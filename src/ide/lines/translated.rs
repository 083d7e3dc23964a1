//! Finds the instruction that a line of a translation was made from.
//!
//! Nothing records where an open translation came from, and it may be a file that `ptxls translate`
//! wrote. So a listing counts as its origin if translating that gives the same function again.

use ptxls_syntax::{ItemKind, TextRange, TextSize};

use crate::ide::translation::translate;
use crate::ide::{Cursor, ItemInFile, Location};
use crate::print::Form;

pub(super) fn original(Cursor { item, offset }: Cursor) -> Option<Location> {
    let (body, db) = (item.body_at(offset)?, item.db);
    let (function, target) = (&item.text()[body.range], item.module().platform.target);
    let line = item.line(item.line_of(offset))?.start().checked_sub(body.range.start())?;
    let may_be_origin = |listing: &ItemInFile| {
        let names = &listing.id().summary(db).functions;
        listing.placed.kind == ItemKind::SassFunction
            && (names.is_empty() || names.contains(&body.name))
            && listing
                .image()
                .target(db)
                .is_none_or(|own| Some(own.number) == target.map(|own| own.number))
    };
    ItemInFile::in_every_file(item.snapshot).filter(may_be_origin).find_map(|listing| {
        let derived = translate(
            item.snapshot,
            listing.file,
            Some(listing.placed.range.start()),
            Form::PtxPlus,
        )
        .ok()?;
        let start = TextSize::new(derived.text.find(function)? as u32);
        let whole = TextRange::at(start, body.range.len());
        // A declaration or a label belongs to the instruction after it.
        let mut mappings =
            derived.source_map.iter().filter(|own| whole.contains_range(own.derived));
        let mapping = mappings.find(|own| own.derived.end() > start + line)?;
        Some(Location { file: listing.file, range: mapping.source })
    })
}
