//! Edits that keep a template's numbers in step with its list of operands.

use ptxls_syntax::{TextRange, TextSize};

use super::marks::{Dialect, references};
use super::statement::{Statement, Value};
use crate::model::diagnostic::{Edit, Fix};

impl Statement {
    /// Moves every number from `first` on by `step`, in ties such as `"1"` too. It is `None` if a macro holds one of them.
    fn shifted(&self, first: usize, step: isize) -> Option<Vec<Edit>> {
        // The operands in a macro also serve the templates of its other uses.
        if self.dialect != Dialect::Dollar && self.extent() != self.range {
            return None;
        }
        let moved =
            references(&self.template.text, self.dialect).filter(|&(number, _)| number >= first);
        let edit = |(number, range): (usize, TextRange)| {
            let old = &self.template.text[range];
            let start = TextSize::new(old.find(|c: char| c.is_ascii_digit())? as u32);
            let digits = TextRange::at(range.start() + start, TextSize::of(&number.to_string()));
            Some(Edit::Replace(
                self.template.editable_origin(digits)?,
                number.checked_add_signed(step)?.to_string(),
            ))
        };
        let ties = self.operands.iter().filter_map(|operand| match operand.value {
            Value::Tied(output) if output >= first => Some((output, operand.tie)),
            _ => None,
        });
        let retie = |(output, range): (usize, Option<TextRange>)| {
            Some(Edit::Replace(range?, output.checked_add_signed(step)?.to_string()))
        };
        moved.map(edit).chain(ties.map(retie)).collect()
    }

    fn highest_number(&self) -> Option<usize> {
        references(&self.template.text, self.dialect).map(|(number, _)| number).max()
    }

    /// Takes an operand out of a C++ statement. `host` is the file's text.
    pub(super) fn removal(&self, number: usize, host: &str) -> Option<Fix> {
        let whole = self.operands[number].whole?;
        let with = |other: Option<usize>, join: fn(TextRange, TextRange) -> [TextRange; 2]| {
            let [gap, removed] = join(whole, self.operands.get(other?)?.whole?);
            (host[gap].trim() == ",").then_some(removed)
        };
        let removed = with(number.checked_add(1), |own, next| {
            [TextRange::new(own.end(), next.start()), TextRange::new(own.start(), next.start())]
        })
        .or_else(|| {
            with(number.checked_sub(1), |own, last| {
                [TextRange::new(last.end(), own.start()), TextRange::new(last.end(), own.end())]
            })
        })
        .or_else(|| {
            let is_alone = host[..whole.start().into()].trim_end().ends_with(':')
                && !host[whole.end().into()..].trim_start().starts_with(',');
            is_alone.then_some(whole)
        })?;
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
        std::cmp::Ordering::Less if number <= highest => (
            format!("Renumber the template for this new operand, `{sigil}{number}`"),
            statement.shifted(number, 1),
        ),
        std::cmp::Ordering::Greater if !statement.has_unknown_operands => (
            "Renumber the template for an operand removed before this one".to_owned(),
            statement.shifted(number + 1, -1),
        ),
        _ => return Vec::new(),
    };
    edits.map(|edits| Fix { title, edits }).into_iter().collect()
}
