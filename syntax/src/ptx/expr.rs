//! Typed views of PTX operands and initialisers, and the values of constant ones.

use crate::SyntaxKind as K;
use crate::{Element, Node, TextRange, TextSize, Token};

#[derive(Clone, Debug)]
pub struct Expr<'t> {
    pub kind: ExprKind<'t>,
    pub range: TextRange,
}

#[derive(Clone, Debug)]
pub enum ExprKind<'t> {
    /// `%r1`, `_`, or a name with a suffix: `%tid.x`, `$r3.lo`. [`Token::split_at_dot`] parts them.
    Name(Token<'t>),
    Literal(Constant),
    /// The operator is `Minus`, `Plus`, `Bang` or `Tilde`.
    Unary(K, Box<Expr<'t>>),
    /// Also `%p|%q` (`Pipe`), `$p0/$r1` (`Slash`), `$ofs1+=4` (`PlusEquals`) and `field = value` (`Equals`).
    Binary(K, Box<[Expr<'t>; 2]>),
    Conditional(Box<[Expr<'t>; 3]>),
    /// `(.s64)x`.
    Cast(&'t str, Box<Expr<'t>>),
    /// `(a, b)`: a call's arguments or results, or one parenthesised expression.
    List(Vec<Expr<'t>>),
    /// `{a, b}`.
    Vector(Vec<Expr<'t>>),
    /// `[a+4]`, or `[texture, {x, y}]`.
    Address {
        elements: Vec<Expr<'t>>,
        is_unified: bool,
    },
    /// `table[1]`, or PTXPlus's `s[0x10]`.
    Index(Box<(Token<'t>, Expr<'t>)>),
    /// `generic(x)`, or a mask such as `0xff00(x)`.
    Apply(Box<(Token<'t>, Expr<'t>)>),
    /// Cut short by a syntax error, or an integer of more than 64 bits.
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    /// Signed, unless it has a `U` or is too large for that.
    Integer { bits: u64, is_unsigned: bool },
    /// The bits of a `0f` literal.
    Single(u32),
    /// The bits of a `0d` or decimal literal.
    Double(u64),
}

/// The value of a decimal, hexadecimal, octal or binary literal.
pub fn integer_value(text: &str) -> Option<u64> {
    let text = text.strip_suffix('U').unwrap_or(text);
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&text[2..], 16).ok(),
        [b'0', b'b' | b'B', ..] => u64::from_str_radix(&text[2..], 2).ok(),
        [b'0', ..] => u64::from_str_radix(text, 8).ok(),
        _ => text.parse().ok(),
    }
}

fn elements_of(list: Node<'_>) -> Vec<Expr<'_>> {
    let mut elements = Vec::new();
    for child in list.children() {
        match child {
            Element::Token(run) if run.kind == K::PlainValues => elements.extend(plain_values(run)),
            _ => elements.extend(Expr::from_element(child)),
        }
    }
    elements
}

/// The elements that a token of the kind `PlainValues` stands for.
pub(super) fn plain_values(run: Token<'_>) -> Vec<Expr<'_>> {
    read_plain_list(&mut run.unfold()).0
}

/// Reads up to the list's `}`, and returns where that ends.
fn read_plain_list<'t>(tokens: &mut impl Iterator<Item = Token<'t>>) -> (Vec<Expr<'t>>, TextSize) {
    let (mut elements, mut sign) = (Vec::new(), None);
    while let Some(token) = tokens.next() {
        match token.kind {
            K::Minus => sign = Some(token.range()),
            K::Integer | K::Float => elements.push(Expr::signed_number(sign.take(), token)),
            K::LeftBrace => {
                let (inner, end) = read_plain_list(tokens);
                let range = TextRange::new(token.start, end);
                elements.push(Expr { kind: ExprKind::Vector(inner), range });
            }
            K::RightBrace => return (elements, token.range().end()),
            _ => {}
        }
    }
    (elements, TextSize::default())
}

impl<'t> Expr<'t> {
    /// A literal, under the minus sign that stands at `sign`.
    #[inline]
    pub(super) fn signed_number(sign: Option<TextRange>, literal: Token) -> Expr<'t> {
        let kind = Constant::from_literal(literal).map_or(ExprKind::Invalid, ExprKind::Literal);
        let number = Expr { kind, range: literal.range() };
        let Some(sign) = sign else { return number };
        Expr { range: sign.cover(number.range), kind: ExprKind::Unary(K::Minus, Box::new(number)) }
    }

    pub(super) fn all_in(node: Node<'t>) -> impl Iterator<Item = Expr<'t>> {
        node.children_with_trivia().filter_map(Expr::from_element)
    }

    /// `None` for punctuation.
    pub fn from_element(element: Element<'t>) -> Option<Expr<'t>> {
        let kind = match element {
            Element::Token(token) if token.kind == K::Name => Some(ExprKind::Name(token)),
            Element::Token(token) if matches!(token.kind, K::Integer | K::Float) => {
                Constant::from_literal(token).map(ExprKind::Literal)
            }
            Element::Token(_) => return None,
            Element::Node(node) => Self::kind_of(node),
        };
        Some(Expr { kind: kind.unwrap_or(ExprKind::Invalid), range: element.range() })
    }

    fn kind_of(node: Node<'t>) -> Option<ExprKind<'t>> {
        let mut parts = Expr::all_in(node);
        let first_token = || node.child_tokens().next();
        Some(match node.kind() {
            K::Unary => ExprKind::Unary(first_token()?.kind, Box::new(parts.next()?)),
            K::Binary => ExprKind::Binary(
                node.children().nth(1)?.kind(),
                Box::new([parts.next()?, parts.next()?]),
            ),
            K::Conditional => {
                ExprKind::Conditional(Box::new([parts.next()?, parts.next()?, parts.next()?]))
            }
            K::Cast => ExprKind::Cast(node.child_token(K::DotName)?.text, Box::new(parts.next()?)),
            K::List => ExprKind::List(parts.collect()),
            K::Vector => ExprKind::Vector(elements_of(node)),
            K::Address => ExprKind::Address {
                elements: parts.collect(),
                is_unified: node.child_token(K::DotName).is_some(),
            },
            K::Index => {
                let index = parts.nth(1).filter(|_| parts.next().is_none())?;
                ExprKind::Index(Box::new((first_token()?, index)))
            }
            K::Apply => ExprKind::Apply(Box::new((first_token()?, parts.nth(1)?))),
            _ => return None,
        })
    }

    #[inline]
    pub fn name(&self) -> Option<Token<'t>> {
        match self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }

    #[inline]
    pub fn integer(&self) -> Option<i64> {
        match self.constant()? {
            Constant::Integer { bits, .. } => Some(bits as i64),
            _ => None,
        }
    }

    /// Splits `base+4-1` into `base` and 3. A constant has no base.
    pub fn base_and_offset(&self) -> (Option<&Expr<'t>>, i64) {
        if let Some(offset) = self.integer() {
            return (None, offset);
        }
        let (mut base, mut offset) = (self, 0i64);
        while let ExprKind::Binary(operator @ (K::Plus | K::Minus), sides) = &base.kind
            && let Some(term) = sides[1].integer()
        {
            offset =
                offset.wrapping_add(if *operator == K::Plus { term } else { term.wrapping_neg() });
            base = &sides[0];
        }
        (Some(base), offset)
    }

    /// The value of an expression of literals. `None` if it names anything, or divides by zero.
    #[inline]
    pub fn constant(&self) -> Option<Constant> {
        match &self.kind {
            ExprKind::Literal(value) => Some(*value),
            ExprKind::Name(name) => (name.text == "WARP_SZ").then_some(Constant::signed(32)),
            ExprKind::Address { .. } | ExprKind::Vector(_) => None,
            _ => self.computed(),
        }
    }

    fn computed(&self) -> Option<Constant> {
        match &self.kind {
            ExprKind::List(inner) if inner.len() == 1 => inner[0].constant(),
            ExprKind::Unary(operator, operand) => operand.constant()?.unary(*operator),
            ExprKind::Binary(operator, sides) => {
                sides[0].constant()?.binary(*operator, sides[1].constant()?)
            }
            ExprKind::Conditional(parts) => {
                parts[if parts[0].integer()? != 0 { 1 } else { 2 }].constant()
            }
            ExprKind::Cast(to @ (".s64" | ".u64"), operand) => Some(Constant::Integer {
                bits: operand.integer()? as u64,
                is_unsigned: *to == ".u64",
            }),
            _ => None,
        }
    }
}

impl Constant {
    fn from_literal(token: Token) -> Option<Constant> {
        if token.kind == K::Integer {
            let bits = integer_value(token.text)?;
            return Some(Constant::Integer {
                bits,
                is_unsigned: token.text.ends_with('U') || (bits as i64) < 0,
            });
        }
        match token.text.as_bytes() {
            [b'0', b'f' | b'F', ..] => {
                u32::from_str_radix(&token.text[2..], 16).ok().map(Constant::Single)
            }
            [b'0', b'd' | b'D', ..] => {
                u64::from_str_radix(&token.text[2..], 16).ok().map(Constant::Double)
            }
            _ => token.text.parse().ok().map(Constant::double),
        }
    }

    fn signed(value: i64) -> Constant {
        Constant::Integer { bits: value as u64, is_unsigned: false }
    }

    fn double(value: f64) -> Constant {
        Constant::Double(value.to_bits())
    }

    pub fn as_f64(self) -> f64 {
        match self {
            Constant::Integer { bits, is_unsigned: true } => bits as f64,
            Constant::Integer { bits, is_unsigned: false } => bits as i64 as f64,
            Constant::Single(bits) => f64::from(f32::from_bits(bits)),
            Constant::Double(bits) => f64::from_bits(bits),
        }
    }

    fn unary(self, operator: K) -> Option<Constant> {
        Some(match (operator, self) {
            (K::Plus, _) => self,
            (K::Minus, Constant::Single(bits)) => Constant::Single(bits ^ 1 << 31),
            (K::Minus, Constant::Double(bits)) => Constant::Double(bits ^ 1 << 63),
            (K::Minus, Constant::Integer { bits, is_unsigned }) => {
                Constant::Integer { bits: bits.wrapping_neg(), is_unsigned }
            }
            (K::Bang, Constant::Integer { bits, .. }) => Constant::signed(i64::from(bits == 0)),
            (K::Tilde, Constant::Integer { bits, .. }) => {
                Constant::Integer { bits: !bits, is_unsigned: true }
            }
            _ => return None,
        })
    }

    fn binary(self, operator: K, other: Constant) -> Option<Constant> {
        let (
            Constant::Integer { bits: a, is_unsigned: a_unsigned },
            Constant::Integer { bits: b, is_unsigned: b_unsigned },
        ) = (self, other)
        else {
            return Self::float_binary(operator, self.as_f64(), other.as_f64());
        };
        let is_unsigned = a_unsigned || b_unsigned;
        let bits = match operator {
            K::Plus => a.wrapping_add(b),
            K::Minus => a.wrapping_sub(b),
            K::Star => a.wrapping_mul(b),
            K::Slash if is_unsigned => a.checked_div(b)?,
            K::Slash => (a as i64).checked_div(b as i64)? as u64,
            K::Percent => a.checked_rem(b)?,
            K::Ampersand => a & b,
            K::Pipe => a | b,
            K::Caret => a ^ b,
            K::ShiftLeft => a.unbounded_shl(b.min(64) as u32),
            K::ShiftRight if a_unsigned => a.unbounded_shr(b.min(64) as u32),
            K::ShiftRight => (a as i64).unbounded_shr(b.min(64) as u32) as u64,
            K::AndAnd => return Some(Constant::signed(i64::from(a != 0 && b != 0))),
            K::OrOr => return Some(Constant::signed(i64::from(a != 0 || b != 0))),
            _ if is_unsigned => return Self::compare(operator, a, b),
            _ => return Self::compare(operator, a as i64, b as i64),
        };
        Some(Constant::Integer { bits, is_unsigned })
    }

    fn float_binary(operator: K, a: f64, b: f64) -> Option<Constant> {
        match operator {
            K::Plus => Some(Constant::double(a + b)),
            K::Minus => Some(Constant::double(a - b)),
            K::Star => Some(Constant::double(a * b)),
            K::Slash => Some(Constant::double(a / b)),
            _ => Self::compare(operator, a, b),
        }
    }

    fn compare<T: PartialOrd>(operator: K, a: T, b: T) -> Option<Constant> {
        Some(Constant::signed(i64::from(match operator {
            K::Less => a < b,
            K::Greater => a > b,
            K::LessEquals => a <= b,
            K::GreaterEquals => a >= b,
            K::EqualsEquals => a == b,
            K::BangEquals => a != b,
            _ => return None,
        })))
    }
}
