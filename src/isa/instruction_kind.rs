//! The kinds of work by which a mix of instructions is counted, in any of the languages.

use super::Space;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum InstructionKind {
    /// A matrix multiplication, or work on tensor memory.
    Tensor,
    /// Arithmetic and comparison on floats of up to 32 bits.
    Float,
    Double,
    /// An approximation on the special-function unit, such as a sine or a reciprocal.
    Transcendental,
    /// Arithmetic, comparison and logic on integers, bits and predicates.
    Integer,
    Conversion,
    /// A copy or a selection of registers.
    Move,
    Global,
    Shared,
    Local,
    /// A load of a constant or a parameter.
    Constant,
    /// An access through a generic address.
    Generic,
    /// A copy between memories that bypasses the registers.
    Async,
    /// An access to a texture or a surface.
    Texture,
    /// An exchange between the lanes of a warp.
    Warp,
    /// A barrier, a fence, or a wait for work in flight.
    Sync,
    Control,
    Other,
}

impl InstructionKind {
    pub const fn of_access(space: Space) -> InstructionKind {
        match space {
            Space::Generic => InstructionKind::Generic,
            Space::Global => InstructionKind::Global,
            Space::Shared => InstructionKind::Shared,
            Space::Local => InstructionKind::Local,
            Space::Const | Space::Bank(_) | Space::Param => InstructionKind::Constant,
            Space::Reg => InstructionKind::Move,
            Space::Tex => InstructionKind::Texture,
            Space::Tensor => InstructionKind::Tensor,
        }
    }

    /// The word in text, which is also its key in JSON.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
