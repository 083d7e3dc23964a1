//! Pairs and vectors that start at an odd register.

use super::checker::Checker;
use crate::ir::{Fidelity, File, Mention};
use crate::model::diagnostic::Code;

pub(super) fn check(checker: &mut Checker) {
    let (listing, function) = (checker.listing, checker.function);
    for (index, listed) in listing.instructions.iter().enumerate() {
        let is_odd = |mention: &&Mention| {
            let starts_oddly = mention.first.is_some_and(|first| {
                matches!(first.file, File::General | File::Uniform) && first.index() % 2 == 1
            });
            starts_oddly && mention.count >= 2
        };
        let Some(mention) = function.mentions(index).iter().find(is_odd) else { continue };
        // Only a rule knows an operand's width, and on a guessed target only if a modifier states it.
        let is_stated = listed.syntax.has_modifier("64") || listed.syntax.has_modifier("128");
        let is_certain = !matches!(function.fidelity(index), Fidelity::Untranslated(_))
            && (is_stated || !listing.is_target_inferred);
        let takes_any_register = match listed.opcode {
            Some(opcode) => opcode.row().takes_odd_registers,
            // Tesla's opcodes have a table of their own.
            None => listed.syntax.opcode().starts_with("TEX"),
        };
        if is_certain && !takes_any_register {
            let message = format!(
                "this operand is {} registers, so it must start at an even one",
                mention.count
            );
            checker.report(Code::SpaceMisaligned, mention.range, message);
        }
    }
}
