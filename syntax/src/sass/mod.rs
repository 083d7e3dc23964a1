//! SASS listings of every generation, as NVIDIA's tools and the community's assemblers print them.
//!
//! SASS has no published grammar, so only what is certainly broken is an error. Lines that are not
//! SASS are kept and skipped, and an operand of an unknown shape is [`OperandKind::Other`].

mod ast;
mod grammar;
pub(crate) mod heading;
mod instruction;
mod landmark;
mod lexer;
mod line_lexer;
pub(crate) mod margin;
mod operand;
mod register;
pub(crate) mod shape;
mod spelling;
mod tool_address;

pub use ast::*;
pub use instruction::{Guard, Instruction};
pub use operand::*;
pub use register::*;
pub use tool_address::ToolAddress;

pub fn parse(text: &str) -> crate::Tree {
    crate::parser::run(text, line_lexer::lex_more, grammar::listing, crate::parser::Detail::Full)
}
