//! Takes an item of a listing through its checks.

use ptxls_syntax::ItemKind;

use super::checker::Checker;
use super::{addresses, registers};
use crate::ir;
use crate::model::diagnostic::Diagnostic;
use crate::model::memory::Layout;
use crate::model::sass::Listing;
use crate::model::{self, Db, Item};

pub fn check_sass(db: &dyn Db, item: Item) -> Vec<Diagnostic> {
    let (tree, image) = (model::parse(db, item), item.image(db));
    let mut diagnostics: Vec<_> = tree.errors().iter().map(Diagnostic::from_syntax_error).collect();
    if item.kind(db) == ItemKind::SassFunction {
        let listing = &Listing::new(&tree, image.target(db), model::elf(db, image));
        drop(tree);
        let layout = &Layout::of_listing(db, image, listing);
        let mut checker =
            Checker { listing, layout, function: &ir::lift(listing, layout), diagnostics };
        addresses::check(&mut checker);
        registers::check(&mut checker);
        super::gpgpu_sim::check(&mut checker, image.config(db));
        diagnostics = checker.diagnostics;
    }
    image.config(db).apply_levels(&mut diagnostics);
    diagnostics
}
