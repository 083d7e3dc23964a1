//! Where `SYNC`, `BRK` and `CONT` go. Before Volta they name no address: an earlier instruction pushed it.

use std::collections::BTreeMap;

use super::listing::Listing;
use crate::isa::sass::{Flow, Pushed};

/// Real code nests a few levels deep; the bound keeps a hostile listing linear.
const DEEPEST_SEARCH: usize = 256;

struct Frame {
    kind: Pushed,
    target: usize,
    below: Option<usize>,
}

/// For each instruction that pops an address, the index of the instruction there.
/// Compilers keep the stack the same on every path to an instruction, so one path settles it.
pub(super) fn popped_targets(listing: &Listing) -> Vec<Option<usize>> {
    let count = listing.instructions.len();
    let mut popped = vec![None; count];
    let mut is_seen = vec![false; count];
    let mut frames: Vec<Frame> = Vec::new();
    let mut pending: Vec<(usize, Option<usize>)> = Vec::new();
    // The stack at each jump whose targets are unknown.
    let mut blind_jumps: BTreeMap<usize, usize> = BTreeMap::new();
    let mut starts = 0..count;
    // What no path reaches is a case of the nearest such jump whose region holds it, or else a callee.
    while let Some((index, mut top)) = pending.pop().or_else(|| {
        let start = starts.find(|&start| !is_seen[start])?;
        let mut tops = blind_jumps.range(..start).rev().take(DEEPEST_SEARCH).map(|(_, &top)| top);
        Some((start, tops.find(|&top| start < frames[top].target)))
    }) {
        if is_seen.get_mut(index).is_none_or(|is_seen| std::mem::replace(is_seen, true)) {
            continue;
        }
        let listed = &listing.instructions[index];
        let flow = listed.flow;
        match (flow, listing.stated_targets(index).next()) {
            (Flow::IndirectJump, None) => blind_jumps.extend(top.map(|top| (index, top))),
            (Flow::Jump | Flow::IndirectJump, _) | (Flow::Push(Pushed::Return), _) => {
                pending.extend(listing.stated_targets(index).map(|target| (target, top)));
            }
            (Flow::Push(kind), Some(target)) => {
                frames.push(Frame { kind, target, below: top });
                top = Some(frames.len() - 1);
            }
            (Flow::Pop(kind), _) => {
                let mut stack =
                    std::iter::successors(top, |&frame| frames[frame].below).take(DEEPEST_SEARCH);
                if let Some(found) = stack.find(|&frame| frames[frame].kind == kind) {
                    let Frame { target, below, .. } = frames[found];
                    popped[index] = Some(target);
                    pending
                        .push((target, if kind == Pushed::Continue { Some(found) } else { below }));
                }
            }
            _ => {}
        }
        if listed.is_conditional() || matches!(flow, Flow::Next | Flow::Call | Flow::Push(_)) {
            pending.push((index + 1, top));
        }
    }
    popped
}
