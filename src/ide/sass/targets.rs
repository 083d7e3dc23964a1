//! Code addresses: where an instruction sends control, and what is there.

use crate::ide::markdown::code;
use crate::ide::{Part, lines};
use crate::isa::sass::Flow;
use crate::model::demangle;
use crate::model::sass::Listing;

/// Also the place where it says that threads meet again. `popped` is the listing's `popped_targets`.
pub(super) fn targets(listing: &Listing, popped: &[Option<usize>], index: usize) -> Vec<usize> {
    let step = listing.step(index);
    let syntax = &listing.instructions[index].syntax;
    match step.flow {
        Flow::Pop(_) => popped.get(index).copied().flatten().into_iter().collect(),
        Flow::Next if matches!(syntax.opcode(), "SSY" | "BSSY") => {
            listing.named_target(index).into_iter().collect()
        }
        _ => step.targets.to_vec(),
    }
}

/// The symbol of the callee that starts at an instruction.
pub(super) fn callee_at<'a>(listing: &'a Listing, index: usize) -> Option<&'a str> {
    listing
        .callee_of(index)
        .filter(|callee| callee.first_instruction == index)
        .map(|callee| callee.name())
}

/// Markdown for each target.
pub(super) fn explain(part: Part, listing: &Listing, index: usize) -> Vec<String> {
    const MOST_TARGETS: usize = 8;
    let popped = if matches!(listing.flow(index), Flow::Pop(_)) {
        listing.popped_targets()
    } else {
        Vec::new()
    };
    let describe = |target: usize| {
        let listed = &listing.instructions[target];
        let what =
            callee_at(listing, target).map_or_else(|| listed.syntax.code(), demangle::signature);
        let source = lines::source_of_instruction(part, listing, target)
            .map(|source| format!(", from {}", code(&source.to_string())));
        format!("At {:#x} is {}{}", listed.address, code(&what), source.unwrap_or_default())
    };
    targets(listing, &popped, index).into_iter().take(MOST_TARGETS).map(describe).collect()
}
