//! Which instructions a stalled warp was waiting for.

use super::scoreboard::barrier_setters;
use crate::ir;
use crate::isa::sass::Opcode;
use crate::isa::{Awaited, InstructionKind as Kind};
use crate::model::{self, Db, Instructions, Item};

/// The instructions of a SASS function that a stall at `waiter` can be waiting for, in order.
pub fn awaited_instructions(
    db: &dyn Db,
    item: Item,
    waiter: usize,
    awaited: Awaited,
) -> Vec<usize> {
    let listing = model::listing(db, item);
    let kind = |index| Instructions::Sass(listing).kind(index);
    let is_long = |index: usize| {
        matches!(
            kind(index),
            Kind::Global | Kind::Local | Kind::Generic | Kind::Texture | Kind::Async
        ) || listing.instructions[index].opcode == Some(Opcode::LDGDEPBAR)
    };
    let has_varying_latency = |&index: &usize| {
        !matches!(
            kind(index),
            Kind::Integer | Kind::Float | Kind::Move | Kind::Tensor | Kind::Control
        ) || matches!(listing.instructions[index].opcode, Some(Opcode::S2R | Opcode::S2UR))
    };
    let mut found = match awaited {
        Awaited::Previous(wanted) => {
            let mut previous = previous_instructions(db, item, waiter);
            previous.retain(|&index| wanted.is_none_or(|wanted| kind(index) == wanted));
            return previous;
        }
        _ if listing.instructions[waiter].scheduling.is_some() => {
            barrier_setters(db, item, waiter).into_iter().flat_map(|(_, setters)| setters).collect()
        }
        // Without the scheduling bits, a wait shows only as the use of a result.
        _ => Vec::from_iter(
            writers_of_sources(db, item, waiter).into_iter().filter(has_varying_latency),
        ),
    };
    found.retain(|&index| is_long(index) == (awaited == Awaited::LongScoreboard));
    found.sort_unstable();
    found.dedup();
    found
}

fn previous_instructions(db: &dyn Db, item: Item, index: usize) -> Vec<usize> {
    let graph = &ir::structure(db, item, 0).graph;
    let block = graph.block_of(index);
    if index > graph.steps(block).start {
        return vec![index - 1];
    }
    let previous = graph.predecessors(block).filter(|&previous| graph.is_reachable(previous));
    previous.map(|previous| graph.steps(previous).end - 1).collect()
}

fn writers_of_sources(db: &dyn Db, item: Item, index: usize) -> Vec<usize> {
    let (function, Some(ssa)) = (ir::function_at(db, item, 0), ir::ssa(db, item, 0)) else {
        return Vec::new();
    };
    let sources = function.mentions(index).iter().filter(|mention| !mention.is_written);
    sources
        .flat_map(|it| it.ids())
        .flat_map(|id| function.writes_reaching(ssa, index, id))
        .collect()
}
