//! Tells the kinds of statement apart, and reads those that can hold others: functions and blocks.

use super::declarations::{self, declaration};
use super::directives::{directive, section, source_section};
use super::expressions;
use super::recovery::{
    Broken, Parsed, expect, expected, expected_as, name, semicolon, separated, skip_statement,
    skip_unwanted_block, starts_line, starts_statement,
};
use super::signatures::{function_header, prototype};
use crate::parser::{Detail, MAX_NESTING, Parser};
use crate::ptx::keywords::{is_linkage, is_state_space};
use crate::ptx::runs;
use crate::{SyntaxErrorKind as Fault, SyntaxKind as K};

pub fn module(p: &mut Parser) {
    skip_preamble(p);
    while !p.at(K::End) {
        statement(p, 0);
    }
}

/// A prompt or a log that was pasted above `.version` costs one error, however long it is.
fn skip_preamble(p: &mut Parser) {
    if p.at(K::DotName) || !p.rest().contains(".version") {
        return;
    }
    let Some(count) = p.upcoming().position(|(_, text)| text == ".version") else { return };
    let first = p.range();
    p.node(K::Error, |p| (0..count).for_each(|_| p.bump()));
    let message = "only comments may stand above `.version`".to_owned();
    p.error(Fault::Unexpected, first.cover(p.previous().1), message);
}

fn statement(p: &mut Parser, depth: usize) {
    let start = p.range().start();
    let marker = p.start();
    let (kind, parsed) = match p.kind() {
        K::LeftBrace => {
            block_contents(p, depth);
            (K::Block, Ok(()))
        }
        K::Name if p.next_kind() == K::Colon => labelled(p),
        K::Name | K::At => (K::Instruction, instruction(p)),
        K::DotName => directive_or_declaration(p, depth),
        K::Dwarf => {
            p.bump();
            (K::Directive, Ok(()))
        }
        found => {
            let fault =
                if found == K::RightBrace { Fault::UnmatchedBrace } else { Fault::Unexpected };
            (K::Error, expected_as(p, fault, "an instruction, a label or a directive"))
        }
    };
    if parsed.is_err() {
        let is_stuck = p.range().start() == start;
        skip_statement(p, is_stuck);
    }
    p.finish(marker, kind);
}

fn directive_or_declaration(p: &mut Parser, depth: usize) -> (K, Parsed) {
    let keyword = p.upcoming().map(|(_, text)| text).take(4).find(|text| !is_linkage(text));
    match (p.text(), keyword) {
        (_, Some(".entry" | ".func")) => (K::Function, function(p, depth)),
        (".section", _) => (K::Section, section(p)),
        (".nv_intermediate_source_section", _) => (K::Directive, source_section(p)),
        (".version" | ".target" | ".address_size" | ".file" | ".loc", _) => {
            (K::Directive, directive(p))
        }
        (".pragma" | ".alias" | ".constptr", _) => (K::Directive, directive(p)),
        (text, _)
            if text != ".align"
                && matches!(p.next_kind(), K::Integer | K::String)
                && !is_state_space(text) =>
        {
            (K::Directive, directive(p))
        }
        _ => (K::Declaration, declaration(p)),
    }
}

fn function(p: &mut Parser, depth: usize) -> Parsed {
    let is_ended = function_header(p).unwrap_or_else(|_| {
        // The body is still worth reading.
        let marker = p.start_attached();
        while !matches!(p.kind(), K::LeftBrace | K::End) && !p.eat(K::Semicolon) {
            p.bump();
        }
        p.take_open_braces();
        p.finish(marker, K::Error);
        p.previous().0 == K::Semicolon
    });
    if p.at(K::LeftBrace) && !is_ended {
        p.node(K::Block, |p| block_contents(p, depth));
    }
    Ok(())
}

fn block_contents(p: &mut Parser, depth: usize) {
    let opening = p.range();
    if depth >= MAX_NESTING {
        p.error(Fault::TooDeep, opening, format!("blocks are nested more than {MAX_NESTING} deep"));
        return p.node(K::Error, skip_braces);
    }
    p.bump();
    skip_unwanted_block(p);
    while !p.at(K::RightBrace) && !p.at(K::End) {
        if !eat_plain_statements(p) {
            statement(p, depth + 1);
        }
    }
    // Of several blocks left open, the outermost speaks for all.
    if !p.eat(K::RightBrace) && depth == 0 {
        let (_, last) = p.previous();
        p.error(Fault::UnclosedBlock, last, "expected `}`: a block is still open here".to_owned());
    }
}

fn eat_plain_statements(p: &mut Parser) -> bool {
    match p.kind() {
        K::Name | K::At if p.detail >= Detail::Compact && p.next_kind() != K::Colon => {
            p.eat_as(K::PlainInstructions, runs::instructions_length(p.rest()))
        }
        K::DotName if p.detail >= Detail::Condensed => {
            p.eat_as(K::PlainDeclaration, runs::declaration_length(p.rest()))
        }
        _ => false,
    }
}

/// Skips from a `{` past its `}`.
fn skip_braces(p: &mut Parser) {
    let mut open = 0usize;
    loop {
        match p.kind() {
            K::LeftBrace => open += 1,
            K::RightBrace => open -= 1,
            _ => {}
        }
        p.bump();
        if open == 0 || p.at(K::End) {
            return;
        }
    }
}

fn labelled(p: &mut Parser) -> (K, Parsed) {
    if p.text().contains('.') {
        return (K::Error, expected(p, "a label's name, which has no dot"));
    }
    p.bump();
    p.bump();
    match p.text() {
        ".callprototype" => (K::Prototype, prototype(p)),
        ".branchtargets" | ".calltargets" => (K::TargetList, target_list(p)),
        _ => (K::Label, Ok(())),
    }
}

fn target_list(p: &mut Parser) -> Parsed {
    p.bump();
    separated(p, |p| {
        p.node(K::Variable, |p| {
            name(p, "a name")?;
            declarations::count(p)
        })
    })?;
    semicolon(p)
}

fn instruction(p: &mut Parser) -> Parsed {
    if p.at(K::At) {
        p.node(K::Guard, |p| {
            p.bump();
            p.eat(K::Bang);
            expect(p, K::Name, "a predicate after `@`")
        })?;
    }
    if matches!(p.text(), "if" | "while" | "for") && p.next_kind() == K::LeftParen {
        p.error(
            Fault::StructuredControlFlow,
            p.range(),
            format!("PTX has no `{}`; use `setp`, a guarded `bra` and a label", p.text()),
        );
        return Err(Broken);
    }
    expect(p, K::Name, "an opcode")?;
    while p.at(K::DotName) && !starts_line(p) {
        p.bump();
    }
    if !p.at(K::Semicolon) && !p.at(K::RightBrace) && !starts_statement(p) {
        separated(p, |p| {
            if starts_statement(p) {
                return expected(p, "an operand");
            }
            expressions::expression(p, 0)
        })?;
    }
    semicolon(p)
}
