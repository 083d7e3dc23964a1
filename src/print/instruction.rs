//! The PTXPlus statements that every family writes, and their text.

use std::fmt::{self, Display, Formatter};

use smol_str::SmolStr;

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Instruction(Instruction),
    Label(SmolStr),
    /// A declaration, a brace or a comment, as it is printed.
    Line(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub guard: Option<Guard>,
    /// The opcode with its modifiers.
    pub mnemonic: SmolStr,
    pub operands: Vec<Operand>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Guard {
    pub is_negated: bool,
    /// `$p0`, or with a condition, `$p0.ne`.
    pub predicate: SmolStr,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// A register, a variable, a label or `_`.
    Name(SmolStr),
    Decimal(i64),
    /// Padded with zeros to `digits`.
    Hex {
        value: u64,
        digits: usize,
    },
    Single(u32),
    Double(u64),
    Negated(Box<Operand>),
    Not(Box<Operand>),
    /// `{a,b}`.
    Vector(Vec<Operand>),
    /// `a|b`, `a/b`, `a+b`, `a+=b` or `a, b`.
    Joined(&'static str, Box<[Operand; 2]>),
    /// `[address]`, after its space or array where it has one.
    Memory(SmolStr, Box<Operand>),
}

impl Operand {
    pub fn name(name: impl Into<SmolStr>) -> Operand {
        Operand::Name(name.into())
    }

    pub fn join(self, separator: &'static str, other: Operand) -> Operand {
        Operand::Joined(separator, Box::new([self, other]))
    }

    pub fn negated(self) -> Operand {
        Operand::Negated(Box::new(self))
    }

    pub fn memory(space: impl Into<SmolStr>, address: Operand) -> Operand {
        Operand::Memory(space.into(), Box::new(address))
    }
}

impl Display for Statement {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Statement::Instruction(instruction) => instruction.fmt(f),
            Statement::Label(label) => write!(f, "{label}:"),
            Statement::Line(line) => f.write_str(line),
        }
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(Guard { is_negated, predicate }) = &self.guard {
            write!(f, "@{}{predicate} ", if *is_negated { "!" } else { "" })?;
        }
        f.write_str(&self.mnemonic)?;
        for (index, operand) in self.operands.iter().enumerate() {
            f.write_str(if index == 0 { " " } else { ", " })?;
            operand.fmt(f)?;
        }
        f.write_str(";")
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Operand::Name(name) => f.write_str(name),
            Operand::Decimal(value) => write!(f, "{value}"),
            Operand::Hex { value, digits } => write!(f, "0x{value:0digits$x}"),
            Operand::Single(bits) => write!(f, "0f{bits:08X}"),
            Operand::Double(bits) => write!(f, "0d{bits:016X}"),
            Operand::Negated(operand) => write!(f, "-{operand}"),
            Operand::Not(operand) => write!(f, "!{operand}"),
            Operand::Joined(separator, sides) => write!(f, "{}{separator}{}", sides[0], sides[1]),
            Operand::Memory(space, address) => write!(f, "{space}[{address}]"),
            Operand::Vector(elements) => {
                f.write_str("{")?;
                for (index, element) in elements.iter().enumerate() {
                    write!(f, "{}{element}", if index == 0 { "" } else { "," })?;
                }
                f.write_str("}")
            }
        }
    }
}
