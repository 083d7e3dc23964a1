//! What a rule works with: one instruction's modifiers and operands to take, and the statements written so far.
//!
//! A rule takes each modifier and operand that it understands. Whatever is left makes the instruction untranslated,
//! so nothing can be dropped by oversight.

use ptxls_syntax::sass::{Instruction, Operand};
use smallvec::SmallVec;
use smol_str::{SmolStr, format_smolstr};

use super::function::{Needs, Surroundings};
use super::sources::{Width, name_of};
pub(super) use super::statements::Argument;
use super::statements::{Condition, Pending};
use super::value::{FALSE, File, Name, TRUE, Value};
use crate::isa::{Generation, sass};
use crate::print::{Fidelity, Translated};

/// Writes a statement. The mnemonic is a literal, or the arguments of `format!` in parentheses.
macro_rules! emit {
    ($builder:expr, $mnemonic:tt $(, $argument:expr)*) => {
        $crate::print::modern::builder::emit_if!($builder, $crate::print::modern::value::TRUE, $mnemonic $(, $argument)*)
    };
}

/// Writes a statement that runs only if a predicate is true, besides the instruction's own guard.
macro_rules! emit_if {
    ($builder:expr, $condition:expr, ($($format:tt)*) $(, $argument:expr)*) => {{
        let (mnemonic, arguments) = (smol_str::format_smolstr!($($format)*), [$($argument.into()),*]);
        $builder.push_if($condition, mnemonic, arguments)
    }};
    ($builder:expr, $condition:expr, $mnemonic:literal $(, $argument:expr)*) => {{
        let arguments = [$($argument.into()),*];
        $builder.push_if($condition, smol_str::SmolStr::new_static($mnemonic), arguments)
    }};
}

pub(super) use {emit, emit_if};

pub(super) struct Builder<'a> {
    pub function: &'a Surroundings<'a>,
    pub needs: &'a mut Needs,
    /// The instruction's place in the listing.
    pub index: usize,
    opcode: &'a str,
    modifiers: SmallVec<[&'a str; 6]>,
    operands: &'a [Operand<'a>],
    guard: Value,
    /// Whether statements written from now on bear the guard.
    applies_guard: bool,
    statements: Vec<Pending>,
    temporaries: u16,
    approximation: Option<&'static str>,
}

pub(super) type Rule = fn(&mut Builder) -> Option<()>;

pub(super) fn translate_instruction(
    function: &Surroundings,
    needs: &mut Needs,
    index: usize,
) -> Translated {
    let untranslated = |reason: SmolStr| Translated {
        fidelity: Fidelity::Untranslated(reason),
        ..Translated::default()
    };
    let instruction = &function.listing.instructions[index].syntax;
    let Some(guard) =
        guard_of(instruction).filter(|_| !instruction.is_broken && instruction.condition.is_none())
    else {
        return untranslated("the line is not a whole instruction".into());
    };
    // A line with an address and nothing else holds a scheduling word.
    let name = if instruction.mnemonic.text.is_empty() { "NOP" } else { instruction.opcode() };
    let opcode = sass::opcode(name).map_or(name, |row| row.name);
    let mut b = Builder {
        function,
        needs,
        index,
        opcode,
        modifiers: instruction.modifiers().collect(),
        operands: &instruction.operands,
        guard,
        applies_guard: true,
        statements: Vec::new(),
        temporaries: 0,
        approximation: None,
    };
    if guard == FALSE {
        return b.finish();
    }
    let Some(rule) = super::rules::rule_for(opcode) else {
        return untranslated(format_smolstr!("there is no rule for `{name}`"));
    };
    let rejoins = sass::rejoins_after(instruction) && b.modifiers.pop().is_some();
    if rule(&mut b).is_none() || rejoins && super::control::pop(&mut b).is_none() {
        return untranslated(format_smolstr!("this form of `{name}` is not understood"));
    }
    match (b.modifiers.first(), b.operands.len()) {
        (Some(modifier), _) => {
            untranslated(format_smolstr!("`.{modifier}` is not understood here"))
        }
        (None, 0) => b.finish(),
        (None, left) => untranslated(format_smolstr!(
            "operand {} is not understood",
            instruction.operands.len() - left + 1
        )),
    }
}

fn guard_of(instruction: &Instruction) -> Option<Value> {
    let Some(guard) = instruction.guard else { return Some(TRUE) };
    let register = guard.register.filter(|register| super::sources::is_predicate(*register))?;
    let predicate = name_of(register, 0).map_or(TRUE, Value::Register);
    Some(if guard.is_negated { predicate.inverted() } else { predicate })
}

impl<'a> Builder<'a> {
    pub fn instruction(&self) -> &'a Instruction<'a> {
        &self.function.listing.instructions[self.index].syntax
    }

    pub fn following(&self) -> impl Iterator<Item = &'a Instruction<'a>> + use<'a> {
        self.function.listing.instructions[self.index + 1..].iter().map(|listed| &listed.syntax)
    }

    /// The instructions above this one, nearest first.
    pub fn preceding(&self) -> impl Iterator<Item = &'a Instruction<'a>> + use<'a> {
        self.function.listing.instructions[..self.index].iter().rev().map(|listed| &listed.syntax)
    }

    /// For a uniform twin such as `UIADD3`, the ordinary opcode.
    pub fn opcode(&self) -> &'a str {
        self.opcode
    }

    pub fn generation(&self) -> Generation {
        self.function.listing.target.generation()
    }

    /// Takes a modifier, if the instruction has it.
    pub fn take(&mut self, modifier: &str) -> bool {
        self.take_with(|found| (found == modifier).then_some(())).is_some()
    }

    /// Takes the first modifier that `read` understands.
    pub fn take_with<T>(&mut self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, meaning) =
            self.modifiers.iter().enumerate().find_map(|(index, it)| Some((index, read(it)?)))?;
        self.modifiers.remove(index);
        Some(meaning)
    }

    /// Takes the first modifier that the table has, and gives its meaning.
    pub fn choose<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        self.take_with(|modifier| table.iter().find(|row| row.0 == modifier).map(|row| row.1))
    }

    pub fn take_any(&mut self, names: &[&str]) -> Option<&'a str> {
        self.take_with(|modifier| names.contains(&modifier).then_some(modifier))
    }

    /// Takes a modifier and gives its PTX spelling, or else nothing.
    pub fn spell(&mut self, modifier: &str, ptx: &'static str) -> &'static str {
        if self.take(modifier) { ptx } else { "" }
    }

    /// Takes modifiers that are known not to change the result.
    pub fn ignore(&mut self, names: &[&str]) {
        self.modifiers.retain(|modifier| !names.contains(modifier));
    }

    pub fn peek(&self) -> Option<&'a Operand<'a>> {
        self.operands.first()
    }

    pub fn next(&mut self) -> Option<&'a Operand<'a>> {
        self.operands.split_off_first()
    }

    pub fn approximate(&mut self, reason: &'static str) {
        self.approximation.get_or_insert(reason);
    }

    fn fresh(&mut self, file: File) -> Name {
        self.temporaries = self.temporaries.wrapping_add(1);
        Name { file, index: self.temporaries }
    }

    pub fn temporary_name(&mut self, width: Width) -> Name {
        self.fresh(if width == Width::Pair { File::WideTemporary } else { File::Temporary })
    }

    pub fn temporary(&mut self, width: Width) -> Value {
        Value::Register(self.temporary_name(width))
    }

    pub fn temporary_predicate(&mut self) -> Value {
        Value::Register(self.fresh(File::PredicateTemporary))
    }

    pub fn is_guarded(&self) -> bool {
        self.guard != TRUE
    }

    /// Gives the guard to a rule that applies it by itself from here on.
    pub fn take_guard(&mut self) -> Value {
        self.applies_guard = false;
        self.guard
    }

    pub fn push(&mut self, mnemonic: SmolStr, arguments: impl IntoIterator<Item = Argument>) {
        self.push_if(TRUE, mnemonic, arguments);
    }

    pub fn push_if(
        &mut self,
        condition: Value,
        mnemonic: SmolStr,
        arguments: impl IntoIterator<Item = Argument>,
    ) {
        let has_guard = self.applies_guard && self.is_guarded();
        let mut statement = Pending {
            condition: Condition::Guard,
            mnemonic,
            arguments: arguments.into_iter().collect(),
        };
        statement.condition = match condition {
            FALSE => return,
            TRUE if self.applies_guard => Condition::Guard,
            _ if has_guard && !statement.writes_only_a_temporary() => {
                let both = self.temporary_predicate();
                let arguments =
                    [both, self.guard, condition].map(Argument::from).into_iter().collect();
                self.statements.push(Pending {
                    condition: Condition::Own(TRUE),
                    mnemonic: "and.pred".into(),
                    arguments,
                });
                Condition::Own(both)
            }
            _ => Condition::Own(condition),
        };
        self.statements.push(statement);
    }

    /// Puts a label among the statements.
    pub fn place_label(&mut self, name: SmolStr) {
        self.statements.push(Pending {
            condition: Condition::Label,
            mnemonic: name,
            arguments: SmallVec::new(),
        });
    }

    pub fn copy(&mut self, result: Value, source: Value, width: Width) {
        match (source, width) {
            (Value::Float(_), _) => emit!(self, "mov.f32", result, source),
            (Value::Double(_), _) => emit!(self, "mov.f64", result, source),
            (Value::Special(_), Width::Word) => emit!(self, "mov.u32", result, source),
            (Value::Negated(_) | Value::NegatedPair(..), _) => {
                emit!(self, ("mov.s{}", width.bits()), result, source)
            }
            (_, Width::Word) => emit!(self, "mov.b32", result, source),
            (_, Width::Pair) => emit!(self, "mov.b64", result, source),
        }
    }

    pub fn copy_predicate(&mut self, result: Value, source: Value) {
        match source {
            Value::Negated(_) => emit!(self, "not.pred", result, source.inverted()),
            _ => emit!(self, "mov.pred", result, source),
        }
    }

    /// Whether the value is the magnitude that reading a `|R0|` has just computed.
    pub fn is_fresh_magnitude(&self, value: Value) -> bool {
        self.statements
            .last()
            .is_some_and(|last| last.mnemonic.starts_with("abs.") && last.result() == Some(value))
    }

    fn finish(mut self) -> Translated {
        if self.statements.is_empty() {
            self.guard = TRUE;
            emit!(self, "nop");
        }
        let spare = self.temporary_predicate();
        let statements = super::statements::finish(
            self.statements,
            self.guard,
            spare,
            self.function,
            self.needs,
        );
        let fidelity = self
            .approximation
            .map_or(Fidelity::Exact, |reason| Fidelity::Approximate(SmolStr::new_static(reason)));
        Translated { before: Vec::new(), statements, fidelity }
    }
}
