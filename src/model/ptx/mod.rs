//! The names of a PTX module, and its functions with those names resolved.

mod body;
mod declared;
mod fit;
mod module_scope;
mod queries;
mod resolve;
mod scopes;
mod summary;

pub use body::*;
pub use declared::{Function, Linkage, Variable, split_numbered};
pub use fit::{Misfit, Problem, misfits};
pub use module_scope::{ModuleScope, ModuleSymbol, Place};
pub use queries::{bodies, body_position, resolve_bodies};
pub use scopes::closest;
pub use summary::{Meaning, Summary, SummaryEntry};
