//! What can be asked of a function's instructions, whether they are SASS or PTX.

use std::ops::Range;

use ptxls_syntax::{ItemKind, TextRange, TextSize};
use rustc_hash::FxHashMap;

use super::ptx::{Body, SymbolKind, bodies};
use super::sass::Listing;
use super::{Db, Item, listing};
use crate::isa::InstructionKind;
use crate::isa::sass::tesla;

/// They are numbered as in the IR. Ranges are in the function's item.
#[derive(Clone, Copy)]
pub enum Instructions<'a> {
    Sass(&'a Listing),
    Ptx(&'a Body),
}

impl<'a> Instructions<'a> {
    /// Those of an item's function at this position. They are kept for the next request.
    pub fn of(db: &'a dyn Db, item: Item, position: usize) -> Option<Instructions<'a>> {
        match item.kind(db) {
            ItemKind::SassFunction if position == 0 => Some(Instructions::Sass(listing(db, item))),
            ItemKind::PtxFunction => bodies(db, item).get(position).map(Instructions::Ptx),
            _ => None,
        }
    }

    /// The function's. It is empty for pasted lines.
    pub fn symbol(self) -> &'a str {
        match self {
            Instructions::Sass(listing) => listing.name.as_deref().unwrap_or_default(),
            Instructions::Ptx(body) => &body.name,
        }
    }

    /// The indexes of those that `range` touches.
    pub fn touching(self, range: TextRange) -> Range<usize> {
        let count = |is_before: &dyn Fn(TextRange) -> bool| match self {
            Instructions::Sass(listing) => {
                listing.instructions.partition_point(|it| is_before(it.range))
            }
            Instructions::Ptx(body) => body.instructions.partition_point(|it| is_before(it.range)),
        };
        count(&|own| own.end() < range.start())..count(&|own| own.start() <= range.end())
    }

    /// The place after an instruction's semicolon.
    pub fn end(self, index: usize) -> TextSize {
        match self {
            Instructions::Sass(listing) => listing.instructions[index].syntax.end,
            Instructions::Ptx(body) => body.instructions[index].range.end(),
        }
    }

    pub fn kind(self, index: usize) -> InstructionKind {
        let kind = match self {
            Instructions::Sass(listing) if listing.is_tesla() => {
                let opcode = tesla::opcode(listing.instructions[index].syntax.opcode());
                opcode.map(|row| row.counted_as())
            }
            Instructions::Sass(listing) => {
                listing.instructions[index].opcode.map(|opcode| opcode.row().kind)
            }
            Instructions::Ptx(body) => {
                body.instructions[index].mnemonic.as_ref().map(|mnemonic| mnemonic.kind())
            }
        };
        kind.unwrap_or(InstructionKind::Other)
    }

    /// All of an instruction's text, which in a listing includes its address and its encoding.
    pub fn range(self, index: usize) -> TextRange {
        match self {
            Instructions::Sass(listing) => listing.instructions[index].range,
            Instructions::Ptx(body) => body.instructions[index].range,
        }
    }

    /// From its guard to its last operand.
    pub fn code_range(self, index: usize) -> TextRange {
        match self {
            Instructions::Sass(listing) => listing.instructions[index].syntax.code_range,
            Instructions::Ptx(body) => body.instructions[index].range,
        }
    }

    pub fn mnemonic_range(self, index: usize) -> TextRange {
        match self {
            Instructions::Sass(listing) => listing.instructions[index].syntax.mnemonic.range(),
            Instructions::Ptx(body) => body.instructions[index].mnemonic_range,
        }
    }

    /// The last label before each instruction that has one.
    pub fn labels(self) -> FxHashMap<usize, TextRange> {
        let mut labels: Vec<(usize, TextRange)> = match self {
            Instructions::Sass(listing) => listing.labels.values().copied().collect(),
            Instructions::Ptx(body) => (body.symbols.iter())
                .filter_map(|symbol| match symbol.kind {
                    SymbolKind::Label(index) => Some((index as usize, symbol.range?)),
                    _ => None,
                })
                .collect(),
        };
        labels.sort_unstable_by_key(|(_, range)| range.start());
        labels.into_iter().collect()
    }
}
