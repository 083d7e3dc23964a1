//! A file's diagnostics as it is edited, and their fixes.

use ptxls_syntax::ptx::{self, Statement};
use ptxls_syntax::{ItemKind, TextRange};
use rustc_hash::FxHashMap;

use super::{Part, TextEdit};
use crate::model::diagnostic::{Diagnostic, Edit, Severity};
use crate::model::{Entry, FileId, Item, Revision, Snapshot};

/// Editors slow down with more.
pub const MAX_DIAGNOSTICS: usize = 1000;

/// Remembers which items have findings, so that a keystroke asks only about the items it affects.
#[derive(Clone, Default)]
pub struct Findings {
    /// When `by_item` was last right.
    revision: Revision,
    /// Each item's worst severity, and how many diagnostics it has.
    by_item: FxHashMap<Item, (Severity, usize)>,
}

pub struct Report<'a> {
    /// The worst first, each with the item that its ranges are relative to.
    pub diagnostics: Vec<(&'a Entry, &'a Diagnostic)>,
    /// How many more there are.
    pub left_out: usize,
}

impl Findings {
    /// The items that [`Findings::update`] would check.
    pub fn stale_items(&self, snapshot: &Snapshot, file: FileId) -> Vec<Item> {
        snapshot.affected_items(file, self.revision)
    }

    pub fn update(&mut self, snapshot: &Snapshot, stale: &[Item]) {
        let summaries = snapshot.map_in_parallel(stale, |db, &item| {
            let diagnostics = crate::checks::diagnostics(db, item);
            diagnostics
                .iter()
                .map(|diagnostic| diagnostic.severity)
                .min()
                .map(|worst| (worst, diagnostics.len()))
        });
        for (&item, summary) in stale.iter().zip(summaries) {
            match summary {
                Some(summary) => self.by_item.insert(item, summary),
                None => self.by_item.remove(&item),
            };
        }
        self.revision = snapshot.revision();
    }

    pub fn report<'a>(&self, snapshot: &'a Snapshot, file: FileId) -> Report<'a> {
        let entries = if self.by_item.is_empty() { &[] } else { snapshot.document(file).entries() };
        let mut found: Vec<_> = entries
            .iter()
            .filter_map(|entry| Some((entry, *self.by_item.get(&entry.item)?)))
            .collect();
        found.sort_by_key(|&(_, (worst, _))| worst);
        let total: usize = found.iter().map(|(_, (_, count))| count).sum();
        let of = |entry: &'a Entry| {
            crate::checks::diagnostics(snapshot.db(), entry.item)
                .iter()
                .map(move |diagnostic| (entry, diagnostic))
        };
        let mut diagnostics: Vec<_> =
            found.iter().take(MAX_DIAGNOSTICS).flat_map(|&(entry, _)| of(entry)).collect();
        diagnostics.sort_by_key(|(_, diagnostic)| diagnostic.severity);
        diagnostics.truncate(MAX_DIAGNOSTICS);
        Report { left_out: total - diagnostics.len(), diagnostics }
    }
}

/// Frees the diagnostics of a closed file's emptied items, by computing empty ones in their place.
pub fn forget(snapshot: &Snapshot, emptied: &[Item]) {
    for &item in emptied {
        crate::checks::diagnostics(snapshot.db(), item);
    }
}

pub struct QuickFix<'a> {
    pub title: &'a str,
    pub edits: Vec<TextEdit>,
    pub diagnostic: (&'a Entry, &'a Diagnostic),
}

/// The fixes of the diagnostics on the lines that `range` touches.
pub fn quick_fixes(snapshot: &Snapshot, file: FileId, range: TextRange) -> Vec<QuickFix<'_>> {
    const MAX_ITEMS: usize = 16;
    const MAX_FIXES: usize = 100;
    let parts = Part::all(snapshot, file, Some(range)).take(MAX_ITEMS);
    let fixes = parts.flat_map(|part| {
        let lines = whole_lines(part.text(), part.relative(range));
        let diagnostics = crate::checks::diagnostics(part.db, part.entry.item).iter();
        diagnostics.filter(move |diagnostic| diagnostic.range.intersect(lines).is_some()).flat_map(
            move |diagnostic| {
                diagnostic.fixes.iter().filter_map(move |fix| {
                    let edits =
                        fix.edits.iter().map(|edit| resolve(part, edit)).collect::<Option<_>>()?;
                    Some(QuickFix {
                        title: &fix.title,
                        edits,
                        diagnostic: (part.entry, diagnostic),
                    })
                })
            },
        )
    });
    fixes.take(MAX_FIXES).collect()
}

fn whole_lines(text: &str, range: TextRange) -> TextRange {
    let start = text[..range.start().into()].rfind('\n').map_or(0, |line_break| line_break + 1);
    let end = text[range.end().into()..]
        .find('\n')
        .map_or(text.len(), |rest| usize::from(range.end()) + rest);
    TextRange::new((start as u32).into(), (end as u32).into())
}

fn resolve(part: Part, edit: &Edit) -> Option<TextEdit> {
    let (keyword, value) = match edit {
        Edit::Replace(range, text) => {
            return Some(TextEdit { range: part.absolute(*range), text: text.clone() });
        }
        Edit::Header { directive, value } => (*directive, value),
    };
    part.image().items_of_kind(part.db, ItemKind::PtxDeclarations).find_map(|item| {
        let header = part.of(item)?;
        ptx::statements(header.tree()).find_map(|statement| match statement {
            Statement::Directive(directive) if directive.keyword.text == keyword => {
                Some(TextEdit {
                    range: header.absolute(directive.arguments.first()?.range()),
                    text: value.clone(),
                })
            }
            _ => None,
        })
    })
}
