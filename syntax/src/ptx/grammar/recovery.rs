//! Expecting tokens, and going on when they are not there.
//!
//! A rule stops at its first fault and returns [`Broken`]; the statement then skips to where the
//! next one starts. So a broken statement costs one error, and keeps what was read before it.

use crate::error::quoted;
use crate::parser::{Detail, Parser};
use crate::ptx::runs;
use crate::{SyntaxErrorKind as Fault, SyntaxKind as K};

/// The error has been reported.
pub(super) struct Broken;
pub(super) type Parsed = Result<(), Broken>;

pub(super) fn separated(p: &mut Parser, mut rule: impl FnMut(&mut Parser) -> Parsed) -> Parsed {
    rule(p)?;
    while p.eat(K::Comma) {
        rule(p)?;
    }
    Ok(())
}

pub(super) fn expect(p: &mut Parser, kind: K, what: &str) -> Parsed {
    if p.eat(kind) { Ok(()) } else { expected(p, what) }
}

/// A name that is being declared.
pub(super) fn name(p: &mut Parser, what: &str) -> Parsed {
    if p.at(K::Name) && p.text().bytes().any(|byte| byte == b'.') {
        p.error(
            Fault::DottedName,
            p.range(),
            format!("{} cannot be a name, as it has a dot", quoted(p.text())),
        );
        return Err(Broken);
    }
    expect(p, K::Name, what)
}

pub(super) fn semicolon(p: &mut Parser) -> Parsed {
    let has_ended = match p.kind() {
        K::Semicolon | K::Unknown => false,
        K::End | K::RightBrace => true,
        _ => starts_line(p),
    };
    if has_ended {
        p.error(Fault::MissingSemicolon, p.previous().1, "expected `;` after this".to_owned());
        return Err(Broken);
    }
    let could_go_on = p.at(K::Name);
    expect(p, K::Semicolon, if could_go_on { "`,` or `;`" } else { "`;`" })
}

pub(super) fn expected(p: &mut Parser, what: &str) -> Parsed {
    expected_as(p, Fault::Unexpected, what)
}

/// The error is of `kind` if the current token is to blame, and not one before it.
pub(super) fn expected_as(p: &mut Parser, kind: Fault, what: &str) -> Parsed {
    let (previous_kind, previous) = p.previous();
    let is_mid_statement =
        !matches!(previous_kind, K::Semicolon | K::LeftBrace | K::RightBrace | K::Colon | K::End);
    let missing = || (Fault::Missing, previous, format!("expected {what} after this"));
    let (kind, range, message) = match p.kind() {
        K::End => missing(),
        K::Unknown if p.text().starts_with("/*") => {
            (Fault::UnclosedComment, p.range(), "this comment is never closed".to_owned())
        }
        K::Unknown if p.text().starts_with('"') => {
            (Fault::UnclosedString, p.range(), "this string is never closed".to_owned())
        }
        // What is missing belongs to the line before, unless blank lines lie between.
        _ if is_mid_statement && p.gap().matches('\n').count() == 1 && !p.at(K::Unknown) => {
            missing()
        }
        _ => (kind, p.range(), format!("expected {what}, found {}", quoted(p.text()))),
    };
    p.error(kind, range, message);
    Err(Broken)
}

pub(super) fn starts_line(p: &Parser) -> bool {
    p.gap().contains('\n')
}

/// Whether a line starts here that reads as a new statement, not as more of the current one.
pub(super) fn starts_statement(p: &Parser) -> bool {
    match p.kind() {
        K::At | K::DotName | K::Dwarf => starts_line(p),
        K::Name => match p.next_kind() {
            K::Name | K::Colon | K::Integer => starts_line(p),
            K::LeftBracket | K::LeftBrace | K::LeftParen | K::Semicolon => {
                !p.text().starts_with(['%', '$']) && p.text().contains('.') && starts_line(p)
            }
            _ => false,
        },
        _ => false,
    }
}

/// Just after a `{`, skips to its `}` if the tree is to have no bodies.
pub(super) fn skip_unwanted_block(p: &mut Parser) {
    if p.detail == Detail::WithoutBodies {
        p.eat_as(K::Comment, runs::block_length(p.rest()));
    }
}

/// Skips the rest of a broken statement, into an `Error` node. A vector's `}` does not end a block.
pub(super) fn skip_statement(p: &mut Parser, mut is_stuck: bool) {
    let marker = p.start_attached();
    let mut open_braces = p.take_open_braces();
    loop {
        let ends_here = match p.kind() {
            K::End => true,
            K::RightBrace => open_braces == 0 || (starts_line(p) && p.next_kind() != K::Semicolon),
            K::LeftBrace => open_braces == 0 && (starts_line(p) || p.previous().0 == K::RightParen),
            K::Name if p.next_kind() == K::Semicolon && p.previous().0 != K::Comma => {
                starts_line(p)
            }
            _ => starts_statement(p),
        };
        if ends_here && !is_stuck {
            break;
        }
        is_stuck = false;
        let skipped = p.kind();
        p.bump();
        match skipped {
            K::Semicolon => break,
            K::LeftBrace => open_braces += 1,
            K::RightBrace => open_braces = open_braces.saturating_sub(1),
            _ => {}
        }
    }
    p.finish(marker, K::Error);
}
