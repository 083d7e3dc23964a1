//! The checks of PTX and PTXPlus. [`item`] walks an item's statements and calls each of the others,
//! which report to a [`checker::Checker`].

mod availability;
mod calls;
mod checker;
mod cta_groups;
mod declarations;
mod directives;
mod functions;
mod gpgpu_sim;
mod header;
mod initializers;
mod instructions;
mod item;
mod launch_bounds;
mod modifiers;
mod names;
mod operands;
mod parameters;
mod ptxplus;
mod sections;
mod signatures;
mod spaces;
mod text;
mod triage;
mod unneeded;
mod unwritten;

pub use self::item::check_ptx;
pub(super) use self::spaces::constant_overflow;
