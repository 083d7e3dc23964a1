//! Prints a recovered program as CUDA C++.

mod assembly;
mod conditions;
mod ctype;
mod declarations;
mod expression;
mod function;
mod header;
mod intrinsics;
mod jumps;
mod loops;
mod memory;
mod names;
mod render;
mod statements;
mod storage;
mod structure;
mod tree;
mod typing;
mod values;
mod writer;

pub(super) use function::print_function;
pub(super) use header::module_header;
