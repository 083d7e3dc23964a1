//! Generic addresses of shared memory in code from before sm_90, which makes them without naming a variable.

use super::code::{Effect, Slot};
use super::graph::Id;
use super::machine::Machine;
use crate::ir::{Computation, Mode, Operator};
use crate::isa::Space;
use crate::isa::ptx::Type;

impl Machine<'_> {
    /// A compiler gives a kernel only the shared variables that it names. This adds a statement
    /// that names them, which stays if nothing else does.
    pub fn reserve_shared_memory(&mut self) {
        let (operator, start) =
            (Operator::Compute(Computation::Move, Mode::of(Type::B32)), self.shared_start());
        let operands = vec![
            Slot::Write { result: 0, ty: Type::B32 },
            Slot::Read { arg: 0, ty: Type::B32, takes_literal: false },
        ];
        let result = self.add_instruction(operator, operands, Effect::Reserves, &[start], &[32])[0];
        self.program.reservation = self.program.source_of(result);
    }

    /// Moves a generic address to where the target has the kernel's variables, if it is a shared one.
    pub fn generic_on_target(&mut self, relative: Id) -> Id {
        let operator = Operator::IsIn(Space::Shared.into());
        let operands = vec![
            Slot::Write { result: 0, ty: Type::PRED },
            Slot::Read { arg: 0, ty: Type::U64, takes_literal: false },
        ];
        let is_shared =
            self.add_instruction(operator, operands, Effect::None, &[relative], &[1])[0];
        let (start, graph) = (self.shared_start(), self.graph());
        let zero = graph.constant(0, 32);
        let distance = graph.select(is_shared, start, zero);
        let distance = graph.widen(distance, 64, false);
        graph.add(relative, distance)
    }

    fn shared_start(&mut self) -> Id {
        let zero = self.graph().constant(0, 32);
        self.graph().shared_address(zero)
    }
}
