//! The lines with which each tool starts a function.

use super::lexer;
use super::margin::{Parts, after_margin};
use super::shape::Likeness;
use crate::SyntaxKind as K;
use crate::hidden::visible;

/// The name in cuobjdump's `Function : name`. After `c++filt` it is a signature.
pub(crate) fn cuobjdump_heading(line: &str) -> Option<&str> {
    let name = line.strip_prefix("Function")?.trim_start().strip_prefix(':')?.trim();
    let is_signature = name.ends_with(')') && !name.contains(';');
    (!name.is_empty() && (is_signature || !name.contains([';', '/', '{']))).then_some(name)
}

/// What follows `words` at the start of `line`. Web pages turn their spaces into U+00A0.
fn after_words<'a>(line: &'a str, words: &str) -> Option<&'a str> {
    words.split(' ').try_fold(line, |rest, word| Some(rest.strip_prefix(word)?.trim_start()))
}

/// The name in a line that says in words that a function starts. It is empty if there is none.
pub(crate) fn worded_heading(line: &str) -> Option<&str> {
    let line = line.trim_end();
    // cuda-gdb.
    if let Some(rest) = after_words(line, "Dump of assembler code") {
        let name = after_words(rest, "for function").and_then(|name| name.strip_suffix(':'));
        return Some(name.unwrap_or(&rest[..0]));
    }
    // Nsight Compute, as text or as CSV.
    if let Some(rest) =
        ["Kernel Name", "Function Name"].iter().find_map(|key| line.strip_prefix(key))
    {
        let name = rest.trim_start_matches(['"', ',', ';', ':', ' ', '\t']);
        return Some(name.split('"').next()?.trim_end_matches([',', ';', ' ', '\t']));
    }
    // NVBit's tools.
    if let Some(rest) = line.strip_prefix("inspecting ").or(line.strip_prefix("Inspecting ")) {
        let (name, _) = rest.rsplit_once(" - num instrs").or(rest.rsplit_once(" at address "))?;
        return Some(name.split_once("function ").map_or(name, |(_, name)| name));
    }
    cuobjdump_heading(line)
}

/// The text of `name:` or `f(int*):`, where the line has nothing else.
fn label(line: &str) -> Option<&str> {
    let name = line.trim_end().strip_suffix(':')?;
    let is_plain =
        matches!(lexer::lexemes(name).next(), Some((K::Name, end)) if end as usize == name.len());
    (is_plain || (name.contains('(') && name.contains(')') && !name.contains(';'))).then_some(name)
}

/// The name in a demangled label such as `$kernel(int*)$helper(int):`, which the lexer would split.
pub(super) fn signature_label(line: &str) -> Option<&str> {
    label(line).filter(|name| name.starts_with('$') && name.contains('('))
}

/// Compiler Explorer starts a function with a mere label, so `below`, the following text, must
/// confirm it. An instruction confirms a signature, and a kernel's first instruction any name.
pub(crate) fn label_heading<'a>(line: &'a str, below: &str) -> Option<&'a str> {
    const MOST_SKIPPED: usize = 2;
    let name = label(line).filter(|name| !name.starts_with(['$', '.', '/', '#']))?;
    let is_skipped = |line: &str| {
        let text = after_margin(line);
        text.is_empty() || text.starts_with(".text.") || text.starts_with(".L")
    };
    let next = below.lines().take(MOST_SKIPPED + 1).map(visible).find(|line| !is_skipped(line))?;
    let parts = Parts::of(&next);
    let is_confirmed = parts.shape(&next)?.likeness >= Likeness::Likely
        && (name.contains('(') || name.starts_with("_Z") || sets_stack_pointer(&next[parts.body]));
    is_confirmed.then_some(name)
}

/// Whether the instruction loads `R1` from a constant, as a kernel's first does.
fn sets_stack_pointer(code: &str) -> bool {
    let names = lexer::tokens(code).filter(|(kind, _)| *kind == K::Name).map(|(_, name)| name);
    let mut operands = names.skip(1).filter(|name| !name.eq_ignore_ascii_case("RZ"));
    ["R1", "c"]
        .iter()
        .all(|wanted| operands.next().is_some_and(|name| name.eq_ignore_ascii_case(wanted)))
}
