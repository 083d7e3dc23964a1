//! Mistakes that ptxas compiles without a word. `tables/tolerated.txt` lists them.

use super::Mnemonic;
use super::rows::{columns, rows};

const TABLE: &str = include_str!("tables/tolerated.txt");

/// A way in which an instruction departs from every form. The table says what each means.
#[derive(Clone, Copy)]
pub enum Slip<'a> {
    Bare(&'a str),
    Vector(&'a str),
    Scalar(&'a str),
    Integer(&'a str),
    Type(&'a str),
    Kept(&'a str),
    Space,
    Count(usize),
    /// `is_known` says that another form of the opcode has the modifier.
    Stray {
        word: &'a str,
        is_known: bool,
    },
    Missing(&'a str),
}

impl Slip<'_> {
    pub fn is_tolerated_in(self, mnemonic: &Mnemonic) -> bool {
        let (kind, subject) = match self {
            Slip::Bare(operand) => ("bare", operand.to_owned()),
            Slip::Vector(operand) => ("vector", operand.to_owned()),
            Slip::Scalar(operand) => ("scalar", operand.to_owned()),
            Slip::Integer(operand) => ("integer", operand.to_owned()),
            Slip::Type(operand) => ("type", operand.to_owned()),
            Slip::Kept(operand) => ("kept", operand.to_owned()),
            Slip::Space => ("space", String::new()),
            Slip::Count(count) => ("count", count.to_string()),
            Slip::Stray { word, is_known: false } => ("stray", word.to_owned()),
            Slip::Stray { word, is_known: true } => ("extra", word.to_owned()),
            Slip::Missing(word) => ("missing", word.to_owned()),
        };
        rows(TABLE).map(columns).any(|[opcodes, modifier, own_kind, subjects]| {
            own_kind == kind
                && opcodes.split(' ').any(|pattern| stands_for(pattern, mnemonic.opcode.name))
                && (modifier.is_empty() || mnemonic.has(modifier))
                && (subjects.is_empty() || subjects.split(' ').any(|own| own == subject))
        })
    }
}

fn stands_for(pattern: &str, opcode: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == opcode, |start| opcode.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::ptx::Opcode;

    /// A misspelt row would match nothing, and nobody would notice.
    #[test]
    fn each_row_names_real_opcodes_and_a_kind_that_the_table_explains() {
        for [opcodes, _, kind, _] in rows(TABLE).map(columns) {
            assert!(TABLE.contains(&format!("#   {kind} ")) && !kind.is_empty(), "{kind}");
            for pattern in opcodes.split(' ') {
                assert!(Opcode::all().iter().any(|it| stands_for(pattern, it.name)), "{pattern}");
            }
        }
    }
}
