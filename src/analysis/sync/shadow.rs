//! Who last accessed each word of shared and tensor memory.

use rustc_hash::FxHashMap;

use super::clock::Moment;
use super::values::{Sources, Taint};
use crate::ir::{Operator, Ordering};
use crate::isa::ptx::Queue;

const PAGE_WORDS: u32 = 256;
/// Several times what a block has. Only guessed addresses, which lie far apart, need more.
const MOST_PAGES: usize = 2048;

/// How an access reaches memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Plain,
    Queued(Queue),
    /// It reports to an mbarrier.
    Delivered,
}

/// Accesses that are not ordinary are **strong**, and two of those may meet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strength {
    Ordinary,
    /// It is volatile, or has an ordering.
    Volatile,
    Atomic,
}

/// One warp's run of an operation that accesses memory.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub step: usize,
    pub warp: usize,
    pub route: Route,
    pub strength: Strength,
    /// Whether a guess decides which lanes take part, and a real launch might never have them all.
    pub may_lack_lanes: bool,
    /// The guesses that decide whether it happens at all.
    pub conditions: Sources,
    /// Whoever has seen this knows that the access is over.
    pub end: Moment,
    /// The warp's next `wgmma`, which cannot end before this access has.
    pub next_product: Moment,
    /// The warp's counts at the time.
    pub steps_run: u32,
    pub acquires: u32,
}

/// A touch's part in one word. It has no bytes if there is none.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    pub touch: u32,
    pub lane: u8,
    pub bytes: u8,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub write: Mark,
    /// The latest read or atomic operation, and the latest by another warp.
    pub reads: [Mark; 2],
    /// Several warps have written it from one instruction, most likely with one value.
    pub is_rewritten: bool,
    /// The bytes of `value` that are followed.
    pub known: u8,
    pub value: u32,
    /// A bit for each field of a [`Taint`].
    taint: u8,
}

#[derive(Default)]
pub(super) struct Shadow {
    cells: Vec<Cell>,
    /// Where each page starts in `cells`.
    starts: FxHashMap<u32, usize>,
    /// The last page that was looked up, with its start. Nearly every access is to that one.
    last: Option<(u32, usize)>,
    /// It stands in for every word that there is no room for.
    spare: Cell,
}

impl Strength {
    pub fn of(operator: &Operator) -> Strength {
        match operator {
            Operator::Atomic(..) | Operator::Reduce(..) => Strength::Atomic,
            _ => match operator.access().and_then(|it| it.ordering) {
                None | Some(Ordering::Weak) => Strength::Ordinary,
                Some(_) => Strength::Volatile,
            },
        }
    }
}

impl Route {
    /// Whether it needs no proxy fence after an ordinary access.
    pub fn is_ordinary(self) -> bool {
        match self {
            Route::Plain => true,
            Route::Queued(queue) => queue.is_ordinary(),
            Route::Delivered => false,
        }
    }
}

impl Cell {
    /// `warp_of` gives the warp of a touch.
    pub fn note_read(&mut self, mark: Mark, warp_of: impl Fn(u32) -> usize) {
        let newest = self.reads[0];
        if newest.bytes != 0 && warp_of(newest.touch) != warp_of(mark.touch) {
            self.reads[1] = newest;
        }
        self.reads[0] = mark;
    }

    /// Stores the low bytes of `value`, moved to the places that `bytes` has.
    pub fn store(&mut self, bytes: u8, value: u32, taint: Taint) {
        let bits =
            (0..4).fold(0, |bits, byte| bits | (u32::from(bytes >> byte & 1) * 0xff) << (8 * byte));
        self.value = self.value & !bits | value << (8 * bytes.trailing_zeros()) & bits;
        let fields = [taint.argument, taint.data, taint.lost, taint.varies];
        let flags = fields.into_iter().rfold(0, |flags, set| flags << 1 | u8::from(set != 0));
        self.taint = if self.known & !bytes == 0 { flags } else { self.taint | flags };
        self.known |= bytes;
    }

    /// The value's taint, for the given lanes.
    pub fn taint(&self, lanes: u32) -> Taint {
        let field = |bit: u8| if self.taint >> bit & 1 == 1 { lanes } else { 0 };
        Taint { argument: field(0), data: field(1), lost: field(2), varies: field(3), sources: 0 }
    }
}

impl Shadow {
    pub fn is_full(&self) -> bool {
        self.starts.len() >= MOST_PAGES
    }

    pub fn cell(&mut self, word: u32) -> &mut Cell {
        let page = word / PAGE_WORDS;
        if self.last.is_none_or(|it| it.0 != page) {
            self.last = self.start_of(page).map(|start| (page, start));
        }
        match self.last {
            Some((_, start)) => &mut self.cells[start + (word % PAGE_WORDS) as usize],
            None => {
                self.spare = Cell::default();
                &mut self.spare
            }
        }
    }

    fn start_of(&mut self, page: u32) -> Option<usize> {
        if !self.is_full() && !self.starts.contains_key(&page) {
            self.starts.insert(page, self.cells.len());
            self.cells.resize(self.cells.len() + PAGE_WORDS as usize, Cell::default());
        }
        self.starts.get(&page).copied()
    }
}
