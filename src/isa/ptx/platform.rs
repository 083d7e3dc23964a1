//! What a feature of PTX requires of a module's version and target.

use smallvec::SmallVec;

use crate::isa::{ARCHITECTURES, Target, TargetSuffix, Version};

const FIRST_WITH_FAMILIES: Version = Version(8, 8);

/// `None` if ptxas does not know the target.
pub fn lowest_version_for(target: Target) -> Option<Version> {
    let architecture = target.architecture()?;
    match target.suffix {
        TargetSuffix::None => Some(architecture.since),
        TargetSuffix::Family => {
            architecture.family.map(|_| architecture.since.max(FIRST_WITH_FAMILIES))
        }
        TargetSuffix::Specific => architecture.specific_since,
    }
}

/// In ascending order.
pub fn known_targets() -> impl Iterator<Item = Target> {
    let suffixes = [TargetSuffix::None, TargetSuffix::Family, TargetSuffix::Specific];
    let all = ARCHITECTURES
        .iter()
        .flat_map(move |entry| suffixes.map(|suffix| Target { number: entry.number, suffix }));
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
    let Some(own) = target.architecture() else {
        return needed.suffix == TargetSuffix::None && target.number >= needed.number;
    };
    let number = own.renamed_to.unwrap_or(own.number);
    match needed.suffix {
        TargetSuffix::None => target.number >= needed.number,
        TargetSuffix::Family => {
            target.suffix != TargetSuffix::None
                && own.family == needed.architecture().and_then(|needed| needed.family)
                && number >= needed.number
        }
        TargetSuffix::Specific => {
            target.suffix == TargetSuffix::Specific && number == needed.number
        }
    }
}
