//! Prints a recovered program as plain PTX.

mod control;
mod function;
mod header;
mod registers;
mod simulator;
mod values;
mod writer;

pub(super) use function::print_function;
pub(super) use header::{module_header, number_files};
