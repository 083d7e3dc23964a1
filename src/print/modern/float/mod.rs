//! Floating-point arithmetic and conversions.

pub(super) mod arithmetic;
pub(super) mod convert;
pub(super) mod half;
pub(super) mod special;

use super::builder::Builder;

impl Builder<'_> {
    /// Takes a rounding mode, and gives PTX's.
    pub fn rounding(&mut self) -> &'static str {
        self.choose(&[("RN", ".rn"), ("RZ", ".rz"), ("RM", ".rm"), ("RP", ".rp")]).unwrap_or(".rn")
    }

    pub fn flush(&mut self) -> &'static str {
        self.spell("FTZ", ".ftz")
    }

    pub fn saturation(&mut self) -> &'static str {
        self.spell("SAT", ".sat")
    }
}
