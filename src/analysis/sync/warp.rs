//! One warp's state in a rehearsal.

use std::cell::Cell;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::clock::{Agent, Clock, Moment};
use super::fault::Finding;
use super::script::Script;
use super::values::{Held, Sources, Taint};
use crate::ir::flow::RegisterId;
use crate::isa::WARP_SIZE;
use crate::isa::ptx::Queue;

/// Some lanes of a warp that are at the same step.
#[derive(Clone, Default)]
pub(super) struct Strand {
    pub step: usize,
    pub lanes: u32,
    /// The steps that its calls return to.
    pub returns: Vec<usize>,
    pub pause: Option<Pause>,
    /// Its last store since a barrier.
    pub last_store: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pause {
    /// It needs these lanes for its step.
    ForLanes(u32),
    /// It polls the mbarrier with this number, and tries again once the stage's `changes` differ.
    ForPhase { mbarrier: usize, changes: u32 },
    /// It waits for a `wgmma` with this number, which cannot end before all of its group have started it.
    ForGroup(u32),
    /// The lanes that it needed stand at an instruction that matches its own.
    Matched,
}

/// What has picked some of a warp's lanes, the least doubtful first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Chooser {
    /// A test of each thread's place in the grid, which they all pass, as in most blocks of a launch.
    GridEnd,
    Parameter,
    /// Each thread's own data.
    Data,
}

/// Lanes that a guess has sent one way, which another guess would not.
pub(super) struct Doubt {
    /// The step at which the ways meet again.
    pub until: Option<usize>,
    pub lanes: u32,
    pub chooser: Chooser,
}

/// A branch that guesses have decided, and whose ways have not met again.
pub(super) struct Condition {
    pub until: Option<usize>,
    pub sources: Sources,
}

/// The work of one queue. Its pieces are counted from 1.
#[derive(Default)]
pub(super) struct Work {
    /// The step of each piece.
    pub started: Vec<usize>,
    /// The last piece of each group that is pending.
    pub groups: VecDeque<u32>,
    pub committed: u32,
    pub ended: u32,
    /// The last wait's step, with the number of pieces then and the groups that it left pending.
    pub last_wait: Option<(usize, u32, Vec<u32>)>,
}

/// A register that work in flight owns.
#[derive(Clone, Copy)]
pub(super) struct Busy {
    pub queue: Queue,
    pub piece: u32,
    pub is_result: bool,
}

/// Lanes of a register that hold what a shuffle read from a lane that took no part.
#[derive(Clone, Copy)]
pub(super) struct Undefined {
    pub lanes: u32,
    pub shuffle: usize,
    pub lane: u32,
    pub source: u32,
    pub is_in_mask: bool,
}

#[derive(Default)]
pub(super) struct Warp {
    pub number: usize,
    pub strands: Vec<Strand>,
    /// The lanes that have not exited.
    pub live: u32,
    pub values: Vec<Option<[Held; 2]>>,
    /// The components of `%tid`, and then `%laneid`.
    pub indexes: Vec<Held>,
    pub clock: Clock,
    pub steps_run: u32,
    /// It was given up, and so may have done anything since.
    pub is_stopped: bool,
    /// Nothing else can run, so a strand may overtake one that polls.
    pub is_hurried: bool,
    pub has_guessed: Cell<bool>,
    pub is_split_by_guess: bool,
    pub doubts: Vec<Doubt>,
    pub conditions: Vec<Condition>,
    /// The barrier that it waits at, and the step.
    pub barrier: Option<(usize, usize)>,
    /// Its last barrier's step, and the pieces of each queue then.
    pub last_barrier: Option<(usize, [u32; Queue::COUNT])>,
    /// Its arrival at the cluster's barrier, with the number of that round.
    pub cluster_arrival: Option<(usize, u32)>,
    /// Counts its barriers and successful waits.
    pub acquires: u32,
    /// The tests that have failed since it last did anything else.
    pub failed_tests: SmallVec<[usize; 2]>,
    pub last_store: Option<usize>,
    pub work: [Work; Queue::COUNT],
    pub busy: Vec<Option<Busy>>,
    /// For each register, the last ordinary access: its step, and the number of fences before it.
    pub accessed: Vec<Option<(usize, u32)>>,
    pub product_fences: u32,
    /// The faults of loads from tensor memory, by piece. Each counts once its load's result is used.
    pub spoilt_loads: FxHashMap<u32, Finding>,
    pub undefined: FxHashMap<RegisterId, Undefined>,
    /// Its count of registers, and the step that set it.
    pub registers: Option<(u32, Option<usize>)>,
}

impl Work {
    pub fn count(&self) -> u32 {
        self.started.len() as u32
    }

    pub fn step_of(&self, piece: u32) -> usize {
        self.started[piece as usize - 1]
    }
}

impl Warp {
    pub fn new(script: &Script, number: usize) -> Warp {
        let (shape, live) = (script.shape, script.lanes_of(number));
        let index = |part: &dyn Fn(u32) -> u32| {
            Held::each(Taint::VARIES, |lane| part(number as u32 * WARP_SIZE + lane as u32))
        };
        let mut warp = Warp {
            number,
            strands: vec![Strand { lanes: live, ..Strand::default() }],
            live,
            values: vec![None; script.slot_count],
            indexes: vec![
                index(&|thread| shape.thread_index(thread)[0]),
                index(&|thread| shape.thread_index(thread)[1]),
                index(&|thread| shape.thread_index(thread)[2]),
                index(&|thread| thread % WARP_SIZE),
            ],
            registers: script.registers.map(|count| (count, None)),
            ..Warp::default()
        };
        warp.tick();
        warp
    }

    pub fn now(&self) -> Moment {
        let agent = Agent::warp(self.number);
        agent.at(self.clock.time_of(agent))
    }

    /// What it does from here on is later than all that it has told others.
    pub fn tick(&mut self) {
        let Moment { agent, time } = self.now();
        self.clock.see(agent.at(time + 1));
    }

    pub fn release(&mut self, into: &mut Clock) {
        into.join(&self.clock);
        self.tick();
    }

    /// A release that takes effect once the work that `after` has started is over.
    pub fn signal(&mut self, into: &mut Clock, after: Option<Queue>) {
        self.release(into);
        if let Some(queue) = after {
            into.see(Agent::queue(self.number, queue).at(self.work[queue as usize].count()));
        }
    }

    pub fn acquire(&mut self, from: &Clock) {
        self.clock.join(from);
        self.acquires += 1;
    }

    /// Notes that a queue's work has ended, up to a piece.
    pub fn end_work(&mut self, queue: Queue, piece: u32) {
        let work = &mut self.work[queue as usize];
        work.ended = work.ended.max(piece);
        self.clock.see(Agent::queue(self.number, queue).at(piece));
    }

    /// The most doubtful of the guesses that have brought some lanes here.
    pub fn chooser_of(&self, lanes: u32) -> Option<Chooser> {
        self.doubts.iter().filter(|it| it.lanes & lanes != 0).map(|it| it.chooser).max()
    }

    pub fn has_exited(&self) -> bool {
        self.live == 0
    }
}
