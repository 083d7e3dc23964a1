//! Which instructions may change places, beyond what their registers allow.

use smallvec::SmallVec;

use super::build::Build;
use super::wiring::Wiring;
use crate::ir::flow::ValueId;
use crate::isa::sass::{Direction, Opcode, special_register};
use crate::isa::{InstructionKind as Kind, Space};
use crate::model::Instructions;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    /// It only computes.
    None,
    /// It stays between the same fences.
    Bound,
    /// It does too, and keeps its order with accesses that it may overlap, unless both only read.
    Access { space: Space, is_write: bool },
    /// A barrier, a branch, asynchronous work, a clock, or anything unknown.
    Fence,
}

/// Whether moving each old instruction to its partner's place, in its own block, keeps the meaning.
pub fn is_allowed(build: &Build, wiring: &Wiring, partners: &[usize]) -> bool {
    // Each exchange is looked at, so their number has a limit that grows as the function does.
    let mut budget = 64 * partners.len() + 100_000;
    let mut accesses: Vec<usize> = Vec::new();
    let (mut last_fence, mut furthest) = (None, None);
    for (index, &partner) in partners.iter().enumerate() {
        let own = effect(build, wiring, index);
        if own == Effect::None {
            continue;
        }
        if Some(partner) < if own == Effect::Fence { furthest } else { last_fence } {
            return false;
        }
        furthest = furthest.max(Some(partner));
        match own {
            Effect::Fence => last_fence = Some(partner),
            Effect::Access { .. } => {
                let position = accesses.partition_point(|&earlier| partners[earlier] < partner);
                let passed = &accesses[position..];
                budget = budget.saturating_sub(passed.len());
                if budget == 0
                    || passed.iter().any(|&other| may_conflict(build, wiring, [index, other]))
                {
                    return false;
                }
                accesses.insert(position, index);
            }
            Effect::None | Effect::Bound => {}
        }
    }
    true
}

fn effect(build: &Build, wiring: &Wiring, index: usize) -> Effect {
    let own = own_effect(build, index);
    // The result of an asynchronous product is there only after the wait for it.
    let is_awaited = |producer: usize| {
        Instructions::Sass(&build.listing).kind(producer) == Kind::Tensor
            && own_effect(build, producer) == Effect::Fence
    };
    if own == Effect::None && wiring.producers(index).flatten().any(is_awaited) {
        Effect::Bound
    } else {
        own
    }
}

fn own_effect(build: &Build, index: usize) -> Effect {
    use Opcode::*;
    let listed = &build.listing.instructions[index];
    // A special register that the table lacks may change by itself too.
    let is_clock =
        |word: &str| special_register(word).map_or(word.starts_with("SR_"), |it| it.is_clock());
    let is_strong =
        listed.syntax.modifiers().any(|it| matches!(it, "STRONG" | "MMIO" | "VOLATILE" | "CV"));
    let memory = listed.opcode.and_then(|opcode| opcode.row().memory);
    match (Instructions::Sass(&build.listing).kind(index), memory) {
        _ if listed.rejoins
            || listed.syntax.operands.iter().filter_map(|it| it.word()).any(is_clock) =>
        {
            Effect::Fence
        }
        _ if listed.opcode == Some(NOP) => Effect::None,
        (Kind::Constant, _) => Effect::None,
        (Kind::Async, Some(_)) => Effect::Access { space: Space::Generic, is_write: true },
        (_, Some((_, Direction::Update))) => Effect::Fence,
        (_, Some(_)) if is_strong => Effect::Fence,
        (_, Some((space, direction))) => {
            Effect::Access { space, is_write: direction == Direction::Store }
        }
        // Tesla's arithmetic can read shared memory.
        _ if listed
            .syntax
            .operands
            .iter()
            .any(|it| it.address().is_some() && it.constant().is_none()) =>
        {
            Effect::Fence
        }
        (
            Kind::Float
            | Kind::Double
            | Kind::Transcendental
            | Kind::Integer
            | Kind::Conversion
            | Kind::Move,
            _,
        ) => Effect::None,
        (Kind::Warp, _) => Effect::Bound,
        _ if matches!(listed.opcode, Some(HMMA | IMMA | BMMA | DMMA | QMMA | OMMA | MOVM)) => {
            Effect::Bound
        }
        _ => Effect::Fence,
    }
}

fn may_conflict(build: &Build, wiring: &Wiring, both: [usize; 2]) -> bool {
    let [
        Effect::Access { space, is_write },
        Effect::Access { space: other, is_write: is_other_write },
    ] = both.map(|index| own_effect(build, index))
    else {
        return true;
    };
    let are_apart = |[first, second]: [Place; 2]| {
        let gap = second.offset.wrapping_sub(first.offset);
        first.base == second.base && (gap >= first.bytes || gap <= -second.bytes)
    };
    let [first, second] = both.map(|index| place(build, wiring, index));
    (is_write || is_other_write)
        && match space == other {
            true => !first.zip(second).is_some_and(|(first, second)| are_apart([first, second])),
            false => [space, other].contains(&Space::Generic),
        }
}

struct Place {
    /// The values of the registers in the address, and the first one's scale.
    base: (SmallVec<[ValueId; 4]>, i64),
    offset: i64,
    bytes: i64,
}

fn place(build: &Build, wiring: &Wiring, index: usize) -> Option<Place> {
    let (function, operands) =
        (build.function(), &build.listing.instructions[index].syntax.operands);
    let position = operands.iter().position(|operand| operand.address().is_some())?;
    let brackets = build.listing.brackets(index, position)?;
    let mut accesses = function.operations_of(index).iter().filter_map(|it| it.operator.access());
    let bytes = accesses.next().filter(|_| accesses.next().is_none())?.bytes();
    let mentions =
        function.mentions(index).iter().filter(|it| it.range == operands[position].range);
    let value = |id| wiring.ssa.reads_of(index).find(|read| read.1 == id).map(|read| read.2);
    let values = mentions.flat_map(|mention| mention.ids()).map(value).collect::<Option<_>>()?;
    Some(Place { base: (values, brackets.scale), offset: brackets.offset, bytes: bytes.into() })
}
