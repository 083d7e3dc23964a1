//! How an operation reaches memory.

use super::words::{Set, words};
use crate::isa::Space;
use crate::isa::ptx::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub window: Window,
    pub ty: Type,
    /// The number of elements, which is 1 unless the data is a vector.
    pub count: u8,
    pub ordering: Option<Ordering>,
    pub scope: Option<Scope>,
    pub qualifiers: Set<Qualifier>,
}

/// The memory that an address is a number in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub space: Space,
    /// Whether it also holds the shared memory of the cluster's other blocks.
    pub spans_cluster: bool,
}

words! {
    Ordering {
        Weak = "weak",
        Volatile = "volatile",
        Relaxed = "relaxed",
        Acquire = "acquire",
        Release = "release",
        AcquireRelease = "acq_rel",
        /// A relaxed access to a device's registers, which is never merged with another.
        Device = "mmio.relaxed",
    }
}

words! {
    /// The threads that an ordered access is ordered with.
    Scope {
        Block = "cta",
        Cluster = "cluster",
        Device = "gpu",
        System = "sys",
    }
}

words! {
    /// All but the last only tell the caches what to do.
    Qualifier {
        CacheEverywhere = "ca",
        CacheInL2 = "cg",
        Streaming = "cs",
        FetchAgain = "cv",
        LastUse = "lu",
        WriteBack = "wb",
        WriteThrough = "wt",
        ReadOnly = "nc",
        EvictFirst = "L1::evict_first",
        EvictLast = "L1::evict_last",
        EvictUnchanged = "L1::evict_unchanged",
        NoAllocate = "L1::no_allocate",
        Prefetch64 = "L2::64B",
        Prefetch128 = "L2::128B",
        Prefetch256 = "L2::256B",
        /// An atomic addition does not flush subnormal floats.
        KeepSubnormals = "noftz",
    }
}

words! {
    /// What an atomic operation does to the value in memory.
    Update {
        Add = "add",
        Minimum = "min",
        Maximum = "max",
        Increment = "inc",
        Decrement = "dec",
        And = "and",
        Or = "or",
        Xor = "xor",
        Exchange = "exch",
        CompareAndSwap = "cas",
    }
}

impl From<Space> for Window {
    fn from(space: Space) -> Window {
        Window { space, spans_cluster: false }
    }
}

impl Access {
    pub fn new(space: Space, ty: Type) -> Access {
        Access {
            window: space.into(),
            ty,
            count: 1,
            ordering: None,
            scope: None,
            qualifiers: Set::EMPTY,
        }
    }

    pub fn space(self) -> Space {
        self.window.space
    }

    pub fn bytes(self) -> u32 {
        self.ty.bytes() * u32::from(self.count)
    }
}

impl Update {
    /// Whether it treats its data as bits, and not as numbers.
    pub fn is_bitwise(self) -> bool {
        matches!(
            self,
            Update::And | Update::Or | Update::Xor | Update::Exchange | Update::CompareAndSwap
        )
    }
}
