//! What a SASS function means.

mod infer;
mod listing;

pub(super) use listing::function_name;
pub use listing::{Listed, Listing};
