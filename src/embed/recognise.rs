//! Tells PTX from the assembly of a processor or of another maker's GPU.

use super::marks::HOLE;
use super::statement::{Statement, Value};
use crate::isa::ptx::{Opcode, Type, is_modifier};

/// PTX has these, and the assemblers of processors do not.
const OWN_DIRECTIVES: [&str; 4] = [".reg", ".pragma", ".shared", ".param"];

/// Whole templates that need no modifier to be PTX.
const LONE_INSTRUCTIONS: [&str; 3] = ["trap;", "exit;", "brkpt;"];

pub(super) fn is_ptx(statement: &Statement) -> bool {
    let text = statement.template.text.as_str();
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "_.:%$".contains(c);
    let mut words = text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty());
    let has_foreign_operand = statement.operands.iter().any(|it| it.value == Value::Unknown);
    // ARM's vector instructions have types like PTX's, but no semicolon.
    let is_plausible = !has_foreign_operand && statement.refusals.is_empty() && text.contains(';');
    let is_telling = |word: &str| {
        let modifiers = || word.split('.').skip(1);
        match Opcode::split(word).filter(|(opcode, _)| !opcode.is_ptxplus()) {
            _ if OWN_DIRECTIVES.contains(&word) => true,
            Some((opcode, _)) if !opcode.family.starts_with('v') || opcode.family == "vote" => {
                let shortest = if is_plausible { 2 } else { 3 };
                opcode.name != opcode.family
                    || modifiers().any(|it| it.len() >= shortest && is_modifier(it))
            }
            _ => {
                is_plausible && modifiers().any(|it| it.len() > 2 && Type::from_name(it).is_some())
            }
        }
    };
    // AMD's opcodes, as in `s_waitcnt`, have an underscore.
    let may_be_opcode =
        |word: &str| !word.split('.').next().unwrap_or(word).contains('_') || word.ends_with(':');
    let is_on_device = statement.site.is_device && (is_plausible || !has_foreign_operand);
    let is_brace = text.contains(['{', '}']) && words.clone().next().is_none();
    (is_on_device && words.clone().next().map_or(text.contains(HOLE), may_be_opcode))
        || is_brace
        || LONE_INSTRUCTIONS.contains(&text.trim())
        || words.any(is_telling)
}

/// Whether a statement that is not yet PTX could become it as the user types on.
pub(super) fn may_become_ptx(statement: &Statement) -> bool {
    let text = statement.template.text.trim();
    statement.refusals.is_empty() && !text.contains(char::is_whitespace)
}
