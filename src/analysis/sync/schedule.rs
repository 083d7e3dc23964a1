//! Chooses the warp and the lanes that run next, until all have ended or none can go on.

use super::stage::Stage;
use super::warp::{Pause, Strand};
use crate::model::poll_cancellation;

/// A warp runs at most this many steps for each of the function's operations, so time stays linear.
const STEPS_PER_OPERATION: usize = 40;
const SPARE_STEPS: usize = 2000;
/// All warps together run no more steps than this.
const MOST_STEPS: usize = 600_000;
/// A warp lets the others run after so many steps, since it may be polling a flag.
const TURN: u32 = 2048;

impl Stage<'_> {
    /// For each warp.
    pub fn allowed_steps(&self) -> u32 {
        let allowed = self.script.cues.len() * STEPS_PER_OPERATION + SPARE_STEPS;
        allowed.min(MOST_STEPS / self.warps.len()) as u32
    }

    /// `is_done` may end the rehearsal early.
    pub fn run(&mut self, is_done: impl Fn(&Stage) -> bool) {
        let allowed = self.allowed_steps();
        while !is_done(self) {
            poll_cancellation();
            let moved = (0..self.warps.len()).filter(|&warp| self.take_turn(warp, allowed)).count();
            if moved == 0 && !self.unblock() {
                return;
            }
        }
    }

    /// The result says whether the warp has run any step.
    fn take_turn(&mut self, warp: usize, allowed: u32) -> bool {
        let start = self.warps[warp].steps_run;
        loop {
            let own = &mut self.warps[warp];
            let is_spent = own.steps_run > allowed || self.shared.is_full();
            own.is_stopped |= is_spent && !own.has_exited();
            let is_able = !own.is_stopped && own.barrier.is_none() && own.steps_run - start < TURN;
            match is_able.then(|| self.next_strand(warp)).flatten() {
                Some(strand) => self.run_step(warp, strand),
                None => return self.warps[warp].steps_run != start,
            }
        }
    }

    /// Takes out the strand that is furthest behind, of those that can run.
    fn next_strand(&mut self, warp: usize) -> Option<Strand> {
        if let [Strand { pause: Some(Pause::ForGroup(count)), .. }] = self.warps[warp].strands[..]
            && !self.has_group_started(warp, count)
        {
            return None;
        }
        let (cues, own) = (&self.script.cues, &mut self.warps[warp]);
        if own.strands.len() > 1 {
            let rank = |step: usize| cues.get(step).map_or(u32::MAX, |cue| cue.rank);
            own.strands.sort_by_key(|it| (std::cmp::Reverse(it.returns.len()), rank(it.step)));
            own.strands.dedup_by(|later, earlier| {
                let is_same = later.step == earlier.step && later.returns == earlier.returns;
                if is_same {
                    (earlier.lanes, earlier.pause) = (earlier.lanes | later.lanes, None);
                    earlier.last_store = earlier.last_store.max(later.last_store);
                }
                is_same
            });
        }
        if own.strands.len() == 1 && own.live == self.script.lanes_of(warp) {
            (own.is_split_by_guess, own.is_hurried) = (false, false);
        }
        let mut polls = false;
        for (position, strand) in own.strands.iter().enumerate() {
            match strand.pause {
                Some(Pause::ForLanes(lanes)) if lanes & own.live != 0 => {}
                Some(Pause::ForPhase { changes, .. }) if changes == self.changes => {
                    polls = true;
                    if !own.is_hurried {
                        return None;
                    }
                }
                Some(Pause::ForPhase { .. }) => {
                    // A loop that polls several mbarriers gets to look at each again.
                    if own.failed_tests.len() > 1 {
                        own.failed_tests.clear();
                    }
                    return Some(own.strands.remove(position));
                }
                _ => return Some(own.strands.remove(position)),
            }
        }
        if polls || own.strands.is_empty() {
            return None;
        }
        self.part_company(warp);
        self.next_strand(warp)
    }

    /// The mbarriers that warps poll: each with the warp and its step.
    pub fn polls(&self) -> Vec<(usize, usize, usize)> {
        let strands = self
            .warps
            .iter()
            .filter(|warp| !warp.is_stopped)
            .flat_map(|warp| warp.strands.iter().map(|it| (warp.number, it)));
        let polls = strands.filter_map(|(warp, strand)| match strand.pause? {
            Pause::ForPhase { mbarrier, .. } => Some((mbarrier, warp, strand.step)),
            _ => None,
        });
        polls.collect()
    }

    /// No warp can run. The result says whether one can again.
    fn unblock(&mut self) -> bool {
        let polls = self.polls();
        if polls.iter().any(|&(mbarrier, ..)| self.settle(mbarrier, true)) {
            return true;
        }
        if let Some(warp) = self.warps.iter_mut().find(|it| !it.is_hurried && it.strands.len() > 1)
        {
            warp.is_hurried = true;
            return true;
        }
        if self.warps.iter().any(|it| it.is_stopped) {
            return false;
        }
        let mut strands = self.warps.iter_mut().flat_map(|it| &mut it.strands);
        if let Some(strand) = strands.find(|it| matches!(it.pause, Some(Pause::ForGroup(_)))) {
            strand.pause = Some(Pause::Matched);
            return true;
        }
        let awaited: Vec<usize> = self.warps.iter().filter_map(|it| Some(it.barrier?.0)).collect();
        if awaited.iter().any(|&number| self.open_if_full(number, true)) {
            return true;
        }
        if self.let_peers_arrive() {
            return true;
        }
        if (0..self.warps.len())
            .any(|warp| self.warps[warp].barrier.is_none() && self.stop_gathering(warp))
        {
            return true;
        }
        self.report_hang();
        // What a warp does with its own registers and copies can still be followed.
        match (polls.first(), awaited.first()) {
            (Some(&(mbarrier, ..)), _) => self.abandon(mbarrier),
            (_, Some(&number)) => {
                self.lose_track();
                self.open(number);
            }
            _ => return false,
        }
        true
    }
}
