//! Tells PTX from the assembly of a processor or of another maker's GPU.

use super::marks::{Dialect, HOLE};
use super::statement::{Statement, Value};
use crate::isa::ptx::{Opcode, Type, is_modifier};

/// PTX has these, and the assemblers of processors do not.
const OWN_DIRECTIVES: [&str; 4] = [".reg", ".pragma", ".shared", ".param"];

/// Whole templates that need no modifier to be PTX.
const LONE_INSTRUCTIONS: [&str; 3] = ["trap;", "exit;", "brkpt;"];

/// Words that only a file for a GPU has.
const CUDA_WORDS: [&str; 3] = ["__device__", "__global__", "__CUDA"];

/// Sets each statement's `is_ptx`, and drops those that could not even become PTX as the user types on.
pub(super) fn keep_ptx(statements: &mut Vec<Statement>, host: &str) {
    if statements.is_empty() {
        return;
    }
    statements.iter_mut().for_each(|it| it.is_ptx = is_plainly_ptx(it));
    let is_for_gpu = statements.iter().any(|it| it.is_ptx || it.dialect == Dialect::Dollar)
        || CUDA_WORDS.iter().any(|word| host.contains(word));
    statements.retain_mut(|statement| {
        let text = statement.template.text.trim();
        let fits = is_for_gpu && starts_like_ptx(text);
        let has_own_operands = !has_foreign_operand(statement);
        let is_brace = text.contains(['{', '}']) && words(text).next().is_none();
        let is_on_device = statement.site.is_device
            && has_own_operands
            && (words(text).next().is_some() || text.contains(HOLE));
        // A slip may be in the only word that would tell, as in `mov.u3`. Processors have `add.w`.
        let has_sized_type = |word: &str| {
            let is_sized =
                word.split('.').skip(1).any(|it| it.ends_with(|c: char| c.is_ascii_digit()));
            is_sized && !word.starts_with('v') && Opcode::split(word).is_some()
        };
        let is_misspelt = is_plausible(statement)
            && (statement.dialect == Dialect::Dollar || words(text).any(has_sized_type));
        statement.is_ptx |= fits && (is_on_device || is_brace || is_misspelt);
        let may_grow = (fits && has_own_operands) || !text.contains(char::is_whitespace);
        statement.is_ptx || (may_grow && statement.refusals.is_empty())
    });
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "_.:%$".contains(c);
    text.split(move |c| !is_in_word(c)).filter(|word| !word.is_empty())
}

fn has_foreign_operand(statement: &Statement) -> bool {
    statement.operands.iter().any(|it| it.value == Value::Unknown)
}

fn is_plausible(statement: &Statement) -> bool {
    !has_foreign_operand(statement)
        && statement.refusals.is_empty()
        && statement.template.text.contains(';')
}

/// Whether the template shows it, wherever it stands.
fn is_plainly_ptx(statement: &Statement) -> bool {
    let text = statement.template.text.as_str();
    let is_plausible = is_plausible(statement);
    let is_telling = |word: &str| {
        let modifiers = || word.split('.').skip(1);
        let types = || modifiers().filter(|it| it.len() > 2 && Type::from_name(it).is_some());
        match Opcode::split(word).filter(|(opcode, _)| !opcode.is_ptxplus()) {
            _ if OWN_DIRECTIVES.contains(&word) => true,
            // ARM has `vadd.u32` too, but with one type where PTX has two or three.
            opcode if word.starts_with('v') && !word.starts_with("vote") => {
                is_plausible && opcode.is_some() && types().count() > 1
            }
            Some((opcode, _)) => {
                let shortest = if is_plausible { 2 } else { 3 };
                opcode.name != opcode.family
                    || modifiers().any(|it| it.len() >= shortest && is_modifier(it))
            }
            None => is_plausible && types().next().is_some(),
        }
    };
    LONE_INSTRUCTIONS.contains(&text.trim()) || words(text).any(is_telling)
}

/// AMD's assembly has comments after `;`, directives without one, and opcodes such as `s_waitcnt`.
fn starts_like_ptx(text: &str) -> bool {
    let first = words(text).find(|word| !word.ends_with(':')).unwrap_or_default();
    let is_foreign = match first.split('.').next().unwrap_or(first) {
        "" => !first.is_empty() && !text.contains(';'),
        name => name.contains('_') && !text.starts_with('@'),
    };
    !is_foreign && !text.starts_with(|c: char| c == ';' || c.is_ascii_digit())
}
