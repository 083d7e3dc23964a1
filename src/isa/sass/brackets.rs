//! What the brackets of copies and of barrier operations hold. Other opcodes have one address, in
//! the space that their row names.

use super::Opcode;
use crate::isa::Space;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracketed {
    Address(Space),
    /// The register holds a shared address, and the next one that of the barrier that is told of the copy.
    TileAndBarrier,
}

/// What an instruction's `nth` pair of brackets holds, counted from 0.
pub fn bracketed<'a>(
    opcode: Opcode,
    modifiers: impl Iterator<Item = &'a str>,
    nth: usize,
) -> Option<Bracketed> {
    use Bracketed::{Address, TileAndBarrier};
    use Opcode::*;
    Some(match (opcode, nth) {
        (SYNCS | ARRIVES | UTCBAR | UTMASTG | UTMAREDG, 0) => Address(Space::Shared),
        (LDGSTS, 1) | (UBLKPF, 0) => Address(Space::Global),
        (UTMALDG, 0) => TileAndBarrier,
        // This is the tensor map.
        (UTMALDG | UTMASTG | UTMAREDG | UTMAPF, 1) | (UTMACCTL, 0) => Address(Space::Generic),
        (UBLKCP | UBLKRED, 0 | 1) => {
            match (modifiers.filter(|own| matches!(*own, "S" | "G")).nth(nth)?, nth) {
                ("S", 0) => TileAndBarrier,
                ("S", _) => Address(Space::Shared),
                _ => Address(Space::Global),
            }
        }
        (_, 0) => Address(opcode.row().memory.filter(|memory| memory.0 != Space::Const)?.0),
        _ => return None,
    })
}
