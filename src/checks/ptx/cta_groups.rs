//! A kernel's `tcgen05` instructions all work for one block, or all for a pair.

use super::checker::Checker;
use crate::model::diagnostic::{Code, Fix};
use crate::model::ptx::Body;

/// ptxas also counts the kernel's callees, which this does not.
pub(super) fn check(checker: &mut Checker, body: &Body) {
    let instructions = body.instructions.iter().filter(|instruction| {
        instruction.is_well_formed && instruction.opcode().starts_with("tcgen05")
    });
    let mut groups = instructions.filter_map(|instruction| {
        instruction.modifier_ranges().find(|(word, _)| word.starts_with("cta_group::"))
    });
    let Some((first, first_range)) = groups.next() else { return };
    let Some((other, range)) = groups.find(|(word, _)| *word != first) else { return };
    let message = format!("a kernel cannot use both `.{first}` and `.{other}`");
    let is_own_range = checker.text[range].starts_with('.');
    let diagnostic = checker.report(Code::ConflictingModifiers, range, message);
    diagnostic.related.push((first_range, format!("`.{first}` is first used here")));
    diagnostic.fixes.extend(is_own_range.then(|| Fix::change_to(range, &format!(".{first}"))));
}
