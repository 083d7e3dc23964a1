//! The features inside the `asm` strings of a host file. Outside them, nothing answers.

mod operands;
mod ptx;
#[cfg(test)]
mod tests;

use self::operands::OperandAt;
pub(super) use self::operands::inlay_hints;
use self::ptx::Opened;
pub(super) use self::ptx::semantic_tokens;
use super::{Completion, Cursor, Highlight, Hover, Location, SignatureHelp, TextEdit};
use crate::embed;
use crate::model::diagnostic::Edit;

pub(super) fn hover(cursor: Cursor) -> Option<Hover> {
    match OperandAt::in_template(cursor) {
        Some(operand) => Some(operand.hover()),
        None => Opened::at(cursor)?.hover(),
    }
}

pub(super) fn definition(cursor: Cursor) -> Vec<Location> {
    let ranges = match OperandAt::in_template(cursor) {
        Some(operand) => vec![operand.declaration()],
        None => Opened::at(cursor).map(|opened| opened.definition()).unwrap_or_default(),
    };
    ranges.into_iter().map(|range| cursor.item.location(range)).collect()
}

pub(super) fn highlights(cursor: Cursor) -> Vec<Highlight> {
    match OperandAt::in_template(cursor).or_else(|| OperandAt::in_list(cursor)) {
        Some(operand) => operand.highlights(),
        None => Opened::at(cursor).map(|opened| opened.highlights()).unwrap_or_default(),
    }
}

pub(super) fn references(cursor: Cursor, with_declaration: bool) -> Vec<Location> {
    let ranges = match OperandAt::in_template(cursor) {
        Some(operand) => {
            operand.uses().chain(with_declaration.then(|| operand.declaration())).collect()
        }
        None => Opened::at(cursor).map(|it| it.references(with_declaration)).unwrap_or_default(),
    };
    ranges.into_iter().map(|range| cursor.item.location(range)).collect()
}

pub(super) fn completions(cursor: Cursor) -> Vec<Completion> {
    Opened::at(cursor).map(|opened| opened.completions()).unwrap_or_default()
}

pub(super) fn signature_help(cursor: Cursor) -> Option<SignatureHelp> {
    Opened::at(cursor)?.signature_help()
}

/// Each has a title and its edits.
pub(super) fn renumberings(Cursor { item, offset }: Cursor) -> Vec<(String, Vec<TextEdit>)> {
    let statements = embed::statements(item.db, item.id()).iter();
    let mut around = statements.filter(|it| it.is_ptx && it.range.contains_inclusive(offset));
    let fixes = around.next().map(|statement| embed::renumberings(statement, offset));
    let as_edit = |edit| match edit {
        Edit::Replace(range, text) => Some(TextEdit { range, text }),
        _ => None,
    };
    let edits = fixes
        .into_iter()
        .flatten()
        .map(|fix| (fix.title, fix.edits.into_iter().filter_map(as_edit).collect()));
    edits.collect()
}
