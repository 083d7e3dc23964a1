//! Inlay hints.

use ptxls_syntax::TextRange;

use super::place::instructions_in;
use super::{scheduling, targets};
use crate::analysis;
use crate::ide::{InlayHint, InlayHintKinds, ItemInFile, addresses};
use crate::ir::Fidelity;
use crate::isa::sass::Flow;
use crate::model::demangle;
use crate::print::Printer;

pub fn inlay_hints(item: ItemInFile, range: TextRange, kinds: InlayHintKinds) -> Vec<InlayHint> {
    let listing = item.listing();
    let live = kinds.live_registers.then(|| analysis::live_registers(item.db, item.id()));
    let mut hints = if kinds.symbols {
        addresses::sass::inlay_hints(item, instructions_in(listing, range))
    } else {
        Vec::new()
    };
    for index in instructions_in(listing, range) {
        let listed = &listing.instructions[index];
        let syntax = &listed.syntax;
        let mut add = |offset, label| {
            hints.push(InlayHint { offset: item.placed.range.start() + offset, label })
        };
        // nvdisasm prints the name itself.
        let is_unnamed_call =
            kinds.symbols && listed.flow == Flow::Call && listing.labels.is_empty();
        let callee = is_unnamed_call
            .then(|| match targets::targets(item, index)[..] {
                [only] => targets::callee_at(listing, only),
                _ => None,
            })
            .flatten();
        callee
            .into_iter()
            .for_each(|symbol| add(syntax.code_range.end(), demangle::qualified_name(symbol)));
        let labels = [
            live.as_ref().map(|live| format!("{} live", live[index])),
            listed.scheduling.filter(|_| kinds.scheduling).map(scheduling::abbreviate),
            kinds
                .translation
                .then(|| on_one_line(Printer { listing, function: item.lifted() }, index)),
        ];
        labels.into_iter().flatten().for_each(|label| add(syntax.end, label));
    }
    hints.sort_by_key(|hint| hint.offset);
    hints
}

fn on_one_line(printer: Printer, index: usize) -> String {
    const MOST_STATEMENTS: usize = 3;
    let mut words = printer.statements(index);
    if words.len() > MOST_STATEMENTS {
        words.splice(MOST_STATEMENTS.., ["…".to_owned()]);
    }
    match printer.function.fidelity(index) {
        Fidelity::Exact => {}
        Fidelity::Approximate(_) => words.push("// approximate".to_owned()),
        Fidelity::Untranslated(_) => words.push("// untranslated".to_owned()),
    }
    words.join(" ")
}
