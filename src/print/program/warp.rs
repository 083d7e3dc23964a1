//! Keeps a warp's lanes in the order on which the machine code relies.

use std::ops::Range;

use super::code::{Effect, Instruction, Slot};
use super::forms::signature_for;
use super::graph::Id;
use super::machine::Machine;
use crate::ir::{Function, Operation, Operator, Qualifier, Transfer};
use crate::isa::ptx::{self, Type};
use crate::isa::sass::Opcode;
use crate::isa::{Generation, Space};

/// The instructions between which a lane may read from memory what another lane has written.
pub(super) fn exchange_through_memory(function: &Function) -> Range<usize> {
    let (mut shared, mut writes_shared) = (Vec::new(), false);
    let (mut global_writes, mut global_reads) = (Vec::new(), Vec::new());
    for operation in function.operations() {
        let (at, operator) = (operation.instruction as usize, &operation.operator);
        let (reads, writes, space) = match (operator, operator.access()) {
            (Operator::Load(_), Some(access)) => {
                (!access.qualifiers.has(Qualifier::ReadOnly), false, access.space())
            }
            (_, Some(access)) => (matches!(operator, Operator::Atomic(..)), true, access.space()),
            (Operator::Generic(form), _) => {
                let signature = signature_for(form, function.operands(operation));
                let effects = signature.map(|it| form.effects(it)).unwrap_or_default();
                let has = |effect| effects.contains(&effect);
                (has(ptx::Effect::Loads), has(ptx::Effect::Stores), Space::Shared)
            }
            _ => continue,
        };
        if matches!(space, Space::Shared | Space::Generic) && (reads || writes) {
            shared.push(at);
            writes_shared |= writes;
        }
        if matches!(space, Space::Global | Space::Generic) {
            global_reads.extend(reads.then_some(at));
            global_writes.extend(writes.then_some(at));
        }
    }
    let spans = [
        span(function, shared.first().filter(|_| writes_shared), shared.last()),
        span(function, global_writes.first(), global_reads.last()),
    ];
    let cover =
        |all: Range<usize>, own: Range<usize>| all.start.min(own.start)..all.end.max(own.end);
    spans.into_iter().flatten().reduce(cover).unwrap_or_default()
}

/// The instructions that may run after `first` and before `last`.
fn span(function: &Function, first: Option<&usize>, last: Option<&usize>) -> Option<Range<usize>> {
    let (mut start, mut end) = (*first?, *last?);
    let jumps = function.operations().iter().filter(|it| it.operator.transfer().is_some());
    let jumps: Vec<(usize, usize)> =
        jumps.flat_map(|it| function.labels(it).map(|to| (it.instruction as usize, to))).collect();
    // A callee lies after the kernel's code, whenever it runs.
    let calls =
        function.operations().iter().filter(|it| it.operator.transfer() == Some(Transfer::Call));
    if calls.flat_map(|it| function.labels(it)).any(|callee| callee <= start.max(end)) {
        return Some(0..function.instruction_count());
    }
    for &(from, to) in jumps.iter().rev() {
        start = if (to..=from).contains(&start) { to } else { start };
    }
    for &(from, to) in &jumps {
        end = if (to..=from).contains(&end) { from } else { end };
    }
    (start < end).then_some(start..end)
}

impl Machine<'_> {
    /// `__syncwarp()` leaves a `NOP` where the lanes are known to be together. It still keeps a
    /// compiler from moving one lane's load above another's store.
    pub fn orders_lanes(&self, operation: &Operation) -> bool {
        let listed = &self.listing.instructions[operation.instruction as usize];
        self.exchange_through_memory.contains(&(operation.instruction as usize))
            && listed.opcode == Some(Opcode::NOP)
            && self.listing.generation == Generation::Volta
    }

    /// Before Volta a warp runs in lockstep, so `__syncwarp()` leaves no instruction. A compiler
    /// must still not exchange a load of shared memory and a write that another lane may mean for it.
    pub fn keep_lockstep(&mut self, instruction: &Instruction, args: &[Id]) {
        let operator = &instruction.operator;
        if let Operator::Barrier(_) = operator {
            self.last_shared = None;
        }
        let Some((arg, offset, Space::Shared)) = instruction.addresses().next() else { return };
        let (writes, address) = (!matches!(operator, Operator::Load(_)), (args[arg], offset));
        let last = self.last_shared.replace((writes, address));
        if last.is_some_and(|last| last.0 != writes && last.1 != address) {
            let members = self.members();
            self.wait_for_lanes(members, Effect::Acts);
        }
    }

    pub fn wait_for_lanes(&mut self, members: Id, effect: Effect) {
        let operands = vec![Slot::Read { arg: 0, ty: Type::B32, takes_literal: true }];
        self.add_instruction(Operator::WarpBarrier, operands, effect, &[members], &[]);
        self.is_converged |=
            self.assumed.is_none() && self.graph().number(members) == Some(0xffff_ffff);
    }

    /// The lanes for which an operation on the active ones is to wait.
    pub fn members(&mut self) -> Id {
        if self.is_converged && self.assumed.is_none() {
            return self.graph().constant(0xffff_ffff, 32);
        }
        let operands = vec![Slot::Write { result: 0, ty: Type::B32 }];
        self.add_instruction(Operator::ActiveLanes, operands, Effect::Observes, &[], &[32])[0]
    }
}
