//! An `asm` statement, whichever language holds it. Its ranges are in the host file.

use ptxls_syntax::{TextRange, TextSize};
use smol_str::SmolStr;

use super::mapped::Mapped;
use super::marks::Dialect;
use crate::isa::TargetSet;
use crate::isa::ptx::Type;

#[derive(Clone, Debug)]
pub struct Statement {
    pub range: TextRange,
    pub template: Mapped,
    pub dialect: Dialect,
    /// Outputs first, as the template numbers them.
    pub operands: Vec<Operand>,
    /// Whether more operands may follow, from a macro or a string that the file does not settle.
    pub has_unknown_operands: bool,
    pub(super) volatile: Qualifier,
    pub(super) memory_clobber: Qualifier,
    pub(super) site: Site,
    /// The targets that the preprocessor keeps it for.
    pub targets: Truth,
    /// Whether it is one of several readings, since `#if` chooses among its parts.
    pub(super) is_variant: bool,
    /// A hash of the directives above it, if its parts depend only on those and on its own text.
    pub(super) directives: Option<u64>,
    /// What nvcc would refuse in its constraints and clobbers.
    pub(super) refusals: Vec<(TextRange, String)>,
    /// It is false for a template that could be a processor's, or is too short to tell.
    pub is_ptx: bool,
}

/// Something that a statement can say about itself.
#[derive(Clone, Debug)]
pub(super) enum Qualifier {
    Present,
    Unknown,
    /// With the edit that adds it, if there is one.
    Absent(Option<(TextRange, String)>),
}

/// The code around a statement.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Site {
    /// Where the header of its function starts.
    pub function: Option<TextSize>,
    /// A kernel is never inlined.
    pub is_kernel: bool,
    /// Whether the code runs only on a GPU.
    pub is_device: bool,
    /// Whether a loop starts above it in its function.
    pub may_be_in_loop: bool,
    /// Whether it stands outside every function and macro.
    pub is_file_scope: bool,
}

/// A condition, for each target. It is neither certain nor impossible where it rests on unknown macros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Truth {
    pub possible: TargetSet,
    pub certain: TargetSet,
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub value: Value,
    pub access: Access,
    /// Whether an `&` keeps it from sharing a register with an input.
    pub is_early_clobber: bool,
    pub constraint: TextRange,
    /// Where its `=` or `+` is, if the statement itself spells that.
    pub(super) marker: Option<TextRange>,
    /// Where the number of the output is that it is tied to, if the statement itself spells that.
    pub(super) tie: Option<TextRange>,
    pub expression: Option<TextRange>,
    /// In C++, the constraint with its expression.
    pub(super) whole: Option<TextRange>,
}

/// What takes an operand's place in the template.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Register(Type),
    /// A constant or a `"C"` string that the file settles.
    Text(SmolStr),
    UnknownInteger,
    UnknownText,
    /// The register of the output with this number.
    Tied(usize),
    /// The constraint is none that ptxls knows.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Input,
    /// `=`.
    Output,
    /// `+`, or an output that an input is tied to.
    InOut,
}

/// Each constraint letter that names a register, with the register's type.
const REGISTER_LETTERS: [(&str, Type); 8] = [
    ("r", Type::B32),
    ("l", Type::named("b64")),
    ("f", Type::named("f32")),
    ("d", Type::named("f64")),
    ("h", Type::named("b16")),
    ("c", Type::named("b16")),
    ("q", Type::named("b128")),
    ("b", Type::PRED),
];

impl Statement {
    /// The statement with its strings, which Python may assign to a name further up.
    pub fn extent(&self) -> TextRange {
        let strings = self.template.origin(TextRange::up_to(TextSize::of(&self.template.text)));
        strings.map_or(self.range, |strings| strings.cover(self.range))
    }
}

impl Operand {
    /// Its expression, on one line.
    pub fn expression_in(&self, host: &str) -> Option<String> {
        let words = host[self.expression?].split_whitespace().filter(|word| *word != "\\");
        Some(words.collect::<Vec<_>>().join(" "))
    }

    /// Reads a constraint such as `=r`, which stands at `range`.
    pub(super) fn new(constraint: &str, range: TextRange) -> Operand {
        let letters = constraint.trim_start_matches(['=', '+', '&', ' ']).trim_end();
        let value = match letters {
            "n" | "i" => Value::UnknownInteger,
            "C" => Value::UnknownText,
            _ if let Ok(output) = letters.parse() => Value::Tied(output),
            _ => REGISTER_LETTERS
                .iter()
                .find(|(letter, _)| *letter == letters)
                .map_or(Value::Unknown, |&(_, ty)| Value::Register(ty)),
        };
        let access = match () {
            () if constraint.contains('+') => Access::InOut,
            () if constraint.contains('=') => Access::Output,
            () => Access::Input,
        };
        let is_early_clobber = constraint.contains('&');
        Operand {
            value,
            access,
            is_early_clobber,
            constraint: range,
            marker: None,
            tie: None,
            expression: None,
            whole: None,
        }
    }
}

/// Marks the outputs that an input gives a first value.
pub(super) fn tie(operands: &mut [Operand]) {
    for index in 0..operands.len() {
        if let Value::Tied(output) = operands[index].value {
            match operands[..index].get_mut(output).filter(|it| it.access != Access::Input) {
                Some(output) => output.access = Access::InOut,
                None => operands[index].value = Value::Unknown,
            }
        }
    }
}

impl Truth {
    pub(super) fn always() -> Truth {
        Truth { possible: TargetSet::all(), certain: TargetSet::all() }
    }

    pub(super) fn unknown() -> Truth {
        Truth { possible: TargetSet::all(), certain: TargetSet::NONE }
    }

    pub(super) fn and(self, other: Truth) -> Truth {
        Truth { possible: self.possible & other.possible, certain: self.certain & other.certain }
    }

    pub(super) fn negated(self) -> Truth {
        Truth { possible: !self.certain, certain: !self.possible }
    }
}
