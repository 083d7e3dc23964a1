//! The grammar of a listing's lines.

use super::lexer;
use crate::error::quoted;
use crate::parser::Parser;
use crate::{SyntaxErrorKind, SyntaxKind as K};

/// How many tokens can come before an opcode, or make up a pasted label such as `f(int*, int):`.
const LOOKAHEAD: usize = 128;

pub(super) fn listing(p: &mut Parser) {
    while !p.at(K::End) {
        if !p.eat(K::Newline) {
            line(p);
        }
    }
}

fn line(p: &mut Parser) {
    if matches!(p.kind(), K::Name | K::DotName) && p.next_kind() == K::Colon && !is_function_name(p)
    {
        return p.node(K::Label, |p| {
            p.bump();
            p.bump();
        });
    }
    if is_instruction(p.upcoming()) {
        p.node(K::Instruction, instruction);
        if !at_line_end(p) && !is_instruction(p.upcoming()) {
            p.node(K::OtherLine, skip_line);
        }
        return;
    }
    let kind = match p.kind() {
        K::Encoding => return p.bump(),
        K::DotName => K::Directive,
        K::CodeAddress if p.next_kind() == K::DotName => K::Directive,
        K::Name if is_function_name(p) => K::FunctionName,
        K::Name if p.upcoming().map(|(_, text)| text).take(2).eq(["code", "for"]) => K::CodeFor,
        _ => K::OtherLine,
    };
    p.node(kind, skip_line);
}

fn is_function_name(p: &mut Parser) -> bool {
    let mut upcoming = p.upcoming();
    upcoming.next().is_some_and(|(_, text)| text == "Function")
        && matches!(upcoming.next(), Some((K::Colon, _)))
        && upcoming.next().is_some_and(|(kind, _)| kind != K::Newline)
}

fn at_line_end(p: &Parser) -> bool {
    matches!(p.kind(), K::Newline | K::End)
}

fn skip_line(p: &mut Parser) {
    while !at_line_end(p) {
        p.bump();
    }
}

/// Whether a line of any text is certainly a SASS instruction.
pub(crate) fn is_instruction_line(line: &str) -> bool {
    let mut start = 0;
    let tokens = lexer::lexemes(line).map(|(kind, end)| {
        (kind, &line[std::mem::replace(&mut start, end as usize)..end as usize])
    });
    is_instruction(tokens.filter(|(kind, _)| !kind.is_trivia()))
}

fn is_instruction<'a>(tokens: impl Iterator<Item = (K, &'a str)>) -> bool {
    let mut tokens = tokens.take(LOOKAHEAD).take_while(|(kind, _)| *kind != K::Newline);
    let mut has_prefix = false;
    let opcode = loop {
        match tokens.next() {
            Some((K::CodeAddress | K::ControlPrefix, _)) => has_prefix = true,
            Some((K::Encoding | K::LeftBrace, _)) => {}
            Some((K::At, _)) => drop(tokens.find(|(kind, _)| *kind != K::Bang)),
            Some((K::Name, opcode)) => break opcode,
            // Old listings leave a scheduling word's line empty.
            Some((K::Semicolon, _)) | None => return has_prefix,
            Some(_) => return false,
        }
    };
    if has_prefix {
        return true;
    }
    let stem = opcode.split('.').next().unwrap_or(opcode);
    let is_opcode = stem.len() > 1
        && stem.starts_with(|c: char| c.is_ascii_uppercase())
        && stem.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
    // Prose in capitals is no instruction: ask for a register, a number, a label or a semicolon.
    let mut operands = tokens.peekable();
    is_opcode
        && (operands.peek().is_none()
            && matches!(stem, "EXIT" | "RET" | "NOP" | "SYNC" | "BRK" | "YIELD")
            || operands.any(|(kind, text)| match kind {
                K::Semicolon | K::Backtick => true,
                K::Integer => text.starts_with("0x"),
                K::Name => super::Register::parse(text.split('.').next().unwrap_or(text)).is_some(),
                _ => false,
            }))
}

fn instruction(p: &mut Parser) {
    let mut is_addressed = false;
    while matches!(p.kind(), K::ControlPrefix | K::CodeAddress | K::Encoding | K::LeftBrace) {
        is_addressed |= p.at(K::CodeAddress);
        p.bump();
    }
    if p.at(K::At) {
        p.node(K::Guard, |p| {
            p.bump();
            p.eat(K::Bang);
            p.eat(K::Name);
        });
    }
    let has_opcode = p.eat(K::Name);
    if let Err(what) = operands(p) {
        let (kind, range, found) = match at_line_end(p) {
            true => (SyntaxErrorKind::Missing, p.previous().1, "after this".to_owned()),
            false => {
                (SyntaxErrorKind::Unexpected, p.range(), format!("before {}", quoted(p.text())))
            }
        };
        p.error(kind, range, format!("expected {what} {found}"));
        let marker = p.start_attached();
        skip_line(p);
        return p.finish(marker, K::Error);
    }
    let is_closed = p.eat(K::Semicolon) | p.eat(K::RightBrace);
    // A line that the disassembler wrote always closes, so this one was cut short.
    if is_addressed && has_opcode && !is_closed && p.at(K::End) {
        let message = "expected `;` after this: the listing is cut short".to_owned();
        p.error(SyntaxErrorKind::CutShort, p.previous().1, message);
        let marker = p.start_attached();
        p.finish(marker, K::Error);
    }
    p.eat(K::Encoding);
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
