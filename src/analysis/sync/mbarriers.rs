//! The phases of mbarriers: their arrivals, their bytes, and the tests that wait for them.
//!
//! A phase is completed as late as it can be, so that all the bytes that belong to it are counted.

use super::clock::{Agent, Moment};
use super::compute::narrow;
use super::fault::{Fault, Finding};
use super::shadow::Route;
use super::stage::{Act, Mbarrier, Stage};
use super::values::{Held, Taint};
use crate::analysis::lanes::lanes_in;
use crate::isa::ptx::{Duty, Queue};

/// Every clock has a place for each mbarrier, so their number is bounded.
const MOST_MBARRIERS: usize = 512;

impl Stage<'_> {
    /// The mbarriers that an operation names, each with its lanes. Those of other blocks are left out.
    fn mbarriers_of(&mut self, act: Act) -> Vec<(usize, Act)> {
        let Some(position) = self.script.position(act.step, "mbarrier") else { return Vec::new() };
        let (address, mut lanes) =
            self.shared_address(act, position, self.space_of(act.step, position));
        let is_remote = self.script.is_clustered && address.taint.lost & act.lanes == 0;
        if (lanes != act.lanes && !is_remote) || self.mbarriers.len() > MOST_MBARRIERS {
            self.lose_track();
            return Vec::new();
        }
        // A multicast reaches this block only if its mask says so.
        if let Some(receivers) = self.named(act, "blocks") {
            lanes &= receivers.lanes_where(|it| it & 1 == 1) | receivers.taint.inexact();
        }
        let mut found = Vec::new();
        while lanes != 0 {
            let at = address.first(lanes);
            let own = Act { lanes: lanes & address.lanes_where(|it| it == at), ..act };
            lanes &= !own.lanes;
            let is_init = self.script.cues[act.step].duty == Some(Duty::Initialise);
            let number = *self.mbarrier_at.entry(at).or_insert(self.mbarriers.len());
            if number == self.mbarriers.len() {
                self.mbarriers.push(Mbarrier { address: at, ..Mbarrier::default() });
                // Machine code for Ampere sets one up with a plain store, and the system sets up its own.
                let is_stored =
                    self.shared.cell(at / 4).write.bytes != 0 || self.script.is_reserved(at);
                if !is_init
                    && address.is_exact(own.lanes)
                    && self.script.is_whole
                    && self.follows_phases
                    && !is_stored
                {
                    self.report(Finding::new(
                        act.step,
                        None,
                        Fault::Uninitialised { place: self.place(at) },
                    ));
                }
            }
            if !is_init {
                self.check_initialised(own, number);
            }
            found.push((number, own));
        }
        found
    }

    fn check_initialised(&mut self, act: Act, number: usize) {
        let Mbarrier { init, invalidation, address, .. } = self.mbarriers[number];
        if let Some((other, moment)) = invalidation
            && self.follows_phases
            && self.warps[act.warp].clock.has_seen(moment)
        {
            let fault = Fault::Invalidated { place: self.place(address) };
            self.report(Finding::new(act.step, other, fault));
            return self.abandon(number);
        }
        match init {
            Some((other, moment))
                if self.follows_warps && !self.warps[act.warp].clock.has_seen(moment) =>
            {
                self.report(Finding::new(
                    act.step,
                    other,
                    Fault::EarlyUse { place: self.place(address) },
                ));
            }
            None if self.script.is_whole => self.lose_track(),
            _ => {}
        }
    }

    pub fn initialise(&mut self, act: Act) {
        let count = self.operand(act, 1);
        for (number, act) in self.mbarriers_of(act) {
            let (now, place) =
                (self.warps[act.warp].now(), self.place(self.mbarriers[number].address));
            let is_used = |it: &&mut Finding| it.fault == Fault::Uninitialised { place };
            self.findings.iter_mut().filter(is_used).for_each(|it| it.other = Some(act.step));
            let old = &self.mbarriers[number];
            // Its phases go on counting, since clocks have seen the earlier ones.
            let phase = old.phase.next_multiple_of(2);
            let is_repeated =
                old.init.is_some_and(|(_, moment)| !self.warps[act.warp].clock.has_seen(moment));
            let is_followed =
                count.taint.lost & act.lanes == 0 && self.script.is_whole && !is_repeated;
            self.mbarriers[number] = Mbarrier {
                address: old.address,
                init: is_followed.then_some((act.step, now)),
                count: count.first(act.lanes),
                pending: count.first(act.lanes),
                phase,
                is_guessed: !count.is_exact(act.lanes),
                ..Mbarrier::default()
            };
        }
    }

    /// Machine code only drops the mbarrier from a cache, which does no harm.
    pub fn invalidate(&mut self, act: Act) {
        let (address, lanes) = self.shared_address(act, 0, self.space_of(act.step, 0));
        if self.script.is_machine_code() || act.is_guessed() || !address.is_exact(lanes) {
            return;
        }
        for number in lanes_in(lanes).filter_map(|lane| self.mbarrier_at.get(&address.lane(lane))) {
            self.mbarriers[*number].invalidation = Some((act.step, self.warps[act.warp].now()));
        }
    }

    fn phase_end(&self, number: usize) -> Moment {
        Agent::mbarrier(self.warps.len(), number).at(self.mbarriers[number].phase + 1)
    }

    /// Completes the phase if it has all that it awaits. With `trusts_sizes`, unknown sizes add up.
    pub fn settle(&mut self, number: usize, trusts_sizes: bool) -> bool {
        let own = &self.mbarriers[number];
        let has_bytes =
            if own.has_unsized { trusts_sizes } else { own.expected_bytes == own.delivered_bytes };
        let is_complete = own.pending == 0 && has_bytes && own.init.is_some();
        if is_complete {
            self.complete_phase(number);
        }
        is_complete
    }

    pub fn complete_phase(&mut self, number: usize) {
        self.check_share(number);
        let end = self.phase_end(number);
        let own = &mut self.mbarriers[number];
        own.arriving.see(end);
        own.completed.clone_from(&own.arriving);
        own.arrivals = [Vec::new(), std::mem::take(&mut own.arrivals[0])];
        (own.phase, own.pending) = (own.phase + 1, own.count);
        (own.expected_bytes, own.delivered_bytes, own.has_unsized) = (0, 0, false);
        if let Some([open, last]) = self.notes.signals.get_mut(&number) {
            *last = std::mem::take(open);
        }
        self.changes += 1;
    }

    /// From here on, every test of the mbarrier succeeds.
    pub fn abandon(&mut self, number: usize) {
        self.mbarriers[number].init = None;
        self.changes += 1;
        self.lose_track();
    }

    fn note_signal(&mut self, number: usize, step: usize) {
        if self.notes.covered.is_some() {
            self.notes.signals.entry(number).or_default()[0].insert(step);
        }
        self.changes += 1;
    }

    /// The sum of an operand over an act's lanes.
    fn total(&mut self, number: usize, act: Act, value: &Held) -> u32 {
        self.mbarriers[number].is_guessed |= !value.is_exact(act.lanes) || act.is_guessed();
        lanes_in(act.lanes).map(|lane| value.lane(lane)).fold(0, u32::saturating_add)
    }

    /// `after` is the work whose end the arrival waits for.
    pub fn arrive(&mut self, act: Act, drops: bool, after: Option<Queue>) {
        if after.is_none() {
            self.check_signal(act);
        }
        // Without `.noinc`, the arrival for copies first raises the count that it then lowers.
        let is_counted = after != Some(Queue::Copy) || self.script.traits(act.step).keeps_count;
        let count = self.named(act, "count").unwrap_or(Held::exact(is_counted.into()));
        let bytes = self.named(act, "bytes");
        if self.script.is_clustered {
            self.warps[act.warp].signal(&mut self.peers.clock, after);
        }
        for (number, act) in self.mbarriers_of(act) {
            if is_counted {
                self.check_lateness(act.warp, number);
                self.settle(number, true);
            }
            bytes.iter().for_each(|bytes| self.add_bytes(number, act, bytes, true));
            let (count, warp) = (self.total(number, act, &count), &mut self.warps[act.warp]);
            let own = &mut self.mbarriers[number];
            // A phase must be seen to end before the next gets an arrival.
            let unseen =
                own.arrivals[1].iter().find(|it| !warp.clock.has_seen(it.1)).map(|it| it.0);
            let is_surplus =
                count > own.pending || (unseen.is_some() && self.follows_warps && count > 0);
            if own.arrivals[0].last().is_none_or(|it| it.1.agent != warp.now().agent) {
                own.arrivals[0].push((act.step, warp.now()));
            }
            warp.signal(&mut own.arriving, after);
            own.pending = own.pending.saturating_sub(count);
            own.count = own.count.saturating_sub(if drops { count } else { 0 });
            let Mbarrier { init, address, count, phase, is_guessed, .. } = *own;
            if let Some((other, _)) = init.filter(|_| is_surplus) {
                if self.follows_warps
                    && !is_guessed
                    && !self.script.is_clustered
                    && !self.is_uneven()
                {
                    self.report(Finding::new(
                        act.step,
                        other,
                        Fault::TooManyArrivals { place: self.place(address), count },
                    ));
                }
                self.surplus_arrivals.push(act.step);
                self.check_share(number);
                self.abandon(number);
            }
            self.note_signal(number, act.step);
            if after.is_none() {
                // Machine code keeps the phase's parity in the token's top bit.
                self.output(act, [[Held::exact(phase), Held::exact(phase << 31)]]);
            }
        }
    }

    fn add_bytes(&mut self, number: usize, act: Act, bytes: &Held, are_expected: bool) {
        let (total, own) = (self.total(number, act, bytes), &mut self.mbarriers[number]);
        own.has_unsized |= !bytes.is_exact(act.lanes);
        let sum = if are_expected { &mut own.expected_bytes } else { &mut own.delivered_bytes };
        *sum = sum.saturating_add(total);
        if are_expected {
            own.expecter = Some(act.step);
        }
    }

    pub fn count_bytes(&mut self, act: Act, are_expected: bool) {
        let bytes = self.operand(act, 1);
        for (number, act) in self.mbarriers_of(act) {
            if are_expected {
                self.settle(number, true);
            }
            self.add_bytes(number, act, &bytes, are_expected);
            self.warps[act.warp].release(&mut self.mbarriers[number].arriving);
            self.note_signal(number, act.step);
        }
    }

    /// A copy that reports its bytes to an mbarrier.
    pub fn deliver(&mut self, act: Act) {
        let bytes = self.named(act, "size").unwrap_or(Held::LOST);
        for (number, act) in self.mbarriers_of(act) {
            let was_guessed = self.mbarriers[number].is_guessed;
            self.add_bytes(number, act, &bytes, false);
            self.mbarriers[number].is_guessed = was_guessed || act.is_guessed();
            let is_copy = self.script.traits(act.step).is_bulk;
            let touch =
                is_copy.then(|| self.new_touch(act, Route::Delivered, self.phase_end(number)));
            self.access_operands(act, touch);
            self.warps[act.warp].release(&mut self.mbarriers[number].arriving);
            self.note_signal(number, act.step);
        }
    }

    /// The result is the mbarrier that a poll must wait for. A first failure is only a look, and returns.
    pub fn test(&mut self, act: Act) -> Option<usize> {
        let by_parity = self.script.traits(act.step).tests_parity;
        let awaited =
            self.named(act, if by_parity { "parity" } else { "state" }).unwrap_or(Held::LOST);
        let (mut failed, mut open) = (0, None);
        for (number, act) in self.mbarriers_of(act) {
            if awaited.taint.lost & act.lanes != 0 {
                self.abandon(number);
            }
            self.settle(number, false);
            let own = &self.mbarriers[number];
            if own.init.is_none() {
                self.complete_phase(number);
            } else if (awaited.first(act.lanes) ^ own.phase) & 1 == 0 {
                (failed, open) = (failed | act.lanes, Some(number));
                continue;
            }
            self.warps[act.warp].acquire(&self.mbarriers[number].completed);
            if let Some(covered) = &mut self.notes.covered {
                let signals = self.notes.signals.get(&number).into_iter().flat_map(|it| &it[1]);
                covered.entry(act.step).or_default()[0].extend(signals);
            }
        }
        let tests = &mut self.warps[act.warp].failed_tests;
        match open {
            Some(_) if tests.contains(&act.step) => return open,
            Some(_) => tests.push(act.step),
            None => tests.clear(),
        }
        self.output(act, [narrow(Held::each(Taint::NONE, |lane| !failed >> lane & 1))]);
        None
    }
}
