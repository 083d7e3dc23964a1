//! Profiles: what Nsight Compute or GPGPU-Sim measured for each instruction.
//!
//! A [`Profile`] is read without regard to any code. Its [`Link`] to a file then gives the figures
//! to the functions whose instructions are the measured ones, and says why it refuses the others.

mod counts;
mod link;
mod nsight;
mod reading;
mod same_code;
mod same_lines;
mod simulator;
mod table;
#[cfg(test)]
pub mod tests;

pub use counts::{Counter, Counts};
pub(super) use link::forget;
pub use link::{Link, Measured, link_of};
pub use reading::Profile;
