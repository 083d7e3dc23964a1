//! The barriers of the block and of the cluster.

use std::array;

use super::fault::{Fault, Finding};
use super::stage::{Act, CLUSTER_BARRIER, Stage};
use crate::ir::{Barrier, Operator};
use crate::isa::WARP_SIZE;
use crate::isa::ptx::Company;

impl Stage<'_> {
    /// The positions of a barrier's number and of its count of threads.
    fn barrier_operands(&self, step: usize) -> (usize, Option<usize>) {
        let operation = self.script.operation(step);
        let Operator::Barrier(kind) = operation.operator else {
            let position = |name| self.script.position(step, name);
            return (position("barrier").unwrap_or(0), position("threads"));
        };
        // A reduction has its result first and its predicate last.
        let first = usize::from(!matches!(kind, Barrier::Wait | Barrier::Arrive));
        let has_count = self.script.function.operands(operation).len() == 2 + 2 * first;
        (first, has_count.then_some(first + 1))
    }

    pub fn arrive_at_barrier(&mut self, act: Act, waits: bool) {
        let (number, count) = self.barrier_operands(act.step);
        let (number, count) = (self.operand(act, number), count.map(|it| self.operand(act, it)));
        if [Some(&number), count.as_ref()].iter().flatten().any(|it| it.taint.lost & act.lanes != 0)
        {
            return self.warps[act.warp].is_stopped = true;
        }
        let is_exact =
            number.is_exact(act.lanes) && count.as_ref().is_none_or(|it| it.is_exact(act.lanes));
        self.has_strayed |= !is_exact;
        let (number, count) = (
            number.first(act.lanes) as usize % CLUSTER_BARRIER,
            count.map(|it| it.first(act.lanes)),
        );
        let threads = self.warps.len() as u32 * WARP_SIZE;
        let mut count = count.filter(|&it| it != 0 && self.script.is_whole);
        if let Some(stated) =
            count.take_if(|&mut it| it > threads && is_exact && self.script.is_sized())
        {
            self.report(Finding::new(
                act.step,
                None,
                Fault::BarrierCount { count: stated, threads },
            ));
        }
        if count.is_some_and(|it| it < threads) {
            *self.partial_barriers.entry((act.step, number)).or_default() |= 1 << act.warp;
        }
        let warp = &mut self.warps[act.warp];
        if waits {
            warp.barrier = Some((number, act.step));
            warp.last_barrier = Some((act.step, array::from_fn(|queue| warp.work[queue].count())));
            warp.last_store = None;
            warp.strands.iter_mut().for_each(|strand| strand.last_store = None);
        }
        self.barriers[number].count = count;
        self.count_arrival(act, number);
    }

    fn count_arrival(&mut self, act: Act, number: usize) {
        let barrier = &mut self.barriers[number];
        barrier.arrivals.push((act.warp, act.step));
        self.warps[act.warp].release(&mut barrier.clock);
        self.open_if_full(number, false);
    }

    /// With `counts_exits`, warps that have exited count as arrived at a barrier with a count too.
    pub fn open_if_full(&mut self, number: usize, counts_exits: bool) -> bool {
        let barrier = &self.barriers[number];
        let has_arrived = |warp: usize| barrier.arrivals.iter().any(|it| it.0 == warp);
        let gone =
            self.warps.iter().filter(|it| it.has_exited() && !has_arrived(it.number)).count();
        let is_full = match barrier.count {
            Some(count) => {
                (barrier.arrivals.len() + if counts_exits { gone } else { 0 }) as u32 * WARP_SIZE
                    >= count
            }
            None => barrier.arrivals.len() + gone >= self.warps.len(),
        };
        let opens = is_full && !barrier.arrivals.is_empty();
        if opens {
            self.check_attendance(number);
            self.open(number);
        }
        opens
    }

    pub fn open(&mut self, number: usize) {
        let barrier = &mut self.barriers[number];
        barrier.rounds += 1;
        barrier.arrivals.clear();
        // The cluster's waits may come later, so its clock is kept.
        let clock = if number == CLUSTER_BARRIER {
            barrier.clock.clone()
        } else {
            std::mem::take(&mut barrier.clock)
        };
        for warp in &mut self.warps {
            if warp.barrier.take_if(|it| it.0 == number).is_some() {
                warp.acquire(&clock);
            }
        }
        self.changes += 1;
    }

    /// Finds warps that have gone round an aligned barrier of the whole block, and on with the others' code.
    fn check_attendance(&mut self, number: usize) {
        let (script, barrier) = (self.script, &self.barriers[number]);
        let is_known = self.follows_warps && !self.is_uneven();
        let steps = || barrier.arrivals.iter().map(|it| it.1);
        let Some(step) = steps().min_by_key(|&it| script.cues[it].rank) else { return };
        if !is_known || barrier.count.is_some() || script.cues[step].company != Some(Company::Warp)
        {
            return;
        }
        let later = |warp: usize| {
            let own = barrier.arrivals.iter().find(|it| it.0 == warp).map(|it| it.1);
            own.or(self.warps[warp].last_store).filter(|&it| script.always_follows(it, step))
        };
        let absent = (0..self.warps.len())
            .filter(|&it| later(it).is_some())
            .fold(0, |all, it| all | 1 << it);
        let present =
            barrier.arrivals.iter().filter(|it| it.1 == step).fold(0, |all, it| all | 1 << it.0);
        if absent != 0 {
            let other = later(u32::trailing_zeros(absent) as usize);
            self.report(Finding::new(step, other, Fault::AbsentWarps { present, absent }));
            self.lose_track();
        }
    }

    pub fn arrive_at_cluster(&mut self, act: Act) {
        let round = self.barriers[CLUSTER_BARRIER].rounds;
        match self.warps[act.warp].cluster_arrival.replace((act.step, round)) {
            Some((other, _)) => self.report_cluster_order(act, Some(other), true),
            None => self.count_arrival(act, CLUSTER_BARRIER),
        }
    }

    pub fn wait_at_cluster(&mut self, act: Act) {
        let (barrier, warp) = (&self.barriers[CLUSTER_BARRIER], &mut self.warps[act.warp]);
        match warp.cluster_arrival.take() {
            Some((_, round)) if round < barrier.rounds => warp.acquire(&barrier.clock),
            Some(_) => warp.barrier = Some((CLUSTER_BARRIER, act.step)),
            None if self.script.is_whole => self.report_cluster_order(act, None, false),
            None => {}
        }
    }

    fn report_cluster_order(&mut self, act: Act, other: Option<usize>, is_arrival: bool) {
        let warp = &self.warps[act.warp];
        if self.follows_phases && !act.is_guessed() && act.lanes == warp.live {
            self.report(Finding::new(act.step, other, Fault::ClusterOrder { is_arrival }));
        }
        self.lose_track();
    }
}
