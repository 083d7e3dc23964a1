//! Integer arithmetic and bit operations.

pub(super) mod add;
pub(super) mod bits;
pub(super) mod minimum;
pub(super) mod multiply;
pub(super) mod video;
pub(super) mod xmad;

use crate::ir::lift::modern::prelude::*;

impl Builder<'_, '_> {
    /// Takes `.U32` or `.S32`, and gives the type. Listings leave out the signed one.
    pub fn signedness(&mut self) -> Mode {
        self.choose(&[("U32", U32), ("S32", S32)]).unwrap_or(S32)
    }
}
