//! What stays the same in every rehearsal of a function: its operations' duties, and the values that matter.

use std::ops::Range;

use super::cues::{Cue, cues, mnemonic_of, polls_memory};
use super::layout::{lay_out, static_end};
use super::needs::mark_needed;
use super::values::ALL;
use crate::ir::{Function, Operation, Operator, Structure, SymbolId, Value};
use crate::isa::WARP_SIZE;
use crate::isa::ptx::{Duty, Traits};
use crate::model::Instructions;
use crate::model::elf::Elf;
use crate::model::launch::{Block, Origin, Shape};

/// Where no launch is known, one group of warps is rehearsed.
const ASSUMED_BLOCK: Shape = Shape([128, 1, 1]);
const ONE_WARP: Shape = Shape([WARP_SIZE, 1, 1]);
/// A search up the post-dominators gives up after this many.
const FARTHEST_MEETING: usize = 64;
/// All warps together hold no more values than this.
const MOST_VALUES: usize = 1 << 20;

/// A function, with what is known of its launch.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub function: &'a Function,
    pub instructions: Instructions<'a>,
    pub block: Block,
    /// The registers that each thread starts with, if the kernel says.
    pub registers: Option<u32>,
    pub elf: Option<&'a Elf>,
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
    pub elf: Option<&'a Elf>,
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
    /// Where the static variables of machine code end, if it has any.
    static_end: Option<u64>,
}

impl<'a> Setting<'a> {
    pub fn new(
        function: &'a Function,
        instructions: Instructions<'a>,
        block: Block,
    ) -> Setting<'a> {
        // A shape that is set for all kernels is good enough for costs, but not for a warning.
        let block =
            if matches!(block, Block::Known(_, Origin::Config)) { Block::Unknown } else { block };
        Setting { function, instructions, block, registers: None, elf: None }
    }
}

impl<'a> Script<'a> {
    pub fn new(setting: Setting<'a>, structure: &'a Structure) -> Option<Script<'a>> {
        let Setting { function, instructions, registers, elf, .. } = setting;
        let is_whole = function.is_kernel
            && match instructions {
                Instructions::Sass(listing) => listing.name.is_some(),
                Instructions::Ptx(_) => true,
            };
        let (is_planar, mut cues) = (dimensions(function, "%tid") > 1, cues(function, structure)?);
        let slots = mark_needed(function, &mut cues);
        let has_work =
            cues.iter().any(|cue| cue.duty.is_some_and(|it| !matches!(it, Duty::Barrier { .. })));
        let (shape, block) = match setting.block {
            _ if !is_whole => (ONE_WARP, Block::Unknown),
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
            slot_count: slots.iter().flatten().count(),
            slots,
            shape,
            block,
            registers,
            elf,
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
            static_end: static_end(instructions),
        };
        script.may_poll = function.source.is_machine_code() && polls_memory(function, &script.cues);
        for duty in script.cues.iter().filter_map(|cue| cue.duty) {
            if !script.duties.contains(&duty) {
                script.duties.push(duty);
            }
        }
        script.is_small_enough().then_some(script)
    }

    /// Takes a shape that the kernel's bound allows. The result is false if the block is too large to run.
    pub fn try_shape(&mut self, shape: Shape) -> bool {
        (self.shape, self.block) = (shape, Block::AtMost(shape));
        (self.knows_lanes, self.is_about_lanes) = (true, false);
        self.is_small_enough()
    }

    fn is_small_enough(&self) -> bool {
        self.slot_count * self.shape.warp_count() as usize <= MOST_VALUES
    }

    pub fn operation(&self, step: usize) -> &'a Operation {
        &self.function.operations()[step]
    }

    pub fn is_sized(&self) -> bool {
        self.block != Block::Unknown
    }

    /// Whether no smaller block may be launched.
    pub fn is_exactly_sized(&self) -> bool {
        matches!(self.block, Block::Known(..))
    }

    pub fn is_machine_code(&self) -> bool {
        self.function.source.is_machine_code()
    }

    /// Whether an address of machine code lies in the shared memory that the system keeps for itself.
    pub fn is_reserved(&self, address: u32) -> bool {
        let Instructions::Sass(listing) = self.instructions else { return false };
        listing.target.limits().is_some_and(|limits| u64::from(address) < limits.reserved_shared)
    }

    /// The variable that holds an address, and the offset in it.
    pub fn variable_at(&self, address: u32) -> Option<(SymbolId, u32)> {
        let &(symbol, start, end) =
            self.variables[..self.variables.partition_point(|it| it.1 <= address)].last()?;
        (address < end).then(|| (symbol, address - start))
    }

    /// Machine code does not tell an overrun of its static variables from a use of dynamic memory behind them.
    pub fn is_outside_variables(&self, address: u32) -> bool {
        match self.static_end {
            Some(end) => u64::from(address) >= end,
            None => !self.variables.is_empty() && self.variable_at(address).is_none(),
        }
    }

    /// Whether every overrun shows.
    pub fn has_fixed_variables(&self) -> bool {
        !self.is_machine_code() && self.variables.iter().all(|it| it.2 != u32::MAX)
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

    pub fn traits(&self, step: usize) -> Traits {
        mnemonic_of(self.operation(step)).map(|it| it.traits).unwrap_or_default()
    }

    pub fn block_of(&self, step: usize) -> usize {
        self.structure.graph.block_of(self.operation(step).instruction as usize)
    }

    pub fn steps_in(&self, block: usize) -> Range<usize> {
        let instructions = self.structure.graph.steps(block);
        self.function.first_operation(instructions.start)
            ..self.function.first_operation(instructions.end)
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
}

/// How many of the components of a register such as `%tid` a function reads, up to its last.
pub(super) fn dimensions(function: &Function, name: &str) -> u8 {
    let operands = function.operations().iter().flat_map(|it| function.operands(it));
    let axes = operands.flat_map(|it| it.values()).filter_map(|value| match value {
        Value::Special(it, axis) if it.name == name => axis,
        _ => None,
    });
    axes.max().map_or(0, |last| last + 1)
}
