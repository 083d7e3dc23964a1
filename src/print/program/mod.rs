//! Recovers a program from machine code: typed values in place of registers, and routines with
//! arguments in place of shared ones. Plain PTX and CUDA C++ are both printed from it.

mod calls;
mod carries;
mod code;
mod conditions;
pub mod convention;
mod float_idioms;
mod forms;
mod generic_shared;
mod graph;
mod half_warps;
mod idioms;
mod instructions;
mod machine;
mod operands;
mod outline;
mod pairs;
mod possible_bits;
mod prune;
mod recover;
mod routines;
mod schedule;
mod shape;
mod shifts;
mod simplify;
mod statements;
mod substitutes;
mod sums;
pub mod types;
mod variables;
mod warp;
mod wide;

pub use code::{Action, Block, Edge, Effect, End, Instruction, Program, Slot};
pub use forms::is_available;
pub use graph::{Base, Graph, Id, Op, axis_suffix, mask, mirrored, opposite, sign_extended};
pub use recover::recover;
pub use schedule::{Schedule, Treatment, Uses};
pub use shape::Shape;
pub use variables::{Assignment, Variables};
