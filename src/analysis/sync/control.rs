//! Runs one step of one strand.

use super::stage::{Act, Stage};
use super::values::{Held, Taint};
use super::warp::{Pause, Strand};
use crate::analysis::lanes::lanes_in;
use crate::ir::{Fidelity, Operator, SymbolId, Test, Transfer, Value};
use crate::isa::ptx::{Duty, Queue};
use crate::isa::{Space, driver};

const DEEPEST_CALL: usize = 16;

impl Stage<'_> {
    /// Runs a strand's step. The strand is out of its warp meanwhile, and what remains of it is put back.
    pub fn run_step(&mut self, warp: usize, mut strand: Strand) {
        let (script, step) = (self.script, strand.step);
        let Some(&cue) = script.cues.get(step) else { return self.exit(warp, strand) };
        let (operation, own) = (script.operation(step), &mut self.warps[warp]);
        own.steps_run += 1;
        own.doubts.retain_mut(|doubt| {
            doubt.lanes &= if doubt.until == Some(step) { !strand.lanes } else { u32::MAX };
            doubt.lanes != 0
        });
        own.conditions.retain(|it| it.until != Some(step));
        let chooser = own.chooser_of(strand.lanes);
        let mut act = Act { warp, step, lanes: strand.lanes, chooser, guard_sources: 0 };
        self.wait_by_scoreboard(act);
        let mut guard = Taint::NONE;
        if operation.guard.is_some() {
            let holds = self.template(step).guard.map_or(Held::LOST, |it| self.evaluate(act, it));
            guard = holds.taint.within(strand.lanes);
            act.lanes &= holds.lanes_where(|it| it != 0);
            let chooser = self.chooser_by(act, guard);
            act.chooser = act.chooser.max(chooser);
            act.guard_sources = guard.sources;
            let decides = cue.duty.is_some()
                || cue.company.is_some()
                || operation.operator.transfer().is_some();
            if decides && !self.decide(act, strand.lanes, guard, chooser) {
                return self.stop(warp, strand);
            }
            if decides && guard.sources != 0 {
                *self.deciders.entry(step).or_default() |= guard.sources;
            }
            if operation.operator.transfer().is_some() && guard.sources != 0 {
                self.open_condition(act, guard.sources);
            }
            if guard.inexact() != 0 && (cue.may_access_shared || !self.warps[warp].busy.is_empty())
            {
                self.warps[warp].has_guessed.set(true);
            }
            if act.lanes != strand.lanes && (decides || act.lanes == 0) {
                let rest = Strand {
                    step: step + 1,
                    lanes: strand.lanes & !act.lanes,
                    pause: None,
                    ..strand.clone()
                };
                self.warps[warp].strands.push(rest);
                strand.lanes = act.lanes;
            }
            if act.lanes == 0 {
                if cue.is_needed && guard.inexact() != 0 {
                    self.compute(act, guard);
                }
                return;
            }
        }
        let is_matched = matches!(strand.pause.take(), Some(Pause::Matched | Pause::ForGroup(_)));
        let missing =
            cue.company.filter(|_| !is_matched).map_or(0, |it| self.missing_lanes(act, it));
        strand.pause = match missing {
            0 => self.perform(act, guard, is_matched),
            _ => Some(Pause::ForLanes(missing)),
        };
        if strand.pause.is_some() {
            return self.warps[warp].strands.push(strand);
        }
        self.is_repeated[step] |= self.visitors[step] >> warp & 1 == 1;
        self.visitors[step] |= 1 << warp;
        self.is_partial[step] |= act.is_guessed() || act.lanes != script.lanes_of(warp);
        match operation.operator {
            Operator::Store(access) | Operator::Atomic(_, access) | Operator::Reduce(_, access)
                if !matches!(access.space(), Space::Local | Space::Param) =>
            {
                strand.last_store = Some(step)
            }
            _ if matches!(cue.duty, Some(Duty::Barrier { .. })) => strand.last_store = None,
            _ => {}
        }
        self.go_on(act, strand);
    }

    /// Does what an operation does, apart from its transfer of control. The result is why it cannot yet.
    fn perform(&mut self, act: Act, guard: Taint, is_matched: bool) -> Option<Pause> {
        let (cue, operation) = (self.script.cues[act.step], self.script.operation(act.step));
        let own = &self.warps[act.warp];
        let has_owners = self.has_products || !own.busy.is_empty();
        match operation.operator {
            Operator::Shuffle(shuffle, members) => {
                self.check_shuffle(act, shuffle, members, is_matched)
            }
            _ if !own.undefined.is_empty() => self.follow_undefined(act),
            _ => {}
        }
        if has_owners && cue.duty != Some(Duty::Start(Queue::Product)) {
            self.access_registers(act);
        }
        let Some(duty) = cue.duty else {
            if cue.may_access_shared || operation.operator.access().is_some() {
                self.access_plainly(act);
            }
            if self.script.traits(act.step).is_call {
                self.call_unknown(act);
            }
            return cue.is_needed.then(|| self.compute(act, guard)).and(None);
        };
        if duty == Duty::Test {
            return self
                .test(act)
                .map(|mbarrier| Pause::ForPhase { mbarrier, changes: self.changes });
        }
        let products = self.warps[act.warp].work[Queue::Product as usize].committed;
        if duty == Duty::Wait(Queue::Product)
            && !is_matched
            && !self.has_group_started(act.warp, products)
        {
            return Some(Pause::ForGroup(products));
        }
        self.warps[act.warp].failed_tests.clear();
        self.do_duty(act, duty);
        if cue.is_needed && !matches!(duty, Duty::Arrive { .. }) {
            self.compute(act, guard);
        }
        None
    }

    fn do_duty(&mut self, act: Act, duty: Duty) {
        let warp = &mut self.warps[act.warp];
        match duty {
            Duty::Start(queue) => self.start(act, queue),
            Duty::Commit(queue) => self.commit(act, queue),
            Duty::Wait(queue) => self.wait(act, queue),
            Duty::Drain(queue) => self.drain(act, queue),
            Duty::Deliver => self.deliver(act),
            Duty::ArriveAfter(queue) => self.arrive(act, false, Some(queue)),
            Duty::ProxyFence => {
                warp.clock.fence();
                warp.tick();
            }
            Duty::ProductFence => warp.product_fences += 1,
            Duty::Initialise => self.initialise(act),
            Duty::Arrive { drops } => self.arrive(act, drops, None),
            Duty::ExpectBytes => self.count_bytes(act, true),
            Duty::CompleteBytes => self.count_bytes(act, false),
            Duty::Barrier { waits } => self.arrive_at_barrier(act, waits),
            Duty::ClusterArrive => self.arrive_at_cluster(act),
            Duty::ClusterWait => self.wait_at_cluster(act),
            Duty::Allocate => self.allocate(act),
            Duty::Free => self.free(act),
            Duty::Relinquish => self.tensor.relinquished = Some((act.step, warp.now())),
            Duty::RaiseRegisters => self.set_register_count(act, true),
            Duty::LowerRegisters => self.set_register_count(act, false),
            Duty::Invalidate => self.invalidate(act),
            Duty::Test => {}
        }
    }

    /// A callee may wait for anything, fence anything, and meet other warps. The driver's do not.
    fn call_unknown(&mut self, act: Act) {
        let (function, operation) = (self.script.function, self.script.operation(act.step));
        let mut values = function.operands(operation).iter().flat_map(|it| it.values());
        let is_drivers = |id: SymbolId| driver::prototype(&function[id].name).is_some();
        if values.any(|it| matches!(it, Value::Symbol(id, _) if is_drivers(id))) {
            return;
        }
        for queue in
            [Queue::Copy, Queue::Bulk, Queue::Product, Queue::TensorLoad, Queue::TensorStore]
        {
            self.drain(act, queue);
        }
        let warp = &mut self.warps[act.warp];
        warp.clock.fence();
        warp.tick();
        (warp.product_fences, warp.registers) = (warp.product_fences + 1, None);
        self.tensor.is_lost = true;
        self.lose_track();
    }

    fn go_on(&mut self, act: Act, mut strand: Strand) {
        let (function, operation) = (self.script.function, self.script.operation(act.step));
        let is_untranslated = matches!(operation.operator, Operator::Opaque { .. })
            && matches!(
                function.fidelity(operation.instruction as usize),
                Fidelity::Untranslated(_)
            );
        let target = || function.labels(operation).next().map(|it| function.first_operation(it));
        let next = match (&operation.operator, operation.operator.transfer()) {
            _ if is_untranslated => None,
            (_, None) => Some(act.step + 1),
            (Operator::Branch, _) => target(),
            (&Operator::Switch(test), _) => return self.switch(act, strand, test),
            (Operator::Call, _) if strand.returns.len() < DEEPEST_CALL && target().is_some() => {
                strand.returns.push(act.step + 1);
                target()
            }
            (Operator::Call, _) => {
                self.call_unknown(act);
                self.warps[act.warp].values.fill(None);
                Some(act.step + 1)
            }
            (_, Some(Transfer::Return)) if !strand.returns.is_empty() => strand.returns.pop(),
            (Operator::Return | Operator::Exit, _) => return self.exit(act.warp, strand),
            _ => None,
        };
        match next {
            Some(step) => self.warps[act.warp].strands.push(Strand { step, ..strand }),
            None => self.stop(act.warp, strand),
        }
    }

    fn switch(&mut self, act: Act, strand: Strand, test: Test) {
        let (function, operation) = (self.script.function, self.script.operation(act.step));
        let (selector, labels) = (self.operand(act, 0), Vec::from_iter(function.labels(operation)));
        let keys = function.operands(operation).get(1).into_iter().flat_map(|it| it.values());
        let keys: Vec<_> = keys.map(Value::number32).collect();
        let taint = selector.taint.within(act.lanes);
        let is_uneven = taint.inexact() & taint.varies != 0;
        // Machine code jumps to what its table holds, so a guess for that is no way at all.
        let is_stray = self.script.is_machine_code()
            && selector.lanes_where(|it| !keys.contains(&Some(it))) & act.lanes != 0;
        if test != Test::Equal || labels.is_empty() || taint.lost != 0 || is_uneven || is_stray {
            return self.stop(act.warp, strand);
        }
        *self.warps[act.warp].has_guessed.get_mut() |= taint.inexact() != 0;
        self.open_condition(act, taint.sources);
        *self.deciders.entry(act.step).or_default() |= taint.sources;
        for lane in lanes_in(act.lanes) {
            let chosen = keys.iter().position(|&key| key == Some(selector.lane(lane)));
            let step = function
                .first_operation(labels[chosen.unwrap_or(usize::MAX).min(labels.len() - 1)]);
            self.warps[act.warp].strands.push(Strand { step, lanes: 1 << lane, ..strand.clone() });
        }
    }

    fn stop(&mut self, warp: usize, strand: Strand) {
        self.warps[warp].strands.push(strand);
        self.warps[warp].is_stopped = true;
    }

    fn exit(&mut self, warp: usize, strand: Strand) {
        // Lanes that return from a function are still there for its caller.
        if self.script.is_whole {
            self.check_departure(warp, &strand);
        }
        let own = &mut self.warps[warp];
        own.live &= !strand.lanes;
        own.last_store = strand.last_store;
        own.doubts.iter_mut().for_each(|doubt| doubt.lanes &= !strand.lanes);
        if own.has_exited() {
            (0..self.barriers.len()).for_each(|number| _ = self.open_if_full(number, false));
        }
    }
}
