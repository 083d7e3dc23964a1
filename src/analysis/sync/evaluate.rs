//! The value of a template's formula in one warp.

use std::rc::Rc;

use super::guess::Source;
use super::stage::{Act, Stage};
use super::values::{ALL, BLOCK_INDEX, Held, Taint};
use crate::analysis::formulas::{Binary, Cause, Formula, Kind, Role, Special, Template};
use crate::ir::flow::RegisterId;
use crate::ir::{SymbolId, SymbolKind};
use crate::isa::{Space, Word};

/// The high word of a generic address in shared memory.
pub(super) const SHARED_WINDOW: u32 = 0x7f01;
const OTHER_WINDOW: u32 = 0x7f02;
/// The usual guess for a grid's size in each direction.
const GRID: u32 = 256;

/// A number that stands for what a caller has passed. It is aligned, and far from every other.
pub(super) fn given(identity: u32) -> Held {
    Held::same(identity.wrapping_add(1).wrapping_mul(0x9e37_79b1) & 0x7fff_fff0, Taint::ARGUMENT)
}

impl Stage<'_> {
    pub fn template(&mut self, step: usize) -> Rc<Template> {
        let (script, notes) = (self.script, &mut *self.notes);
        let make = || {
            let is_needed = script.cues[step].is_needed;
            Rc::new(notes.templates.of(script.function, script.operation(step), is_needed))
        };
        notes.by_step[step].get_or_insert_with(make).clone()
    }

    /// The low and the high word of an operand.
    pub fn wide_operand(&mut self, act: Act, position: usize) -> [Held; 2] {
        match self.template(act.step).operands.get(position) {
            Some(Some(wide)) => [wide.low, wide.high].map(|word| self.evaluate(act, word)),
            _ => [Held::LOST; 2],
        }
    }

    pub fn operand(&mut self, act: Act, position: usize) -> Held {
        match self.template(act.step).operands.get(position) {
            Some(Some(wide)) => self.evaluate(act, wide.low),
            _ => Held::LOST,
        }
    }

    /// The operand that has this name in the tables.
    pub fn named(&mut self, act: Act, name: &str) -> Option<Held> {
        Some(self.operand(act, self.script.position(act.step, name)?))
    }

    pub fn last_operand(&mut self, act: Act) -> Held {
        let count = self.script.function.operands(self.script.operation(act.step)).len();
        self.operand(act, count.saturating_sub(1))
    }

    pub fn evaluate(&self, act: Act, formula: Formula) -> Held {
        let Formula { factor, offset, .. } = formula;
        if factor == 0 {
            return Held::exact(offset);
        }
        let value = self.evaluate_node(act, formula);
        match (factor, offset) {
            (1, 0) => value,
            _ => value.map(|it| it.wrapping_mul(factor).wrapping_add(offset)),
        }
    }

    fn evaluate_node(&self, act: Act, formula: Formula) -> Held {
        let templates = &self.notes.templates;
        let node = &templates.store()[formula];
        let input = |position: usize| self.evaluate(act, node.inputs[position]);
        let inputs = || (0..node.inputs.len()).map(input);
        match node.kind {
            Kind::Unknown(unknown) => match (templates.register_of(formula.node), unknown.cause) {
                (Some((register, word)), _) => self.register(act.warp, register, word),
                (_, Cause::Instruction) => {
                    self.float_test(act, inputs().fold(Taint::NONE, |all, it| all | it.taint))
                }
                _ => Held::LOST,
            },
            Kind::Sum => {
                inputs().reduce(|sum, it| sum.zip(&it, u32::wrapping_add)).unwrap_or(Held::LOST)
            }
            Kind::Unary(operator) => input(0).map(|it| operator.apply(it).unwrap_or(0)),
            Kind::Binary(operator) => {
                binary(operator, &input(0), &input(1), node.summary.possible_bits())
            }
            Kind::Select => {
                let condition = input(0);
                let chosen = match condition.lanes_where(|it| it != 0) {
                    0 => input(2),
                    ALL => input(1),
                    lanes => input(1).blend(lanes, &input(2)),
                };
                chosen.tainted(self.choose_by(act, condition.taint))
            }
            Kind::Special(special) => self.special(act.warp, special),
            Kind::Parameter { symbol, offset, bytes } => {
                let is_pair = matches!(self.script.function[symbol].kind, SymbolKind::Parameter(it) if it.size == 8);
                let mask = if is_pair && offset == 4 { 0 } else { ALL >> (32 - 8 * bytes) };
                let source = Source::Argument(given(!symbol.0).lane(0).wrapping_add(offset));
                self.guess_for(act, source).map(|it| it & mask)
            }
            Kind::Constant { space: Space::Bank(0), .. } => {
                let address = input(0);
                self.guess_for(act, Source::Argument(address.lane(0))).tainted(address.taint)
            }
            Kind::Address(symbol, Word::Low) => self.address_of(symbol),
            Kind::Window(Space::Shared, Word::High) => Held::exact(SHARED_WINDOW),
            Kind::Window(_, Word::High) => Held::exact(OTHER_WINDOW),
            Kind::Zero | Kind::Address(..) | Kind::Window(..) => Held::exact(0),
            Kind::Constant { .. }
            | Kind::Thread
            | Kind::Warp
            | Kind::Counter(_)
            | Kind::Shuffle => Held::LOST,
        }
    }

    pub fn guess_for(&self, act: Act, source: Source) -> Held {
        let sources = self.source_bits.borrow_mut().bit_of(source, act.step);
        let exception = self.guess.exception.filter(|it| it.source == source);
        let taint = match source {
            Source::Argument(_) => Taint::ARGUMENT,
            Source::Load(..) => Taint::DATA,
        };
        Held::same(exception.map_or(self.guess.number, |it| it.number), Taint { sources, ..taint })
    }

    /// What a choice by a condition leaves on its result. One that all threads make alike is part of the path.
    pub fn choose_by(&self, act: Act, condition: Taint) -> Taint {
        let guessed = (condition.argument | condition.data) & !condition.varies & !condition.lost;
        if guessed & act.lanes != 0 {
            self.warps[act.warp].has_guessed.set(true);
        }
        condition.within(!guessed)
    }

    pub fn register(&self, warp: usize, register: RegisterId, word: Word) -> Held {
        let slot = self.script.slots.get(register as usize).copied().flatten();
        match slot.and_then(|slot| self.warps[warp].values[slot as usize].as_ref()) {
            Some(words) => words[usize::from(word == Word::High)].clone(),
            None if self.script.is_whole => Held::LOST,
            None if word == Word::High => Held::same(0, Taint::ARGUMENT),
            None => given(register),
        }
    }

    fn special(&self, warp: usize, special: Special) -> Held {
        let axis = usize::from(special.axis.unwrap_or(0));
        let of_launch = if self.script.is_sized() { Taint::NONE } else { Taint::ARGUMENT };
        match special.role {
            Role::ThreadIndex => self.warps[warp].indexes[axis].clone(),
            Role::LaneIndex => self.warps[warp].indexes[3].clone(),
            Role::BlockSize => Held::same(self.script.shape.0[axis], of_launch),
            Role::BlockRank => Held::exact(0),
            Role::BlockIndex => Held::same(0, Taint { sources: BLOCK_INDEX, ..Taint::ARGUMENT }),
            Role::GridSize => Held::same(self.guess.small_grid.unwrap_or(GRID), Taint::ARGUMENT),
            Role::ClusterSize => Held::same(1, Taint::ARGUMENT),
            Role::Fixed => Held::same(self.guess.number, Taint::ARGUMENT),
        }
    }

    fn address_of(&self, symbol: SymbolId) -> Held {
        match self.script.function[symbol].kind {
            SymbolKind::Variable { space: Some(Space::Shared), .. } => {
                let found = self.script.variables.iter().find(|it| it.0 == symbol);
                // A relocation says nothing of how far apart the linker puts two variables.
                let found = found.filter(|_| !self.script.is_machine_code());
                found.map_or(Held::LOST, |it| Held::exact(it.1))
            }
            _ => given(!symbol.0),
        }
    }
}

/// `possible` has the bits that the result may have.
fn binary(operator: Binary, left: &Held, right: &Held, possible: u32) -> Held {
    let mut result = left.zip(right, |left, right| operator.apply(left, right).unwrap_or(0));
    // One exact side may settle the result, whatever the other rests on.
    let settling = match operator {
        Binary::And | Binary::Multiply => 0,
        Binary::Or => possible,
        _ => return result,
    };
    for (side, other) in [(left, right), (right, left)] {
        if result.taint.inexact() != 0 {
            let exact = !side.taint.inexact();
            let settled = side.lanes_where(|it| it == settling) & exact;
            // An exact condition that does not settle it merely lets the other side through.
            let is_condition = side.lanes_where(|it| it > 1) == 0;
            let passed = if is_condition { exact & other.taint.inexact() & !settled } else { 0 };
            result.taint = result.taint.within(!(settled | passed))
                | side.taint.within(settled)
                | other.taint.within(passed);
        }
    }
    result
}
