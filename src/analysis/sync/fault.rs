//! What a rehearsal finds.

use super::guess::Guess;
use crate::ir::SymbolId;
use crate::ir::flow::RegisterId;
use crate::isa::WARP_SIZE;
use crate::isa::ptx::Queue;
use crate::model::launch::Shape;

/// While a rehearsal runs, its places are steps. Afterwards they are instructions.
#[derive(Clone, Debug)]
pub struct Finding {
    pub at: usize,
    /// The fault's other end.
    pub other: Option<usize>,
    pub fault: Fault,
    /// The threads that show it at each end, by their numbers in the block.
    pub threads: Option<[u32; 2]>,
    /// What stood for parameters and loaded values, if that chose the path.
    pub guess: Option<Guess>,
    /// The block that was tried, if that matters and the kernel only bounds it.
    pub bound: Option<Shape>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// An offset in a variable, or without one an address.
    Shared(Option<SymbolId>, u32),
    /// A column of tensor memory.
    Tensor(u32),
    Register(RegisterId),
}

/// Why no wait has covered some work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lapse {
    /// A wait would have to stand before this place.
    NoWait { before: usize, is_committed: bool },
    /// The work was in no group when this wait ran.
    Uncommitted { wait: usize },
    /// This wait lets too many groups stay pending. Only `newer` came after the work's.
    Allowed { wait: usize, newer: u32 },
    /// The work reports to an mbarrier, whose phase the thread has not seen complete.
    Phase,
    /// The work's own thread waits for it, but nothing orders that before the access.
    Unordered,
}

/// Sets of lanes and of warps have a bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    InFlight {
        place: Place,
        is_write: bool,
        queue: Option<Queue>,
        lapse: Lapse,
    },
    /// A signal or a release comes while an access to tensor memory is in flight.
    Released {
        queue: Queue,
    },
    NoCommit {
        queue: Queue,
    },
    /// The register was accessed since the last fence. Without one, there was no fence yet.
    ProductFence {
        register: Option<RegisterId>,
    },
    ProxyFence {
        place: Place,
        is_after_read: bool,
    },
    /// The finding stands at the read. A barrier would have to stand at `gap`, if all threads come there.
    Race {
        place: Place,
        is_read_first: bool,
        gap: Option<usize>,
    },

    Leaked {
        columns: u32,
    },
    Relinquished,
    LargerAllocation {
        columns: u32,
        earlier: u32,
    },
    Freed,

    AbsentLanes {
        present: u32,
        absent: u32,
    },
    AbsentWarps {
        present: u32,
        absent: u32,
    },
    /// The block has fewer threads than a barrier waits for.
    BarrierCount {
        count: u32,
        threads: u32,
    },
    StuckBarrier {
        arrived: u32,
        count: u32,
    },
    /// An arrival at the cluster's barrier or a wait there lacks its partner.
    ClusterOrder {
        is_arrival: bool,
    },
    OutsideMask {
        lanes: u32,
        mask: u32,
    },
    UndefinedSource {
        lane: u32,
        source: u32,
        is_in_mask: bool,
    },
    IdleShuffle {
        control: u32,
    },

    Uninitialised {
        place: Place,
    },
    /// Nothing orders another warp's `init` before this use.
    EarlyUse {
        place: Place,
    },
    Invalidated {
        place: Place,
    },
    TooFewArrivals {
        place: Place,
        phase: u32,
        arrived: u32,
        count: u32,
    },
    TooManyArrivals {
        place: Place,
        count: u32,
    },
    Bytes {
        place: Place,
        expected: u32,
        delivered: u32,
    },
    IgnoredTest,

    RegisterCount {
        from: u32,
        to: u32,
    },
}

impl Finding {
    pub(super) fn new(at: usize, other: impl Into<Option<usize>>, fault: Fault) -> Finding {
        Finding { at, other: other.into(), fault, threads: None, guess: None, bound: None }
    }

    pub(super) fn is_between_warps(&self) -> bool {
        self.threads.is_some_and(|[own, other]| own / WARP_SIZE != other / WARP_SIZE)
    }

    /// Whether it is about a warp's registers or lanes, on which no other warp has a bearing.
    pub(super) fn is_within_warp(&self) -> bool {
        matches!(
            self.fault,
            Fault::InFlight { place: Place::Register(_), .. }
                | Fault::ProductFence { .. }
                | Fault::OutsideMask { .. }
                | Fault::UndefinedSource { .. }
                | Fault::IdleShuffle { .. }
        )
    }

    /// Whether a smaller block might not show it.
    pub(super) fn rests_on_size(&self) -> bool {
        self.threads.is_some_and(|threads| threads.iter().any(|&it| it >= WARP_SIZE))
            || matches!(
                self.fault,
                Fault::AbsentWarps { .. }
                    | Fault::StuckBarrier { .. }
                    | Fault::EarlyUse { .. }
                    | Fault::TooFewArrivals { .. }
                    | Fault::TooManyArrivals { .. }
                    | Fault::Bytes { .. }
            )
    }

    pub(super) fn renumber(&mut self, new: impl Fn(usize) -> usize) {
        (self.at, self.other) = (new(self.at), self.other.map(&new));
        if let Some(Guess { exception: Some(exception), .. }) = &mut self.guess {
            exception.reader = new(exception.reader);
        }
        match &mut self.fault {
            Fault::InFlight {
                lapse:
                    Lapse::NoWait { before: place, .. }
                    | Lapse::Uncommitted { wait: place }
                    | Lapse::Allowed { wait: place, .. },
                ..
            }
            | Fault::Race { gap: Some(place), .. } => *place = new(*place),
            _ => {}
        }
    }
}
