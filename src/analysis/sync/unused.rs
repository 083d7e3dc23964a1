//! Faults that the graph alone shows: a test whose result nothing reads, and a carry that nothing sets.

use rustc_hash::FxHashSet;

use super::fault::{Fault, Finding};
use super::script::{Script, mnemonic_of};
use crate::ir::flow::Graph;
use crate::ir::{Adjustment, Function, Operation, Operator, Register};
use crate::isa::ptx::Duty;
use crate::model::Instructions;
use crate::model::ptx::{Origin, RegisterId};

/// A search for a result's reader takes it as read after this many operations.
const LONGEST_SEARCH: usize = 4096;

pub(super) fn ignored_tests(script: &Script) -> Vec<Finding> {
    let is_ignored = |&step: &usize| {
        let operation = script.operation(step);
        let result = script.function.operands(operation).first().and_then(|it| it.values().next());
        result.and_then(|it| it.registers().next()).is_some_and(|register| {
            // Machine code may test only to have the mbarrier fetched.
            let Instructions::Ptx(body) = script.instructions else { return false };
            body[body[RegisterId(register.index())].symbol].origin == Origin::Body
                && !is_read_after(script, step, register)
        })
    };
    let ignored = script.steps_with(Duty::Test).filter(is_ignored);
    ignored.map(|step| Finding::new(step, None, Fault::IgnoredTest)).collect()
}

fn is_read_after(script: &Script, step: usize, register: Register) -> bool {
    let (function, graph) = (script.function, &script.structure.graph);
    let first = script.operation(step).instruction as usize;
    let (mut pending, mut seen) = (vec![(graph.block_of(first), first + 1)], FxHashSet::default());
    let mut budget = LONGEST_SEARCH;
    'ways: while let Some((block, start)) = pending.pop() {
        for operation in (start..graph.steps(block).end).flat_map(|it| function.operations_of(it)) {
            let (mut is_read, mut is_replaced) = (budget == 0, false);
            function.visit_reads(operation, |it| is_read |= it == register);
            function.visit_writes(operation, |it, _| is_replaced |= it == register);
            if is_read {
                return true;
            }
            budget -= 1;
            if is_replaced && operation.guard.is_none() {
                continue 'ways;
            }
        }
        let next = graph.successors(block).filter(|&it| seen.insert(it));
        pending.extend(next.map(|it| (it, graph.steps(it).start)));
    }
    false
}

/// The instructions of PTX that read the carry flag, where no path has set it.
pub fn unset_carries(function: &Function, graph: &Graph) -> Vec<usize> {
    let sets = |operation: &Operation| match &operation.operator {
        Operator::Compute(_, mode) => mode.has(Adjustment::SetCarry),
        Operator::Generic(mnemonic) => mnemonic.traits.sets_carry,
        operator => matches!(operator, Operator::Opaque { .. }),
    };
    let operations = |block| graph.steps(block).flat_map(|it| function.operations_of(it));
    let blocks = || (0..graph.block_count()).filter(|&it| graph.is_reachable(it));
    let mut may_be_set = vec![false; graph.block_count()];
    let mut pending: Vec<usize> = blocks().filter(|&it| operations(it).any(sets)).collect();
    while let Some(block) = pending.pop() {
        pending.extend(
            graph.successors(block).filter(|&it| !std::mem::replace(&mut may_be_set[it], true)),
        );
    }
    let first_reader = |block| {
        let reads = |it: &Operation| mnemonic_of(it).is_some_and(|it| it.traits.reads_carry);
        operations(block).find(|it| reads(it) || sets(it)).filter(|it| reads(it))
    };
    blocks()
        .filter(|&it| !may_be_set[it])
        .filter_map(first_reader)
        .map(|it| it.instruction as usize)
        .collect()
}
