//! Runs one SASS instruction, apart from any jump at its end.

use smallvec::SmallVec;

use super::code::{Action, Effect};
use super::forms::effect_of;
use super::graph::{Id, Op};
use super::half_warps::moves_half_a_warp;
use super::machine::{Machine, width_of};
use super::outline::{convergence_test, parameter_offset};
use super::types::{F32, integer, is_real, is_signed, result_type, source_type};
use crate::ir::Computation::{self, *};
use crate::ir::{
    Condition, File, Guard, Mode, Operand, Operation, Operator, Register, Rounding, Transfer, Value,
};
use crate::isa::Space;
use crate::isa::ptx::Type;

/// What an operation needs of the place where it runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    /// It becomes pure nodes, or nothing.
    Nothing,
    /// It becomes a statement that may run in any lanes.
    Block,
    /// It becomes a statement that must run in its own lanes alone.
    Guard,
}

/// The operations of an instruction without the jump that may end it.
fn without_jump(operations: &[Operation]) -> &[Operation] {
    match operations.split_last() {
        Some((last, rest))
            if !matches!(last.operator, Operator::Opaque { .. })
                && last.operator.transfer().is_some_and(|it| it != Transfer::Call) =>
        {
            rest
        }
        _ => operations,
    }
}

/// Whether the graph has nodes for what an operator does.
fn is_node(operator: &Operator, operands: &[Operand]) -> bool {
    let is_number = |ty: Type| ty.is_integer_or_bits() && ty.bits() <= 64 || is_real(ty);
    let is_half = |ty: Type| ty == Type::F16 || ty.name() == "bf16";
    let is_plain = operands.iter().all(|it| matches!(it, Operand::Value(_) | Operand::Negated(_)));
    match *operator {
        Operator::Compute(Move | Select, mode) => mode.bits() <= 64,
        Operator::Compute(_, mode) => is_plain && (is_number(mode.ty) || mode.ty == Type::PRED),
        Operator::Convert(mode, from) => {
            let are_known = is_number(mode.ty) && is_number(from)
                || (mode.ty == F32 && is_half(from))
                || (is_half(mode.ty) && from == F32);
            is_plain && operands.len() == 2 && are_known
        }
        Operator::Compare(_, _, mode) => is_plain && is_number(mode.ty),
        Operator::ToGeneric(window, _) => !window.spans_cluster && window.space != Space::Global,
        _ => false,
    }
}

impl Machine<'_> {
    fn need_of(&self, operation: &Operation) -> Need {
        let operands = self.function.operands(operation);
        let is_fixed_constant =
            matches!(operands, [_, Operand::Value(Value::Memory { index: None, .. })]);
        match (&operation.operator, effect_of(&operation.operator, operands)) {
            (Operator::Meet, _) => Need::Nothing,
            (Operator::Nothing, _) if !self.orders_lanes(operation) => Need::Nothing,
            (Operator::Load(_), _)
                if is_fixed_constant || parameter_offset(self.function, operation).is_some() =>
            {
                Need::Nothing
            }
            (operator, Effect::None) if is_node(operator, operands) => Need::Nothing,
            (_, Effect::None) => Need::Block,
            _ => Need::Guard,
        }
    }

    pub fn run_instruction(&mut self, index: usize) {
        let function = self.function;
        self.forget_temporaries();
        self.carries.start_instruction();
        self.graph().instruction = index as u32;
        let operations = without_jump(function.operations_of(index));
        if convergence_test(self.listing, function, index).is_some() {
            return self.wait_for_tested_lanes(operations);
        }
        let needs: SmallVec<[Need; 8]> = operations.iter().map(|it| self.need_of(it)).collect();
        let need = needs.iter().copied().max().unwrap_or(Need::Nothing);
        let common = self.common_guard(index, operations, &needs);
        if common.is_some_and(|guard| self.is_pending(guard.register)) {
            self.close_region();
        }
        let guard = common.map(|guard| self.predicate_of(guard));
        let run = |machine: &mut Self| machine.run_operations(operations, &needs, common);
        if let Some(guard) = guard.filter(|&guard| need == Need::Guard || self.is_region_of(guard))
        {
            return self.in_region(guard, run);
        }
        let values =
            operations.iter().flat_map(|it| function.operands(it)).flat_map(Operand::values);
        let guards = operations.iter().filter_map(|it| Some(it.guard?.register));
        if need > Need::Nothing
            || values.flat_map(Value::registers).chain(guards).any(|it| self.is_pending(it))
        {
            self.close_region();
        }
        match guard {
            Some(guard) => self.choosing(guard, run),
            None => run(self),
        }
    }

    /// The instruction's own guard, if its operations can all be taken to run under that.
    fn common_guard(
        &self,
        index: usize,
        operations: &[Operation],
        needs: &[Need],
    ) -> Option<Guard> {
        let stated = self.listing.instructions[index].syntax.guard?;
        let condition = if stated.is_negated { Condition::False } else { Condition::True };
        let guard = Guard { register: Register::of(stated.register?)?, condition };
        let fits = |(operation, &need): (&Operation, &Need)| {
            let mut is_temporary = need == Need::Nothing;
            self.function
                .visit_writes(operation, |register, _| is_temporary &= register.is_temporary());
            operation.guard == Some(guard) || is_temporary
        };
        // A jump at the end reads its temporaries in every lane.
        let has_jump = operations.len() < self.function.operations_of(index).len();
        let chooses_callee =
            operations.iter().any(|it| matches!(it.operator, Operator::CallSwitch(_)));
        (!has_jump && !chooses_callee && operations.iter().zip(needs).all(fits)).then_some(guard)
    }

    fn run_operations(&mut self, operations: &[Operation], needs: &[Need], common: Option<Guard>) {
        for (position, (operation, &need)) in operations.iter().zip(needs).enumerate() {
            let guard = operation
                .guard
                .filter(|&guard| Some(guard) != common)
                .map(|it| self.predicate_of(it));
            let sum = (operations.len() > 1)
                .then(|| self.follow_sum(operation, guard, operations.get(position + 1)))
                .flatten();
            match (guard, &operation.operator) {
                (_, &Operator::CallSwitch(test)) => self.call_one_of(operation, test, guard),
                (None, _) => self.run_operation(operation, operations),
                (Some(guard), _) if need == Need::Guard => {
                    self.in_region(guard, |machine| machine.run_operation(operation, operations));
                    self.close_region();
                }
                (Some(guard), _) => {
                    self.choosing(guard, |machine| machine.run_operation(operation, operations))
                }
            }
            if operations.len() > 1 {
                self.function.visit_writes(operation, |register, _| {
                    self.carries.set_sum(register, sum.clone())
                });
            }
        }
        if let [_, .., last] = operations
            && let Some(&Operand::Value(Value::Register(register))) =
                self.function.operands(last).first()
            && register.file != File::WideTemporary
            && let Some(sum) = self.carries.sum_in(register)
            && let Some(high) = self.carries.high_word(&mut self.program.graph, sum)
        {
            self.program.traces[last.instruction as usize].node = None;
            self.write_register(register, high, false);
        }
    }

    fn wait_for_tested_lanes(&mut self, operations: &[Operation]) {
        self.close_region();
        // The mask may be worked out from a register, but not from the lanes that are active.
        for operation in operations {
            match (&operation.operator, self.function.operands(operation)) {
                (Operator::Compare(..), [_, _, mask]) => {
                    let members = self.read_operand(mask, Type::B32);
                    self.wait_for_lanes(members, Effect::Acts);
                }
                _ => self.run_operation(operation, &[]),
            }
        }
    }

    /// `siblings` are all the operations of its instruction.
    fn run_operation(&mut self, operation: &Operation, siblings: &[Operation]) {
        let (operator, operands) = (&operation.operator, self.function.operands(operation));
        let effect = effect_of(operator, operands);
        let is_collective = |it: &Operation| {
            matches!(it.operator, Operator::Shuffle(..) | Operator::Vote(..) | Operator::Generic(_))
        };
        let is_move = |it: &Operation| matches!(it.operator, Operator::Compute(Move, mode) if mode.bits() == 32);
        match (operator, operands) {
            _ if effect != Effect::Acts && is_node(operator, operands) => {
                self.compute(operator, operands)
            }
            (Operator::Nothing, _) if self.orders_lanes(operation) => {
                let members = self.members();
                self.wait_for_lanes(members, Effect::Acts);
            }
            (Operator::Nothing | Operator::Meet, _) => {}
            (Operator::Generic(mnemonic), _) if mnemonic.opcode.name == "break" => {}
            (Operator::ActiveLanes, &[Operand::Value(Value::Register(mask))])
                if mask.is_temporary()
                    && siblings.iter().any(is_collective)
                    && !siblings.iter().any(is_move) =>
            {
                let members = self.members();
                self.write_register(mask, members, false);
            }
            (Operator::WarpBarrier, [mask]) => {
                let is_compilers =
                    mask.values().flat_map(Value::registers).any(|it| it.file == File::Barrier);
                let members = self.read_operand(mask, Type::B32);
                self.wait_for_lanes(
                    members,
                    if is_compilers { Effect::Converges } else { Effect::Acts },
                );
            }
            (Operator::Load(access), [results, source])
                if !source.is_address() || parameter_offset(self.function, operation).is_some() =>
            {
                let (ty, parameter) = (access.ty, parameter_offset(self.function, operation));
                let load = |position: u32| match (parameter, source.values().next()) {
                    (Some(offset), _) => {
                        self.read_parameter(offset + position * ty.bytes(), ty.bits())
                    }
                    (_, Some(Value::Memory { space, index, offset, .. })) => self.read_bank(
                        space,
                        index,
                        i64::from(offset) + i64::from(position * ty.bytes()),
                        ty.bits(),
                    ),
                    _ => self.graph().undefined(ty.bits()),
                };
                let values: SmallVec<[Id; 4]> = (0..access.count.into()).map(load).collect();
                results
                    .values()
                    .zip(values)
                    .for_each(|(result, value)| self.write(result, value, is_signed(ty)));
            }
            _ if self.run_substitute(operator, operands).is_some() => {}
            _ if moves_half_a_warp(operator) => self.run_half_warp(operation, effect),
            (Operator::Call, [callee]) => self.call(callee),
            (Operator::Opaque { .. }, _) => self.run_unknown(operation),
            _ => self.run_as_statement(operation, effect),
        }
    }

    fn run_unknown(&mut self, operation: &Operation) {
        let sources = self
            .function
            .mentions(operation.instruction as usize)
            .iter()
            .filter(|it| !it.is_written);
        let args: Vec<Id> =
            sources.flat_map(|it| it.ids()).map(|id| self.get(id as usize)).collect();
        let mut written = Vec::new();
        self.function.visit_writes(operation, |register, _| {
            written.extend(register.id().map(|id| id as usize))
        });
        let widths: Vec<u32> = written.iter().map(|&id| width_of(id)).collect();
        let results = self.add_statement(Action::Unknown, Effect::Acts, &args, &widths);
        written.into_iter().zip(results).for_each(|(id, result)| self.set(id, result));
    }

    fn compute(&mut self, operator: &Operator, operands: &[Operand]) {
        let sources = |machine: &mut Self, op: Op, count: usize| -> SmallVec<[Id; 4]> {
            let typed = operands[1..].iter().take(count).enumerate();
            typed
                .map(|(at, it)| machine.read_operand(it, source_type(op, at).unwrap_or(Type::B32)))
                .collect()
        };
        let (value, ty) = match *operator {
            Operator::Compute(computation, mode) => {
                let op = Op::Compute(computation, mode);
                let args = sources(self, op, 4);
                (self.graph().compute(computation, mode, &args), result_type(op).unwrap_or(mode.ty))
            }
            Operator::Compare(test, logic, mode) => {
                let args = sources(self, Op::Compare(test, mode), 2);
                let mut value = self.graph().compare(test, mode, args[0], args[1]);
                if let (Some(logic), Some(other)) = (logic, operands.get(3)) {
                    let (computation, other): (Computation, _) =
                        (logic.computation(), self.read_operand(other, Type::PRED));
                    value = self.graph().logic(computation, value, other);
                }
                (value, Type::PRED)
            }
            Operator::Convert(mode, from) => (self.convert(mode, from, &operands[1]), mode.ty),
            Operator::ToGeneric(window, ty) => {
                let address = self.read_operand(&operands[1], Type::U32);
                (self.graph().generic_address(window.space, address), ty)
            }
            _ => unreachable!("only these operators are nodes"),
        };
        self.write_operand(&operands[0], value, is_signed(ty));
    }

    /// An integer of fewer than 32 bits is kept in a word, extended.
    pub fn convert(&mut self, mode: Mode, from: Type, source: &Operand) -> Id {
        if let Operand::Value(Value::Register(register)) = *source
            && (mode.ty, from) == (Type::U32, Type::U64)
            && let Some(word) =
                self.carries.sum_in(register).and_then(|sum| sum.low_word(&mut self.program.graph))
        {
            return word;
        }
        let (mut value, mut from) = (self.read_operand(source, from), from);
        let graph = self.graph();
        if from.is_integer_or_bits() && from.bits() < 32 {
            (value, from) = (graph.widen(value, 32, is_signed(from)), integer(32, is_signed(from)));
        }
        let bits = if mode.ty.is_integer_or_bits() { mode.bits().max(32) } else { mode.bits() };
        if from.is_integer_or_bits() && mode.ty.is_integer_or_bits() && mode.adjustments.is_empty()
        {
            let value = graph.resize(value, bits, is_signed(from));
            return graph.extend(value, mode.bits(), bits, mode.is_signed());
        }
        let is_truncation =
            (mode.ty, mode.rounding) == (Type::U32, Some(Rounding::TowardZeroWhole));
        let cluster = is_truncation.then(|| graph.cluster_index(value)).flatten();
        cluster.unwrap_or_else(|| graph.intern(Op::Convert(mode, from), &[value], bits))
    }
}
