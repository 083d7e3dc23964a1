//! Gives the tokens of an oddly spelt instruction the text that a disassembler would print.

use super::operand::Prefix;
use crate::hidden::visible;
use crate::{SyntaxKind as K, Token};

/// The parts of names that a disassembler does not print in capitals.
const MIXED_CASE: [&str; 9] =
    ["SR_CgaCtaId", "SR_CgaSize", "reuse", "gsb0", "tnspA", "tnspB", "negA", "negB", "srel"];

/// The text of each of `tokens`, which make one operand or one mnemonic.
pub(super) fn respell(tokens: &[Token], is_lower_case: bool) -> Vec<String> {
    let mut is_in_symbol = false;
    let spell = |(index, token): (usize, &Token)| {
        let text = visible(token.text);
        is_in_symbol |= matches!(token.kind, K::Backtick | K::At);
        let is_prefix = tokens.get(index + 1).is_some_and(|next| next.kind == K::LeftBracket)
            && Prefix::parse(&text) != Prefix::Other;
        match is_lower_case && matches!(token.kind, K::Name | K::DotName) {
            true if !is_in_symbol && !is_prefix => capitalise(&text, tokens.len() == 1),
            _ => text.into_owned(),
        }
    };
    tokens.iter().enumerate().map(spell).collect()
}

/// `is_alone` tells that the name is a whole mnemonic or a whole operand.
fn capitalise(name: &str, is_alone: bool) -> String {
    let part = |part: &str| {
        if let Some(own) = MIXED_CASE.iter().find(|own| own.eq_ignore_ascii_case(part)) {
            return (*own).to_owned();
        }
        // Shapes such as `64x8x16`, `F32x2` and `16dp256bit` keep their small letters.
        let is_shape = part.contains("dp") && part.contains("bit");
        // So does the count in `LDTM.x32`, unlike the scale in `[R2.X4]`.
        let is_count =
            is_alone && part.strip_prefix('x').is_some_and(|it| it.parse::<u8>().is_ok());
        let follows_digit = |index: usize| part[..index].ends_with(|c: char| c.is_ascii_digit());
        let spell = |(index, letter): (usize, char)| match is_shape
            || is_count
            || (letter == 'x' && follows_digit(index))
        {
            true => letter,
            false => letter.to_ascii_uppercase(),
        };
        part.char_indices().map(spell).collect()
    };
    name.split('.').map(part).collect::<Vec<_>>().join(".")
}
