//! The notations in debug sections that early versions of PTX lack.

use ptxls_syntax::{SyntaxKind as K, ptx as ast};

use super::availability;
use super::checker::Checker;
use crate::isa::ptx::Requirement;

pub(super) fn check(checker: &mut Checker, section: ast::Section) {
    if !checker.module.is_below(7, 5) {
        return;
    }
    let tokens = section.node.child_tokens();
    for (previous, token) in tokens.clone().zip(tokens.skip(1)) {
        let (version, subject) = match (previous.kind, token.kind) {
            (K::Name, K::Colon) => ("7.0", "a label in a `.section`"),
            (K::Name | K::DotName, K::Plus) => ("3.2", "a sum in a `.section`"),
            (_, K::Minus) => ("7.5", "a minus in a `.section`"),
            _ => continue,
        };
        availability::require(checker, &Requirement::parse(version), token.range(), || {
            subject.into()
        });
    }
}
