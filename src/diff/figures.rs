//! What a build takes and costs, as `ptxls stats` counts it.

use serde::Serialize;

use super::build::Build;
use crate::analysis::costs::{Cost, KernelCosts};
use crate::analysis::formulas::Formulas;
use crate::analysis::occupancy::Occupancy;
use crate::analysis::spills::{self, Spills};
use crate::isa::InstructionKind as Kind;
use crate::model::launch::Launch;
use crate::model::{self, Instructions};

#[derive(Serialize)]
pub struct Figures {
    /// Without the padding at the end.
    pub instructions: usize,
    /// Those that are allocated to each thread. Only an ELF says.
    pub registers: Option<u64>,
    /// It stands in where the allocation is unknown.
    pub highest_register: Option<u32>,
    /// In bytes.
    pub static_shared: Option<u64>,
    pub spills: Spills,
    pub occupancy: Option<Occupancy>,
    /// The accesses to shared memory that have a bank conflict, if they were counted.
    pub conflicts: Option<usize>,
    /// The accesses to global memory that take more sectors than they need, if they were counted.
    pub uncoalesced: Option<usize>,
}

impl Figures {
    /// The accesses' costs take several times as long as all the rest.
    pub fn of(build: &Build, with_costs: bool) -> Figures {
        let (listing, instructions) = (&build.listing, Instructions::Sass(&build.listing));
        let launch = Launch::of_listing(build.db, build.image, listing);
        let has_stack = (0..build.size()).any(|index| instructions.kind(index) == Kind::Local);
        let costs = with_costs.then(|| costs(build, &launch)).flatten();
        let count = |is_counted: fn(&Cost) -> bool| {
            Some(costs.as_ref()?.iter().filter(|it| is_counted(it)).count())
        };
        Figures {
            instructions: build.size(),
            registers: listing.registers,
            highest_register: listing
                .registers
                .is_none()
                .then(|| build.function().highest_general_register())
                .flatten(),
            static_shared: listing.static_shared_bytes(),
            spills: match has_stack {
                true => spills::count(instructions, build.function()),
                false => Spills { stores: 0, loads: 0, are_marked: false },
            },
            occupancy: Occupancy::of(listing, model::elf(build.db, build.image), &launch).ok(),
            conflicts: count(Cost::has_conflict),
            uncoalesced: count(|cost| cost.is_wasteful() && !cost.has_conflict()),
        }
    }
}

fn costs(build: &Build, launch: &Launch) -> Option<Vec<Cost>> {
    let (function, structure) = (build.function(), build.structure());
    let formulas = Formulas::new(function, structure, &function.ssa(&structure.graph)?)?;
    let instructions = Instructions::Sass(&build.listing);
    Some(
        KernelCosts::new(build.db, build.image, instructions, launch.block, function, &formulas)
            .costs,
    )
}
