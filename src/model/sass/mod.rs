//! A SASS function as its listing and its ELF state it. What its instructions compute is the IR's business.

mod addresses;
mod decode;
mod infer;
mod listing;
mod placement;
mod remarks;
mod resources;
mod scheduling;
mod stack;

pub use addresses::Brackets;
pub(super) use decode::{Context, function_name};
pub(super) use infer::target_of_prologue;
pub use listing::{Listed, Listing};
pub use remarks::{Remark, RemarkKind};
pub(super) use resources::{Resources, read_resource_usage};
pub use scheduling::{BARRIER_COUNT, Scheduling};
