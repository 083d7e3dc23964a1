//! Where `SYNC`, `BRK` and `CONT` go. Before Volta they name no address: an earlier instruction pushed it.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::Flow;

/// Real code nests a few levels deep; the bound keeps a hostile listing linear.
const DEEPEST_SEARCH: usize = 256;

/// An instruction's part in the control flow.
pub struct Step {
    pub flow: Flow,
    pub is_conditional: bool,
    /// The instructions that it names, by index.
    pub targets: SmallVec<[usize; 1]>,
}

struct Entry {
    pushed_by: &'static str,
    target: usize,
    below: Option<usize>,
}

/// For each of `count` instructions that pops an address, the index of the instruction there.
/// Compilers keep the stack the same on every path to an instruction, so one path settles it.
pub fn popped_targets(count: usize, step: impl Fn(usize) -> Step) -> Vec<Option<usize>> {
    let mut popped = vec![None; count];
    let mut is_seen = vec![false; count];
    let mut entries: Vec<Entry> = Vec::new();
    let mut pending: Vec<(usize, Option<usize>)> = Vec::new();
    // The stack at each jump whose targets are unknown.
    let mut blind_jumps: BTreeMap<usize, usize> = BTreeMap::new();
    let mut starts = 0..count;
    // What no path reaches is a case of the nearest such jump whose region holds it, or else a callee.
    while let Some((index, mut top)) = pending.pop().or_else(|| {
        let start = starts.find(|&start| !is_seen[start])?;
        let mut tops = blind_jumps.range(..start).rev().take(DEEPEST_SEARCH).map(|(_, &top)| top);
        Some((start, tops.find(|&top| start < entries[top].target)))
    }) {
        if is_seen.get_mut(index).is_none_or(|is_seen| std::mem::replace(is_seen, true)) {
            continue;
        }
        let Step { flow, is_conditional, targets } = step(index);
        match (flow, targets.first()) {
            (Flow::IndirectJump, None) => blind_jumps.extend(top.map(|top| (index, top))),
            (Flow::Jump | Flow::IndirectJump, _) | (Flow::Push("PRET"), _) => {
                pending.extend(targets.iter().map(|&target| (target, top)));
            }
            (Flow::Push(pushed_by), Some(&target)) => {
                entries.push(Entry { pushed_by, target, below: top });
                top = Some(entries.len() - 1);
            }
            (Flow::Pop(pushed_by), _) => {
                let mut stack =
                    std::iter::successors(top, |&entry| entries[entry].below).take(DEEPEST_SEARCH);
                if let Some(found) = stack.find(|&entry| entries[entry].pushed_by == pushed_by) {
                    let Entry { target, below, .. } = entries[found];
                    popped[index] = Some(target);
                    pending.push((target, if pushed_by == "PCNT" { Some(found) } else { below }));
                }
            }
            _ => {}
        }
        if is_conditional || matches!(flow, Flow::Next | Flow::Call | Flow::Push(_)) {
            pending.push((index + 1, top));
        }
    }
    popped
}
