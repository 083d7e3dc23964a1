//! Finds the stretches of text that a compact tree keeps as one token each, called runs.
//!
//! A *plain instruction* is one line of names, integers, hexadecimal floats, `[a+4]`, `{a, b}` and
//! `d|p`. A *plain value* is a number, or plain values in braces. A *plain declaration* has one name
//! and no initial value, as in `.reg .b32 %r<9>`. Nearly all of a compiler's output is one of the
//! three. The grammar would read them without an error, so leaving out their nodes changes nothing
//! else in a tree.

use logos::Logos;

use super::lexer::lexemes;
use crate::SyntaxKind as K;

/// A run ends soon after this many bytes, so that finding one token in it stays cheap.
const RUN_BYTES: usize = 4096;

/// How deep the braces of a plain value may nest.
pub(super) const PLAIN_NESTING: usize = 8;

#[derive(Logos)]
#[logos(subpattern word = r"[a-zA-Z0-9_$]")]
#[logos(subpattern name = r"([a-zA-Z_$]|%(?&word))(?&word)*(\.(?&word)+(::[a-zA-Z0-9_]+)*)*")]
#[logos(subpattern number = r"-?([0-9]+|0x[0-9a-fA-F]+|0f[0-9a-fA-F]{8}|0d[0-9a-fA-F]{16})")]
#[logos(subpattern atom = r"(?&name)|(?&number)")]
#[logos(subpattern address = r"\[(?&name)(\+(?&number))?\]")]
#[logos(subpattern vector = r"\{[ \t]*(?&atom)(,[ \t]*(?&atom))*[ \t]*\}")]
#[logos(subpattern operand = r"(?&name)(\|(?&name))?|(?&number)|(?&address)|(?&vector)")]
enum PlainInstruction {
    #[regex(
        r"[ \t\r\n]*(@!?(?&name)[ \t]+)?(?&name)([ \t]+(?&operand)(,[ \t]*(?&operand))*)?[ \t]*;"
    )]
    AfterSpace,
}

#[derive(Logos)]
#[logos(subpattern space = r"\.(reg|param|local|shared)[ \t]+")]
#[logos(subpattern qualifier = r"\.([bsufv][0-9]+|pred|ptr|global|align[ \t]+[0-9]+)[ \t]+")]
#[logos(subpattern name = r"([a-zA-Z_$]|%[a-zA-Z0-9_$])[a-zA-Z0-9_$]*")]
enum PlainDeclaration {
    #[regex(r"(?&space)(?&qualifier)+(?&name)(<[0-9]+>|\[[0-9]+\])?")]
    WithoutEnd,
}

/// The length of the plain declaration that `text` starts with, with its semicolon.
pub(super) fn declaration_length(text: &str) -> usize {
    let length = unended_length(text).filter(|&length| text[length..].starts_with(';'));
    length.map_or(0, |length| length + 1)
}

/// The length of the plain declaration that `text` starts with, if it is a whole parameter.
pub(super) fn parameter_length(text: &str) -> usize {
    let is_whole = |&length: &usize| text[length..].trim_ascii_start().starts_with([',', ')']);
    unended_length(text).filter(is_whole).unwrap_or(0)
}

fn unended_length(text: &str) -> Option<usize> {
    let mut lexer = PlainDeclaration::lexer(text);
    lexer.next()?.ok().map(|_| lexer.span().end)
}

/// The length of the plain instructions that `text` starts with, and of the space between them.
pub(super) fn instructions_length(text: &str) -> usize {
    let (mut lexer, mut length) = (PlainInstruction::lexer(text), 0);
    while length < RUN_BYTES && matches!(lexer.next(), Some(Ok(_))) {
        length = lexer.span().end;
    }
    length
}

/// The length of the plain values that `text` starts with, and of the commas between them. The
/// last of them is followed by a comma or a `}`, so it is no part of a longer expression.
pub(super) fn values_length(text: &str) -> usize {
    let (mut length, mut depth, mut previous) = (0, 0, (K::Comma, 0));
    for (kind, end) in lexemes(text).filter(|&(kind, _)| kind != K::Whitespace) {
        let expects_value = matches!(previous.0, K::Comma | K::LeftBrace);
        let ends_value = matches!(previous.0, K::Integer | K::Float | K::RightBrace);
        if ends_value && depth == 0 && matches!(kind, K::Comma | K::RightBrace) {
            length = previous.1 as usize;
        }
        match kind {
            _ if end as usize > RUN_BYTES => break,
            K::Integer | K::Float if !ends_value => {}
            K::Minus if expects_value => {}
            K::Comma if ends_value => {}
            K::LeftBrace if expects_value && depth < PLAIN_NESTING => depth += 1,
            K::RightBrace if ends_value && depth > 0 => depth -= 1,
            _ => break,
        }
        previous = (kind, end);
    }
    length
}

/// The length of `text` up to the `}` that closes the block which `text` lies in.
pub(super) fn block_length(text: &str) -> usize {
    let (mut at, mut depth) = (0, 0usize);
    while let Some(skipped) = memchr::memchr3(b'{', b'}', b'/', &text.as_bytes()[at..]) {
        at += skipped;
        let Some((kind, length)) = lexemes(&text[at..]).next() else { break };
        match kind {
            K::LeftBrace => depth += 1,
            K::RightBrace if depth == 0 => return at,
            K::RightBrace => depth -= 1,
            _ => {}
        }
        at += length as usize;
    }
    text.len()
}
