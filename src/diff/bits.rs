//! What belongs to an instruction without being in its text: its schedule, its encoding, and the data that it reads.
//!
//! A listing may lack any of these, so each is compared only where both builds have it.

use ptxls_syntax::TextRange;
use ptxls_syntax::sass::{BaseForm, Operand, OperandKind};

use super::data::{Data, Reach};
use super::shape::digest;
use crate::isa::Generation;
use crate::isa::sass::take_descriptor;
use crate::model::sass::{Listing, Scheduling};

/// From Volta on, the bits of the second word from this one up are for the scheduler.
const FIRST_SCHEDULING_BIT: u32 = 41;

#[derive(Clone, Copy)]
pub struct Bits {
    scheduling: Option<Scheduling>,
    /// The scheduler's bits as they are printed, some of which have no known meaning. On Kepler
    /// and Maxwell, this is the word above the instruction.
    scheduling_word: Option<u64>,
    /// A bit for each operand with `.reuse`, and one for being paired with the next instruction.
    marks: u32,
    /// Without the scheduler's bits and the descriptor.
    encoding: Option<u128>,
    /// The first register of an access's descriptor, where only the encoding names it.
    pub descriptor: Option<u8>,
    /// The literal in the encoding, where the text says only that it is a NaN.
    nan: Option<u64>,
    data: Reach,
    /// A digest of where an indirect branch can go.
    targets: Option<u64>,
}

fn differ<T: PartialEq>(old: Option<T>, new: Option<T>) -> bool {
    old.zip(new).is_some_and(|(old, new)| old != new)
}

impl Bits {
    /// Those of the first `count` instructions. `text` is the listing's.
    pub fn read(listing: &Listing, text: &str, mut data: Data, count: usize) -> Vec<Bits> {
        let of = |index: usize| {
            let listed = &listing.instructions[index];
            let syntax = &listed.syntax;
            let last_word = |range: TextRange| encoding_word(&text[range]);
            let is_volta = listing.generation == Generation::Volta;
            let second = (is_volta && listed.range.end() > syntax.range.end())
                .then(|| last_word(TextRange::new(syntax.range.end(), listed.range.end())))
                .flatten()
                .filter(|&word| Some(word) != listed.encoding);
            let above = index.checked_sub(1).map(|it| listing.instructions[it].range.end());
            let is_word = syntax.mnemonic.text.is_empty();
            let is_nan =
                |kind: &OperandKind| matches!(kind, OperandKind::Decimal(it) if it.is_nan());
            let reused = syntax.operands.iter().map(|operand| operand.is_reused);
            let targets = listed.indirect_targets.iter().map(|&it| listing.index_at(it));
            let own_bits = second.unwrap_or(0) & ((1 << FIRST_SCHEDULING_BIT) - 1);
            let mut encoding = (listed.encoding)
                .filter(|_| !is_word && is_volta == second.is_some())
                .map(|first| u128::from(own_bits) << 64 | u128::from(first));
            let descriptor = (listed.opcode.zip(encoding.as_mut()))
                .filter(|_| syntax.operands.iter().any(hides_descriptor))
                .and_then(|(opcode, bits)| take_descriptor(listing.target, opcode, bits));
            Bits {
                scheduling: listed.scheduling.map(|it| Scheduling { first_barrier: 0, ..it }),
                scheduling_word: match listing.generation {
                    Generation::Kepler if is_word => listed.encoding,
                    Generation::Kepler | Generation::Maxwell => {
                        let above = above.unwrap_or_default().min(listed.range.start());
                        last_word(TextRange::new(above, listed.range.start()))
                    }
                    _ => second.map(|word| word >> FIRST_SCHEDULING_BIT),
                },
                marks: reused.fold(syntax.opens_pair.into(), |all, it| all << 1 | u32::from(it)),
                encoding,
                descriptor,
                nan: (listed
                    .encoding
                    .filter(|_| syntax.operands.iter().any(|it| is_nan(&it.kind))))
                .map(|word| if is_volta { word >> 32 } else { word >> 20 & 0xffff_ffff }),
                data: data.reach(index),
                targets: (targets.len() > 0).then(|| digest(targets.collect::<Vec<_>>())),
            }
        };
        (0..count).map(of).collect()
    }

    pub fn has_schedule(&self) -> bool {
        self.scheduling.is_some() || self.scheduling_word.is_some()
    }

    pub fn has_other_schedule(&self, other: &Bits) -> bool {
        self.marks != other.marks
            || differ(self.scheduling, other.scheduling)
            || differ(self.scheduling_word, other.scheduling_word)
    }

    pub fn has_other_encoding(&self, other: &Bits) -> bool {
        differ(self.encoding, other.encoding)
    }

    pub fn has_other_descriptor(&self, other: &Bits) -> bool {
        differ(self.descriptor, other.descriptor)
    }

    pub fn has_other_data(&self, other: &Bits) -> bool {
        differ(self.nan, other.nan)
            || differ(self.data.links, other.data.links)
            || differ(self.data.contents, other.data.contents)
    }

    /// Whether its data differ somewhere in a bank, of which it may read only a part.
    pub fn has_other_bank(&self, other: &Bits) -> bool {
        (self.data.is_whole_bank || other.data.is_whole_bank) && self.has_other_data(other)
    }

    /// Whether it reads the same data from another place in a bank.
    pub fn has_moved_data(&self, other: &Bits) -> bool {
        differ(self.data.offset, other.data.offset) && !self.has_other_data(other)
    }

    pub fn has_other_targets(&self, other: &Bits) -> bool {
        differ(self.targets, other.targets)
    }
}

/// Whether it is an address like `[R2.64]`. Any uniform register in an address takes the descriptor's field.
fn hides_descriptor(operand: &Operand) -> bool {
    matches!(&operand.kind, OperandKind::Memory { descriptor: None, address, .. }
        if address.base_form == BaseForm::Wide && address.uniform.is_none())
}

/// The last `/* 0x000fe400078e00ff */` in the text.
fn encoding_word(text: &str) -> Option<u64> {
    let (_, rest) = text.rsplit_once("/* 0x")?;
    u64::from_str_radix(rest.get(..16)?, 16).ok()
}
