//! The declarations of Tesla's dialect, in the order of GPGPU-Sim's converter.

mod function;
mod header;
#[cfg(test)]
mod tests;

pub(super) use function::{closing, opening};
pub(super) use header::module_header;
