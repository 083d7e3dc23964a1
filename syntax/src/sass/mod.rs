//! SASS listings of every generation, as NVIDIA's tools and the community's assemblers print them.
//!
//! SASS has no published grammar, so only what is certainly broken is an error. Lines that are not
//! SASS are kept and skipped, and an operand of an unknown shape is [`OperandKind::Other`].

mod ast;
mod grammar;
mod instruction;
mod lexer;
mod operand;
mod register;

pub use ast::*;
pub(crate) use grammar::is_instruction_line;
pub use instruction::{Guard, Instruction};
pub use operand::*;
pub use register::*;

pub fn parse(text: &str) -> crate::Tree {
    crate::parser::run(text, lexer::lex_more, grammar::listing, crate::parser::Detail::Full)
}
