//! How an operation treats its numbers: their type, their rounding, and any adjustments.

use super::words::{Set, words};
use crate::isa::ptx::{Type, TypeClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mode {
    pub ty: Type,
    pub rounding: Option<Rounding>,
    pub adjustments: Set<Adjustment>,
}

words! {
    Rounding {
        Nearest = "rn",
        NearestAway = "rna",
        TowardZero = "rz",
        Down = "rm",
        Up = "rp",
        /// Up or down, by random bits that a last operand supplies.
        Stochastic = "rs",
        NearestWhole = "rni",
        TowardZeroWhole = "rzi",
        DownWhole = "rmi",
        UpWhole = "rpi",
        /// The result is the hardware's approximation.
        Approximate = "approx",
    }
}

words! {
    Adjustment {
        /// The result is zero if a source is the NaN that marks a load out of bounds.
        OutOfBounds = "oob",
        /// Subnormal floats count as zero.
        Flush = "ftz",
        Saturate = "sat",
        /// A minimum or a maximum with a NaN is a NaN.
        KeepNan = "NaN",
        /// The result's sign is the exclusive or of the sources' signs.
        XorSigns = "xorsign",
        /// The sources' magnitudes are compared.
        Magnitudes = "abs",
        /// A negative result becomes zero.
        Rectify = "relu",
        SaturateToFinite = "satfinite",
        /// A result of minus zero becomes plus zero.
        PositiveZero = "pzo",
        /// A last operand is a power of two that scales both values of a conversion.
        ScaleBoth = "scaled::n1::ue8m0",
        /// A last operand holds a power of two for each value of a conversion.
        ScaleEach = "scaled::n2::ue8m0",
        /// A count of bits is taken modulo the width.
        Wrap = "wrap",
        /// A count of bits stops at the width.
        Clamp = "clamp",
        /// A bit's position is counted from the top.
        FromTop = "shiftamt",
        /// The operation also sets PTX's carry flag.
        SetCarry = "cc",
    }
}

pub const PRED: Mode = Mode::of(Type::named("pred"));
pub const B16: Mode = Mode::of(Type::named("b16"));
pub const B32: Mode = Mode::of(Type::named("b32"));
pub const B64: Mode = Mode::of(Type::named("b64"));
pub const B128: Mode = Mode::of(Type::named("b128"));
pub const U8: Mode = Mode::of(Type::named("u8"));
pub const S8: Mode = Mode::of(Type::named("s8"));
pub const U16: Mode = Mode::of(Type::named("u16"));
pub const S16: Mode = Mode::of(Type::named("s16"));
pub const U32: Mode = Mode::of(Type::named("u32"));
pub const S32: Mode = Mode::of(Type::named("s32"));
pub const U64: Mode = Mode::of(Type::named("u64"));
pub const S64: Mode = Mode::of(Type::named("s64"));
pub const F16: Mode = Mode::of(Type::named("f16"));
pub const F32: Mode = Mode::of(Type::named("f32"));
pub const F64: Mode = Mode::of(Type::named("f64"));
pub const BF16: Mode = Mode::of(Type::named("bf16"));

impl Mode {
    pub const fn of(ty: Type) -> Mode {
        Mode { ty, rounding: None, adjustments: Set::EMPTY }
    }

    pub fn rounded(self, rounding: impl Into<Option<Rounding>>) -> Mode {
        Mode { rounding: rounding.into(), ..self }
    }

    pub fn with(self, adjustments: impl Into<Set<Adjustment>>) -> Mode {
        Mode { adjustments: self.adjustments | adjustments, ..self }
    }

    pub fn has(self, adjustment: Adjustment) -> bool {
        self.adjustments.has(adjustment)
    }

    pub fn bits(self) -> u32 {
        self.ty.bits()
    }

    pub fn is_signed(self) -> bool {
        self.ty.class() == TypeClass::Signed
    }

    /// The type of the same class with another size, which must be one that the class has.
    pub fn resized(self, bits: u32) -> Mode {
        Mode {
            ty: Type::with(self.ty.class(), bits).expect("rules ask only for real types"),
            ..self
        }
    }
}

impl Rounding {
    /// The rounding in the same direction, to a whole number.
    pub fn to_whole(self) -> Rounding {
        match self {
            Rounding::Nearest => Rounding::NearestWhole,
            Rounding::TowardZero => Rounding::TowardZeroWhole,
            Rounding::Down => Rounding::DownWhole,
            Rounding::Up => Rounding::UpWhole,
            other => other,
        }
    }
}
