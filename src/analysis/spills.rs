//! Values that a SASS function keeps on its stack because it has too few registers.
//!
//! A **spill** stores such a value to a **slot**, and a **reload** brings it back.

use rustc_hash::FxHashSet;

use crate::ir::flow::{RegisterId, Ssa};
use crate::ir::{Computation, Function, Operation, Operator, Value};
use crate::isa::{InstructionKind, Space};
use crate::model::Instructions;
use crate::model::sass::Listing;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Spills {
    pub stores: usize,
    pub loads: usize,
    /// Whether the compiler marked them. If it marked nothing in the function, every access to a
    /// fixed place on the stack counts, and some may be a local variable's.
    #[serde(rename = "marked")]
    pub are_marked: bool,
}

impl std::ops::AddAssign for Spills {
    fn add_assign(&mut self, other: Spills) {
        self.stores += other.stores;
        self.loads += other.loads;
    }
}

pub(super) struct SpillCounter<'a> {
    instructions: Instructions<'a>,
    function: &'a Function,
    are_marked: bool,
}

impl<'a> SpillCounter<'a> {
    pub fn new(instructions: Instructions<'a>, function: &'a Function) -> SpillCounter<'a> {
        let are_marked = matches!(instructions, Instructions::Sass(listing)
            if listing.instructions.iter().any(|listed| listed.is_spill));
        SpillCounter { instructions, function, are_marked }
    }

    pub fn none(&self) -> Spills {
        Spills { stores: 0, loads: 0, are_marked: self.are_marked }
    }

    /// One store, one load, or neither.
    pub fn at(&self, index: usize) -> Spills {
        let Instructions::Sass(listing) = self.instructions else { return self.none() };
        let is_spill = self.instructions.kind(index) == InstructionKind::Local
            && match self.are_marked {
                true => listing.instructions[index].is_spill,
                false => self.has_fixed_slot(listing, index),
            };
        let mut operations = self.function.operations_of(index).iter();
        match is_spill.then(|| operations.any(is_store)) {
            Some(true) => Spills { stores: 1, ..self.none() },
            Some(false) => Spills { loads: 1, ..self.none() },
            None => self.none(),
        }
    }

    /// Tesla has no stack pointer, and addresses its slots by number.
    fn has_fixed_slot(&self, listing: &Listing, index: usize) -> bool {
        if listing.is_tesla() {
            let positions = 0..listing.instructions[index].syntax.operands.len();
            let mut addresses = positions.filter_map(|position| listing.brackets(index, position));
            return addresses.any(|address| address.space == Space::Local && !address.is_indexed());
        }
        let mut operations = self.function.operations_of(index).iter();
        operations.any(|operation| self.function.frame_slots(operation).is_some())
    }
}

/// Those of a whole function.
pub fn count(instructions: Instructions, function: &Function) -> Spills {
    let counter = SpillCounter::new(instructions, function);
    let mut all = counter.none();
    (0..function.instruction_count()).for_each(|index| all += counter.at(index));
    all
}

fn is_store(operation: &Operation) -> bool {
    matches!(operation.operator, Operator::Store(_))
}

/// The instructions that computed what an instruction stores to a slot or reloads from one, in
/// order. A value is followed back through copies, and through earlier spills and reloads.
pub fn producers(function: &Function, ssa: &Ssa, instruction: usize) -> Vec<usize> {
    let mut pending: Vec<(usize, RegisterId)> = Vec::new();
    for step in function.span(instruction) {
        let operation = &function.operations()[step];
        for slot in function.frame_slots(operation).unwrap_or_default() {
            let read =
                if is_store(operation) { copied_to(function, step, slot) } else { Some(slot) };
            pending.extend(read.map(|read| (step, read)));
        }
    }
    let (mut seen, mut producers) = (FxHashSet::default(), Vec::new());
    while let Some((step, register)) = pending.pop() {
        for writer in ssa.writes_reaching(step, register) {
            match copied_to(function, writer, register) {
                Some(source) if !ssa.writes_reaching(writer, source).is_empty() => {
                    pending.extend(seen.insert((writer, source)).then_some((writer, source)))
                }
                _ => producers.push(writer),
            }
        }
    }
    producers.sort_unstable();
    function.instructions_of(producers)
}

/// The register or the slot that an operation copies, unchanged, to the register or slot `written`.
fn copied_to(function: &Function, step: usize, written: RegisterId) -> Option<RegisterId> {
    let operation = &function.operations()[step];
    let words = |position: usize| -> Vec<Option<RegisterId>> {
        let values =
            function.operands(operation).get(position).into_iter().flat_map(|it| it.values());
        let words = values.flat_map(|value| match value {
            Value::Register(register) => vec![register.id()],
            Value::Pair(..) if value.registers().count() == 2 => {
                value.registers().map(|register| register.id()).collect()
            }
            _ => vec![None],
        });
        words.collect()
    };
    let slots = || Some(function.frame_slots(operation)?.map(Some).collect::<Vec<_>>());
    let (results, sources) = match operation.operator {
        Operator::Compute(Computation::Move, _) => (words(0), words(1)),
        Operator::Load(_) => (words(0), slots()?),
        Operator::Store(_) => (slots()?, words(1)),
        _ => return None,
    };
    let position = results.iter().position(|&result| result == Some(written))?;
    (results.len() == sources.len()).then(|| sources[position])?
}
