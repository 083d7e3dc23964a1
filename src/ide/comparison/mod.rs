//! Compares two files' kernels, for `ptxls diff` and for the editors.

mod report;
mod text;

use std::sync::{Mutex, PoisonError};

use ptxls_syntax::ItemKind;

pub use self::report::{KernelReport, Unread};
pub use self::text::{document, summary};
use super::ItemInFile;
use crate::diff::{self, Candidate, Sketch};
use crate::model::{FileId, PlacedItem, Snapshot};

/// The costs of accesses are counted in the changed kernels, in order, until they hold this much text.
/// A library would otherwise take many times as long.
const COSTED_BYTES: usize = 1 << 20;

/// The SASS functions of one build.
pub struct Side<'a> {
    pub snapshot: &'a Snapshot,
    pub file: FileId,
    pub functions: Vec<&'a PlacedItem>,
}

/// A function's position on the old side and on the new.
pub type Pair = [Option<usize>; 2];

impl<'a> Side<'a> {
    pub fn whole(snapshot: &'a Snapshot, file: FileId) -> Side<'a> {
        let items = snapshot.document(file).items().iter();
        Side {
            snapshot,
            file,
            functions: items.filter(|it| it.kind == ItemKind::SassFunction).collect(),
        }
    }

    pub fn candidates(&self) -> Vec<Candidate> {
        let db = self.snapshot.db();
        let candidate = |placed: &&PlacedItem| Candidate {
            symbol: placed.item.summary(db).functions.first().cloned().unwrap_or_default(),
            target: placed.item.image(db).target(db),
        };
        self.functions.iter().map(candidate).collect()
    }

    /// The instructions that lie in no function.
    pub fn unread(&self) -> Vec<Unread> {
        let of_item = |item: ItemInFile| {
            Unread::all(item, &diff::unread_outside_functions(item.db, item.id()))
        };
        ItemInFile::all(self.snapshot, self.file, None).flat_map(of_item).collect()
    }
}

pub fn pair(sides: [&Side; 2]) -> Vec<Pair> {
    let [old, new] = sides.map(Side::candidates);
    diff::pair_functions([&old, &new], |side, wanted| {
        let Side { snapshot, functions, .. } = sides[side];
        let items: Vec<_> = wanted.iter().map(|&index| functions[index].item).collect();
        snapshot.map_in_parallel(&items, |db, &item| Sketch::of(db, item))
    })
}

/// One line on what a build's kernels take, where there is no other build to compare it with.
pub fn overview(side: &Side) -> String {
    const MOST_KERNELS: usize = 3;
    if side.functions.len() > MOST_KERNELS {
        return crate::checks::plural(side.functions.len(), "function");
    }
    let describe = |placed: &&PlacedItem| {
        let build = diff::Build::new(side.snapshot.db(), placed.item);
        text::overview(
            build.listing.name.as_deref().unwrap_or_default(),
            &diff::Figures::of(&build, true),
        )
    };
    side.functions.iter().map(describe).collect::<Vec<_>>().join("; ")
}

/// Each pair's code is built, used and dropped.
pub fn compare([old, new]: [&Side; 2], pairs: &[Pair]) -> Vec<KernelReport> {
    let mut costed = 0;
    let with_costs = |&pair: &Pair| {
        let [first, second] = [(old, pair[0]), (new, pair[1])].map(|(side, index)| {
            index.map_or("", |it| side.functions[it].item.text(side.snapshot.db()))
        });
        let is_costed = costed < COSTED_BYTES;
        costed += if first == second { 0 } else { second.len() };
        (pair, is_costed)
    };
    let work: Vec<(Pair, bool)> = pairs.iter().map(with_costs).collect();
    // A snapshot cannot be shared, so each worker takes its own from here.
    let old_snapshot = Mutex::new(old.snapshot.clone());
    let (files, functions) = ([old.file, new.file], [&old.functions, &new.functions]);
    new.snapshot.map_with_snapshots(&work, |new_snapshot, &(pair, is_costed)| {
        let old_snapshot = old_snapshot.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let items = [(0, &old_snapshot), (1, new_snapshot)].map(|(side, snapshot)| {
            Some(ItemInFile {
                snapshot,
                db: snapshot.db(),
                file: files[side],
                placed: functions[side][pair[side]?],
            })
        });
        KernelReport::new(items, is_costed)
    })
}
