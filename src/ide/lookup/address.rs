//! Reads an address as people paste it from a listing, a sanitizer's report or a simulator's trace.

use crate::isa::Space;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Address {
    /// `c[0x0][0x168]`. On Tesla the offset counts elements of this many bytes.
    Constant {
        bank: u8,
        offset: u64,
        unit: u64,
    },
    /// PTXPlus's `constant0[0x4000]`.
    InBank {
        name: String,
        offset: u64,
    },
    /// `const:0x10`, in whichever bank holds the program's variables.
    UserConstant(u64),
    Parameter(u64),
    Data(Space, u64),
    Code {
        function: Option<String>,
        offset: u64,
    },
    /// GPGPU-Sim's, which runs through a whole module.
    ProgramCounter(u64),
}

pub(super) const FORMS: &str = "`c[0x0][0x168]`, `shared:0x40` (or `local:`, `const:`, `global:`, `param:`), `0x1a0`, `kernel+0x1a0` or `PC=0x018`";

/// Decimal, unless it starts with `0x`.
fn number(text: &str) -> Option<u64> {
    ptxls_syntax::elf::number(&text.trim().to_ascii_lowercase())
}

/// The digits at the start of `text`. Tools print code addresses in hexadecimal, with or without `0x`.
fn leading_hexadecimal(text: &str) -> Option<(u64, &str)> {
    let text = text.trim_start();
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_hexdigit());
    let value = u64::from_str_radix(&digits[..digits.len() - rest.len()], 16).ok()?;
    (!rest.starts_with(|c: char| c.is_alphanumeric() || c == '_')).then_some((value, rest.trim()))
}

impl Address {
    pub(super) fn parse(text: &str) -> Option<Address> {
        let text = text.trim().trim_start_matches(['=', ' ']);
        if let Some(start) = text.to_ascii_lowercase().find("pc=") {
            return Some(Address::ProgramCounter(leading_hexadecimal(&text[start + 3..])?.0));
        }
        Self::in_space(text).or_else(|| Self::operand(text)).or_else(|| Self::code(text))
    }

    fn in_space(text: &str) -> Option<Address> {
        let (space, offset) = text.split_once(':')?;
        let offset = number(offset)?;
        Some(match space.trim().trim_start_matches('.').to_ascii_lowercase().as_str() {
            "shared" => Address::Data(Space::Shared, offset),
            "local" => Address::Data(Space::Local, offset),
            "global" => Address::Data(Space::Global, offset),
            "const" | "constant" => Address::UserConstant(offset),
            "param" => Address::Parameter(offset),
            _ => return None,
        })
    }

    fn operand(text: &str) -> Option<Address> {
        let text = text.replace(' ', "");
        let (brackets, suffix) = text.trim_start_matches(['-', '|', '~']).rsplit_once(']')?;
        let (space, inside) = brackets.split_once('[')?;
        // Only the constant part of `R1+0x8` can be looked up.
        let offset = number(inside.rsplit(['[', '+']).next()?)?;
        let unit = if suffix.contains("16") {
            2
        } else if suffix.contains('8') {
            1
        } else {
            4
        };
        Some(match space {
            "c" => Address::Constant {
                bank: number(inside.split_once(']')?.0)?.try_into().ok()?,
                offset,
                unit,
            },
            "g" => Address::Data(Space::Shared, offset.checked_mul(unit)?),
            "s" => Address::Data(Space::Shared, offset),
            "l" | "local" => Address::Data(Space::Local, offset),
            "" if inside.starts_with("R1+") => Address::Data(Space::Local, offset),
            _ if space.starts_with("constant") => {
                Address::InBank { name: space.to_owned(), offset }
            }
            _ => return None,
        })
    }

    /// compute-sanitizer prints `at kernel(int*)+0x1a0 in a.cu:7`, and used to print `at 0x1a0 in kernel(int*)`.
    fn code(text: &str) -> Option<Address> {
        let text = text.strip_prefix("at ").unwrap_or(text);
        if let Some((function, offset)) =
            text.rsplit_once("+0x").or_else(|| text.rsplit_once("+ 0x"))
        {
            return Some(Address::Code {
                function: Some(function.trim().to_owned()),
                offset: leading_hexadecimal(offset)?.0,
            });
        }
        let (offset, rest) =
            leading_hexadecimal(text.trim_start_matches("/*").trim_start_matches("l0x"))?;
        let function = match rest.strip_prefix("in ") {
            // With line information, `a.cu:7:` stands before the name.
            Some(place) => Some(
                place
                    .splitn(3, ':')
                    .nth(2)
                    .filter(|_| place.split(':').nth(1).and_then(number).is_some())
                    .unwrap_or(place),
            ),
            None if rest.is_empty() || rest.starts_with("*/") => None,
            None => return None,
        };
        Some(Address::Code { function: function.map(str::to_owned), offset })
    }
}
