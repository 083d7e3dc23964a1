//! Reads an instruction's operands in order. Each reader refuses a sign or suffix that it does not account for.

use ptxls_syntax::sass::{Operand, OperandKind, Register, RegisterClass};

use super::builder::{Builder, emit};
use super::constants::constant_operand;
use super::value::{FALSE, File, Name, Part, Value, ZERO};
use crate::isa::Generation;
use crate::isa::sass::Word;

/// What a `-` or `~` in front of an integer source asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Plain,
    Negated,
    Inverted,
}

/// An integer source whose sign is kept apart, because it bears on the carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Term {
    pub value: Value,
    pub sign: Sign,
}

impl From<Value> for Term {
    fn from(value: Value) -> Term {
        Term { value, sign: Sign::Plain }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    Word,
    Pair,
}

impl Width {
    pub fn pair_if(is_pair: bool) -> Width {
        if is_pair { Width::Pair } else { Width::Word }
    }

    pub fn bits(self) -> u32 {
        if self == Width::Pair { 64 } else { 32 }
    }
}

/// The register `offset` places after this one, or `None` for `RZ` and `PT`.
pub(super) fn name_of(register: Register, offset: u32) -> Option<Name> {
    let file = match register.class {
        RegisterClass::Uniform => File::Uniform,
        RegisterClass::Predicate => File::Predicate,
        RegisterClass::UniformPredicate => File::UniformPredicate,
        RegisterClass::Barrier => File::Barrier,
        _ => File::General,
    };
    Some(Name { file, index: register.index? + offset as u16 })
}

pub(super) fn data_register(operand: &Operand) -> Option<Register> {
    operand
        .register()
        .filter(|it| matches!(it.class, RegisterClass::General | RegisterClass::Uniform))
}

pub(super) fn is_predicate(register: Register) -> bool {
    matches!(register.class, RegisterClass::Predicate | RegisterClass::UniformPredicate)
}

fn predicate_register(operand: &Operand) -> Option<Register> {
    operand.register().filter(|&register| is_predicate(register))
}

/// A register, or a pair that starts there, as a source.
pub(super) fn register_value(register: Register, width: Width) -> Value {
    match (name_of(register, 0), name_of(register, 1), width) {
        (Some(low), Some(high), Width::Pair) => {
            Value::Pair(Part::Register(low), Part::Register(high))
        }
        (Some(name), _, _) => Value::Register(name),
        (None, _, _) => ZERO,
    }
}

pub(super) fn is_bare(operand: &Operand) -> bool {
    !operand.is_negated
        && !operand.is_inverted
        && !operand.is_absolute
        && operand.suffixes.is_empty()
}

impl<'a> Builder<'a> {
    /// The next operand, which must have no sign and no suffix.
    pub fn bare(&mut self) -> Option<&'a Operand<'a>> {
        self.next().filter(|operand| is_bare(operand))
    }

    pub fn next_is_predicate(&self) -> bool {
        self.peek().and_then(predicate_register).is_some()
    }

    pub fn next_is_register(&self) -> bool {
        self.peek().and_then(data_register).is_some()
    }

    /// Whether the next operand is `RZ`.
    pub fn next_is_discarded(&self) -> bool {
        self.peek().and_then(data_register).is_some_and(|register| register.index.is_none())
    }

    /// Takes the next operand if it is this word.
    pub fn take_word(&mut self, word: &str) -> bool {
        let is_found = self
            .peek()
            .is_some_and(|operand| is_bare(operand) && operand.kind == OperandKind::Word(word));
        is_found && self.next().is_some()
    }

    pub fn immediate(&mut self) -> Option<i64> {
        self.bare()?.integer()
    }

    /// Where a result goes. `RZ` gives a temporary.
    pub fn result(&mut self, width: Width) -> Option<Value> {
        let register = data_register(self.bare()?)?;
        Some(self.writable(register, width))
    }

    /// Like [`Self::result`], and whether the result also sets the condition code.
    pub fn result_with_flags(&mut self, width: Width) -> Option<(Value, bool)> {
        let operand = self.peek()?;
        if operand.suffixes[..] != ["CC"]
            || operand.is_negated
            || operand.is_inverted
            || operand.is_absolute
        {
            return Some((self.result(width)?, false));
        }
        let register = data_register(self.next()?)?;
        Some((self.writable(register, width), true))
    }

    pub fn writable(&mut self, register: Register, width: Width) -> Value {
        if register.index.is_some() {
            register_value(register, width)
        } else {
            self.temporary(width)
        }
    }

    /// Consecutive result registers.
    pub fn results(&mut self, count: u32) -> Option<Vec<Value>> {
        let register = data_register(self.bare()?)?;
        let at = |offset| {
            name_of(register, offset).map_or_else(|| self.temporary(Width::Word), Value::Register)
        };
        Some((0..count).map(at).collect())
    }

    /// Consecutive source registers. `RZ` stands for as many zeros.
    pub fn words(&mut self, count: u32) -> Option<Vec<Value>> {
        Some(consecutive(data_register(self.bare()?)?, count))
    }

    /// A predicate result, which is `None` for `PT`.
    pub fn predicate_result(&mut self) -> Option<Option<Value>> {
        Some(name_of(predicate_register(self.bare()?)?, 0).map(Value::Register))
    }

    /// A predicate result that listings leave out when it is `PT`.
    pub fn optional_predicate_result(&mut self) -> Option<Option<Value>> {
        if self.next_is_predicate() { self.predicate_result() } else { Some(None) }
    }

    pub fn predicate(&mut self) -> Option<Value> {
        let operand =
            self.next().filter(|it| !it.is_negated && !it.is_absolute && it.suffixes.is_empty())?;
        let value =
            name_of(predicate_register(operand)?, 0).map_or(Value::Truth(true), Value::Register);
        Some(if operand.is_inverted { value.inverted() } else { value })
    }

    pub fn optional_predicate(&mut self, default: Value) -> Option<Value> {
        if self.next_is_predicate() { self.predicate() } else { Some(default) }
    }

    /// Takes a last predicate that has an effect only when it is not `!PT`, and refuses it then.
    pub fn unused_predicate(&mut self) -> Option<()> {
        (self.optional_predicate(FALSE)? == FALSE).then_some(())
    }

    /// An integer source with no sign.
    pub fn integer(&mut self, width: Width) -> Option<Value> {
        let operand = self.bare()?;
        self.unsigned_value(operand, width)
    }

    pub fn word(&mut self) -> Option<Value> {
        self.integer(Width::Word)
    }

    pub fn term(&mut self, width: Width) -> Option<Term> {
        let operand = self.next().filter(|it| !it.is_absolute && it.suffixes.is_empty())?;
        let sign = match (operand.is_negated, operand.is_inverted) {
            (false, false) => Sign::Plain,
            (true, false) => Sign::Negated,
            (false, true) => Sign::Inverted,
            (true, true) => return None,
        };
        Some(Term { value: self.unsigned_value(operand, width)?, sign })
    }

    /// A 32-bit source with its `-` or `~` applied.
    pub fn signed_word(&mut self) -> Option<Value> {
        let term = self.term(Width::Word)?;
        Some(self.apply_sign(term, Width::Word))
    }

    pub fn apply_sign(&mut self, term: Term, width: Width) -> Value {
        let literal = |bits: u64| {
            if width == Width::Pair { Value::wide(bits) } else { Value::word(bits as u32) }
        };
        match (term.sign, term.value.number()) {
            (Sign::Plain, _) => term.value,
            (Sign::Negated, Some(bits)) => literal(bits.wrapping_neg()),
            (Sign::Inverted, Some(bits)) => literal(!bits),
            (Sign::Negated, None) => self.negated(term.value, width),
            (Sign::Inverted, None) => {
                let inverse = self.temporary(width);
                emit!(self, ("not.b{}", width.bits()), inverse, term.value);
                inverse
            }
        }
    }

    /// `-value`, for a value that is not a literal.
    pub fn negated(&mut self, value: Value, width: Width) -> Value {
        match value {
            Value::Register(name) => Value::Negated(name),
            Value::Negated(name) => Value::Register(name),
            Value::Pair(Part::Register(low), Part::Register(high)) => Value::NegatedPair(low, high),
            _ => Value::Negated(self.in_register(value, width)),
        }
    }

    /// The bits of an integer source, whatever its sign and suffixes say.
    pub fn unsigned_value(&mut self, operand: &Operand, width: Width) -> Option<Value> {
        match &operand.kind {
            OperandKind::Register(_) => Some(register_value(data_register(operand)?, width)),
            OperandKind::Constant { .. } | OperandKind::Memory { .. } => {
                let (bank, address) = constant_operand(operand)?;
                self.constant(bank, address, width.bits() / 8)
            }
            OperandKind::Relocation { .. } | OperandKind::Symbol(_) => {
                self.named_address(operand, width)
            }
            _ => {
                let value = operand.integer()?;
                if let Some(address) = self.patched_address(width) {
                    return Some(address);
                }
                if width == Width::Pair {
                    return Some(Value::wide(value as u64));
                }
                // Before Volta most immediates have 20 bits, and listings often print them without their sign.
                let is_short =
                    self.generation() < Generation::Volta && !self.opcode().ends_with("32I");
                let value = if is_short && (0x8_0000..0x10_0000).contains(&value) {
                    value - 0x10_0000
                } else {
                    value
                };
                (i64::from(i32::MIN)..=i64::from(u32::MAX))
                    .contains(&value)
                    .then(|| Value::word(value as u32))
            }
        }
    }

    /// A float source, or a double, with its signs applied.
    pub fn float(&mut self, width: Width) -> Option<Value> {
        let operand =
            self.next().filter(|it| it.suffixes.is_empty() || it.suffixes[..] == ["NEG"])?;
        let value = self.unsigned_float(operand, width)?;
        self.apply_float_signs(operand, value, width)
    }

    pub fn unsigned_float(&mut self, operand: &Operand, width: Width) -> Option<Value> {
        let bits = match (&operand.kind, width) {
            (OperandKind::Decimal(value), _) if value.is_nan() => {
                self.nan_bits(value.is_sign_negative(), width)
            }
            (OperandKind::Word("SNAN"), _) => self.nan_bits(false, width),
            (OperandKind::Decimal(value), Width::Word) => (*value as f32).to_bits().into(),
            (OperandKind::Decimal(value), Width::Pair) => value.to_bits(),
            // Old listings print a float's bits: all 32 for a `32I` opcode, else a sign and the top 20.
            (OperandKind::Hex(bits), Width::Word) if self.opcode().ends_with("32I") => {
                u64::from(*bits as u32)
            }
            (OperandKind::Hex(bits), _)
                if bits.unsigned_abs() < 1 << 20 && self.generation() < Generation::Volta =>
            {
                (bits.unsigned_abs() ^ u64::from(*bits < 0) << 19) << (width.bits() - 20)
            }
            (OperandKind::Hex(_), _) => return None,
            _ => match self.unsigned_value(operand, width)? {
                value if value.number().is_none() => return Some(value),
                literal => literal.number()?,
            },
        };
        Some(float_literal(bits, width))
    }

    /// A listing prints every NaN alike, but selects pass its bits on: often they are the high word of a double.
    fn nan_bits(&mut self, is_negative: bool, width: Width) -> u64 {
        let top_word =
            match (self.function.listing.instructions[self.index].encoding[0], self.generation()) {
                (Some(encoding), Generation::Volta) => Some(encoding >> 32),
                (Some(encoding), Generation::Maxwell) if self.opcode().ends_with("32I") => {
                    Some(encoding >> 20 & 0xffff_ffff)
                }
                (Some(encoding), Generation::Maxwell) => {
                    Some((encoding >> 20 & 0x7_ffff) << 12 | (encoding >> 56 & 1) << 31)
                }
                _ => None,
            };
        if top_word.is_none() && matches!(self.opcode(), "FSEL" | "FCMP") {
            self.approximate("this listing has no encodings, so the bits of the NaN are a guess");
        }
        let guess = if width == Width::Pair { 0x7ff8_0000 } else { 0x7ff0_0000 };
        top_word.unwrap_or(guess | u64::from(is_negative) << 31) << (width.bits() - 32)
    }

    pub fn apply_float_signs(
        &mut self,
        operand: &Operand,
        mut value: Value,
        width: Width,
    ) -> Option<Value> {
        if operand.is_inverted {
            return None;
        }
        let is_negated = operand.is_negated != operand.has_suffix("NEG")
            && operand.kind != OperandKind::Word("SNAN");
        if let Some(mut bits) = value.number() {
            let sign = 1 << (width.bits() - 1);
            bits &= if operand.is_absolute { !sign } else { !0 };
            return Some(float_literal(if is_negated { bits ^ sign } else { bits }, width));
        }
        if operand.is_absolute {
            let magnitude = self.temporary(width);
            emit!(self, ("abs.f{}", width.bits()), magnitude, value);
            value = magnitude;
        }
        Some(if is_negated { self.negated(value, width) } else { value })
    }

    /// A register that holds the value: itself, or a temporary.
    pub fn in_register(&mut self, value: Value, width: Width) -> Name {
        if let Value::Register(name) = value {
            return name;
        }
        let name = self.temporary_name(width);
        self.copy(Value::Register(name), value, width);
        name
    }

    /// The low or high 16 bits of a word.
    pub fn half(&mut self, value: Value, word: Word) -> Value {
        match value.number32() {
            Some(bits) => Value::word(if word == Word::High { bits >> 16 } else { bits & 0xffff }),
            None => Value::Half(self.in_register(value, Width::Word), word),
        }
    }

    /// Two words as a 64-bit value, or two halves as a word.
    pub fn pair(&mut self, low: Value, high: Value) -> Value {
        let mut part = |value: Value| match (value, value.number32()) {
            (Value::Half(name, word), _) => Part::Half(name, word),
            (_, Some(bits)) => Part::Number(bits),
            _ => Part::Register(self.in_register(value, Width::Word)),
        };
        Value::Pair(part(low), part(high))
    }

    /// A word, extended with zeros to 64 bits.
    pub fn zero_extended(&mut self, value: Value) -> Value {
        value.number32().map_or_else(|| self.pair(value, ZERO), |bits| Value::wide(bits.into()))
    }
}

pub(super) fn consecutive(register: Register, count: u32) -> Vec<Value> {
    (0..count).map(|offset| name_of(register, offset).map_or(ZERO, Value::Register)).collect()
}

fn float_literal(bits: u64, width: Width) -> Value {
    if width == Width::Pair { Value::Double(bits) } else { Value::Float(bits as u32) }
}
