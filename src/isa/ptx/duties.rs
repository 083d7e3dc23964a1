//! What each instruction has to do with synchronisation, and which threads must run it together.

use super::table::Opcode;

/// A kind of work that a thread starts and that ends later, in the order of its start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Queue {
    /// `cp.async`.
    Copy,
    /// The bulk copies out of shared memory.
    Bulk,
    /// `wgmma`.
    Product,
    TensorLoad,
    TensorStore,
    /// The `tcgen05` instructions that one thread issues for the block.
    TensorCore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    Start(Queue),
    /// It closes a group of the work that was started since the last.
    Commit(Queue),
    /// It waits until at most as many groups are pending as its operand says.
    Wait(Queue),
    /// It waits for all the work, committed or not.
    Drain(Queue),
    /// It starts work that reports its bytes to an mbarrier.
    Deliver,
    /// An mbarrier counts an arrival when the work so far has ended.
    ArriveAfter(Queue),
    /// It orders ordinary accesses to shared memory with those of bulk copies and tensor cores.
    ProxyFence,
    ProductFence,

    Initialise,
    Invalidate,
    /// With `drops`, later phases expect fewer arrivals.
    Arrive {
        drops: bool,
    },
    ExpectBytes,
    CompleteBytes,
    /// It tests whether a phase of an mbarrier is complete.
    Test,

    /// A barrier of the block.
    Barrier {
        waits: bool,
    },
    ClusterArrive,
    ClusterWait,

    Allocate,
    Free,
    Relinquish,
    RaiseRegisters,
    LowerRegisters,
}

/// The threads that must run an instruction together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Company {
    /// The lanes that its last operand names.
    Mask,
    /// All lanes of the warp, though they may meet at different instructions.
    Lanes,
    Warp,
    /// Four warps, of which the first has a number that is a multiple of four.
    WarpGroup,
}

/// Each name stands for itself and for every opcode that adds words to it. The first that fits counts.
const DUTIES: &[(Duty, &[&str])] = {
    use {Duty::*, Queue::*};
    &[
        (Commit(Copy), &["cp.async.commit_group"]),
        (Wait(Copy), &["cp.async.wait_group"]),
        (Drain(Copy), &["cp.async.wait_all"]),
        (ArriveAfter(Copy), &["cp.async.mbarrier.arrive"]),
        (Commit(Bulk), &["cp.async.bulk.commit_group"]),
        (Wait(Bulk), &["cp.async.bulk.wait_group"]),
        (Start(Product), &["wgmma.mma_async"]),
        (Commit(Product), &["wgmma.commit_group"]),
        (Wait(Product), &["wgmma.wait_group"]),
        (ProductFence, &["wgmma.fence"]),
        (Start(TensorLoad), &["tcgen05.ld"]),
        (Drain(TensorLoad), &["tcgen05.wait::ld"]),
        (Start(TensorStore), &["tcgen05.st"]),
        (Drain(TensorStore), &["tcgen05.wait::st"]),
        (Start(TensorCore), &["tcgen05.mma", "tcgen05.cp", "tcgen05.shift"]),
        (ArriveAfter(TensorCore), &["tcgen05.commit"]),
        (Allocate, &["tcgen05.alloc"]),
        (Free, &["tcgen05.dealloc"]),
        (Relinquish, &["tcgen05.relinquish_alloc_permit"]),
        (Initialise, &["mbarrier.init"]),
        (Invalidate, &["mbarrier.inval"]),
        (Arrive { drops: false }, &["mbarrier.arrive"]),
        (Arrive { drops: true }, &["mbarrier.arrive_drop"]),
        (ExpectBytes, &["mbarrier.expect_tx"]),
        (CompleteBytes, &["mbarrier.complete_tx"]),
        (Test, &["mbarrier.test_wait", "mbarrier.try_wait"]),
        (ClusterArrive, &["barrier.cluster.arrive"]),
        (ClusterWait, &["barrier.cluster.wait"]),
        (
            Barrier { waits: false },
            &["bar.arrive", "bar.cta.arrive", "barrier.arrive", "barrier.cta.arrive"],
        ),
        (Barrier { waits: true }, &["bar", "barrier"]),
        (RaiseRegisters, &["setmaxnreg.inc"]),
        (LowerRegisters, &["setmaxnreg.dec"]),
    ]
};

impl Queue {
    pub const COUNT: usize = Queue::TensorCore as usize + 1;

    /// Whether its accesses to shared memory take the route of ordinary loads and stores.
    pub fn is_ordinary(self) -> bool {
        self == Queue::Copy
    }

    /// The instruction that closes a group, if the work comes in groups.
    pub fn commit(self) -> Option<&'static str> {
        match self {
            Queue::Copy => Some("cp.async.commit_group"),
            Queue::Bulk => Some("cp.async.bulk.commit_group"),
            Queue::Product => Some("wgmma.commit_group.sync.aligned"),
            _ => None,
        }
    }

    /// The instruction that waits for all committed work, unless an mbarrier does that.
    pub fn wait(self) -> Option<&'static str> {
        match self {
            Queue::Copy => Some("cp.async.wait_group 0"),
            Queue::Bulk => Some("cp.async.bulk.wait_group.read 0"),
            Queue::Product => Some("wgmma.wait_group.sync.aligned 0"),
            Queue::TensorLoad => Some("tcgen05.wait::ld.sync.aligned"),
            Queue::TensorStore => Some("tcgen05.wait::st.sync.aligned"),
            Queue::TensorCore => None,
        }
    }
}

pub(super) const CARRY_READERS: [&str; 3] = ["addc", "subc", "madc"];

/// Every instruction of a file is asked for these, so each mnemonic holds them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    pub duty: Option<Duty>,
    pub company: Option<Company>,
    /// Whether it shows that the block is one of a cluster.
    pub involves_cluster: bool,
    pub reads_carry: bool,
    pub sets_carry: bool,
    pub is_call: bool,
    pub elects: bool,
    /// Whether it asks if the launch of another block was cancelled.
    pub queries_cancel: bool,
    /// Whether an arrival for copies leaves the mbarrier's count unraised.
    pub keeps_count: bool,
    pub is_bulk: bool,
    /// Whether a test names its phase by parity, and not by a token.
    pub tests_parity: bool,
    /// Whether each register of a load or store of tensor memory is one column.
    pub has_register_per_column: bool,
    /// Whether it is an `mma` whose result lies in one block, in the usual layout.
    pub is_plain_product: bool,
    /// Only eight lanes give the rows of each matrix that `ldmatrix` or `stmatrix` moves.
    pub lanes_without_address: u32,
}

impl Traits {
    pub(super) fn new(opcode: &Opcode, words: &[&str]) -> Traits {
        let has = |word: &str| words.contains(&word);
        let is_in_name = |word: &str| opcode.name.split('.').any(|it| it == word);
        Traits {
            duty: duty_of(opcode, has),
            company: company_of(opcode, has),
            involves_cluster: opcode.is_named("barrier.cluster")
                || has("cta_group::2")
                || words.iter().any(|word| word.starts_with("multicast::")),
            reads_carry: CARRY_READERS.contains(&opcode.family),
            sets_carry: has("cc"),
            is_call: opcode.name == "call",
            elects: opcode.name == "elect",
            queries_cancel: opcode.name == "clusterlaunchcontrol.query_cancel",
            keeps_count: has("noinc"),
            is_bulk: is_in_name("bulk"),
            tests_parity: is_in_name("parity") || has("parity"),
            has_register_per_column: has("32x32b"),
            is_plain_product: is_in_name("mma") && !is_in_name("ws") && has("cta_group::1"),
            lanes_without_address: match (has("x1"), has("x2")) {
                (true, _) => !0xff,
                (_, true) => !0xffff,
                _ => 0,
            },
        }
    }
}

impl Opcode {
    /// Whether it is `name`, or adds words to it.
    pub(super) fn is_named(&self, name: &str) -> bool {
        self.name.strip_prefix(name).is_some_and(|it| it.is_empty() || it.starts_with('.'))
    }
}

fn duty_of(opcode: &Opcode, has: impl Fn(&str) -> bool) -> Option<Duty> {
    match opcode.name {
        "cp.async" => Some(Duty::Start(Queue::Copy)),
        "bar.warp" => None,
        "fence.proxy" | "membar.proxy" => {
            let is_async = has("async") || has("async::generic");
            (is_async && !has("global")).then_some(Duty::ProxyFence)
        }
        _ if has("bulk_group") => Some(Duty::Start(Queue::Bulk)),
        _ if has("mbarrier::complete_tx::bytes") || has("mbarrier::complete_tx::16B") => {
            Some(Duty::Deliver)
        }
        _ => Some(DUTIES.iter().find(|(_, names)| names.iter().any(|it| opcode.is_named(it)))?.0),
    }
}

fn company_of(opcode: &Opcode, has: impl Fn(&str) -> bool) -> Option<Company> {
    match opcode.family {
        "wgmma" | "setmaxnreg" => Some(Company::WarpGroup),
        "shfl" | "vote" | "match" | "redux" | "elect" => has("sync").then_some(Company::Mask),
        "bar" if opcode.name == "bar.warp" => Some(Company::Mask),
        "bar" => Some(Company::Warp),
        _ if has("aligned") => Some(Company::Warp),
        "barrier" => Some(Company::Lanes),
        _ => None,
    }
}
