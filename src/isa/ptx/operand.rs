//! What a form expects of each operand, once its modifiers are known.

use std::fmt;

use super::{Requirement, Type};
use crate::isa::Space;

#[derive(Clone, Debug)]
pub struct OperandSpec {
    /// A short name for people, such as `address` or `members`.
    pub name: &'static str,
    /// For an address, what happens to the memory; its own registers are always read.
    pub role: Role,
    pub shape: Shape,
    /// Of the value, or of each element.
    pub ty: Type,
    /// What a constant may be.
    pub values: Option<Values>,
    flags: u16,
    pub(super) requirement: Option<Requirement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Read,
    Write,
    ReadWrite,
    /// An address that is only named, as by `prefetch`.
    Mention,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Scalar,
    Constant,
    Vector(u32),
    Address(Access),
    /// `[texture, {x, y}]`.
    Tuple(Vec<OperandSpec>),
    /// The address of a tensor map.
    TensorMap,
    Label,
    /// Only `_`.
    Sink,
    /// Checked by other rules, as a call's operands are.
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// The space that the address is a number in.
    pub space: Space,
    /// Where it must lead even when it is generic, as an mbarrier is always in shared memory.
    pub destination: Option<Space>,
    pub size: AccessSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessSize {
    /// The address must also be a multiple of this.
    Bytes(u32),
    /// The value of the operand named `size`.
    SizeOperand,
    Unknown,
}

/// See `tables/README.md`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Wider,
    Sink,
    Holes,
    Pair,
    Paired,
    Special,
    Variable,
    Register,
    Packed,
    Bare,
    Padded,
    Select,
    Negate,
}

/// In the order of [`Flag`].
const FLAG_NAMES: [&str; 13] = [
    "wider", "sink", "holes", "pair", "paired", "special", "variable", "register", "packed",
    "bare", "padded", "select", "negate",
];

/// A set of integers: `0..255`, `24..256/8` or `4|8|16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Values(&'static str);

/// The modifiers of an instruction, as the operands' notation refers to them.
pub(super) struct Bindings<'a> {
    pub words: &'a [&'a str],
    pub types: &'a [Type],
    pub spaces: &'a [Space],
    pub vector: Option<u32>,
}

impl Role {
    pub fn reads(self) -> bool {
        matches!(self, Role::Read | Role::ReadWrite)
    }

    pub fn writes(self) -> bool {
        matches!(self, Role::Write | Role::ReadWrite)
    }
}

impl OperandSpec {
    pub fn has(&self, flag: Flag) -> bool {
        self.flags & 1 << flag as u16 != 0
    }

    /// Whether the name of a variable or a function may stand here.
    pub fn takes_symbol(&self) -> bool {
        self.has(Flag::Variable)
            || matches!(self.shape, Shape::Address(_) | Shape::Tuple(_) | Shape::TensorMap)
    }

    pub fn access(&self) -> Option<Access> {
        match self.shape {
            Shape::Address(access) => Some(access),
            _ => None,
        }
    }
}

/// As a signature shows it: `d`, `[address]`, `{a × 4}`.
impl fmt::Display for OperandSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.shape {
            Shape::Address(_) => write!(f, "[{}]", self.name),
            Shape::Vector(count) => write!(f, "{{{} × {count}}}", self.name),
            Shape::Tuple(parts) => {
                write!(f, "[{}]", parts.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
            Shape::Sink => f.write_str("_"),
            _ if self.has(Flag::Paired) => write!(f, "{}|p", self.name),
            _ => f.write_str(self.name),
        }
    }
}

impl Values {
    /// Each part as its first value, its last and its step.
    fn parts(self) -> impl Iterator<Item = (i64, i64, i64)> {
        self.0.split('|').filter_map(|part| {
            let (range, step) = part.split_once('/').unwrap_or((part, "1"));
            let (first, last) = range.split_once("..").unwrap_or((range, range));
            Some((first.parse().ok()?, last.parse().ok()?, step.parse().ok()?))
        })
    }

    pub fn contains(self, value: i64) -> bool {
        // ptxas compares the low 32 bits, so -1 is 0xffffffff.
        [value, i64::from(value as u32), i64::from(value as i32)].iter().any(|value| {
            self.parts()
                .any(|(first, last, step)| (first..=last).contains(value) && value % step == 0)
        })
    }

    #[cfg(test)]
    pub fn first(self) -> i64 {
        self.parts().next().map_or(0, |(first, ..)| first)
    }
}

impl fmt::Display for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |(first, last, step): (i64, i64, i64)| match step {
            _ if first == last => first.to_string(),
            1 => format!("from {first} to {last}"),
            _ if last <= i64::from(i32::MAX) => {
                format!("a multiple of {step} from {first} to {last}")
            }
            _ if first > 0 => format!("a positive multiple of {step}"),
            _ => format!("a multiple of {step}"),
        };
        f.write_str(&self.parts().map(describe).collect::<Vec<_>>().join(" or "))
    }
}

impl Bindings<'_> {
    /// Every list of operands that `text` allows: one for each choice of the optional ones.
    pub fn operand_lists(&self, text: &'static str) -> Vec<Vec<OperandSpec>> {
        let mut lists = vec![Vec::new()];
        for operand in split_operands(text) {
            let choices = self.choices(operand);
            let extend = |list: &Vec<OperandSpec>, choice: &Option<OperandSpec>| {
                list.iter().chain(choice).cloned().collect()
            };
            lists = choices
                .iter()
                .flat_map(|choice| lists.iter().map(move |list| extend(list, choice)))
                .collect();
        }
        lists
    }

    /// What may stand in one operand's place; `None` leaves it out.
    fn choices(&self, text: &'static str) -> Vec<Option<OperandSpec>> {
        if let Some(parts) = text.strip_prefix('[').and_then(|text| text.strip_suffix(']'))
            && parts.contains(',')
        {
            let tuple = |parts: Vec<OperandSpec>| {
                let first = parts.first()?.clone();
                let requirement = parts.iter().find_map(|part| part.requirement.clone());
                Some(OperandSpec { shape: Shape::Tuple(parts), requirement, ..first })
            };
            return self.operand_lists(parts).into_iter().map(tuple).collect();
        }
        let (text, requirement) = cut(text, '@');
        let (text, condition) = cut(text, '?');
        let spec = || {
            Some(OperandSpec {
                requirement: requirement.map(Requirement::parse),
                ..self.parse(text)
            })
        };
        match condition {
            None => vec![spec()],
            Some("") => vec![None, spec()],
            Some(words)
                if !words
                    .trim_start_matches('?')
                    .split('|')
                    .any(|word| self.words.contains(&word)) =>
            {
                vec![None]
            }
            Some(words) if words.starts_with('?') => vec![None, spec()],
            Some(_) => vec![spec()],
        }
    }

    fn parse(&self, text: &'static str) -> OperandSpec {
        let (mark, text) =
            text.split_at(text.len() - text.trim_start_matches(['<', '>', '#', '&']).len());
        let (text, flags) = cut(text, '+');
        let flags = flags.into_iter().flat_map(|flags| flags.split('+'));
        let (text, values) = cut(text, '=');
        let (text, count) = cut(text, '*');
        let (name, kind) = cut(text.trim_matches(['[', ']']), ':');
        let ty = self.type_of(kind.unwrap_or("T"));
        let shape = match (kind, count) {
            _ if text.starts_with('[') => {
                Shape::Address(self.access(kind, count, flags.clone().find_map(Space::from_name)))
            }
            (Some("label"), _) => Shape::Label,
            (Some("sink"), _) => Shape::Sink,
            (Some("any"), _) => Shape::Any,
            (Some("tensormap"), _) => Shape::TensorMap,
            _ if mark == "#" => Shape::Constant,
            (_, Some("V")) => self.vector.map_or(Shape::Scalar, Shape::Vector),
            (_, Some(count)) => Shape::Vector(self.evaluate(count)),
            (_, None) => Shape::Scalar,
        };
        let flags = flags.filter_map(|flag| FLAG_NAMES.iter().position(|name| *name == flag));
        OperandSpec {
            name,
            role: match mark {
                ">" => Role::Write,
                "<>" => Role::ReadWrite,
                "&" => Role::Mention,
                _ => Role::Read,
            },
            ty: if mark == "#" { Type::U32 } else { ty },
            shape,
            values: values.map(Values),
            flags: flags.fold(0, |all, flag| all | 1 << flag),
            requirement: None,
        }
    }

    fn type_of(&self, name: &str) -> Type {
        let written = |index: usize| self.types.get(index).or(self.types.last()).copied();
        let ty = match name {
            "T" => written(0),
            "T2" => written(1),
            "T3" => written(2),
            "W" => written(0).and_then(|ty| Type::with(ty.class(), ty.bits() * 2)),
            _ => Type::from_name(name),
        };
        ty.unwrap_or(Type::B32)
    }

    fn access(
        &self,
        space: Option<&str>,
        size: Option<&str>,
        destination: Option<Space>,
    ) -> Access {
        let space = match space {
            None => self.spaces.first().copied(),
            Some("S2") => self.spaces.get(1).copied(),
            Some("tmem") => Some(Space::Tensor),
            Some(name) => Space::from_name(name),
        };
        let size = match (size, self.types.first()) {
            (Some("size"), _) => AccessSize::SizeOperand,
            (Some("0"), _) | (None, None) => AccessSize::Unknown,
            _ if space == Some(Space::Tensor) => AccessSize::Unknown,
            (Some(bytes), _) => AccessSize::Bytes(self.evaluate(bytes)),
            (None, Some(ty)) => AccessSize::Bytes(ty.bytes() * self.vector.unwrap_or(1)),
        };
        Access { space: space.unwrap_or(Space::Generic), destination, size }
    }

    fn evaluate(&self, formula: &str) -> u32 {
        let operators = formula.matches(['*', '/', '-']);
        let mut terms = formula.split(['*', '/', '-']).map(|term| self.term(term).unwrap_or(1));
        let first = terms.next().unwrap_or(1);
        operators.zip(terms).fold(first, |value, (operator, term)| match operator {
            "*" => value.saturating_mul(term),
            "/" => value.div_ceil(term.max(1)),
            _ => value.saturating_sub(term),
        })
    }

    fn term(&self, name: &str) -> Option<u32> {
        let number_in = |digits: fn(&str) -> Option<&str>| {
            self.words.iter().find_map(|word| digits(word)?.parse().ok())
        };
        match name {
            "X" => number_in(|word| word.strip_prefix('x')),
            "D" => number_in(|word| word.strip_suffix('d')),
            "N" => number_in(|word| word.strip_prefix('m')?.split(['n', 'k']).nth(1)),
            "S" => number_in(|word| word.strip_prefix("sp::")?.split(':').next()),
            "R" => number_in(|word| word.strip_prefix("sp::")?.split(':').nth(1)),
            "E" => Some(self.type_of("T").bits()),
            "I" => Some(self.type_of("T2").bits()),
            _ => name.parse().ok(),
        }
    }
}

fn cut(text: &'static str, separator: char) -> (&'static str, Option<&'static str>) {
    text.split_once(separator).map_or((text, None), |(before, after)| (before, Some(after)))
}

/// Splits at each `, ` outside brackets.
fn split_operands(text: &'static str) -> impl Iterator<Item = &'static str> {
    let mut is_in_brackets = false;
    let operands = text.split(move |c| {
        is_in_brackets = c == '[' || (is_in_brackets && c != ']');
        c == ' ' && !is_in_brackets
    });
    operands.map(|operand| operand.trim_end_matches(',')).filter(|operand| !operand.is_empty())
}
