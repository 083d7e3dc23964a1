//! Frees what was computed for a file that has been closed.

use crate::analysis::pointers::Pointers;
use crate::model::{self, Item, Snapshot};
use crate::{checks, embed};

/// None of the caches of large results holds more items than this.
const LARGEST_CACHE: usize = 16;

/// Salsa keeps a result until another replaces it, so this computes empty ones for the emptied items.
pub fn forget(snapshot: &Snapshot, emptied: &[Item]) {
    let db = snapshot.db();
    for &item in emptied {
        checks::diagnostics(db, item);
    }
    // A host file is one item.
    if let &[only] = emptied {
        embed::diagnostics(db, only);
    }
    // Either these are all of the file's items, or they push the others out of the caches.
    for &item in emptied.iter().take(LARGEST_CACHE) {
        let _ = (model::tree(db, item), model::listing(db, item), Pointers::of(db, item, 0));
    }
}
