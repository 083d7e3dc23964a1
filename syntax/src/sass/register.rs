//! The registers of SASS, as listings name them.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register {
    pub class: RegisterClass,
    /// `None` for `RZ`, `URZ`, `PT` and `UPT`.
    pub index: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RegisterClass {
    General,
    Uniform,
    Predicate,
    UniformPredicate,
    /// `B0`, a convergence barrier.
    Barrier,
    /// Tesla's `A1`.
    Address,
    /// Tesla's `C0`.
    Flags,
}

impl RegisterClass {
    fn prefix(self) -> &'static str {
        match self {
            RegisterClass::General => "R",
            RegisterClass::Uniform => "UR",
            RegisterClass::Predicate => "P",
            RegisterClass::UniformPredicate => "UP",
            RegisterClass::Barrier => "B",
            RegisterClass::Address => "A",
            RegisterClass::Flags => "C",
        }
    }
}

impl Register {
    pub fn is_predicate(self) -> bool {
        matches!(self.class, RegisterClass::Predicate | RegisterClass::UniformPredicate)
    }

    pub fn parse(text: &str) -> Option<Register> {
        use RegisterClass::*;
        let (class, digits) = match text.as_bytes() {
            b"RZ" => return Some(Register { class: General, index: None }),
            b"URZ" => return Some(Register { class: Uniform, index: None }),
            b"PT" | b"pt" => return Some(Register { class: Predicate, index: None }),
            b"UPT" => return Some(Register { class: UniformPredicate, index: None }),
            [b'U', b'R', ..] => (Uniform, &text[2..]),
            [b'U', b'P', ..] => (UniformPredicate, &text[2..]),
            [b'R', ..] => (General, &text[1..]),
            [b'P', ..] => (Predicate, &text[1..]),
            [b'B', ..] => (Barrier, &text[1..]),
            [b'A', ..] => (Address, &text[1..]),
            [b'C', ..] => (Flags, &text[1..]),
            _ => return None,
        };
        let index: u8 = digits.parse().ok()?;
        Some(Register { class, index: Some(index.into()) })
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.class.prefix())?;
        match (self.index, self.class) {
            (Some(index), _) => write!(f, "{index}"),
            (None, RegisterClass::General | RegisterClass::Uniform) => f.write_str("Z"),
            (None, _) => f.write_str("T"),
        }
    }
}
