//! Lanes that must run an instruction together wait for each other here.

use std::mem::{Discriminant, discriminant};

use super::cues::mnemonic_of;
use super::fault::{Fault, Finding};
use super::stage::{Act, Stage};
use super::warp::{Pause, Strand};
use crate::analysis::lanes::lanes_in;
use crate::ir::{File, Operator};
use crate::isa::ptx::Company;

/// What lanes at two instructions must both be running, if they are to meet.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meeting {
    Barrier,
    /// An operation with a mask, by its operator and its opcode.
    Masked(Discriminant<Operator>, Option<&'static str>),
}

impl Stage<'_> {
    /// The lanes that an act still lacks.
    pub fn missing_lanes(&mut self, act: Act, company: Company) -> u32 {
        let others = self.warps[act.warp].live & !act.lanes;
        if company != Company::Mask {
            return others;
        }
        let mask = self.last_operand(act);
        let lanes = lanes_in(act.lanes & !mask.taint.inexact());
        let (named, outside) = lanes.fold((0, 0u32), |(named, outside), lane| {
            (named | mask.lane(lane), outside | !mask.lane(lane) & 1 << lane)
        });
        // Unless the block is fixed, one of fewer threads than a warp may be meant.
        let is_known = self.script.is_exactly_sized()
            || (self.script.is_whole && self.script.knows_lanes && outside & 1 == 1);
        if outside != 0 && is_known && !self.script.is_machine_code() && !act.is_guessed() {
            let fault = Fault::OutsideMask { lanes: outside, mask: mask.first(outside) };
            self.report(Finding::new(act.step, None, fault));
        }
        named & others
    }

    /// Lanes that leave count as arrived, unless they went round the instruction and on with the code after it.
    pub fn check_departure(&mut self, warp: usize, leaving: &Strand) {
        let Some(store) = leaving.last_store else { return };
        let is_skipped = |strand: &&Strand| {
            matches!(strand.pause, Some(Pause::ForLanes(_)))
                && matches!(
                    self.script.cues[strand.step].company,
                    Some(Company::Warp | Company::WarpGroup)
                )
                && self.script.always_follows(store, strand.step)
        };
        if let Some(waiting) = self.warps[warp].strands.iter().find(is_skipped) {
            self.report_absent(warp, (waiting.step, waiting.lanes), (store, leaving.lanes));
        }
    }

    /// Every strand waits for lanes that stand elsewhere. They all go on, after a report unless their steps match.
    pub fn part_company(&mut self, warp: usize) {
        if self.stop_gathering(warp) {
            return;
        }
        let (script, strands) = (self.script, &self.warps[warp].strands);
        let (first, Some(Pause::ForLanes(wanted))) = (&strands[0], strands[0].pause) else {
            return;
        };
        let kind = |step: usize| {
            let operation = script.operation(step);
            let name = mnemonic_of(operation).map(|it| it.opcode.name);
            match script.cues[step].company? {
                Company::Lanes => Some(Meeting::Barrier),
                Company::Mask => Some(Meeting::Masked(discriminant(&operation.operator), name)),
                _ => None,
            }
        };
        let own = kind(first.step);
        let is_wanted = |it: &Strand| it.lanes & (wanted | first.lanes) != 0;
        let misfit =
            strands[1..].iter().find(|it| is_wanted(it) && (own.is_none() || kind(it.step) != own));
        let (lanes, step) = (wanted | first.lanes, first.step);
        if let Some(other) = misfit {
            self.report_absent(warp, (step, first.lanes), (other.step, other.lanes));
            self.lose_track();
            self.warps[warp].strands[0].pause = Some(Pause::Matched);
        } else if own == Some(Meeting::Barrier) {
            // The warp arrives once at a barrier, wherever its lanes stand.
            let strands = &mut self.warps[warp].strands;
            strands[0].pause = Some(Pause::Matched);
            strands[1..].iter_mut().for_each(|it| (it.step, it.pause) = (it.step + 1, None));
        } else {
            let strands = self.warps[warp].strands.iter_mut();
            strands
                .filter(|it| it.lanes & lanes != 0)
                .for_each(|it| it.pause = Some(Pause::Matched));
        }
    }

    /// Machine code gathers lanes more often than its source asks, and goes on without those that cannot come.
    /// A convergence barrier gives way first. Where a mask of the source must, the run is no real one.
    pub fn stop_gathering(&mut self, warp: usize) -> bool {
        let script = self.script;
        let gathers = |strand: &&mut Strand| {
            matches!(strand.pause, Some(Pause::ForLanes(_)))
                && script.is_machine_code()
                && matches!(script.operation(strand.step).operator, Operator::WarpBarrier)
        };
        let is_of_source = |step: usize| {
            let mut is_own = true;
            script
                .function
                .visit_reads(script.operation(step), |it| is_own &= it.file != File::Barrier);
            is_own
        };
        let mut waiting = Vec::from_iter(self.warps[warp].strands.iter_mut().filter(gathers));
        waiting.sort_by_key(|it| is_of_source(it.step));
        let Some(first) = waiting.first_mut() else { return false };
        first.pause = Some(Pause::Matched);
        if is_of_source(first.step) {
            self.lose_track();
        }
        true
    }

    /// Each side is a step with its lanes.
    fn report_absent(
        &mut self,
        warp: usize,
        (step, present): (usize, u32),
        (other, absent): (usize, u32),
    ) {
        let is_in_every_launch = self.script.is_sized() || (warp == 0 && self.script.knows_lanes);
        if is_in_every_launch && !self.warps[warp].is_split_by_guess && !self.has_strayed {
            let threads = Some([warp as u32 * crate::isa::WARP_SIZE; 2]);
            self.report(Finding {
                threads,
                ..Finding::new(step, other, Fault::AbsentLanes { present, absent })
            });
        }
    }
}
