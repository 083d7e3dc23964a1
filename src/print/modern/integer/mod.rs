//! Integer arithmetic and bit operations.

pub(super) mod add;
pub(super) mod bits;
pub(super) mod minimum;
pub(super) mod multiply;
pub(super) mod video;
pub(super) mod xmad;

use super::builder::Builder;

impl Builder<'_> {
    /// Takes `.U32` or `.S32`, and gives the letter of the PTX type. Listings leave out the signed one.
    pub fn signedness(&mut self) -> char {
        self.choose(&[("U32", 'u'), ("S32", 's')]).unwrap_or('s')
    }
}
