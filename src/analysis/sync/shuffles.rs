//! Shuffles: the lanes that they read, and what becomes of a value from a lane that took no part.

use smallvec::SmallVec;

use super::fault::{Fault, Finding};
use super::stage::{Act, Stage};
use super::values::{Held, Taint};
use super::warp::Undefined;
use crate::analysis::lanes::{LANES, lanes_in};
use crate::ir::flow::RegisterId;
use crate::ir::{Computation, Members, Operator, Shuffle};
use crate::isa::Space;

/// The lane that `lane` reads, or `None` if that is out of range and it keeps its own value.
fn source_of(shuffle: Shuffle, lane: u32, operand: u32, control: u32) -> Option<u32> {
    let (operand, segment) = (operand & 31, control >> 8 & 31);
    let limit = lane & segment | control & 31 & !segment;
    match shuffle {
        Shuffle::Up => lane.checked_sub(operand).filter(|&it| it >= limit),
        Shuffle::Down => Some(lane + operand).filter(|&it| it <= limit),
        Shuffle::Butterfly => Some(lane ^ operand).filter(|&it| it <= limit),
        Shuffle::Index => Some(lane & segment | operand & !segment).filter(|&it| it <= limit),
    }
}

impl Stage<'_> {
    /// Each lane's source, and what those rest on.
    fn sources(&mut self, act: Act, shuffle: Shuffle) -> ([Option<u32>; LANES], Taint) {
        let (operand, control) = (self.operand(act, 2), self.operand(act, 3));
        let source = |lane| source_of(shuffle, lane as u32, operand.lane(lane), control.lane(lane));
        (std::array::from_fn(source), operand.taint | control.taint)
    }

    /// The value and the predicate that a shuffle gives.
    pub fn shuffled(&mut self, act: Act, shuffle: Shuffle) -> [Held; 2] {
        let (value, (sources, chooser)) = (self.operand(act, 1), self.sources(act, shuffle));
        let source = |lane: usize| sources[lane].map_or(lane, |it| it as usize);
        let moved =
            |set: u32| (0..LANES).fold(0, |all, lane| all | (set >> source(lane) & 1) << lane);
        let taint = value.taint.map(moved) | chooser | Taint::LOST.within(moved(!act.lanes));
        [
            Held::each(taint, |lane| value.lane(source(lane))),
            Held::each(chooser | Taint::VARIES, |lane| sources[lane].is_some().into()),
        ]
    }

    /// `is_matched` says that other lanes take part from another instruction.
    pub fn check_shuffle(
        &mut self,
        act: Act,
        shuffle: Shuffle,
        members: Members,
        is_matched: bool,
    ) {
        let (sources, chooser) = self.sources(act, shuffle);
        let (operand, control) = (self.operand(act, 2), self.operand(act, 3));
        let (is_exact, number) = (chooser.inexact() & act.lanes == 0, control.first(act.lanes));
        // With segments of one lane, or with no distance, the author asked for nothing to move.
        let is_idle =
            |operand| (0..32).all(|lane| source_of(shuffle, lane, operand, number).is_none());
        let distance = operand.first(act.lanes) & 31;
        let is_idle = match shuffle {
            Shuffle::Index => is_exact && operand.lanes_where(|it| !is_idle(it)) & act.lanes == 0,
            // A butterfly's clamp of 0 lets just one lane read, and that is lane 0.
            Shuffle::Butterfly => number & 0x1f1f == 0 && distance != 0,
            _ => distance != 0 && is_idle(1),
        };
        if is_idle && control.is_exact(act.lanes) && number >> 8 & 31 != 31 {
            self.report(Finding::new(act.step, None, Fault::IdleShuffle { control: number }));
        }

        let warp = &self.warps[act.warp];
        let is_sure = is_exact && !act.is_guessed() && !is_matched && !warp.is_split_by_guess;
        let operands = self.script.function.operands(self.script.operation(act.step));
        let register =
            |position: usize| operands.get(position)?.values().next()?.registers().next()?.id();
        let mut undefined = register(1).and_then(|it| warp.undefined.get(&it)).copied();
        if let Some(earlier) = &mut undefined {
            let reads =
                |&lane: &usize| earlier.lanes >> sources[lane].unwrap_or(lane as u32) & 1 == 1;
            earlier.lanes = lanes_in(act.lanes).filter(reads).fold(0, |all, lane| all | 1 << lane);
            earlier.lanes = if is_exact { earlier.lanes } else { 0 };
        }
        if is_sure && members == Members::Named && self.script.is_whole && self.script.knows_lanes {
            let mask = self.last_operand(act);
            for lane in lanes_in(act.lanes & !mask.taint.inexact()) {
                let Some(source) = sources[lane] else { continue };
                let is_in_mask = mask.lane(lane) >> source & 1 == 1;
                // A lane outside its own mask is another fault, or is not in the block.
                let takes_part = mask.lane(lane) >> lane & 1 == 1;
                if takes_part && (!is_in_mask || act.lanes >> source & 1 == 0) {
                    let first = Undefined {
                        lanes: 0,
                        shuffle: act.step,
                        lane: lane as u32,
                        source,
                        is_in_mask,
                    };
                    undefined = undefined.filter(|it| it.lanes != 0);
                    undefined.get_or_insert(first).lanes |= 1 << lane;
                }
            }
        }
        register(0).into_iter().for_each(|it| self.mark_undefined(act, it, undefined));
    }

    /// A reduction may read lanes outside its mask and drop what it got, so only a stored value is a fault.
    pub fn follow_undefined(&mut self, act: Act) {
        let (function, operation) = (self.script.function, self.script.operation(act.step));
        let (known, mut found) = (&self.warps[act.warp].undefined, None::<Undefined>);
        function.visit_reads(operation, |register| {
            let own = register.id().and_then(|id| known.get(&id));
            if let Some(own) = own.filter(|it| it.lanes & act.lanes != 0) {
                found.get_or_insert(Undefined { lanes: 0, ..*own }).lanes |= own.lanes & act.lanes;
            }
        });
        match operation.operator {
            Operator::Store(access) | Operator::Atomic(_, access) | Operator::Reduce(_, access) => {
                let is_kept = !matches!(access.space(), Space::Local | Space::Param);
                if let Some(it) = found.take().filter(|_| is_kept && !act.is_guessed()) {
                    let Undefined { shuffle, lane, source, is_in_mask, .. } = it;
                    let fault = Fault::UndefinedSource { lane, source, is_in_mask };
                    self.report(Finding::new(shuffle, act.step, fault));
                }
            }
            // These may drop the value.
            Operator::Compute(
                Computation::Select | Computation::And | Computation::MultiplyLow,
                _,
            ) => found = None,
            Operator::Compute(..) | Operator::Convert(..) => {}
            _ => found = None,
        }
        let mut written = SmallVec::<[RegisterId; 4]>::new();
        function.visit_writes(operation, |it, _| written.extend(it.id()));
        let found = found.filter(|_| !act.is_guessed());
        written.into_iter().for_each(|register| self.mark_undefined(act, register, found));
    }

    fn mark_undefined(&mut self, act: Act, register: RegisterId, new: Option<Undefined>) {
        let known = &mut self.warps[act.warp].undefined;
        let kept =
            known.remove(&register).map(|it| Undefined { lanes: it.lanes & !act.lanes, ..it });
        let lanes = [new, kept].iter().flatten().fold(0, |all, it| all | it.lanes);
        known.extend(
            new.or(kept).filter(|_| lanes != 0).map(|it| (register, Undefined { lanes, ..it })),
        );
    }
}
