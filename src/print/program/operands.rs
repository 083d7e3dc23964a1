//! Reads and writes the operands of an operation, whose registers have no types, as typed values.

use super::graph::{Base, Id, Op};
use super::machine::Machine;
use super::types::{F32, F64, is_real, is_signed};
use crate::analysis::pointers::WINDOW_BITS;
use crate::ir::Computation::{Negate, Or, Xor};
use crate::ir::{Mode, Operand, Side, SymbolId, SymbolKind, Value};
use crate::isa::ptx::{Type, TypeClass};
use crate::isa::{Space, Word};

/// How deep in a sum the variable that an address points into is looked for.
const DEEPEST_BASE: u32 = 3;

impl Machine<'_> {
    /// A scalar operand, or the values in braces that together fill the type.
    pub fn read_operand(&mut self, operand: &Operand, ty: Type) -> Id {
        match operand {
            &Operand::Negated(value) => {
                let value = self.read(value, ty);
                self.negated(value, ty)
            }
            Operand::Vector(parts) => self.read_packed(parts, ty.bits()),
            _ => self.read(operand.values().next().unwrap_or(Value::Broken), ty),
        }
    }

    fn read_packed(&mut self, parts: &[Value], bits: u32) -> Id {
        if let &[only] = parts {
            return self.read_bits(only, bits, false);
        }
        let (low, high) = parts.split_at(parts.len() / 2);
        let [low, high] = [low, high].map(|half| self.read_packed(half, bits / 2));
        self.graph().pack(low, high)
    }

    pub fn read(&mut self, value: Value, ty: Type) -> Id {
        match value {
            Value::Float(bits) if ty == F64 => {
                self.graph().constant(f64::from(f32::from_bits(bits)).to_bits(), 64)
            }
            Value::Double(bits) if ty == F32 => {
                self.graph().constant((f64::from_bits(bits) as f32).to_bits().into(), 32)
            }
            Value::Negated(register) => {
                self.read_operand(&Operand::Negated(Value::Register(register)), ty)
            }
            Value::NegatedPair(low, high) => self.read_operand(
                &Operand::Negated(Value::Pair(Side::Register(low), Side::Register(high))),
                ty,
            ),
            _ => self.read_bits(value, register_bits(ty), is_signed(ty)),
        }
    }

    pub fn read_bits(&mut self, value: Value, bits: u32, is_signed: bool) -> Id {
        let found = match value {
            Value::Register(register) | Value::Piece(register) => self.read_register(register),
            Value::Half(register, word) => {
                let whole = self.read_register(register);
                if word == Word::Low {
                    self.graph().low(whole, 16)
                } else {
                    self.graph().high(whole)
                }
            }
            Value::Pair(low, high) => {
                let is_word = [low, high].iter().any(|side| matches!(side, Side::Half(..)));
                self.read_packed(
                    &[low.into(), high.into()],
                    if is_word || bits == 32 { 32 } else { 64 },
                )
            }
            Value::Truth(truth) => self.graph().constant(truth.into(), bits),
            Value::Special(register, axis) => {
                self.graph().intern(Op::Special(&register.name, axis), &[], register.ty.bits())
            }
            Value::Memory { space, index, offset, .. } => {
                return self.read_bank(space, index, offset.into(), bits);
            }
            Value::Symbol(symbol, offset) => self.symbol_address(symbol, offset),
            Value::StackTop => {
                let (stack, size) = (
                    self.graph().intern(Op::Address(Base::Stack), &[], 32),
                    self.function.stack_size,
                );
                self.graph().add_number(stack, size as i64)
            }
            _ => match value.number() {
                Some(number) => self.graph().constant(number, bits),
                None => self.graph().undefined(bits),
            },
        };
        self.graph().resize(found, bits, is_signed)
    }

    fn negated(&mut self, value: Id, ty: Type) -> Id {
        let graph = self.graph();
        match ty.class() {
            TypeClass::Predicate => graph.not(value),
            _ if is_real(ty) => graph.compute(Negate, Mode::of(ty), &[value]),
            TypeClass::Float | TypeClass::Format => {
                let signs =
                    if ty.name().starts_with("f32") { 0x8000_0000_8000_0000 } else { 0x8000_8000 };
                let signs = graph.constant(signs, graph.bits(value));
                graph.logic(Xor, value, signs)
            }
            _ => graph.negate(value),
        }
    }

    fn symbol_address(&mut self, symbol: SymbolId, offset: i64) -> Id {
        match self.function[symbol].kind {
            SymbolKind::Parameter(parameter) => {
                self.graph().address_in(Space::Param, parameter.offset as i64 + offset)
            }
            SymbolKind::Bank(bank) => self.graph().address_in(Space::Bank(bank), offset),
            kind => {
                let graph = self.graph();
                let mut address = graph.intern(Op::Address(Base::Symbol(symbol)), &[], 64);
                // The code puts its block's rank over a shared variable's address itself.
                if matches!(kind, SymbolKind::Variable { space: None, .. })
                    && graph.reserved_shared > 0
                {
                    address = graph.masked(address, (1 << WINDOW_BITS) - 1);
                }
                self.graph().add_number(address, offset)
            }
        }
    }

    /// The bytes at an offset from the first parameter. One load may span several parameters.
    pub fn read_parameter(&mut self, offset: u32, bits: u32) -> Id {
        let (start, size) = match self.routine {
            0 => match self
                .function
                .parameter_before(offset.into())
                .filter(|_| self.program.parameter_block.is_none())
            {
                Some((_, parameter)) => (parameter.offset as u32, parameter.size as u32),
                None => (0, u32::MAX),
            },
            _ => (offset & !3, 4),
        };
        let (within, bytes) = (offset - start, bits / 8);
        if within + bytes > size && bytes == 8 {
            let [low, high] = [offset, offset + 4].map(|offset| self.read_parameter(offset, 32));
            return self.graph().pack(low, high);
        }
        if within + bytes > size && bytes > 1 {
            let [low, high] =
                [offset, offset + bytes / 2].map(|offset| self.read_parameter(offset, bits / 2));
            let graph = self.graph();
            let [low, high] = [low, high].map(|half| graph.widen(half, 32, false));
            let high = graph.shift_left_by(high, bits / 2);
            let both = graph.logic(Or, low, high);
            return graph.resize(both, bits, false);
        }
        let whole = match self.parameter_words.get(&start) {
            _ if within >= size => return self.graph().constant(0, bits),
            Some(&passed) => passed,
            None if matches!(size, 1 | 2 | 4 | 8) => {
                self.graph().intern(Op::Parameter(start), &[], size * 8)
            }
            None => return self.graph().intern(Op::Parameter(offset), &[], bits),
        };
        let graph = self.graph();
        let part = match graph.bits(whole) {
            own if own == bits => return whole,
            64 if within >= 4 => graph.high(whole),
            _ => graph.resize(whole, 32, false),
        };
        let part = graph.shift_right_by(part, within % 4 * 8, false);
        graph.resize(part, bits, false)
    }

    /// An address as a base and a constant. If it plainly points into a variable, the base is
    /// that variable's address, or the sum of that and one other value.
    pub fn read_address(&mut self, base: Value, offset: i64, space: Space) -> (Id, i64) {
        let bits = if matches!(space, Space::Global | Space::Generic) { 64 } else { 32 };
        let base = self.read_bits(base, bits, false);
        self.split_address(base, offset, space)
    }

    pub fn split_address(&mut self, mut base: Id, offset: i64, space: Space) -> (Id, i64) {
        let graph = self.graph();
        if space == Space::Shared {
            base = graph.shared_address(base);
        }
        let (rest, own) = graph.split_offset(base);
        let (mut base, mut offset) = match i32::try_from(own.saturating_add(offset)) {
            Ok(both) if graph.may_reopen(base) => (rest, both.into()),
            _ => (base, offset),
        };
        if let Some((variable, Base::Variable(own_space, start))) =
            graph.variable_in(base, DEEPEST_BASE)
            && let Some(index) = graph.without_term(base, variable, DEEPEST_BASE)
        {
            let (index, own) =
                graph.number(index).map_or(graph.split_offset(index), |_| (index, 0));
            let address = graph.address_in(own_space, i64::from(start) + offset + own);
            (base, offset) = graph.split_offset(address);
            base = graph.add(base, index);
        } else if let Some((variable, _)) = graph.variable_in(base, DEEPEST_BASE)
            && let Some(index) = graph.without_term(base, variable, DEEPEST_BASE)
        {
            let (index, own) =
                if graph.may_reopen(index) { graph.split_offset(index) } else { (index, 0) };
            (base, offset) = (graph.add(variable, index), i64::from((offset + own) as i32));
        }
        (base, offset)
    }

    /// A value that is narrower than its register fills the rest with its sign, or with zeros.
    pub fn write_operand(&mut self, operand: &Operand, value: Id, is_signed: bool) {
        match operand {
            Operand::Vector(parts) => self.write_packed(parts, value),
            _ => self.write(operand.values().next().unwrap_or(Value::Sink), value, is_signed),
        }
    }

    fn write_packed(&mut self, parts: &[Value], value: Id) {
        if let &[only] = parts {
            return self.write(only, value, false);
        }
        let (lows, highs) = parts.split_at(parts.len() / 2);
        let is_low_unwanted =
            matches!(lows, [Value::Register(register)] if register.is_temporary());
        let graph = self.graph();
        let low = graph.low(value, graph.bits(value) / 2);
        let high = if is_low_unwanted { graph.high_alone(value) } else { graph.high(value) };
        self.write_packed(highs, high);
        self.write_packed(lows, low);
    }

    pub fn write(&mut self, destination: Value, value: Id, is_signed: bool) {
        match destination {
            Value::Register(register) | Value::Piece(register) => {
                self.write_register(register, value, is_signed)
            }
            Value::Half(register, word) => {
                let old = self.read_register(register);
                let graph = self.graph();
                let (new, low, high) =
                    (graph.resize(value, 16, is_signed), graph.low(old, 16), graph.high(old));
                let whole =
                    if word == Word::Low { graph.pack(new, high) } else { graph.pack(low, new) };
                self.write_register(register, whole, false);
            }
            Value::Pair(low, high) => {
                let is_word = [low, high].iter().any(|side| matches!(side, Side::Half(..)));
                let bits = if is_word { 32 } else { 64 };
                let value = self.graph().resize(value, bits, is_signed);
                self.write_packed(&[low.into(), high.into()], value);
            }
            _ => {}
        }
    }
}

/// The width of the register that holds a value of a type.
pub(super) fn register_bits(ty: Type) -> u32 {
    if ty == Type::PRED { 1 } else { ty.bits().clamp(8, 64) }
}
