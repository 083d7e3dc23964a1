//! Lowers a resolved PTX or PTXPlus function to the IR.

mod function;
mod operands;
mod operators;

pub use function::lower;
#[cfg(test)]
pub use operators::operator_of;
