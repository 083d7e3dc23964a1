//! Finds the inline assembly of Triton, CuTe DSL and Numba, which all hand it to LLVM.

mod bindings;
mod calls;
mod lexer;
mod strings;

pub(super) use calls::statements;
