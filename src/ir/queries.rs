//! A function's IR and its flow, as memoised questions.
//!
//! Each takes an item and the function's position in it, which is 0 for SASS. The last few results
//! are kept for the next request. A pass over a whole file builds, uses and drops them instead.

use ptxls_syntax::ItemKind;

use super::control::Structure;
use super::flow::Ssa;
use super::function::Function;
use super::lift::{Conversion, Style, convert, lift};
use super::lower::lower;
use crate::model::memory::Layout;
use crate::model::{self, Db, Item};

#[salsa::tracked(returns(ref), lru = 8, no_eq)]
pub fn function_at(db: &dyn Db, item: Item, position: usize) -> Function {
    let image = item.image(db);
    if item.kind(db) == ItemKind::SassFunction {
        let listing = model::listing(db, item);
        return lift(listing, &Layout::of_listing(db, image, listing));
    }
    let (body, missing) = (model::ptx::bodies(db, item).get(position), Default::default());
    lower(body.unwrap_or(&missing), model::module_scope(db, image))
}

#[salsa::tracked(returns(ref), lru = 8, no_eq)]
pub fn structure(db: &dyn Db, item: Item, position: usize) -> Structure {
    Structure::new(function_at(db, item, position))
}

#[salsa::tracked(returns(as_ref), lru = 8, no_eq)]
pub fn ssa(db: &dyn Db, item: Item, position: usize) -> Option<Ssa> {
    function_at(db, item, position).ssa(&structure(db, item, position).graph)
}

/// A Tesla function as GPGPU-Sim's converter reads it.
#[salsa::tracked(returns(ref), lru = 8, no_eq)]
pub fn converted(db: &dyn Db, item: Item) -> Conversion {
    let listing = model::listing(db, item);
    convert(listing, &Layout::of_listing(db, item.image(db), listing), Style::Compatible)
}
