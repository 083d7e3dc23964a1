//! Describes a listing to the data-flow engine.

use ptxls_syntax::sass::{Register, RegisterClass};
use smallvec::SmallVec;

use crate::ir::flow::{self, Accesses, Graph, GraphBuilder, RegisterId};
use crate::isa::Generation;
use crate::isa::sass::{self, Flow, RegisterUse, Step, tesla};
use crate::model::sass::Listing;

/// Each class with how many it has, in the order of the engine's numbers.
const CLASSES: [(RegisterClass, u32); 7] = [
    (RegisterClass::Predicate, 8),
    (RegisterClass::UniformPredicate, 8),
    (RegisterClass::Barrier, 16),
    (RegisterClass::Address, 8),
    (RegisterClass::Flags, 8),
    (RegisterClass::Uniform, 256),
    (RegisterClass::General, 256),
];

/// The engine's numbers from here on are free for other things, such as slots of the frame.
pub const REGISTER_COUNT: RegisterId = 560;

/// `None` for `RZ`, and for a number that no chip has.
pub fn register_id(register: Register) -> Option<RegisterId> {
    let before = CLASSES.iter().take_while(|(class, _)| *class != register.class);
    let (position, first) =
        before.fold((0, 0), |(position, first), (_, count)| (position + 1, first + count));
    Some(u32::from(register.index?))
        .filter(|&index| index < CLASSES[position].1)
        .map(|index| first + index)
}

pub fn register_of(mut id: RegisterId) -> Option<Register> {
    for (class, count) in CLASSES {
        match id.checked_sub(count) {
            Some(rest) => id = rest,
            None => return Some(Register { class, index: Some(id as u16) }),
        }
    }
    None
}

/// The members of a pair or a vector, in order.
pub fn register_ids(used: &RegisterUse) -> impl Iterator<Item = RegisterId> + use<> {
    let class = used.class;
    (used.first..used.first.saturating_add(used.count))
        .filter_map(move |index| register_id(Register { class, index: Some(index) }))
}

impl Listing<'_> {
    pub fn is_tesla(&self) -> bool {
        self.target.generation() == Generation::Tesla
    }

    pub fn flow(&self, index: usize) -> Flow {
        let syntax = &self.instructions[index].syntax;
        if self.is_tesla() { tesla::flow(syntax) } else { sass::flow(syntax) }
    }

    pub fn is_conditional(&self, index: usize) -> bool {
        let syntax = &self.instructions[index].syntax;
        match self.is_tesla() {
            true => tesla::guard(syntax).is_some_and(|(_, test)| test != "TRUE"),
            false => sass::is_conditional(syntax),
        }
    }

    pub fn register_uses(&self, index: usize) -> SmallVec<[RegisterUse; 6]> {
        let syntax = &self.instructions[index].syntax;
        if self.is_tesla() {
            tesla::register_uses(syntax)
        } else {
            sass::register_uses(syntax, self.target)
        }
    }

    /// The instructions that one names as its targets.
    pub fn step(&self, index: usize) -> Step {
        let (listed, flow) = (&self.instructions[index], self.flow(index));
        let targets = match flow {
            Flow::IndirectJump => listed
                .indirect_targets
                .iter()
                .filter_map(|&address| self.index_at(address))
                .collect(),
            Flow::Jump | Flow::Push(_) => self.named_target(index).into_iter().collect(),
            // An absolute call's number is a placeholder for the loader.
            Flow::Call
                if !listed.syntax.has_modifier("ABS") && listed.syntax.opcode() != "JCAL" =>
            {
                let is_indirect = listed.syntax.operands.iter().any(|operand| {
                    operand.register().is_some_and(|it| it.class == RegisterClass::General)
                });
                self.named_target(index).filter(|_| !is_indirect).into_iter().collect()
            }
            _ => SmallVec::new(),
        };
        Step { flow, is_conditional: self.is_conditional(index), targets }
    }

    pub fn named_target(&self, index: usize) -> Option<usize> {
        self.index_of_target(&self.instructions[index].syntax.operands.last()?.kind)
    }

    /// Where each `SYNC`, `BRK` and `CONT` goes. Empty from Volta on.
    pub fn popped_targets(&self) -> Vec<Option<usize>> {
        match self.target.generation() {
            Generation::Volta => Vec::new(),
            _ => sass::popped_targets(self.instructions.len(), |index| self.step(index)),
        }
    }

    /// Without a return, a call is the compiler's way to jump.
    fn has_return(&self) -> bool {
        (0..self.instructions.len()).any(|index| self.flow(index) == Flow::Return)
    }

    /// A callee is entered on its own, and a call runs on to the next instruction.
    pub fn graph(&self) -> Graph {
        let mut graph = GraphBuilder::new(self.instructions.len());
        let (popped, has_return) = (self.popped_targets(), self.has_return());
        self.callees.iter().for_each(|callee| graph.entry(callee.first_instruction));
        let mut has_unknown_target = false;
        for index in 0..self.instructions.len() {
            let Step { flow, is_conditional, mut targets } = self.step(index);
            match flow {
                Flow::Next | Flow::Push(_) => continue,
                Flow::Call if has_return || targets.is_empty() => {
                    targets.iter().for_each(|&target| graph.entry(target));
                    continue;
                }
                Flow::Pop(_) => targets.extend(popped.get(index).copied().flatten()),
                _ => {}
            }
            has_unknown_target |= targets.is_empty() && !matches!(flow, Flow::Exit | Flow::Return);
            targets.iter().for_each(|&target| graph.jump(index, target));
            if !is_conditional {
                graph.stop(index);
            }
        }
        if has_unknown_target {
            graph.enter_after_every_stop();
        }
        graph.finish()
    }

    /// `add` may give an instruction more reads and writes. A call may write what its callee does.
    pub fn accesses(&self, mut add: impl FnMut(usize, &mut Accesses)) -> Accesses {
        let mut accesses = Accesses::default();
        let mut clobbers = Clobbers::new(self);
        for index in 0..self.instructions.len() {
            self.add_accesses(index, &mut accesses);
            if self.flow(index) == Flow::Call {
                clobbers.of_call(index).iter().for_each(|&register| accesses.write(register, true));
            }
            if let Some(guard) = self.instructions[index].syntax.guard
                && let Some(predicate) = guard.register.and_then(register_id)
            {
                accesses.guard(predicate, guard.is_negated);
            }
            add(index, &mut accesses);
            accesses.end_instruction();
        }
        accesses
    }

    fn add_accesses(&self, index: usize, accesses: &mut Accesses) {
        let is_conditional = self.is_conditional(index);
        for used in self.register_uses(index) {
            for register in register_ids(&used) {
                match used.is_written {
                    true => accesses.write(register, is_conditional),
                    false => accesses.read(register),
                }
            }
        }
    }

    /// For each instruction, how many general registers are live, as `nvdisasm -plr` counts them.
    pub fn live_registers(&self) -> Vec<u32> {
        let stack_pointer = register_id(STACK_POINTER).filter(|_| !self.is_tesla());
        let preserved = self.preserved_registers();
        let partner = |index: usize| {
            Some(index + 1).filter(|&next| {
                self.instructions[index].syntax.opens_pair && next < self.instructions.len()
            })
        };
        let accesses = self.accesses(|index, accesses| {
            // The calling convention keeps these to the end.
            let flow = self.flow(index);
            if matches!(flow, Flow::Exit | Flow::Return | Flow::Jump) {
                stack_pointer.into_iter().for_each(|register| accesses.read(register));
            }
            if flow == Flow::Return {
                preserved.iter().for_each(|&register| accesses.read(register));
            }
            // Two instructions that issue together count as one.
            if let Some(next) = partner(index) {
                self.add_accesses(next, accesses);
            }
        });
        let is_general =
            |id| register_of(id).is_some_and(|register| register.class == RegisterClass::General);
        let mut counts = flow::live_registers(&self.graph(), &accesses, is_general);
        for index in 0..counts.len() {
            if let Some(next) = partner(index) {
                counts[next] = counts[index];
            }
        }
        counts
    }

    /// The registers that a function compiled on its own must give back unchanged.
    fn preserved_registers(&self) -> Vec<RegisterId> {
        if self.is_kernel || self.is_tesla() {
            return Vec::new();
        }
        let uses = (0..self.instructions.len()).flat_map(|index| self.register_uses(index));
        let ends = uses
            .filter(|it| it.class == RegisterClass::General)
            .map(|it| it.first.saturating_add(it.count));
        let end = ends.max().unwrap_or(0).clamp(FEWEST_REGISTERS, 256);
        let is_preserved =
            |&index: &u16| matches!(index, 2 | 16..32) || index >= 32 && index % 8 >= 4;
        let register =
            |index| register_id(Register { class: RegisterClass::General, index: Some(index) });
        (0..end).filter(is_preserved).filter_map(register).collect()
    }
}

/// What the calling convention gives every function.
const FEWEST_REGISTERS: u16 = 24;

pub const STACK_POINTER: Register = Register { class: RegisterClass::General, index: Some(1) };

/// The registers that calls may change.
struct Clobbers<'a> {
    listing: &'a Listing<'a>,
    /// Where each callee starts, with its registers once they have been needed.
    callees: Option<Vec<(usize, Option<Vec<RegisterId>>)>>,
    by_convention: Vec<RegisterId>,
}

impl<'a> Clobbers<'a> {
    fn new(listing: &'a Listing<'a>) -> Clobbers<'a> {
        Clobbers { listing, callees: None, by_convention: Vec::new() }
    }

    fn of_call(&mut self, call: usize) -> &[RegisterId] {
        let listing = self.listing;
        let callees = self.callees.get_or_insert_with(|| {
            let calls =
                (0..listing.instructions.len()).filter(|&index| listing.flow(index) == Flow::Call);
            let mut starts: Vec<_> = calls
                .flat_map(|index| listing.step(index).targets)
                .map(|start| (start, None))
                .collect();
            starts.sort_unstable();
            starts.dedup();
            if listing.has_return() { starts } else { Vec::new() }
        });
        if self.by_convention.is_empty() {
            // A function keeps the stack pointer, R2, and most registers from R16 up.
            let is_scratch = |register: Register| match (register.class, register.index) {
                (RegisterClass::General, Some(index)) => matches!(index, 0 | 3..16 | 20 | 21),
                (RegisterClass::Uniform, Some(index)) => index < 36,
                (class, _) => class == RegisterClass::Predicate,
            };
            self.by_convention =
                (0..REGISTER_COUNT).filter(|&id| register_of(id).is_some_and(is_scratch)).collect();
        }
        let Some(&target) = listing.step(call).targets.first() else { return &self.by_convention };
        let Ok(position) = callees.binary_search_by_key(&target, |callee| callee.0) else {
            return &[];
        };
        let end = callees.get(position + 1).map_or(listing.instructions.len(), |next| next.0);
        let first_callee = callees[0].0;
        callees[position].1.get_or_insert_with(|| {
            let calls_others = (target..end).any(|index| listing.flow(index) == Flow::Call);
            // Bounds the work where callees call each other.
            const MOST_INSTRUCTIONS: usize = 4096;
            let code =
                if calls_others { first_callee..listing.instructions.len() } else { target..end };
            let mut written: Vec<RegisterId> = match calls_others && code.len() > MOST_INSTRUCTIONS
            {
                true => (0..REGISTER_COUNT).collect(),
                false => code
                    .flat_map(|index| listing.register_uses(index))
                    .filter(|used| used.is_written)
                    .flat_map(|used| register_ids(&used))
                    .collect(),
            };
            written.extend(self.by_convention.iter().filter(|_| calls_others));
            written.retain(|&id| listing.is_tesla() || Some(id) != register_id(STACK_POINTER));
            written.sort_unstable();
            written.dedup();
            written
        })
    }
}

#[cfg(test)]
mod tests;
