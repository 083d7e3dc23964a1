//! Keeps a warp's lanes in the order on which the machine code relies.

use super::code::{Effect, Instruction, Slot};
use super::forms::signature_for;
use super::graph::Id;
use super::machine::Machine;
use crate::ir::{Function, Operation, Operator, Qualifier};
use crate::isa::ptx::{self, Type};
use crate::isa::sass::Opcode;
use crate::isa::{Generation, Space};

/// Whether a lane may read from memory what another lane has written.
pub(super) fn has_exchange_through_memory(function: &Function) -> bool {
    let (mut reads_global, mut writes_global) = (false, false);
    for operation in function.operations() {
        match (&operation.operator, operation.operator.access().map(|it| it.space())) {
            (Operator::Load(access), Some(Space::Global | Space::Generic)) => {
                reads_global |= !access.qualifiers.has(Qualifier::ReadOnly)
            }
            (Operator::Load(_), _) | (_, Some(Space::Local)) => {}
            (operator, Some(Space::Global)) => {
                reads_global |= matches!(operator, Operator::Atomic(..));
                writes_global = true;
            }
            (_, Some(_)) => return true,
            (Operator::Generic(mnemonic), _)
                if signature_for(mnemonic, function.operands(operation))
                    .is_some_and(|it| mnemonic.effects(it).contains(&ptx::Effect::Stores)) =>
            {
                return true;
            }
            _ => {}
        }
    }
    reads_global && writes_global
}

impl Machine<'_> {
    /// `__syncwarp()` leaves a `NOP` where the lanes are known to be together. It still keeps a
    /// compiler from moving one lane's load above another's store.
    pub fn orders_lanes(&self, operation: &Operation) -> bool {
        let listed = &self.listing.instructions[operation.instruction as usize];
        self.has_exchange_through_memory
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
