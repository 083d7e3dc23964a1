//! What belongs to an instruction without being in its text: its schedule, its encoding, and the data that it reads.
//!
//! A listing may lack any of these, so each is compared only where both builds have it.

use std::cell::RefCell;

use ptxls_syntax::TextRange;
use ptxls_syntax::sass::{BaseForm, Operand, OperandKind};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::shape::{digest, own_symbol};
use crate::isa::Generation;
use crate::isa::sass::take_descriptor;
use crate::model::elf::{Elf, Relocation, Section};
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
    /// A digest of the constants that it reads, and of the symbol that the linker puts into it.
    data: Option<u64>,
    /// A digest of where an indirect branch can go.
    targets: Option<u64>,
}

fn differ<T: PartialEq>(old: Option<T>, new: Option<T>) -> bool {
    old.zip(new).is_some_and(|(old, new)| old != new)
}

impl Bits {
    /// Those of the first `count` instructions. `text` is the listing's.
    pub fn read(listing: &Listing, text: &str, elf: &Elf, count: usize) -> Vec<Bits> {
        let mut data =
            Data { listing, elf, banks: FxHashMap::default(), contents: RefCell::default() };
        let code = listing.name.as_ref().and_then(|name| elf.code(name));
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
                data: data.of(index, code),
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
        differ(self.nan, other.nan) || differ(self.data, other.data)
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

/// What a `__device__` variable or a string starts with, without the zeros at its end.
fn initial_bytes<'a>(elf: &'a Elf, name: &str) -> &'a [u8] {
    let find = || {
        let section = elf.section(".nv.global.init")?;
        let symbol = elf.symbols_in(section).find(|it| it.name == name)?;
        Some(section.initial_bytes(symbol.offset, symbol.size))
    };
    find().unwrap_or_default()
}

struct Data<'a> {
    listing: &'a Listing,
    elf: &'a Elf,
    /// Each bank that was asked for, with the digest of all of it once that is needed.
    banks: FxHashMap<u8, Option<(&'a Section, Option<u64>)>>,
    /// The digest of each variable's initial bytes, once that is needed.
    contents: RefCell<FxHashMap<SmolStr, u64>>,
}

impl Data<'_> {
    fn of(&mut self, index: usize, code: Option<&Section>) -> Option<u64> {
        let (listing, listed) = (self.listing, &self.listing.instructions[index]);
        let (elf, contents) = (self.elf, &self.contents);
        let linked = |it: &Relocation| {
            let read = || digest(initial_bytes(elf, &it.symbol));
            let bytes = *contents.borrow_mut().entry(it.symbol.clone()).or_insert_with(read);
            (own_symbol(listing, &it.symbol), it.addend, bytes)
        };
        if let Some(relocation) = code.and_then(|code| code.relocation_at(listed.address)) {
            // A symbol of its own is a return address, which the instruction's place decides.
            return (listing.name.as_ref() != Some(&relocation.symbol))
                .then(|| digest(linked(relocation)));
        }
        // The driver fills bank 0.
        let is_filled =
            |kind: &OperandKind| matches!(kind, OperandKind::Constant { bank: 1.., .. });
        let position = listed.syntax.operands.iter().position(|it| is_filled(&it.kind))?;
        let (bank, _) = listed.syntax.operands[position].constant()?;
        let find = || Some((self.elf.bank(bank.into(), listing.name.as_deref()?)?, None));
        let (section, whole) = self.banks.entry(bank).or_insert_with(find).as_mut()?;
        let brackets = listing.brackets(index, position)?;
        if brackets.is_indexed() {
            return Some(*whole.get_or_insert_with(|| {
                let symbols = section.relocations.iter().filter(|it| !it.symbol.starts_with(".L"));
                digest((
                    section.initial_bytes(0, u64::MAX),
                    symbols.map(linked).collect::<Vec<_>>(),
                ))
            }));
        }
        let offset = brackets.offset as u64;
        let is_double =
            listed.opcode.is_some_and(|it| it.row().kind == crate::isa::InstructionKind::Double);
        let words = match listed.syntax.modifiers().find(|it| it.ends_with("64") || *it == "128") {
            Some("128") => 4,
            wide => 1 + u64::from(wide.is_some() || is_double),
        };
        let word = |number: u64| {
            let at = offset.saturating_add(4 * number);
            (section.read(at, 4), section.relocation_at(at).map(linked))
        };
        Some(digest((0..words).map(word).collect::<Vec<_>>()))
    }
}
