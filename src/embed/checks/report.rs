//! A statement as every check sees it, and where they report.

use std::fmt;

use ptxls_syntax::TextRange;

use crate::embed::reading::Reading;
use crate::embed::statement::{Qualifier, Statement};
use crate::model::diagnostic::{Code, Diagnostic, Edit, Fix};

/// A statement that has been read: its place and operands, with what its PTX says.
#[derive(Clone, Copy)]
pub(super) struct Read<'a> {
    pub statement: &'a Statement,
    pub reading: &'a Reading,
}

pub(super) struct Report<'a> {
    /// The text of the file.
    pub host: &'a str,
    pub diagnostics: Vec<Diagnostic>,
}

impl Read<'_> {
    /// Where a range of the template lies in the host file.
    pub fn place(&self, range: TextRange) -> TextRange {
        self.statement.template.origin(range).unwrap_or(self.statement.range)
    }

    pub fn quote(&self, range: TextRange) -> &str {
        &self.statement.template.text[range]
    }

    /// An operand as the template spells it.
    pub fn name(&self, number: usize) -> impl fmt::Display + use<> {
        let sigil = self.statement.dialect.sigil();
        fmt::from_fn(move |formatter| write!(formatter, "{sigil}{number}"))
    }

    /// Moves a fix of the template's PTX into the host file. Text that a string would have to escape is not inserted.
    pub fn fix_in_host(&self, fix: &Fix) -> Option<Fix> {
        let edits = fix.edits.iter().map(|edit| match edit {
            Edit::Replace(range, text) if !text.contains(['\n', '"', '\'', '\\', '{', '}']) => {
                Some(Edit::Replace(
                    self.statement.template.editable_origin(*range)?,
                    self.statement.dialect.escape(text),
                ))
            }
            _ => None,
        });
        Some(Fix { title: fix.title.clone(), edits: edits.collect::<Option<_>>()? })
    }
}

impl Report<'_> {
    /// `range` is in the host file.
    pub fn add(&mut self, code: Code, range: TextRange, message: String) -> &mut Diagnostic {
        self.diagnostics.push_mut(Diagnostic::new(code, range, message))
    }

    /// Adds a finding whose ranges are in the template.
    pub fn add_from_template(&mut self, read: Read, diagnostic: &Diagnostic) -> &mut Diagnostic {
        self.diagnostics.push_mut(Diagnostic {
            range: read.place(diagnostic.range),
            citations: diagnostic.citations.iter().map(|&(at, it)| (at, read.place(it))).collect(),
            related: diagnostic
                .related
                .iter()
                .map(|(at, text)| (read.place(*at), text.clone()))
                .collect(),
            fixes: diagnostic.fixes.iter().filter_map(|fix| read.fix_in_host(fix)).collect(),
            message: diagnostic.message.clone(),
            ..*diagnostic
        })
    }
}

impl Qualifier {
    pub(super) fn is_absent(&self) -> bool {
        matches!(self, Qualifier::Absent(_))
    }

    pub(super) fn addition(&self, title: &str) -> Option<Fix> {
        let Qualifier::Absent(Some((range, text))) = self else { return None };
        Some(Fix::replace(title.to_owned(), *range, text.clone()))
    }
}
