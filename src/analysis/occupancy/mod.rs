//! Occupancy: how many of a kernel's blocks one multiprocessor (SM) runs at a time.
//!
//! `tests.rs` compares the arithmetic with CUDA's own calculator.

#[cfg(test)]
mod tests;

use std::fmt;

use ptxls_syntax::sass::OperandKind;
use serde::Serialize;

use crate::isa::sass::Opcode;
use crate::isa::{Residency, Target, WARP_SIZE};
use crate::model::elf::Elf;
use crate::model::launch::{Block, DynamicUse, Launch};
use crate::model::sass::Listing;

const MOST_BARRIERS: u64 = 16;
/// A thread gets its registers in groups of this many.
const REGISTER_GROUP: u64 = 8;
/// A launch is checked as if its warps filled this many schedulers evenly, even on a chip with fewer.
const CHECKED_SCHEDULERS: u64 = 4;
/// ptxas gives a thread no fewer, whatever it is asked.
const FEWEST_REGISTERS: u64 = 24;

/// What one block takes.
#[derive(Clone, Copy, Debug)]
struct Demand {
    threads: u64,
    /// For each thread.
    registers: u64,
    /// Static and dynamic, in bytes, without what the system reserves.
    shared: u64,
    barriers: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Resource {
    Warps,
    Registers,
    SharedMemory,
    Blocks,
    Barriers,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Occupancy {
    /// It is 0 for a kernel that cannot be launched.
    pub blocks: u64,
    pub warps: u64,
    /// The warps that an SM can hold.
    pub most_warps: u64,
    /// Each resource that allows no more blocks than that.
    pub limited_by: Vec<Resource>,
    pub next_step: Option<Step>,
    /// The size of the block that was counted.
    pub threads: u64,
    pub is_block_assumed: bool,
    /// Whether there is, or may be, dynamic shared memory of unknown size. It is counted as none.
    pub lacks_dynamic_shared: bool,
}

/// The least saving that fits more blocks. Each figure is the most that a block may then take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Step {
    pub blocks: u64,
    pub registers: Option<u64>,
    pub shared: Option<u64>,
    pub barriers: Option<u64>,
}

/// Why a kernel has no figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    NotAKernel,
    NotCompiled,
    Resources,
    Target(Target),
}

impl Occupancy {
    pub fn of(listing: &Listing, elf: &Elf, launch: &Launch) -> Result<Occupancy, Unknown> {
        if !listing.is_kernel {
            return Err(Unknown::NotAKernel);
        }
        let resources = listing.registers.zip(listing.static_shared_bytes());
        let (registers, static_shared) =
            resources.filter(|_| !listing.is_target_inferred).ok_or(Unknown::Resources)?;
        let chip = listing.target.architecture().and_then(|row| row.residency);
        let chip = chip.ok_or(Unknown::Target(listing.target))?;
        let info = listing.name.as_ref().and_then(|name| elf.functions.get(name));
        let dynamic_shared = launch.dynamic_shared.map_or(0, |(bytes, _)| bytes);
        let demand = Demand {
            threads: launch.block.counted_threads().into(),
            registers,
            shared: static_shared.saturating_add(dynamic_shared.into()),
            barriers: info.and_then(|info| info.barriers).unwrap_or_else(|| barriers_in(listing)),
        };
        Ok(Occupancy {
            is_block_assumed: !matches!(launch.block, Block::Known(..)),
            lacks_dynamic_shared: launch.dynamic_shared.is_none()
                && launch.dynamic_use != DynamicUse::Unused,
            ..Occupancy::of_demand(&chip, demand)
        })
    }

    fn of_demand(chip: &Residency, demand: Demand) -> Occupancy {
        let blocks = demand.blocks(chip);
        let is_limit = |&resource: &Resource| demand.blocks_by(resource, chip) == blocks;
        Occupancy {
            blocks,
            warps: blocks * demand.warps(),
            most_warps: chip.threads / u64::from(WARP_SIZE),
            limited_by: Resource::ALL.into_iter().filter(is_limit).collect(),
            next_step: demand.next_step(chip, blocks),
            threads: demand.threads,
            is_block_assumed: false,
            lacks_dynamic_shared: false,
        }
    }

    pub fn percentage(&self) -> u64 {
        (200 * self.warps / self.most_warps).div_ceil(2)
    }

    /// Such as `registers and shared memory`.
    pub fn describe_limits(&self) -> String {
        self.limited_by.iter().map(|resource| resource.name()).collect::<Vec<_>>().join(" and ")
    }
}

/// A block takes every barrier up to the highest that it names, and all if a register names one.
fn barriers_in(listing: &Listing) -> u64 {
    let barriers = listing.instructions.iter().filter(|listed| listed.opcode == Some(Opcode::BAR));
    let count = barriers.map(|listed| match listed.syntax.operands.first().map(|it| &it.kind) {
        Some(&OperandKind::Hex(number)) => (number as u64).saturating_add(1),
        _ => MOST_BARRIERS,
    });
    count.max().unwrap_or(0).min(MOST_BARRIERS)
}

impl Demand {
    fn warps(self) -> u64 {
        self.threads.div_ceil(WARP_SIZE.into())
    }

    fn blocks(self, chip: &Residency) -> u64 {
        Resource::ALL.into_iter().fold(u64::MAX, |least, own| least.min(self.blocks_by(own, chip)))
    }

    /// The blocks that would fit if only this resource were scarce.
    fn blocks_by(self, resource: Resource, chip: &Residency) -> u64 {
        let share = |all: u64, each: u64| all.checked_div(each).unwrap_or(u64::MAX);
        match resource {
            Resource::Warps => chip.threads / u64::from(WARP_SIZE) / self.warps(),
            Resource::Blocks => chip.blocks,
            Resource::Barriers => chip.barriers.map_or(u64::MAX, |all| share(all, self.barriers)),
            Resource::SharedMemory if self.shared > chip.block_shared => 0,
            Resource::SharedMemory => {
                let taken = self.shared + chip.reserved_shared;
                share(chip.shared, taken.next_multiple_of(chip.shared_unit))
            }
            Resource::Registers if self.registers > chip.thread_registers => 0,
            Resource::Registers => {
                let each = self.registers.next_multiple_of(REGISTER_GROUP) * u64::from(WARP_SIZE);
                if each * self.warps().next_multiple_of(CHECKED_SCHEDULERS) > chip.block_registers {
                    return 0;
                }
                // A warp takes all its registers from one scheduler.
                let warps = (chip.registers / chip.schedulers).checked_div(each);
                warps.map_or(u64::MAX, |warps| warps * chip.schedulers / self.warps())
            }
        }
    }

    fn next_step(self, chip: &Residency, blocks: u64) -> Option<Step> {
        let mut smaller = self;
        let mut reduce = |resource, least, part: fn(&mut Demand) -> &mut u64| {
            let fits = |amount| {
                let mut trial = self;
                *part(&mut trial) = amount;
                trial.blocks_by(resource, chip) > blocks
            };
            let present = *part(&mut smaller);
            let amount = largest_below(present, fits).filter(|&amount| amount >= least)?;
            *part(&mut smaller) = amount;
            Some(amount)
        };
        let registers = reduce(Resource::Registers, FEWEST_REGISTERS, |it| &mut it.registers);
        let shared = reduce(Resource::SharedMemory, 0, |it| &mut it.shared);
        let barriers = reduce(Resource::Barriers, 1, |it| &mut it.barriers);
        let step = Step { blocks: smaller.blocks(chip), registers, shared, barriers };
        (step.blocks > blocks).then_some(step)
    }
}

/// The largest amount that fits, where `present` does not. Whatever is less than a fit fits too.
fn largest_below(present: u64, fits: impl Fn(u64) -> bool) -> Option<u64> {
    if fits(present) || !fits(0) {
        return None;
    }
    let (mut fitting, mut too_much) = (0, present);
    while too_much - fitting > 1 {
        let middle = fitting.midpoint(too_much);
        *(if fits(middle) { &mut fitting } else { &mut too_much }) = middle;
    }
    Some(fitting)
}

impl Resource {
    const ALL: [Resource; 5] = [
        Resource::Warps,
        Resource::Registers,
        Resource::SharedMemory,
        Resource::Blocks,
        Resource::Barriers,
    ];

    fn name(self) -> &'static str {
        match self {
            Resource::Warps => "warp slots",
            Resource::Registers => "registers",
            Resource::SharedMemory => "shared memory",
            Resource::Blocks => "block slots",
            Resource::Barriers => "barriers",
        }
    }
}

impl fmt::Display for Occupancy {
    /// Such as `2 blocks per SM (25%), limited by registers; 168 registers would give 3`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.blocks {
            0 => write!(f, "no block fits an SM")?,
            1 => write!(f, "1 block per SM ({}%)", self.percentage())?,
            blocks => write!(f, "{blocks} blocks per SM ({}%)", self.percentage())?,
        }
        let conditions = [
            self.is_block_assumed.then(|| format!("{} threads", self.threads)),
            self.lacks_dynamic_shared.then(|| "no dynamic shared memory".to_owned()),
        ];
        let conditions: Vec<String> = conditions.into_iter().flatten().collect();
        if !conditions.is_empty() {
            write!(f, " assuming {}", conditions.join(" and "))?;
        }
        if self.warps < self.most_warps {
            write!(f, ", limited by {}", self.describe_limits())?;
        }
        self.next_step.map_or(Ok(()), |step| write!(f, "; {step}"))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let amounts = [
            self.registers.map(|count| format!("{count} registers")),
            self.shared.map(|bytes| format!("{bytes} bytes of shared memory")),
            self.barriers.map(|n| format!("{n} barrier{}", if n == 1 { "" } else { "s" })),
        ];
        let amounts: Vec<String> = amounts.into_iter().flatten().collect();
        write!(f, "{} would give {}", amounts.join(" and "), self.blocks)
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Unknown::NotAKernel => write!(f, "this function is not a kernel"),
            Unknown::NotCompiled => write!(f, "only compiled code has a register count"),
            Unknown::Resources => write!(
                f,
                "the registers and shared memory are not stated; dump with `cuobjdump -sass -elf`"
            ),
            Unknown::Target(target) => write!(f, "the limits of {target} are not known"),
        }
    }
}
