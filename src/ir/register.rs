//! Registers, as numbers in files.

use ptxls_syntax::sass::{self, RegisterClass};

use super::flow::RegisterId;

/// A family of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    /// The carry of Fermi to Pascal. It and the next four make up their condition code.
    Carry,
    SecondCarry,
    Zero,
    Sign,
    Overflow,
    /// What the last `BAR.RED` computed.
    BarrierResult,
    /// `Rpc`, as two words.
    ReturnAddress,
    /// Tesla's `R124`, which reads as zero.
    AlwaysZero,
    /// Tesla's `o[0x7f]`, which takes unwanted results.
    Discard,
    /// Tesla's `A0` and up.
    Address,
    /// Tesla's `C0` and up.
    Flags,
    Predicate,
    UniformPredicate,
    /// The convergence barriers, `B0` and up.
    Barrier,
    /// A temporary holds a step of one instruction's work, and never outlives that instruction.
    Temporary,
    WideTemporary,
    PredicateTemporary,
    Uniform,
    General,
    /// The registers of a PTX function, numbered as its body numbers them.
    Virtual,
}

/// How many registers of each of the machine's files data flow follows, in the order of [`File`].
const CAPACITIES: [(File, u32); File::Virtual as usize] = [
    (File::Carry, 1),
    (File::SecondCarry, 1),
    (File::Zero, 1),
    (File::Sign, 1),
    (File::Overflow, 1),
    (File::BarrierResult, 1),
    (File::ReturnAddress, 2),
    (File::AlwaysZero, 0),
    (File::Discard, 0),
    (File::Address, 8),
    (File::Flags, 8),
    (File::Predicate, 8),
    (File::UniformPredicate, 8),
    (File::Barrier, 16),
    (File::Temporary, 16),
    (File::WideTemporary, 8),
    (File::PredicateTemporary, 8),
    (File::Uniform, 256),
    (File::General, 256),
];

/// The first number of each file, and then the first that is free.
const FIRST_IDS: [RegisterId; CAPACITIES.len() + 1] = {
    let (mut firsts, mut position) = ([0; CAPACITIES.len() + 1], 0);
    while position < CAPACITIES.len() {
        assert!(CAPACITIES[position].0 as usize == position);
        firsts[position + 1] = firsts[position] + CAPACITIES[position].1;
        position += 1;
    }
    firsts
};

/// It is packed so that a pair of registers fits a small [`Value`](super::Value).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(Rust, packed)]
pub struct Register {
    pub file: File,
    index: u32,
}

impl Register {
    /// From Fermi on, the calling convention keeps the stack pointer here.
    pub const STACK_POINTER: Register = Register::new(File::General, 1);
    /// Data flow's numbers from here on belong to no register of the machine.
    pub const FIRST_FREE_ID: RegisterId = FIRST_IDS[CAPACITIES.len()];

    pub const fn new(file: File, index: u32) -> Register {
        Register { file, index }
    }

    /// The result is `None` for `RZ` and `PT`, which are constants.
    pub fn of(named: sass::Register) -> Option<Register> {
        let file = match named.class {
            RegisterClass::General => File::General,
            RegisterClass::Uniform => File::Uniform,
            RegisterClass::Predicate => File::Predicate,
            RegisterClass::UniformPredicate => File::UniformPredicate,
            RegisterClass::Barrier => File::Barrier,
            RegisterClass::Address => File::Address,
            RegisterClass::Flags => File::Flags,
        };
        Some(Register::new(file, named.index?.into()))
    }

    pub fn index(self) -> u32 {
        self.index
    }

    /// The register that lies `distance` places after this one.
    pub fn plus(self, distance: u32) -> Register {
        Register::new(self.file, self.index + distance)
    }

    /// Its number in data flow, or `None` for a register that no chip has or that holds nothing.
    pub fn id(self) -> Option<RegisterId> {
        match CAPACITIES.get(self.file as usize) {
            Some(&(_, capacity)) => {
                (self.index < capacity).then(|| FIRST_IDS[self.file as usize] + self.index)
            }
            None => Some(self.index),
        }
    }

    pub fn is_temporary(self) -> bool {
        matches!(self.file, File::Temporary | File::WideTemporary | File::PredicateTemporary)
    }
}

impl File {
    /// The machine's files, in the order in which a translation declares them.
    pub const DECLARED: [File; 15] = {
        use File::*;
        [
            General,
            Uniform,
            Predicate,
            UniformPredicate,
            Barrier,
            Temporary,
            WideTemporary,
            PredicateTemporary,
            Carry,
            SecondCarry,
            Zero,
            Sign,
            Overflow,
            BarrierResult,
            ReturnAddress,
        ]
    };

    pub fn holds_predicates(self) -> bool {
        use File::*;
        matches!(
            self,
            Predicate
                | UniformPredicate
                | PredicateTemporary
                | Flags
                | Carry
                | SecondCarry
                | Zero
                | Sign
                | Overflow
        )
    }

    /// The numbers that data flow gives to one of the machine's files.
    pub fn ids(self) -> std::ops::Range<RegisterId> {
        FIRST_IDS[self as usize]..FIRST_IDS[self as usize + 1]
    }
}
