//! The state of one rehearsal, which the other files change.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::{Discriminant, discriminant};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::clock::{Clock, Moment};
use super::fault::{Fault, Finding, Place};
use super::guess::{Guess, SourceBits};
use super::script::Script;
use super::shadow::{Shadow, Touch};
use super::values::Sources;
use super::warp::{Chooser, Warp};
use crate::analysis::formulas::{Template, Templates};
use crate::ir::SymbolId;
use crate::isa::WARP_SIZE;
use crate::isa::ptx::{Duty, Queue};

/// The block's sixteen barriers come first.
pub(super) const CLUSTER_BARRIER: usize = 16;

/// More findings than this, in one rehearsal, would tell nothing new.
const MOST_FINDINGS: usize = 100;

/// No rehearsal of a function starts once the others have run this many steps.
const MOST_STEPS_OF_ALL: usize = 1_000_000;

/// One run of an operation by some lanes of a warp.
#[derive(Clone, Copy)]
pub(super) struct Act {
    pub warp: usize,
    pub step: usize,
    pub lanes: u32,
    /// The guess that decides which lanes these are, if one does.
    pub chooser: Option<Chooser>,
    /// The guesses that the operation's own guard rests on.
    pub guard_sources: Sources,
}

#[derive(Default)]
pub(super) struct BlockBarrier {
    /// Each warp that has arrived, with its step.
    pub arrivals: Vec<(usize, usize)>,
    /// The threads that it waits for, unless those are all.
    pub count: Option<u32>,
    pub clock: Clock,
    pub rounds: u32,
}

#[derive(Default)]
pub(super) struct Mbarrier {
    pub address: u32,
    /// The step that initialised it, and when. It is `None` if its state is not followed.
    pub init: Option<(usize, Moment)>,
    /// The step that gave it up since, and when.
    pub invalidation: Option<(usize, Moment)>,
    pub count: u32,
    pub phase: u32,
    pub pending: u32,
    pub expected_bytes: u32,
    pub delivered_bytes: u32,
    /// Whether a copy of unknown size reports to this phase.
    pub has_unsized: bool,
    /// Whether a guess went into a count.
    pub is_guessed: bool,
    /// The step that last expected bytes.
    pub expecter: Option<usize>,
    /// The arrivals of this phase and of the one before, with their steps.
    pub arrivals: [Vec<(usize, Moment)>; 2],
    /// What this block gave the first phase that other blocks completed.
    pub share: Option<Share>,
    pub arriving: Clock,
    pub completed: Clock,
}

/// The other blocks of the cluster.
#[derive(Default)]
pub(super) struct Peers {
    /// All that they can know of this block.
    pub clock: Clock,
    /// The number of findings when they first completed a phase.
    pub findings_before: Option<usize>,
}

/// What this block gives a phase.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Share {
    pub arrivals: u32,
    pub bytes: u32,
}

#[derive(Default)]
pub(super) struct TensorMemory {
    pub shadow: Shadow,
    /// The columns and the step of each allocation that is not yet freed.
    pub held: Vec<(u32, usize)>,
    pub last_allocation: Option<(u32, usize)>,
    pub relinquished: Option<(usize, Moment)>,
    pub freed: Option<(usize, Moment)>,
    pub is_lost: bool,
}

/// The steps whose work a wait has ended, and those whose work it has left in flight.
pub(super) type Covered = BTreeMap<usize, [BTreeSet<usize>; 2]>;

/// What the rehearsals of a function share.
#[derive(Default)]
pub(super) struct Notes {
    pub templates: Templates,
    pub by_step: Vec<Option<Rc<Template>>>,
    /// It is kept only if someone asks.
    pub covered: Option<Covered>,
    /// For each mbarrier, the steps whose work or arrival its open phase and its last one count.
    pub signals: FxHashMap<usize, [BTreeSet<usize>; 2]>,
    /// For the loads that were in a conflict, whether what they read may be dropped.
    pub droppable_loads: FxHashMap<usize, bool>,
    /// For those in a conflict with an atomic operation, whether they only prepare their own.
    pub peeks: FxHashMap<usize, bool>,
    pub unread_words: FxHashMap<usize, u32>,
    /// The steps of all warps in all rehearsals so far.
    pub steps_run: usize,
}

pub(super) struct Stage<'a> {
    pub script: &'a Script<'a>,
    pub notes: &'a mut Notes,
    pub guess: Guess,
    pub source_bits: RefCell<SourceBits>,
    /// The guesses that have decided each branch or guarded duty.
    pub deciders: BTreeMap<usize, Sources>,
    /// The guards at which a parameter has split a warp.
    pub splitting_guards: FxHashSet<usize>,
    pub warps: Vec<Warp>,
    /// The warps that have run each step.
    pub visitors: Vec<u32>,
    /// The steps that some warp has run twice.
    pub is_repeated: Vec<bool>,
    /// The steps that only part of a warp has run, or that a guess has led to.
    pub is_partial: Vec<bool>,
    /// For each branch that a guess and the thread's index decide, whether it was taken and was not.
    pub outcomes: FxHashMap<usize, [bool; 2]>,
    /// Whether one of those has gone both ways.
    pub has_parted: bool,
    /// The outcomes of the branches that the index alone decides, if the block is only assumed.
    pub roles: FxHashMap<usize, [bool; 2]>,
    pub shared: Shadow,
    pub tensor: TensorMemory,
    pub touches: Vec<Touch>,
    pub barriers: [BlockBarrier; CLUSTER_BARRIER + 1],
    /// The warps that have come to each barrier that counts only part of the block, by its step and number.
    pub partial_barriers: FxHashMap<(usize, usize), u32>,
    pub mbarriers: Vec<Mbarrier>,
    pub mbarrier_at: FxHashMap<u32, usize>,
    pub peers: Peers,
    /// Counts what may let a poll succeed.
    pub changes: u32,
    /// Whether all that orders one warp's accesses with another's has been followed.
    pub follows_warps: bool,
    /// Whether all barriers' phases have been.
    pub follows_phases: bool,
    /// Whether a branch went by a value that no real run need have.
    pub has_strayed: bool,
    /// Whether an access has left its variable, which a smaller block might not.
    pub has_overrun: bool,
    /// Whether two threads have stored to one word from one instruction, as they do in a wrong shape.
    pub has_collided: bool,
    /// The steps that have brought an mbarrier more arrivals than it expects.
    pub surplus_arrivals: Vec<usize>,
    /// Which duties the function has at all.
    pub has_products: bool,
    pub has_tensor_core: bool,
    pub has_copy_arrivals: bool,
    pub findings: Vec<Finding>,
    reported: FxHashSet<(Discriminant<Fault>, u32, Option<SymbolId>)>,
    /// For each step, the number of barriers and waits before it.
    stretches: Vec<u32>,
}

impl Notes {
    /// Whether there is time for another rehearsal.
    pub fn has_steps_left(&self) -> bool {
        self.steps_run < MOST_STEPS_OF_ALL
    }
}

impl Act {
    pub fn is_guessed(self) -> bool {
        self.chooser.is_some()
    }

    pub fn is_doubtful(self) -> bool {
        self.chooser == Some(Chooser::Data)
    }

    pub fn thread(self) -> u32 {
        self.warp as u32 * WARP_SIZE + self.lanes.trailing_zeros()
    }
}

impl<'a> Stage<'a> {
    pub fn new(script: &'a Script<'a>, notes: &'a mut Notes, guess: Guess) -> Stage<'a> {
        let has = |duty| script.has(duty);
        let warp_count = script.shape.warp_count() as usize;
        let stretches = script.cues.iter().scan(0, |count, cue| {
            *count += u32::from(matches!(
                cue.duty,
                Some(Duty::Barrier { .. } | Duty::Wait(_) | Duty::Drain(_) | Duty::Test)
            ));
            Some(*count)
        });
        notes.by_step.resize(script.cues.len(), None);
        notes.signals.clear();
        Stage {
            script,
            notes,
            guess,
            source_bits: RefCell::default(),
            deciders: BTreeMap::new(),
            splitting_guards: FxHashSet::default(),
            warps: (0..warp_count).map(|number| Warp::new(script, number)).collect(),
            visitors: vec![0; script.cues.len()],
            is_repeated: vec![false; script.cues.len()],
            is_partial: vec![false; script.cues.len()],
            outcomes: FxHashMap::default(),
            has_parted: false,
            roles: FxHashMap::default(),
            shared: Shadow::default(),
            tensor: TensorMemory::default(),
            touches: Vec::new(),
            barriers: Default::default(),
            partial_barriers: FxHashMap::default(),
            mbarriers: Vec::new(),
            mbarrier_at: FxHashMap::default(),
            peers: Peers::default(),
            changes: 0,
            follows_warps: script.is_sized(),
            follows_phases: true,
            has_strayed: false,
            has_overrun: false,
            has_collided: false,
            surplus_arrivals: Vec::new(),
            has_products: has(Duty::Start(Queue::Product)),
            has_tensor_core: has(Duty::Start(Queue::TensorCore)),
            has_copy_arrivals: has(Duty::ArriveAfter(Queue::Copy)),
            findings: Vec::new(),
            reported: FxHashSet::default(),
            stretches: stretches.collect(),
        }
    }

    /// One missing wait harms many accesses, so a fault is kept once between two barriers or waits.
    pub fn report(&mut self, mut finding: Finding) {
        let variable = match finding.fault {
            Fault::InFlight { place: Place::Shared(variable, _), .. }
            | Fault::Race { place: Place::Shared(variable, _), .. } => variable,
            _ => None,
        };
        let key = (discriminant(&finding.fault), self.stretches[finding.at], variable);
        if self.findings.len() < MOST_FINDINGS && self.reported.insert(key) {
            finding.guess = self.has_guessed().then_some(self.guess);
            self.findings.push(finding);
        }
    }

    /// Reports a fault of a piece of work. A load whose result is never used does no harm.
    pub fn report_about(&mut self, owner: usize, queue: Queue, piece: u32, finding: Finding) {
        let warp = &mut self.warps[owner];
        match queue == Queue::TensorLoad && piece > warp.work[queue as usize].ended {
            true => _ = warp.spoilt_loads.entry(piece).or_insert(finding),
            false => self.report(finding),
        }
    }

    pub fn has_guessed(&self) -> bool {
        self.warps.iter().any(|warp| warp.has_guessed.get())
    }

    /// Whether a guess has sent some threads one way and others another.
    pub fn is_uneven(&self) -> bool {
        self.has_strayed || self.has_parted
    }

    pub fn lose_track(&mut self) {
        (self.follows_warps, self.follows_phases) = (false, false);
    }

    pub fn place(&self, address: u32) -> Place {
        let found = self.script.variable_at(address);
        found.map_or(Place::Shared(None, address), |(it, offset)| Place::Shared(Some(it), offset))
    }
}
