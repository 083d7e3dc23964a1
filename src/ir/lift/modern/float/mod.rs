//! Floating-point arithmetic and conversions.

pub(super) mod arithmetic;
pub(super) mod convert;
pub(super) mod half;
pub(super) mod mixed;
pub(super) mod narrow;
pub(super) mod pack;
pub(super) mod special;

use crate::ir::lift::modern::prelude::*;

impl Builder<'_, '_> {
    pub fn rounding(&mut self) -> Rounding {
        let roundings = [
            ("RN", Rounding::Nearest),
            ("RZ", Rounding::TowardZero),
            ("RM", Rounding::Down),
            ("RP", Rounding::Up),
        ];
        self.choose(&roundings).unwrap_or(Rounding::Nearest)
    }

    pub fn flush(&mut self) -> Set<Adjustment> {
        self.adjustment("FTZ", Adjustment::Flush)
    }

    pub fn saturation(&mut self) -> Set<Adjustment> {
        self.adjustment("SAT", Adjustment::Saturate)
    }

    /// Takes the modifiers of a minimum or a maximum of floats.
    pub fn extreme_adjustments(&mut self) -> Set<Adjustment> {
        let signs = self.adjustment("XORSIGN", Adjustment::XorSigns);
        let magnitudes = (!signs.is_empty()).then_some(Adjustment::Magnitudes);
        self.flush() | self.adjustment("NAN", Adjustment::KeepNan) | signs | magnitudes
    }
}
