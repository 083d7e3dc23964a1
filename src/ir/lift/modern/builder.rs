//! What a rule works with: one instruction's modifiers and operands to take, and the operations so far.
//!
//! A rule takes each modifier and operand that it understands. Whatever is left makes the instruction
//! untranslated, so nothing can be dropped by oversight.

use ptxls_syntax::sass::{self, Instruction};
use smallvec::SmallVec;

use super::draft::{self, Draft, When};
use super::width::Width;
use crate::ir::function::Fidelity;
use crate::ir::lift::lifter::Lifter;
use crate::ir::lift::mentions::Mentions;
use crate::ir::mode::{Adjustment, F32, F64, PRED, U32};
use crate::ir::operand::Operand;
use crate::ir::operator::Computation::{Absolute, And, Move, Not};
use crate::ir::operator::Operator;
use crate::ir::register::{File, Register};
use crate::ir::value::{FALSE, TRUE, Value};
use crate::ir::words::Set;
use crate::isa::Generation;
use crate::isa::sass::Opcode;
use crate::model::memory::Layout;
use crate::model::sass::{Listed, Listing};

/// Writes an operation, as in `emit!(b, (Add, S32), result, first, second)`.
macro_rules! emit {
    ($builder:expr, $operator:expr $(, $operand:expr)*) => {
        $crate::ir::lift::modern::builder::emit_if!($builder, $crate::ir::value::TRUE, $operator $(, $operand)*)
    };
}

/// Writes an operation that runs only if a predicate is true, besides the instruction's own guard.
macro_rules! emit_if {
    ($builder:expr, $condition:expr, $operator:expr $(, $operand:expr)*) => {{
        let (operator, operands) = ($operator.into(), [$($operand.into()),*]);
        $builder.push_if($condition, operator, operands)
    }};
}

pub(super) use {emit, emit_if};

pub(super) struct Builder<'a, 'l> {
    pub lifter: &'l mut Lifter<'a>,
    pub listing: &'a Listing,
    pub layout: &'a Layout<'a>,
    pub groups: Groups,
    /// The instruction's place in the listing.
    pub index: usize,
    pub opcode: Opcode,
    pub mentions: Mentions,
    modifiers: SmallVec<[&'a str; 6]>,
    operands: &'a [sass::Operand],
    guard: Value,
    /// Whether the operations that are written from now on bear the guard.
    applies_guard: bool,
    drafts: Vec<Draft>,
    temporaries: u32,
    approximation: Option<&'static str>,
}

/// Which kinds of group a function commits anywhere, since one instruction waits for both.
#[derive(Clone, Copy)]
pub(super) struct Groups {
    pub of_copies: bool,
    pub of_bulk_copies: bool,
}

pub(super) type Rule = fn(&mut Builder) -> Option<()>;

impl<'a, 'l> Builder<'a, 'l> {
    /// Starts on the first instruction that the lifter lacks.
    pub fn new(
        lifter: &'l mut Lifter<'a>,
        groups: Groups,
        opcode: Opcode,
        guard: Value,
    ) -> Builder<'a, 'l> {
        let (listing, index) = (lifter.listing, lifter.function.instruction_count());
        let listed = &listing.instructions[index];
        let mut modifiers: SmallVec<_> = listed.syntax.modifiers().collect();
        modifiers.truncate(modifiers.len() - usize::from(listed.rejoins));
        Builder {
            listing,
            layout: lifter.layout,
            lifter,
            groups,
            index,
            opcode,
            mentions: Mentions::new(&listed.syntax),
            modifiers,
            operands: &listed.syntax.operands,
            guard,
            applies_guard: true,
            drafts: Vec::new(),
            temporaries: 0,
            approximation: None,
        }
    }

    pub fn listed(&self) -> &'a Listed {
        &self.listing.instructions[self.index]
    }

    pub fn instruction(&self) -> &'a Instruction {
        &self.listed().syntax
    }

    pub fn following(&self) -> impl Iterator<Item = &'a Listed> + use<'a> {
        self.listing.instructions[self.index + 1..].iter()
    }

    /// The instructions above this one, nearest first.
    pub fn preceding(&self) -> impl Iterator<Item = &'a Listed> + use<'a> {
        self.listing.instructions[..self.index].iter().rev()
    }

    pub fn generation(&self) -> Generation {
        self.listing.generation
    }

    /// The first modifier that has not been taken, and the number of such operands.
    pub fn left_over(&self) -> (Option<&'a str>, usize) {
        (self.modifiers.first().copied(), self.operands.len())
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

    /// Takes a modifier, and gives its spelling in a generic operator's PTX form, or else nothing.
    pub fn spell(&mut self, modifier: &str, ptx: &'static str) -> &'static str {
        if self.take(modifier) { ptx } else { "" }
    }

    /// Takes a modifier, and gives the adjustment that it asks for.
    pub fn adjustment(&mut self, modifier: &str, meaning: Adjustment) -> Set<Adjustment> {
        self.take(modifier).then_some(meaning).into()
    }

    /// Takes modifiers that are known not to change the result.
    pub fn ignore(&mut self, names: &[&str]) {
        self.modifiers.retain(|modifier| !names.contains(modifier));
    }

    pub fn peek(&self) -> Option<&'a sass::Operand> {
        self.operands.first()
    }

    pub fn next(&mut self) -> Option<&'a sass::Operand> {
        self.operands.split_off_first()
    }

    pub fn approximate(&mut self, reason: &'static str) {
        self.approximation.get_or_insert(reason);
    }

    fn fresh(&mut self, file: File) -> Register {
        self.temporaries += 1;
        Register::new(file, self.temporaries)
    }

    pub fn temporary_register(&mut self, width: Width) -> Register {
        self.fresh(if width == Width::Pair { File::WideTemporary } else { File::Temporary })
    }

    pub fn temporary(&mut self, width: Width) -> Value {
        Value::Register(self.temporary_register(width))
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

    pub fn push(&mut self, operator: Operator, operands: impl IntoIterator<Item = Operand>) {
        self.push_if(TRUE, operator, operands);
    }

    pub fn push_if(
        &mut self,
        condition: Value,
        operator: Operator,
        operands: impl IntoIterator<Item = Operand>,
    ) {
        let has_guard = self.applies_guard && self.is_guarded();
        let mut draft =
            Draft { when: When::Guard, operator, operands: operands.into_iter().collect() };
        draft.when = match condition {
            FALSE => return,
            TRUE if self.applies_guard => When::Guard,
            _ if has_guard && !draft.writes_only_a_temporary() => {
                let both = self.temporary_predicate();
                self.drafts.push(Draft::on_predicates(And, [both, self.guard, condition]));
                When::Own(both)
            }
            _ => When::Own(condition),
        };
        self.drafts.push(draft);
    }

    pub fn copy(&mut self, result: Value, source: Value, width: Width) {
        let mode = match source {
            Value::Float(_) => F32,
            Value::Double(_) => F64,
            Value::Special(..) if width == Width::Word => U32,
            Value::Negated(_) | Value::NegatedPair(..) => width.signed(),
            _ => width.untyped(),
        };
        emit!(self, (Move, mode), result, source);
    }

    pub fn copy_predicate(&mut self, result: Value, source: Value) {
        match source {
            Value::Negated(_) => emit!(self, (Not, PRED), result, source.inverted()),
            _ => emit!(self, (Move, PRED), result, source),
        }
    }

    /// Whether the value is the magnitude that reading a `|R0|` has just computed.
    pub fn is_fresh_magnitude(&self, value: Value) -> bool {
        self.drafts.last().is_some_and(|last| {
            matches!(last.operator, Operator::Compute(Absolute, _)) && last.result() == Some(value)
        })
    }

    /// Drops what the rule wrote, and keeps only what it learnt about the operands.
    pub fn finish_as_nothing(mut self) {
        self.drafts.clear();
        self.approximation = None;
        self.finish();
    }

    pub fn finish(mut self) {
        if self.drafts.is_empty() {
            self.guard = TRUE;
            emit!(self, Operator::Nothing);
        }
        let spare = self.temporary_predicate();
        draft::commit(self.drafts, self.guard, spare, &mut self.lifter.function);
        self.lifter.end_instruction(
            &self.mentions,
            self.approximation.map_or(Fidelity::Exact, Fidelity::Approximate),
        );
    }
}
