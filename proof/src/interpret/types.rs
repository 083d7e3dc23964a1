//! PTX's types and state spaces. Every value travels as a `u64`, extended as its type says.

use super::float::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Predicate,
    Unsigned(u32),
    Signed(u32),
    Float(Format),
    FloatPair(Format),
    /// A word of narrower integers.
    Packed {
        bits: u32,
        signed: bool,
    },
}

pub(super) const U32: Type = Type::Unsigned(32);
pub(super) const U64: Type = Type::Unsigned(64);
pub(super) const S32: Type = Type::Signed(32);
pub(super) const F32: Type = Type::Float(Format::F32);
pub(super) const F64: Type = Type::Float(Format::F64);

impl Type {
    pub(super) fn parse(name: &str) -> Option<Type> {
        let float = |name| match name {
            "e4m3" => Some(Format::E4M3),
            "e5m2" => Some(Format::E5M2),
            "f16" => Some(Format::F16),
            "bf16" => Some(Format::BF16),
            "f32" => Some(Format::F32),
            "f64" => Some(Format::F64),
            _ => None,
        };
        if let Some(format) = float(name) {
            return Some(Type::Float(format));
        }
        match (name, name.split_at_checked(1)?) {
            ("pred", _) => Some(Type::Predicate),
            ("u16x2" | "s16x2", (kind, _)) => Some(Type::Packed { bits: 16, signed: kind == "s" }),
            ("u8x4" | "s8x4", (kind, _)) => Some(Type::Packed { bits: 8, signed: kind == "s" }),
            (_, ("b" | "u", bits @ ("8" | "16" | "32" | "64"))) => {
                bits.parse().ok().map(Type::Unsigned)
            }
            (_, ("s", bits @ ("8" | "16" | "32" | "64"))) => bits.parse().ok().map(Type::Signed),
            _ => float(name.strip_suffix("x2")?).filter(|it| it.bits() < 64).map(Type::FloatPair),
        }
    }

    pub(super) fn integer(bits: u32, signed: bool) -> Type {
        if signed { Type::Signed(bits) } else { Type::Unsigned(bits) }
    }

    pub(super) fn bits(self) -> u32 {
        match self {
            Type::Predicate => 1,
            Type::Unsigned(bits) | Type::Signed(bits) => bits,
            Type::Float(format) => format.bits(),
            Type::FloatPair(format) => 2 * format.bits(),
            Type::Packed { .. } => 32,
        }
    }

    pub(super) fn bytes(self) -> u64 {
        u64::from(self.bits().div_ceil(8))
    }

    pub(super) fn is_signed(self) -> bool {
        matches!(self, Type::Signed(_))
    }

    pub(super) fn format(self) -> Option<Format> {
        match self {
            Type::Float(format) | Type::FloatPair(format) => Some(format),
            _ => None,
        }
    }

    /// The type of one of the values packed in this one, and their number.
    pub(super) fn elements(self) -> (Type, u32) {
        match self {
            Type::FloatPair(format) => (Type::Float(format), 2),
            Type::Packed { bits, signed } => (Type::integer(bits, signed), 32 / bits),
            _ => (self, 1),
        }
    }

    /// Keeps the type's bits of `value`, and fills the rest with zeros or the sign.
    pub(super) fn extend(self, value: u64) -> u64 {
        let spare = 64 - self.bits();
        match self {
            Type::Signed(_) => ((value << spare) as i64 >> spare) as u64,
            _ => value << spare >> spare,
        }
    }

    /// The number that an integer's bits stand for.
    pub(super) fn number(self, value: u64) -> i128 {
        let value = self.extend(value);
        if self.is_signed() { i128::from(value as i64) } else { i128::from(value) }
    }

    /// The nearest value that this integer type has.
    pub(super) fn saturate(self, number: i128) -> u64 {
        let lowest = if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 };
        number.clamp(lowest, lowest + (1 << self.bits()) - 1) as u64
    }

    /// A float changes its sign bit alone, even if it is a NaN.
    pub(super) fn negate(self, value: u64) -> u64 {
        match self {
            Type::Float(format) => value ^ format.sign(),
            Type::FloatPair(format) => value ^ format.sign() ^ format.sign() << format.bits(),
            _ => value.wrapping_neg(),
        }
    }
}

/// A mask of the lowest `count` bits.
pub(super) fn low_bits(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    Generic,
    Global,
    Shared,
    Local,
    Constant,
    Parameter,
}

impl Space {
    pub(super) fn parse(name: &str) -> Option<Space> {
        match name {
            "global" => Some(Space::Global),
            "shared" | "shared::cta" | "shared::cluster" => Some(Space::Shared),
            "local" => Some(Space::Local),
            "const" => Some(Space::Constant),
            "param" | "param::entry" | "param::func" => Some(Space::Parameter),
            _ => None,
        }
    }
}

/// Where the other spaces lie among generic addresses.
#[derive(Clone, Copy, Default)]
pub(super) struct Windows {
    /// Before sm_60 they lie in the first 4 GiB, and compilers rely on that.
    pub are_low: bool,
}

impl Windows {
    fn size_in_bits(self) -> u32 {
        if self.are_low { 24 } else { 32 }
    }

    pub(super) fn start(self, space: Space) -> u64 {
        let number = match space {
            Space::Generic | Space::Global => return 0,
            Space::Shared => 0xf1,
            Space::Local => 0xf2,
            Space::Constant => 0xf3,
            Space::Parameter => 0xf4,
        };
        number << self.size_in_bits()
    }

    /// The space that a generic address points to, and the address there.
    pub(super) fn resolve(self, address: u64) -> (Space, u64) {
        let spaces = [Space::Shared, Space::Local, Space::Constant, Space::Parameter];
        let holds = |space: &Space| self.start(*space) == address & !low_bits(self.size_in_bits());
        let space = spaces.into_iter().find(holds).unwrap_or(Space::Global);
        (space, address - self.start(space))
    }
}
