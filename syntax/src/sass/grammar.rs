//! The grammar of a listing's lines.

use std::cell::LazyCell;

use super::margin::{Parts, Side, side};
use super::shape::{Likeness, Shape};
use crate::error::quoted;
use crate::hidden::{may_hide, visible};
use crate::parser::Parser;
use crate::{SyntaxErrorKind, SyntaxKind as K};

pub(super) fn listing(p: &mut Parser) {
    let text = p.whole_text();
    // Marks of one kind only are quoting marks or bullets.
    let is_diff = LazyCell::new(|| text.lines().any(is_added));
    let has_hidden_text = may_hide(text);
    while !p.at(K::End) {
        match p.kind() {
            K::RemovalMark if *is_diff => p.node(K::RemovedLine, skip_line),
            K::Newline | K::RemovalMark | K::FunctionName => p.bump(),
            _ => line(p, has_hidden_text),
        }
    }
}

fn is_added(line: &str) -> bool {
    let line = visible(line);
    side(&line) == Some(Side::New) && Parts::of(&line).shape(&line).is_some()
}

fn line(p: &mut Parser, has_hidden_text: bool) {
    if matches!(p.kind(), K::Name | K::DotName) && p.next_kind() == K::Colon {
        return p.node(K::Label, |p| {
            p.bump();
            p.bump();
        });
    }
    if p.at(K::Name) && p.upcoming().map(|(_, text)| visible(text)).take(2).eq(["code", "for"]) {
        return p.node(K::CodeFor, |p| {
            p.bump();
            p.bump();
            p.eat(K::Name);
        });
    }
    if let Some(Shape { likeness, is_lower_case }) = Shape::of(p.upcoming()) {
        let is_loose = likeness == Likeness::Possible || is_lower_case || has_hidden_text;
        let kind = if is_loose { K::LooseInstruction } else { K::Instruction };
        p.node(kind, |p| instruction(p, likeness));
        // The second word may follow on the same line.
        if !at_line_end(p) && !p.at(K::Encoding) && Shape::of(p.upcoming()).is_none() {
            p.node(K::OtherLine, skip_line);
        }
        return;
    }
    let kind = match p.kind() {
        K::Encoding => return p.bump(),
        K::DotName => K::Directive,
        K::CodeAddress if p.next_kind() == K::DotName => K::Directive,
        _ => K::OtherLine,
    };
    p.node(kind, skip_line);
}

fn at_line_end(p: &Parser) -> bool {
    matches!(p.kind(), K::Newline | K::End)
}

fn skip_line(p: &mut Parser) {
    while !at_line_end(p) {
        p.bump();
    }
}

fn instruction(p: &mut Parser, likeness: Likeness) {
    let mut is_addressed = false;
    while matches!(
        p.kind(),
        K::ControlPrefix | K::CodeAddress | K::ToolAddress | K::Encoding | K::LeftBrace
    ) {
        is_addressed |= p.at(K::CodeAddress);
        p.bump();
    }
    if p.at(K::At) {
        p.node(K::Guard, |p| {
            p.bump();
            p.eat(K::Bang);
            p.eat(K::Name);
        });
        p.eat(K::Newline);
    }
    let has_opcode = p.eat(K::Name);
    if let Err(what) = operands(p) {
        let (kind, range, found) = match at_line_end(p) {
            true => (SyntaxErrorKind::Missing, p.previous().1, "after this".to_owned()),
            false => {
                (SyntaxErrorKind::Unexpected, p.range(), format!("before {}", quoted(p.text())))
            }
        };
        if likeness > Likeness::Possible {
            p.error(kind, range, format!("expected {what} {found}"));
        }
        let marker = p.start_attached();
        skip_line(p);
        return p.finish(marker, K::Error);
    }
    let is_closed = p.eat(K::Semicolon) | p.eat(K::RightBrace);
    // A line that the disassembler wrote always closes, so this one was cut short.
    if is_addressed && has_opcode && !is_closed && (p.at(K::End) || closes_below(p)) {
        let cause =
            if p.at(K::End) { "the listing is cut short" } else { "the line is broken in two" };
        let message = format!("expected `;` after this: {cause}");
        p.error(SyntaxErrorKind::CutShort, p.previous().1, message);
        let marker = p.start_attached();
        p.finish(marker, K::Error);
    }
    p.eat(K::Encoding);
}

/// Whether the next line holds the end of an instruction, and not its start.
fn closes_below(p: &mut Parser) -> bool {
    const LONGEST: usize = 64;
    let has_semicolon = |p: &mut Parser| {
        let kinds = p.upcoming().skip(1).take(LONGEST).map(|(kind, _)| kind);
        kinds.take_while(|&kind| kind != K::Newline).any(|kind| kind == K::Semicolon)
    };
    operands_follow_below(p) && has_semicolon(p)
}

fn operands_follow_below(p: &mut Parser) -> bool {
    let starts_a_line = matches!(
        p.next_kind(),
        K::Newline | K::End | K::DotName | K::Encoding | K::RemovalMark | K::FunctionName
    );
    p.at(K::Newline)
        && !starts_a_line
        && p.upcoming().nth(2).is_none_or(|(kind, _)| kind != K::Colon)
        && Shape::of(p.upcoming().skip(1)).is_none()
}

fn at_operands_end(p: &Parser) -> bool {
    matches!(p.kind(), K::Semicolon | K::RightBrace | K::Encoding | K::Newline | K::End)
}

/// Operands are separated by commas, and sometimes by a space alone, as in `BRX R4 -0x1a0`.
fn operands(p: &mut Parser) -> Result<(), &'static str> {
    let mut needs_operand = false;
    while !at_operands_end(p) {
        match p.kind() {
            K::Comma => return Err("an operand"),
            K::Annotation => p.bump(),
            K::LeftParen if p.next_kind() == K::Name => p.node(K::Condition, group)?,
            _ => p.node(K::Operand, operand)?,
        }
        needs_operand = p.eat(K::Comma);
        if needs_operand && operands_follow_below(p) {
            p.bump();
        }
    }
    if needs_operand { Err("an operand") } else { Ok(()) }
}

fn operand(p: &mut Parser) -> Result<(), &'static str> {
    loop {
        match p.kind() {
            K::LeftBracket | K::LeftParen | K::LeftBrace => group(p)?,
            K::RightBracket | K::RightParen => return Err("`,` or `;`"),
            _ => p.bump(),
        }
        // A space may come only before a bracket or a `.NEG`, as in `c [0x1] [0x4]` and `+INF .NEG`.
        let is_apart = !p.at(K::LeftBracket) && p.is_after_trivia() && p.text() != ".NEG";
        if is_apart || at_operands_end(p) || matches!(p.kind(), K::Comma | K::Annotation) {
            return Ok(());
        }
    }
}

/// Takes everything from an opening bracket to its match.
fn group(p: &mut Parser) -> Result<(), &'static str> {
    let opening = p.kind();
    let (closing, expected) = match opening {
        K::LeftBracket => (K::RightBracket, "`]`"),
        K::LeftParen => (K::RightParen, "`)`"),
        _ => (K::RightBrace, "`}`"),
    };
    let mut open = 0usize;
    while !at_line_end(p) && !p.at(K::Semicolon) {
        open = open + usize::from(p.at(opening)) - usize::from(p.at(closing));
        p.bump();
        if open == 0 {
            return Ok(());
        }
    }
    Err(expected)
}
