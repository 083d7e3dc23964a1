//! What registers point to, in PTX, PTXPlus and SASS alike.

mod fact;
mod tracker;
mod transfer;

pub use fact::{Amount, Base, Fact, Pointer, WINDOW_BITS};
pub use tracker::Pointers;
