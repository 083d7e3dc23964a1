//! A host file's statements and findings, as memoised questions.

use ptxls_syntax::ItemKind;
use ptxls_syntax::scan::HostLanguage;

use super::program::Source;
use super::reading::Reading;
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

fn find(language: HostLanguage, text: &str) -> Vec<Statement> {
    let mut statements = match language {
        HostLanguage::Cpp => cpp::statements(text),
        HostLanguage::Python => python::statements(text),
    };
    recognise::keep_ptx(&mut statements, text);
    statements
}

/// A quick test that most source files fail. Every way to write a statement has these letters.
pub fn may_have_statements(text: &str) -> bool {
    text.contains("asm") || text.contains("Asm")
}

/// In the order of the text. An item that is no host file has none.
#[salsa::tracked(returns(deref), no_eq)]
pub fn statements(db: &dyn Db, item: Item) -> Vec<Statement> {
    match item.kind(db) {
        ItemKind::Host(language) if may_have_statements(item.text(db)) => {
            find(language, item.text(db))
        }
        _ => Vec::new(),
    }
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
