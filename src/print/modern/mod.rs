//! The declarations of the dialect for Fermi to Blackwell.

mod data;
mod function;
mod header;
mod parameters;
#[cfg(test)]
mod tests;

pub(super) use function::{closing, opening};
pub(super) use header::module_header;
