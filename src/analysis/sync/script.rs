//! What stays the same in every rehearsal of a function: its operations' duties, and the values that matter.

use super::values::ALL;
use crate::analysis::formulas::Nest;
use crate::ir::flow::RegisterId;
use crate::ir::{
    Barrier, Function, Members, Operation, Operator, Structure, SymbolId, SymbolKind, Transfer,
};
use crate::isa::ptx::{Company, Duty, Mnemonic};
use crate::isa::{Space, WARP_SIZE};
use crate::model::Instructions;
use crate::model::launch::{Block, Origin, Shape};
use crate::model::ptx;

/// Where no launch is known, one group of warps is rehearsed.
const ASSUMED_BLOCK: Shape = Shape([128, 1, 1]);
const ONE_WARP: Shape = Shape([WARP_SIZE, 1, 1]);
/// The variables of shared memory lie at least this far apart, so that an overrun shows.
const VARIABLE_GAP: u64 = 1024;
/// A search up the post-dominators gives up after this many.
const FARTHEST_MEETING: usize = 64;
/// All warps together hold no more values than this.
const MOST_VALUES: usize = 1 << 20;
/// A loop of at most this many operations may be a poll of a flag.
const LONGEST_POLL: usize = 24;

/// A function, with what is known of its launch.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub function: &'a Function,
    pub instructions: Instructions<'a>,
    pub block: Block,
    /// The registers that each thread starts with, if the kernel says.
    pub registers: Option<u32>,
}

/// What is known of an operation before it runs.
#[derive(Clone, Copy)]
pub(super) struct Cue {
    pub duty: Option<Duty>,
    pub company: Option<Company>,
    /// Whether something that matters reads one of its results.
    pub is_needed: bool,
    pub may_access_shared: bool,
    /// The number of operations with a duty before it.
    pub duties_before: u32,
    /// Lanes that have diverged run in this order, so that they meet again.
    pub rank: u32,
}

pub(super) struct Script<'a> {
    pub function: &'a Function,
    pub instructions: Instructions<'a>,
    pub structure: &'a Structure,
    pub cues: Vec<Cue>,
    /// Each register's place in a warp's values, if it is needed.
    pub slots: Vec<Option<u32>>,
    pub slot_count: usize,
    pub shape: Shape,
    /// It is unknown if the shape is only assumed.
    pub block: Block,
    pub registers: Option<u32>,
    /// Whether the code starts where a kernel does, so that nothing came before it.
    pub is_whole: bool,
    /// Whether each lane's thread index is that of a real launch.
    pub knows_lanes: bool,
    /// Whether accesses need no record, since nothing could be said about them.
    pub is_about_lanes: bool,
    pub is_clustered: bool,
    /// Each duty that some operation has.
    duties: Vec<Duty>,
    /// Machine code does not mark a volatile load of shared memory, but a poll shows by its loop.
    pub may_poll: bool,
    /// Each variable of shared memory with its addresses, in order. A dynamic array has no end.
    pub variables: Vec<(SymbolId, u32, u32)>,
}

pub fn duty_of(operator: &Operator) -> Option<Duty> {
    match operator {
        Operator::Barrier(kind) => Some(Duty::Barrier { waits: *kind != Barrier::Arrive }),
        Operator::Generic(mnemonic) => mnemonic.traits.duty,
        _ => None,
    }
}

pub(super) fn mnemonic_of(operation: &Operation) -> Option<&Mnemonic> {
    match &operation.operator {
        Operator::Generic(mnemonic) => Some(mnemonic),
        _ => None,
    }
}

fn company_of(operator: &Operator, is_machine_code: bool) -> Option<Company> {
    let company = match operator {
        Operator::Barrier(_) if is_machine_code => Company::Lanes,
        Operator::Barrier(_) => Company::Warp,
        Operator::Shuffle(_, Members::Named)
        | Operator::Vote(_, Members::Named)
        | Operator::WarpBarrier => Company::Mask,
        Operator::Generic(mnemonic) => mnemonic.traits.company?,
        _ => return None,
    };
    // Machine code acts on the lanes that are there, and lets one lane do some of a warp's work.
    let is_one_lane_enough =
        matches!(operator, Operator::Generic(it) if it.opcode.family == "tcgen05");
    (!is_machine_code || (company != Company::Mask && !is_one_lane_enough)).then_some(company)
}

impl<'a> Script<'a> {
    pub fn new(setting: Setting<'a>, structure: &'a Structure) -> Option<Script<'a>> {
        let Setting { function, instructions, registers, .. } = setting;
        let is_whole = function.is_kernel
            && match instructions {
                Instructions::Sass(listing) => listing.name.is_some(),
                Instructions::Ptx(_) => true,
            };
        let (is_planar, cues) = (reads_second_index(function), cues(function, structure)?);
        let has_work =
            cues.iter().any(|cue| cue.duty.is_some_and(|it| !matches!(it, Duty::Barrier { .. })));
        let (shape, block) = match setting.block {
            _ if !is_whole => (ONE_WARP, Block::Unknown),
            // A shape that is set for all kernels is good enough for costs, but not for a warning.
            Block::Known(shape, Origin::Config) => (shape, Block::Unknown),
            Block::AtMost(shape) if is_planar && shape.0[0] == shape.threads() => {
                (shape, Block::Unknown)
            }
            block @ (Block::Known(shape, _) | Block::AtMost(shape)) => (shape, block),
            Block::Unknown => (ASSUMED_BLOCK, Block::Unknown),
        };
        // Without a block or work in flight, only the first warp's lanes can show a fault.
        let is_about_lanes = block == Block::Unknown && !has_work;
        let shape = if is_about_lanes { ONE_WARP } else { shape };
        let mut script = Script {
            function,
            instructions,
            structure,
            cues,
            slots: Vec::new(),
            slot_count: 0,
            shape,
            block,
            registers,
            is_whole,
            is_about_lanes,
            knows_lanes: block != Block::Unknown || !is_planar,
            is_clustered: function.operations().iter().any(|operation| {
                matches!(operation.operator, Operator::MapToBlock(..))
                    || mnemonic_of(operation).is_some_and(|it| it.traits.involves_cluster)
            }),
            duties: Vec::new(),
            may_poll: false,
            variables: lay_out(function, instructions),
        };
        script.may_poll = function.source.is_machine_code() && script.has_polling_loop();
        for duty in script.cues.iter().filter_map(|cue| cue.duty) {
            if !script.duties.contains(&duty) {
                script.duties.push(duty);
            }
        }
        script.mark_needed();
        (script.slot_count * shape.threads().div_ceil(WARP_SIZE) as usize <= MOST_VALUES)
            .then_some(script)
    }

    pub fn operation(&self, step: usize) -> &'a Operation {
        &self.function.operations()[step]
    }

    pub fn is_sized(&self) -> bool {
        self.block != Block::Unknown
    }

    pub fn is_machine_code(&self) -> bool {
        self.function.source.is_machine_code()
    }

    /// Whether an address of machine code lies in the shared memory that the system keeps for itself.
    pub fn is_reserved(&self, address: u32) -> bool {
        let Instructions::Sass(listing) = self.instructions else { return false };
        listing.target.limits().is_some_and(|limits| u64::from(address) < limits.reserved_shared)
    }

    /// Whether a step lies in a loop.
    pub fn is_in_loop(&self, step: usize) -> bool {
        self.structure.loops.as_ref().is_some_and(|it| it.innermost(self.block_of(step)).is_some())
    }

    pub fn lanes_of(&self, warp: usize) -> u32 {
        !ALL.unbounded_shl(self.shape.threads() - warp as u32 * WARP_SIZE)
    }

    pub fn has(&self, duty: Duty) -> bool {
        self.duties.contains(&duty)
    }

    pub fn steps_with(&self, duty: Duty) -> impl Iterator<Item = usize> {
        (0..).zip(&self.cues).filter(move |(_, cue)| cue.duty == Some(duty)).map(|(step, _)| step)
    }

    /// The position of the operand that has this name in the tables.
    pub fn position(&self, step: usize, name: &str) -> Option<usize> {
        let operation = self.operation(step);
        let count = self.function.operands(operation).len();
        let signatures = mnemonic_of(operation)?.signatures.iter();
        let mut fitting = signatures.filter(|it| it.operands.len() == count);
        fitting.find_map(|signature| signature.operands.iter().position(|spec| spec.name == name))
    }

    pub fn has_word(&self, step: usize, word: &str) -> bool {
        mnemonic_of(self.operation(step)).is_some_and(|mnemonic| mnemonic.has(word))
    }

    fn block_of(&self, step: usize) -> usize {
        self.structure.graph.block_of(self.operation(step).instruction as usize)
    }

    /// The step at which the ways of a branch meet again, if they do.
    pub fn meeting_after(&self, step: usize) -> Option<usize> {
        let block = self.structure.post_dominators.as_ref()?.immediate(self.block_of(step))?;
        Some(self.function.first_operation(self.structure.graph.steps(block).start))
    }

    /// Whether every way on from `earlier` passes `later`.
    pub fn always_follows(&self, later: usize, earlier: usize) -> bool {
        let (own, other) = (self.block_of(later), self.block_of(earlier));
        match &self.structure.post_dominators {
            _ if own == other => later > earlier,
            Some(tree) => tree.dominates_within(own, other, FARTHEST_MEETING),
            None => false,
        }
    }

    fn has_polling_loop(&self) -> bool {
        self.function.operations().iter().enumerate().any(|(step, operation)| {
            let targets = self.function.labels(operation);
            let mut bodies = targets.map(|target| self.function.first_operation(target)..step);
            bodies.any(|mut body| {
                body.len() <= LONGEST_POLL
                    && body.any(|own| {
                        self.cues[own].may_access_shared
                            && matches!(self.operation(own).operator, Operator::Load(_))
                    })
            })
        })
    }

    /// Marks what guards, duties and shared addresses are computed from.
    fn mark_needed(&mut self) {
        let (function, mut pending) = (self.function, Vec::<RegisterId>::new());
        let (mut writers, mut shared_stores) = (Vec::<Vec<u32>>::new(), Vec::new());
        for (step, operation) in function.operations().iter().enumerate() {
            let mut write = |id: RegisterId| {
                writers.resize_with(writers.len().max(id as usize + 1), Vec::new);
                writers[id as usize].push(step as u32);
            };
            function.visit_writes(operation, |it, _| it.id().into_iter().for_each(&mut write));
            let cue = self.cues[step];
            if matches!(operation.operator, Operator::Store(_)) {
                function.frame_slots(operation).unwrap_or_default().for_each(write);
                shared_stores.extend(cue.may_access_shared.then_some(step));
            }
            pending.extend(operation.guard.and_then(|guard| guard.register.id()));
            let is_shuffle = matches!(operation.operator, Operator::Shuffle(..));
            let uses_values = cue.duty.is_some() || operation.operator.transfer().is_some();
            let operands = function.operands(operation);
            for (position, (operand, role)) in function.operands_with_roles(operation).enumerate() {
                let matters = (operand.is_address() && cue.may_access_shared)
                    || (uses_values && role.reads() && operand.values().nth(1).is_none())
                    || (is_shuffle && position > 1)
                    || (cue.company == Some(Company::Mask) && position + 1 == operands.len());
                if matters {
                    pending.extend(
                        operand.values().flat_map(|it| it.registers()).filter_map(|it| it.id()),
                    );
                }
            }
        }
        self.slots = vec![None; writers.len()];
        while let Some(register) = pending.pop() {
            let Some(slot @ None) = self.slots.get_mut(register as usize) else { continue };
            *slot = Some(self.slot_count as u32);
            self.slot_count += 1;
            let mut steps: Vec<usize> =
                writers[register as usize].iter().map(|&it| it as usize).collect();
            while let Some(step) = steps.pop() {
                if std::mem::replace(&mut self.cues[step].is_needed, true) {
                    continue;
                }
                let operation = self.operation(step);
                function.visit_reads(operation, |it| pending.extend(it.id()));
                pending.extend(function.frame_slots(operation).unwrap_or_default());
                // Warps pass one another numbers through shared memory.
                if self.cues[step].may_access_shared
                    && matches!(operation.operator, Operator::Load(_))
                {
                    steps.append(&mut shared_stores);
                }
            }
        }
    }
}

fn cues(function: &Function, structure: &Structure) -> Option<Vec<Cue>> {
    let (graph, mut duties_before) = (&structure.graph, 0);
    let mut cues = Vec::from_iter(function.operations().iter().map(|operation| {
        let duty = duty_of(&operation.operator);
        let is_call = operation.operator.transfer() == Some(Transfer::Call)
            || mnemonic_of(operation).is_some_and(|it| it.opcode.name == "call");
        let cue = Cue {
            duty,
            company: company_of(&operation.operator, function.source.is_machine_code()),
            is_needed: false,
            may_access_shared: (function.reaches(operation))
                .any(|reach| matches!(reach.space, Space::Shared | Space::Generic)),
            duties_before,
            rank: 0,
        };
        duties_before += u32::from(duty.is_some() || is_call);
        cue
    }));
    let steps = Nest::new(graph, structure.loops.as_ref()?)?.order.into_iter().flat_map(|block| {
        let instructions = graph.steps(block);
        function.first_operation(instructions.start)..function.first_operation(instructions.end)
    });
    steps.zip(0..).for_each(|(step, rank)| cues[step].rank = rank);
    Some(cues)
}

fn reads_second_index(function: &Function) -> bool {
    let operands = function.operations().iter().flat_map(|it| function.operands(it));
    operands
        .flat_map(|it| it.values())
        .any(|value| matches!(value, crate::ir::Value::Special(it, Some(1..)) if it.name == "%tid"))
}

/// Gives addresses to the variables of shared memory. The dynamic arrays all start behind the others.
fn lay_out(function: &Function, instructions: Instructions) -> Vec<(SymbolId, u32, u32)> {
    let length_of = |symbol: SymbolId| match instructions {
        Instructions::Ptx(body) => body[ptx::SymbolId(symbol.0)].variable()?.certain_bytes(),
        Instructions::Sass(_) => None,
    };
    let shared = (0..).map(SymbolId).zip(&function.symbols).filter(|(_, symbol)| {
        matches!(symbol.kind, SymbolKind::Variable { space: Some(Space::Shared), .. })
    });
    let mut variables: Vec<_> = shared.map(|(id, _)| (id, length_of(id))).collect();
    variables.sort_by_key(|(_, length)| length.is_none());
    let mut start = VARIABLE_GAP;
    let narrow = |address: u64| u32::try_from(address).unwrap_or(u32::MAX);
    let place = |(symbol, length): (SymbolId, Option<u64>)| {
        let (own, end) = (start, length.map(|it| start + u64::from(narrow(it))));
        start = end.map_or(start, |end| end.next_multiple_of(VARIABLE_GAP) + VARIABLE_GAP);
        (symbol, narrow(own), end.map_or(u32::MAX, narrow))
    };
    variables.into_iter().map(place).collect()
}
