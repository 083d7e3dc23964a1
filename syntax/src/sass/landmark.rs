//! Finds a disassembler's text behind a margin of any wording, such as a log's time or a blame's author.

use super::lexer;
use super::shape::{Likeness, Shape};
use crate::SyntaxKind as K;

/// Only a disassembler starts its text with one of these.
const LANDMARKS: [&str; 6] =
    ["/*", "code for sm_", "Function : ", ".section\t.text.", ".L_", "//## File \""];

/// The part of `text` from its landmark on, if what stands before can be nothing but a margin.
pub(super) fn from_landmark(text: &str) -> Option<&str> {
    let bytes = text.as_bytes();
    let start = (0..bytes.len())
        .find(|&at| LANDMARKS.iter().any(|mark| bytes[at..].starts_with(mark.as_bytes())))?;
    let (margin, rest) = text.split_at(start);
    let is_labelled_or_comment = (margin.starts_with(['.', '$', '#'])
        && !margin[1..].starts_with(char::is_numeric))
        || margin.contains("//");
    let is_code = margin.contains([';', '{', '}'])
        || Shape::of(lexer::tokens(margin))
            .is_some_and(|shape| shape.likeness > Likeness::Possible);
    let mut tokens = lexer::tokens(rest);
    let is_whole = match tokens.next() {
        Some((K::CodeAddress, _)) => {
            Shape::of(lexer::tokens(rest)).is_some_and(|shape| shape.likeness == Likeness::Certain)
        }
        Some((K::Encoding, _)) => tokens.next().is_none(),
        Some((K::DotName, ".section")) => true,
        Some((K::DotName, _)) => tokens.map(|(kind, _)| kind).eq([K::Colon]),
        // Headings are indented, unlike the same words in a sentence.
        Some((K::Name, _)) => margin.ends_with('\t') || margin.ends_with("  "),
        _ => rest.starts_with("//##"),
    };
    (is_whole && !is_labelled_or_comment && !is_code).then_some(rest)
}
