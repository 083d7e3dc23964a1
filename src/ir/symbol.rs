//! The names that a function's operations refer to.

use smol_str::SmolStr;

use crate::isa::Space;
use crate::isa::ptx::Type;

/// For PTX, it is the same number as in the resolved body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub u32);

#[derive(Clone, Debug)]
pub struct Symbol {
    /// The name as the PTX or the ELF spells it.
    pub name: SmolStr,
    pub kind: SymbolKind,
    /// Its address is a multiple of this, which is 1 unless PTX declares more.
    pub alignment: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    /// Before code is linked, a relocation may name a variable without saying where it lives.
    Variable {
        space: Option<Space>,
        element_bytes: Option<u32>,
    },
    Parameter(Parameter),
    Function,
    /// A label of PTX, before the instruction that has this index.
    Label(u32),
    /// A place that a listing jumps to and does not show.
    Outside,
    /// A whole constant bank.
    Bank(u8),
    Texture,
    /// Something that has no address, such as a register or a list of labels.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    /// The distance from where the parameters start, in bytes.
    pub offset: u64,
    pub size: u64,
    /// It is `None` for an array, and where only the size is known.
    pub ty: Option<Type>,
    pub content: Content,
}

/// What the source language says that a parameter holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    Pointer,
    Number,
    /// It may hold pointers, as a structure may.
    Unknown,
}
