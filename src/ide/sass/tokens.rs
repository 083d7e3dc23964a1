//! Semantic tokens, which colour a listing in an editor that has no grammar for it.

use ptxls_syntax::sass::{Instruction, OperandKind, Register};
use ptxls_syntax::{TextRange, TextSize};

use super::place::{instructions_in, names_in};
use crate::ide::{ItemInFile, SemanticToken, TokenKind};
use crate::isa::Space;
use crate::model::sass::Listing;

pub fn semantic_tokens(item: ItemInFile, range: TextRange) -> Vec<SemanticToken> {
    let (listing, mut tokens) = (item.listing(), Vec::new());
    let mut add = |place: TextRange, kind, space| {
        if !place.is_empty() && place.intersect(range).is_some() {
            tokens.push(SemanticToken {
                range: item.absolute(place),
                kind,
                space,
                is_declaration: false,
            });
        }
    };
    add(listing.name_range, TokenKind::Function, None);
    listing.labels.values().for_each(|&(_, place)| add(place, TokenKind::Label, None));
    for index in instructions_in(listing, range) {
        let syntax: &Instruction = &listing.instructions[index].syntax;
        for (name, place) in names_in(item, syntax.code_range) {
            let stem = name.split('.').next().unwrap_or(name);
            let (stem_place, space) =
                (TextRange::at(place.start(), TextSize::of(stem)), space_at(listing, index, place));
            if place.start() == syntax.mnemonic.start {
                add(stem_place, TokenKind::Opcode, None);
                syntax
                    .placed_modifiers()
                    .for_each(|(_, place)| add(place, TokenKind::Modifier, None));
            } else if Register::parse(stem.trim_end_matches(['L', 'H'])).is_some() {
                add(stem_place, TokenKind::Register, space);
            } else if name.starts_with("SR") {
                add(place, TokenKind::SpecialRegister, None);
            } else if space.is_some() {
                add(stem_place, TokenKind::Variable, space);
            }
        }
    }
    tokens.sort_by_key(|token| token.range.start());
    tokens
}

/// The space of the address that a name stands in.
fn space_at(listing: &Listing, index: usize, name: TextRange) -> Option<Space> {
    let operands = &listing.instructions[index].syntax.operands;
    let position = operands.iter().position(|operand| operand.range.contains_range(name))?;
    match operands[position].kind {
        OperandKind::Constant { .. } => Some(Space::Const),
        _ => {
            Some(listing.brackets(index, position)?.space).filter(|&space| space != Space::Generic)
        }
    }
}
