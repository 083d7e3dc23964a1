//! A named stretch of memory.

use std::fmt;

use smol_str::SmolStr;

use crate::isa::Space;
use crate::model::demangle;
use crate::model::elf::{AddressPart, Relocation};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub kind: RegionKind,
    /// The name as the PTX or the ELF spells it. It is empty for what has none.
    pub symbol: SmolStr,
    /// The name that people are shown.
    pub label: String,
    pub start: u64,
    /// `None` for dynamic shared memory, which runs to the end.
    pub size: Option<u64>,
    /// Whether its place was worked out, and not read from the ELF.
    pub is_inferred: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RegionKind {
    /// A parameter, with its position and its type where they are known.
    Parameter(Option<u64>, Option<String>),
    Variable(Space),
    /// A word that the loader fills with the symbol's address.
    AddressOf,
    /// A word that the driver fills.
    Launch,
    Literal,
    Frame,
}

impl Region {
    pub fn variable(
        space: Space,
        symbol: &SmolStr,
        start: u64,
        size: Option<u64>,
        is_inferred: bool,
    ) -> Region {
        Region {
            kind: RegionKind::Variable(space),
            label: plain_name(symbol),
            symbol: symbol.clone(),
            start,
            size,
            is_inferred,
        }
    }

    pub fn unnamed(kind: RegionKind, label: String, start: u64, size: u64) -> Region {
        Region {
            kind,
            symbol: SmolStr::default(),
            label,
            start,
            size: Some(size),
            is_inferred: false,
        }
    }

    pub fn address_of(relocation: &Relocation) -> Region {
        let half = if relocation.part == AddressPart::High { " (high word)" } else { "" };
        Region {
            kind: RegionKind::AddressOf,
            label: format!("&{}{half}", plain_name(&relocation.symbol)),
            symbol: relocation.symbol.clone(),
            start: relocation.offset,
            size: Some(relocation.part.width()),
            is_inferred: false,
        }
    }

    pub fn frame(label: &str, size: Option<u64>) -> Region {
        Region { size, ..Region::unnamed(RegionKind::Frame, label.to_owned(), 0, 0) }
    }

    pub fn contains(&self, address: u64) -> bool {
        address
            .checked_sub(self.start)
            .is_some_and(|offset| self.size.is_none_or(|size| offset < size))
    }

    /// Such as `filter+0x10`.
    pub fn name_of(&self, address: u64) -> String {
        match (address.wrapping_sub(self.start), &self.kind) {
            (0, kind) if *kind != RegionKind::Frame => self.label.clone(),
            (_, RegionKind::AddressOf) => format!("{} (high word)", self.label),
            _ if address < self.start => format!("{}-{:#x}", self.label, self.start - address),
            (offset, _) => format!("{}+{offset:#x}", self.label),
        }
    }
}

/// The last that holds the address, since an alias comes after the bank that it lies in.
pub fn region_at(regions: &[Region], address: u64) -> Option<&Region> {
    regions.iter().rev().find(|region| region.contains(address))
}

/// Such as `shared variable of 136 bytes at 0x400`.
impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            RegionKind::Parameter(None, _) => {
                return write!(
                    f,
                    "the parameters, from {:#x}; no PTX or ELF describes them",
                    self.start
                );
            }
            RegionKind::Parameter(Some(position), None) => write!(f, "parameter {position}")?,
            RegionKind::Parameter(Some(position), Some(ty)) => {
                write!(f, "parameter {position}, {ty}")?
            }
            RegionKind::Variable(space) => write!(f, "{} variable", space.adjective())?,
            RegionKind::AddressOf => return f.write_str("its address, which the loader fills in"),
            RegionKind::Launch => return f.write_str("set by the driver at launch"),
            RegionKind::Literal => return f.write_str("a literal of the compiler's"),
            RegionKind::Frame if self.size.is_none() => {
                return f.write_str("a slot of the stack frame");
            }
            RegionKind::Frame => f.write_str("the stack frame")?,
        }
        match self.size {
            Some(1) => f.write_str(", 1 byte")?,
            Some(size) => write!(f, ", {size} bytes")?,
            None => f.write_str(", sized at launch,")?,
        }
        write!(f, " at {:#x}{}", self.start, if self.is_inferred { " (inferred)" } else { "" })
    }
}

/// A variable's name without what compilers add to it.
pub fn plain_name(symbol: &str) -> String {
    // Old ELFs spell a kernel's variable `$kernel$name` or `$__name__12`.
    let unnumbered = symbol.strip_prefix("$__").and_then(|rest| Some(rest.rsplit_once("__")?.0));
    let name = unnumbered
        .or(symbol.strip_prefix('$').and_then(|rest| Some(rest.rsplit_once('$')?.1)))
        .unwrap_or(symbol);
    // nvopencc's `__cuda_local_var_12_3_non_const_tile` keeps a number after the name, which cannot be told from it.
    let local = name
        .split_once("cuda_local_var_")
        .map(|(_, rest)| rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '_'));
    let name =
        local.map_or(name, |rest| rest.trim_start_matches("non_").trim_start_matches("const_"));
    if name.is_empty() { symbol.to_owned() } else { demangle::short_name(name) }
}
