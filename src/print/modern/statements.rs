//! Turns what a rule wrote into PTXPlus statements: it drops needless moves, applies the guard and names registers.

use smallvec::SmallVec;
use smol_str::{SmolStr, format_smolstr};

use super::function::{Needs, Surroundings};
use super::value::{File, Name, Part, Value};
use crate::isa::sass::Word;
use crate::print::{Guard, Instruction, Operand, Statement};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Argument {
    Value(Value),
    /// `a|b`.
    Both(Value, Value),
    /// `_|b`.
    Second(Value),
    /// A video instruction's `a.b1`.
    Selected(Value, &'static str),
    Vector(Vec<Value>),
    /// `[base+offset]`.
    Address(Value, i64),
    /// `[handle, {coordinates}]`.
    Coordinates(Value, Vec<Value>),
    /// A label or a variable, and an offset from it.
    Symbol(SmolStr, u64),
    /// `[variable+offset]`.
    Variable(SmolStr, u64),
}

impl<T: Into<Value>> From<T> for Argument {
    fn from(value: T) -> Argument {
        Argument::Value(value.into())
    }
}

impl Argument {
    pub fn sink() -> Argument {
        Argument::Symbol("_".into(), 0)
    }

    fn mentions(&self, other: Value) -> bool {
        match self {
            Argument::Value(value)
            | Argument::Second(value)
            | Argument::Selected(value, _)
            | Argument::Address(value, _) => value.overlaps(other),
            Argument::Both(first, second) => first.overlaps(other) || second.overlaps(other),
            Argument::Vector(values) => values.iter().any(|value| value.overlaps(other)),
            Argument::Coordinates(handle, values) => {
                handle.overlaps(other) || values.iter().any(|it| it.overlaps(other))
            }
            Argument::Symbol(..) | Argument::Variable(..) => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Condition {
    /// The SASS instruction's.
    Guard,
    Own(Value),
    /// Not a statement that runs: its mnemonic is a label.
    Label,
}

pub(super) struct Pending {
    pub condition: Condition,
    pub mnemonic: SmolStr,
    pub arguments: SmallVec<[Argument; 4]>,
}

impl Pending {
    pub fn result(&self) -> Option<Value> {
        match self.arguments.first()? {
            Argument::Value(value) => Some(*value),
            _ => None,
        }
    }

    pub fn writes_only_a_temporary(&self) -> bool {
        let is_pure =
            ["add.", "sub.", "or.", "setp."].iter().any(|opcode| self.mnemonic.starts_with(opcode));
        is_pure && matches!(self.result(), Some(Value::Register(name)) if name.is_temporary())
    }

    /// Makes it write `result` in place of a temporary, if it writes all of that.
    fn redirect(&mut self, temporary: Name, result: Value) -> bool {
        let swap = |part: Part| match (part, result) {
            (Part::Register(name), Value::Register(new)) if name == temporary => {
                Some(Part::Register(new))
            }
            _ => None,
        };
        let redirected = match self.result() {
            Some(Value::Register(name)) if name == temporary => Some(result),
            Some(Value::Pair(low, high)) => swap(low)
                .map(|low| Value::Pair(low, high))
                .or(swap(high).map(|high| Value::Pair(low, high))),
            _ => None,
        };
        redirected.map(|result| self.arguments[0] = result.into()).is_some()
    }
}

/// Where a statement computes a temporary only for the next to copy it, lets it write the copy's result.
fn remove_copies(statements: &mut Vec<Pending>) {
    let mut index = 1;
    while index < statements.len() {
        let (before, after) = statements.split_at_mut(index);
        let (previous, copy) = (&mut before[index - 1], &after[0]);
        let is_copy = copy.mnemonic.starts_with("mov.") && copy.condition == previous.condition;
        if let [Argument::Value(result), Argument::Value(source @ Value::Register(name))] =
            copy.arguments[..]
            && is_copy
            && copy.condition == Condition::Guard
            && name.is_temporary()
            && (name.file == File::WideTemporary) == copy.mnemonic.ends_with("64")
            && !matches!(result, Value::Half(..))
            && !after[1..]
                .iter()
                .flat_map(|later| &later.arguments)
                .any(|argument| argument.mentions(source))
            && !after[1..]
                .iter()
                .any(|later| matches!(later.condition, Condition::Own(own) if own.overlaps(source)))
            && previous.redirect(name, result)
        {
            statements.remove(index);
        } else {
            index += 1;
        }
    }
}

pub(super) fn finish(
    mut statements: Vec<Pending>,
    mut guard: Value,
    spare_predicate: Value,
    function: &Surroundings,
    needs: &mut Needs,
) -> Vec<Statement> {
    remove_copies(&mut statements);
    let last_guarded = statements
        .iter()
        .rposition(|statement| statement.condition == Condition::Guard)
        .unwrap_or(0);
    let changes_guard = |statement: &Pending| {
        statement.arguments.first().is_some_and(|result| result.mentions(guard))
    };
    if statements[..last_guarded].iter().any(changes_guard) {
        let arguments = [spare_predicate.into(), guard.into()].into_iter().collect();
        statements.insert(
            0,
            Pending {
                condition: Condition::Own(Value::Truth(true)),
                mnemonic: "mov.pred".into(),
                arguments,
            },
        );
        guard = spare_predicate;
    }
    let mut namer = Namer { function, needs, temporaries: SmallVec::new() };
    statements.into_iter().map(|statement| namer.statement(statement, guard)).collect()
}

struct Namer<'a> {
    function: &'a Surroundings<'a>,
    needs: &'a mut Needs,
    /// In order of appearance, which is how they are numbered.
    temporaries: SmallVec<[Name; 8]>,
}

impl Namer<'_> {
    fn statement(&mut self, statement: Pending, guard: Value) -> Statement {
        let condition = match statement.condition {
            Condition::Label => return Statement::Label(statement.mnemonic),
            Condition::Guard => guard,
            Condition::Own(own) => own,
        };
        let guard = match condition {
            Value::Register(name) => Some(Guard { is_negated: false, predicate: self.name(name) }),
            Value::Negated(name) => Some(Guard { is_negated: true, predicate: self.name(name) }),
            _ => None,
        };
        let operands =
            statement.arguments.into_iter().map(|argument| self.argument(argument)).collect();
        Statement::Instruction(Instruction { guard, mnemonic: statement.mnemonic, operands })
    }

    fn name(&mut self, mut name: Name) -> SmolStr {
        if name.is_temporary() {
            if !self.temporaries.contains(&name) {
                self.temporaries.push(name);
            }
            let earlier = self.temporaries.iter().take_while(|&&found| found != name);
            name.index = earlier.filter(|found| found.file == name.file).count() as u16;
        }
        let count = &mut self.needs.registers[name.file as usize];
        *count = (*count).max(name.index + 1);
        match name.file.spelling() {
            (stem, true) => format_smolstr!("{stem}{}", name.index),
            (whole, false) => SmolStr::new_static(whole),
        }
    }

    fn argument(&mut self, argument: Argument) -> Operand {
        match argument {
            Argument::Value(value) => self.value(value),
            Argument::Both(first, second) => self.value(first).join("|", self.value(second)),
            Argument::Second(second) => Operand::name("_").join("|", self.value(second)),
            Argument::Selected(value, part) => self.value(value).join(".", Operand::name(part)),
            Argument::Vector(values) => self.vector(values),
            Argument::Address(base, offset) => Operand::memory(
                "",
                match base.number() {
                    Some(number) => hexadecimal(number.wrapping_add_signed(offset), 1),
                    None => plus(self.value(base), offset, 1),
                },
            ),
            Argument::Coordinates(handle, values) => {
                Operand::memory("", self.value(handle).join(", ", self.vector(values)))
            }
            Argument::Symbol(name, offset) => from_symbol(name, offset),
            Argument::Variable(name, offset) => Operand::memory("", from_symbol(name, offset)),
        }
    }

    fn vector(&mut self, values: impl IntoIterator<Item = Value>) -> Operand {
        Operand::Vector(values.into_iter().map(|value| self.value(value)).collect())
    }

    fn value(&mut self, value: Value) -> Operand {
        match value {
            Value::Register(name) => Operand::Name(self.name(name)),
            Value::Negated(name) if name.is_predicate() => {
                Operand::Not(Box::new(Operand::Name(self.name(name))))
            }
            Value::Negated(name) => Operand::Name(self.name(name)).negated(),
            Value::Half(name, word) => Operand::Name(format_smolstr!(
                "{}.{}",
                self.name(name),
                if word == Word::Low { "lo" } else { "hi" }
            )),
            Value::Pair(low, high) => self.vector([low.into(), high.into()]),
            Value::NegatedPair(low, high) => {
                self.vector([low, high].map(Value::Register)).negated()
            }
            Value::Integer(number) => Operand::Decimal(number),
            Value::Bits(bits) => hexadecimal(bits, 1),
            Value::Float(bits) => {
                // PTX reads a decimal as a double and then rounds it, which must give these bits back.
                let (float, text) =
                    (f32::from_bits(bits), format_smolstr!("{:?}", f32::from_bits(bits)));
                let is_exact =
                    text.parse::<f64>().is_ok_and(|read| (read as f32).to_bits() == bits);
                if is_exact && (float.is_normal() || bits == 0) {
                    Operand::Name(text)
                } else {
                    Operand::Single(bits)
                }
            }
            Value::Double(bits) => match f64::from_bits(bits) {
                double if double.is_normal() || bits == 0 => {
                    Operand::Name(format_smolstr!("{double:?}"))
                }
                _ => Operand::Double(bits),
            },
            Value::Truth(truth) => Operand::Decimal(truth.into()),
            Value::Special(name) => Operand::Name(SmolStr::new_static(name)),
            Value::Constant { bank, index, offset } => {
                let address = match index {
                    Some(index) => plus(Operand::Name(self.name(index)), offset, 4),
                    None => hexadecimal(offset as u64, 4),
                };
                Operand::memory(self.needs.bank(bank, self.function), address)
            }
        }
    }
}

fn hexadecimal(value: u64, digits: usize) -> Operand {
    Operand::Hex { value, digits }
}

fn plus(base: Operand, offset: i64, digits: usize) -> Operand {
    match offset {
        0 => base,
        1.. => base.join("+", hexadecimal(offset as u64, digits)),
        _ => base.join("+", hexadecimal(offset.unsigned_abs(), digits).negated()),
    }
}

fn from_symbol(name: SmolStr, offset: u64) -> Operand {
    if offset == 0 {
        Operand::Name(name)
    } else {
        Operand::Name(name).join("+", Operand::Decimal(offset as i64))
    }
}
