//! Finds what guards, duties and shared addresses are computed from.

use super::cues::Cue;
use crate::ir::flow::RegisterId;
use crate::ir::{Function, Operator};
use crate::isa::ptx::Company;

/// Marks the steps that are needed. The result is each register's place in a warp's values, if it is.
pub(super) fn mark_needed(function: &Function, cues: &mut [Cue]) -> Vec<Option<u32>> {
    let mut pending = Vec::<RegisterId>::new();
    let (mut writers, mut shared_stores) = (Vec::<Vec<u32>>::new(), Vec::new());
    for (step, operation) in function.operations().iter().enumerate() {
        let mut write = |id: RegisterId| {
            writers.resize_with(writers.len().max(id as usize + 1), Vec::new);
            writers[id as usize].push(step as u32);
        };
        function.visit_writes(operation, |it, _| it.id().into_iter().for_each(&mut write));
        let cue = cues[step];
        if matches!(operation.operator, Operator::Store(_)) {
            function.frame_slots(operation).unwrap_or_default().for_each(write);
            shared_stores.extend(cue.may_access_shared.then_some(step));
        }
        pending.extend(operation.guard.and_then(|guard| guard.register.id()));
        let is_shuffle = matches!(operation.operator, Operator::Shuffle(..));
        let uses_values = cue.duty.is_some() || operation.operator.transfer().is_some();
        let operands = function.operands(operation);
        for (position, (operand, role)) in function.operands_with_roles(operation).enumerate() {
            let matters = (operand.is_address() && cue.may_access_shared)
                || (uses_values && role.reads() && operand.values().nth(1).is_none())
                || (is_shuffle && position > 1)
                || (cue.company == Some(Company::Mask) && position + 1 == operands.len());
            if matters {
                pending.extend(
                    operand.values().flat_map(|it| it.registers()).filter_map(|it| it.id()),
                );
            }
        }
    }
    let (mut slots, mut slot_count) = (vec![None; writers.len()], 0);
    while let Some(register) = pending.pop() {
        let Some(slot @ None) = slots.get_mut(register as usize) else { continue };
        *slot = Some(slot_count);
        slot_count += 1;
        let mut steps: Vec<usize> =
            writers[register as usize].iter().map(|&it| it as usize).collect();
        while let Some(step) = steps.pop() {
            if std::mem::replace(&mut cues[step].is_needed, true) {
                continue;
            }
            let operation = &function.operations()[step];
            function.visit_reads(operation, |it| pending.extend(it.id()));
            pending.extend(function.frame_slots(operation).unwrap_or_default());
            // Warps pass one another numbers through shared memory.
            if cues[step].may_access_shared && matches!(operation.operator, Operator::Load(_)) {
                steps.append(&mut shared_stores);
            }
        }
    }
    slots
}
