//! A SASS function as its listing and its ELF state it. What its instructions compute is the IR's business.

mod addresses;
mod decode;
mod infer;
mod listing;
mod scheduling;
mod stack;

pub use addresses::Brackets;
pub(super) use decode::function_name;
pub use listing::{Listed, Listing};
pub use scheduling::{BARRIER_COUNT, Scheduling};
