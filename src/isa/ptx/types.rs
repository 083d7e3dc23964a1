//! PTX's types.

use std::fmt;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// A type such as `.u32`, as a position in the table below.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeClass {
    Bits,
    Unsigned,
    Signed,
    Float,
    Predicate,
    /// A format that only instructions name, such as `.bf16`. Its values live in `.b` registers.
    Format,
    /// A texture, sampler or surface.
    Handle,
}

use TypeClass::{Bits, Float, Format, Handle, Predicate, Signed, Unsigned};

#[rustfmt::skip]
const TYPES: &[(&str, TypeClass, u16)] = &[
    ("pred", Predicate, 1), ("b32", Bits, 32), ("u32", Unsigned, 32), ("u64", Unsigned, 64),
    ("f16x2", Float, 32), ("f16", Float, 16), ("f32", Float, 32), ("f64", Float, 64),
    ("b8", Bits, 8), ("b16", Bits, 16), ("b64", Bits, 64), ("b128", Bits, 128),
    ("u8", Unsigned, 8), ("u16", Unsigned, 16),
    ("s8", Signed, 8), ("s16", Signed, 16), ("s32", Signed, 32), ("s64", Signed, 64),
    ("texref", Handle, 64), ("samplerref", Handle, 64), ("surfref", Handle, 64),
    ("bf16", Format, 16), ("bf16x2", Format, 32), ("tf32", Format, 32), ("f32x2", Format, 64),
    ("u16x2", Format, 32), ("s16x2", Format, 32), ("u8x4", Format, 32), ("s8x4", Format, 32),
    ("e4m3", Format, 8), ("e5m2", Format, 8), ("e3m2", Format, 8), ("e2m3", Format, 8),
    ("e2m1", Format, 4), ("ue8m0", Format, 8), ("ue4m3", Format, 8),
    ("e4m3x2", Format, 16), ("e5m2x2", Format, 16), ("e3m2x2", Format, 16), ("e2m3x2", Format, 16),
    ("e2m1x2", Format, 8), ("ue8m0x2", Format, 16), ("ue5m3x2", Format, 16), ("s2f6x2", Format, 16),
    ("e4m3x4", Format, 32), ("e5m2x4", Format, 32), ("e3m2x4", Format, 32), ("e2m3x4", Format, 32),
    ("e2m1x4", Format, 16), ("e2m1p4x4", Format, 32), ("ue8m0x4", Format, 32),
    ("b1", Format, 1), ("b2", Format, 2), ("b4", Format, 4), ("u2", Format, 2), ("s2", Format, 2),
    ("u4", Format, 4), ("s4", Format, 4),
    ("b8x16", Format, 128), ("b6x16_p32", Format, 128), ("b4x16_p64", Format, 128),
];

impl Type {
    pub const PRED: Type = Type::named("pred");
    pub const B32: Type = Type::named("b32");
    pub const U32: Type = Type::named("u32");
    pub const S32: Type = Type::named("s32");
    pub const F32: Type = Type::named("f32");
    pub const U64: Type = Type::named("u64");
    pub const F16X2: Type = Type::named("f16x2");
    pub const F16: Type = Type::named("f16");

    /// For constants, where a name that the table lacks stops the build.
    pub const fn named(name: &str) -> Type {
        let mut position = 0;
        while !TYPES[position].0.eq_ignore_ascii_case(name) {
            position += 1;
        }
        Type(position as u8)
    }

    /// `name` has no dot.
    pub fn from_name(name: &str) -> Option<Type> {
        static BY_NAME: LazyLock<FxHashMap<&str, Type>> =
            LazyLock::new(|| Type::all().map(|ty| (ty.name(), ty)).collect());
        BY_NAME.get(name).copied()
    }

    pub fn with(class: TypeClass, bits: u32) -> Option<Type> {
        Type::all().find(|ty| ty.class() == class && ty.bits() == bits)
    }

    pub fn all() -> impl Iterator<Item = Type> {
        (0..TYPES.len() as u8).map(Type)
    }

    pub fn name(self) -> &'static str {
        TYPES[usize::from(self.0)].0
    }

    pub fn class(self) -> TypeClass {
        TYPES[usize::from(self.0)].1
    }

    pub fn bits(self) -> u32 {
        u32::from(TYPES[usize::from(self.0)].2)
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_integer(self) -> bool {
        matches!(self.class(), Unsigned | Signed)
    }

    pub fn is_integer_or_bits(self) -> bool {
        matches!(self.class(), Unsigned | Signed | Bits)
    }

    /// Whether a register of type `register` can be an operand of this type.
    pub fn accepts(self, register: Type, may_be_wider: bool) -> bool {
        if self == register {
            return true;
        }
        let is_wide_enough = register.bits() == self.bits()
            || (may_be_wider && register.bits() > self.bits() && self.class() != Format);
        is_wide_enough
            && match (self.class(), register.class()) {
                (Predicate, _) | (_, Predicate) => false,
                (Bits, _) | (_, Bits) => true,
                // ptxas takes `.f16x2` for an integer.
                (Unsigned | Signed | Handle, _) => register.is_integer() || register == Type::F16X2,
                _ => false,
            }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".{}", self.name())
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
