//! The tokens of PTX.

use logos::{Lexer, Logos};

use crate::SyntaxKind as K;
use crate::lexeme::{Lexeme, end_of, line_length};

/// Wraps the kind so that each pattern can name its own.
#[derive(Logos)]
#[logos(subpattern part = r"\.[a-zA-Z0-9_$]+(::[a-zA-Z0-9_]+|::[0-9]+:[0-9]+)*")]
enum Lexed {
    // A byte-order mark and the NUL that ends an embedded module are harmless.
    #[regex(r"[ \t\r\n\x0B\x0C\x00\u{FEFF}]+", |_| K::Whitespace)]
    #[token("//", |lexer| rest_of_line(lexer, K::Comment))]
    #[token("/*", block_comment)]
    #[token(".source_begin", embedded_source)]
    #[token("#", preprocessor_line)]
    #[token("@@DWARF", |lexer| rest_of_line(lexer, K::Dwarf))]
    #[token("\"", string)]
    #[regex(r"([a-zA-Z_$]|%[a-zA-Z0-9_$])[a-zA-Z0-9_$]*(?&part)*", |_| K::Name)]
    #[regex(r"(?&part)", |_| K::DotName, priority = 2)]
    #[regex(r"(0[xX][0-9a-fA-F]+|0[bB][01]+|[0-9]+)U?", |_| K::Integer, priority = 5)]
    #[regex(r"0[fF][0-9a-fA-F]{8}|0[dD][0-9a-fA-F]{16}", |_| K::Float, priority = 5)]
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+", |_| K::Float, priority = 6)]
    #[regex(r"[0-9][0-9a-zA-Z_]*", |_| K::Unknown, priority = 1)]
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
    #[token("?", |_| K::Question)]
    #[token("...", |_| K::Ellipsis)]
    #[token("=", |_| K::Equals)]
    #[token("+=", |_| K::PlusEquals)]
    #[token("+", |_| K::Plus)]
    #[token("-", |_| K::Minus)]
    #[token("*", |_| K::Star)]
    #[token("/", |_| K::Slash)]
    #[token("%", |_| K::Percent)]
    #[token("!", |_| K::Bang)]
    #[token("~", |_| K::Tilde)]
    #[token("&", |_| K::Ampersand)]
    #[token("|", |_| K::Pipe)]
    #[token("^", |_| K::Caret)]
    #[token("<", |_| K::Less)]
    #[token(">", |_| K::Greater)]
    #[token("<=", |_| K::LessEquals)]
    #[token(">=", |_| K::GreaterEquals)]
    #[token("==", |_| K::EqualsEquals)]
    #[token("!=", |_| K::BangEquals)]
    #[token("<<", |_| K::ShiftLeft)]
    #[token(">>", |_| K::ShiftRight)]
    #[token("&&", |_| K::AndAnd)]
    #[token("||", |_| K::OrOr)]
    Kind(K),
}

pub(crate) fn lexemes(text: &str) -> impl Iterator<Item = Lexeme> {
    let mut lexer = Lexed::lexer(text);
    std::iter::from_fn(move || next(&mut lexer))
}

/// Stops at the first token that is not trivia, since the grammar may take what follows as a run.
pub(super) fn lex_more(text: &str, lexed: &mut Vec<Lexeme>) {
    let mut lexer = Lexed::lexer(text);
    lexer.bump(end_of(lexed));
    while let Some(lexeme) = next(&mut lexer) {
        lexed.push(lexeme);
        if !lexeme.0.is_trivia() {
            return;
        }
    }
}

#[inline]
fn next(lexer: &mut Lexer<Lexed>) -> Option<Lexeme> {
    let kind = lexer.next()?.map_or(K::Unknown, |Lexed::Kind(kind)| kind);
    Some((kind, lexer.span().end as u32))
}

fn rest_of_line(lexer: &mut Lexer<Lexed>, kind: K) -> K {
    lexer.bump(line_length(lexer.remainder()));
    kind
}

fn block_comment(lexer: &mut Lexer<Lexed>) -> K {
    comment_until(lexer, "*/")
}

/// Text in another language, which PTX carries for debuggers.
fn embedded_source(lexer: &mut Lexer<Lexed>) -> K {
    comment_until(lexer, ".source_end")
}

fn comment_until(lexer: &mut Lexer<Lexed>, closing: &str) -> K {
    let end = memchr::memmem::find(lexer.remainder().as_bytes(), closing.as_bytes());
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + closing.len()));
    if end.is_some() { K::Comment } else { K::Unknown }
}

fn preprocessor_line(lexer: &mut Lexer<Lexed>) -> K {
    let before = lexer.source()[..lexer.span().start].trim_end_matches([' ', '\t', '\u{feff}']);
    if !before.is_empty() && !before.ends_with('\n') {
        return K::Unknown;
    }
    rest_of_line(lexer, K::Preprocessor);
    while lexer.slice().ends_with('\\') && !lexer.remainder().is_empty() {
        lexer.bump(if lexer.remainder().starts_with("\r\n") { 2 } else { 1 });
        rest_of_line(lexer, K::Preprocessor);
    }
    K::Preprocessor
}

/// PTX strings have no escapes: a Windows path may end in a backslash.
fn string(lexer: &mut Lexer<Lexed>) -> K {
    let rest = lexer.remainder();
    match memchr::memchr2(b'"', b'\n', rest.as_bytes()) {
        Some(end) if rest.as_bytes()[end] == b'"' => {
            lexer.bump(end + 1);
            K::String
        }
        _ => rest_of_line(lexer, K::Unknown),
    }
}
