//! Edits that keep a template's numbers in step with its list of operands.

use std::cmp::Ordering;

use ptxls_syntax::{TextRange, TextSize};
use rustc_hash::FxHashSet;

use super::mapped::span;
use super::marks::{Dialect, references};
use super::statement::{Statement, Value};
use crate::model::diagnostic::{Edit, Fix};

impl Statement {
    /// Moves every number from `first` on by `step`, in ties such as `"1"` too.
    /// It is `None` where the edit would be incomplete, or would change another statement.
    fn shifted(&self, first: usize, step: isize) -> Option<Vec<Edit>> {
        // The operands in a macro also serve the templates of its other uses.
        let shares_operands = self.dialect != Dialect::Dollar && self.extent() != self.range;
        if shares_operands || self.is_variant {
            return None;
        }
        let in_template = references(&self.template.text, self.dialect).map(|(number, mark)| {
            (number, self.template.editable_origin(digits_in(&self.template.text, mark)))
        });
        let in_ties = self.operands.iter().filter_map(|operand| match operand.value {
            Value::Tied(output) => Some((output, operand.tie)),
            _ => None,
        });
        // A macro may repeat its argument, which is still edited once.
        let mut edited = FxHashSet::default();
        in_template
            .chain(in_ties)
            .filter(|&(number, digits)| number >= first && edited.insert(digits))
            .map(|(number, digits)| {
                Some(Edit::Replace(digits?, number.checked_add_signed(step)?.to_string()))
            })
            .collect()
    }

    fn names_operand(&self, wanted: usize) -> bool {
        references(&self.template.text, self.dialect).any(|(number, _)| number == wanted)
    }

    fn highest_number(&self) -> Option<usize> {
        references(&self.template.text, self.dialect).map(|(number, _)| number).max()
    }

    /// Takes an operand out of a C++ statement. `host` is the file's text.
    pub(super) fn removal(&self, number: usize, host: &str) -> Option<Fix> {
        let whole = self.operands[number].whole?;
        let neighbour = |other: Option<usize>| self.operands.get(other?)?.whole;
        // A macro may put its arguments in another order, so that nothing lies between the two.
        let is_comma = |start: TextSize, end: TextSize| {
            host.get(start.into()..end.into()).is_some_and(|between| between.trim() == ",")
        };
        let is_alone = host[..whole.start().into()].trim_end().ends_with(':')
            && !host[whole.end().into()..].trim_start().starts_with(',');
        let removed = match (neighbour(number.checked_sub(1)), neighbour(Some(number + 1))) {
            (_, Some(next)) if is_comma(whole.end(), next.start()) => {
                whole.cover_offset(next.start())
            }
            (Some(previous), _) if is_comma(previous.end(), whole.start()) => {
                whole.cover_offset(previous.end())
            }
            _ if is_alone => whole,
            _ => return None,
        };
        // nvcc would no longer replace `%%` in a statement that has lost its only operand.
        let mut edits = self.shifted(number + 1, -1).filter(|_| self.operands.len() > 1)?;
        edits.push(Edit::Replace(removed, String::new()));
        Some(Fix { title: "Remove the operand, and renumber the template".to_owned(), edits })
    }

    /// After an operand was deleted from the list, its number is unused and the last has no operand.
    pub(super) fn gap_closing(&self) -> Option<Fix> {
        let highest = self.highest_number().filter(|&highest| highest == self.operands.len())?;
        let mut is_used = vec![false; highest + 1];
        references(&self.template.text, self.dialect)
            .for_each(|(number, _)| is_used[number] = true);
        let mut gaps = (0..highest).filter(|&number| !is_used[number]);
        let gap = gaps.next().filter(|_| gaps.next().is_none())?;
        let title = format!("Renumber the template without `{}{gap}`", self.dialect.sigil());
        Some(Fix { title, edits: self.shifted(gap + 1, -1)? })
    }
}

/// The number in a mark such as `%3` or `${3:r}`.
fn digits_in(template: &str, mark: TextRange) -> TextRange {
    let from_digits = template[mark].trim_start_matches(|c: char| !c.is_ascii_digit());
    let start = usize::from(mark.end()) - from_digits.len();
    span(start, start + from_digits.bytes().take_while(u8::is_ascii_digit).count())
}

/// What can be done at an operand that was just added, or that follows one that was just deleted.
pub fn renumberings(statement: &Statement, offset: TextSize) -> Vec<Fix> {
    let mut places = statement.operands.iter().map(|it| it.whole.unwrap_or(it.constraint));
    let (Some(number), Some(highest)) =
        (places.position(|it| it.contains_inclusive(offset)), statement.highest_number())
    else {
        return Vec::new();
    };
    let sigil = statement.dialect.sigil();
    let (title, edits) = match highest.saturating_add(1).cmp(&statement.operands.len()) {
        Ordering::Less if number <= highest => (
            format!("Renumber the template for this new operand, `{sigil}{number}`"),
            statement.shifted(number, 1),
        ),
        // A mention of the deleted operand would come to stand for the next one.
        Ordering::Greater
            if !statement.has_unknown_operands && !statement.names_operand(number) =>
        {
            (
                "Renumber the template for an operand removed before this one".to_owned(),
                statement.shifted(number + 1, -1),
            )
        }
        _ => return Vec::new(),
    };
    edits.map(|edits| Fix { title, edits }).into_iter().collect()
}
