//! A carry flag that is read where nothing has set it.

use super::cues::mnemonic_of;
use crate::ir::flow::Graph;
use crate::ir::{Adjustment, Function, Operation, Operator};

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
