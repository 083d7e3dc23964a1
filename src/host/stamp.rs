//! Tells whether a file has changed, without reading it.

use std::path::Path;
use std::time::SystemTime;

/// A file's time of modification and its size. It is the default for a file that is missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stamp {
    modified: Option<SystemTime>,
    pub size: u64,
}

impl Stamp {
    pub fn of(path: &Path) -> Stamp {
        let Ok(metadata) = path.metadata() else { return Stamp::default() };
        Stamp { modified: metadata.modified().ok(), size: metadata.len() }
    }
}
