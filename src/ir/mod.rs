//! The intermediate representation (IR): one typed model of a function, for PTX, PTXPlus and SASS.
//!
//! [`lift`] makes a [`Function`] from SASS, and [`lower`] makes one from PTX. Its blocks, loops and
//! values are found here, and every analysis and printer starts from it.

mod access;
mod clobbers;
mod control;
mod data;
pub mod flow;
mod function;
mod lift;
mod lower;
mod mode;
mod on_demand;
mod operand;
mod operator;
mod queries;
mod reach;
mod register;
mod symbol;
mod value;
mod words;

pub use access::{Access, Ordering, Qualifier, Scope, Update, Window};
pub use clobbers::{Clobbers, preserved_registers};
pub use control::Structure;
pub use function::{Condition, Fidelity, Function, Guard, Mention, Operation, Source};
pub use lift::{Fault, Faults, Style, convert, describe_table, lift, lift_in_style};
pub use lower::lower;
#[cfg(test)]
pub use lower::operator_of;
pub use mode::{Adjustment, Mode, Rounding};
pub use on_demand::OnDemand;
pub use operand::{Operand, Selector};
pub use operator::{Barrier, Computation, Logic, Members, Operator, Shuffle, Test, Transfer, Vote};
pub use queries::{converted, function_at, ssa, structure};
pub use register::{File, Register};
pub use symbol::{Content, Parameter, SymbolId, SymbolKind};
pub use value::{Side, Value};
pub use words::Spelled;
