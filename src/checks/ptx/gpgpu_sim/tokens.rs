//! Cuts text into tokens where the simulator does.

use ptxls_syntax::{TextRange, TextSize};

use crate::isa::ptx::gpgpu_sim::{self, List};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Name,
    Opcode,
    SpecialRegister,
    /// A directive or a modifier, with its dot.
    Dotted,
    /// A minus is part of a decimal integer, and of no other number.
    Integer,
    Float,
    /// A number in a notation that the simulator lacks.
    OtherNumber,
    String,
    /// A `/* */` that the simulator does not skip.
    Comment,
    Punctuation,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub range: TextRange,
    pub starts_line: bool,
}

impl<'t> Token<'t> {
    /// A modifier without its dot. Any other token gives nothing that a list has.
    pub fn word(self) -> &'t str {
        if self.kind == Kind::Dotted { &self.text[1..] } else { "" }
    }
}

#[derive(Clone)]
pub(super) struct Tokens<'t> {
    text: &'t str,
    offset: usize,
    /// The token of [`List::Shields`] that the statement has had.
    shield: Option<&'t str>,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Tokens<'t> {
        Tokens { text, offset: 0, shield: None }
    }

    /// Gives [`Kind::End`] for ever once the text is used up.
    pub fn read(&mut self) -> Token<'t> {
        let before = self.offset;
        self.skip_trivia();
        let (start, rest) = (self.offset, &self.text[self.offset..]);
        let (kind, length) = self.measure(rest);
        let text = &rest[..length];
        self.offset += length;
        match text {
            ";" | ":" => self.shield = None,
            "{" if self.shield == Some(".func") => self.shield = None,
            _ if matches!(kind, Kind::Opcode | Kind::Dotted) && List::Shields.has(text) => {
                self.shield = Some(text)
            }
            _ => {}
        }
        let range = TextRange::at(TextSize::new(start as u32), TextSize::of(text));
        Token { kind, text, range, starts_line: self.text[before..start].contains('\n') }
    }

    /// The simulator complains of a character that it does not know, such as a carriage return, and goes on.
    fn skip_trivia(&mut self) {
        loop {
            let rest =
                self.text[self.offset..].trim_start_matches(|it: char| !it.is_ascii_graphic());
            self.offset = self.text.len() - rest.len();
            let is_debug_line =
                rest.starts_with("@@DWARF") && self.text[..self.offset].ends_with('\t');
            if rest.starts_with("//") || is_debug_line {
                self.offset += rest.find('\n').unwrap_or(rest.len());
            } else if let Some(length) = around_hidden_code(rest).filter(|_| self.shield.is_none())
            {
                self.offset += length;
            } else if let Some(comment) = block_comment(rest)
                && self.shield.is_none()
                && !comment[2..].split(['*', 'C', '\n']).any(|piece| List::Opcodes.has(piece))
            {
                self.offset += comment.len();
            } else {
                return;
            }
        }
    }

    fn measure(&self, rest: &str) -> (Kind, usize) {
        let word_end = |from: usize| {
            let is_inside = |it: &u8| it.is_ascii_alphanumeric() || matches!(it, b'_' | b'$');
            from + rest.bytes().skip(from).take_while(is_inside).count()
        };
        match rest.as_bytes() {
            [] => (Kind::End, 0),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => {
                let end = word_end(1);
                let end = if rest[end..].starts_with('.') { word_end(end + 1) } else { end };
                (number_kind(&rest[..end]), end)
            }
            [b'.', ..] if word_end(1) > 1 => {
                let mut end = word_end(1);
                while rest[end..].starts_with("::") {
                    end = word_end(end + 2);
                }
                (Kind::Dotted, end)
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | b'%', ..] => {
                let name = &rest[..word_end(1)];
                let kind = match name {
                    "$" | "%" => Kind::Punctuation,
                    _ if self.shield.is_none() && List::Opcodes.has(name) => Kind::Opcode,
                    _ if gpgpu_sim::has_special_register(name) => Kind::SpecialRegister,
                    _ => Kind::Name,
                };
                (kind, name.len())
            }
            [b'"', ..] => (Kind::String, rest[1..].find('"').map_or(rest.len(), |end| end + 2)),
            _ => block_comment(rest).map_or((Kind::Punctuation, 1), |it| (Kind::Comment, it.len())),
        }
    }
}

/// In a comment, the simulator reads what lies between `CPTX_BEGIN` and `CPTX_END`. This measures the text around that.
fn around_hidden_code(text: &str) -> Option<usize> {
    const BEGIN: &str = "CPTX_BEGIN";
    let resumes = text.starts_with("CPTX_END");
    let comment = if resumes {
        text.find("*/").map_or(text, |end| &text[..end + 2])
    } else {
        block_comment(text)?
    };
    comment.find(BEGIN).map(|start| start + BEGIN.len()).or(resumes.then_some(comment.len()))
}

fn block_comment(text: &str) -> Option<&str> {
    let inside = text.strip_prefix("/*")?;
    Some(inside.find("*/").map_or(text, |end| &text[..end + 4]))
}

fn number_kind(text: &str) -> Kind {
    let is_in =
        |radix, digits: &str| !digits.is_empty() && digits.chars().all(|it| it.is_digit(radix));
    let (prefix, digits) = text.split_at(text.len().min(2));
    match prefix {
        "0x" | "0X" if is_in(16, digits) => Kind::Integer,
        "0f" | "0F" if is_in(16, digits) && digits.len() == 8 => Kind::Float,
        "0d" | "0D" if is_in(16, digits) && digits.len() == 16 => Kind::Float,
        _ if text.strip_prefix('0').is_some_and(|rest| is_in(8, rest)) => Kind::OtherNumber,
        _ if is_in(10, text.strip_prefix('-').unwrap_or(text)) => Kind::Integer,
        _ if text.split_once('.').is_some_and(|it| is_in(10, it.0) && is_in(10, it.1)) => {
            Kind::Float
        }
        _ => Kind::OtherNumber,
    }
}
