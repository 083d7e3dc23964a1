//! Text that a reader does not see: a terminal's colour codes, and characters that have no width.

use std::borrow::Cow;
use std::ops::Range;

const ESCAPE: char = '\x1b';

/// Whether a character shows as nothing. Web pages and chat programs put these into copied text.
pub fn is_invisible(character: char) -> bool {
    let is_layout = matches!(character, '\0' | '\t'..='\r');
    (character.is_control() && !is_layout)
        || matches!(character, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
            | '\u{e0000}'..='\u{e007f}')
}

/// `U+200B`.
pub fn code_point(character: char) -> String {
    format!("U+{:04X}", u32::from(character))
}

/// The length of the colour code that `text` starts with, such as `ESC[01;31m` or `ESC(B`.
/// A hyperlink's `ESC]8;;URL` counts as one too, and so does the `ESC\` that ends it.
pub fn colour_length(text: &str) -> Option<usize> {
    let rest = text.strip_prefix(ESCAPE)?;
    if rest.starts_with("]8;") {
        return rest.find(|c: char| is_invisible(c) || c.is_control()).map(|end| end + 1);
    }
    if rest.starts_with('\\') {
        return Some(2);
    }
    let last = match rest.strip_prefix('[') {
        Some(rest) => rest.trim_start_matches(|c| matches!(c, ' '..='?')),
        None => rest.strip_prefix('(')?,
    };
    last.starts_with(|c| matches!(c, '@'..='~')).then(|| text.len() - last.len() + 1)
}

/// A quick test that lets nearly all text skip the others.
pub fn may_hide(text: &str) -> bool {
    let is_suspect = |byte: u8| !matches!(byte, b'\t'..=b'\r' | b' '..=b'~');
    // Without an early exit the loop is vectorised.
    text.bytes().fold(false, |found, byte| found | is_suspect(byte))
}

/// Each colour code and each invisible character.
pub fn hidden_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(is_invisible).map(|(start, character)| {
        start..start + colour_length(&text[start..]).unwrap_or(character.len())
    })
}

/// The text as a terminal shows it.
pub fn visible(text: &str) -> Cow<'_, str> {
    if may_hide(text) { without(text, hidden_ranges(text)) } else { text.into() }
}

pub fn without_colours(text: &str) -> Cow<'_, str> {
    let escapes = memchr::memchr_iter(ESCAPE as u8, text.as_bytes());
    without(text, escapes.filter_map(|start| Some(start..start + colour_length(&text[start..])?)))
}

fn without(text: &str, ranges: impl Iterator<Item = Range<usize>>) -> Cow<'_, str> {
    let (mut kept, mut start) = (String::new(), 0);
    for range in ranges {
        kept += &text[start..range.start];
        start = range.end;
    }
    if start == 0 { text.into() } else { (kept + &text[start..]).into() }
}
