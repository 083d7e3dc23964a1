//! The statements of one text of a file, from which the next scan takes those that an edit has left alone.

use ptxls_syntax::{TextRange, TextSize};

use super::statement::{Operand, Qualifier, Statement};

#[derive(Default)]
pub(super) struct Scan {
    pub host: Box<str>,
    /// In the order of the text.
    pub statements: Vec<Statement>,
}

impl Scan {
    /// The statement that stands at `start` in the edited `host`, if it was read here from the
    /// same text under the same directives.
    pub fn unchanged(&self, host: &str, start: TextSize, directives: u64) -> Option<Statement> {
        // What stands before an edit keeps its distance to the file's start, and the rest to its end.
        let after_edit = TextSize::of(&*self.host).checked_sub(TextSize::of(host) - start);
        [start].into_iter().chain(after_edit).find_map(|old_start| {
            let found = self.statements.binary_search_by_key(&old_start, |it| it.range.start());
            let old = &self.statements[found.ok()?];
            let is_same = old.directives == Some(directives)
                && host[start.into()..].starts_with(&self.host[old.range]);
            is_same.then(|| moved(old.clone(), start))
        })
    }
}

fn moved(mut statement: Statement, start: TextSize) -> Statement {
    let old_start = statement.range.start();
    let shift = |range: &mut TextRange| *range = *range - old_start + start;
    let Statement { range, template, operands, volatile, memory_clobber, refusals, .. } =
        &mut statement;
    shift(range);
    template.origins_mut().for_each(shift);
    refusals.iter_mut().for_each(|(range, _)| shift(range));
    for Operand { constraint, marker, tie, expression, whole, .. } in operands {
        shift(constraint);
        [marker, tie, expression, whole].into_iter().flatten().for_each(shift);
    }
    for qualifier in [volatile, memory_clobber] {
        if let Qualifier::Absent(Some((range, _))) = qualifier {
            shift(range);
        }
    }
    statement
}
