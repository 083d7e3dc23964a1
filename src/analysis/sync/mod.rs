//! Faults of synchronisation, found by rehearsing one block of a kernel.
//!
//! A **rehearsal** runs the block's warps in turn, on the few values that decide where threads go and
//! which shared memory they touch. What the text leaves open, such as a parameter, gets a **guess**,
//! so the path is one that a real launch can take. Each value remembers whether a guess went into it,
//! and nothing is reported about an address that rests on one, or about lanes that real launches may lack.
//!
//! Two accesses are ordered only if barriers and waits make them so, which [`clock`] tracks. A fault
//! thus shows whatever order the warps happen to be run in.

mod access;
mod barriers;
mod carries;
mod choices;
mod clock;
mod company;
mod compute;
mod conflicts;
mod control;
mod cues;
mod evaluate;
mod fault;
mod floats;
mod guess;
mod layout;
mod mbarriers;
mod needs;
mod paths;
mod peers;
mod polls;
mod queues;
mod readers;
mod register_count;
mod registers;
mod rehearsal;
mod schedule;
mod scoreboard;
mod script;
mod shadow;
mod shapes;
mod shuffles;
mod stage;
mod tensor_memory;
mod values;
mod verdict;
mod warp;

pub use carries::unset_carries;
pub use cues::duty_of;
pub use fault::{Fault, Finding, Lapse, Place};
pub use guess::Guess;
pub use rehearsal::{coverage, rehearse};
pub use scoreboard::{Hazard, hazards};
pub use script::Setting;
