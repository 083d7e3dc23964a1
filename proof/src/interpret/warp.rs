//! Runs a warp in lockstep: the lanes that are at one instruction run it together.
//!
//! Of diverged lanes, those deepest in calls and then earliest in the text go first, so they tend to meet again.

use std::cmp::Reverse;

use anyhow::{Context, Result, ensure};

use super::matrix;
use super::program::{Action, CONVERGENCE, Inputs, Instruction, Program, WARP_SIZE};
use super::thread::{Reconvergence, Spaces, State, Thread};

pub(super) fn lanes_of(mask: u32) -> impl Iterator<Item = usize> {
    (0..WARP_SIZE).filter(move |lane| mask >> lane & 1 == 1)
}

pub(super) struct Warp<'a, 'p> {
    pub program: &'p Program,
    pub threads: &'a mut [Thread<'p>],
    pub spaces: &'a mut Spaces,
}

impl<'p> Warp<'_, 'p> {
    /// Runs one instruction, or returns false if no lane can. `clock` differs on each call.
    pub(super) fn step(&mut self, clock: u64) -> Result<bool> {
        self.reconverge();
        self.finish_warp_operations(0)?;
        self.reconverge();
        if self.lanes_where(|it| it.state == State::Ready) == 0 {
            self.finish_warp_operations(self.lanes_where(|it| self.is_held_elsewhere(it)))?;
        }
        let ready = self.threads.iter().filter(|thread| thread.state == State::Ready);
        let Some((_, next)) = ready.map(|it| (Reverse(it.call_depth()), it.next)).min() else {
            return Ok(false);
        };
        let group = self.lanes_where(|it| it.state == State::Ready && it.next == next);
        let instruction = &self.program.instructions[next];
        self.run(instruction, group, clock)
            .with_context(|| format!("in `{}`", instruction.text))?;
        Ok(true)
    }

    fn lanes_where(&self, test: impl Fn(&Thread) -> bool) -> u32 {
        self.threads.iter().rev().fold(0, |mask, thread| mask << 1 | u32::from(test(thread)))
    }

    fn run(&mut self, instruction: &'p Instruction, group: u32, clock: u64) -> Result<()> {
        let mut active = 0;
        for lane in lanes_of(group) {
            let thread = &mut self.threads[lane];
            if let Some(guard) = &instruction.guard
                && thread.read(guard, self.spaces)? == 0
            {
                thread.next += 1;
                continue;
            }
            active |= 1 << lane;
            let outcome = thread.run(&instruction.action, self.program, self.spaces);
            outcome.with_context(|| format!("thread {}", thread.position.thread))?;
        }
        if let Some(watcher) = &mut self.spaces.watcher {
            watcher.end_instruction(instruction.offset);
        }
        match &instruction.action {
            Action::ActiveMask(destination) => {
                for lane in lanes_of(active) {
                    self.threads[lane].write(destination, active.into());
                }
            }
            Action::Reconverge(label) => {
                for lane in lanes_of(active) {
                    let thread = &mut self.threads[lane];
                    let call_depth = thread.call_depth();
                    let point = Reconvergence { label: *label, token: clock, call_depth };
                    thread.reconvergences.push(point);
                }
            }
            Action::Break(barrier) => {
                for thread in self.threads.iter_mut() {
                    let members = thread.read(barrier, self.spaces)?;
                    thread.write(barrier, members & !u64::from(active));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Holds each lane that is at the label of an `ssy` until no other lane is on its way there.
    fn reconverge(&mut self) {
        loop {
            for thread in self.threads.iter_mut().filter(|it| it.state == State::Ready) {
                let points = &mut thread.reconvergences;
                if let Some(index) = points.iter().rposition(|it| it.label == thread.next) {
                    thread.state = State::Reconverging(points[index].token);
                    points.truncate(index);
                }
            }
            let is_awaited = |token| {
                let live = self.threads.iter().filter(|it| it.state != State::Exited);
                live.flat_map(|it| &it.reconvergences).any(|it| it.token == token)
            };
            let is_complete =
                |state: &State| matches!(*state, State::Reconverging(token) if !is_awaited(token));
            let Some(complete) = self.threads.iter().map(|it| it.state).find(is_complete) else {
                return;
            };
            for thread in self.threads.iter_mut().filter(|it| it.state == complete) {
                thread.state = State::Ready;
            }
        }
    }

    /// Whether the thread waits for something other than a convergence barrier.
    fn is_held_elsewhere(&self, thread: &Thread) -> bool {
        match (thread.state, self.program.instructions.get(thread.next).map(|it| &it.action)) {
            (State::AtWarpOperation, Some(Action::Warp { name, .. })) => name != CONVERGENCE,
            (state, _) => state == State::AtBarrier,
        }
    }

    /// Completes the operations whose members have all arrived or exited. Convergence barriers do without the
    /// `excused` lanes too.
    fn finish_warp_operations(&mut self, excused: u32) -> Result<()> {
        let mut waiting = self.lanes_where(|it| it.state == State::AtWarpOperation);
        if waiting == 0 {
            return Ok(());
        }
        let is_at_matrix = |it: &Thread| {
            it.state == State::AtWarpOperation
                && matches!(self.program.instructions[it.next].action, Action::Matrix(_))
        };
        let (next, at_matrix) = (self.threads[0].next, self.lanes_where(is_at_matrix));
        if self.lanes_where(|it| it.next == next) & at_matrix == u32::MAX
            && let Action::Matrix(operation) = &self.program.instructions[next].action
        {
            return matrix::run(operation, self.threads, self.spaces);
        }
        waiting &= !at_matrix;
        let mut awaited = [("", 0); WARP_SIZE];
        for lane in lanes_of(waiting) {
            let thread = &mut self.threads[lane];
            let instruction = &self.program.instructions[thread.next];
            let Action::Warp { name, members, exchange, .. } = &instruction.action else {
                continue;
            };
            let members = thread.read(members, self.spaces)? as u32;
            let is_member = members >> lane & 1 == 1;
            ensure!(
                is_member || exchange.is_none(),
                "lane {lane} is no member of `{}`",
                instruction.text
            );
            // A lane that has left a convergence barrier with `break` waits for nobody.
            awaited[lane] = (name, if is_member { members } else { 1 << lane });
        }
        let live = self.lanes_where(|it| it.state != State::Exited);
        while let Some(first) = lanes_of(waiting).next() {
            let alike = lanes_of(waiting).filter(|&lane| awaited[lane] == awaited[first]);
            let arrived = alike.fold(0, |mask, lane| mask | 1 << lane);
            let (name, members) = awaited[first];
            if members & live & !(if name == CONVERGENCE { excused } else { 0 }) == arrived {
                self.exchange(arrived)?;
            }
            waiting &= !arrived;
        }
        Ok(())
    }

    fn exchange(&mut self, members: u32) -> Result<()> {
        let program = self.program;
        let mut inputs = [Inputs::default(); WARP_SIZE];
        for lane in lanes_of(members) {
            let thread = &mut self.threads[lane];
            if let Action::Warp { operands, .. } = &program.instructions[thread.next].action {
                inputs[lane] = thread.inputs(operands, self.spaces)?;
            }
        }
        for lane in lanes_of(members) {
            let thread = &mut self.threads[lane];
            if let Action::Warp { operands, exchange: Some(exchange), .. } =
                &program.instructions[thread.next].action
            {
                thread.set_outputs(operands, exchange(lane, members, &inputs));
            }
            thread.resume();
        }
        Ok(())
    }
}
