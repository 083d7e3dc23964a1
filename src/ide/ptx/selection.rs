//! The ranges that a selection grows through.

use ptxls_syntax::{Element, SyntaxKind as K, TextRange, TextSize, Token, ptx};

use crate::ide::Cursor;

/// The widest first, each inside the one before.
pub fn selection_ranges(Cursor { part, offset }: Cursor) -> Vec<TextRange> {
    let path = part.tree().root().path_to(offset);
    let ranges = path.flat_map(|element| match element {
        Element::Token(run) if run.kind == K::PlainInstructions => {
            ranges_in(run, offset, ("", ""), 1)
        }
        Element::Token(run) if run.kind == K::PlainValues => {
            ranges_in(run, offset, ("mov {", "};"), 3)
        }
        _ => vec![element.range()],
    });
    ranges.collect()
}

/// A run has no nodes, so it is parsed again, inside `context`. That adds `depth` levels around it.
fn ranges_in(run: Token, offset: TextSize, context: (&str, &str), depth: usize) -> Vec<TextRange> {
    let (tree, start) =
        (ptx::parse(&[context.0, run.text, context.1].concat()), TextSize::of(context.0));
    let path = tree.root().path_to(offset - run.start + start).skip(depth);
    path.map(|element| element.range() - start + run.start).collect()
}
