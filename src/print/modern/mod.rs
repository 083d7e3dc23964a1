//! The declarations of the dialect for Fermi to Blackwell.

mod data;
mod function;
mod header;
mod parameters;
#[cfg(test)]
mod tests;

pub(super) use data::{Data, declare_data};
pub(super) use function::{closing, opening};
pub(super) use header::{global_variables, module_header};
pub(super) use parameters::declare_parameters;
