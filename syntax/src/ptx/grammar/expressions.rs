//! Operands and initialisers, which share C's constant expressions.

use super::recovery::{Broken, Parsed, expect, expected, separated};
use crate::parser::{Detail, MAX_NESTING, Parser};
use crate::ptx::runs::{self, PLAIN_NESTING};
use crate::{SyntaxErrorKind, SyntaxKind as K};

pub(super) fn expression(p: &mut Parser, depth: usize) -> Parsed {
    // Most operands are one token.
    let is_atom = matches!(p.kind(), K::Name | K::Integer | K::Float);
    if is_atom && matches!(p.next_kind(), K::Comma | K::Semicolon | K::RightBracket) {
        p.bump();
        return Ok(());
    }
    let marker = p.start();
    binary(p, 0, depth)?;
    if !p.eat(K::Question) {
        return Ok(());
    }
    let parsed = expression(p, depth + 1)
        .and_then(|()| expect(p, K::Colon, "`:`"))
        .and_then(|()| expression(p, depth + 1));
    p.finish(marker, K::Conditional);
    parsed
}

fn binding_power(operator: K) -> u8 {
    match operator {
        // `=` names a sampler's field; `+=` is PTXPlus's post-increment.
        K::Equals | K::PlusEquals => 1,
        K::OrOr => 2,
        K::AndAnd => 3,
        K::Pipe => 4,
        K::Caret => 5,
        K::Ampersand => 6,
        K::EqualsEquals | K::BangEquals => 7,
        K::Less | K::Greater | K::LessEquals | K::GreaterEquals => 8,
        K::ShiftLeft | K::ShiftRight => 9,
        K::Plus | K::Minus => 10,
        K::Star | K::Slash | K::Percent => 11,
        _ => 0,
    }
}

fn binary(p: &mut Parser, weakest: u8, mut depth: usize) -> Parsed {
    let marker = p.start();
    unary(p, depth)?;
    while binding_power(p.kind()) > weakest {
        let power = binding_power(p.kind());
        // Each operator of a chain puts the operands before it one level deeper.
        depth += 1;
        p.bump();
        let parsed = binary(p, power, depth);
        p.finish(marker, K::Binary);
        parsed?;
    }
    Ok(())
}

fn unary(p: &mut Parser, depth: usize) -> Parsed {
    if depth >= MAX_NESTING {
        let message = format!("this expression is nested more than {MAX_NESTING} deep");
        p.error(SyntaxErrorKind::TooDeep, p.range(), message);
        return Err(Broken);
    }
    let depth = depth + 1;
    match p.kind() {
        K::Minus | K::Plus | K::Bang | K::Tilde => p.node(K::Unary, |p| {
            p.bump();
            unary(p, depth)
        }),
        K::LeftParen if p.next_kind() == K::DotName => p.node(K::Cast, |p| {
            p.bump();
            p.bump();
            expect(p, K::RightParen, "`)`")?;
            unary(p, depth)
        }),
        K::LeftParen => p.node(K::List, |p| enclosed(p, K::RightParen, "`,` or `)`", depth)),
        K::LeftBrace => p.node(K::Vector, |p| {
            enclosed(p, K::RightBrace, "`,` or `}`", depth).inspect_err(|_| p.leave_brace_open())
        }),
        K::LeftBracket => p.node(K::Address, |p| {
            brackets(p, depth)?;
            if p.text() == ".unified" {
                p.bump();
            }
            Ok(())
        }),
        K::Name if p.next_kind() == K::LeftBracket => p.node(K::Index, |p| {
            p.bump();
            brackets(p, depth)
        }),
        K::Name | K::Integer if p.next_kind() == K::LeftParen => p.node(K::Apply, |p| {
            p.bump();
            p.bump();
            expression(p, depth)?;
            expect(p, K::RightParen, "`)`")
        }),
        K::Name | K::Integer | K::Float => {
            p.bump();
            Ok(())
        }
        _ => expected(p, "an operand"),
    }
}

fn brackets(p: &mut Parser, depth: usize) -> Parsed {
    p.bump();
    separated(p, |p| expression(p, depth))?;
    expect(p, K::RightBracket, "`]`")
}

fn enclosed(p: &mut Parser, closing: K, what: &str, depth: usize) -> Parsed {
    p.bump();
    if !p.at(closing) {
        separated(p, |p| match closing {
            K::RightBrace if eat_plain_values(p, depth) => Ok(()),
            _ => expression(p, depth),
        })?;
    }
    expect(p, closing, what)
}

fn eat_plain_values(p: &mut Parser, depth: usize) -> bool {
    // A run must not hide that its innermost value, or the sign of that, is nested too deep.
    p.detail >= Detail::Compact
        && matches!(p.kind(), K::Integer | K::Float | K::Minus | K::LeftBrace)
        && depth + PLAIN_NESTING + 1 < MAX_NESTING
        && p.eat_as(K::PlainValues, runs::values_length(p.rest()))
}
