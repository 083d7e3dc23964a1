//! The checks as memoised questions about an item.

use ptxls_syntax::{ItemKind, Language, TextRange, TextSize};
use smol_str::SmolStr;

use super::{ptx, sass};
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::{Db, Image, Item, module_scope, poll_cancellation, position_in_image};

pub const DECUDA_MESSAGE: &str = "this is a text cubin or a decuda listing; ptxls needs a \
    `cuobjdump` listing, which `cuobjdump -sass -elf -ptx PROGRAM` writes";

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
        Language::Text if kind == ItemKind::Decuda => {
            let first_line = item.text(db).lines().next().unwrap_or("");
            let range = TextRange::up_to(TextSize::of(first_line));
            let mut diagnostics =
                vec![Diagnostic::new(Code::UnsupportedInput, range, DECUDA_MESSAGE.to_owned())];
            image.config(db).apply_levels(&mut diagnostics);
            diagnostics
        }
        Language::Elf | Language::Text => Vec::new(),
    }
}
