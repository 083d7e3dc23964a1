//! Code addresses: where an instruction sends control, and what is there.

use crate::checks::plural;
use crate::ide::markdown::code;
use crate::ide::{ItemInFile, lines};
use crate::ir::{self, Operator, Transfer};
use crate::isa::sass::{Flow, Opcode};
use crate::model::sass::Listing;
use crate::model::{self, Db, Item, demangle};

/// The instructions that one jumps to or calls, or the place where it says that threads meet again.
pub(super) fn targets(item: ItemInFile, index: usize) -> Vec<usize> {
    targets_in(item.listing(), item.lifted(), index)
}

fn targets_in(listing: &Listing, function: &ir::Function, index: usize) -> Vec<usize> {
    let (listed, operations) = (&listing.instructions[index], function.operations_of(index));
    let only_names_a_place = matches!(listed.flow, Flow::Push(_))
        || listed.opcode == Some(Opcode::BSSY)
        || matches!(operations[0].operator, Operator::Meet);
    if only_names_a_place {
        return Vec::from_iter(listing.named_target(index));
    }
    // After a call, a further jump only says where the callee returns to.
    let transfer = operations.iter().find(|operation| operation.operator.transfer().is_some());
    transfer.map(|operation| function.labels(operation).collect()).unwrap_or_default()
}

/// Each target with an instruction that names it, in order.
#[salsa::tracked(returns(deref), lru = 8)]
fn jumps_by_target(db: &dyn Db, item: Item) -> Vec<(usize, usize)> {
    let (listing, function) = (model::listing(db, item), ir::function_at(db, item, 0));
    let jumps = (0..listing.instructions.len())
        .flat_map(|from| targets_in(listing, function, from).into_iter().map(move |to| (to, from)));
    let mut jumps: Vec<_> = jumps.collect();
    jumps.sort_unstable();
    jumps
}

/// The instructions that have `target` among their [`targets`], in order.
pub(super) fn jumps_to(item: ItemInFile<'_>, target: usize) -> impl Iterator<Item = usize> {
    let jumps = jumps_by_target(item.db, item.id());
    let from = &jumps[jumps.partition_point(|jump| jump.0 < target)..];
    from.iter().take_while(move |jump| jump.0 == target).map(|jump| jump.1)
}

/// The symbol of the callee that starts at an instruction.
pub(super) fn callee_at(listing: &Listing, index: usize) -> Option<&str> {
    listing
        .callee_of(index)
        .filter(|callee| callee.first_instruction == index)
        .map(|callee| callee.name())
}

/// Markdown for each target, and for the shape of control flow that a branch makes.
pub(super) fn explain(item: ItemInFile, index: usize) -> Vec<String> {
    const MOST_TARGETS: usize = 8;
    let (listing, targets) = (item.listing(), targets(item, index));
    let describe = |&target: &usize| {
        let listed = &listing.instructions[target];
        let what = callee_at(listing, target)
            .map_or_else(|| listed.syntax.code(item.text()), demangle::signature);
        let source = lines::source_of_instruction(item, listing, target)
            .map(|source| format!(", from {}", code(&source.to_string())));
        format!("At {:#x} is {}{}", listed.address, code(&what), source.unwrap_or_default())
    };
    targets
        .iter()
        .take(MOST_TARGETS)
        .map(describe)
        .chain(explain_shape(item, index, &targets))
        .collect()
}

/// Says which loop a branch repeats, or else where its ways join.
fn explain_shape(item: ItemInFile, index: usize, targets: &[usize]) -> Option<String> {
    let mut operations = item.lifted().operations_of(index).iter();
    operations
        .find_map(|operation| operation.operator.transfer())
        .filter(|&transfer| transfer == Transfer::Jump)?;
    let structure = ir::structure(item.db, item.id(), 0);
    let (graph, block) = (&structure.graph, structure.graph.block_of(index));
    let around: Vec<_> = structure.loops.as_ref()?.around(block).collect();
    if let Some(position) =
        around.iter().position(|found| targets.contains(&graph.steps(found.header).start))
    {
        let outer = around.get(position + 1).map(|outer| format!(", inside one of {}", outer.size));
        return Some(format!(
            "It repeats a loop of {}{}",
            plural(around[position].size, "instruction"),
            outer.unwrap_or_default()
        ));
    }
    graph.successors(block).nth(1)?;
    // The block itself may have no post-dominator, since a guarded exit does not end it.
    let join = structure.post_dominators.as_ref()?.nearest_common(graph.successors(block))?;
    Some(format!(
        "Its ways join at {:#x}",
        item.listing().instructions[graph.steps(join).start].address
    ))
}
