//! A text cut into items and summarised. This is the slow part of opening a file, and since it
//! needs no database, any thread can do it.

use std::sync::Arc;

use ptxls_syntax::{ItemKind, scan};
use rayon::prelude::*;

use super::item_text::ItemText;
use super::summary::Summary;

/// Fewer are not worth handing to another core.
const FEWEST_ITEMS: usize = 16;

pub struct Scanned {
    /// There is always at least one.
    pub(super) items: Vec<ScannedItem>,
    pub(super) fallback: ItemKind,
}

/// An item before it enters the database.
pub(super) struct ScannedItem {
    pub text: ItemText,
    pub summary: Summary,
    pub line_breaks: u32,
}

impl Scanned {
    /// `fallback` is the kind of the first item, where the content does not tell.
    pub fn new(text: &str, fallback: ItemKind) -> Scanned {
        let items =
            scan::all_items(text, fallback).into_iter().map(|(kind, range)| (kind, &text[range]));
        Scanned { items: summarize(&items.collect::<Vec<_>>()), fallback }
    }

    /// Like [`Scanned::new`] without copying, for a text that will not be edited.
    pub fn in_place(text: String, fallback: ItemKind) -> Scanned {
        let text = Arc::new(text);
        let items = scan::all_items(&text, fallback).into_par_iter().with_min_len(FEWEST_ITEMS);
        let part = |(kind, range)| ScannedItem::new(kind, ItemText::Part(text.clone(), range));
        Scanned { items: items.map(part).collect(), fallback }
    }

    pub fn is_ptxplus(&self) -> bool {
        self.items.iter().any(|item| item.summary.starts_ptxplus)
    }

    /// Each item's text and summary, in order.
    pub fn items(&self) -> impl Iterator<Item = (&str, &Summary)> {
        self.items.iter().map(|item| (&*item.text, &item.summary))
    }
}

impl ScannedItem {
    fn new(kind: ItemKind, text: ItemText) -> ScannedItem {
        let line_breaks = memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32;
        ScannedItem { summary: Summary::new(kind, &text), line_breaks, text }
    }
}

/// Copying is done in parallel too: fresh memory is the slowest part of opening a large file.
pub(super) fn summarize(texts: &[(ItemKind, &str)]) -> Vec<ScannedItem> {
    let copied = |&(kind, text): &(ItemKind, &str)| ScannedItem::new(kind, text.into());
    texts.par_iter().with_min_len(FEWEST_ITEMS).map(copied).collect()
}
