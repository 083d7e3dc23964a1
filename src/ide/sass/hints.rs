//! Inlay hints.

use ptxls_syntax::{SyntaxKind, TextRange};

use super::{instructions_in, scheduling, targets};
use crate::ide::{InlayHint, InlayHintKinds, Part, addresses};
use crate::isa::sass::Flow;
use crate::model::{self, demangle};
use crate::print::{self, Context, Fidelity, Style, Translated};

pub fn inlay_hints(part: Part, range: TextRange, kinds: InlayHintKinds) -> Vec<InlayHint> {
    let tree = part.tree_for(range);
    let listing = model::listing(part.db, part.entry.item, &tree);
    let live = kinds.live_registers.then(|| listing.live_registers());
    let translation = kinds.translation.then(|| {
        print::translate_function(&Context::new(part.db, part.image(), Style::Faithful), &listing)
    });
    let mut hints = if kinds.symbols {
        addresses::sass::inlay_hints(part, &listing, instructions_in(&listing, range))
    } else {
        Vec::new()
    };
    for index in instructions_in(&listing, range) {
        let syntax = &listing.instructions[index].syntax;
        let mut add = |offset, label| {
            hints.push(InlayHint { offset: part.entry.range.start() + offset, label })
        };
        let end = syntax
            .node
            .child_token(SyntaxKind::Semicolon)
            .map_or(syntax.code_range.end(), |semicolon| semicolon.range().end());
        // nvdisasm prints the name itself.
        let is_unnamed_call =
            kinds.symbols && listing.flow(index) == Flow::Call && listing.labels.is_empty();
        let callee = is_unnamed_call
            .then(|| targets::callee_at(&listing, *listing.step(index).targets.first()?))
            .flatten();
        callee
            .into_iter()
            .for_each(|symbol| add(syntax.code_range.end(), demangle::qualified_name(symbol)));
        let labels = [
            live.as_ref().map(|live| format!("{} live", live[index])),
            listing.scheduling(index).filter(|_| kinds.scheduling).map(scheduling::abbreviate),
            translation.as_ref().map(|function| on_one_line(&function.instructions[index])),
        ];
        labels.into_iter().flatten().for_each(|label| add(end, label));
    }
    hints.sort_by_key(|hint| hint.offset);
    hints
}

fn on_one_line(translated: &Translated) -> String {
    const MOST_STATEMENTS: usize = 3;
    let mut words: Vec<String> =
        translated.statements.iter().take(MOST_STATEMENTS).map(ToString::to_string).collect();
    words.extend((translated.statements.len() > MOST_STATEMENTS).then(|| "…".to_owned()));
    match translated.fidelity {
        Fidelity::Exact => {}
        Fidelity::Approximate(_) => words.push("// approximate".to_owned()),
        Fidelity::Untranslated(_) => words.push("// untranslated".to_owned()),
    }
    words.join(" ")
}
