//! GPU architectures, as `.target` and `cuobjdump` name them.

use std::fmt;
use std::str::FromStr;

/// An architecture such as `sm_90a`.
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

/// Architectures that share one SASS instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Generation {
    Tesla,
    Fermi,
    Kepler,
    /// Maxwell and Pascal.
    Maxwell,
    /// Volta and everything after it.
    Volta,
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

    pub fn generation(self) -> Generation {
        match self.number {
            ..20 => Generation::Tesla,
            20..30 => Generation::Fermi,
            30..50 => Generation::Kepler,
            50..70 => Generation::Maxwell,
            70.. => Generation::Volta,
        }
    }
}

impl Generation {
    /// Tesla also has forms of half this size.
    pub fn instruction_bytes(self) -> u64 {
        if self == Generation::Volta { 16 } else { 8 }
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
