//! Tells the loops that wait for another warp from those that do other work, or only try a few times.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::script::Script;
use crate::ir::{Operator, Transfer};
use crate::isa::ptx::Duty;

/// A loop of more operations does other work, and is not searched.
const LONGEST_WAIT: usize = 256;
/// A loop of at most this many operations may be a poll of a flag.
const LONGEST_POLL: usize = 48;

/// Whether a short loop with no barrier loads something from shared memory that may decide its end.
pub(super) fn polls_memory(script: &Script) -> bool {
    let (function, cues) = (script.function, &script.cues);
    let is_look = |step: usize| {
        let is_load = matches!(script.operation(step).operator, Operator::Load(_));
        is_load && cues[step].may_access_shared && cues[step].is_needed
    };
    let is_barrier = |step: usize| matches!(cues[step].duty, Some(Duty::Barrier { .. }));
    function.operations().iter().enumerate().any(|(step, operation)| {
        let bodies = function.labels(operation).map(|it| function.first_operation(it)..step);
        let mut short = bodies.filter(|body| body.len() <= LONGEST_POLL);
        short.any(|body| body.clone().any(is_look) && !{ body }.any(is_barrier))
    })
}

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
