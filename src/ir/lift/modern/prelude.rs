//! The names that nearly every rule uses.

pub(super) use super::builder::{Builder, emit, emit_if};
pub(super) use super::width::Width;
pub(super) use crate::ir::access::{Access, Ordering, Qualifier, Scope, Update, Window};
pub(super) use crate::ir::lift::generic::{dotted, generic, space_modifier};
pub(super) use crate::ir::mode::*;
pub(super) use crate::ir::operand::Operand;
pub(super) use crate::ir::operator::Computation::{self, *};
pub(super) use crate::ir::operator::Test::{self, *};
pub(super) use crate::ir::operator::{Logic, Operator};
pub(super) use crate::ir::register::{File, Register};
pub(super) use crate::ir::value::*;
pub(super) use crate::ir::words::{Set, Spelled};
pub(super) use crate::isa::ptx::{Role, Type};
pub(super) use crate::isa::sass::Opcode::*;
pub(super) use crate::isa::{Generation, Space, Word};
