//! The rules for Fermi to Blackwell.
//!
//! These generations share most opcodes, so rules are grouped by kind of instruction, and ask for
//! the generation where it matters. [`rules`] is the index. A rule takes modifiers and operands from
//! a [`builder::Builder`], and returns `None` for a form that it does not know.

mod builder;
mod compare;
mod condition_code;
mod constants;
mod control;
mod draft;
mod float;
mod formula;
mod function;
mod integer;
mod memory;
mod moves;
mod prelude;
mod quad;
mod rules;
mod sources;
mod tensor;
mod threads;
mod width;

pub use formula::describe_table;
pub(super) use function::lift;
