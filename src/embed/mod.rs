//! PTX inside the strings of another language's file, the **host**: finding it, checking it, and the map back.
//!
//! `cpp` and `python` find each [`Statement`]. Its string is a **template**, in which `%0` or `$0`
//! stands for an operand. A [`Program`] wraps that in a PTX function, on which the ordinary checks
//! and features run. Part of a template that the file does not settle is a **hole**.

mod checks;
mod cpp;
mod literal;
mod mapped;
mod marks;
mod program;
mod python;
mod queries;
mod reading;
mod recognise;
mod renumber;
mod scan;
mod statement;
#[cfg(test)]
mod tests;
mod usage;

pub use marks::{Dialect, references};
pub use program::{Program, Source};
pub use queries::{diagnostics, may_have_statements, statements};
pub use renumber::renumberings;
pub use statement::{Access, Operand, Statement, Value};
