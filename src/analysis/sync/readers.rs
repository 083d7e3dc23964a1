//! What reads an operation's result: a test may be ignored, and a loaded value dropped.

use rustc_hash::FxHashSet;

use super::fault::{Fault, Finding};
use super::script::Script;
use crate::ir::{Computation, Operator, Register};
use crate::isa::ptx::Duty;
use crate::model::Instructions;
use crate::model::ptx::{Origin, RegisterId};

/// A search for a result's reader takes it as read after this many operations.
const LONGEST_SEARCH: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Readers {
    None,
    OnlySelections,
    Others,
}

/// Whether nothing but selections reads one of a step's results.
pub(super) fn may_be_dropped(script: &Script, step: usize) -> bool {
    readers_of_results(script, step).contains(&Readers::OnlySelections)
}

/// The words of a vector load that nothing reads, with a bit for each. Compilers widen loads.
pub(super) fn unread_words(script: &Script, step: usize) -> u32 {
    let Operator::Load(access) = script.operation(step).operator else { return 0 };
    let readers = if access.bytes() > 4 { readers_of_results(script, step) } else { Vec::new() };
    let is_word_each = readers.len() as u32 * 4 == access.bytes();
    match is_word_each && readers.iter().any(|&it| it != Readers::None) {
        true => readers.iter().rfold(0, |set, &it| set << 1 | u32::from(it == Readers::None)),
        false => 0,
    }
}

/// Whether a load's value only prepares an atomic operation, before the next duty.
pub(super) fn is_peek(script: &Script, load: usize) -> bool {
    let function = script.function;
    let (mut carriers, mut decides) = (FxHashSet::default(), false);
    let stretch = (load..script.cues.len()).take_while(|&it| script.cues[it].duty.is_none());
    for step in stretch.take(LONGEST_SEARCH) {
        let (operation, mut carries) = (script.operation(step), step == load);
        function.visit_reads(operation, |it| {
            carries |= it.id().is_some_and(|id| carriers.contains(&id))
        });
        match operation.operator {
            Operator::Atomic(..) | Operator::Reduce(..) if step != load => {
                return carries || decides;
            }
            Operator::Store(_) if carries => return false,
            _ => decides |= carries && operation.operator.transfer().is_some(),
        }
        function.visit_writes(operation, |register, _| match register.id() {
            Some(id) if carries => _ = carriers.insert(id),
            Some(id) => _ = carriers.remove(&id),
            None => {}
        });
    }
    false
}

fn readers_of_results(script: &Script, step: usize) -> Vec<Readers> {
    let mut readers = Vec::new();
    script.function.visit_writes(script.operation(step), |register, _| {
        readers.push(readers_after(script, step, register));
    });
    readers
}

pub(super) fn ignored_tests(script: &Script) -> Vec<Finding> {
    let is_ignored = |&step: &usize| {
        let operation = script.operation(step);
        let result = script.function.operands(operation).first().and_then(|it| it.values().next());
        result.and_then(|it| it.registers().next()).is_some_and(|register| {
            // Machine code may test only to have the mbarrier fetched.
            let Instructions::Ptx(body) = script.instructions else { return false };
            body[body[RegisterId(register.index())].symbol].origin == Origin::Body
                && readers_after(script, step, register) == Readers::None
        })
    };
    let ignored = script.steps_with(Duty::Test).filter(is_ignored);
    ignored.map(|step| Finding::new(step, None, Fault::IgnoredTest)).collect()
}

fn readers_after(script: &Script, step: usize, register: Register) -> Readers {
    let (function, graph) = (script.function, &script.structure.graph);
    let first = script.operation(step).instruction as usize;
    let (mut pending, mut seen) = (vec![(graph.block_of(first), first + 1)], FxHashSet::default());
    let (mut budget, mut readers) = (LONGEST_SEARCH, Readers::None);
    'ways: while let Some((block, start)) = pending.pop() {
        for operation in (start..graph.steps(block).end).flat_map(|it| function.operations_of(it)) {
            let (mut is_read, mut is_replaced) = (false, false);
            function.visit_reads(operation, |it| is_read |= it == register);
            function.visit_writes(operation, |it, _| is_replaced |= it == register);
            let selects = matches!(operation.operator, Operator::Compute(Computation::Select, _));
            if budget == 0 || (is_read && !selects) {
                return Readers::Others;
            }
            if is_read {
                readers = Readers::OnlySelections;
            }
            budget -= 1;
            if is_replaced && operation.guard.is_none() {
                continue 'ways;
            }
        }
        let next = graph.successors(block).filter(|&it| seen.insert(it));
        pending.extend(next.map(|it| (it, graph.steps(it).start)));
    }
    readers
}
