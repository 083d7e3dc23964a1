//! Why some PTX or ELF was linked to a listing or refused, and how that is told to the user.

use std::fmt;
use std::path::PathBuf;

use ptxls_syntax::Language;
use smol_str::SmolStr;

use crate::isa::Target;

/// What a listing is linked to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Ptx,
    /// A `cuobjdump -elf` dump, or a cubin.
    Elf,
}

/// How a candidate came to be considered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    /// It is part of the same dump.
    SameFile,
    /// The user gave its path.
    Named,
    /// It lies beside the listing and differs only in its extension.
    SameStem,
    /// It only lies in the same folder, so its content has to show that it belongs.
    Neighbour,
}

/// What a linked candidate has in common with the listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Agreement {
    /// The candidate's target, if it names one.
    pub target: Option<Target>,
    pub shared_functions: usize,
}

/// Why a candidate does not belong to the listing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mismatch {
    /// The file cannot be read; the text gives the cause.
    Unreadable(String),
    /// The file holds nothing of this kind, as when a build has only just created it.
    Lacks(Role),
    /// It has no function in common with the listing.
    Unrelated,
    /// The listing is only some pasted lines.
    NothingToCompare,
    Target {
        listing: Target,
        candidate: Target,
    },
    MissingFunction(SmolStr),
    /// A function has another size there, so it comes from another build.
    CodeSize(SmolStr),
}

/// The decision on one candidate for one image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub role: Role,
    /// The companion's path, or `None` for the listing's own file.
    pub path: Option<PathBuf>,
    pub provenance: Provenance,
    pub outcome: Result<Agreement, Mismatch>,
}

impl Role {
    pub const ALL: [Role; 2] = [Role::Ptx, Role::Elf];

    pub fn language(self) -> Language {
        match self {
            Role::Ptx => Language::Ptx,
            Role::Elf => Language::Elf,
        }
    }
}

impl Provenance {
    /// Whether the user may well expect a candidate to be used, and so must hear of its refusal. For
    /// one that nobody singled out, that takes a function in common and nothing else in its place.
    pub fn deserves_notice(self, mismatch: &Mismatch, is_other_linked: bool) -> bool {
        let is_related =
            !matches!(mismatch, Mismatch::Unreadable(_) | Mismatch::Lacks(_) | Mismatch::Unrelated);
        matches!(self, Provenance::Named | Provenance::SameStem) || (is_related && !is_other_linked)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Role::Ptx => "PTX",
            Role::Elf => "ELF",
        })
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Mismatch::Unreadable(cause) => f.write_str(cause),
            Mismatch::Lacks(role) => write!(f, "it holds no {role}"),
            Mismatch::Unrelated => f.write_str("it has none of the listing's functions"),
            Mismatch::NothingToCompare => f.write_str(
                "the listing names no function, so nothing shows that they belong together",
            ),
            Mismatch::Target { listing, candidate } => {
                write!(f, "it is for {candidate}, and the listing is for {listing}")
            }
            Mismatch::MissingFunction(name) => write!(f, "it lacks the function `{name}`"),
            Mismatch::CodeSize(name) => {
                write!(f, "`{name}` has another size there, so it comes from another build")
            }
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = self.role;
        match &self.path {
            Some(path) => write!(f, "{}", path.display())?,
            None => write!(f, "the {role} in this file")?,
        }
        let Agreement { target, shared_functions } = match &self.outcome {
            Ok(agreement) => agreement,
            Err(mismatch) => return write!(f, " is not used as the listing's {role}: {mismatch}"),
        };
        let provenance = match self.provenance {
            Provenance::SameFile => "is in the same dump",
            Provenance::Named => "was named",
            Provenance::SameStem => "has the listing's name",
            Provenance::Neighbour => "lies beside the listing",
        };
        write!(f, " is used as the listing's {role}: it {provenance}, ")?;
        match target {
            Some(target) => write!(f, "is for {target}")?,
            None => f.write_str("names no target")?,
        }
        write!(f, ", and has {shared_functions} of the listing's functions")
    }
}
