//! Each register's value as a formula in thread and block indexes, parameters and loop counters.
//!
//! A formula stands for one 32-bit word, and wraps as a register does. It assumes nothing about the
//! launch. What has no formula, such as loaded data, is an unknown that still says what it is a function of.

mod algebra;
mod bases;
mod closing;
mod computations;
mod division;
mod formula;
mod found;
mod nest;
mod operands;
mod operations;
mod parameters;
mod partial;
mod paths;
mod recurrence;
mod special;
mod steps;
mod templates;
#[cfg(test)]
mod tests;
mod trace;
mod wide;

pub use formula::{Cause, Formula, Kind, NodeId, Scope, Store, ZERO};
pub use found::{Formulas, formulas};
pub use nest::Nest;
pub use parameters::{GivenValues, parameter_name};
pub use partial::{Binary, Partial, RECIPROCAL_SCALING, Sign, Unary};
pub use special::{Role, Special};
pub use templates::{Template, Templates};
pub use trace::Address;
pub use wide::Wide;
