//! The rules for Tesla (sm_10 to sm_13).

mod arithmetic;
mod carry;
mod control;
mod faults;
mod function;
mod memory;
mod rule;

pub use faults::{Fault, Faults, Style};
pub use function::{Conversion, convert};
