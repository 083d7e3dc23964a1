//! Finds the instruction and the registers at a place in a listing's text.

use ptxls_syntax::{TextRange, TextSize, sass};

use crate::ide::ItemInFile;
use crate::ir::{Mention, Register};
use crate::model::Instructions;
use crate::model::sass::Listing;

/// The instruction that the cursor is in, or whose line it is on.
pub fn instruction_on_line(item: ItemInFile, listing: &Listing, offset: TextSize) -> Option<usize> {
    listing.index_at_offset(offset).or_else(|| {
        let line = item.line(item.line_of(offset))?;
        let index =
            listing.instructions.partition_point(|listed| listed.range.end() <= line.start());
        (listing.instructions.get(index)?.range.start() < line.end()).then_some(index)
    })
}

/// The indexes of the instructions that `range` touches.
pub fn instructions_in(listing: &Listing, range: TextRange) -> std::ops::Range<usize> {
    Instructions::Sass(listing).touching(range)
}

/// The names in a piece of code, with their suffixes, such as `R2.64` and `SR_TID.X`.
pub fn names_in<'a>(
    item: ItemInFile<'a>,
    range: TextRange,
) -> impl Iterator<Item = (&'a str, TextRange)> {
    let is_in_name =
        |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '$');
    let pieces = item.text()[range].split_inclusive(move |character| !is_in_name(character));
    let placed = pieces.scan(range.start(), move |start, piece| {
        let name = piece.trim_end_matches(|character| !is_in_name(character));
        Some((
            name,
            TextRange::at(
                std::mem::replace(start, *start + TextSize::of(piece)),
                TextSize::of(name),
            ),
        ))
    });
    placed.filter(|(name, _)| {
        name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    })
}

/// The registers under the cursor. An address may name several, as `desc[UR4][R2.64]` does.
pub fn registers_at(item: ItemInFile, index: usize, offset: TextSize) -> Option<Mention> {
    let mentions = || {
        item.lifted()
            .mentions(index)
            .iter()
            .filter(|it| it.first.is_some() && it.range.contains_inclusive(offset))
    };
    let operands = &item.listing().instructions[index].syntax.operands;
    let Some(address) =
        operands.iter().find(|it| it.address().is_some() && it.range.contains_inclusive(offset))
    else {
        // An operand that is both read and written leads to where its old value came from.
        return mentions().min_by_key(|mention| mention.is_written).copied();
    };
    let (name, _) = names_in(item, address.range).find(|(_, range)| range.contains(offset))?;
    let named = Register::of(sass::Register::parse(name.split('.').next()?)?);
    mentions()
        .filter(|mention| mention.first == named)
        .min_by_key(|mention| mention.is_written)
        .copied()
}
