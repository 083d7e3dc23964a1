//! Expressions of C++ as text, each with its exact type and how tightly it binds.

use super::ctype::{CType, Class, INT};
use crate::print::program::sign_extended;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Binding {
    Choice,
    Or,
    And,
    /// `&`, `|` and `^`, whose order few readers remember.
    Bitwise,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Whole,
}

#[derive(Clone)]
pub(super) struct Expression {
    pub text: String,
    pub ty: CType,
    binding: Binding,
    /// The last operator of a binary expression, and the length of what stands before it.
    split: Option<(&'static str, usize)>,
    /// The bits of a literal.
    pub number: Option<u64>,
    /// Whether C++ takes it for a narrower integer than `ty`, until an operator or a call widens it.
    pub is_narrower: bool,
}

fn binding_of(operator: &str) -> Binding {
    match operator {
        "*" | "/" | "%" => Binding::Product,
        "+" | "-" => Binding::Sum,
        "<<" | ">>" => Binding::Shift,
        "&" | "|" | "^" => Binding::Bitwise,
        "&&" => Binding::And,
        "||" => Binding::Or,
        _ => Binding::Comparison,
    }
}

impl Expression {
    /// A name, or anything else that needs no brackets.
    pub fn whole(text: impl Into<String>, ty: CType) -> Expression {
        Expression {
            text: text.into(),
            ty,
            binding: Binding::Whole,
            split: None,
            number: None,
            is_narrower: false,
        }
    }

    pub fn call(name: &str, args: impl IntoIterator<Item = Expression>, ty: CType) -> Expression {
        let args: Vec<String> = args.into_iter().map(|arg| arg.text).collect();
        Expression::whole(format!("{name}({})", args.join(", ")), ty)
    }

    pub fn literal(number: u64, ty: CType) -> Expression {
        if ty.is_pointer {
            return Expression::bare_literal(number, CType::unsigned(64)).cast(ty);
        }
        let (plain, own) =
            (Expression::bare_literal(number, ty), |text| Expression::whole(text, ty));
        let suffix = match (ty.class, ty.bits()) {
            (Class::Unsigned, 32) => "u",
            (Class::Unsigned, 64) => "ull",
            (Class::Signed, 64) => "ll",
            (Class::Signed | Class::Unsigned, ..32) => {
                return Expression { number: Some(number), ..plain.cast(ty) };
            }
            _ => "",
        };
        let exact = match sign_extended(number, ty.bits()) {
            // The lowest integer has no literal, since its magnitude is too large.
            value if ty.is(Class::Signed) && value.unsigned_abs() >> (ty.bits() - 1) == 1 => {
                own(format!("{number:#x}u")).cast(ty)
            }
            _ => Expression { text: plain.text + suffix, ..plain },
        };
        Expression { number: Some(number), ..exact }
    }

    /// A literal for a place that converts it to `ty` anyway.
    pub fn bare_literal(number: u64, ty: CType) -> Expression {
        let (signed, bits) = (sign_extended(number, ty.bits()), ty.bits());
        let magnitude = |value: u64| {
            let is_round = value.is_multiple_of(100)
                || value < 10_000 && (value < 255 || !(value + 1).is_power_of_two());
            if is_round && value < 1 << 31 { value.to_string() } else { format!("{value:#x}") }
        };
        let text = match ty.class {
            _ if ty.is_pointer => return Expression::literal(number, ty),
            Class::Bool => (number != 0).to_string(),
            Class::Float if bits == 32 => match f32::from_bits(number as u32) {
                value if value.is_normal() || value == 0.0 => format!("{value:?}f"),
                _ => format!("__uint_as_float({number:#x})"),
            },
            Class::Float => match f64::from_bits(number) {
                value if value.is_finite() => format!("{value:?}"),
                _ => format!("__longlong_as_double({number:#x})"),
            },
            Class::Signed
                if signed < 0 && signed.unsigned_abs() >> (bits - 1) == 1 && bits >= 32 =>
            {
                return Expression::whole(format!("{number:#x}u"), ty).cast(ty);
            }
            // A long hexadecimal literal may be unsigned, and then has no negative.
            Class::Signed if signed < 0 => signed.to_string(),
            Class::Signed | Class::Unsigned => magnitude(number),
        };
        let binding = if text.starts_with('-') { Binding::Prefix } else { Binding::Whole };
        Expression { binding, number: Some(number), ..Expression::whole(text, ty) }
    }

    /// Its text as an operand that must bind at least so tightly.
    pub fn within(&self, binding: Binding) -> String {
        if self.binding >= binding { self.text.clone() } else { format!("({})", self.text) }
    }

    pub fn prefixed(self, operator: &str, ty: CType) -> Expression {
        let operand = self.within(if self.text.starts_with(operator) {
            Binding::Whole
        } else {
            Binding::Prefix
        });
        Expression {
            binding: Binding::Prefix,
            ..Expression::whole(format!("{operator}{operand}"), ty)
        }
    }

    /// A conversion of the value.
    pub fn cast(self, ty: CType) -> Expression {
        Expression {
            binding: Binding::Prefix,
            ..Expression::whole(format!("({ty}){}", self.within(Binding::Prefix)), ty)
        }
    }

    pub fn binary(self, operator: &'static str, other: Expression, ty: CType) -> Expression {
        let binding = binding_of(operator);
        // These are clearer with brackets round any other operator.
        let least = match binding {
            Binding::Bitwise | Binding::Shift => Binding::Prefix,
            Binding::Or | Binding::And => Binding::Comparison,
            Binding::Comparison => Binding::Sum,
            Binding::Sum => Binding::Product,
            _ => Binding::Prefix,
        };
        let continues = self.split.is_some_and(|(own, _)| {
            own == operator || self.binding == binding && binding >= Binding::Sum
        });
        let left =
            self.within(if continues && binding != Binding::Comparison { binding } else { least });
        let text = format!("{left} {operator} {}", other.within(least));
        Expression { binding, split: Some((operator, left.len())), ..Expression::whole(text, ty) }
    }

    pub fn choice(self, first: Expression, second: Expression, ty: CType) -> Expression {
        let parts = [
            self.within(Binding::Comparison),
            first.within(Binding::Comparison),
            second.within(Binding::Choice),
        ];
        Expression {
            is_narrower: first.is_narrower && second.is_narrower,
            binding: Binding::Choice,
            ..Expression::whole(format!("{} ? {} : {}", parts[0], parts[1], parts[2]), ty)
        }
    }

    /// A narrow integer as the `int` that C++ makes of it wherever it is used.
    pub fn promoted(self) -> Expression {
        Expression { ty: INT, is_narrower: true, ..self }
    }

    pub fn indexed(self, index: &Expression) -> Expression {
        Expression::whole(
            format!("{}[{}]", self.within(Binding::Whole), index.text),
            self.ty.pointee(),
        )
    }

    /// The same bits as another type of the same width.
    pub fn reinterpreted(self, ty: CType) -> Expression {
        let bits = ty.bits();
        match (self.ty.is(Class::Float), ty.is(Class::Float)) {
            _ if self.ty == ty => self,
            _ if let Some(number) = self.number => Expression::literal(number, ty),
            (true, _) if bits == 32 && ty.is(Class::Signed) => {
                Expression::call("__float_as_int", [self], ty)
            }
            (true, _) if bits == 32 => Expression::call("__float_as_uint", [self], ty),
            (true, _) => Expression::call("__double_as_longlong", [self], CType::integer(64, true))
                .reinterpreted(ty),
            (_, true) if bits == 32 && self.ty.is(Class::Signed) => {
                Expression::call("__int_as_float", [self], ty)
            }
            (_, true) if bits == 32 => Expression::call("__uint_as_float", [self], ty),
            (_, true) => Expression::call(
                "__longlong_as_double",
                [self.assignable_to(CType::integer(64, true))],
                ty,
            ),
            _ => self.cast(ty),
        }
    }

    /// The same for a place that converts integers to `ty` by itself.
    pub fn assignable_to(self, ty: CType) -> Expression {
        match self.number {
            Some(number) if self.ty.bits() == ty.bits() => Expression::bare_literal(number, ty),
            _ if self.ty.is_integer() && ty.is_integer() => self,
            _ => self.reinterpreted(ty),
        }
    }

    /// Its bits as an integer, of the signedness that it has.
    pub fn into_integer(self) -> Expression {
        let bits = self.ty.bits();
        if self.ty.is_integer() { self } else { self.reinterpreted(CType::unsigned(bits)) }
    }

    /// `place = self`, or `place += …` and the like where that says the same.
    pub fn assigned_to(&self, place: &str) -> String {
        match self.split {
            Some((operator, length))
                if self.text[..length] == *place
                    && binding_of(operator) >= Binding::Bitwise
                    && binding_of(operator) != Binding::Comparison =>
            {
                let operand = &self.text[length + operator.len() + 2..];
                match (operator, operand) {
                    ("+" | "-", "1") if !place.starts_with('*') => {
                        format!("{place}{operator}{operator}")
                    }
                    _ => format!("{place} {operator}= {operand}"),
                }
            }
            _ => format!("{place} = {}", self.text),
        }
    }
}
