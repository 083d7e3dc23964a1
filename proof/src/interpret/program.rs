//! A kernel and its callees after decoding: no names, no modifiers, nothing left to look up while running.

use super::float::Format;
use super::transactions::TransactionBarrier;
use super::types::{Space, Type};

pub(super) const WARP_SIZE: usize = 32;
/// Each frame's first register is PTX's hidden carry flag.
pub(super) const CARRY: Operand = Operand::Register { index: 0, bits: 1 };
/// The name of a wait on one of PTXPlus's `$b` registers.
pub(super) const CONVERGENCE: &str = "convergence";
/// The address of a function is this plus its index.
pub(super) const FUNCTION_ADDRESSES: u64 = 0x7000_0000;

#[derive(Default)]
pub(super) struct Program {
    pub instructions: Vec<Instruction>,
    /// The kernel comes first.
    pub functions: Vec<Function>,
    pub shared_bytes: u64,
}

pub(super) struct Function {
    pub start: usize,
    pub register_count: usize,
    pub frame_bytes: u64,
    pub parameters: Vec<Slot>,
    pub results: Vec<Slot>,
}

/// Where an argument or a result of a call lives.
pub(super) enum Slot {
    Value(Operand),
    /// Bytes in the frame or, for a kernel's parameter, in the parameter space.
    Bytes {
        offset: u64,
        size: u64,
    },
}

pub(super) struct Instruction {
    /// The statement, for messages.
    pub text: String,
    /// Where it starts in the module's text.
    pub offset: usize,
    pub guard: Option<Operand>,
    pub action: Action,
}

pub(super) type Inputs = [u64; 5];
/// The second output is a carry, or the predicate after a `|`.
pub(super) type Outputs = [u64; 2];
/// Fails, with the reason, where PTX leaves the result undefined.
pub(super) type Formula = Box<dyn Fn(Inputs) -> Result<Outputs, &'static str>>;
/// From a lane, the lanes that take part and the inputs of all.
pub(super) type Exchange = Box<dyn Fn(usize, u32, &[Inputs; WARP_SIZE]) -> Outputs>;
/// From the old value and the operands, to the new value.
pub(super) type Update = Box<dyn Fn(u64, Inputs) -> u64>;

/// From a barrier and an operand, to the new barrier and a result.
pub(super) type Transaction = Box<dyn Fn(TransactionBarrier, u64) -> (TransactionBarrier, u64)>;

/// What the hardware keeps of an operand.
pub(super) type Significance = fn(u64) -> u64;

pub(super) enum Action {
    Nothing,
    Compute {
        operands: Operands,
        formula: Formula,
    },
    Load {
        address: Address,
        ty: Type,
        destinations: Vec<Operand>,
    },
    Store {
        address: Address,
        ty: Type,
        sources: Vec<Operand>,
    },
    Atomic {
        address: Address,
        ty: Type,
        operands: Operands,
        update: Update,
    },
    /// `cp.async`, done at once. Zeros follow the `source_size` bytes that it reads.
    Copy {
        to: Address,
        from: Address,
        size: usize,
        source_size: Operand,
    },
    /// Gives each destination a hash of the operation's name, the destination's place and the sources.
    Scramble {
        name: String,
        destinations: Vec<Operand>,
        sources: Vec<(Operand, Significance)>,
    },
    /// `cp.async.bulk`, done at once. It delivers its bytes to the barrier.
    BulkCopy {
        to: Address,
        from: Address,
        size: Operand,
        barrier: Option<Address>,
    },
    Transact {
        address: Address,
        operands: Operands,
        step: Transaction,
    },
    /// Waits for all 32 lanes.
    Matrix(Matrix),
    ActiveMask(Operand),
    /// Waits for the lanes of `members` to reach an operation of the same name.
    Warp {
        name: String,
        members: Operand,
        operands: Operands,
        exchange: Option<Exchange>,
    },
    Barrier(Barrier),
    Branch(usize),
    IndexedBranch {
        index: Operand,
        targets: Vec<usize>,
    },
    Call {
        callee: Operand,
        arguments: Vec<Slot>,
        results: Vec<Slot>,
    },
    Return,
    Exit,
    /// PTXPlus's `callp`, `retp`, `ssy` and `break`.
    CallLabel(usize),
    ReturnToLabel,
    Reconverge(usize),
    Break(Operand),
    /// Ends the run with this message.
    Trap(String),
}

pub(super) struct Matrix {
    pub destinations: Vec<Operand>,
    pub operation: MatrixOperation,
}

pub(super) enum MatrixOperation {
    Load {
        address: Address,
        is_transposed: bool,
    },
    /// The sources are the words of A, B and C in turn, and `depth` is the columns of A.
    Product {
        sources: Vec<Operand>,
        factors: Format,
        sums: Format,
        depth: usize,
    },
}

pub(super) struct Barrier {
    pub name: Operand,
    pub thread_count: Option<Operand>,
    pub waits: bool,
    pub reduction: Option<Reduction>,
}

pub(super) struct Reduction {
    pub destination: Operand,
    pub vote: Operand,
    /// From how many voted true, and how many voted.
    pub result: fn(u64, u64) -> u64,
}

#[derive(Default)]
pub(super) struct Operands {
    pub destinations: Vec<(Operand, Type)>,
    pub sources: Vec<(Operand, Type)>,
}

#[derive(Clone)]
pub(super) enum Operand {
    Register {
        index: usize,
        bits: u32,
    },
    /// 16 bits of a register.
    Half {
        index: usize,
        shift: u32,
    },
    Immediate(u64),
    Special(fn(&Position) -> u64),
    /// The local address of a byte of the current frame.
    InFrame(u64),
    /// Parts of `bits` each, lowest first.
    Packed {
        parts: Vec<Operand>,
        bits: u32,
    },
    Negated(Box<Operand>, Type),
    Inverted(Box<Operand>),
    Sum(Box<[Operand; 2]>),
    Memory(Box<Address>, Type),
    Discard,
}

#[derive(Clone)]
pub(super) struct Address {
    pub space: Space,
    pub value: Operand,
}

/// What special registers tell. Launches have one dimension.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub thread: u64,
    pub threads: u64,
    /// The block's threads along x.
    pub width: u64,
    pub block: u64,
    pub blocks: u64,
    pub dynamic_shared_bytes: u64,
}

impl Position {
    pub(super) fn lane(&self) -> u64 {
        self.thread % WARP_SIZE as u64
    }
}
