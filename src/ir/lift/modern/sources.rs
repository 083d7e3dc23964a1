//! Reads an instruction's operands in order. Each reader refuses a sign or suffix that it does not account for.

use ptxls_syntax::sass::{self, OperandKind, RegisterClass};

use super::prelude::*;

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

pub(super) fn data_register(operand: &sass::Operand) -> Option<sass::Register> {
    operand
        .register()
        .filter(|it| matches!(it.class, RegisterClass::General | RegisterClass::Uniform))
}

fn predicate_register(operand: &sass::Operand) -> Option<sass::Register> {
    operand.register().filter(|register| register.is_predicate())
}

pub(super) fn is_bare(operand: &sass::Operand) -> bool {
    !operand.has_sign() && operand.suffix().is_empty()
}

impl<'a> Builder<'a, '_> {
    /// The register that an operand names, or the pair that starts there. `RZ` gives `None`.
    fn claim(&mut self, named: sass::Register, width: Width, role: Role) -> Option<Value> {
        self.mentions.claim(named, width.words(), role);
        let first = Register::of(named)?;
        Some(match width {
            Width::Word => Value::Register(first),
            Width::Pair => Value::Pair(Side::Register(first), Side::Register(first.plus(1))),
        })
    }

    pub fn read(&mut self, named: sass::Register, width: Width) -> Value {
        self.claim(named, width, Role::Read).unwrap_or(ZERO)
    }

    /// Reads consecutive registers. `RZ` stands for as many zeros.
    pub fn read_run(&mut self, named: sass::Register, count: u32) -> Vec<Value> {
        self.mentions.claim(named, count, Role::Read);
        (0..count)
            .map(|offset| {
                Register::of(named).map_or(ZERO, |first| Value::Register(first.plus(offset)))
            })
            .collect()
    }

    /// The next operand, which must have no sign and no suffix.
    pub fn bare(&mut self) -> Option<&'a sass::Operand> {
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
        let is_found =
            self.peek().is_some_and(|operand| is_bare(operand) && operand.word() == Some(word));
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
        if operand.suffix() != "CC" || operand.has_sign() {
            return Some((self.result(width)?, false));
        }
        let register = data_register(self.next()?)?;
        Some((self.writable(register, width), true))
    }

    fn writable(&mut self, named: sass::Register, width: Width) -> Value {
        self.claim(named, width, Role::Write).unwrap_or_else(|| self.temporary(width))
    }

    /// Consecutive result registers.
    pub fn results(&mut self, count: u32) -> Option<Vec<Value>> {
        let named = data_register(self.bare()?)?;
        Some(self.write_run(named, count))
    }

    pub fn write_run(&mut self, named: sass::Register, count: u32) -> Vec<Value> {
        self.mentions.claim(named, count, Role::Write);
        let at = |offset| {
            Register::of(named).map_or_else(
                || self.temporary(Width::Word),
                |first| Value::Register(first.plus(offset)),
            )
        };
        (0..count).map(at).collect()
    }

    /// Consecutive source registers. `RZ` stands for as many zeros.
    pub fn words(&mut self, count: u32) -> Option<Vec<Value>> {
        let named = data_register(self.bare()?)?;
        Some(self.read_run(named, count))
    }

    /// A predicate result, which is `None` for `PT`.
    pub fn predicate_result(&mut self) -> Option<Option<Value>> {
        let named = predicate_register(self.bare()?)?;
        Some(self.claim(named, Width::Word, Role::Write))
    }

    /// A predicate result that listings leave out when it is `PT`.
    pub fn optional_predicate_result(&mut self) -> Option<Option<Value>> {
        if self.next_is_predicate() { self.predicate_result() } else { Some(None) }
    }

    pub fn predicate(&mut self) -> Option<Value> {
        let operand =
            self.next().filter(|it| !it.is_negated && !it.is_absolute && it.suffix().is_empty())?;
        let value =
            self.claim(predicate_register(operand)?, Width::Word, Role::Read).unwrap_or(TRUE);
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
        let operand = self.next().filter(|it| !it.is_absolute && it.suffix().is_empty())?;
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
                emit!(self, (Not, width.untyped()), inverse, term.value);
                inverse
            }
        }
    }

    /// `-value`, for a value that is not a literal.
    pub fn negated(&mut self, value: Value, width: Width) -> Value {
        match value {
            Value::Register(name) => Value::Negated(name),
            Value::Negated(name) => Value::Register(name),
            Value::Pair(Side::Register(low), Side::Register(high)) => Value::NegatedPair(low, high),
            _ => Value::Negated(self.in_register(value, width)),
        }
    }

    /// The bits of an integer source, whatever its sign and suffixes say.
    pub fn unsigned_value(&mut self, operand: &sass::Operand, width: Width) -> Option<Value> {
        match &operand.kind {
            OperandKind::Register(_) => Some(self.read(data_register(operand)?, width)),
            OperandKind::Constant { .. } | OperandKind::Memory { .. } => {
                let (bank, address) = operand.constant()?;
                self.mentions.claim_constant(width.bits() / 8);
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
                let is_short = self.generation() < Generation::Volta && !self.has_long_immediate();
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

    /// Before Volta, only the opcodes that end in `32I` have room for 32 bits.
    fn has_long_immediate(&self) -> bool {
        matches!(
            self.opcode,
            IADD32I
                | ISCADD32I
                | IMAD32I
                | IMUL32I
                | LOP32I
                | MOV32I
                | FADD32I
                | FMUL32I
                | FFMA32I
                | HADD2_32I
                | HMUL2_32I
                | HFMA2_32I
        )
    }

    /// A float source, or a double, with its signs applied.
    pub fn float(&mut self, width: Width) -> Option<Value> {
        let operand = self.next().filter(|it| matches!(it.suffix(), "" | "NEG"))?;
        let value = self.unsigned_float(operand, width)?;
        self.apply_float_signs(operand, value, width)
    }

    pub fn unsigned_float(&mut self, operand: &sass::Operand, width: Width) -> Option<Value> {
        let bits = match (&operand.kind, width) {
            (OperandKind::Decimal(value), _) if value.is_nan() => {
                self.nan_bits(value.is_sign_negative(), width)
            }
            (OperandKind::Word(word), _) if word == "SNAN" => self.nan_bits(false, width),
            (OperandKind::Decimal(value), Width::Word) => (*value as f32).to_bits().into(),
            (OperandKind::Decimal(value), Width::Pair) => value.to_bits(),
            // Old listings print a float's bits: all 32 for a `32I` opcode, else a sign and the top 20.
            (OperandKind::Hex(bits), Width::Word) if self.has_long_immediate() => {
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
        let top_word = match (self.listed().encoding, self.generation()) {
            (Some(encoding), Generation::Volta) => Some(encoding >> 32),
            (Some(encoding), Generation::Maxwell) if self.has_long_immediate() => {
                Some(encoding >> 20 & 0xffff_ffff)
            }
            (Some(encoding), Generation::Maxwell) => {
                Some((encoding >> 20 & 0x7_ffff) << 12 | (encoding >> 56 & 1) << 31)
            }
            _ => None,
        };
        if top_word.is_none() && matches!(self.opcode, FSEL | FCMP) {
            self.approximate("this listing has no encodings, so the bits of the NaN are a guess");
        }
        let guess = if width == Width::Pair { 0x7ff8_0000 } else { 0x7ff0_0000 };
        top_word.unwrap_or(guess | u64::from(is_negative) << 31) << (width.bits() - 32)
    }

    pub fn apply_float_signs(
        &mut self,
        operand: &sass::Operand,
        mut value: Value,
        width: Width,
    ) -> Option<Value> {
        if operand.is_inverted {
            return None;
        }
        let is_negated =
            operand.is_negated != operand.has_suffix("NEG") && operand.word() != Some("SNAN");
        if let Some(mut bits) = value.number() {
            let sign = 1 << (width.bits() - 1);
            bits &= if operand.is_absolute { !sign } else { !0 };
            return Some(float_literal(if is_negated { bits ^ sign } else { bits }, width));
        }
        if operand.is_absolute {
            let magnitude = self.temporary(width);
            emit!(self, (Absolute, width.float()), magnitude, value);
            value = magnitude;
        }
        Some(if is_negated { self.negated(value, width) } else { value })
    }

    /// A register that holds the value: itself, or a temporary.
    pub fn in_register(&mut self, value: Value, width: Width) -> Register {
        if let Value::Register(name) = value {
            return name;
        }
        let name = self.temporary_register(width);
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
            (Value::Half(name, word), _) => Side::Half(name, word),
            (_, Some(bits)) => Side::Number(bits),
            _ => Side::Register(self.in_register(value, Width::Word)),
        };
        Value::Pair(part(low), part(high))
    }

    /// A word, extended with zeros to 64 bits.
    pub fn zero_extended(&mut self, value: Value) -> Value {
        value.number32().map_or_else(|| self.pair(value, ZERO), |bits| Value::wide(bits.into()))
    }
}

fn float_literal(bits: u64, width: Width) -> Value {
    if width == Width::Pair { Value::Double(bits) } else { Value::Float(bits as u32) }
}
