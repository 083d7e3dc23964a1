//! A file's diagnostics as it is edited, and their fixes.

use ptxls_syntax::ptx::{self, Statement};
use ptxls_syntax::{ItemKind, TextRange};
use rustc_hash::FxHashMap;

use super::{InliningChain, ItemInFile, TextEdit, lines};
use crate::model::diagnostic::{Diagnostic, Edit, Fix, Severity};
use crate::model::{self, Db, FileId, Item, PlacedItem, Revision, Snapshot};
use crate::{checks, embed};

/// Editors slow down with more.
pub const MAX_DIAGNOSTICS: usize = 1000;

/// What is wrong with an item, at offsets relative to it.
pub fn of_item(db: &dyn Db, item: Item) -> &[Diagnostic] {
    match item.kind(db) {
        ItemKind::Host(_) => embed::diagnostics(db, item),
        _ => checks::diagnostics(db, item),
    }
}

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
    pub diagnostics: Vec<(&'a PlacedItem, &'a Diagnostic)>,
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
            let diagnostics = of_item(db, item);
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
        let items = if self.by_item.is_empty() { &[] } else { snapshot.document(file).items() };
        let mut found: Vec<_> = items
            .iter()
            .filter_map(|placed| Some((placed, *self.by_item.get(&placed.item)?)))
            .collect();
        found.sort_by_key(|&(_, (worst, _))| worst);
        let total: usize = found.iter().map(|(_, (_, count))| count).sum();
        let of = |placed: &'a PlacedItem| {
            of_item(snapshot.db(), placed.item).iter().map(move |diagnostic| (placed, diagnostic))
        };
        let mut diagnostics: Vec<_> =
            found.iter().take(MAX_DIAGNOSTICS).flat_map(|&(placed, _)| of(placed)).collect();
        diagnostics.sort_by_key(|(_, diagnostic)| diagnostic.severity);
        diagnostics.truncate(MAX_DIAGNOSTICS);
        Report { left_out: total - diagnostics.len(), diagnostics }
    }
}

/// A diagnostic's message, with the lines that it cites.
pub fn message_of(db: &dyn Db, placed: &PlacedItem, diagnostic: &Diagnostic) -> String {
    diagnostic.message_with(|range| {
        let line = model::lines(db, placed.item).line_col(range.start()).line;
        Some(format!("line {}", placed.first_line + line + 1))
    })
}

/// The source lines that the code with a finding was compiled from.
pub fn source_of(
    snapshot: &Snapshot,
    file: FileId,
    placed: &PlacedItem,
    diagnostic: &Diagnostic,
) -> Option<InliningChain> {
    let item = ItemInFile { snapshot, db: snapshot.db(), file, placed };
    let offset = diagnostic.range.start();
    match placed.kind {
        ItemKind::PtxFunction => lines::source_of_ptx(item, offset),
        ItemKind::SassFunction => {
            let listing = item.listing();
            lines::source_of_instruction(item, listing, listing.index_at_offset(offset)?)
        }
        _ => None,
    }
}

pub struct QuickFix<'a> {
    pub title: &'a str,
    pub edits: Vec<TextEdit>,
    pub diagnostic: (&'a PlacedItem, &'a Diagnostic),
}

/// The fixes of the diagnostics on the lines that `range` touches.
pub fn quick_fixes(snapshot: &Snapshot, file: FileId, range: TextRange) -> Vec<QuickFix<'_>> {
    const MAX_ITEMS: usize = 16;
    const MAX_FIXES: usize = 100;
    let items = ItemInFile::all(snapshot, file, Some(range)).take(MAX_ITEMS);
    let fixes = items.flat_map(|item| {
        let lines = whole_lines(item.text(), item.relative(range));
        let diagnostics = of_item(item.db, item.id()).iter();
        diagnostics.filter(move |diagnostic| diagnostic.range.intersect(lines).is_some()).flat_map(
            move |diagnostic| {
                diagnostic.fixes.iter().filter_map(move |fix| {
                    let edits = edits_of(snapshot, file, item.placed, fix)?;
                    Some(QuickFix {
                        title: &fix.title,
                        edits,
                        diagnostic: (item.placed, diagnostic),
                    })
                })
            },
        )
    });
    fixes.take(MAX_FIXES).collect()
}

/// What a fix for a diagnostic of `placed` changes, at offsets in the file.
pub fn edits_of(
    snapshot: &Snapshot,
    file: FileId,
    placed: &PlacedItem,
    fix: &Fix,
) -> Option<Vec<TextEdit>> {
    let item = ItemInFile { snapshot, db: snapshot.db(), file, placed };
    let edits = fix.edits.iter().map(|edit| resolve(item, edit));
    Some(edits.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
}

fn whole_lines(text: &str, range: TextRange) -> TextRange {
    let start = text[..range.start().into()].rfind('\n').map_or(0, |line_break| line_break + 1);
    let end = text[range.end().into()..]
        .find('\n')
        .map_or(text.len(), |rest| usize::from(range.end()) + rest);
    TextRange::new((start as u32).into(), (end as u32).into())
}

fn resolve(item: ItemInFile, edit: &Edit) -> Option<Vec<TextEdit>> {
    Some(match edit {
        Edit::Replace(range, text) => {
            vec![TextEdit { range: item.absolute(*range), text: text.clone() }]
        }
        Edit::Header { directive, value } => vec![set_in_header(item, directive, value)?],
        Edit::Rename { old, new } => respell(item, old, new),
    })
}

/// It goes by tokens, since the name may be one that no declaration can have.
fn respell(item: ItemInFile, old: &str, new: &str) -> Vec<TextEdit> {
    let items = item.image().items(item.db).iter().filter_map(|&id| item.of(id));
    let mut edits = Vec::new();
    for other in items.filter(|other| other.text().contains(old)) {
        let tree = ptx::parse(other.text());
        let names = tree.root().tokens().filter(|token| token.text == old);
        edits.extend(
            names
                .map(|name| TextEdit { range: other.absolute(name.range()), text: new.to_owned() }),
        );
    }
    edits
}

fn set_in_header(item: ItemInFile, keyword: &str, value: &str) -> Option<TextEdit> {
    item.image().items_of_kind(item.db, ItemKind::PtxDeclarations).find_map(|id| {
        let header = item.of(id)?;
        ptx::statements(header.tree()).find_map(|statement| match statement {
            Statement::Directive(directive) if directive.keyword.text == keyword => {
                Some(TextEdit {
                    range: header.absolute(directive.arguments.first()?.range()),
                    text: value.to_owned(),
                })
            }
            _ => None,
        })
    })
}
