//! Says which value a slot on the stack holds.

use super::code::{Code, short_source};
use crate::analysis::spills;
use crate::ide::markdown::{Markdown, code as as_code};
use crate::ir;
use crate::isa::InstructionKind;

const MOST_PRODUCERS: usize = 6;

/// For a store to a slot or a load from one, adds the instructions that computed the value.
pub fn explain_slot(markdown: &mut Markdown, code: Code, index: usize) {
    let (db, item) = (code.item.db, code.item.id());
    let is_local = code.instructions.kind(index) == InstructionKind::Local;
    let Some(ssa) = is_local.then(|| ir::ssa(db, item, code.position)).flatten() else { return };
    let producers = spills::producers(ir::function_at(db, item, code.position), ssa, index);
    let describe = |&producer: &usize| {
        let source = code.source(producer).map(|it| format!(" ({})", as_code(&short_source(&it))));
        let (text, place) = (as_code(&code.text(producer)), code.place(producer));
        format!("{text} at {place}{}", source.unwrap_or_default())
    };
    match &producers[..] {
        [] => {}
        [only] => {
            markdown.paragraph(format!("**Slot:** it holds the result of {}.", describe(only)))
        }
        _ => {
            let more = producers.len().saturating_sub(MOST_PRODUCERS);
            let named = producers.iter().take(MOST_PRODUCERS).map(describe);
            markdown.paragraph("**Slot:** what it holds comes from:");
            markdown.list(named.chain((more > 0).then(|| format!("{more} more"))));
        }
    }
}
