//! The data-flow engine, which knows only steps, edges and numbered registers.
//!
//! A function supplies a [`Graph`] and its [`Accesses`]. The rest is built on [`Ssa`], which links
//! each read to its writes and so stays linear in a body that has as many registers as steps.

mod accesses;
mod dominators;
mod graph;
mod lists;
mod liveness;
mod loops;
mod propagate;
mod ssa;
#[cfg(test)]
mod tests;
mod values;

pub use accesses::{Accesses, RegisterId};
pub use dominators::Dominators;
pub use graph::{Graph, GraphBuilder};
pub use lists::Lists;
pub use liveness::live_registers;
pub use loops::{Loop, Loops};
pub use propagate::{Domain, Facts, Reads};
pub use ssa::{Ssa, Value as ValueId};
