//! The versions of the PTX language.

use std::fmt;

/// A `.version`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version(pub u8, pub u8);

/// Each version, and the first CUDA release that reads it (empty if none was public).
#[rustfmt::skip]
const VERSIONS: &[(u8, &[&str])] = &[
    (1, &["1.0", "1.1", "2.0", "2.1", "2.2", ""]),
    (2, &["3.0", "3.1", "3.2", "4.0"]),
    (3, &["4.1", "5.0", "5.5"]),
    (4, &["6.0", "6.5", "7.0", "7.5"]),
    (5, &["8.0", ""]),
    (6, &["9.0", "9.1", "9.2", "10.0", "10.1", "10.2"]),
    (7, &["11.0", "11.1", "11.2", "11.3", "11.4", "11.5", "11.6", "11.7", "11.8"]),
    (8, &["12.0", "12.1", "12.2", "12.3", "12.4", "12.5", "12.7", "12.8", "12.9"]),
    (9, &["13.0", "13.1", "13.2", "13.3", "13.4", "13.5"]),
];

impl Version {
    pub const LATEST: Version = Version(9, 5);

    pub fn parse(text: &str) -> Option<Version> {
        let (major, minor) = text.split_once('.')?;
        Some(Version(major.parse().ok()?, minor.parse().ok()?))
    }

    pub fn all() -> impl Iterator<Item = Version> {
        VERSIONS.iter().flat_map(|(major, minors)| {
            (0..minors.len() as u8).map(move |minor| Version(*major, minor))
        })
    }

    pub fn cuda_release(self) -> Option<&'static str> {
        let (_, minors) = VERSIONS.iter().find(|(major, _)| *major == self.0)?;
        minors.get(usize::from(self.1)).copied().filter(|release| !release.is_empty())
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}
