//! Finds the `asm` statements of CUDA C++, with as much of the preprocessor as one file settles.

mod arrays;
mod conditions;
mod expression;
mod lexer;
mod macros;
mod parts;
mod scanner;
mod scopes;
mod variants;

pub(super) use scanner::statements;
