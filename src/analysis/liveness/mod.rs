//! How many registers a function needs at each instruction.

mod ptx;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::ops::Range;

use crate::ir::flow::{self, Accesses, Graph};
use crate::ir::{self, Clobbers, File, Function, Register};
use crate::isa::sass::Flow;
use crate::model::sass::Listing;
use crate::model::{self, Db, Instructions, Item};

/// The most registers that are live at once. Of two equal peaks, the earlier is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Peak {
    pub registers: u32,
    instruction: Reverse<usize>,
}

impl Peak {
    pub fn among(live: &[u32], instructions: Range<usize>) -> Option<Peak> {
        instructions.map(|index| Peak { registers: live[index], instruction: Reverse(index) }).max()
    }

    pub fn instruction(self) -> usize {
        self.instruction.0
    }
}

/// For each instruction, the live registers of SASS, or the 32-bit words that those of PTX fill.
/// The result is `None` for PTX that is too large to follow.
pub fn count_live(
    instructions: Instructions,
    function: &Function,
    graph: &Graph,
) -> Option<Vec<u32>> {
    match instructions {
        Instructions::Sass(listing) => Some(count_in_listing(listing, function, graph)),
        Instructions::Ptx(body) => ptx::live_words(body, function, graph),
    }
}

/// For each instruction, how many general registers are live, as `nvdisasm -plr` counts them.
#[salsa::tracked(returns(deref), lru = 8)]
pub fn live_registers(db: &dyn Db, item: Item) -> Vec<u32> {
    let (listing, function) = (model::listing(db, item), ir::function_at(db, item, 0));
    count_in_listing(listing, function, &ir::structure(db, item, 0).graph)
}

fn count_in_listing(listing: &Listing, function: &Function, graph: &Graph) -> Vec<u32> {
    let clobbers = Clobbers::new(function);
    let has_caller = !listing.is_kernel && !listing.is_tesla();
    let preserved = if has_caller { ir::preserved_registers(function) } else { Vec::new() };
    let stack_pointer = Register::STACK_POINTER.id().filter(|_| !listing.is_tesla());
    // Two instructions that issue together count as one.
    let partner = |index: usize| {
        Some(index + 1).filter(|&next| {
            listing.instructions[index].syntax.opens_pair && next < listing.instructions.len()
        })
    };

    let mut accesses = Accesses::default();
    for (index, listed) in listing.instructions.iter().enumerate() {
        for member in std::iter::once(index).chain(partner(index)) {
            let is_conditional = listing.instructions[member].is_conditional();
            for mention in function.mentions(member) {
                mention.ids().for_each(|id| {
                    if mention.is_written {
                        accesses.write(id, is_conditional)
                    } else {
                        accesses.read(id)
                    }
                });
            }
        }
        let clobbered =
            function.operations_of(index).iter().flat_map(|operation| clobbers.of(operation));
        clobbered.for_each(|&id| accesses.write(id, true));
        // The calling convention keeps these to the end.
        if matches!(listed.flow, Flow::Exit | Flow::Return | Flow::Jump) {
            stack_pointer.into_iter().for_each(|id| accesses.read(id));
        }
        if listed.flow == Flow::Return {
            preserved.iter().for_each(|&id| accesses.read(id));
        }
        accesses.end_step();
    }
    let mut counts = flow::live_registers(graph, &accesses, |id| File::General.ids().contains(&id));
    for index in 0..counts.len() {
        if let Some(next) = partner(index) {
            counts[next] = counts[index];
        }
    }
    counts
}
