//! A host file's statements and findings, as memoised questions.

use std::sync::{Arc, Mutex, PoisonError};

use ptxls_syntax::ItemKind;
use ptxls_syntax::scan::HostLanguage;

use super::program::Source;
use super::reading::Reading;
use super::scan::Scan;
use super::statement::Statement;
use super::{checks, cpp, python, recognise};
use crate::model::diagnostic::Diagnostic;
use crate::model::{Db, Image, Item, poll_cancellation};

/// Statements with equal sources share one reading, within a file and from one edit to the next.
#[salsa::interned]
struct SharedSource<'db> {
    #[returns(ref)]
    source: Source,
}

#[salsa::tracked(returns(ref), no_eq)]
fn reading<'db>(db: &'db dyn Db, image: Image, shared: SharedSource<'db>) -> Reading {
    Reading::new(shared.source(db), image.config(db))
}

/// It reads no input, so each item keeps its own for good. What it holds changes no result.
#[salsa::tracked(returns(ref), no_eq)]
fn last_scan(_db: &dyn Db, _item: Item) -> Mutex<Arc<Scan>> {
    Mutex::default()
}

#[salsa::tracked(returns(ref), no_eq)]
fn scan(db: &dyn Db, item: Item) -> Arc<Scan> {
    let last = || last_scan(db, item).lock().unwrap_or_else(PoisonError::into_inner);
    let (host, earlier) = (item.text(db), last().clone());
    let mut statements = match item.kind(db) {
        ItemKind::Host(_) if !may_have_statements(host) => Vec::new(),
        ItemKind::Host(HostLanguage::Cpp) => cpp::statements(host, &earlier),
        ItemKind::Host(HostLanguage::Python) => python::statements(host),
        _ => Vec::new(),
    };
    recognise::keep_ptx(&mut statements, host);
    let host = if statements.is_empty() { Box::default() } else { host.into() };
    let scan = Arc::new(Scan { host, statements });
    *last() = scan.clone();
    scan
}

/// A quick test that most source files fail. Every way to write a statement has these letters.
pub fn may_have_statements(text: &str) -> bool {
    text.contains("asm") || text.contains("Asm")
}

/// In the order of the text. An item that is no host file has none.
pub fn statements(db: &dyn Db, item: Item) -> &[Statement] {
    &scan(db, item).statements
}

/// What is wrong with the PTX in a host file.
#[salsa::tracked(returns(deref))]
pub fn diagnostics(db: &dyn Db, item: Item) -> Vec<Diagnostic> {
    let image = item.image(db);
    let read = |source: Source| {
        poll_cancellation();
        reading(db, image, SharedSource::new(db, source))
    };
    checks::check_file(item.text(db), statements(db, item), image.config(db), read)
}
