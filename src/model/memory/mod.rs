//! One model of memory for PTX, PTXPlus and SASS: what lies where.

mod declared;
mod layout;
mod parameters;
mod region;
mod sass_addresses;
mod shared;
pub mod simulator;

pub use declared::{Declared, DeclaredFunction, DeclaredVariable};
pub use layout::Layout;
pub use parameters::{Parameter, parameters_of};
pub use region::{Area, Region, RegionKind, region_at};
pub use sass_addresses::{SassAddress, sass_address};
