//! Directives, and the sections of debug information.

use super::recovery::{Parsed, expect, expected, name, semicolon, separated, skip_unwanted_block};
use crate::SyntaxKind as K;
use crate::parser::Parser;

pub(super) fn directive(p: &mut Parser) -> Parsed {
    let keyword = p.text();
    p.bump();
    let number = |p: &mut Parser| expect(p, K::Integer, "a number");
    match keyword {
        ".version" => {
            expect(p, K::Float, "a version such as `8.0`")?;
            p.eat(K::Plus);
            Ok(())
        }
        ".target" => separated(p, |p| name(p, "a target such as `sm_80`")),
        ".address_size" => expect(p, K::Integer, "`32` or `64`"),
        ".file" => {
            number(p)?;
            expect(p, K::String, "a file name in quotes")?;
            // DWARF 5 puts the folder first.
            p.eat(K::String);
            if p.eat(K::Comma) { separated(p, number) } else { Ok(()) }
        }
        ".loc" => location(p),
        ".loc_intermediate" => position(p),
        ".pragma" => {
            separated(p, |p| expect(p, K::String, "a string"))?;
            semicolon(p)
        }
        ".alias" | ".constptr" => {
            name(p, "a name")?;
            expect(p, K::Comma, "`,`")?;
            name(p, "a name")?;
            if keyword == ".constptr" {
                expect(p, K::Comma, "`,`")?;
                number(p)?;
            }
            semicolon(p)
        }
        _ if p.at(K::Integer) => separated(p, number),
        _ if p.at(K::String) => separated(p, |p| expect(p, K::String, "a string")),
        _ => Ok(()),
    }
}

fn position(p: &mut Parser) -> Parsed {
    expect(p, K::Integer, "a file number")?;
    expect(p, K::Integer, "a line number")?;
    expect(p, K::Integer, "a column")
}

fn location(p: &mut Parser) -> Parsed {
    position(p)?;
    while p.eat(K::Comma) {
        match p.text() {
            "function_name" => {
                p.bump();
                section_value(p)?;
            }
            "inlined_at" => {
                p.bump();
                position(p)?;
            }
            _ => return expected(p, "`function_name` or `inlined_at`"),
        }
    }
    Ok(())
}

/// Each block's source text is a comment to the lexer.
pub(super) fn source_section(p: &mut Parser) -> Parsed {
    p.bump();
    expect(p, K::LeftBrace, "`{`")?;
    while p.text() == ".code_block" {
        p.bump();
        expect(p, K::LeftBrace, "`{`")?;
        while p.eat(K::DotName) {
            expect(p, K::Colon, "`:`")?;
            if !p.eat(K::String) {
                expect(p, K::Integer, "a string or a number")?;
            }
        }
        expect(p, K::RightBrace, "`}`")?;
    }
    expect(p, K::RightBrace, "`.code_block` or `}`")
}

/// Debug sections are long and nothing reads them, so their tokens get no nodes.
pub(super) fn section(p: &mut Parser) -> Parsed {
    p.bump();
    if !p.eat(K::DotName) {
        expect(p, K::Name, "a section name such as `.debug_info`")?;
    }
    expect(p, K::LeftBrace, "`{`")?;
    skip_unwanted_block(p);
    while !p.eat(K::RightBrace) {
        if section_line(p).is_err() {
            let marker = p.start_attached();
            while !p.at(K::End) && !p.eat(K::RightBrace) {
                p.bump();
            }
            p.finish(marker, K::Error);
            break;
        }
    }
    Ok(())
}

fn section_line(p: &mut Parser) -> Parsed {
    if p.at(K::Name) && p.next_kind() == K::Colon {
        p.bump();
        p.bump();
        return Ok(());
    }
    if !matches!(p.text(), ".b8" | ".b16" | ".b32" | ".b64") {
        return expected(p, "a label, `.b8`, `.b16`, `.b32`, `.b64` or `}`");
    }
    p.bump();
    separated(p, section_value)
}

fn section_value(p: &mut Parser) -> Parsed {
    p.eat(K::Minus);
    loop {
        if !p.eat(K::Integer) && !p.eat(K::Name) && !p.eat(K::DotName) {
            return expected(p, "a number or a label");
        }
        if !p.eat(K::Plus) && !p.eat(K::Minus) {
            return Ok(());
        }
    }
}
