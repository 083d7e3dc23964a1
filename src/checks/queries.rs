//! The checks as memoised questions about an item.

use ptxls_syntax::Language;
use smol_str::SmolStr;

use super::{ptx, sass, unread};
use crate::model::diagnostic::Diagnostic;
use crate::model::{Db, Image, Item, module_scope, poll_cancellation, position_in_image};

#[salsa::tracked(returns(ref))]
fn constant_overflow(db: &dyn Db, image: Image) -> Option<(SmolStr, u64)> {
    ptx::constant_overflow(module_scope(db, image))
}

/// What is wrong with an item, at offsets relative to it.
#[salsa::tracked(returns(deref))]
pub fn diagnostics(db: &dyn Db, item: Item) -> Vec<Diagnostic> {
    let (kind, image) = (item.kind(db), item.image(db));
    match kind.language() {
        Language::Ptx => {
            let tree = ptxls_syntax::ptx::parse_condensed(item.text(db));
            poll_cancellation();
            ptx::check_ptx(
                item.text(db),
                &tree,
                position_in_image(db, item),
                module_scope(db, image),
                constant_overflow(db, image).as_ref(),
                image.config(db),
            )
        }
        Language::Sass => sass::check_sass(db, item),
        Language::Text => {
            let mut diagnostics = unread::check_text(kind, item.text(db));
            image.config(db).apply_levels(&mut diagnostics);
            diagnostics
        }
        Language::Elf => Vec::new(),
    }
}
