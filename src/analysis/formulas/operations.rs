//! What each kind of operation leaves in its registers.

use super::formula::{Cause, Formula, Inputs, Kind, ZERO};
use super::operands::{Step, sign_of};
use super::partial::{Binary, Sign};
use super::wide::Wide;
use crate::analysis::pointers::WINDOW_BITS;
use crate::ir::{
    Access, Adjustment, Computation, Logic, Mode, Operand, Operator, Shuffle, Test, Value, Window,
};
use crate::isa::ptx::Type;
use crate::isa::{Space, Word};

impl Step<'_> {
    /// Fills in the results that have formulas. `follows_frame` says that a spilled value is as it was stored.
    pub fn follow(&mut self, follows_frame: bool) -> Option<()> {
        let slots = self.function.frame_slots(self.operation).filter(|_| follows_frame);
        match self.operation.operator {
            Operator::Compute(computation, mode) => self.compute(computation, mode),
            Operator::Convert(to, from)
                if to.ty == Type::U32
                    && !from.is_integer()
                    && self.function.source.is_machine_code() =>
            {
                self.estimate_reciprocal()
            }
            Operator::Convert(to, from) => self.convert(to, from),
            Operator::Compare(test, logic, mode) => self.set_predicates(test, logic, mode.ty),
            Operator::CompareToNumber(test, logic, to, from) if to.ty.is_integer_or_bits() => {
                let passes = self.compare(test, from)?;
                let holds = self.combine(passes, logic)?;
                let number = self.store.extend(Sign::Unsigned, holds.negated(), to.bits());
                self.write(number.into(), to.bits())
            }
            Operator::Load(access) if access.ty.bits() <= 64 => {
                self.load(access, slots.map(|it| it.start))
            }
            Operator::Store(access) if access.ty.bits() >= 32 => {
                let words = self.data(1).flat_map(|value| match value {
                    Value::Pair(low, high) => [Some(low.into()), Some(high.into())],
                    _ => [Some(value), None],
                });
                let words: Vec<Value> = words.flatten().collect();
                for (slot, word) in slots.filter(|slots| slots.len() == words.len())?.zip(words) {
                    let word = self.value(word, 32)?.low;
                    self.results.push((slot, word.into()));
                }
                Some(())
            }
            Operator::ToGeneric(window, ty) => self.change_window(window, ty, true),
            Operator::FromGeneric(window, ty) => self.change_window(window, ty, false),
            Operator::MapToBlock(_, ty) => self.map_to_block(ty),
            Operator::Shuffle(shuffle, _) => self.shuffle(shuffle),
            Operator::Generic(ref mnemonic) if mnemonic.text == "lop3.b32" => self.look_up_bits(),
            _ => None,
        }
    }

    /// What the results without a formula are a function of. It is `None` if each lane may get its own.
    pub fn unknown_inputs(&mut self) -> Option<Inputs> {
        let mut inputs = Inputs::new();
        match self.operation.operator {
            Operator::Compute(
                Computation::AddCarry
                | Computation::MultiplyAddCarryLow
                | Computation::MultiplyAddCarryWide,
                _,
            ) => return None,
            Operator::Compute(..)
            | Operator::Convert(..)
            | Operator::Compare(..)
            | Operator::CompareToNumber(..)
            | Operator::IsIn(_) => {}
            _ => return None,
        }
        inputs.extend(self.reads.iter().flat_map(|(_, held)| [held.low, held.high]));
        for value in self.operands().iter().skip(1).flat_map(Operand::values) {
            if matches!(value, Value::Special(..) | Value::Memory { .. }) {
                inputs.push(self.value(value, 32)?.low);
            }
        }
        inputs.retain(|input| input.exact().is_none());
        Some(inputs)
    }

    /// A `cp.async` whose fourth operand says to fill with zeros does not read its source.
    pub fn uses_address(&mut self, position: usize) -> Option<Formula> {
        let Operator::Generic(mnemonic) = &self.operation.operator else { return None };
        let count = self.operands().len() - usize::from(mnemonic.has("L2::cache_hint"));
        (mnemonic.opcode.name == "cp.async" && position == 1 && count == 4).then_some(())?;
        let operand = self.word(3)?;
        // In PTX, a 1 may be a predicate that says to skip the source, or a size that says to read it.
        let may_be_predicate = !self.function.source.is_machine_code()
            && self.store.possible_bits(operand) <= 1
            && !matches!(self.operands()[3], Operand::Value(Value::Integer(_)));
        let is_skipped = match may_be_predicate {
            true => self.store.anything(Cause::Involved, 1, self.scope),
            false => self.store.binary(Binary::Equal, operand, ZERO),
        };
        Some(self.store.not(is_skipped))
    }

    fn data(&self, position: usize) -> impl Iterator<Item = Value> {
        self.operands().get(position).into_iter().flat_map(Operand::values)
    }

    fn convert(&mut self, to: Mode, from: Type) -> Option<()> {
        (to.ty.is_integer() && from.is_integer() && !to.has(Adjustment::Saturate)).then_some(())?;
        let source = self.source(1, from)?;
        let result = match (to.bits(), from.bits()) {
            (64, 64) => source,
            (64, _) => self.store.widen(sign_of(from), source.low),
            _ => self.extended(source.low, to.ty),
        };
        self.write(result, to.bits())
    }

    /// A result of a load or a conversion, as it fills a register that may be wider.
    fn extended(&mut self, value: Formula, ty: Type) -> Wide {
        let low = self.store.extend(sign_of(ty), value, ty.bits());
        if self.function.source.is_machine_code() {
            low.into()
        } else {
            self.store.widen(sign_of(ty), low)
        }
    }

    fn compare(&mut self, test: Test, ty: Type) -> Option<Formula> {
        ty.is_integer_or_bits().then_some(())?;
        let (left, right) = (self.source(1, ty)?, self.source(2, ty)?);
        let (left, right) = match test {
            Test::Greater | Test::LessOrEqual => (right, left),
            _ => (left, right),
        };
        let holds = match test {
            Test::Equal | Test::NotEqual => self.store.equal_wide(left, right),
            Test::Less | Test::Greater | Test::LessOrEqual | Test::GreaterOrEqual => {
                match ty.bits() {
                    64 => self.store.less_wide(sign_of(ty), left, right),
                    _ => self.store.binary(Binary::Less(sign_of(ty)), left.low, right.low),
                }
            }
            _ => return None,
        };
        let is_opposite = matches!(test, Test::NotEqual | Test::LessOrEqual | Test::GreaterOrEqual);
        Some(if is_opposite { self.store.not(holds) } else { holds })
    }

    fn combine(&mut self, passes: Formula, logic: Option<Logic>) -> Option<Formula> {
        let operator = match logic {
            None => return Some(passes),
            Some(Logic::And) => Binary::And,
            Some(Logic::Or) => Binary::Or,
            Some(Logic::Xor) => Binary::Xor,
        };
        let other = self.condition(3)?;
        Some(self.store.binary(operator, passes, other))
    }

    /// A test of floats is unknown, but what it is combined with may still switch lanes off.
    fn set_predicates(&mut self, test: Test, logic: Option<Logic>, ty: Type) -> Option<()> {
        let passes = match self.compare(test, ty) {
            Some(passes) => passes,
            None if matches!(self.operands().first()?, Operand::Both(_)) => return None,
            None => {
                let inputs = self.unknown_inputs()?;
                self.store.unknown(Cause::Instruction, 1, inputs)
            }
        };
        if let Operand::Both(both) = self.operands().first()? {
            let fails = self.store.not(passes);
            let second = self.combine(fails, logic)?;
            self.write_value(both[1], second.into());
        }
        let first = self.combine(passes, logic)?;
        self.write(first.into(), 32)
    }

    /// `frame` is the first of the frame's slots that it reads, if those are followed.
    fn load(&mut self, access: Access, frame: Option<u32>) -> Option<()> {
        let address = self.address(self.operands().get(1)?)?;
        let (space, size) = (access.space(), access.ty.bytes());
        let destinations: Vec<Value> = self.data(0).collect();
        (destinations.len() == usize::from(access.count)).then_some(())?;
        let is_private = match space {
            Space::Generic => self.store.window_of(address) == Some(Space::Local),
            Space::Param => {
                !self.function.is_kernel || !self.store.is_in_parameters(address.low, self.function)
            }
            _ => space == Space::Local,
        };
        for (offset, destination) in (0..).step_by(size as usize).zip(destinations) {
            let mut word = |offset: u32| {
                let (at, bytes) = (address.low.plus(offset), size.min(4));
                let open = u32::MAX >> (32 - 8 * bytes);
                let known = match frame {
                    Some(first) => {
                        self.held(first + offset / 4).filter(|_| size >= 4).map(|it| it.low)
                    }
                    None => self.fixed_word(space, at, bytes as u8),
                };
                known.unwrap_or_else(|| {
                    let counter = self.store.counter(self.scope);
                    let thread = is_private.then(|| self.store.leaf(Kind::Thread));
                    self.store.unknown(Cause::Memory, open, [at, counter].into_iter().chain(thread))
                })
            };
            let low = word(offset);
            let result = match size {
                8 => Wide { low, high: word(offset + 4) },
                _ => self.extended(low, access.ty),
            };
            self.write_value(destination, result);
        }
        Some(())
    }

    /// A global address is its own generic address.
    fn change_window(&mut self, window: Window, ty: Type, is_to_generic: bool) -> Option<()> {
        let source = match self.operands().get(1)? {
            address @ Operand::Address(..) => self.address(address)?,
            _ => self.source(1, ty)?,
        };
        if window.space == Space::Global {
            return self.write(source, ty.bits());
        }
        let [low, high] =
            [Word::Low, Word::High].map(|it| self.store.leaf(Kind::Window(window.space, it)));
        let result = match is_to_generic {
            true => Wide { low: self.store.add(low, source.low), high },
            false => self.store.subtract(source.low, low).into(),
        };
        self.write(result, ty.bits())
    }

    /// The same place in another block lies a whole number of windows away.
    fn map_to_block(&mut self, ty: Type) -> Option<()> {
        let (address, block) = (self.source(1, ty)?, self.word(2)?);
        let windows = self.store.unknown(Cause::Instruction, u32::MAX, [block]);
        let low = self.store.add(address.low, windows.scaled(1 << WINDOW_BITS));
        self.write(Wide { low, ..address }, ty.bits())
    }

    fn shuffle(&mut self, shuffle: Shuffle) -> Option<()> {
        let (value, operand, control) = (self.word(1)?, self.word(2)?, self.word(3)?.exact()?);
        let (lane, operand) = (self.lane(), self.store.mask(operand, 31));
        let segment = control >> 8 & 31;
        let first = self.store.mask(lane, segment);
        let limit = first.plus(control & 31 & !segment);
        let wanted = match shuffle {
            Shuffle::Up => self.store.subtract(lane, operand),
            Shuffle::Down => self.store.add(lane, operand),
            Shuffle::Butterfly => self.store.binary(Binary::Xor, lane, operand),
            Shuffle::Index => {
                let within = self.store.mask(operand, !segment);
                self.store.add(first, within)
            }
        };
        let (lesser, greater) =
            if shuffle == Shuffle::Up { (wanted, limit) } else { (limit, wanted) };
        let is_outside = self.store.binary(Binary::Less(Sign::Signed), lesser, greater);
        if let Operand::Both(both) = self.operands().first()? {
            let is_inside = self.store.not(is_outside);
            self.write_value(both[1], is_inside.into());
        }
        let source = self.store.select(is_outside, lane, wanted);
        let result = self.store.remake(Kind::Shuffle, Inputs::from([value, source]));
        self.write(Wide { low: result, high: ZERO }, 32)
    }
}
