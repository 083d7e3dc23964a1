//! Reads an operation's sources as formulas, and notes what it writes.

use smallvec::SmallVec;

use super::formula::{Cause, Formula, Kind, Scope, Store, ZERO};
use super::partial::{Binary, Sign};
use super::special::{LANE, Special};
use super::wide::Wide;
use crate::ir::flow::RegisterId;
use crate::ir::{
    Condition, File, Function, Guard, Operand, Operation, Register, Side, SymbolId, SymbolKind,
    Test, Value,
};
use crate::isa::ptx::{Type, TypeClass};
use crate::isa::sass::tesla;
use crate::isa::{Space, Word};

pub(super) type Registers = SmallVec<[(RegisterId, Wide); 4]>;

/// One operation, while it is followed. A register of 32 bits has a high word of zero.
pub(super) struct Step<'a> {
    pub store: &'a mut Store,
    pub function: &'a Function,
    pub operation: &'a Operation,
    /// The innermost loop around it.
    pub scope: Scope,
    pub reads: Registers,
    /// A register that the operation writes and this lacks is unknown.
    pub results: Registers,
}

pub(super) fn sign_of(ty: Type) -> Sign {
    if ty.class() == TypeClass::Signed { Sign::Signed } else { Sign::Unsigned }
}

impl<'a> Step<'a> {
    pub fn operands(&self) -> &'a [Operand] {
        self.function.operands(self.operation)
    }

    pub fn held(&self, id: RegisterId) -> Option<Wide> {
        self.reads.iter().find(|read| read.0 == id).map(|read| read.1)
    }

    fn register(&self, register: Register) -> Option<Wide> {
        if register.file == File::AlwaysZero {
            Some(ZERO.into())
        } else {
            self.held(register.id()?)
        }
    }

    /// The condition under which the operation takes effect.
    pub fn guard(&mut self, guard: Guard) -> Option<Formula> {
        let value = self.register(guard.register)?.low;
        let (holds, is_wanted) = match guard.condition {
            Condition::True | Condition::False => {
                (self.store.mask(value, 1), guard.condition == Condition::True)
            }
            // Tesla's register of flags is taken to hold the integer that set them.
            Condition::Passes(test @ (Test::Equal | Test::NotEqual)) => {
                (self.store.binary(Binary::Equal, value, ZERO), test == Test::Equal)
            }
            _ => return None,
        };
        Some(if is_wanted { holds } else { self.store.not(holds) })
    }

    /// A source as its type reads it. One of fewer than 32 bits is extended to a word.
    pub fn source(&mut self, position: usize, ty: Type) -> Option<Wide> {
        let (value, is_negated) = match *self.operands().get(position)? {
            Operand::Value(Value::Negated(register)) => (Value::Register(register), true),
            Operand::Value(Value::NegatedPair(low, high)) => {
                (Value::Pair(Side::Register(low), Side::Register(high)), true)
            }
            Operand::Value(value) => (value, false),
            Operand::Negated(value) => (value, true),
            Operand::Vector(ref parts) => return self.packed(parts, ty.bits()),
            _ => return None,
        };
        let mut whole = self.value(value, ty.bits())?;
        if ty == Type::PRED {
            let holds = self.store.mask(whole.low, 1);
            return Some(if is_negated { self.store.not(holds) } else { holds }.into());
        }
        if is_negated {
            ty.is_integer_or_bits().then_some(())?;
            whole = match ty.bits() {
                64 => self.store.negate_wide(whole),
                _ => whole.low.negated().into(),
            };
        }
        match ty.bits() {
            64 => Some(whole),
            bits @ ..=32 => Some(self.store.extend(sign_of(ty), whole.low, bits).into()),
            _ => None,
        }
    }

    pub fn word(&mut self, position: usize) -> Option<Formula> {
        Some(self.source(position, Type::U32)?.low)
    }

    pub fn condition(&mut self, position: usize) -> Option<Formula> {
        Some(self.source(position, Type::PRED)?.low)
    }

    /// Two values that make up one of `bits`.
    fn packed(&mut self, parts: &[Value], bits: u32) -> Option<Wide> {
        let &[low, high] = parts else { return None };
        let (low, high) = (self.value(low, bits / 2)?.low, self.value(high, bits / 2)?.low);
        match bits {
            64 => Some(Wide { low, high }),
            32 => {
                let low = self.store.mask(low, 0xffff);
                Some(self.store.add(low, high.scaled(1 << 16)).into())
            }
            _ => None,
        }
    }

    pub fn value(&mut self, value: Value, bits: u32) -> Option<Wide> {
        Some(match value {
            Value::Register(register) => self.register(register)?,
            Value::Half(register, word) => {
                let whole = self.register(register)?.low;
                match word {
                    Word::Low => self.store.mask(whole, 0xffff),
                    Word::High => self.store.shift_right(Sign::Unsigned, whole, 16),
                }
                .into()
            }
            Value::Pair(low, high) => self.packed(&[low.into(), high.into()], bits)?,
            Value::Truth(truth) => Wide::constant(truth.into()),
            Value::Special(register, axis) => self.special(&register.name, axis)?.into(),
            Value::Symbol(symbol, offset) => self.address_of(symbol, offset),
            Value::Memory { space, index, offset, increments: false } => {
                self.in_memory(space, index, offset, bits)?
            }
            Value::StackTop => self.store.unknown(Cause::Entry, u32::MAX, []).into(),
            _ => Wide::constant(value.number()?),
        })
    }

    pub fn lane(&mut self) -> Formula {
        self.store.leaf(Kind::Special(LANE))
    }

    fn special(&mut self, name: &str, axis: Option<u8>) -> Option<Formula> {
        let Some(relation) = name.strip_prefix("%lanemask_") else {
            return Some(self.store.leaf(Kind::Special(Special::named(name, axis)?)));
        };
        let lane = self.lane();
        let own = self.store.binary(Binary::ShiftLeft, Formula::constant(1), lane);
        Some(match relation {
            "lt" => own.plus(u32::MAX),
            "le" => own.scaled(2).plus(u32::MAX),
            "ge" => own.negated(),
            "gt" => own.scaled(2).negated(),
            _ => own,
        })
    }

    fn address_of(&mut self, symbol: SymbolId, offset: i64) -> Wide {
        let [low, high] =
            [Word::Low, Word::High].map(|word| self.store.leaf(Kind::Address(symbol, word)));
        self.offset(Wide { low, high }, offset)
    }

    fn offset(&mut self, base: Wide, offset: i64) -> Wide {
        if offset == 0 { base } else { self.store.add_wide(base, Wide::constant(offset as u64)) }
    }

    /// The address that an operand leads to. Its high word leaves out what a constant offset carries into it.
    pub fn address(&mut self, operand: &Operand) -> Option<Wide> {
        let (base, offset) = match *operand {
            Operand::Address(base, offset) => (self.value(base, 64)?, offset as u32),
            Operand::Incrementing(base, _) => (self.value(base, 64)?, 0),
            Operand::Value(Value::Memory { index, offset, increments, .. })
            | Operand::Negated(Value::Memory { index, offset, increments, .. }) => {
                (self.index(index)?.into(), if increments { 0 } else { offset as u32 })
            }
            Operand::Element { array, index, offset } => {
                let SymbolKind::Variable { element_bytes: Some(bytes), .. } =
                    self.function[array].kind
                else {
                    return None;
                };
                let element = self.index(index)?.plus(offset as u32).scaled(bytes);
                let start = self.address_of(array, 0);
                (Wide { low: self.store.add(start.low, element), ..start }, 0)
            }
            _ => return None,
        };
        Some(Wide { low: base.low.plus(offset), ..base })
    }

    fn index(&self, index: Option<Register>) -> Option<Formula> {
        index.map_or(Some(ZERO), |index| Some(self.register(index)?.low))
    }

    /// The memory that machine code uses as a source.
    fn in_memory(
        &mut self,
        space: Space,
        index: Option<Register>,
        offset: i32,
        bits: u32,
    ) -> Option<Wide> {
        let address = self.index(index)?.plus(offset as u32);
        let bytes = (bits / 8).clamp(1, 4) as u8;
        let low = self.fixed_word(space, address, bytes).or_else(|| {
            let inputs = [address, self.store.counter(self.scope)];
            (space == Space::Shared).then(|| self.store.unknown(Cause::Memory, u32::MAX, inputs))
        })?;
        let high = if bits > 32 { self.fixed_word(space, address.plus(4), 4)? } else { ZERO };
        Some(Wide { low, high })
    }

    /// Up to four bytes of memory that the kernel cannot write.
    pub fn fixed_word(&mut self, space: Space, address: Formula, bytes: u8) -> Option<Formula> {
        match space {
            Space::Bank(_) | Space::Const => {
                Some(self.store.make(Kind::Constant { space, bytes }, [address]))
            }
            _ if !self.function.is_kernel => None,
            Space::Param => match self.store.bare(address.without_offset())? {
                (Kind::Address(symbol, Word::Low), _) => {
                    self.parameter(symbol, address.offset, bytes)
                }
                _ => None,
            },
            // Tesla has the launch's sizes and then the parameters at the start of shared memory.
            Space::Shared if self.function.is_tesla() => {
                let address = address.exact()?;
                if let Some(name) = tesla::launch_value(address.into()).filter(|_| bytes == 2) {
                    return Some(self.value(Value::special(name), 16)?.low);
                }
                let offset = u64::from(address).checked_sub(tesla::PARAMETER_BASE)?;
                let (symbol, parameter) = self.function.parameter_before(offset)?;
                let within = Some(offset - parameter.offset).filter(|&it| it < parameter.size)?;
                self.parameter(symbol, within as u32, bytes)
            }
            _ => None,
        }
    }

    fn parameter(&mut self, symbol: SymbolId, offset: u32, bytes: u8) -> Option<Formula> {
        let SymbolKind::Parameter(own) = self.function[symbol].kind else { return None };
        // Machine code may read two neighbours at once, or name the array that stands for all parameters.
        let from_first = own.offset.checked_add(offset.into())?;
        let described = self.function.parameter_before(from_first).and_then(|(symbol, holder)| {
            let within = Some(from_first - holder.offset).filter(|&it| it < holder.size)?;
            Some((symbol, u32::try_from(within).ok()?))
        });
        let is_placed = self.function.source.is_machine_code();
        let (symbol, offset) = described.filter(|_| is_placed).unwrap_or((symbol, offset));
        Some(self.store.leaf(Kind::Parameter { symbol, offset, bytes }))
    }

    /// Notes that the first operand gets `result`, which has `bits`.
    pub fn write(&mut self, result: Wide, bits: u32) -> Option<()> {
        match self.operands().first()? {
            &Operand::Value(value) => self.write_value(value, result),
            Operand::Both(both) => {
                if matches!(both[1], Value::Register(flags) if flags.file == File::Flags) {
                    let tested = self.store.extend(Sign::Unsigned, result.low, bits);
                    self.write_value(both[1], tested.into());
                }
                self.write_value(both[0], result)
            }
            Operand::Vector(parts) if let &[low, high] = &parts[..] => {
                let upper = match bits {
                    64 => result.high,
                    32 => self.store.shift_right(Sign::Unsigned, result.low, 16),
                    _ => return None,
                };
                let lower = self.store.extend(Sign::Unsigned, result.low, bits / 2);
                self.write_value(low, lower.into());
                self.write_value(high, upper.into())
            }
            _ => None,
        }
    }

    pub fn write_value(&mut self, destination: Value, result: Wide) -> Option<()> {
        match destination {
            Value::Register(register) => {
                let is_wide = matches!(register.file, File::Virtual | File::WideTemporary);
                self.results
                    .push((register.id()?, if is_wide { result } else { result.low.into() }))
            }
            Value::Pair(low @ Side::Register(_), high @ Side::Register(_)) => {
                self.write_value(low.into(), result.low.into());
                self.write_value(high.into(), result.high.into());
            }
            Value::Half(register, word) => {
                let kept = if word == Word::Low { 0xffff_0000 } else { 0xffff };
                let old = self.register(register)?.low;
                let (old, new) = (self.store.mask(old, kept), self.store.mask(result.low, 0xffff));
                let new = if word == Word::Low { new } else { new.scaled(1 << 16) };
                let whole = self.store.add(old, new);
                self.results.push((register.id()?, whole.into()));
            }
            _ => {}
        }
        Some(())
    }
}
