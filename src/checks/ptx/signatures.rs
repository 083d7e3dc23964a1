//! Compares two declarations of a function, which a second declaration and `.alias` both need.

use crate::isa::Space;
use crate::model::ptx::{Function, Variable};

/// Completes "they differ in …".
pub(super) fn signature_difference(first: &Function, second: &Function) -> Option<String> {
    let agree = |a: &Variable, b: &Variable| {
        let alignment = |own: &Variable| (own.space == Some(Space::Param)).then(|| own.alignment());
        (a.space, a.ty, a.vector, &a.dimensions, alignment(a))
            == (b.space, b.ty, b.vector, &b.dimensions, alignment(b))
    };
    if first.is_kernel != second.is_kernel {
        return Some("being a kernel".into());
    }
    if first.never_returns != second.never_returns {
        return Some("`.noreturn`".into());
    }
    let lists = [
        ("result", &first.results, &second.results),
        ("parameter", &first.parameters, &second.parameters),
    ];
    lists.into_iter().find_map(|(noun, first, second)| {
        if first.len() != second.len() {
            return Some(format!("the number of {noun}s: {} and {}", first.len(), second.len()));
        }
        let (position, (a, b)) =
            first.iter().zip(second).enumerate().find(|(_, (a, b))| !agree(a, b))?;
        Some(format!("{noun} {}: `{}` and `{}`", position + 1, a.describe(), b.describe()))
    })
}
