//! Targets, as `.target` and `cuobjdump` name them.

use std::fmt;
use std::str::FromStr;

use super::architectures::{ARCHITECTURES, Architecture, Generation, Limits};
use super::bank0::Bank0;

/// The name of an architecture, such as `sm_90a`. It need not be one that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target {
    pub number: u16,
    pub suffix: TargetSuffix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TargetSuffix {
    None,
    /// `f`: features that the rest of the chip's family has too.
    Family,
    /// `a`: features of this chip alone.
    Specific,
}

impl Target {
    pub const fn sm(number: u16) -> Target {
        Target { number, suffix: TargetSuffix::None }
    }

    /// Whether a user who asks for `wanted` means this one: `sm_90` also means `sm_90a`.
    pub fn is_selected_by(self, wanted: Target) -> bool {
        self == wanted
            || (self.number == wanted.number
                && [self.suffix, wanted.suffix].contains(&TargetSuffix::None))
    }

    /// `None` for a target that ptxls does not know. Nothing is then assumed about it.
    pub fn architecture(self) -> Option<&'static Architecture> {
        ARCHITECTURES.iter().find(|row| row.number == self.number)
    }

    pub fn generation(self) -> Option<Generation> {
        Some(self.architecture()?.generation)
    }

    pub fn bank0(self) -> Option<&'static Bank0> {
        self.architecture()?.bank0
    }

    pub fn limits(self) -> Option<Limits> {
        self.architecture()?.limits
    }

    /// Whether every ptxas does. For earlier targets only CUDA 13's does.
    pub fn refuses_32_bit_addresses(self) -> bool {
        self.number >= 90
    }

    /// Whether the generic addresses of shared memory start at a multiple of 2³².
    pub fn has_aligned_windows(self) -> bool {
        self.number >= 60
    }

    /// The most shared memory that a kernel can declare, in bytes.
    pub fn static_shared_bytes(self) -> Option<u64> {
        let limits = self.limits()?;
        Some(match self.suffix {
            TargetSuffix::Specific => limits.specific_static_shared,
            _ => limits.static_shared,
        })
    }
}

impl FromStr for Target {
    type Err = String;

    /// Reads `sm_90a`, and its synonym `compute_90a`.
    fn from_str(text: &str) -> Result<Target, String> {
        let invalid =
            || format!("`{text}` is not an architecture; write one like `sm_80` or `sm_90a`");
        let rest = text.strip_prefix("sm_").or_else(|| text.strip_prefix("compute_"));
        let rest = rest.ok_or_else(invalid)?;
        let (digits, suffix) = match (rest.strip_suffix('a'), rest.strip_suffix('f')) {
            (Some(digits), _) => (digits, TargetSuffix::Specific),
            (_, Some(digits)) => (digits, TargetSuffix::Family),
            _ => (rest, TargetSuffix::None),
        };
        match digits.parse() {
            Ok(number @ 10..1000) if !digits.starts_with('+') => Ok(Target { number, suffix }),
            _ => Err(invalid()),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.suffix {
            TargetSuffix::None => "",
            TargetSuffix::Family => "f",
            TargetSuffix::Specific => "a",
        };
        write!(f, "sm_{}{suffix}", self.number)
    }
}
