//! The headers of functions, and call prototypes.

use super::declarations::{qualifier, qualifiers, variable};
use super::directives::directive;
use super::recovery::{Broken, Parsed, expect, expected, name, semicolon, separated};
use crate::SyntaxKind as K;
use crate::parser::{Detail, Parser};
use crate::ptx::keywords::{is_linkage, is_state_space};
use crate::ptx::runs;

/// Returns whether a semicolon of its own ends it.
pub(super) fn function_header(p: &mut Parser) -> Result<bool, Broken> {
    while is_linkage(p.text()) {
        p.node(K::Qualifier, Parser::bump);
    }
    let is_kernel = p.text() == ".entry";
    p.bump();
    while p.text() == ".attribute" {
        p.node(K::Qualifier, qualifier)?;
    }
    signature(p, !is_kernel)?;
    let is_ended = p.eat(K::Semicolon);
    // A declaration may leave out its semicolon.
    if !is_ended && !matches!(p.kind(), K::LeftBrace | K::End) && !starts_declaration(p) {
        expected(p, "`{` or `;`")?;
    }
    Ok(is_ended)
}

fn starts_declaration(p: &Parser) -> bool {
    is_linkage(p.text())
        || matches!(
            p.text(),
            ".entry" | ".func" | ".global" | ".const" | ".shared" | ".file" | ".section"
        )
}

pub(super) fn prototype(p: &mut Parser) -> Parsed {
    p.bump();
    signature(p, true)?;
    semicolon(p)
}

fn signature(p: &mut Parser, has_results: bool) -> Parsed {
    if has_results && p.at(K::LeftParen) {
        p.node(K::Results, parameters)?;
    }
    name(p, "the function's name")?;
    if p.at(K::LeftParen) {
        p.node(K::Parameters, parameters)?;
    }
    while p.at(K::DotName) && !starts_declaration(p) {
        if is_state_space(p.text()) {
            return expected(p, "`{`");
        }
        p.node(K::Directive, directive)?;
    }
    Ok(())
}

fn parameters(p: &mut Parser) -> Parsed {
    p.bump();
    if !p.at(K::RightParen) {
        separated(p, |p| {
            if p.eat(K::Ellipsis) {
                return Ok(());
            }
            if !p.at(K::DotName) {
                return expected(p, "a parameter such as `.param .u32 n`");
            }
            if p.detail >= Detail::Condensed
                && p.eat_as(K::PlainDeclaration, runs::parameter_length(p.rest()))
            {
                return Ok(());
            }
            p.node(K::Declaration, |p| {
                qualifiers(p)?;
                variable(p)
            })
        })?;
    }
    expect(p, K::RightParen, "`,` or `)`")
}
