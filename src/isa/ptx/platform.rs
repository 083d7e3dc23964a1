//! ISA versions and targets, and what a feature requires of them.

use std::fmt;

use smallvec::SmallVec;

use crate::isa::{Target, TargetSuffix};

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

/// Each architecture's first version, and the first with its `a` suffix. `f` came with 8.8.
#[rustfmt::skip]
const TARGETS: &[(u16, Version, Option<Version>)] = &[
    (10, Version(1, 0), None), (11, Version(1, 0), None), (12, Version(1, 2), None),
    (13, Version(1, 2), None), (20, Version(2, 0), None), (21, Version(2, 0), None),
    (30, Version(3, 0), None), (32, Version(4, 0), None), (35, Version(3, 1), None),
    (37, Version(4, 1), None), (50, Version(4, 0), None), (52, Version(4, 1), None),
    (53, Version(4, 2), None), (60, Version(5, 0), None), (61, Version(5, 0), None),
    (62, Version(5, 0), None), (70, Version(5, 1), None), (72, Version(6, 1), None),
    (75, Version(6, 3), None), (80, Version(7, 0), None), (82, Version(6, 2), None),
    (86, Version(7, 1), None), (87, Version(7, 4), None), (88, Version(9, 0), None),
    (89, Version(7, 8), None), (90, Version(7, 8), Some(Version(8, 0))),
    (100, Version(8, 6), Some(Version(8, 6))), (101, Version(8, 6), Some(Version(8, 6))),
    (103, Version(8, 8), Some(Version(8, 8))), (107, Version(9, 4), Some(Version(9, 4))),
    (110, Version(9, 0), Some(Version(9, 0))), (120, Version(8, 7), Some(Version(8, 7))),
    (121, Version(8, 8), Some(Version(8, 8))),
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

/// `None` if ptxas does not know the target.
pub fn lowest_version_for(target: Target) -> Option<Version> {
    let &(_, plain, specific) = TARGETS.iter().find(|entry| entry.0 == target.number)?;
    match target.suffix {
        TargetSuffix::None => Some(plain),
        TargetSuffix::Family => (target.number >= 100).then(|| plain.max(Version(8, 8))),
        TargetSuffix::Specific => specific,
    }
}

/// In ascending order.
pub fn known_targets() -> impl Iterator<Item = Target> {
    let suffixes = [TargetSuffix::None, TargetSuffix::Family, TargetSuffix::Specific];
    let all = TARGETS
        .iter()
        .flat_map(move |entry| suffixes.map(|suffix| Target { number: entry.0, suffix }));
    all.filter(|target| lowest_version_for(*target).is_some())
}

/// What a module's header says. A part that is missing or wrong is `None`, and allows anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Platform {
    pub version: Option<Version>,
    pub target: Option<Target>,
}

/// The versions and targets that have a feature.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Requirement {
    pub version: Version,
    /// Any one will do. Empty if every target has the feature.
    pub targets: SmallVec<[Target; 4]>,
    /// The feature is gone where both this version and this architecture are reached.
    pub removal: Option<(Version, u16)>,
    pub is_ptxplus: bool,
}

impl Requirement {
    /// Reads the tables' notation, such as `8.6,100f,110f`.
    pub fn parse(text: &str) -> Requirement {
        let mut requirement = Requirement::default();
        for part in text.split(',').filter(|part| !part.is_empty()) {
            if part == "plus" {
                requirement.is_ptxplus = true;
            } else if let Some(removal) = part.strip_prefix('!') {
                let version = removal.split('/').find_map(Version::parse).unwrap_or_default();
                let number = removal.split('/').find_map(|number| number.parse().ok());
                requirement.removal = Some((version, number.unwrap_or(0)));
            } else if let Some(version) = Version::parse(part) {
                requirement.version = version;
            } else {
                let target = format!("sm_{part}").parse();
                requirement.targets.push(target.expect("the tables name only real targets"));
            }
        }
        requirement
    }

    pub fn allows_version(&self, platform: Platform) -> bool {
        // 5.1 was a preview of 6.0, and ptxas lets it have all that 6.0 has.
        let released = |version| if version == Version(5, 1) { Version(6, 0) } else { version };
        platform.version.is_none_or(|version| released(version) >= self.version)
    }

    pub fn allows_target(&self, platform: Platform) -> bool {
        let Some(target) = platform.target else { return true };
        self.targets.is_empty() || self.targets.iter().any(|&needed| covers(target, needed))
    }

    pub fn is_removed(&self, platform: Platform) -> bool {
        self.removal.is_some_and(|(version, number)| {
            platform.version.is_some_and(|own| own >= version)
                && (number == 0 || platform.target.is_some_and(|own| own.number >= number))
        })
    }

    pub fn is_met(&self, platform: Platform) -> bool {
        self.allows_version(platform) && self.allows_target(platform) && !self.is_removed(platform)
    }

    /// Such as `sm_80 or later`, or `sm_90a or the sm_100f family`.
    pub fn describe_targets(&self) -> String {
        let describe = |target: &Target| match target.suffix {
            TargetSuffix::None => format!("{target} or later"),
            TargetSuffix::Family => format!("the {target} family"),
            TargetSuffix::Specific => target.to_string(),
        };
        let all: Vec<_> = self.targets.iter().map(describe).collect();
        match all.split_last() {
            Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
            _ => all.concat(),
        }
    }
}

/// Whether code for `target` may use the features of `needed`.
fn covers(target: Target, needed: Target) -> bool {
    // PTX 9.0 renamed sm_101 to sm_110.
    let renamed = if target.number == 101 { 110 } else { target.number };
    match needed.suffix {
        TargetSuffix::None => target.number >= needed.number,
        TargetSuffix::Family => {
            target.suffix != TargetSuffix::None
                && renamed / 10 == needed.number / 10
                && renamed >= needed.number
        }
        TargetSuffix::Specific => {
            target.suffix == TargetSuffix::Specific && renamed == needed.number
        }
    }
}
