//! Which items can have new diagnostics since an earlier moment.
//!
//! Salsa alone would give the right diagnostics, but asking it about each of 20,000 unchanged items
//! costs far more than checking the edited one. This record is the only invalidation beside salsa.
//!
//! No write can miss it, since `Inputs` notes each one here to get at the database. It then rests on
//! one rule: the checks of an item read no other item's text, except that those of a listing read
//! its PTX and its ELF. `tests::the_record_of_changes_misses_no_diagnostics` holds them to that.

use ptxls_syntax::{ItemKind, Language};
use rustc_hash::FxHashMap;

use super::database::{Db, Image, Item};

/// Each snapshot copies the record, so past this many edited items it says that everything changed.
const MOST_EDITED_ITEMS: usize = 256;

/// A moment in the life of a workspace. The default is before the first file was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision(u64);

#[derive(Clone, Default)]
pub(super) struct Changes {
    now: Revision,
    /// The last write to anything but an item's text: a summary, an image, a setting or a companion.
    structure: Revision,
    /// The items whose text was written after that, each with its last write.
    texts: FxHashMap<Item, Revision>,
}

impl Changes {
    pub fn now(&self) -> Revision {
        self.now
    }

    pub fn note_structure(&mut self) {
        self.now.0 += 1;
        (self.structure, self.texts) = (self.now, FxHashMap::default());
    }

    pub fn note_text(&mut self, item: Item) {
        self.now.0 += 1;
        self.texts.insert(item, self.now);
        if self.texts.len() > MOST_EDITED_ITEMS {
            self.note_structure();
        }
    }

    /// The items of `images` whose diagnostics may differ from what they were at `since`.
    pub fn affected_items(&self, db: &dyn Db, images: &[Image], since: Revision) -> Vec<Item> {
        if self.structure > since {
            return images.iter().flat_map(|image| image.items(db)).copied().collect();
        }
        let edited = self.texts.iter().filter(|&(_, &written)| written > since);
        let edited: Vec<Item> = edited.map(|(&item, _)| item).collect();
        let affected = |&image: &Image| match edited.iter().any(|&item| describes(db, item, image))
        {
            true => image.items(db).to_vec(),
            false => edited.iter().copied().filter(|item| item.image(db) == image).collect(),
        };
        images.iter().flat_map(affected).collect()
    }
}

/// Whether `item` is part of the PTX or the ELF of the SASS in `listing`.
fn describes(db: &dyn Db, item: Item, listing: Image) -> bool {
    let (kind, home) = (item.kind(db), item.image(db));
    match kind.language() {
        Language::Ptx => listing.sources(db).ptx == Some(home),
        _ if kind == ItemKind::SassFunction => false,
        _ => listing == home || listing.sources(db).elf == Some(home),
    }
}
