//! What the registers of a PTX or PTXPlus function point to.

use ptxls_syntax::ptx::Constant;

use super::value::{Amount, Base, Pointer, Value};
use crate::ir::flow::{self, Domain, Reads};
use crate::isa::ptx::{Mnemonic, Space, TypeClass};
use crate::isa::sass::tesla;
use crate::model::ptx::{
    Body, ModuleScope, Operand, OperandKind, Origin, Suffix, SymbolId, SymbolKind,
};

/// [`Base::Variable`] and [`Base::Parameter`] hold a [`SymbolId`].
pub struct PtxPointers<'a> {
    pub body: &'a Body,
    pub is_ptxplus: bool,
    /// The width of a generic address.
    pub address_bits: u32,
}

/// An instruction with what its registers hold.
struct Step<'a> {
    pointers: &'a PtxPointers<'a>,
    position: usize,
    reads: Reads<'a, Value>,
}

impl<'a> PtxPointers<'a> {
    pub fn new(body: &'a Body, module: &ModuleScope) -> PtxPointers<'a> {
        PtxPointers {
            body,
            is_ptxplus: module.is_ptxplus,
            address_bits: if module.address_bits == Some(64) { 64 } else { 32 },
        }
    }

    /// The value of a source, or the address between an operand's brackets. `None` if nothing wrote it.
    pub fn value_of(
        &self,
        position: usize,
        operand: &Operand,
        reads: Reads<Value>,
    ) -> Option<Value> {
        Step { pointers: self, position, reads }.value(operand)
    }

    /// The space that a `cvta`, a `mapa` or an `isspacep` names.
    pub fn window(mnemonic: &Mnemonic) -> Space {
        mnemonic.spaces.first().copied().unwrap_or(Space::Generic)
    }

    /// Whether a conversion's source is not what it converts from.
    pub fn is_converted_wrongly(source: Pointer, window: Space, is_to_generic: bool) -> bool {
        let is_right_form = window == Space::Global || source.is_generic != is_to_generic;
        source.is_certain() && (source.space != window || !is_right_form)
    }

    fn address_of(&self, symbol: SymbolId, position: usize) -> Value {
        let space = match &self.body[symbol].kind {
            SymbolKind::Variable(variable) => variable.space,
            SymbolKind::ConstantPointer { .. } => Some(Space::Const),
            _ => None,
        };
        match space {
            None | Some(Space::Reg | Space::Tex) => Value::Unknown,
            Some(space) => Value::Address(Pointer::new(space, Base::Variable(symbol.0), position)),
        }
    }

    /// Tesla's PTXPlus reads its parameters from shared memory.
    fn parameter_in_shared_memory(&self, address: i64) -> Option<Base> {
        // They have 256 bytes, and are the first symbols.
        const MOST_PARAMETERS: usize = 256;
        let symbols = (0..)
            .zip(&self.body.symbols)
            .take(MOST_PARAMETERS)
            .filter(|(_, symbol)| symbol.origin == Origin::Parameter);
        let has_wide_parameter = symbols
            .clone()
            .any(|(_, symbol)| symbol.variable().and_then(|variable| variable.bytes()) == Some(8));
        let mut end = tesla::PARAMETER_BASE;
        for (id, symbol) in symbols {
            let variable = symbol.variable()?;
            let start = end.checked_next_multiple_of(variable.alignment())?;
            end = start.checked_add(variable.bytes()?)?;
            let may_be_pointer = end - start >= 8 || !has_wide_parameter;
            if (start..end).contains(&(address as u64)) {
                return may_be_pointer
                    .then_some(Base::Parameter(id, (address as u64 - start) as u32));
            }
        }
        None
    }
}

impl Domain for PtxPointers<'_> {
    type Fact = Value;
    const UNKNOWN: Value = Value::Mixed;

    fn on_entry(&self, register: flow::RegisterId) -> Option<Value> {
        (self.is_ptxplus || self.body.is_initialized(register)).then_some(Value::Unknown)
    }

    fn join(&self, left: Value, right: Value) -> Value {
        left.join(right)
    }

    fn written(
        &self,
        position: usize,
        register: flow::RegisterId,
        reads: Reads<Value>,
    ) -> Option<Value> {
        let instruction = &self.body.instructions[position];
        let (Some(mnemonic), [result, sources @ ..]) =
            (&instruction.mnemonic, &self.body[instruction.operands])
        else {
            return Some(Value::Unknown);
        };
        // A pair's low register stands for it, and flags may stand before the result.
        let carrier = match result.kind {
            OperandKind::Vector
                if self.is_ptxplus && !mnemonic.has("v2") && !mnemonic.has("v4") =>
            {
                self.body[result.parts].first()
            }
            OperandKind::Pair if self.is_ptxplus => self.body[result.parts].last(),
            _ => Some(result),
        };
        let is_carried = carrier.is_some_and(|carrier| matches!(carrier.kind, OperandKind::Register(own, Suffix::None) if own.0 == register));
        if !is_carried || !instruction.is_well_formed {
            return Some(Value::Unknown);
        }
        Step { pointers: self, position, reads }.result(mnemonic, sources)
    }
}

impl Step<'_> {
    fn value(&self, operand: &Operand) -> Option<Value> {
        let (body, is_ptxplus) = (self.pointers.body, self.pointers.is_ptxplus);
        let parts = &body[operand.parts];
        let first = || parts.first().map_or(Some(Value::exactly(0)), |base| self.value(base));
        Some(match operand.kind {
            OperandKind::Register(register, Suffix::None) => self.reads.get(register.0)?,
            OperandKind::Constant(Constant::Integer { bits, .. }) => Value::exactly(bits as i64),
            OperandKind::Special(..) | OperandKind::Register(_, Suffix::Low | Suffix::High) => {
                Value::ANY_NUMBER
            }
            OperandKind::Symbol(symbol) => self.pointers.address_of(symbol, self.position),
            OperandKind::Offset(offset) | OperandKind::Address(offset) => {
                first()?.plus(Value::exactly(offset))
            }
            OperandKind::Element { offset, .. } if !is_ptxplus => {
                let element = parts
                    .first()
                    .and_then(|array| body.symbol_of(array)?.variable()?.element_bytes());
                let index = parts
                    .get(1)
                    .map_or(Some(Value::exactly(0)), |index| self.value(index))?
                    .plus(Value::exactly(offset));
                first()?.plus(Value::Number(
                    index
                        .amount()
                        .times(element.map_or(Amount::ANY, |bytes| Amount::exactly(bytes as i64))),
                ))
            }
            OperandKind::Memory { space: Space::Shared, offset, .. }
                if parts.is_empty() && body.is_kernel =>
            {
                let parameter = self.pointers.parameter_in_shared_memory(offset);
                parameter.map_or(Value::ANY_NUMBER, |base| {
                    Value::Address(Pointer::new(Space::Generic, base, self.position))
                })
            }
            OperandKind::Element { .. } | OperandKind::Memory { .. } => Value::ANY_NUMBER,
            OperandKind::Vector if is_ptxplus && parts.len() == 2 => first()?,
            OperandKind::Negated => first()?.negated(),
            _ => Value::Unknown,
        })
    }

    fn result(&self, mnemonic: &Mnemonic, sources: &[Operand]) -> Option<Value> {
        let Some(ty) = mnemonic.types.first().filter(|ty| ty.is_integer_or_bits()) else {
            return Some(Value::Unknown);
        };
        let source = |index: usize| {
            sources.get(index).map_or(Some(Value::Unknown), |source| self.value(source))
        };
        let is_wide = mnemonic.has("wide");
        let bits = ty.bits() << u32::from(is_wide);
        let product = || {
            let factor = |index| {
                Some(if is_wide {
                    self.widened(source(index)?, ty.bits(), ty.class())
                } else {
                    source(index)?
                })
            };
            Some(factor(0)?.times(factor(1)?))
        };
        let is_plain = !mnemonic.has("hi") && !mnemonic.has("sat");
        let value = match mnemonic.opcode.family {
            "mov" if self.is_cut(source(0)?, bits) => self.cut(source(0)?),
            "mov" => source(0)?,
            "shfl" => source(0)?.map(|amount| amount.blurred(0)),
            "cvta" => self.converted(source(0)?, mnemonic, &sources[0]),
            "mapa" => source(0)?.pointer().map_or(Value::Unknown, Value::Address),
            "cvt" => self.resized(source(0)?, mnemonic),
            "ld" => self.loaded(source(0)?, bits),
            "add" if is_plain => source(0)?.plus(source(1)?),
            "sub" if is_plain => source(0)?.minus(source(1)?),
            "neg" => source(0)?.negated(),
            "not" => source(0)?.negated().plus(Value::exactly(-1)),
            "mul" if is_plain => product()?,
            "mad" if is_plain => product()?.plus(source(2)?),
            "mad" | "mad24" => Value::ANY_NUMBER.plus(source(2)?),
            "shl" => source(0)?.shifted_left(source(1)?),
            "and"
                if bits == 64
                    && source(1)?.amount().exact() == Some(0xffff_ffff)
                    && source(0)?.pointer().is_some() =>
            {
                self.cut(source(0)?)
            }
            "and" => source(0)?.and(source(1)?, bits),
            "or" | "xor" => source(0)?.merged(source(1)?),
            "selp" | "slct" | "min" | "max" => source(0)?.join(source(1)?),
            "mul" | "mul24" | "shr" | "div" | "rem" | "bfe" | "popc" | "clz" | "set" => {
                Value::ANY_NUMBER
            }
            _ => Value::Unknown,
        };
        Some(value.map(|amount| amount.wrapped(bits)))
    }

    /// Whether `bits` are too few for an address that needs all of a generic one's.
    fn is_cut(&self, value: Value, bits: u32) -> bool {
        !self.pointers.is_ptxplus
            && bits < self.pointers.address_bits
            && value.pointer().is_some_and(|pointer| pointer.is_generic && !pointer.is_cut)
    }

    fn cut(&self, value: Value) -> Value {
        match value {
            Value::Address(pointer) if self.is_cut(value, 32) => {
                Value::Address(Pointer { is_cut: true, origin: self.position as u32, ..pointer })
            }
            _ => value,
        }
    }

    fn widened(&self, value: Value, bits: u32, class: TypeClass) -> Value {
        match value {
            Value::Number(amount) if class != TypeClass::Signed && amount.constant < 0 => {
                Value::Number(amount.blurred(bits as u8))
            }
            Value::Address(_) if bits >= 32 => value,
            // Too narrow for a generic address, so any sum with one leads where that does.
            _ => Value::Number(value.amount()),
        }
    }

    fn resized(&self, value: Value, mnemonic: &Mnemonic) -> Value {
        match mnemonic.types[..] {
            [to, from] if from.is_integer() && !mnemonic.has("sat") => match to.bits() {
                bits if bits > from.bits() => self.widened(
                    value.map(|amount| amount.wrapped(from.bits())),
                    from.bits(),
                    from.class(),
                ),
                ..32 => Value::Number(value.amount().blurred(8)),
                bits if self.is_cut(value, bits) => self.cut(value),
                _ => value,
            },
            _ => Value::ANY_NUMBER,
        }
    }

    fn converted(&self, source: Value, mnemonic: &Mnemonic, operand: &Operand) -> Value {
        let (window, is_to_generic) =
            (PtxPointers::window(mnemonic), mnemonic.opcode.name == "cvta");
        let is_named = !matches!(operand.kind, OperandKind::Register(..));
        let (base, offset, is_cut) = match source {
            // It has been reported, and one cause gets one message.
            Value::Address(pointer)
                if !is_named
                    && PtxPointers::is_converted_wrongly(pointer, window, is_to_generic) =>
            {
                return Value::Mixed;
            }
            Value::Address(pointer) => {
                (pointer.base, pointer.offset, pointer.is_cut && window == Space::Global)
            }
            _ => (Base::Unknown, Amount::ANY, false),
        };
        let origin = source
            .pointer()
            .filter(|_| is_cut)
            .map_or(self.position as u32, |pointer| pointer.origin);
        Value::Address(Pointer {
            space: window,
            is_generic: is_to_generic || window == Space::Global,
            is_cut,
            base,
            offset,
            origin,
        })
    }

    fn loaded(&self, address: Value, bits: u32) -> Value {
        let body = self.pointers.body;
        let parameter =
            address.pointer().and_then(|pointer| match (pointer.base, pointer.offset.exact()?) {
                (Base::Variable(symbol), offset)
                    if body[SymbolId(symbol)].origin == Origin::Parameter =>
                {
                    Some(Base::Parameter(symbol, offset.try_into().ok()?))
                }
                _ => None,
            });
        match parameter {
            Some(base) if bits >= self.pointers.address_bits => {
                Value::Address(Pointer::new(Space::Generic, base, self.position))
            }
            _ if bits < 32 || (self.pointers.is_ptxplus && bits < self.pointers.address_bits) => {
                Value::ANY_NUMBER
            }
            _ => Value::Unknown,
        }
    }
}
