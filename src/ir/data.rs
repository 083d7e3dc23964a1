//! A function's values in static single assignment form, in which each write makes a new value.

use std::ops::Range;

use super::clobbers::Clobbers;
use super::flow::{Accesses, Graph, RegisterId, Ssa};
use super::function::{Condition, Function, Guard, Operation};
use super::operand::Operand;
use super::operator::Operator;
use super::register::Register;
use super::value::Value;
use crate::isa::Space;

const LARGEST_FRAME: i64 = 1 << 16;

impl Function {
    /// Its steps are operations. The result is `None` for control flow that is too tangled to analyse.
    ///
    /// The first operation of a SASS instruction also reads every register that the instruction
    /// names as a source, so that the values at its start can be asked for there.
    pub fn ssa(&self, graph: &Graph) -> Option<Ssa> {
        let is_initialized = |register| {
            self.source.is_machine_code() || self.initialized.binary_search(&register).is_ok()
        };
        Ssa::new(
            graph.refined(|instruction| self.first_operation(instruction)),
            self.accesses(),
            is_initialized,
        )
    }

    fn accesses(&self) -> Accesses {
        let (mut accesses, clobbers) =
            (Accesses::for_steps(self.operations().len()), Clobbers::new(self));
        for instruction in 0..self.instruction_count() {
            let mut mentions = self.mentions(instruction);
            for operation in self.operations_of(instruction) {
                self.add_accesses(operation, &mut accesses);
                for source in std::mem::take(&mut mentions).iter().filter(|it| !it.is_written) {
                    source.ids().for_each(|id| accesses.read_once(id));
                }
                clobbers.of(operation).iter().for_each(|&id| accesses.write(id, true));
                accesses.end_step();
            }
        }
        accesses
    }

    fn add_accesses(&self, operation: &Operation, accesses: &mut Accesses) {
        let is_conditional = operation.is_conditional();
        self.visit_reads(operation, |register| {
            register.id().into_iter().for_each(|id| accesses.read(id))
        });
        self.visit_writes(operation, |register, is_whole| {
            register.id().into_iter().for_each(|id| accesses.write(id, is_conditional || !is_whole))
        });
        if let Some(Guard { register, condition: condition @ (Condition::True | Condition::False) }) =
            operation.guard
            && let Some(id) = register.id()
        {
            accesses.guard(id, condition == Condition::False);
        }
        for slot in self.frame_slots(operation).unwrap_or_default() {
            match operation.operator {
                Operator::Store(_) => accesses.write(slot, is_conditional),
                _ => accesses.read(slot),
            }
        }
    }

    /// The words of the frame that a load or a store reaches straight from the stack pointer. Data
    /// flow follows them like registers, so that a value survives being spilled.
    pub fn frame_slots(&self, operation: &Operation) -> Option<Range<RegisterId>> {
        let (access, position) = match operation.operator {
            Operator::Store(access) => (access, 0),
            Operator::Load(access) => (access, 1),
            _ => return None,
        };
        let Operand::Address(Value::Register(Register::STACK_POINTER), offset @ 0..LARGEST_FRAME) =
            *self.operands(operation).get(position)?
        else {
            return None;
        };
        let first = Register::FIRST_FREE_ID + offset as u32 / 4;
        (access.space() == Space::Local && !self.is_tesla())
            .then(|| first..first + access.bytes().div_ceil(4))
    }

    /// The instructions whose write of `register` can reach its read by `instruction`, in order.
    pub fn writes_reaching(
        &self,
        ssa: &Ssa,
        instruction: usize,
        register: RegisterId,
    ) -> Vec<usize> {
        self.instructions_of(ssa.writes_reaching(self.first_operation(instruction), register))
    }

    /// The instructions that can read what `writers` write to `register`, in order.
    pub fn reads_fed_by(&self, ssa: &Ssa, writers: &[usize], register: RegisterId) -> Vec<usize> {
        let steps: Vec<usize> = writers.iter().flat_map(|&writer| self.span(writer)).collect();
        let mut readers = ssa.reads_fed_by(&steps, register);
        // A later operation may read what its own instruction has just written.
        readers.retain(|&step| {
            self.first_operation(self.operations()[step].instruction as usize) == step
        });
        self.instructions_of(readers)
    }

    /// `steps` are in order.
    pub fn instructions_of(&self, steps: Vec<usize>) -> Vec<usize> {
        let mut instructions: Vec<usize> =
            steps.into_iter().map(|step| self.operations()[step].instruction as usize).collect();
        instructions.dedup();
        instructions
    }
}
