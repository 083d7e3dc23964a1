//! The value of an `#if` expression for one target. It is `None` where it rests on an unknown macro.

use super::lexer::{Kind, Token, group_length};
use super::macros::Macros;
use crate::isa::{Target, TargetSet, TargetSuffix};

/// nvcc defines these whenever it compiles device code.
const ALWAYS_DEFINED: [&str; 2] = ["__CUDACC__", "__NVCC__"];

const DEEPEST: usize = 64;

/// The binary operators, the loosest first.
const LEVELS: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

pub(super) struct Evaluator<'m, 'a> {
    pub macros: &'m Macros<'a>,
    pub target: Target,
    /// Whether another target could have given another value.
    pub has_read_target: bool,
}

/// A whole number as C++ writes it.
pub(super) fn integer(text: &str) -> Option<i64> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']).replace('\'', "").to_ascii_lowercase();
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] => (&digits[2..], 2),
        [b'0', _, ..] => (&digits[1..], 8),
        _ => (&digits[..], 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
}

impl Evaluator<'_, '_> {
    pub fn evaluate(&mut self, mut tokens: &[Token], depth: usize) -> Option<i64> {
        let value = self.binary(&mut tokens, 0, depth);
        value.filter(|_| tokens.is_empty())
    }

    fn binary(&mut self, tokens: &mut &[Token], level: usize, depth: usize) -> Option<i64> {
        let Some(operators) = LEVELS.get(level) else { return self.unary(tokens, depth) };
        let mut left = self.binary(tokens, level + 1, depth);
        while let Some(operator) = operators.iter().find(|it| starts_with(tokens, it)) {
            *tokens = &tokens[operator.len()..];
            left = apply(operator, left, self.binary(tokens, level + 1, depth));
        }
        left
    }

    fn unary(&mut self, tokens: &mut &[Token], depth: usize) -> Option<i64> {
        let (first, rest) = tokens.split_first().filter(|_| depth < DEEPEST)?;
        let length = match (first.kind, rest.first()) {
            (Kind::Sign(b'!'), _) => {
                *tokens = rest;
                return self.unary(tokens, depth + 1).map(|value| i64::from(value == 0));
            }
            (Kind::Sign(b'('), _) => group_length(tokens),
            (Kind::Word, Some(next)) if next.is(b'(') || first.text == "defined" => {
                1 + group_length(rest)
            }
            _ => 1,
        };
        let (taken, after) = tokens.split_at(length);
        *tokens = after;
        let argument =
            taken[1..].iter().find(|token| token.kind == Kind::Word).map(|token| token.text);
        match (first.kind, first.text) {
            (Kind::Number, digits) => integer(digits),
            (Kind::Sign(b'('), _) => self.evaluate(taken.get(1..length - 1)?, depth + 1),
            (_, "defined") => self.is_defined(argument?).map(i64::from),
            (_, "__CUDA_ARCH_HAS_FEATURE__") => {
                self.of_target(&format!("__CUDA_ARCH_FEAT_{}", argument?))
            }
            (Kind::Word, name) if length == 1 => {
                self.of_target(name).or_else(|| self.of_macro(name))
            }
            _ => None,
        }
    }

    /// Only a macro that is one number has a value here.
    fn of_macro(&mut self, name: &str) -> Option<i64> {
        self.is_defined(name)?;
        let mut body = self.macros.get(name).filter(|it| !it.is_ambiguous)?.body.clone();
        integer(body.next()?.text).filter(|_| body.next().is_none())
    }

    /// A macro that this file has not defined may come from another.
    pub fn is_defined(&mut self, name: &str) -> Option<bool> {
        if let Some(value) = self.of_target(name) {
            return Some(value != 0);
        }
        let certain = self.macros.get(name).map_or(TargetSet::NONE, |it| it.certain);
        self.has_read_target |= !certain.is_empty() && certain != TargetSet::all();
        (ALWAYS_DEFINED.contains(&name) || certain.contains(self.target)).then_some(true)
    }

    /// The macros in which nvcc says what it compiles for. One that it leaves undefined is 0.
    fn of_target(&mut self, name: &str) -> Option<i64> {
        let rest = name.strip_prefix("__CUDA_ARCH_")?;
        let Target { number, suffix } = self.target;
        let is_set = match rest {
            "_" => true,
            "SPECIFIC__" => suffix == TargetSuffix::Specific,
            "FAMILY_SPECIFIC__" => suffix != TargetSuffix::None,
            _ => {
                let own: u16 = rest.strip_prefix("FEAT_SM")?.strip_suffix("_ALL")?.parse().ok()?;
                self.has_read_target = true;
                return Some(i64::from(own == number && suffix == TargetSuffix::Specific));
            }
        };
        self.has_read_target = true;
        Some(if is_set { i64::from(number) * 10 } else { 0 })
    }
}

fn starts_with(tokens: &[Token], operator: &str) -> bool {
    tokens.len() >= operator.len()
        && operator.bytes().zip(tokens).all(|(sign, token)| token.is(sign))
}

fn apply(operator: &str, left: Option<i64>, right: Option<i64>) -> Option<i64> {
    let truths = [left, right].map(|side| side.map(|value| value != 0));
    match operator {
        "||" if truths.contains(&Some(true)) => return Some(1),
        "&&" if truths.contains(&Some(false)) => return Some(0),
        _ => {}
    }
    let (left, right) = (left?, right?);
    match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "%" => left.checked_rem(right),
        "==" => Some((left == right).into()),
        "!=" => Some((left != right).into()),
        "<=" => Some((left <= right).into()),
        ">=" => Some((left >= right).into()),
        "<" => Some((left < right).into()),
        ">" => Some((left > right).into()),
        _ => Some((operator == "&&").into()),
    }
}
