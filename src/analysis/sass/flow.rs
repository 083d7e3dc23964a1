//! Describes a listing to the data-flow engine.

use ptxls_syntax::sass::{Register, RegisterClass};
use smallvec::SmallVec;

use super::Listing;
use crate::analysis::flow::{self, Accesses, Graph, GraphBuilder, RegisterId};
use crate::isa::Generation;
use crate::isa::sass::{self, Flow, RegisterUse, Step, tesla};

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

    fn named_target(&self, index: usize) -> Option<usize> {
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
            let is_conditional = self.is_conditional(index);
            for used in self.register_uses(index) {
                for register in register_ids(&used) {
                    match used.is_written {
                        true => accesses.write(register, is_conditional),
                        false => accesses.read(register),
                    }
                }
            }
            if self.flow(index) == Flow::Call {
                clobbers.of_call(index).iter().for_each(|&register| accesses.write(register, true));
            }
            add(index, &mut accesses);
            accesses.end_instruction();
        }
        accesses
    }

    /// For each instruction, how many general registers are live, as `nvdisasm -plr` counts them.
    pub fn live_registers(&self) -> Vec<u32> {
        let stack_pointer = register_id(STACK_POINTER).filter(|_| !self.is_tesla());
        // The calling convention keeps the stack pointer to the end.
        let accesses = self.accesses(|index, accesses| {
            if let (Flow::Exit | Flow::Return | Flow::Jump, Some(stack_pointer)) =
                (self.flow(index), stack_pointer)
            {
                accesses.read(stack_pointer);
            }
        });
        let is_general =
            |id| register_of(id).is_some_and(|register| register.class == RegisterClass::General);
        flow::live_registers(&self.graph(), &accesses, is_general)
    }
}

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
mod tests {
    use ptxls_syntax::ItemKind;

    use super::*;
    use crate::analysis::{self, Workspace};
    use crate::testing::{corpus, read};

    /// `PTXLS_PLR` names another output of `nvdisasm -plr`.
    #[test]
    fn live_registers_agree_with_nvdisasm() {
        let Some(corpus) = corpus() else { return };
        let path = std::env::var_os("PTXLS_PLR")
            .map_or(corpus.join("generated/shapes/lineinfo.plr.nvdisasm"), Into::into);
        let mut workspace = Workspace::default();
        let file = workspace.open(&read(&path), ItemKind::SassFunction);
        let snapshot = workspace.snapshot();
        let (mut compared, mut differences) = (0, Vec::new());
        for entry in snapshot
            .document(file)
            .entries()
            .iter()
            .filter(|entry| entry.kind == ItemKind::SassFunction)
        {
            let (text, tree) =
                (entry.item.text(snapshot.db()), analysis::parse(snapshot.db(), entry.item));
            let listing = analysis::listing(snapshot.db(), entry.item, &tree);
            if (0..listing.instructions.len()).any(|index| listing.flow(index) == Flow::Call) {
                continue;
            }
            for (listed, ours) in listing.instructions.iter().zip(listing.live_registers()) {
                let line = text[listed.range.start().into()..].lines().next().unwrap();
                let Some((_, table)) = line.split_once("// |") else { continue };
                let theirs = table
                    .split(['|', ':', '^', 'v', 'x'])
                    .next()
                    .unwrap()
                    .trim()
                    .parse()
                    .unwrap_or(0);
                compared += 1;
                if ours != theirs {
                    differences.push(format!(
                        "{:?} {:#x} {} {ours}, not {theirs}",
                        listing.name,
                        listed.address,
                        listed.syntax.code()
                    ));
                }
            }
        }
        eprintln!("{} of {compared} instructions differ", differences.len());
        assert!(
            compared > 0 && differences.is_empty(),
            "{:#?}",
            &differences[..differences.len().min(20)]
        );
    }
}
