//! The reads and writes of an instruction that no rule understands, as far as its row and its notation tell.

use ptxls_syntax::sass::OperandKind;
use ptxls_syntax::sass::{BaseForm, Instruction, Operand, Prefix};

use super::mentions::Mentions;
use crate::isa::ptx::Role;
use crate::isa::sass::{Flow, Opcode, Widths, geometry};
use crate::isa::{Generation, Space};
use crate::model::sass::Listed;

/// An unknown opcode is taken to write its first register.
const USUAL_RESULTS: &str = "pr";

pub(super) fn guess_mentions(listed: &Listed, generation: Generation) -> Mentions {
    let (syntax, row) = (&listed.syntax, listed.opcode.map(Opcode::row));
    let widths = row.map_or(Widths::BySize, |row| row.widths);
    let results = match row {
        _ if widths == Widths::TextureQuery && generation == Generation::Volta => "rr",
        Some(row) => row.results,
        None if listed.flow == Flow::Next => USUAL_RESULTS,
        None => "",
    };
    let result_count = count_results(results, &syntax.operands);
    let has_wide_addresses = syntax.has_modifier("E")
        && !matches!(row.and_then(|row| row.memory), Some((Space::Local | Space::Const, _)));

    let mut mentions = Mentions::new(syntax);
    for (position, operand) in syntax.operands.iter().enumerate() {
        let role = if position < result_count { Role::Write } else { Role::Read };
        if let Some(register) = operand.register() {
            let count = match widths {
                _ if register.is_predicate() => 1,
                Widths::Pairs => 2,
                Widths::TextureQuery => {
                    1 + u32::from(role == Role::Read && syntax.has_modifier("B"))
                }
                Widths::BySize | Widths::Surface => words_by_size(syntax),
            };
            mentions.claim(register, count, role);
        } else if let OperandKind::Memory { prefix, descriptor, address } = &operand.kind {
            let is_descriptor = matches!(prefix, Prefix::Descriptor | Prefix::MatrixDescriptor)
                && descriptor.is_none();
            let count = match (widths, address.base_form) {
                (Widths::Surface, _) => {
                    syntax.modifiers().find_map(geometry).map_or(1, |shape| shape.coordinates)
                }
                (_, BaseForm::Wide | BaseForm::Narrow) => 2,
                _ => 1 + u32::from(has_wide_addresses || is_descriptor),
            };
            let base_count = if address.base_form == BaseForm::Narrow { 1 } else { count };
            address.base.into_iter().for_each(|base| mentions.claim(base, base_count, Role::Read));
            address
                .uniform
                .into_iter()
                .for_each(|uniform| mentions.claim(uniform, count, Role::Read));
        }
    }
    mentions
}

/// `pattern` is the row's, and any of its results may be absent.
fn count_results(pattern: &str, operands: &[Operand]) -> usize {
    let fits = |letter: char, operand: &Operand| {
        operand.register().is_some_and(|it| it.is_predicate() == (letter == 'p'))
    };
    pattern.chars().fold(0, |count, letter| {
        count + usize::from(operands.get(count).is_some_and(|it| fits(letter, it)))
    })
}

fn words_by_size(instruction: &Instruction) -> u32 {
    let words = instruction.modifiers().find_map(|modifier| match modifier {
        "64" | "U64" | "S64" | "SD64" | "F64" | "WIDE" => Some(2),
        "128" | "256" => Some(4),
        _ => None,
    });
    words.unwrap_or(1)
}
