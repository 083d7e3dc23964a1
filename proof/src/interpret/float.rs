//! IEEE arithmetic on bit patterns, in every format and rounding mode, independent of the host's.

use std::cmp::Ordering;

pub(super) use rustc_apfloat::Round;
use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::types::low_bits;

pub(super) const NEAREST: Round = Round::NearestTiesToEven;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    E4M3,
    E5M2,
    F16,
    BF16,
    F32,
    F64,
}

/// Evaluates `$body` with `$F` naming the soft-float type of `$format`.
macro_rules! with_type {
    ($format:expr, $F:ident => $body:expr) => {
        with_type!($format, $F => $body; E4M3 Float8E4M3FN, E5M2 Float8E5M2, F16 Half, BF16 BFloat, F32 Single, F64 Double)
    };
    ($format:expr, $F:ident => $body:expr; $($variant:ident $soft:ty),*) => {
        match $format {
            $(Format::$variant => {
                type $F = $soft;
                $body
            })*
        }
    };
}

impl Format {
    pub(super) fn bits(self) -> u32 {
        with_type!(self, F => F::BITS as u32)
    }

    pub(super) fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub(super) fn one(self) -> u64 {
        self.round_f64(1.0, NEAREST)
    }

    pub(super) fn largest(self) -> u64 {
        with_type!(self, F => F::largest().to_bits() as u64)
    }

    /// The NaN that operations give.
    pub(super) fn nan(self) -> u64 {
        if self == Format::F64 { 0xfff8 << 48 } else { low_bits(self.bits() - 1) }
    }

    pub(super) fn is_nan(self, value: u64) -> bool {
        self.to_f64(value).is_nan()
    }

    pub(super) fn is_subnormal(self, value: u64) -> bool {
        let magnitude = value & !self.sign();
        magnitude != 0 && magnitude < with_type!(self, F => 1 << (F::PRECISION - 1))
    }

    /// `.ftz`: a subnormal becomes the zero of its sign.
    pub(super) fn flush(self, value: u64) -> u64 {
        if self.is_subnormal(value) { value & self.sign() } else { value }
    }

    /// `.sat`: into [+0, 1], with NaN as zero.
    pub(super) fn saturate(self, value: u64) -> u64 {
        match self.to_f64(value) {
            number if number > 1.0 => self.one(),
            number if number > 0.0 => value,
            _ => 0,
        }
    }

    /// Exact, as no format is wider.
    pub(super) fn to_f64(self, value: u64) -> f64 {
        match self {
            Format::F64 => f64::from_bits(value),
            Format::F32 => f32::from_bits(value as u32).into(),
            _ => with_type!(self, F => {
                let wide: Double = read::<F>(value).convert(&mut false).value;
                f64::from_bits(wide.to_bits() as u64)
            }),
        }
    }

    pub(super) fn round_f64(self, number: f64, round: Round) -> u64 {
        let wide = read::<Double>(number.to_bits());
        with_type!(self, F => self.result::<F>(wide.convert_r(round, &mut false).value))
    }

    pub(super) fn round_integer(self, number: i128, round: Round) -> u64 {
        with_type!(self, F => self.result(F::from_i128_r(number, round).value))
    }

    pub(super) fn compare(self, a: u64, b: u64) -> Option<Ordering> {
        self.to_f64(a).partial_cmp(&self.to_f64(b))
    }

    pub(super) fn add(self, a: u64, b: u64, round: Round) -> u64 {
        with_type!(self, F => self.result(read::<F>(a).add_r(read(b), round).value))
    }

    pub(super) fn multiply(self, a: u64, b: u64, round: Round) -> u64 {
        with_type!(self, F => self.result(read::<F>(a).mul_r(read(b), round).value))
    }

    pub(super) fn divide(self, a: u64, b: u64, round: Round) -> u64 {
        with_type!(self, F => self.result(read::<F>(a).div_r(read(b), round).value))
    }

    pub(super) fn multiply_add(self, a: u64, b: u64, c: u64, round: Round) -> u64 {
        with_type!(self, F => self.result(read::<F>(a).mul_add_r(read(b), read(c), round).value))
    }

    pub(super) fn square_root(self, a: u64, round: Round) -> u64 {
        let number = self.to_f64(a);
        let nearest = self.round_f64(number.sqrt(), NEAREST);
        // The square of a double is exact in quadruple precision, and tells which way it was rounded.
        let widen = |it: f64| -> Quad { read::<Double>(it.to_bits()).convert(&mut false).value };
        let root = widen(self.to_f64(nearest));
        match (round, (root * root).value.partial_cmp(&widen(number))) {
            (Round::TowardPositive, Some(Ordering::Less)) => nearest + 1,
            (Round::TowardNegative | Round::TowardZero, Some(Ordering::Greater)) => nearest - 1,
            _ => nearest,
        }
    }

    fn result<F: Float>(self, value: F) -> u64 {
        if value.is_nan() { self.nan() } else { value.to_bits() as u64 }
    }
}

fn read<F: Float>(bits: u64) -> F {
    F::from_bits(bits.into())
}

pub(super) fn round_to_integral(number: f64, round: Round) -> f64 {
    match round {
        Round::NearestTiesToEven => number.round_ties_even(),
        Round::NearestTiesToAway => number.round(),
        Round::TowardPositive => number.ceil(),
        Round::TowardNegative => number.floor(),
        Round::TowardZero => number.trunc(),
    }
}
