//! What each operation makes of the facts about its sources. This is the one place that says so.
//!
//! Machine code keeps a 64-bit pointer in a pair of registers. There the low register stands for the
//! pointer, and the high one counts as a number.

use super::fact::{Amount, Base, Fact, Pointer, WINDOW_BITS};
use crate::ir::flow::{Domain, Reads, RegisterId};
use crate::ir::{
    Access, Adjustment, Computation, Content, File, Function, Mode, Operand, Operation, Operator,
    Parameter, Register, Side, SymbolId, SymbolKind, Value, Window,
};
use crate::isa::Space;
use crate::isa::ptx::{Type, TypeClass};
use crate::isa::sass::tesla;

/// This selector of `prmt` keeps the low three bytes of the second source. From Hopper on, compilers
/// use it to put a block's rank in the top byte of a shared address.
const SET_RANK: i64 = 0x654;

pub(super) struct PointerRules<'a>(pub &'a Function);

/// An operation, with what its registers hold. A result of `None` means that nothing has written one of them.
pub(super) struct Step<'a> {
    pub function: &'a Function,
    pub operation: &'a Operation,
    /// It is `None` where registers are not followed.
    pub reads: Option<Reads<'a, Fact>>,
}

impl Domain for PointerRules<'_> {
    type Fact = Fact;
    const GIVEN_UP: Fact = Fact::Mixed;
    const ON_ENTRY: Fact = Fact::Unknown;

    fn join(&self, left: Fact, right: Fact) -> Fact {
        left.join(right)
    }

    fn written(&self, step: usize, register: RegisterId, reads: Reads<Fact>) -> Option<Fact> {
        Step { function: self.0, operation: &self.0.operations()[step], reads: Some(reads) }
            .written(register)
    }
}

impl Step<'_> {
    fn is_machine_code(&self) -> bool {
        self.function.source.is_machine_code()
    }

    /// The fact about a result that no rule here describes. Machine code makes no pointer in other
    /// ways than these rules know, whereas a PTX instruction may give a whole one.
    fn other(&self) -> Fact {
        if self.is_machine_code() { Fact::ANY_NUMBER } else { Fact::Unknown }
    }

    fn pointer(&self, space: Space, base: Base) -> Fact {
        Fact::Address(Pointer::new(space, base, self.operation.instruction as usize))
    }

    pub fn register(&self, register: Register) -> Option<Fact> {
        match register.id() {
            Some(id) => self.reads?.get(id),
            None if register.file == File::AlwaysZero => Some(Fact::exactly(0)),
            None => Some(Fact::Unknown),
        }
    }

    fn value(&self, value: Value) -> Option<Fact> {
        Some(match value {
            Value::Register(register) => self.register(register)?,
            Value::Negated(register) | Value::NegatedPair(register, _) => {
                self.register(register)?.negated()
            }
            Value::Pair(
                low @ (Side::Register(_) | Side::Number(_)),
                Side::Register(_) | Side::Number(_),
            ) => self.value(low.into())?,
            Value::Integer(number) => Fact::exactly(number),
            Value::Bits(bits) => Fact::exactly(bits as i64),
            Value::Symbol(symbol, offset) => self.address_of(symbol).plus(Fact::exactly(offset)),
            Value::StackTop => self.pointer(Space::Local, Base::Stack),
            // Tesla reads its parameters from shared memory.
            Value::Memory { space: Space::Shared, index: None, offset, .. }
                if self.function.is_kernel
                    && let Some(offset) = (offset as u64).checked_sub(tesla::PARAMETER_BASE) =>
            {
                self.machine_parameter(offset)
            }
            Value::Memory { .. } | Value::Special(..) | Value::Half(..) | Value::Pair(..) => {
                Fact::ANY_NUMBER
            }
            Value::Float(_) | Value::Double(_) | Value::Truth(_) | Value::Label(_) => self.other(),
            Value::Piece(_) | Value::Sink | Value::Broken => Fact::Unknown,
        })
    }

    /// The value of a source, or the address that an operand in brackets gives.
    pub fn operand(&self, position: usize) -> Option<Fact> {
        Some(match self.function.operands(self.operation).get(position) {
            Some(&Operand::Value(value) | &Operand::Incrementing(value, _)) => self.value(value)?,
            Some(&Operand::Negated(value)) => self.value(value)?.negated(),
            Some(&Operand::Address(base, offset)) => self.value(base)?.plus(Fact::exactly(offset)),
            Some(&Operand::Element { array, index, offset }) => {
                let size = match self.function[array].kind {
                    SymbolKind::Variable { element_bytes: Some(bytes), .. } => {
                        Amount::exactly(bytes.into())
                    }
                    _ => Amount::ANY,
                };
                let index = index.map_or(Some(Fact::exactly(0)), |index| self.register(index))?;
                self.address_of(array)
                    .plus(Fact::Number(index.plus(Fact::exactly(offset)).amount().times(size)))
            }
            _ => Fact::Unknown,
        })
    }

    fn address_of(&self, symbol: SymbolId) -> Fact {
        match self.function[symbol].kind {
            SymbolKind::Variable { space: Some(space), .. } => {
                self.pointer(space, Base::Variable(symbol))
            }
            SymbolKind::Parameter(_) => self.pointer(Space::Param, Base::Variable(symbol)),
            SymbolKind::Bank(_) => self.pointer(Space::Const, Base::Variable(symbol)),
            _ => Fact::Unknown,
        }
    }

    /// The registers that an operand consists of, in the order of their words in memory.
    fn words(&self, position: usize) -> impl Iterator<Item = Value> {
        let operand = self.function.operands(self.operation).get(position);
        let data = operand.into_iter().flat_map(|operand| {
            let count = if operand.is_address() {
                0
            } else if matches!(operand, Operand::Both(_)) {
                1
            } else {
                usize::MAX
            };
            operand.values().take(count)
        });
        data.flat_map(|value| match value {
            Value::Pair(low, high) => [Some(low.into()), Some(high.into())],
            _ => [Some(value), None],
        })
        .flatten()
    }

    fn written(&self, id: RegisterId) -> Option<Fact> {
        // Most operations compute one register.
        if let (Operator::Compute(..), [Operand::Value(Value::Register(result)), ..]) =
            (&self.operation.operator, self.function.operands(self.operation))
            && result.id() == Some(id)
        {
            return self.result();
        }
        let (operator, slots) =
            (&self.operation.operator, self.function.frame_slots(self.operation));
        if let (Operator::Store(access), Some(slots)) = (operator, &slots) {
            let word =
                self.words(1).nth((id - slots.start) as usize).filter(|_| access.bytes() >= 4);
            return word.map_or(Some(Fact::Unknown), |word| self.value(word));
        }
        let is_split =
            matches!(self.function.operands(self.operation).first(), Some(Operand::Vector(_)));
        let word = self.words(0).position(
            |word| matches!(word, Value::Register(register) if register.id() == Some(id)),
        );
        Some(match (word, operator) {
            (None, _) | (_, Operator::Opaque { .. }) => Fact::Unknown,
            _ if is_split && !self.is_machine_code() => Fact::Unknown,
            (Some(word), Operator::Load(access)) => match slots {
                // An indexed store may have changed the slot.
                Some(slots) if access.bytes() >= 4 => self
                    .reads?
                    .get(slots.start + word as u32)
                    .unwrap_or(Fact::Unknown)
                    .map(|amount| amount.blurred(0)),
                _ => self.loaded(*access, word)?,
            },
            (Some(0), _) => self.result()?,
            (Some(word), Operator::Compute(Computation::Move, _))
                if let Some(source) = self.words(1).nth(word) =>
            {
                self.value(source)?
            }
            _ => Fact::ANY_NUMBER,
        })
    }

    /// The result, or in machine code its low word.
    fn result(&self) -> Option<Fact> {
        let (fact, bits) = match self.operation.operator {
            Operator::Compute(computation, mode) if mode.ty.is_integer_or_bits() => {
                use Computation::{MultiplyAddCarryWide, MultiplyAddWide, MultiplyWide};
                let is_wide =
                    matches!(computation, MultiplyWide | MultiplyAddWide | MultiplyAddCarryWide);
                (self.computed(computation, mode, is_wide)?, mode.bits() << u32::from(is_wide))
            }
            Operator::Convert(to, from) if to.ty.is_integer_or_bits() => {
                (self.resized(self.operand(1)?, to, from), to.bits())
            }
            Operator::CompareToNumber(_, _, to, _) if to.ty.is_integer_or_bits() => {
                (Fact::ANY_NUMBER, 32)
            }
            Operator::Shuffle(..) => (self.operand(1)?.map(|amount| amount.blurred(0)), 32),
            Operator::ToGeneric(window, ty) => (self.converted(window, true)?, ty.bits()),
            Operator::FromGeneric(window, ty) => (self.converted(window, false)?, ty.bits()),
            Operator::MapToBlock(_, ty) => {
                (self.operand(1)?.pointer().map_or(Fact::Unknown, Fact::Address), ty.bits())
            }
            Operator::Atomic(_, access) if access.bytes() * 8 >= self.function.address_bits => {
                return Some(Fact::Unknown);
            }
            _ => return Some(self.other()),
        };
        Some(
            fact.map(|amount| {
                amount.wrapped(if self.is_machine_code() { bits.min(32) } else { bits })
            }),
        )
    }

    fn computed(&self, computation: Computation, mode: Mode, is_wide: bool) -> Option<Fact> {
        use Computation::*;
        let (source, bits) = (|nth: usize| self.operand(nth + 1), mode.bits());
        let factor =
            |nth| Some(if is_wide { widened(source(nth)?, mode.ty) } else { source(nth)? });
        let product = || Some(factor(0)?.times(factor(1)?));
        Some(match computation {
            Add | Subtract if mode.has(Adjustment::Saturate) => self.other(),
            Move if bits < self.function.address_bits => self.cut(source(0)?),
            Move => source(0)?,
            Add => source(0)?.plus(source(1)?),
            Subtract => source(0)?.minus(source(1)?),
            Negate => source(0)?.negated(),
            Not => source(0)?.negated().plus(Fact::exactly(-1)),
            MultiplyLow | MultiplyWide => product()?,
            MultiplyAddLow | MultiplyAddWide => product()?.plus(source(2)?),
            MultiplyAddHigh | MultiplyAdd24Low | MultiplyAdd24High => {
                Fact::ANY_NUMBER.plus(source(2)?)
            }
            ShiftLeft => source(0)?.shifted_left(source(1)?),
            And if bits == 64
                && source(1)?.amount().exact() == Some(0xffff_ffff)
                && source(0)?.pointer().is_some() =>
            {
                self.cut(source(0)?)
            }
            And => source(0)?.and(source(1)?, bits),
            Or => source(0)?.merged(source(1)?),
            Xor => source(0)?.flipped(source(1)?),
            Select => source(0)?.join(source(1)?),
            // What was added before a number is clamped says nothing of where the result leads.
            Minimum | Maximum => match source(0)?.join(source(1)?) {
                Fact::Number(amount) => Fact::Number(amount.reduced()),
                other => other,
            },
            PermuteBytes if source(2)?.amount().exact() == Some(SET_RANK) => {
                source(1)?.map(|amount| amount.blurred(WINDOW_BITS))
            }
            MultiplyHigh | Multiply24Low | Multiply24High | ShiftRight | Divide | Remainder
            | ExtractField | CountOnes | CountLeadingZeros => Fact::ANY_NUMBER,
            _ => self.other(),
        })
    }

    /// What is left of a value in 32 bits. A generic address of PTX needs all 64.
    fn cut(&self, fact: Fact) -> Fact {
        match fact {
            Fact::Address(pointer)
                if pointer.is_generic
                    && !pointer.is_cut
                    && self.function.address_bits == 64
                    && !self.is_machine_code() =>
            {
                Fact::Address(Pointer {
                    is_cut: true,
                    origin: self.operation.instruction,
                    ..pointer
                })
            }
            _ => fact,
        }
    }

    fn resized(&self, fact: Fact, to: Mode, from: Type) -> Fact {
        match to.bits() {
            _ if !from.is_integer() || to.has(Adjustment::Saturate) => Fact::ANY_NUMBER,
            bits if bits > from.bits() => {
                widened(fact.map(|amount| amount.wrapped(from.bits())), from)
            }
            ..32 => Fact::Number(fact.amount().blurred(8)),
            32 => self.cut(fact),
            _ => fact,
        }
    }

    fn converted(&self, window: Window, is_to_generic: bool) -> Option<Fact> {
        let (space, source) = (window.space, self.operand(1)?);
        let is_in_register = matches!(
            self.function.operands(self.operation).get(1),
            Some(Operand::Value(Value::Register(_)))
        );
        let made = Pointer {
            is_generic: is_to_generic || space == Space::Global,
            offset: Amount::ANY,
            ..Pointer::new(space, Base::Unknown, self.operation.instruction as usize)
        };
        Some(Fact::Address(match source {
            // A check reports this, and one cause gets one message.
            Fact::Address(pointer)
                if is_in_register && pointer.is_unfit_for(space, is_to_generic) =>
            {
                return Some(Fact::Mixed);
            }
            Fact::Address(pointer) if pointer.is_cut && space == Space::Global => {
                Pointer { space, is_generic: true, ..pointer }
            }
            Fact::Address(pointer) => {
                Pointer { base: pointer.base, offset: pointer.offset, ..made }
            }
            Fact::Number(offset) if is_to_generic && self.is_machine_code() => {
                Pointer { base: Base::Window, offset, ..made }
            }
            _ => made,
        }))
    }

    fn loaded(&self, access: Access, word: usize) -> Option<Fact> {
        let address = self.operand(1)?.pointer();
        let parameter = address.and_then(|pointer| match (pointer.base, pointer.offset.exact()?) {
            (Base::Variable(symbol), offset)
                if let SymbolKind::Parameter(parameter) = self.function[symbol].kind =>
            {
                Some((symbol, parameter, u32::try_from(offset).ok()?))
            }
            _ => None,
        });
        let (bits, address_bits) = (access.ty.bits(), self.function.address_bits);
        Some(match parameter {
            _ if !access.ty.is_integer_or_bits() => self.other(),
            _ if bits < 32 => Fact::ANY_NUMBER,
            Some((_, parameter, offset)) if self.is_machine_code() => self.machine_parameter(
                parameter.offset.saturating_add(u64::from(offset) + 4 * word as u64),
            ),
            Some((symbol, _, offset)) if bits >= address_bits => {
                self.pointer(Space::Generic, Base::Parameter(symbol, offset))
            }
            // Only the low word of as many bytes as a pointer has can be one.
            _ if self.is_machine_code()
                && (access.bytes() * 8 < address_bits
                    || !(word as u32 * 32).is_multiple_of(address_bits)) =>
            {
                Fact::ANY_NUMBER
            }
            _ => Fact::Unknown,
        })
    }

    /// The word of machine code's parameters that lies at an offset from the first.
    fn machine_parameter(&self, offset: u64) -> Fact {
        let width = u64::from(self.function.address_bits / 8);
        let holds =
            |(_, parameter): &(SymbolId, Parameter)| offset - parameter.offset < parameter.size;
        let (space, symbol, within) = match (
            self.function.parameter_before(offset).filter(holds),
            self.function.parameter_block,
        ) {
            _ if !offset.is_multiple_of(width) => return Fact::ANY_NUMBER,
            (Some((symbol, parameter)), _) if parameter.size >= width => {
                match (parameter.content, offset - parameter.offset) {
                    (Content::Pointer, 0) => (Space::Global, symbol, 0),
                    (Content::Unknown, within) => (Space::Generic, symbol, within),
                    _ => return Fact::ANY_NUMBER,
                }
            }
            (None, Some(block)) => (Space::Generic, block, offset),
            _ => return Fact::ANY_NUMBER,
        };
        self.pointer(space, Base::Parameter(symbol, within as u32))
    }
}

/// A value of type `from`, in a wider register.
fn widened(fact: Fact, from: Type) -> Fact {
    match fact {
        Fact::Number(amount) if from.class() != TypeClass::Signed && amount.constant < 0 => {
            Fact::Number(amount.blurred(from.bits() as u8))
        }
        Fact::Address(_) if from.bits() >= 32 => fact,
        // It is too narrow for a generic address, so any sum with one leads where that does.
        _ => Fact::Number(fact.amount()),
    }
}
