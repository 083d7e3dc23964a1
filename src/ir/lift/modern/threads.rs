//! What threads do together: barriers, shuffles, votes and reductions.

use super::prelude::*;
use super::sources::{data_register, is_bare};
use crate::ir::lift::mentions::Mentions;
use crate::ir::operator::{Barrier, Members, Shuffle, Vote};
use crate::isa::sass::Flow;
use crate::model::sass::Listed;

/// Compilers put one operation, and a few moves, under an exclusive `WARPSYNC`.
const LONGEST_REGION: usize = 16;

const BARRIER_RESULT: Value = Value::single(File::BarrierResult);

impl Builder<'_, '_> {
    /// The lanes that run this instruction. SASS acts on those, where PTX wants them named.
    pub fn active_lanes(&mut self) -> Value {
        let members = self.temporary(Width::Word);
        emit!(self, Operator::ActiveLanes, members);
        members
    }

    /// The lanes of a vote, shuffle or reduction. Just below a `WARPSYNC` that lets one group of lanes run alone,
    /// that is its mask.
    fn members(&mut self) -> Value {
        self.exclusive_mask().unwrap_or_else(|| self.active_lanes())
    }

    fn exclusive_mask(&self) -> Option<Value> {
        let ends_region = |it: &Listed| {
            it.flow != Flow::Next || matches!(it.opcode, Some(WARPSYNC | BSYNC | ENDCOLLECTIVE))
        };
        let first = self.index - self.preceding().take(LONGEST_REGION).position(ends_region)?;
        let start = &self.listing.instructions[first - 1].syntax;
        let is_exclusive =
            matches!(start.mnemonic.text.as_str(), "WARPSYNC.EXCLUSIVE" | "WARPSYNC.COLLECTIVE");
        let mask =
            Register::of(start.operands.first().filter(|it| is_bare(it)).and_then(data_register)?)?;
        let mut between =
            (first..self.index).flat_map(|index| self.lifter.function.mentions(index));
        let is_overwritten =
            between.any(|it| it.is_written && it.registers().any(|register| register == mask));
        (is_exclusive && start.guard.is_none() && !self.is_guarded() && !is_overwritten)
            .then_some(Value::Register(mask))
    }

    pub fn vote(&mut self, mode: Vote, result: Value, source: Value, members: Value) {
        let source = self.in_predicate(source);
        emit!(self, Operator::Vote(mode, Members::Named), result, source, members);
    }

    /// A predicate for places where PTX takes no constant.
    pub fn in_predicate(&mut self, value: Value) -> Value {
        if !matches!(value, Value::Truth(_)) {
            return value;
        }
        let predicate = self.temporary_predicate();
        self.copy_predicate(predicate, value);
        predicate
    }

    /// True in one lane, for the uniform instructions, which act once for the whole warp.
    pub fn one_lane(&mut self) -> Value {
        let (members, is_leader) = (self.active_lanes(), self.temporary_predicate());
        emit!(self, generic("elect.sync"), Operand::both(Value::Sink, is_leader), members);
        is_leader
    }
}

pub(super) fn barrier(b: &mut Builder) -> Option<()> {
    b.ignore(&["DEFER_BLOCKING"]);
    let reduces = b.take("RED");
    let kind = match reduces {
        true => {
            b.choose(&[("POPC", Barrier::Count), ("AND", Barrier::All), ("OR", Barrier::Any)])?
        }
        false => b.choose(&[("SYNC", Barrier::Wait), ("ARV", Barrier::Arrive)])?,
    };
    // Kepler's results are left out of later listings. They come before a number, where a source is last.
    let names_results = match &b.instruction().operands[..] {
        [_, second, _, ..] if b.generation() == Generation::Kepler => {
            second.register().is_some_and(|it| it.is_predicate())
        }
        _ => b.generation() == Generation::Fermi,
    };
    if reduces && names_results {
        return barrier_with_results(b, kind);
    }
    let mut operands = vec![b.word()?];
    if kind == Barrier::Arrive || b.peek().is_some() && !b.next_is_predicate() {
        operands.push(b.word()?);
    }
    // One register holds both the number, in its low bits, and the count of threads.
    if let [number @ Value::Register(_), count] = operands[..]
        && number == count
    {
        operands = vec![b.temporary(Width::Word), b.temporary(Width::Word)];
        emit!(b, (And, B32), operands[0], number, 15);
        emit!(b, (ExtractField, U32), operands[1], count, 16, 12);
    }
    if !reduces {
        b.push(Operator::Barrier(kind), operands.into_iter().map(Into::into));
        return Some(());
    }
    let source = b.optional_predicate(TRUE)?;
    operands.push(b.in_predicate(source));
    let result = if kind == Barrier::Count { BARRIER_RESULT } else { b.temporary_predicate() };
    b.push(Operator::Barrier(kind), std::iter::once(result).chain(operands).map(Into::into));
    if result != BARRIER_RESULT {
        b.select(BARRIER_RESULT, 1.into(), 0.into(), result, Width::Word);
    }
    Some(())
}

/// `BAR.RED` with its results first. It is Fermi's only barrier that waits, and a plain one discards them.
fn barrier_with_results(b: &mut Builder, kind: Barrier) -> Option<()> {
    let is_discarded = b.next_is_discarded();
    let (count, outcome) = (b.result(Width::Word)?, b.optional_predicate_result()?);
    let mut operands = vec![b.word()?];
    if b.peek().is_some() && !b.next_is_predicate() {
        operands.extend(Some(b.word()?).filter(|threads| !threads.is_zero()));
    }
    // CUDA 4 prints the unused fields of Kepler's plain barrier as `R0, P0`, and both keep their values.
    let is_misprinted = b.generation() == Generation::Kepler && b.peek().is_none();
    if is_misprinted {
        b.approximate("old listings print a plain barrier so, and it is taken to write no result");
        b.mentions = Mentions::new(b.instruction());
    }
    let source = b.optional_predicate(TRUE)?;
    let result = match (kind, is_discarded, outcome) {
        _ if is_misprinted => None,
        (_, true, None) => None,
        (Barrier::Count, _, None) => Some(count),
        (Barrier::All | Barrier::Any, true, outcome) => outcome,
        _ => return None,
    };
    operands.extend(result.map(|_| b.in_predicate(source)));
    let kind = if result.is_some() { kind } else { Barrier::Wait };
    b.push(Operator::Barrier(kind), result.into_iter().chain(operands).map(Into::into));
    Some(())
}

/// `B2R`.
pub(super) fn barrier_result(b: &mut Builder) -> Option<()> {
    let is_discarded = b.next_is_discarded();
    let (count, outcome) =
        (b.result(Width::Word).filter(|_| b.take("RESULT"))?, b.optional_predicate_result()?);
    if !is_discarded {
        b.copy(count, BARRIER_RESULT, Width::Word);
    }
    if let Some(outcome) = outcome {
        emit!(b, (NotEqual, B32), outcome, BARRIER_RESULT, 0);
    }
    Some(())
}

/// `UCGABAR_ARV` and `UCGABAR_WAIT`. The fences around them are instructions of their own.
pub(super) fn cluster_barrier(b: &mut Builder) -> Option<()> {
    emit!(
        b,
        generic(if b.opcode == UCGABAR_ARV {
            "barrier.cluster.arrive.relaxed"
        } else {
            "barrier.cluster.wait"
        })
    );
    Some(())
}

pub(super) fn warp_barrier(b: &mut Builder) -> Option<()> {
    b.ignore(&["EXCLUSIVE"]);
    let is_collective = b.take("COLLECTIVE");
    let members = if b.take("ALL") { Value::Bits(0xffff_ffff) } else { b.signed_word()? };
    if is_collective {
        // Where the region ends, which `ENDCOLLECTIVE` says too.
        b.skip_code_address()?;
    }
    emit!(b, Operator::WarpBarrier, members);
    Some(())
}

fn with_predicate(value: Value, predicate: Option<Value>) -> Operand {
    predicate.map_or(value.into(), |predicate| Operand::both(value, predicate))
}

pub(super) fn shuffle(b: &mut Builder) -> Option<()> {
    let mode = b.choose(&[
        ("IDX", Shuffle::Index),
        ("UP", Shuffle::Up),
        ("DOWN", Shuffle::Down),
        ("BFLY", Shuffle::Butterfly),
    ])?;
    let (is_in_range, result) = (b.predicate_result()?, b.result(Width::Word)?);
    let (source, lane, bounds, members) = (b.word()?, b.word()?, b.word()?, b.members());
    emit!(
        b,
        Operator::Shuffle(mode, Members::Named),
        with_predicate(result, is_in_range),
        source,
        lane,
        bounds,
        members
    );
    Some(())
}

pub(super) fn vote(b: &mut Builder) -> Option<()> {
    let mode = b.choose(&[("ALL", Vote::All), ("ANY", Vote::Any), ("EQ", Vote::Same)])?;
    let ballot = if b.next_is_register() {
        Some((b.next_is_discarded(), b.result(Width::Word)?))
    } else {
        None
    };
    let (outcome, source, mut members) = (b.predicate_result()?, b.predicate()?, b.members());
    if outcome.is_some() && ballot.is_some_and(|(_, ballot)| ballot.overlaps(members)) {
        let saved = b.temporary(Width::Word);
        b.copy(saved, members, Width::Word);
        members = saved;
    }
    match ballot {
        Some((false, ballot)) if source == TRUE => b.copy(ballot, members, Width::Word),
        Some((false, ballot)) => b.vote(Vote::Ballot, ballot, source, members),
        _ => {}
    }
    if let Some(outcome) = outcome {
        b.vote(mode, outcome, source, members);
    }
    Some(())
}

pub(super) fn match_lanes(b: &mut Builder) -> Option<()> {
    let (mode, width) =
        (b.choose(&[("ANY", "any"), ("ALL", "all")])?, Width::pair_if(b.take("U64")));
    let are_all_equal =
        b.optional_predicate_result().filter(|predicate| mode == "all" || predicate.is_none())?;
    let (result, source, members) = (b.result(Width::Word)?, b.integer(width)?, b.members());
    emit!(
        b,
        generic(&format!("match.{mode}.sync.b{}", width.bits())),
        with_predicate(result, are_all_equal),
        source,
        members
    );
    Some(())
}

/// `REDUX` and `CREDUX`. Listings leave out `.AND` and `.U32`.
pub(super) fn reduce(b: &mut Builder) -> Option<()> {
    let operations = [
        ("SUM", "add"),
        ("MIN", "min"),
        ("MAX", "max"),
        ("MINABS", "min.abs"),
        ("MAXABS", "max.abs"),
        ("OR", "or"),
        ("XOR", "xor"),
    ];
    let (operation, nan) = (b.choose(&operations).unwrap_or("and"), b.spell("NAN", ".NaN"));
    let ty = b.choose(&[("S32", "s32"), ("F32", "f32")]).unwrap_or("u32");
    let ty = if matches!(operation, "and" | "or" | "xor") { "b32" } else { ty };
    let (result, source, members) = (b.result(Width::Word)?, b.word()?, b.members());
    emit!(b, generic(&format!("redux.sync.{operation}{nan}.{ty}")), result, source, members);
    Some(())
}

pub(super) fn elect(b: &mut Builder) -> Option<()> {
    let (is_leader, is_lane_discarded) = (b.predicate_result()??, b.next_is_discarded());
    let lane = b.result(Width::Word)?;
    let members = if b.next_is_predicate() {
        (b.predicate()? == TRUE).then(|| b.active_lanes())?
    } else {
        b.signed_word()?
    };
    let results = if is_lane_discarded {
        Operand::both(Value::Sink, is_leader)
    } else {
        Operand::both(lane, is_leader)
    };
    emit!(b, generic("elect.sync"), results, members);
    Some(())
}
