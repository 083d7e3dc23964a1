//! One model of memory for PTX, PTXPlus and SASS: what lies where.

mod declared;
mod layout;
mod parameters;
mod region;
mod shared;
pub mod simulator;

pub use declared::{Declared, DeclaredFunction, NamedVariable, block_in};
pub use layout::Layout;
pub use parameters::{Parameter, parameters_of};
pub use region::{Region, RegionKind, plain_name, region_at};
pub use shared::names_dynamic_shared;
