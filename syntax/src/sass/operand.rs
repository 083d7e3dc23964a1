//! Typed views of SASS operands.

use std::fmt;

use smallvec::SmallVec;

use crate::SyntaxKind as K;
use crate::{Node, TextRange, Token};

#[derive(Clone, Debug, PartialEq)]
pub struct Operand<'t> {
    pub kind: OperandKind<'t>,
    /// `-R0`. A number's sign is in its value instead.
    pub is_negated: bool,
    /// `~R0` or `!P0`.
    pub is_inverted: bool,
    /// `|R0|`.
    pub is_absolute: bool,
    pub is_reused: bool,
    /// `H0_H0`, `CC`, `B1`, `U16`, `ROW`… without dots, and without `reuse`. Tesla's `R1L` and `R1H`
    /// are `R1` with the suffix `L` or `H`, and its `C0.EQ` is `C0` with `EQ`.
    pub suffixes: Vec<&'t str>,
    pub range: TextRange,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OperandKind<'t> {
    Register(Register),
    /// `0x10` or `-0x1`.
    Hex(i64),
    /// `1`, `-0.5`, `+INF`, `-QNAN`: a float, except in hand-written code. `-0` keeps its sign.
    Decimal(f64),
    /// `c[0x3][R2+0x10]`.
    Constant {
        bank: u32,
        address: Address<'t>,
    },
    /// `[R2.64+0x10]`, with an empty `space`; `desc[UR4][R2.64]` and `cx[UR4][0x0]`, which have a
    /// `descriptor`; `gdesc[UR4]`, `tmem[UR4]`; Tesla's `g`, `global14`, `local` and `o`.
    Memory {
        space: &'t str,
        descriptor: Option<Register>,
        address: Address<'t>,
    },
    /// `` `(name) ``: a label or a function.
    Symbol(Token<'t>),
    /// `32@lo(name)`, or `32@hi((name + label@srel))`.
    Relocation {
        is_high: bool,
        symbol: Token<'t>,
        label: Option<Token<'t>>,
    },
    /// Any other name, whole: `SR_TID.X`, `SRZ`, `PR`, `CC.GT`, `SB5`, `2D`, `EQ`, Triton's labels.
    Word(&'t str),
    /// `{1,2}`, as a mask of those bits.
    Set(u64),
    Other,
}

/// What stands between brackets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address<'t> {
    /// The general register, or Tesla's address register.
    pub base: Option<Register>,
    /// `64`, `U32`, `X4`… on the base.
    pub base_suffixes: Vec<&'t str>,
    pub uniform: Option<Register>,
    pub offset: i64,
    /// `` `(name) `` in place of an offset.
    pub symbol: Option<Token<'t>>,
    /// Tesla's `A1+++0x1`.
    pub is_post_increment: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register {
    pub class: RegisterClass,
    /// `None` for `RZ`, `URZ`, `PT` and `UPT`.
    pub index: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RegisterClass {
    General,
    Uniform,
    Predicate,
    UniformPredicate,
    /// `B0`, a convergence barrier.
    Barrier,
    /// Tesla's `A1`.
    Address,
    /// Tesla's `C0`.
    Flags,
}

impl RegisterClass {
    fn prefix(self) -> &'static str {
        match self {
            RegisterClass::General => "R",
            RegisterClass::Uniform => "UR",
            RegisterClass::Predicate => "P",
            RegisterClass::UniformPredicate => "UP",
            RegisterClass::Barrier => "B",
            RegisterClass::Address => "A",
            RegisterClass::Flags => "C",
        }
    }
}

impl Register {
    pub fn parse(text: &str) -> Option<Register> {
        use RegisterClass::*;
        let (class, digits) = match text.as_bytes() {
            b"RZ" => return Some(Register { class: General, index: None }),
            b"URZ" => return Some(Register { class: Uniform, index: None }),
            b"PT" | b"pt" => return Some(Register { class: Predicate, index: None }),
            b"UPT" => return Some(Register { class: UniformPredicate, index: None }),
            [b'U', b'R', ..] => (Uniform, &text[2..]),
            [b'U', b'P', ..] => (UniformPredicate, &text[2..]),
            [b'R', ..] => (General, &text[1..]),
            [b'P', ..] => (Predicate, &text[1..]),
            [b'B', ..] => (Barrier, &text[1..]),
            [b'A', ..] => (Address, &text[1..]),
            [b'C', ..] => (Flags, &text[1..]),
            _ => return None,
        };
        let index: u8 = digits.parse().ok()?;
        Some(Register { class, index: Some(index.into()) })
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.class.prefix())?;
        match (self.index, self.class) {
            (Some(index), _) => write!(f, "{index}"),
            (None, RegisterClass::General | RegisterClass::Uniform) => f.write_str("Z"),
            (None, _) => f.write_str("T"),
        }
    }
}

type Tokens<'t> = SmallVec<[Token<'t>; 12]>;

impl<'t> Operand<'t> {
    pub(super) fn from_node(node: Node<'t>) -> Operand<'t> {
        let mut operand = Operand {
            kind: OperandKind::Other,
            is_negated: false,
            is_inverted: false,
            is_absolute: false,
            is_reused: false,
            suffixes: Vec::new(),
            range: node.range(),
        };
        let mut core = Tokens::new();
        let mut bars = 0;
        for token in node.child_tokens() {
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

    fn read_core(&mut self, tokens: &[Token<'t>]) -> Option<OperandKind<'t>> {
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
            (K::LeftBracket, _) => memory("", tokens),
            (K::Name, Some(K::LeftBracket)) => memory(first.text, rest),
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

    fn read_name(&mut self, text: &'t str) -> OperandKind<'t> {
        let (stem, suffixes) = text.split_at(text.find('.').unwrap_or(text.len()));
        let (whole, half) = stem.split_at(stem.len() - usize::from(stem.ends_with(['L', 'H'])));
        let Some(register) = Register::parse(whole) else {
            return match text {
                "INF" => self.decimal(f64::INFINITY),
                "QNAN" | "NAN" => self.decimal(f64::NAN),
                _ => OperandKind::Word(text),
            };
        };
        self.add_suffixes(half);
        self.add_suffixes(suffixes);
        OperandKind::Register(register)
    }

    fn decimal(&mut self, magnitude: f64) -> OperandKind<'t> {
        OperandKind::Decimal(if std::mem::take(&mut self.is_negated) {
            -magnitude
        } else {
            magnitude
        })
    }

    fn add_suffixes(&mut self, dotted: &'t str) {
        for suffix in dotted.split('.').filter(|suffix| !suffix.is_empty()) {
            match suffix {
                "reuse" => self.is_reused = true,
                _ => self.suffixes.push(suffix),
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

    pub fn address(&self) -> Option<&Address<'t>> {
        match &self.kind {
            OperandKind::Constant { address, .. } | OperandKind::Memory { address, .. } => {
                Some(address)
            }
            _ => None,
        }
    }

    pub fn has_suffix(&self, suffix: &str) -> bool {
        self.suffixes.contains(&suffix)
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

fn quoted_symbol<'t>(tokens: &[Token<'t>]) -> Option<Token<'t>> {
    match tokens {
        [_, open, name, _] if open.kind == K::LeftParen && is_name(name) => Some(*name),
        _ => None,
    }
}

/// Reads what follows the `32` of `32@lo(…)`.
fn relocation<'t>(tokens: &[Token<'t>]) -> Option<OperandKind<'t>> {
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
            (symbol, Some(label))
        }
        _ => return None,
    };
    is_name(&symbol).then_some(OperandKind::Relocation { is_high, symbol, label })
}

fn memory<'t>(space: &'t str, tokens: &[Token<'t>]) -> Option<OperandKind<'t>> {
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
        return Some(OperandKind::Memory { space, descriptor: None, address: first });
    };
    let address = second
        .filter(|_| groups.next().is_none() && first.base.is_none() && first.symbol.is_none())?;
    match (space, first.uniform) {
        ("c", None) => Some(OperandKind::Constant { bank: first.offset.try_into().ok()?, address }),
        (_, Some(descriptor)) if first.offset == 0 => {
            Some(OperandKind::Memory { space, descriptor: Some(descriptor), address })
        }
        _ => None,
    }
}

fn address<'t>(mut tokens: &[Token<'t>]) -> Option<Address<'t>> {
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
            return Some(Address { symbol: Some(*name), offset, ..address });
        }
        let (term, length) = (rest[0], if rest[0].kind == K::Backtick { 4 } else { 1 });
        match term.kind {
            K::Integer if minuses % 2 == 1 => {
                address.offset = address.offset.wrapping_sub(integer(&term)?)
            }
            K::Integer => address.offset = address.offset.wrapping_add(integer(&term)?),
            K::Backtick if minuses == 0 => {
                address.symbol = Some(quoted_symbol(rest.get(..length)?)?)
            }
            K::Name if minuses == 0 => add_register(&mut address, term.text)?,
            _ => return None,
        }
        (tokens, is_first) = (&rest[length..], false);
    }
    (!is_first).then_some(address)
}

fn add_register<'t>(address: &mut Address<'t>, text: &'t str) -> Option<()> {
    let mut parts = text.split('.');
    let register = Register::parse(parts.next()?)?;
    address.base_suffixes.extend(parts.filter(|&suffix| suffix != "reuse"));
    let slot = if register.class == RegisterClass::Uniform {
        &mut address.uniform
    } else {
        &mut address.base
    };
    slot.replace(register).is_none().then_some(())
}
