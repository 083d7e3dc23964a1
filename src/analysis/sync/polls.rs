//! Tells a loop that waits for an mbarrier from one that only tries a few times.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::script::Script;
use crate::ir::Transfer;
use crate::isa::ptx::Duty;

/// A loop of more operations does other work, and is not searched.
const LONGEST_WAIT: usize = 256;

/// Whether anything but the results of tests can end the loop round a test.
pub(super) fn may_give_up(script: &Script, test: usize) -> bool {
    let (function, graph, start) =
        (script.function, &script.structure.graph, script.block_of(test));
    let Some(loops) = &script.structure.loops else { return true };
    let Some(header) = loops.around(start).next().map(|it| it.header) else { return true };
    let is_inside = |block: usize| loops.around(block).any(|it| it.header == header);
    let (mut pending, mut seen) = (VecDeque::from([start]), FxHashSet::from_iter([start]));
    // The registers that hold nothing but what tests have given.
    let (mut answers, mut count) = (FxHashSet::default(), 0);
    while let Some(block) = pending.pop_front() {
        let is_way_out = graph.successors(block).any(|it| !is_inside(it));
        for step in script.steps_in(block) {
            let (operation, mut is_answer) = (script.operation(step), true);
            function.visit_reads(operation, |it| {
                is_answer &= it.id().is_none_or(|id| answers.contains(&id))
            });
            let leaves = match operation.operator.transfer() {
                Some(Transfer::Jump) => is_way_out,
                transfer => matches!(transfer, Some(Transfer::Return | Transfer::Exit)),
            };
            count += 1;
            if (leaves && !is_answer) || count > LONGEST_WAIT {
                return true;
            }
            // What reads no register, such as the clock, may still change.
            let mut reads_any = false;
            function.visit_reads(operation, |it| reads_any |= it.id().is_some());
            let is_answer = (is_answer && reads_any) || script.cues[step].duty == Some(Duty::Test);
            function.visit_writes(operation, |register, _| match register.id() {
                Some(id) if is_answer => _ = answers.insert(id),
                Some(id) => _ = answers.remove(&id),
                None => {}
            });
        }
        pending.extend(graph.successors(block).filter(|&it| is_inside(it) && seen.insert(it)));
    }
    false
}
