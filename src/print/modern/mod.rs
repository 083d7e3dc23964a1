//! Fermi to Blackwell, in the dialect of docs/translation.md.
//!
//! These generations share most opcodes, so rules are grouped by kind of instruction, and ask for the generation
//! where it matters. [`rules`] is the index. A rule takes modifiers and operands from a [`builder::Builder`], and
//! returns `None` for a form that it does not know.

mod builder;
mod compare;
mod condition_code;
mod constants;
mod control;
mod float;
mod formula;
mod function;
mod integer;
mod memory;
mod module;
mod moves;
mod parameters;
mod rules;
mod sources;
mod statements;
mod tensor;
#[cfg(test)]
mod tests;
mod threads;
mod value;

pub use formula::describe_table;
pub(super) use function::translate_function;
pub(super) use module::module_header;
