//! The C++ types that a translation uses.

use std::fmt;

use crate::isa::ptx::Type;
use crate::print::program::types::{is_real, is_signed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Class {
    Bool,
    Unsigned,
    Signed,
    Float,
}

/// A number, a vector of numbers such as `float4`, or a pointer to either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct CType {
    pub class: Class,
    /// The width of one number.
    pub number_bits: u32,
    pub lanes: u32,
    pub is_pointer: bool,
}

pub(super) const BOOL: CType = CType::number(Class::Bool, 1);
pub(super) const BYTE: CType = CType::unsigned(8);
pub(super) const INT: CType = CType::number(Class::Signed, 32);
pub(super) const UNSIGNED: CType = CType::unsigned(32);

/// Each number's name, and the stem of its vectors' names.
const NAMES: [(Class, u32, &str, &str); 11] = [
    (Class::Bool, 1, "bool", "bool"),
    (Class::Unsigned, 8, "unsigned char", "uchar"),
    (Class::Signed, 8, "signed char", "char"),
    (Class::Unsigned, 16, "unsigned short", "ushort"),
    (Class::Signed, 16, "short", "short"),
    (Class::Unsigned, 32, "unsigned", "uint"),
    (Class::Signed, 32, "int", "int"),
    (Class::Unsigned, 64, "unsigned long long", "ulonglong"),
    (Class::Signed, 64, "long long", "longlong"),
    (Class::Float, 32, "float", "float"),
    (Class::Float, 64, "double", "double"),
];

impl CType {
    pub const fn number(class: Class, bits: u32) -> CType {
        CType {
            class: if bits == 1 { Class::Bool } else { class },
            number_bits: bits,
            lanes: 1,
            is_pointer: false,
        }
    }

    pub const fn unsigned(bits: u32) -> CType {
        CType::number(Class::Unsigned, bits)
    }

    pub fn integer(bits: u32, is_signed: bool) -> CType {
        CType::number(if is_signed { Class::Signed } else { Class::Unsigned }, bits)
    }

    /// The type for a value of `bits` that PTX takes as `ty`. A format such as `.f16` is its bits.
    pub fn for_ptx(ty: Type, bits: u32) -> CType {
        if is_real(ty) {
            CType::number(Class::Float, bits)
        } else {
            CType::integer(bits, is_signed(ty))
        }
    }

    /// A number, or a pointer to one, as a demangler spells it.
    pub fn parse(name: &str) -> Option<CType> {
        let (name, is_pointer) = name.strip_suffix('*').map_or((name, false), |name| (name, true));
        let name = match name.trim_end_matches(" volatile").trim_end_matches(" const") {
            "unsigned int" => "unsigned",
            "long" => "long long",
            "unsigned long" => "unsigned long long",
            "char" => "signed char",
            "bool" => "unsigned char",
            name => name,
        };
        let &(class, bits, ..) = NAMES.iter().find(|row| row.2 == name)?;
        Some(CType { is_pointer, ..CType::number(class, bits) })
    }

    pub fn bits(self) -> u32 {
        if self.is_pointer { 64 } else { self.number_bits * self.lanes }
    }

    pub fn bytes(self) -> i64 {
        self.bits().div_ceil(8).into()
    }

    pub fn pointer(self) -> CType {
        CType { is_pointer: true, ..self }
    }

    pub fn pointee(self) -> CType {
        CType { is_pointer: false, ..self }
    }

    pub fn lane(self) -> CType {
        CType { lanes: 1, ..self }
    }

    pub fn is(self, class: Class) -> bool {
        self.class == class && !self.is_pointer
    }

    pub fn is_integer(self) -> bool {
        self.is(Class::Signed) || self.is(Class::Unsigned)
    }

    /// `float *name`.
    pub fn declare(self, name: &str) -> String {
        format!("{self}{}{name}", if self.is_pointer { "" } else { " " })
    }

    /// The first letters of its variables' names.
    pub fn stem(self) -> &'static str {
        match (self.class, self.number_bits) {
            _ if self.is_pointer => "p",
            _ if self.lanes > 1 => "v",
            (Class::Bool, _) => "c",
            (Class::Float, 32) => "f",
            (Class::Float, _) => "d",
            (_, 64) => "w",
            (Class::Signed, 32) => "i",
            (_, 32) => "u",
            _ => "h",
        }
    }
}

impl fmt::Display for CType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = NAMES
            .iter()
            .find(|row| (row.0, row.1) == (self.class, self.number_bits))
            .unwrap_or(&NAMES[3]);
        if self.lanes == 1 {
            f.write_str(row.2)?
        } else {
            write!(f, "{}{}", row.3, self.lanes)?
        }
        f.write_str(if self.is_pointer { " *" } else { "" })
    }
}
