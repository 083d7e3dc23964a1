//! SASS operands, decoded. They own their text, so that a listing can outlive its tree.

use smallvec::SmallVec;
use smol_str::{SmolStr, format_smolstr};

use super::register::{Register, RegisterClass};
use crate::SyntaxKind as K;
use crate::{TextRange, TextSize, Token};

/// The text of a token, with its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub text: SmolStr,
    pub start: TextSize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    pub kind: OperandKind,
    /// `-R0`. A number's sign is in its value instead.
    pub is_negated: bool,
    /// `~R0` or `!P0`.
    pub is_inverted: bool,
    /// `|R0|`.
    pub is_absolute: bool,
    pub is_reused: bool,
    pub range: TextRange,
    suffix: SmolStr,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OperandKind {
    Register(Register),
    /// `0x10` or `-0x1`.
    Hex(i64),
    /// `1`, `-0.5`, `+INF`, `-QNAN`: a float, except in hand-written code. `-0` keeps its sign.
    Decimal(f64),
    /// `c[0x3][R2+0x10]`.
    Constant {
        bank: u8,
        address: Address,
    },
    /// `[R2.64+0x10]`, or with a descriptor, `desc[UR4][R2.64]`.
    Memory {
        prefix: Prefix,
        descriptor: Option<Register>,
        address: Address,
    },
    /// `` `(name) ``: a label or a function.
    Symbol(Name),
    /// `32@lo(name)`, or `32@hi((name + label@srel))`.
    Relocation {
        is_high: bool,
        symbol: Box<Name>,
        label: Option<Box<Name>>,
    },
    /// Any other name, whole: `SR_TID.X`, `SRZ`, `PR`, `CC.GT`, `SB5`, `2D`, `EQ`, Triton's labels.
    Word(SmolStr),
    /// `{1,2}`, as a mask of those bits.
    Set(u64),
    Other,
}

/// The word in front of an operand's brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    None,
    /// `c`, with a variable's name in place of a bank.
    Constant,
    /// `desc`, a cache policy or a tensor map.
    Descriptor,
    /// `gdesc`, which describes a matrix in shared memory.
    MatrixDescriptor,
    /// `idesc`, which describes a matrix instruction.
    InstructionDescriptor,
    /// `tmem`.
    TensorMemory,
    /// Tesla's `g`.
    Shared,
    /// Tesla's `local`.
    Local,
    /// Tesla's `global14`.
    Global,
    /// Tesla's `global15`, the driver's own window on global memory.
    DriverGlobal,
    /// Tesla's `o`.
    Output,
    Other,
}

/// What stands between brackets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address {
    /// The general register, or Tesla's address register.
    pub base: Option<Register>,
    pub base_form: BaseForm,
    pub uniform: Option<Register>,
    pub offset: i64,
    /// `` `(name) `` in place of an offset.
    pub symbol: Option<Box<Name>>,
    /// Tesla's `A1+++0x1`.
    pub is_post_increment: bool,
}

/// What a suffix says about the base register of an address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BaseForm {
    #[default]
    Plain,
    /// `.64`: it is a pair.
    Wide,
    /// `.U32`: it is an offset from a pair of uniform registers.
    Narrow,
    /// `.X4`, `.X8` or `.X16`: it is multiplied by that.
    Scaled(u8),
    Other,
}

impl Name {
    pub fn range(&self) -> TextRange {
        TextRange::at(self.start, TextSize::of(self.text.as_str()))
    }
}

impl From<Token<'_>> for Name {
    fn from(token: Token) -> Name {
        Name { text: SmolStr::new(token.text), start: token.start }
    }
}

impl Prefix {
    pub(super) fn parse(word: &str) -> Prefix {
        match word {
            "c" => Prefix::Constant,
            "desc" => Prefix::Descriptor,
            "gdesc" => Prefix::MatrixDescriptor,
            "idesc" => Prefix::InstructionDescriptor,
            "tmem" => Prefix::TensorMemory,
            "g" => Prefix::Shared,
            "local" => Prefix::Local,
            "global14" => Prefix::Global,
            "global15" => Prefix::DriverGlobal,
            "o" => Prefix::Output,
            _ => Prefix::Other,
        }
    }
}

type Tokens<'t> = SmallVec<[Token<'t>; 12]>;

impl Operand {
    pub(super) fn new<'t>(tokens: impl Iterator<Item = Token<'t>>, range: TextRange) -> Operand {
        let mut operand = Operand {
            kind: OperandKind::Other,
            is_negated: false,
            is_inverted: false,
            is_absolute: false,
            is_reused: false,
            suffix: SmolStr::default(),
            range,
        };
        let mut core = Tokens::new();
        let mut bars = 0;
        for token in tokens {
            match token.kind {
                K::Pipe => bars += 1,
                K::Minus if core.is_empty() => operand.is_negated ^= true,
                K::Tilde | K::Bang if core.is_empty() => operand.is_inverted ^= true,
                K::Plus if core.is_empty() => {}
                _ => core.push(token),
            }
        }
        operand.is_absolute = bars == 2;
        let trailing =
            if core.last().is_some_and(|last| last.kind == K::DotName) { core.pop() } else { None };
        if bars == 0 || bars == 2 {
            operand.kind = operand.read_core(&core).unwrap_or(OperandKind::Other);
        }
        if let Some(trailing) = trailing {
            operand.add_suffixes(trailing.text);
        }
        operand
    }

    fn read_core(&mut self, tokens: &[Token]) -> Option<OperandKind> {
        let (first, rest) = tokens.split_first()?;
        match (first.kind, rest.first().map(|next| next.kind)) {
            (K::Name, None) => Some(self.read_name(first.text)),
            (K::Integer, None) if first.text.starts_with("0x") => {
                let value = integer(first)?;
                Some(OperandKind::Hex(if std::mem::take(&mut self.is_negated) {
                    value.wrapping_neg()
                } else {
                    value
                }))
            }
            (K::Integer | K::Float, None) => Some(self.decimal(first.text.parse().ok()?)),
            (K::Backtick, _) => quoted_symbol(tokens).map(OperandKind::Symbol),
            (K::Integer, Some(K::At)) => relocation(rest),
            (K::LeftBracket, _) => memory(Prefix::None, tokens),
            (K::Name, Some(K::LeftBracket)) => memory(Prefix::parse(first.text), rest),
            (K::LeftBrace, _) => {
                let mut members =
                    rest.iter().filter(|token| !matches!(token.kind, K::Comma | K::RightBrace));
                let mask = members.try_fold(0, |mask, bit| {
                    Some(mask | 1u64.checked_shl(bit.text.parse().ok()?)?)
                });
                mask.map(OperandKind::Set)
            }
            _ => None,
        }
    }

    fn read_name(&mut self, text: &str) -> OperandKind {
        let (stem, suffixes) = text.split_at(text.find('.').unwrap_or(text.len()));
        let (whole, half) = stem.split_at(stem.len() - usize::from(stem.ends_with(['L', 'H'])));
        let Some(register) = Register::parse(whole) else {
            return match text {
                "INF" => self.decimal(f64::INFINITY),
                "QNAN" | "NAN" => self.decimal(f64::NAN),
                _ => OperandKind::Word(text.into()),
            };
        };
        self.add_suffixes(half);
        self.add_suffixes(suffixes);
        OperandKind::Register(register)
    }

    fn decimal(&mut self, magnitude: f64) -> OperandKind {
        OperandKind::Decimal(if std::mem::take(&mut self.is_negated) {
            -magnitude
        } else {
            magnitude
        })
    }

    fn add_suffixes(&mut self, dotted: &str) {
        for suffix in dotted.split('.').filter(|suffix| !suffix.is_empty()) {
            match suffix {
                "reuse" => self.is_reused = true,
                _ if self.suffix.is_empty() => self.suffix = suffix.into(),
                _ => self.suffix = format_smolstr!("{}.{suffix}", self.suffix),
            }
        }
    }

    pub fn register(&self) -> Option<Register> {
        match self.kind {
            OperandKind::Register(register) => Some(register),
            _ => None,
        }
    }

    /// A hexadecimal number, or a whole decimal one.
    pub fn integer(&self) -> Option<i64> {
        match self.kind {
            OperandKind::Hex(value) => Some(value),
            OperandKind::Decimal(value) if value.fract() == 0.0 => Some(value as i64),
            _ => None,
        }
    }

    pub fn address(&self) -> Option<&Address> {
        match &self.kind {
            OperandKind::Constant { address, .. } | OperandKind::Memory { address, .. } => {
                Some(address)
            }
            _ => None,
        }
    }

    /// The bank and the address of `c[0x3][0x10]`. In nvdisasm's `` c[`(name)] `` the name decides the bank.
    pub fn constant(&self) -> Option<(u8, &Address)> {
        match &self.kind {
            OperandKind::Constant { bank, address } => Some((*bank, address)),
            OperandKind::Memory { prefix: Prefix::Constant, descriptor: None, address }
                if address.symbol.is_some() =>
            {
                Some((0, address))
            }
            _ => None,
        }
    }

    pub fn word(&self) -> Option<&str> {
        match &self.kind {
            OperandKind::Word(word) => Some(word),
            _ => None,
        }
    }

    pub fn is_predicate(&self) -> bool {
        self.register().is_some_and(Register::is_predicate)
    }

    /// What follows the first dot, such as `H0_H0` or `F32x2.HI_LO`, without `reuse`. Tesla's `R1L`
    /// is `R1` with the suffix `L`, and its `C0.EQ` is `C0` with `EQ`.
    pub fn suffix(&self) -> &str {
        &self.suffix
    }

    /// The parts of [`Operand::suffix`] between its dots.
    pub fn suffixes(&self) -> impl Iterator<Item = &str> {
        self.suffix.split_terminator('.')
    }

    pub fn has_suffix(&self, suffix: &str) -> bool {
        !self.suffix.is_empty() && self.suffixes().any(|own| own == suffix)
    }

    /// Whether a `-`, a `~`, a `!` or bars change its value.
    pub fn has_sign(&self) -> bool {
        self.is_negated || self.is_inverted || self.is_absolute
    }
}

/// The value of a hexadecimal or decimal token, wrapped to 64 bits.
pub fn integer(token: &Token) -> Option<i64> {
    let value = match token.text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => token.text.parse(),
    };
    value.ok().map(|value| value as i64)
}

fn is_name(token: &Token) -> bool {
    matches!(token.kind, K::Name | K::DotName)
}

fn quoted_symbol(tokens: &[Token]) -> Option<Name> {
    match tokens {
        [_, open, name, _] if open.kind == K::LeftParen && is_name(name) => Some((*name).into()),
        // A demangled name has many tokens, and is known by their text without spaces.
        [_, open, name @ .., close]
            if [open.kind, close.kind] == [K::LeftParen, K::RightParen]
                && name.first().is_some_and(is_name)
                && name.iter().any(|token| token.kind == K::LeftParen) =>
        {
            Some(Name { text: name.iter().map(|token| token.text).collect(), start: name[0].start })
        }
        _ => None,
    }
}

/// Reads what follows the `32` of `32@lo(…)`.
fn relocation(tokens: &[Token]) -> Option<OperandKind> {
    let is_high = match tokens.get(1)?.text {
        "lo" => false,
        "hi" => true,
        _ => return None,
    };
    let inside: Tokens = tokens[2..]
        .iter()
        .filter(|token| !matches!(token.kind, K::LeftParen | K::RightParen))
        .copied()
        .collect();
    let (symbol, label) = match inside[..] {
        [symbol] => (symbol, None),
        [symbol, plus, label, _, relative] if plus.kind == K::Plus && relative.text == "srel" => {
            (symbol, Some(Box::new(label.into())))
        }
        _ => return None,
    };
    is_name(&symbol).then(|| OperandKind::Relocation {
        is_high,
        symbol: Box::new(symbol.into()),
        label,
    })
}

fn memory(prefix: Prefix, tokens: &[Token]) -> Option<OperandKind> {
    let mut groups =
        tokens.split_inclusive(|token| token.kind == K::RightBracket).map(|group| match group {
            [open, inside @ .., close]
                if open.kind == K::LeftBracket && close.kind == K::RightBracket =>
            {
                address(inside)
            }
            _ => None,
        });
    let first = groups.next()??;
    let Some(second) = groups.next() else {
        return Some(OperandKind::Memory { prefix, descriptor: None, address: first });
    };
    let address = second
        .filter(|_| groups.next().is_none() && first.base.is_none() && first.symbol.is_none())?;
    match (prefix, first.uniform) {
        (Prefix::Constant, None) => {
            Some(OperandKind::Constant { bank: first.offset.try_into().ok()?, address })
        }
        (_, Some(descriptor)) if first.offset == 0 => {
            Some(OperandKind::Memory { prefix, descriptor: Some(descriptor), address })
        }
        _ => None,
    }
}

fn address(mut tokens: &[Token]) -> Option<Address> {
    let mut address = Address::default();
    let mut is_first = true;
    while !tokens.is_empty() {
        let (signs, rest) = tokens
            .split_at(tokens.iter().position(|token| !matches!(token.kind, K::Plus | K::Minus))?);
        if signs.is_empty() && !is_first {
            return None;
        }
        let minuses = signs.iter().filter(|sign| sign.kind == K::Minus).count();
        address.is_post_increment |= signs.len() - minuses >= 2;
        // `` `((name + 0x4)) ``
        if let [_, _, open, name, plus, addend, _, _] = rest
            && [rest[0].kind, open.kind, plus.kind] == [K::Backtick, K::LeftParen, K::Plus]
            && minuses == 0
            && is_name(name)
        {
            let offset = address.offset.wrapping_add(integer(addend)?);
            return Some(Address { symbol: Some(Box::new((*name).into())), offset, ..address });
        }
        let (term, length) = (rest[0], if rest[0].kind == K::Backtick { 4 } else { 1 });
        match term.kind {
            K::Integer if minuses % 2 == 1 => {
                address.offset = address.offset.wrapping_sub(integer(&term)?)
            }
            K::Integer => address.offset = address.offset.wrapping_add(integer(&term)?),
            K::Backtick if minuses == 0 => {
                address.symbol = Some(Box::new(quoted_symbol(rest.get(..length)?)?))
            }
            K::Name if minuses == 0 => add_register(&mut address, term.text)?,
            _ => return None,
        }
        (tokens, is_first) = (&rest[length..], false);
    }
    (!is_first).then_some(address)
}

fn add_register(address: &mut Address, text: &str) -> Option<()> {
    let mut parts = text.split('.');
    let register = Register::parse(parts.next()?)?;
    for suffix in parts.filter(|&suffix| suffix != "reuse") {
        address.base_form = match (address.base_form, suffix) {
            (BaseForm::Plain, "64") => BaseForm::Wide,
            (BaseForm::Plain, "U32") => BaseForm::Narrow,
            (BaseForm::Plain, "X4") => BaseForm::Scaled(4),
            (BaseForm::Plain, "X8") => BaseForm::Scaled(8),
            (BaseForm::Plain, "X16") => BaseForm::Scaled(16),
            _ => BaseForm::Other,
        };
    }
    let slot = if register.class == RegisterClass::Uniform {
        &mut address.uniform
    } else {
        &mut address.base
    };
    slot.replace(register).is_none().then_some(())
}
