//! Faults of the text itself: the fixes of syntax errors, and characters that ptxas may refuse.

use ptxls_syntax::{
    Element, SyntaxError, SyntaxErrorKind, SyntaxKind as K, TextRange, TextSize, Token, Tree,
};

use super::checker::Checker;
use crate::model::diagnostic::{Code, Diagnostic, Edit, Fix};

pub(super) fn syntax_error(text: &str, error: &SyntaxError) -> Diagnostic {
    let fix = match error.kind {
        SyntaxErrorKind::MissingSemicolon => {
            Some(Fix::replace("Add `;`".into(), TextRange::empty(error.range.end()), ";".into()))
        }
        SyntaxErrorKind::DottedName => {
            let old = text[error.range].to_owned();
            let new = old.replace('.', "_");
            Some(Fix {
                title: format!("Rename to `{new}`"),
                edits: vec![Edit::Rename { old, new }],
            })
        }
        _ => None,
    };
    Diagnostic { fixes: Vec::from_iter(fix), ..Diagnostic::from_syntax_error(error) }
}

/// Reports the first such character of each comment or string. Anywhere else it is a syntax error.
pub(super) fn check_characters(checker: &mut Checker, tree: &Tree) {
    if checker.text.is_ascii() || checker.module.is_ptxplus {
        return;
    }
    for token in tree.root().children_with_trivia().flat_map(leaves) {
        let found = token.text.char_indices().find(|(_, character)| !character.is_ascii());
        if let (K::Comment | K::String, Some((offset, character))) = (token.kind, found) {
            let start = token.start + TextSize::new(offset as u32);
            let message =
                "this is not ASCII; some releases of ptxas, such as 12.9, refuse it even here"
                    .into();
            checker.report(Code::NonAscii, TextRange::at(start, TextSize::of(character)), message);
        }
    }
}

/// Its tokens, with the comments.
fn leaves(element: Element<'_>) -> Vec<Token<'_>> {
    match element.node() {
        Some(node) => node.children_with_trivia().flat_map(leaves).collect(),
        None => Vec::from_iter(element.token()),
    }
}
