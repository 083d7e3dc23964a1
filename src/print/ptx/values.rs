//! Writes the instructions that compute a value, or carry out a statement.

use super::writer::Writer;
use crate::ir::Computation::{self, *};
use crate::ir::{Operator, Spelled};
use crate::isa::Space;
use crate::isa::ptx::{SpecialRegister, Type, TypeClass};
use crate::print::mnemonic::write_mnemonic;
use crate::print::program::types::{integer, result_type, source_type, untyped};
use crate::print::program::{
    Action, Assignment, Base, Id, Instruction, Op, Slot, Treatment, Uses, axis_suffix,
};
use crate::print::statement::identifier;
use crate::print::subject::Subject;

/// Literals and names are operands, and a product that one sum uses makes that a `mad`.
pub(super) fn treatment(subject: &Subject, id: Id, uses: &Uses, is_inline: &[bool]) -> Treatment {
    let graph = &subject.program.graph;
    let is_product = |id: Id| match graph[id].op {
        // GPGPU-Sim's `mad.wide` loses the product's upper half.
        Op::Compute(MultiplyWide, _) => !subject.options.is_for_simulator,
        op => op == Op::Bits(MultiplyLow),
    };
    match graph[id].op {
        Op::Constant(_) | Op::Undefined => Treatment::Repeated,
        Op::Address(_) if uses.is_for_addresses => Treatment::Repeated,
        Op::Address(_) | Op::Parameter(_) | Op::Special(..) => Treatment::First,
        _ if is_product(id)
            && uses.user != Id::NONE
            && graph[uses.user].op == Op::Bits(Add)
            && !graph[uses.user]
                .args
                .iter()
                .any(|&term| is_product(term) && is_inline[term.index()]) =>
        {
            Treatment::Folded
        }
        _ => Treatment::Named,
    }
}

impl Writer<'_> {
    pub fn write_item(&mut self, id: Id) {
        let program = &self.subject.program;
        self.locate(program.graph[id].instruction);
        match program.statement(id) {
            Some(statement) => self.write_statement(id, &statement.action, &statement.results),
            None => self.write_value(id),
        }
    }

    fn write_value(&mut self, id: Id) {
        let graph = &self.subject.program.graph;
        let ((op, [first, ..]), bits) = (graph.parts(id), graph.bits(id));
        let (unsigned, plain) = (integer(bits, false), untyped(bits));
        self.nodes.push(id);
        match op {
            Op::Special(name, axis) => {
                SpecialRegister::named(name)
                    .into_iter()
                    .for_each(|it| self.require(name, &it.requirement));
                let axis = axis_suffix(axis);
                let ty = if bits == 1 { plain } else { unsigned };
                let result = self.register(id, ty);
                self.emit(&format!("mov{ty}"), &[result, format!("{name}{axis}")]);
            }
            Op::Parameter(offset) => self.load(id, "param", self.address_in(Space::Param, offset)),
            Op::InBank(bank, offset) => {
                self.load(id, "const", self.address_in(Space::Bank(bank), offset))
            }
            Op::Address(_) => {
                let result = self.register(id, unsigned);
                self.set_to_leaf(&result, id, unsigned);
            }
            Op::ToGeneric(space) => self.write_to_generic(id, space, first),
            Op::Pack => {
                let [low, high] =
                    [0, 1].map(|half| self.in_register(graph[id].args[half], untyped(bits / 2)));
                let result = self.register(id, plain);
                self.emit(&format!("mov{plain}"), &[result, format!("{{{low}, {high}}}")]);
            }
            Op::High => {
                let whole = self.in_register(first, untyped(2 * bits));
                let (low, high) = (self.registers.scratch(bits, plain), self.register(id, plain));
                self.emit(
                    &format!("mov{}", untyped(2 * bits)),
                    &[format!("{{{low}, {high}}}"), whole],
                );
            }
            Op::Low => self.convert(id, unsigned, integer(graph.bits(first), false)),
            Op::Extend { from, is_signed } => {
                self.convert(id, integer(bits, is_signed), integer(from, is_signed))
            }
            Op::Bits(computation) => self.write_bits(id, computation),
            Op::Compute(computation, mode) => {
                self.write_typed(id, &Operator::Compute(computation, mode))
            }
            Op::Convert(mode, from) => self.write_typed(id, &Operator::Convert(mode, from)),
            Op::Compare(test, mode) => self.write_typed(id, &Operator::Compare(test, None, mode)),
            Op::Constant(_)
            | Op::Undefined
            | Op::Merge(_)
            | Op::Input
            | Op::Statement(_)
            | Op::Result(_) => {
                unreachable!("these are never computed")
            }
        }
    }

    fn load(&mut self, id: Id, space: &str, address: String) {
        let ty = untyped(self.subject.program.graph.bits(id));
        let result = self.register(id, ty);
        self.emit(&format!("ld.{space}{ty}"), &[result, address]);
    }

    fn convert(&mut self, id: Id, to: Type, from: Type) {
        let source = self.in_register(self.subject.program.graph[id].args[0], from);
        let result = self.register(id, to);
        self.emit(&format!("cvt{to}{from}"), &[result, source]);
    }

    /// A variable's own name lets ptxas see where the result points.
    fn write_to_generic(&mut self, id: Id, space: Space, address: Id) {
        let graph = &self.subject.program.graph;
        let (result, (base, offset)) = (self.register(id, Type::U64), graph.split_offset(address));
        let mnemonic = format!("cvta.{}.u64", space.name());
        if let Op::Address(base @ (Base::Shared | Base::Stack | Base::Variable(..))) =
            graph[base].op
        {
            self.emit(&mnemonic, &[result.clone(), self.name_of(base).into()]);
            if offset != 0 {
                self.emit("add.s64", &[result.clone(), result, offset.to_string()]);
            }
            return;
        }
        let address = self.operand(address, Type::U32);
        self.emit("cvt.u64.u32", &[result.clone(), address]);
        self.emit(&mnemonic, &[result.clone(), result]);
    }

    fn write_bits(&mut self, id: Id, computation: Computation) {
        let graph = &self.subject.program.graph;
        let (args, bits) = (&graph[id].args[..], graph.bits(id));
        let is_arithmetic = matches!(computation, Add | Subtract | Negate | MultiplyLow);
        let ty = if is_arithmetic { integer(bits, true) } else { untyped(bits) };
        let fused = args
            .iter()
            .position(|&arg| self.schedule.is_inline[arg.index()] && graph[arg].args.len() == 2);
        if let Some(position) = fused {
            let product = args[position];
            let (part, factor) = match graph[product].op {
                Op::Compute(_, mode) => ("wide", mode.ty),
                _ => ("lo", ty),
            };
            self.nodes.push(product);
            let [first, second] =
                [0, 1].map(|side| self.operand(graph[product].args[side], factor));
            let operands =
                [self.register(id, ty), first, second, self.operand(args[1 - position], ty)];
            return self.emit(&format!("mad.{part}{factor}"), &operands);
        }
        if let (Select, 1, &[first, second, condition]) = (computation, bits, args) {
            let [first, second, condition] =
                [first, second, condition].map(|arg| self.in_register(arg, ty));
            let (change, result) = (self.registers.scratch(1, ty), self.register(id, ty));
            self.emit("xor.pred", &[change.clone(), first, second.clone()]);
            self.emit("and.pred", &[change.clone(), change.clone(), condition]);
            return self.emit("xor.pred", &[result, change, second]);
        }
        let own = if computation == Select { ty } else { as_integer(ty) };
        let mut operands = vec![self.register(id, own)];
        operands.extend(args.iter().enumerate().map(|(position, &arg)| {
            match (computation, position) {
                (Select, 2) => self.operand(arg, Type::PRED),
                (ShiftLeft, 1) => self.operand(arg, Type::U32),
                _ => self.operand(arg, own),
            }
        }));
        self.emit(&format!("{}{ty}", computation.word()), &operands);
    }

    fn write_typed(&mut self, id: Id, operator: &Operator) {
        let (node, mut mnemonic) = (&self.subject.program.graph[id], String::new());
        write_mnemonic(&mut mnemonic, operator, false);
        let mut operands =
            vec![self.register(id, result_type(node.op).map_or(Type::U32, as_integer))];
        let sources = node.args.iter().enumerate();
        operands.extend(sources.map(|(at, &arg)| {
            self.operand(arg, source_type(node.op, at).map_or(Type::U32, as_integer))
        }));
        self.emit(&mnemonic, &operands);
    }

    pub fn write_copies(&mut self, copies: Vec<Assignment>) {
        let (graph, mut held) = (&self.subject.program.graph, Vec::new());
        for copy in copies {
            let (Assignment::Direct(to, _) | Assignment::Hold(to, _) | Assignment::Release(to)) =
                copy;
            let ty = untyped(graph.bits(to));
            let (result, source) = match copy {
                Assignment::Direct(_, from) if self.schedule.is_inline[from.index()] => {
                    let result = self.register(to, ty);
                    self.set_to_leaf(&result, from, ty);
                    continue;
                }
                Assignment::Direct(_, from) => (self.register(to, ty), self.register(from, ty)),
                Assignment::Hold(_, from) => (
                    held.push_mut(self.registers.scratch(ty.bits(), ty)).clone(),
                    self.operand(from, ty),
                ),
                Assignment::Release(_) => (self.register(to, ty), held.remove(0)),
            };
            self.emit(&format!("mov{ty}"), &[result, source]);
        }
    }

    fn write_statement(&mut self, id: Id, action: &Action, results: &[Id]) {
        let (program, args) = (&self.subject.program, &self.subject.program.graph[id].args);
        self.write_copies(self.variables.copies(program, self.schedule, program.ties(id)));
        match action {
            Action::Instruction(Instruction { operator, mnemonic, operands }) => {
                let only_moves = matches!(operator, Operator::Load(_) | Operator::Store(_));
                let operands: Vec<String> = operands
                    .iter()
                    .map(|slot| self.slot(slot, (args, results), only_moves))
                    .collect();
                self.nodes.push(id);
                self.emit(&mnemonic.text, &operands);
            }
            &Action::Call(callee) => self.write_call(id, &self.routine_name(callee), results),
            Action::CallOut(name) => self.write_call(id, &identifier(name), results),
            Action::Unknown => {
                self.nodes.push(id);
                self.line("\t".to_owned());
            }
        }
    }

    /// With `only_moves`, an operand of mere bits may be a float's register.
    fn slot(
        &mut self,
        slot: &Slot,
        ports @ (args, results): (&[Id], &[Id]),
        only_moves: bool,
    ) -> String {
        let own = |ty| if only_moves { ty } else { as_integer(ty) };
        let list = |writer: &mut Self, slots: &[Slot]| -> Vec<String> {
            slots.iter().map(|slot| writer.slot(slot, ports, only_moves)).collect()
        };
        match *slot {
            Slot::Read { arg, ty, takes_literal: true } => self.operand(args[arg], own(ty)),
            Slot::Read { arg, ty, .. } => self.in_register(args[arg], own(ty)),
            Slot::Write { result, ty } | Slot::Update { result, ty, .. } => {
                self.register(results[result], own(ty))
            }
            Slot::Sink => "_".to_owned(),
            Slot::Clock(name) => name.to_owned(),
            Slot::Address { arg, offset, .. } => self.address(args[arg], offset),
            Slot::Negated(ref inner) => format!("-{}", self.slot(inner, ports, only_moves)),
            Slot::Selected(ref inner, selector) => {
                format!("{}.{}", self.slot(inner, ports, only_moves), selector.word())
            }
            Slot::Both(ref slots) => list(self, slots).join("|"),
            Slot::Vector(ref slots) => format!("{{{}}}", list(self, slots).join(", ")),
            Slot::Coordinates(ref slots) => match list(self, slots).as_slice() {
                [handle, coordinates @ ..] if !coordinates.is_empty() => {
                    format!("[{handle}, {{{}}}]", coordinates.join(", "))
                }
                handle => format!("[{}]", handle.concat()),
            },
        }
    }

    pub fn routine_name(&self, routine: usize) -> String {
        match routine {
            0 => self.subject.name().into(),
            _ => format!(
                "{}${}",
                self.subject.name(),
                identifier(&self.subject.program.routines[routine].name)
            ),
        }
    }

    fn write_call(&mut self, id: Id, name: &str, results: &[Id]) {
        let (program, graph) = (&self.subject.program, &self.subject.program.graph);
        let sources: Vec<(Type, String)> = graph[id]
            .args
            .iter()
            .map(|&arg| (untyped(graph.bits(arg)), self.operand(arg, untyped(graph.bits(arg)))))
            .collect();
        self.line("\t{".to_owned());
        for (position, (ty, source)) in sources.iter().enumerate() {
            self.line(format!("\t.param {ty} param{position};"));
            self.emit(&format!("st.param{ty}"), &[format!("[param{position}]"), source.clone()]);
        }
        let mut operands = Vec::new();
        if let Some(&first) = results.first() {
            self.line(format!(
                "\t{};",
                result_declaration("retval", results.len(), graph.bits(first))
            ));
            operands.push("(retval)".to_owned());
        }
        let passed: Vec<String> =
            (0..sources.len()).map(|position| format!("param{position}")).collect();
        operands.extend([name.to_owned(), format!("({})", passed.join(", "))]);
        self.nodes.push(id);
        self.emit("call", &operands);
        for (position, &result) in
            results.iter().enumerate().filter(|(_, it)| program.is_live[it.index()])
        {
            self.load(result, "param", format!("[retval+{}]", 4 * position));
        }
        self.line("\t}".to_owned());
    }
}

/// ptxas refuses a float's register for many operands that its manual says are mere bits.
fn as_integer(ty: Type) -> Type {
    if ty.class() == TypeClass::Bits { integer(ty.bits(), false) } else { ty }
}

/// A function has one result, so several words go in an array.
pub(super) fn result_declaration(name: &str, count: usize, bits: u32) -> String {
    if count == 1 {
        format!(".param .b{bits} {name}")
    } else {
        format!(".param .align 4 .b8 {name}[{}]", 4 * count)
    }
}
