//! "Show PTXPlus translation".

use std::ops::Range;

use ptxls_syntax::{TextRange, TextSize};
use rustc_hash::FxHashMap;

use super::Cursor;
use crate::model::{FileId, Snapshot};
use crate::print::{self, Options};

pub struct View {
    pub text: String,
    /// Each instruction in the listing with its lines in `text`, in the listing's order.
    pub line_map: Vec<(TextRange, Range<u32>)>,
    /// Where the instruction at the cursor is in `text`, or else the next one.
    pub line: u32,
    pub notes: Vec<String>,
}

/// Translates the image at `offset`, or all the file's. The error is for the user.
pub fn view(snapshot: &Snapshot, file: FileId, offset: Option<TextSize>) -> Result<View, String> {
    let (db, document) = (snapshot.db(), snapshot.document(file));
    let mut images = print::sass_images(db, document);
    if images.is_empty() {
        return Err(match document.entries()[0].kind {
            ptxls_syntax::ItemKind::Decuda => crate::checks::DECUDA_MESSAGE.to_owned(),
            _ => "this file has no SASS to translate; `cuobjdump -sass -elf -ptx PROGRAM` writes a listing".to_owned(),
        });
    }
    let at_cursor = offset.map(|offset| Cursor::new(snapshot, file, offset).part.image());
    if let Some(index) = images.iter().position(|(image, _)| Some(*image) == at_cursor) {
        images = vec![images.swap_remove(index)];
    }
    let translation = print::translate(snapshot, &images, Options::default());
    let mut by_item: FxHashMap<_, _> = translation.line_map.into_iter().collect();
    let functions =
        document.entries().iter().filter_map(|entry| Some((entry, by_item.remove(&entry.item)?)));
    let line_map: Vec<_> = functions
        .flat_map(|(entry, lines)| {
            lines.into_iter().map(|(range, lines)| (entry.absolute(range), lines))
        })
        .collect();
    let next = offset.and_then(|offset| {
        line_map
            .get(line_map.partition_point(|(range, _)| range.end() < offset))
            .or(line_map.last())
    });
    Ok(View {
        line: next.map_or(0, |(_, lines)| lines.start),
        text: translation.text,
        line_map,
        notes: translation.notes,
    })
}
