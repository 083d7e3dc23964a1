//! Work that a warp starts, commits in groups and waits for.

use super::clock::{Agent, GROUP_WARPS};
use super::fault::{Fault, Finding};
use super::shadow::Route;
use super::stage::{Act, Stage};
use crate::isa::ptx::{Duty, Queue};
use crate::model::Instructions;

/// No more pieces than this are named as left in flight by one wait.
const MOST_NOTED: usize = 256;

impl Stage<'_> {
    pub fn start(&mut self, act: Act, queue: Queue) {
        let work = &mut self.warps[act.warp].work[queue as usize];
        work.started.push(act.step);
        let piece = work.count();
        let touch =
            self.new_touch(act, Route::Queued(queue), Agent::queue(act.warp, queue).at(piece));
        match queue {
            Queue::Copy | Queue::Bulk => self.access_operands(act, Some(touch)),
            Queue::Product => {
                self.access_matrices(act, touch);
                self.claim_for_product(act, piece);
            }
            Queue::TensorCore => {
                self.access_matrices(act, touch);
                self.access_tensor_memory(act, queue, touch);
            }
            Queue::TensorLoad | Queue::TensorStore => {
                self.access_tensor_memory(act, queue, touch);
                self.claim_loaded(act, queue, piece);
            }
        }
    }

    pub fn commit(&mut self, act: Act, queue: Queue) {
        let work = &mut self.warps[act.warp].work[queue as usize];
        work.committed = work.count();
        work.groups.push_back(work.committed);
    }

    pub fn wait(&mut self, act: Act, queue: Queue) {
        let allowed = self.operand(act, 0);
        // A count that a macro or a template supplies may be anything.
        let allowed = if allowed.is_exact(act.lanes) { allowed.first(act.lanes) } else { 0 };
        let work = &self.warps[act.warp].work[queue as usize];
        let is_first = self.visitors[act.step] == 0;
        if is_first
            && work.committed == 0
            && work.count() > work.ended
            && (self.script.is_whole || allowed == 0)
        {
            let is_alone = !self.script.has(Duty::Commit(queue));
            if is_alone && self.follows_phases && !self.has_copy_arrivals {
                self.report(Finding::new(
                    act.step,
                    work.step_of(work.count()),
                    Fault::NoCommit { queue },
                ));
            }
        }
        self.leave_groups(act, queue, allowed as usize);
    }

    /// Whether all warps of a warp's group have started so many `wgmma`.
    pub fn has_group_started(&self, warp: usize, count: u32) -> bool {
        let mut group = self.warps.iter().skip(warp - warp % GROUP_WARPS).take(GROUP_WARPS);
        group.all(|it| it.has_exited() || it.work[Queue::Product as usize].count() >= count)
    }

    pub fn drain(&mut self, act: Act, queue: Queue) {
        self.commit(act, queue);
        self.leave_groups(act, queue, 0);
    }

    fn leave_groups(&mut self, act: Act, queue: Queue, allowed: usize) {
        let warp = &mut self.warps[act.warp];
        let work = &mut warp.work[queue as usize];
        let before = work.ended;
        let ended = work.groups.drain(..work.groups.len().saturating_sub(allowed)).next_back();
        let ended = ended.unwrap_or(0).max(before);
        work.last_wait =
            Some((act.step, work.count(), work.groups.iter().take(MOST_NOTED).copied().collect()));
        if let Some(covered) = &mut self.notes.covered {
            let [done, left] = covered.entry(act.step).or_default();
            done.extend(&work.started[before as usize..ended as usize]);
            left.extend(work.started[ended as usize..].iter().take(MOST_NOTED));
        }
        warp.end_work(queue, ended);
    }

    /// In machine code, a wait for the scoreboard that counts groups ends them all.
    pub fn wait_by_scoreboard(&mut self, act: Act) {
        let Instructions::Sass(listing) = self.script.instructions else { return };
        let listed = &listing.instructions[self.script.operation(act.step).instruction as usize];
        // Without its scheduling bits, any instruction may be such a wait.
        if listed.scheduling.is_none_or(|it| it.wait_mask & 1 == 1) {
            for queue in [Queue::Copy, Queue::Bulk] {
                let warp = &mut self.warps[act.warp];
                warp.end_work(queue, warp.work[queue as usize].committed);
            }
        }
    }
}
