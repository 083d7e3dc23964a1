//! The faults that show only once no warp can go on, and the findings that the whole run takes back.

use super::clock::GROUP_WARPS;
use super::fault::{Fault, Finding, Lapse};
use super::polls::may_give_up;
use super::stage::{CLUSTER_BARRIER, Stage};
use crate::ir::Operator;
use crate::isa::WARP_SIZE;
use crate::isa::ptx::{Company, Duty, Queue};

/// One warp's hang makes others wait. These are its possible causes, the likeliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Bytes,
    SomeArrivals,
    Barrier,
    NoArrival,
}

impl Stage<'_> {
    /// Whether every operation with such a duty has run.
    fn has_run_all(&self, is_meant: impl Fn(Duty) -> bool) -> bool {
        let mut steps = self.script.cues.iter().zip(&self.visitors);
        steps.all(|(cue, &visitors)| visitors != 0 || !cue.duty.is_some_and(&is_meant))
    }

    /// Every warp that has not exited waits. That is reported if no other launch or guess would differ.
    pub fn report_hang(&mut self) {
        if !self.follows_phases || self.script.is_clustered || self.is_uneven() {
            return;
        }
        if self.polls().iter().any(|&(.., step)| may_give_up(self.script, step)) {
            return;
        }
        let is_signal = |duty| {
            matches!(
                duty,
                Duty::Arrive { .. } | Duty::ArriveAfter(_) | Duty::Deliver | Duty::CompleteBytes
            )
        };
        let is_any_path = !self.has_guessed();
        // A warp that a guess has sent past its work explains any lack.
        let is_nobody_ahead = self
            .warps
            .iter()
            .all(|it| !it.has_guessed.get() || !(it.has_exited() || it.barrier.is_some()));
        let has_run_all = self.has_run_all(is_signal);
        let mut hangs = Vec::new();
        for (number, _, step) in self.polls() {
            let own = &self.mbarriers[number];
            let (place, count, arrived) =
                (self.place(own.address), own.count, own.count.saturating_sub(own.pending));
            let (expected, delivered) = (own.expected_bytes, own.delivered_bytes);
            let is_sure = is_any_path || is_nobody_ahead || (own.phase == 0 && has_run_all);
            match own.init {
                _ if own.is_guessed || !is_sure => {}
                _ if own.pending == 0 && (self.follows_warps || has_run_all) => {
                    hangs.push((
                        Cause::Bytes,
                        Finding::new(
                            own.expecter.unwrap_or(step),
                            step,
                            Fault::Bytes { place, expected, delivered },
                        ),
                    ));
                }
                Some((init, _)) if self.follows_warps => {
                    let fault = Fault::TooFewArrivals { place, phase: own.phase, arrived, count };
                    let cause = if arrived > 0 { Cause::SomeArrivals } else { Cause::NoArrival };
                    hangs.push((cause, Finding::new(step, init, fault)));
                }
                _ => {}
            }
        }
        let waiters = || self.warps.iter().filter_map(|it| it.barrier);
        for (number, step) in waiters().filter(|it| it.0 != CLUSTER_BARRIER) {
            let barrier = &self.barriers[number];
            let (arrived, all) =
                (barrier.arrivals.len() as u32 * WARP_SIZE, self.warps.len() as u32 * WARP_SIZE);
            let other = waiters().find(|it| it.0 != number).map(|it| it.1);
            if self.follows_warps && self.polls().is_empty() && (is_any_path || barrier.rounds == 0)
            {
                let fault = Fault::StuckBarrier { arrived, count: barrier.count.unwrap_or(all) };
                hangs.push((Cause::Barrier, Finding::new(step, other, fault)));
            }
        }
        if let Some((_, finding)) = hangs.into_iter().min_by_key(|it| it.0) {
            self.report(finding);
        }
    }

    pub fn conclude(&mut self) {
        self.notes.steps_run += self.warps.iter().map(|it| it.steps_run as usize).sum::<usize>();
        if self.warps.iter().all(|it| it.has_exited())
            && self.script.is_whole
            && self.follows_phases
        {
            self.check_groups();
            let is_sure = self.script.is_sized() || !self.script.has(Duty::Free);
            let held = self
                .tensor
                .held
                .last()
                .filter(|_| is_sure && !self.tensor.is_lost && !self.is_uneven());
            let is_shared = self.script.is_clustered && !self.has_run_all(|it| it == Duty::Free);
            if let Some(&(columns, step)) = held.filter(|_| !is_shared) {
                self.report(Finding::new(step, None, Fault::Leaked { columns }));
            }
        }
        let mut findings = std::mem::take(&mut self.findings);
        findings.retain(|finding| self.stands(finding));
        let everyone = !u32::MAX.unbounded_shl(self.warps.len() as u32);
        for finding in &mut findings {
            match &mut finding.fault {
                Fault::Race { gap, .. } => {
                    *gap = gap.filter(|&it| self.visitors[it] == everyone && !self.is_partial[it])
                }
                &mut Fault::Uninitialised { place } if finding.other.is_some() => {
                    finding.fault = Fault::EarlyUse { place }
                }
                _ => {}
            }
        }
        if self.script.is_sized() && !self.script.is_exactly_sized() {
            // All warps would not come to a barrier that counts fewer, so the real block is smaller.
            let is_too_large = self.partial_barriers.values().any(|&warps| warps == everyone)
                || self
                    .surplus_arrivals
                    .iter()
                    .any(|&it| self.visitors[it] >> (self.warps.len() - 1) != 0);
            let is_for_one_warp = !findings.is_empty() && self.is_for_one_warp();
            findings.retain(|it| {
                !((is_too_large && it.rests_on_size())
                    || (is_for_one_warp && it.is_between_warps()))
            });
            let sized = findings.iter_mut().filter(|it| it.rests_on_size());
            sized.for_each(|it| it.bound = Some(self.script.shape));
        }
        self.findings = findings;
    }

    /// Whether only lanes ever meet. Machine code may have lost its `bar.warp.sync`.
    fn is_for_one_warp(&self) -> bool {
        let script = self.script;
        let joins_warps =
            |duty| matches!(duty, Duty::Barrier { .. } | Duty::ClusterWait | Duty::Test);
        let mut operations = script.function.operations().iter();
        !script.cues.iter().any(|cue| cue.duty.is_some_and(joins_warps))
            && (script.is_machine_code()
                || operations.any(|it| matches!(it.operator, Operator::WarpBarrier)))
    }

    /// Finds a warp that never runs what the others of its group must run with it.
    fn check_groups(&mut self) {
        let (script, count) = (self.script, self.warps.len());
        let is_product = |duty| matches!(duty, Duty::Start(Queue::Product));
        let is_resize = |duty| matches!(duty, Duty::RaiseRegisters | Duty::LowerRegisters);
        if !script.is_sized() || self.is_uneven() {
            return;
        }
        let existing = !u32::MAX.unbounded_shl(count as u32);
        let mut kinds: [Vec<usize>; 2] = Default::default();
        for (step, cue) in
            script.cues.iter().enumerate().filter(|it| it.1.company == Some(Company::WarpGroup))
        {
            kinds[0].extend(cue.duty.is_some_and(is_product).then_some(step));
            kinds[1].extend(cue.duty.is_some_and(is_resize).then_some(step));
        }
        for (steps, needed) in kinds.iter().zip([u32::MAX, existing]) {
            let visitors = steps.iter().fold(0, |all, &step| all | self.visitors[step]);
            for group in (0..count).step_by(GROUP_WARPS).map(|first| 0xf << first) {
                let (present, absent) = (group & visitors, group & needed & !visitors);
                if let Some(&step) =
                    steps.iter().find(|&&it| absent != 0 && self.visitors[it] & group != 0)
                {
                    self.report(Finding::new(step, None, Fault::AbsentWarps { present, absent }));
                }
            }
        }
    }

    /// Whether a finding holds in every launch that the kernel allows.
    fn stands(&self, finding: &Finding) -> bool {
        let (is_sized, is_known) = (self.script.is_sized(), self.script.is_exactly_sized());
        let has_all_roles = is_sized || self.roles.values().all(|&seen| seen == [true; 2]);
        match finding.fault {
            _ if finding.is_between_warps() && self.has_overrun && !is_known => false,
            Fault::Uninitialised { .. } if finding.other.is_some() => is_sized,
            Fault::Uninitialised { .. } => {
                let has_none = !self.script.has(Duty::Initialise);
                let is_followed = !self.has_guessed() && self.warps.iter().all(|it| !it.is_stopped);
                has_none
                    || (is_sized && (is_followed || self.has_run_all(|it| it == Duty::Initialise)))
            }
            Fault::TooManyArrivals { .. } => {
                is_known || self.visitors[finding.at] >> (self.warps.len() - 1) == 0
            }
            // A warp that this block lacks may do what is missing.
            Fault::ProxyFence { .. } => {
                has_all_roles || self.has_run_all(|it| it == Duty::ProxyFence)
            }
            Fault::InFlight { lapse: Lapse::Phase, .. }
            | Fault::Released { queue: Queue::TensorCore } => {
                has_all_roles || self.has_run_all(|it| it == Duty::Test)
            }
            // The wait that lacks its commit is reported itself.
            Fault::InFlight { lapse: Lapse::Uncommitted { .. }, queue: Some(queue), .. } => {
                self.script.has(Duty::Commit(queue))
            }
            _ => true,
        }
    }
}
