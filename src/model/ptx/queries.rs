//! The resolved functions of a PTX item, as a memoised question.

use ptxls_syntax::ptx::{self as ast, Statement};
use ptxls_syntax::{TextSize, Tree};

use super::{Body, Place};
use crate::model::{Db, Item, module_scope, position_in_image, tree};

/// Each function that a PTX item declares or defines, in the order of the text. They are kept for
/// the next request, like the item's compact tree, so a pass over many items calls
/// [`resolve_bodies`] instead.
#[salsa::tracked(returns(deref), lru = 4, no_eq)]
pub fn bodies(db: &dyn Db, item: Item) -> Vec<Body> {
    let mut bodies = resolve_bodies(db, item, tree(db, item));
    bodies.iter_mut().for_each(Body::shrink_to_fit);
    bodies
}

/// Like [`bodies`], from the item's tree, and nothing is kept.
pub fn resolve_bodies(db: &dyn Db, item: Item, tree: &Tree) -> Vec<Body> {
    let module = module_scope(db, item.image(db));
    let item = position_in_image(db, item) as u32;
    let resolve = |(syntax, statement)| match syntax {
        Statement::Function(function) => {
            Some(Body::new(&function, module, Place { item, statement }))
        }
        _ => None,
    };
    ast::statements(tree).zip(0..).filter_map(resolve).collect()
}

/// The position among [`bodies`] of the function that holds `offset`, or ends there.
pub fn body_position(bodies: &[Body], offset: TextSize) -> Option<usize> {
    bodies.iter().position(|body| body.range.contains_inclusive(offset))
}
