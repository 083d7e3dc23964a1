//! What a constant operand or a relocation stands for: a launch size, a parameter, a literal or a symbol.

use ptxls_syntax::sass::{Address, Operand, OperandKind};

use super::builder::{Argument, Builder, emit};
use super::module::{Requirement, identifier};
use super::sources::{Width, name_of};
use super::value::{Value, ZERO};
use crate::isa::sass::{DriverWord, Word, driver_word};
use crate::model::elf::{AddressPart, Relocation};

/// Where a constant load reads.
pub(super) enum Place {
    /// What is there, known without a load.
    Known(Value),
    /// The bits of a known word from this position up.
    Field(Value, i32),
    Parameter(Argument),
    Bank(Value),
}

impl<'a> Builder<'a> {
    /// `c[bank][address]` as a source of 4 or 8 bytes.
    pub fn constant(&mut self, bank: u32, address: &Address, size: u32) -> Option<Value> {
        Some(match self.constant_place(bank, address, size)? {
            Place::Known(value) | Place::Bank(value) => value,
            Place::Field(..) => return None,
            Place::Parameter(address) => {
                let value = self.temporary(Width::pair_if(size == 8));
                emit!(self, ("ld.param.b{}", size * 8), value, address);
                value
            }
        })
    }

    pub fn constant_place(&mut self, bank: u32, address: &Address, size: u32) -> Option<Place> {
        if !address.base_suffixes.is_empty() || address.offset.unsigned_abs() > 0x1_0000 {
            return None;
        }
        let index = match [address.base, address.uniform].map(|register| name_of(register?, 0)) {
            [Some(_), Some(_)] => return None,
            [base, uniform] => base.or(uniform),
        };
        // Listings print the upper half of a bank as negative offsets.
        let offset = if index.is_some() { address.offset } else { address.offset & 0xffff };
        let (bank, offset) = match self.constant_symbol(address) {
            Some((symbol, addend)) => {
                let (bank, start) = self.place_of_constant(symbol)?;
                (bank, offset + i64::from(u16::try_from(start.wrapping_add(addend)).ok()?))
            }
            None => (bank, offset),
        };
        let in_bank = Value::Constant { bank, index, offset };
        let (function, width) = (self.function, Width::pair_if(size == 8));
        if let Some(index) = index {
            // Small offsets go with an index that holds the parameter's whole address in the bank.
            let is_drivers = (0x40..function.parameters.base as i64).contains(&offset);
            return match function
                .parameters
                .at(function.parameters.base)
                .filter(|_| bank == 0 && !is_drivers)
            {
                Some((first, _)) => {
                    let start = self.temporary(Width::Word);
                    emit!(self, "mov.u32", start, Argument::Symbol(first.clone(), 0));
                    emit!(self, "add.s32", start, start, Value::Register(index));
                    let from_first = offset - function.parameters.base as i64;
                    self.needs.parameter_bytes =
                        self.needs.parameter_bytes.max(from_first.unsigned_abs() + u64::from(size));
                    Some(Place::Parameter(Argument::Address(start, from_first)))
                }
                None => Some(self.unknown_place(bank, in_bank)),
            };
        }
        let offset = offset as u64;
        if bank == 0
            && let Some((name, within)) = function.parameters.at(offset)
        {
            self.needs.parameter_bytes =
                self.needs.parameter_bytes.max(offset - function.parameters.base + u64::from(size));
            return Some(Place::Parameter(Argument::Variable(name.clone(), within)));
        }
        let word_at = |offset: u64| driver_word(function.listing.target, bank, offset as u32);
        if size < 4 {
            return Some(match word_at(offset & !3) {
                Some(word @ DriverWord::Special(_)) => {
                    Place::Field(self.driver_value(word), (offset % 4 * 8) as i32)
                }
                _ => self.unknown_place(bank, in_bank),
            });
        }
        let known = match (word_at(offset), width) {
            (Some(DriverWord::GlobalDescriptor(_)), _) => return Some(Place::Bank(in_bank)),
            (Some(word), Width::Word) => Some(self.driver_value(word)),
            (Some(low), Width::Pair) => word_at(offset + 4).map(|high| self.driver_pair(low, high)),
            (None, _) => self.stored_value(bank, offset, width),
        };
        Some(known.map_or_else(|| self.unknown_place(bank, in_bank), Place::Known))
    }

    fn unknown_place(&mut self, bank: u32, in_bank: Value) -> Place {
        if bank == 0 {
            self.approximate("the driver supplies this part of bank 0, and PTX has no name for it");
        }
        Place::Bank(in_bank)
    }

    /// A literal of the compiler's, or an address that the loader puts in a bank.
    fn stored_value(&mut self, bank: u32, offset: u64, width: Width) -> Option<Value> {
        let section = self.function.bank(bank)?;
        let at =
            |offset: u64, word| section.relocation_at(offset).map(|relocation| (relocation, word));
        let found = at(offset, Word::Low)
            .or(at(offset.wrapping_sub(4), Word::High)
                .filter(|it| it.0.part == AddressPart::Whole64));
        if let Some((relocation, word)) =
            found.filter(|it| width == Width::Word || it.0.part == AddressPart::Whole64)
        {
            let word = if relocation.part == AddressPart::High { Word::High } else { word };
            return Some(self.symbol_address(&relocation.symbol, relocation.addend, word, width));
        }
        let bits = section
            .read(offset, u64::from(width.bits() / 8))
            .filter(|_| self.function.literals.is_some() && bank == 2)?;
        Some(if width == Width::Pair { Value::wide(bits) } else { Value::word(bits as u32) })
    }

    fn driver_value(&mut self, word: DriverWord) -> Value {
        match (word, window(word)) {
            (_, Some((space, half))) => self.window_word(space, half),
            (DriverWord::Special(name), _) => Value::Special(name),
            (DriverWord::StackTop, _) => {
                self.needs.stack = true;
                Value::word(self.function.stack_size as u32)
            }
            _ => ZERO,
        }
    }

    fn driver_pair(&mut self, low: DriverWord, high: DriverWord) -> Value {
        if let Some((space, Word::Low)) = window(low)
            && window(high) == Some((space, Word::High))
        {
            let base = self.temporary(Width::Pair);
            self.window_base(base, space);
            return base;
        }
        let (low, high) = (self.driver_value(low), self.driver_value(high));
        self.pair(low, high)
    }

    fn window_base(&mut self, result: Value, space: &str) {
        let start = if space == "const" {
            Argument::Symbol(self.needs.bank(3, self.function), 0)
        } else {
            ZERO.into()
        };
        emit!(self, ("cvta.{space}.u64"), result, start);
    }

    /// Half of the generic address where a memory space starts.
    pub fn window_word(&mut self, space: &str, word: Word) -> Value {
        let (value, whole) = self.word_of_pair(word);
        self.window_base(whole, space);
        value
    }

    /// A temporary, and a pair that has it as one half.
    fn word_of_pair(&mut self, word: Word) -> (Value, Value) {
        let (value, other) = (self.temporary(Width::Word), self.temporary(Width::Word));
        (value, if word == Word::Low { self.pair(value, other) } else { self.pair(other, value) })
    }

    /// A symbol's address, or one word of it. Code in this listing has its offset for an address.
    fn symbol_address(&mut self, symbol: &str, addend: u64, word: Word, width: Width) -> Value {
        let listing = self.function.listing;
        let own = if listing.name == Some(symbol) {
            (addend != 0).then_some(0)
        } else {
            listing.address_of(symbol)
        };
        if let Some(offset) = own {
            return if word == Word::High {
                ZERO
            } else {
                Value::Bits(offset.wrapping_add(addend))
            };
        }
        let (value, whole) = if width == Width::Pair {
            [self.temporary(width); 2].into()
        } else {
            self.word_of_pair(word)
        };
        let name = identifier(symbol);
        self.needs.requirements.insert(Requirement::Variable(name.clone()));
        emit!(self, "mov.u64", whole, Argument::Symbol(name, addend));
        value
    }

    /// `32@lo(name)` and the like, as nvdisasm prints a relocation.
    pub fn named_address(&mut self, operand: &Operand, width: Width) -> Option<Value> {
        let (symbol, word) = match operand.kind {
            OperandKind::Symbol(symbol) if width == Width::Word => {
                return Some(self.short_address(symbol.text, 0));
            }
            OperandKind::Symbol(symbol) => (symbol, Word::Low),
            OperandKind::Relocation { is_high, symbol, label } => {
                (label.unwrap_or(symbol), if is_high { Word::High } else { Word::Low })
            }
            _ => return None,
        };
        Some(self.symbol_address(symbol.text, 0, word, width))
    }

    /// What the linker will patch into this instruction, where cuobjdump prints zero.
    fn relocation(&self) -> Option<&'a Relocation> {
        self.function.code?.relocation_at(self.function.listing.instructions[self.index].address)
    }

    /// The address that the ELF patches into this instruction's immediate.
    pub fn patched_address(&mut self, width: Width) -> Option<Value> {
        let Relocation { symbol, addend, part, .. } = self.relocation()?;
        Some(match part {
            AddressPart::Whole32 if width == Width::Word => self.short_address(symbol, *addend),
            AddressPart::High => self.symbol_address(symbol, *addend, Word::High, width),
            _ => self.symbol_address(symbol, *addend, Word::Low, width),
        })
    }

    /// The variable whose address the linker will add to a 32-bit address in brackets, and an offset from it.
    pub fn variable_in(&mut self, address: &Address) -> Option<(Value, i64)> {
        let patched = self.relocation().map(|it| (it.symbol.as_str(), it.addend as i64));
        let (symbol, addend) = address.symbol.map(|it| (it.text, 0)).or(patched)?;
        Some((self.short_address(symbol, 0), addend))
    }

    /// An address within the variable's own space.
    fn short_address(&mut self, symbol: &str, addend: u64) -> Value {
        match self.place_of_constant(symbol) {
            Some((_, offset)) => Value::word(offset.wrapping_add(addend) as u32),
            None => self.symbol_address(symbol, addend, Word::Low, Width::Word),
        }
    }

    /// The variable that a constant operand reads in code that is not linked yet, and an offset from it.
    fn constant_symbol<'s>(&self, address: &Address<'s>) -> Option<(&'s str, u64)>
    where
        'a: 's,
    {
        // A texture's handle is read from a bank too, but its relocation names the texture.
        let has_operand =
            || self.instruction().operands.iter().any(|it| constant_operand(it).is_some());
        let patched =
            self.relocation().filter(|_| has_operand()).map(|it| (it.symbol.as_str(), it.addend));
        address.symbol.map(|it| (it.text, 0)).or(patched)
    }

    /// The bank and the offset of a literal or a `__constant__` variable.
    fn place_of_constant(&self, symbol: &str) -> Option<(u32, u64)> {
        [2, 3].into_iter().find_map(|bank| {
            let mut variables = self.function.elf.symbols_in(self.function.bank(bank)?);
            Some((bank, variables.find(|it| it.name == symbol)?.offset))
        })
    }
}

/// The bank and address of `c[0x3][0x10]`, or of nvdisasm's `` c[`(name)] ``, whose name decides the bank.
pub(super) fn constant_operand<'o, 't>(operand: &'o Operand<'t>) -> Option<(u32, &'o Address<'t>)> {
    match &operand.kind {
        OperandKind::Constant { bank, address } => Some((*bank, address)),
        OperandKind::Memory { space: "c", descriptor: None, address }
            if address.symbol.is_some() =>
        {
            Some((0, address))
        }
        _ => None,
    }
}

fn window(word: DriverWord) -> Option<(&'static str, Word)> {
    match word {
        DriverWord::SharedWindow(half) => Some(("shared", half)),
        DriverWord::LocalWindow(half) => Some(("local", half)),
        DriverWord::ConstantWindow(half) => Some(("const", half)),
        _ => None,
    }
}
