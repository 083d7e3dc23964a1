//! One row for each GPU architecture. A target without a row is unknown, and gets no other's facts.

use super::bank0::{self, Bank0};
use super::version::Version;

const KIB: u64 = 1 << 10;

pub const WARP_SIZE: u32 = 32;

/// The most threads in a block of any target.
pub const MOST_BLOCK_THREADS: u32 = 1024;

/// The size of a constant bank, and so the limit on a module's `.const` variables.
pub const CONSTANT_BYTES: u64 = 64 * KIB;

/// The most bytes of parameters that a kernel of any target can take.
pub const LARGEST_PARAMETER_BYTES: u64 = 32764;

/// The shared memory that a kernel can declare from Fermi on, unless its target ends in `a`.
pub const STATIC_SHARED_BYTES: u64 = 48 * KIB;

#[derive(Debug)]
pub struct Architecture {
    /// The 90 of `sm_90`.
    pub number: u16,
    pub generation: Generation,
    /// The first version of PTX that has the target.
    pub since: Version,
    /// The first version that has it with the suffix `a`.
    pub specific_since: Option<Version>,
    /// The lowest architecture whose `f` features this one shares.
    pub family: Option<u16>,
    /// The number that a later version of PTX gave to the same chip.
    pub renamed_to: Option<u16>,
    /// Tesla has no driver's bank, and a target that no chip implements has none either.
    pub bank0: Option<&'static Bank0>,
    pub limits: Option<Limits>,
    /// It is given from Kepler on, where CUDA's occupancy calculator can confirm it.
    pub residency: Option<Residency>,
}

/// What one multiprocessor shares out among the blocks that it runs at a time.
#[derive(Clone, Copy, Debug)]
pub struct Residency {
    pub threads: u64,
    pub blocks: u64,
    pub registers: u64,
    /// Each scheduler has an equal part of the registers.
    pub schedulers: u64,
    /// The most registers that one block can take.
    pub block_registers: u64,
    /// The most registers that one thread can take.
    pub thread_registers: u64,
    /// In bytes, when the cache leaves it all that it can.
    pub shared: u64,
    /// The most shared memory that one block can ask for.
    pub block_shared: u64,
    /// What the system adds to each block's shared memory.
    pub reserved_shared: u64,
    /// A block's shared memory is rounded up to a multiple of this.
    pub shared_unit: u64,
    /// Before Hopper, they never limit the blocks.
    pub barriers: Option<u64>,
}

/// Architectures that share one SASS instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Generation {
    Tesla,
    Fermi,
    Kepler,
    /// Maxwell and Pascal.
    Maxwell,
    /// Volta and everything after it.
    Volta,
}

/// Sizes in bytes. The static ones are those that ptxas enforces.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most shared memory that a block can address, with its dynamic and reserved parts.
    pub shared: u64,
    /// What the system keeps at the start of shared memory, below a kernel's variables.
    pub reserved_shared: u64,
    pub(super) static_shared: u64,
    pub(super) specific_static_shared: u64,
    /// The size of a kernel's parameters before PTX 8.1.
    pub parameters: u64,
    /// The size of a kernel's parameters from PTX 8.1 on.
    pub large_parameters: u64,
}

#[rustfmt::skip]
pub static ARCHITECTURES: &[Architecture] = &[
    tesla(10, Version(1, 0)),
    tesla(11, Version(1, 0)),
    tesla(12, Version(1, 2)),
    tesla(13, Version(1, 2)),
    chip(20, Generation::Fermi, Version(2, 0), &bank0::FERMI, 48),
    chip(21, Generation::Fermi, Version(2, 0), &bank0::FERMI, 48),
    chip(30, Generation::Kepler, Version(3, 0), &bank0::KEPLER, 48).holds(2048, 16, 48),
    chip(32, Generation::Kepler, Version(4, 0), &bank0::KEPLER, 48).holds(2048, 16, 48).registers(64, 32),
    chip(35, Generation::Kepler, Version(3, 1), &bank0::KEPLER, 48).holds(2048, 16, 48),
    chip(37, Generation::Kepler, Version(4, 1), &bank0::KEPLER, 48).holds(2048, 16, 112).registers(128, 64),
    chip(50, Generation::Maxwell, Version(4, 0), &bank0::MAXWELL, 48).holds(2048, 32, 64),
    chip(52, Generation::Maxwell, Version(4, 1), &bank0::MAXWELL, 48).holds(2048, 32, 96),
    chip(53, Generation::Maxwell, Version(4, 2), &bank0::MAXWELL, 48).holds(2048, 32, 64).registers(64, 32),
    chip(60, Generation::Maxwell, Version(5, 0), &bank0::MAXWELL, 48).holds(2048, 32, 64).schedulers(2),
    chip(61, Generation::Maxwell, Version(5, 0), &bank0::MAXWELL, 48).holds(2048, 32, 96),
    chip(62, Generation::Maxwell, Version(5, 0), &bank0::MAXWELL, 48).holds(2048, 32, 64).registers(64, 32),
    chip(70, Generation::Volta, Version(5, 1), &bank0::VOLTA, 96).holds(2048, 32, 96),
    chip(72, Generation::Volta, Version(6, 1), &bank0::VOLTA, 96).holds(2048, 32, 96),
    chip(75, Generation::Volta, Version(6, 3), &bank0::VOLTA, 64).holds(1024, 16, 64),
    chip(80, Generation::Volta, Version(7, 0), &bank0::AMPERE, 164).holds(2048, 32, 164),
    without_chip(82, Generation::Volta, Version(6, 2)),
    chip(86, Generation::Volta, Version(7, 1), &bank0::AMPERE, 100).holds(1536, 16, 100),
    chip(87, Generation::Volta, Version(7, 4), &bank0::AMPERE, 164).holds(1536, 16, 164),
    chip(88, Generation::Volta, Version(9, 0), &bank0::AMPERE, 100).holds(1536, 16, 100),
    chip(89, Generation::Volta, Version(7, 8), &bank0::AMPERE, 100).holds(1536, 24, 100),
    chip(90, Generation::Volta, Version(7, 8), &bank0::HOPPER, 228).holds(2048, 32, 228).barriers(64).specific(Version(8, 0), 227),
    chip(100, Generation::Volta, Version(8, 6), &bank0::BLACKWELL, 228).holds(2048, 32, 228).barriers(64).specific(Version(8, 6), 227).family(100),
    chip(101, Generation::Volta, Version(8, 6), &bank0::BLACKWELL, 228).holds(1536, 24, 228).barriers(24).specific(Version(8, 6), 227).family(110).renamed_to(110),
    chip(103, Generation::Volta, Version(8, 8), &bank0::BLACKWELL, 228).holds(2048, 32, 228).barriers(32).specific(Version(8, 8), 227).family(100),
    chip(107, Generation::Volta, Version(9, 4), &bank0::BLACKWELL, 328).holds(1024, 16, 228).barriers(16).specific(Version(9, 4), 227).family(100),
    chip(110, Generation::Volta, Version(9, 0), &bank0::BLACKWELL, 228).holds(1536, 24, 228).barriers(24).specific(Version(9, 0), 227).family(110),
    chip(120, Generation::Volta, Version(8, 7), &bank0::BLACKWELL, 100).holds(1536, 24, 100).barriers(24).specific(Version(8, 7), 99).family(120),
    chip(121, Generation::Volta, Version(8, 8), &bank0::BLACKWELL, 100).holds(1536, 24, 100).barriers(24).specific(Version(8, 8), 99).family(120),
];

/// A target that `.target` accepts, but for which no compiler makes code.
const fn without_chip(number: u16, generation: Generation, since: Version) -> Architecture {
    Architecture {
        number,
        generation,
        since,
        specific_since: None,
        family: None,
        renamed_to: None,
        bank0: None,
        limits: None,
        residency: None,
    }
}

const fn tesla(number: u16, since: Version) -> Architecture {
    let limits = Limits {
        shared: 16 * KIB,
        reserved_shared: 0,
        static_shared: 16 * KIB,
        specific_static_shared: 16 * KIB,
        parameters: 256,
        large_parameters: 256,
    };
    Architecture { limits: Some(limits), ..without_chip(number, Generation::Tesla, since) }
}

const fn chip(
    number: u16,
    generation: Generation,
    since: Version,
    bank0: &'static Bank0,
    shared_kib: u64,
) -> Architecture {
    let limits = Limits {
        shared: shared_kib * KIB,
        reserved_shared: bank0.reserved_shared,
        static_shared: STATIC_SHARED_BYTES,
        specific_static_shared: STATIC_SHARED_BYTES,
        parameters: 4352,
        large_parameters: if matches!(generation, Generation::Volta) {
            LARGEST_PARAMETER_BYTES
        } else {
            4352
        },
    };
    Architecture {
        bank0: Some(bank0),
        limits: Some(limits),
        ..without_chip(number, generation, since)
    }
}

impl Architecture {
    /// Gives it a target with the suffix `a`, on which a kernel can declare `static_shared_kib`.
    const fn specific(mut self, since: Version, static_shared_kib: u64) -> Architecture {
        self.specific_since = Some(since);
        if let Some(limits) = &mut self.limits {
            limits.specific_static_shared = static_shared_kib * KIB;
        }
        self
    }

    const fn holds(self, threads: u64, blocks: u64, shared_kib: u64) -> Architecture {
        let (shared, reserved_shared) = (shared_kib * KIB, if self.number >= 80 { KIB } else { 0 });
        let can_opt_in = matches!(self.generation, Generation::Volta);
        let residency = Residency {
            threads,
            blocks,
            registers: 64 * KIB,
            schedulers: 4,
            block_registers: 64 * KIB,
            thread_registers: 255,
            shared,
            block_shared: if can_opt_in { shared - reserved_shared } else { STATIC_SHARED_BYTES },
            reserved_shared,
            shared_unit: if self.number >= 80 { 128 } else { 256 },
            barriers: None,
        };
        Architecture { residency: Some(residency), ..self }
    }

    /// The registers of a multiprocessor and of a block, in units of 1,024.
    const fn registers(mut self, all: u64, of_block: u64) -> Architecture {
        let residency = self.residency.as_mut().unwrap();
        (residency.registers, residency.block_registers) = (all * KIB, of_block * KIB);
        self
    }

    const fn schedulers(mut self, count: u64) -> Architecture {
        self.residency.as_mut().unwrap().schedulers = count;
        self
    }

    const fn barriers(mut self, count: u64) -> Architecture {
        self.residency.as_mut().unwrap().barriers = Some(count);
        self
    }

    const fn family(self, lowest: u16) -> Architecture {
        Architecture { family: Some(lowest), ..self }
    }

    const fn renamed_to(self, number: u16) -> Architecture {
        Architecture { renamed_to: Some(number), ..self }
    }
}

impl Generation {
    /// Tesla also has forms of half this size.
    pub fn instruction_bytes(self) -> u64 {
        if self == Generation::Volta { 16 } else { 8 }
    }

    /// The constant bank that holds a program's `__constant__` variables.
    pub fn user_bank(self) -> u8 {
        match self {
            Generation::Tesla => 0,
            Generation::Fermi => 2,
            _ => 3,
        }
    }

    /// The constant bank that each function has for itself, for the compiler's literals.
    pub fn literal_bank(self) -> u8 {
        match self {
            Generation::Tesla => 1,
            Generation::Fermi => 16,
            _ => 2,
        }
    }
}
