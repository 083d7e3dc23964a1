//! The characters of a string literal, whose escapes C++ and Python spell alike.

use super::mapped::{Mapped, span};

/// Appends `content`, which starts at `start` in the host file, with its escapes replaced.
pub(super) fn push_unescaped(text: &mut Mapped, content: &str, start: usize) {
    let mut copied = 0;
    for at in memchr::memchr_iter(b'\\', content.as_bytes()) {
        if at < copied {
            continue;
        }
        let (character, length) = escape(&content[at + 1..]);
        text.push_copy(&content[copied..at], start + copied);
        copied = at + 1 + length;
        let mut buffer = [0; 4];
        text.push_escaped(
            character.map_or("", |it| it.encode_utf8(&mut buffer)),
            span(start + at, start + copied),
        );
    }
    text.push_copy(&content[copied..], start + copied);
}

/// What the text after a backslash stands for, and how many bytes of it the escape takes.
fn escape(rest: &str) -> (Option<char>, usize) {
    let number = |skipped: usize, radix: u32, most: usize| {
        let digits = rest[skipped..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let value = u32::from_str_radix(&rest[skipped..skipped + digits], radix).ok();
        (value.and_then(char::from_u32), skipped + digits)
    };
    match rest.chars().next() {
        None => (None, 0),
        Some('\n') => (None, 1),
        Some('\r') => (None, 1 + usize::from(rest.starts_with("\r\n"))),
        Some('n') => (Some('\n'), 1),
        Some('t') => (Some('\t'), 1),
        Some('r') => (Some('\r'), 1),
        Some('f' | 'v') => (Some(' '), 1),
        Some('0'..='7') => number(0, 8, 3),
        Some('x') => number(1, 16, 2),
        Some('u') => number(1, 16, 4),
        Some(other) => (Some(other), other.len_utf8()),
    }
}
