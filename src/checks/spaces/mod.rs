//! Memory-space faults in SASS.

mod listing;

pub(super) use self::listing::check_listing;
