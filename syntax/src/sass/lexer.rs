//! The tokens of SASS listings.

use logos::{Lexer, Logos};

use crate::SyntaxKind as K;
use crate::lexeme::{Lexeme, line_length};

/// Wraps the kind so that each pattern can name its own.
#[derive(Logos)]
enum Lexed {
    // Web pages turn spaces into U+00A0 and its kin.
    #[regex(r"[ \t\r\x0B\x0C\x00\u{A0}\u{2000}-\u{200A}\u{202F}\u{205F}\u{3000}]+", |_| K::Whitespace)]
    #[token("\n", |_| K::Newline)]
    #[token("//", |lexer| rest_of_line(lexer, K::Comment))]
    #[token("#", |lexer| rest_of_line(lexer, K::Comment))]
    #[token("/*", block_comment)]
    #[token("(*", |lexer| until(lexer, "*)", K::Annotation))]
    #[token("\"", |lexer| until(lexer, "\"", K::String))]
    #[regex(r"&[a-z_]+=(\{[0-9,]*\}|[0-9a-fx]+)|\?[A-Za-z][A-Za-z0-9_]*", |_| K::Annotation)]
    #[regex(r"[0-9a-fA-F-]{2}:[0-9-]:[0-9-]:[Yy-]:[0-9a-fA-F]+", |_| K::ControlPrefix)]
    #[regex(r"(?i-u)\[([R-]{4}:)?B[0-5-]{6}:R[0-5-]:W[0-5-]:[Y-]:S[0-9]+\]", |_| K::ControlPrefix)]
    #[regex(r"[a-zA-Z_$][a-zA-Z0-9_$.]*|[123]D[A-Z_]*|[123]d", |_| K::Name)]
    #[regex(r"\.[a-zA-Z0-9_$.]*", |_| K::DotName)]
    #[regex(r"0[xX][0-9a-fA-F]+|[0-9]+", |_| K::Integer)]
    #[regex(r"[0-9]+(\.[0-9]+([eE][+-]?[0-9]+)?|[eE][+-]?[0-9]+)", |_| K::Float)]
    #[token("(", |_| K::LeftParen)]
    #[token(")", |_| K::RightParen)]
    #[token("[", |_| K::LeftBracket)]
    #[token("]", |_| K::RightBracket)]
    #[token("{", |_| K::LeftBrace)]
    #[token("}", |_| K::RightBrace)]
    #[token(",", |_| K::Comma)]
    #[token(";", |_| K::Semicolon)]
    #[token(":", |_| K::Colon)]
    #[token("@", |_| K::At)]
    #[token("`", |_| K::Backtick)]
    #[token("+", |_| K::Plus)]
    #[token("-", |_| K::Minus)]
    #[token("!", |_| K::Bang)]
    #[token("~", |_| K::Tilde)]
    #[token("|", |_| K::Pipe)]
    Kind(K),
}

pub(super) fn lexemes(text: &str) -> impl Iterator<Item = Lexeme> {
    Lexed::lexer(text)
        .spanned()
        .map(|(lexed, span)| (lexed.map_or(K::Unknown, |Lexed::Kind(kind)| kind), span.end as u32))
}

/// The kind and the text of each token that is not trivia.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = (K, &str)> {
    let mut start = 0;
    let all = lexemes(text).map(move |(kind, end)| {
        (kind, &text[std::mem::replace(&mut start, end as usize)..end as usize])
    });
    all.filter(|(kind, _)| !kind.is_trivia())
}

fn rest_of_line(lexer: &mut Lexer<Lexed>, kind: K) -> K {
    lexer.bump(line_length(lexer.remainder()));
    kind
}

/// Takes the text up to `closing`, or else the rest of the line: no token of a listing spans lines.
fn until(lexer: &mut Lexer<Lexed>, closing: &str, kind: K) -> K {
    let rest = lexer.remainder().as_bytes();
    let end = memchr::memchr2_iter(closing.as_bytes()[0], b'\n', rest)
        .find(|&index| rest[index] == b'\n' || rest[index..].starts_with(closing.as_bytes()));
    match end {
        Some(end) if rest[end] != b'\n' => {
            lexer.bump(end + closing.len());
            kind
        }
        _ => rest_of_line(lexer, K::Comment),
    }
}

fn block_comment(lexer: &mut Lexer<Lexed>) -> K {
    until(lexer, "*/", K::Comment);
    let is_hex = |digits: &str| {
        (1..=16).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    match lexer.slice()[2..].strip_suffix("*/") {
        Some(inside) if is_hex(inside) => K::CodeAddress,
        Some(inside) if inside.trim().strip_prefix("0x").is_some_and(is_hex) => K::Encoding,
        _ => K::Comment,
    }
}
