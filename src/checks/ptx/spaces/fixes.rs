//! The ways to mend an address: name its space, convert it, or stop converting it.

use ptxls_syntax::TextRange;

use crate::isa::Space;
use crate::isa::ptx::{Mnemonic, Platform, Type};
use crate::model::diagnostic::{Edit, Fix};
use crate::model::ptx::{Body, Instruction, Operand, OperandKind};

pub(super) struct Mender<'a> {
    pub body: &'a Body,
    /// Of the item.
    pub text: &'a str,
    pub platform: Platform,
    pub instruction: &'a Instruction,
    pub mnemonic: &'a Mnemonic,
    pub operand: &'a Operand,
}

impl Mender<'_> {
    /// Makes the instruction take an address of `space`, if it has such a form.
    pub fn name_space(&self, space: Space) -> Option<Fix> {
        let mut words: Vec<&str> = self.mnemonic.text.split('.').collect();
        let first_modifier = self.mnemonic.opcode.name.split('.').count();
        let old = words
            .iter()
            .skip(first_modifier)
            .position(|word| Space::from_name(word).is_some())
            .map(|index| index + first_modifier);
        let title = match (old, space) {
            _ if self.mnemonic.spaces.len() > 1 => return None,
            (Some(old), Space::Generic) => format!("Remove `.{}`", words.remove(old)),
            (Some(old), _) => format!(
                "Change `.{}` to `.{}`",
                std::mem::replace(&mut words[old], space.name()),
                space.name()
            ),
            (None, _) => {
                // Where the manual puts it: before the operation of an atomic, and else before the type.
                let is_later = |word: &&str| {
                    Type::from_name(word).is_some() || matches!(*word, "v2" | "v4" | "v8")
                };
                let place =
                    words.iter().position(is_later).filter(|_| !matches!(words[0], "atom" | "red"));
                words.insert(place.unwrap_or(first_modifier).min(words.len()), space.name());
                format!("Add `.{}`", space.name())
            }
        };
        let mended = words.join(".");
        let exists = Mnemonic::get(&mended, false)?
            .signatures
            .iter()
            .any(|signature| signature.is_available(self.platform));
        exists.then(|| Fix::replace(title, self.instruction.mnemonic_range, mended))
    }

    /// Converts into a new register in a block of its own, so that no other use changes.
    pub fn insert_conversion(&self, space: Space, is_to_generic: bool) -> Option<Fix> {
        let base = self.body[self.operand.parts].first()?;
        let OperandKind::Register(register, _) = base.kind else { return None };
        let (bits, source, range) =
            (self.body[register].ty?.bits(), &self.text[base.range], self.instruction.range);
        let line = self.text[..range.start().into()].rsplit('\n').next().unwrap_or_default();
        let indent = &line[..line.len() - line.trim_start().len()];
        let line_break = if self.text[range.end().into()..]
            .split('\n')
            .next()
            .is_some_and(|rest| rest.ends_with('\r'))
        {
            "\r\n"
        } else {
            "\n"
        };
        let opcode = format!("cvta{}.{}", if is_to_generic { "" } else { ".to" }, space.name());
        let name = if source == "%address" { "%converted" } else { "%address" };
        let before = format!(
            "{{ .reg .u{bits} {name};{line_break}{indent}{opcode}.u{bits} {name}, {source};{line_break}{indent}"
        );
        let edits = vec![
            Edit::Replace(TextRange::empty(range.start()), before),
            Edit::Replace(base.range, name.to_owned()),
            Edit::Replace(TextRange::empty(range.end()), " }".to_owned()),
        ];
        Some(Fix { title: format!("Insert `{opcode}`"), edits })
    }

    /// Turns a `cvta` into a move.
    pub fn remove_conversion(&self, conversion: &Instruction) -> Option<Fix> {
        let mnemonic = conversion
            .mnemonic
            .as_ref()
            .filter(|mnemonic| mnemonic.opcode.name.starts_with("cvta"))?;
        Some(Fix::replace(
            "Remove the `cvta`".to_owned(),
            conversion.mnemonic_range,
            format!("mov{}", mnemonic.types.first()?),
        ))
    }
}
