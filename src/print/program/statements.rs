//! Runs the operations that stay PTX instructions, with the operand types that the PTX tables give.

use std::sync::Arc;

use smol_str::format_smolstr;

use super::code::{Action, Effect, Instruction, Slot};
use super::forms::{is_available, mnemonic_of, signature_for};
use super::graph::{Id, Op};
use super::machine::{Machine, width_of};
use super::operands::register_bits;
use super::types::{is_real, is_signed, untyped};
use crate::ir::{Access, Operand, Operation, Operator, Register, Side, Value};
use crate::isa::ptx::{Flag, Mnemonic, OperandSpec, Role, Shape, Type};
use crate::isa::{DriverWord, Generation, Space};

/// What one statement reads and writes, while its operands are gone through.
#[derive(Default)]
struct Ports {
    is_store: bool,
    args: Vec<Id>,
    /// Where each result goes, its width, and its type.
    results: Vec<(Value, u32, Type)>,
}

impl Machine<'_> {
    pub fn run_as_statement(&mut self, operation: &Operation, effect: Effect) {
        self.run_with_operands(operation, self.function.operands(operation), effect);
    }

    /// `operands` take the place of the operation's own.
    pub fn run_with_operands(
        &mut self,
        operation: &Operation,
        operands: &[Operand],
        effect: Effect,
    ) {
        let mnemonic = self.usable(mnemonic_of(&operation.operator));
        if Mnemonic::get(&mnemonic.text, false).is_none_or(|it| it.signatures.is_empty()) {
            self.fault(format_smolstr!("PTX has no `{}`", mnemonic.text));
        }
        let (signature, mut ports) = (
            signature_for(&mnemonic, operands),
            Ports {
                is_store: matches!(operation.operator, Operator::Store(_)),
                ..Ports::default()
            },
        );
        let roles = self.function.operands_with_roles(operation).map(|(_, role)| role);
        let slots = operands.iter().zip(roles).enumerate().map(|(position, (operand, role))| {
            let spec = signature.map(|signature| &signature.operands[position]);
            let role = spec.filter(|_| !operand.is_address()).map_or(role, |spec| spec.role);
            self.slot(operand, spec, role, &mut ports)
        });
        let instruction = Instruction {
            operator: operation.operator.clone(),
            operands: slots.collect(),
            mnemonic,
        };
        if self.listing.generation < Generation::Volta {
            self.keep_lockstep(&instruction, &ports.args);
        }
        self.finish_statement(instruction, effect, ports);
    }

    /// The form of an instruction that the target takes.
    fn usable(&self, mnemonic: Arc<Mnemonic>) -> Arc<Mnemonic> {
        let text = match mnemonic.opcode.name {
            "fence" if mnemonic.has("acquire") && !is_available(&mnemonic, self.target) => {
                mnemonic.text.replace("acquire", "acq_rel")
            }
            // ptxas wants one group in a whole kernel, and the machine code of these names none.
            "tcgen05.relinquish_alloc_permit" | "tcgen05.dealloc" if self.pairs_blocks => {
                mnemonic.text.replace("::1", "::2")
            }
            _ => return mnemonic,
        };
        Mnemonic::get(&text, false).unwrap_or(mnemonic)
    }

    fn finish_statement(&mut self, instruction: Instruction, effect: Effect, ports: Ports) {
        let widths: Vec<u32> = ports.results.iter().map(|result| result.1).collect();
        let is_load = matches!(instruction.operator, Operator::Load(_));
        let results =
            self.add_statement(Action::Instruction(instruction), effect, &ports.args, &widths);
        for (result, (destination, bits, ty)) in results.into_iter().zip(ports.results) {
            if is_load && ty.bits() < bits && !is_signed(ty) {
                self.graph().narrow_results.insert(result, ty.bits());
            }
            self.write(destination, result, is_signed(ty));
        }
    }

    fn slot(
        &mut self,
        operand: &Operand,
        spec: Option<&OperandSpec>,
        role: Role,
        ports: &mut Ports,
    ) -> Slot {
        match operand {
            &Operand::Value(value) => self.scalar_slot(value, spec, role, ports),
            &Operand::Negated(value) => {
                let ty = type_for(value, spec);
                match spec.is_some_and(|spec| spec.has(Flag::Negate)) {
                    true => Slot::Negated(Box::new(self.scalar_slot(value, spec, role, ports))),
                    false => {
                        ports.args.push(self.read_operand(operand, ty));
                        Slot::Read { arg: ports.args.len() - 1, ty, takes_literal: false }
                    }
                }
            }
            &Operand::Selected(value, selector) => {
                let mut inner = self.scalar_slot(value, spec, role, ports);
                inner.forbid_literals();
                match inner {
                    Slot::Negated(inner) => {
                        Slot::Negated(Box::new(Slot::Selected(inner, selector)))
                    }
                    _ => Slot::Selected(Box::new(inner), selector),
                }
            }
            Operand::Both(both) => Slot::Both(vec![
                self.scalar_slot(both[0], spec, role, ports),
                self.scalar_slot(both[1], None, Role::Write, ports),
            ]),
            Operand::Vector(values) => {
                let spec = spec.filter(|spec| matches!(spec.shape, Shape::Vector(_)));
                Slot::Vector(
                    values
                        .iter()
                        .map(|&value| self.scalar_slot(value, spec, role, ports))
                        .collect(),
                )
            }
            Operand::Coordinates(values) => {
                let coordinate = match spec.map(|spec| &spec.shape) {
                    Some(Shape::Tuple(parts)) => parts.last(),
                    _ => None,
                };
                let slots = values.iter().enumerate().map(|(position, &value)| {
                    let mut slot = self.scalar_slot(
                        value,
                        coordinate.filter(|_| position > 0),
                        Role::Read,
                        ports,
                    );
                    slot.forbid_literals();
                    slot
                });
                Slot::Coordinates(slots.collect())
            }
            &(Operand::Address(base, _) | Operand::Incrementing(base, _)) => {
                let offset = if let Operand::Address(_, offset) = *operand { offset } else { 0 };
                let natural =
                    if type_for(base, None).bits() == 64 { Space::Generic } else { Space::Tensor };
                let space =
                    spec.and_then(OperandSpec::access).map_or(natural, |access| access.space);
                let (mut base, mut offset) = self.read_address(base, offset, space);
                if space == Space::Generic && self.graph().has_relative_generics {
                    let relative = self.graph().add_number(base, offset);
                    (base, offset) = (self.generic_on_target(relative), 0);
                }
                ports.args.push(base);
                Slot::Address { arg: ports.args.len() - 1, offset, space }
            }
            Operand::Element { .. } => Slot::Sink,
        }
    }

    fn scalar_slot(
        &mut self,
        value: Value,
        spec: Option<&OperandSpec>,
        role: Role,
        ports: &mut Ports,
    ) -> Slot {
        let ty = type_for(value, spec);
        let is_widened = spec.is_some_and(|spec| spec.has(Flag::Wider))
            && ty.is_integer_or_bits()
            && ty.bits() < 32;
        let bits = if is_widened { 32 } else { register_bits(ty) };
        let (arg, result) = (ports.args.len(), ports.results.len());
        match value {
            Value::Sink => return Slot::Sink,
            Value::Special(register, _) if register.is_clock() => {
                return Slot::Clock(&register.name);
            }
            Value::Negated(register) if spec.is_some_and(|spec| spec.has(Flag::Negate)) => {
                return Slot::Negated(Box::new(self.scalar_slot(
                    Value::Register(register),
                    spec,
                    role,
                    ports,
                )));
            }
            _ => {}
        }
        if role != Role::Write {
            let read = match value {
                Value::Pair(Side::Register(low), Side::Register(high))
                    if ports.is_store && bits == 64 =>
                {
                    let [low, high] = [low, high].map(|register| self.read_register(register));
                    self.graph().pack_data(low, high)
                }
                _ => self.read(value, if is_widened { Type::B32 } else { ty }),
            };
            ports.args.push(read);
        }
        if role.writes() {
            ports.results.push((value, bits, ty));
        }
        match role {
            Role::Write => Slot::Write { result, ty },
            Role::ReadWrite => Slot::Update { arg, result, ty },
            Role::Read | Role::Mention => {
                let is_literal_type = ty.is_integer_or_bits() || is_real(ty) || ty == Type::PRED;
                let takes_literal =
                    is_literal_type && !spec.is_some_and(|spec| spec.has(Flag::Register));
                Slot::Read { arg, ty, takes_literal }
            }
        }
    }

    /// The constant at an offset in a bank. With an index it is a load, which may be out of bounds.
    pub fn read_bank(
        &mut self,
        space: Space,
        index: Option<Register>,
        offset: i64,
        bits: u32,
    ) -> Id {
        let index = index.map(|index| self.read_register(index));
        let fixed = index.map_or(Some(0), |index| self.graph().signed_number(index));
        let Space::Bank(bank) = space else { return self.graph().undefined(bits) };
        if let Some(Ok(offset)) = fixed.map(|fixed| u32::try_from(fixed + offset)) {
            match self.layout.driver_word(bank, offset) {
                Some(DriverWord::Special(name)) if bits == 32 => {
                    return self.read_bits(Value::special(name), bits, false);
                }
                // It is the default cache policy, which code only passes on.
                Some(DriverWord::GlobalDescriptor(_)) => return self.graph().constant(0, bits),
                _ => {}
            }
            let literal =
                self.layout.bank(bank).filter(|_| bank == self.listing.generation.literal_bank());
            return match literal.and_then(|section| section.read(offset.into(), (bits / 8).into()))
            {
                Some(number) => self.graph().constant(number, bits),
                None if bits == 64 => {
                    let [low, high] = [offset, offset + 4]
                        .map(|at| self.graph().intern(Op::InBank(bank, at), &[], 32));
                    self.graph().pack(low, high)
                }
                None => self.graph().intern(Op::InBank(bank, offset), &[], bits),
            };
        }
        let start = self.graph().address_in(space, 0);
        let address = index.map_or(start, |index| self.graph().add(start, index));
        let (base, offset) = self.split_address(address, offset, Space::Const);
        let ty = untyped(bits);
        let operator = Operator::Load(Access::new(Space::Const, ty));
        let operands = vec![
            Slot::Write { result: 0, ty },
            Slot::Address { arg: 0, offset, space: Space::Const },
        ];
        let widths = [bits.max(32)];
        let loaded =
            self.add_instruction(operator, operands, Effect::Observes, &[base], &widths)[0];
        self.graph().resize(loaded, bits, false)
    }
}

impl Slot {
    fn forbid_literals(&mut self) {
        match self {
            Slot::Read { takes_literal, .. } => *takes_literal = false,
            Slot::Negated(inner) => inner.forbid_literals(),
            _ => {}
        }
    }
}

/// The type that the tables give an operand, or else that of its registers.
fn type_for(value: Value, spec: Option<&OperandSpec>) -> Type {
    let natural = match value {
        Value::Register(register) | Value::Negated(register) => {
            register.id().map_or(32, |id| width_of(id as usize))
        }
        Value::Truth(_) => 1,
        Value::Half(..) => 16,
        Value::Pair(..) | Value::NegatedPair(..) | Value::Double(_) | Value::Symbol(..) => 64,
        _ => 32,
    };
    // An operand that may be wider than its type, as the address of `isspacep` may, is read whole.
    let is_wide_source = |spec: &OperandSpec| {
        spec.has(Flag::Wider)
            && spec.role == Role::Read
            && matches!(value, Value::Pair(..))
            && spec.ty.bits() < 64
    };
    spec.filter(|spec| !matches!(spec.shape, Shape::Any) && !is_wide_source(spec))
        .map_or(untyped(natural), |spec| spec.ty)
}
