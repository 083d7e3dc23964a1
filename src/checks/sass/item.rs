//! Takes an item of a listing through its checks.

use ptxls_syntax::ItemKind;

use super::checker::Checker;
use super::{addresses, registers};
use crate::analysis::sync::Setting;
use crate::checks::{sync, unread};
use crate::ir;
use crate::model::diagnostic::Diagnostic;
use crate::model::launch::Launch;
use crate::model::memory::Layout;
use crate::model::{self, Db, Instructions, Item};

pub fn check_sass(db: &dyn Db, item: Item) -> Vec<Diagnostic> {
    let (tree, image) = (model::parse(db, item), item.image(db));
    let mut diagnostics: Vec<_> = tree.errors().iter().map(Diagnostic::from_syntax_error).collect();
    if item.kind(db) == ItemKind::SassFunction {
        let listing = &model::decode_tree(db, item, &tree);
        diagnostics.extend(listing.remarks.iter().copied().map(unread::from_remark));
        drop(tree);
        let layout = &Layout::of_listing(db, image, listing);
        let mut checker =
            Checker { listing, layout, function: &ir::lift(listing, layout), diagnostics };
        addresses::check(&mut checker);
        registers::check(&mut checker);
        super::gpgpu_sim::check(&mut checker, image.config(db));
        let (function, instructions) = (checker.function, Instructions::Sass(listing));
        let block = Launch::of_listing(db, image, listing).block;
        let setting = Setting {
            elf: Some(model::elf(db, image)),
            ..Setting::new(function, instructions, block)
        };
        diagnostics = checker.diagnostics;
        diagnostics.extend(sync::check(setting, item.text(db), image.config(db)));
    } else {
        diagnostics.extend(unread::check_text(item.kind(db), item.text(db)));
    }
    image.config(db).apply_levels(&mut diagnostics);
    diagnostics
}
