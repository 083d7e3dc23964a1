//! What a constant operand or a relocation stands for: a launch size, a parameter, a literal or a symbol.

use ptxls_syntax::sass::{self, Address, BaseForm, OperandKind};

use super::prelude::*;
use crate::ir::symbol::{SymbolId, SymbolKind};
use crate::isa::DriverWord;
use crate::model::elf::Symbol;
use crate::model::elf::{AddressPart, Relocation, Section};

/// Below this offset, an index into bank 0 holds a parameter's whole address there.
const SMALL_OFFSET: i64 = 0x40;

/// Where a constant load reads.
pub(super) enum Place {
    /// What is there is known without a load.
    Known(Value),
    /// The bits of a known word from this position up.
    Field(Value, i32),
    Parameter(Operand),
    Bank(Value),
}

impl<'a> Builder<'a, '_> {
    /// `c[bank][address]` as a source of 4 or 8 bytes.
    pub fn constant(&mut self, bank: u8, address: &Address, size: u32) -> Option<Value> {
        Some(match self.constant_place(bank, address, size)? {
            Place::Known(value) | Place::Bank(value) => value,
            Place::Field(..) => return None,
            Place::Parameter(address) => {
                let value = self.temporary(Width::pair_if(size == 8));
                emit!(
                    self,
                    Operator::Load(Access::new(
                        Space::Param,
                        Width::pair_if(size == 8).untyped().ty
                    )),
                    value,
                    address
                );
                value
            }
        })
    }

    pub fn constant_place(&mut self, bank: u8, address: &Address, size: u32) -> Option<Place> {
        if address.base_form != BaseForm::Plain || address.offset.unsigned_abs() > 0x1_0000 {
            return None;
        }
        let index = match [address.base, address.uniform].map(|register| Register::of(register?)) {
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
        let in_bank = Value::Memory {
            space: Space::Bank(bank),
            index,
            offset: offset as i32,
            increments: false,
        };
        if bank == 0
            && let Some(address) = self.parameter_address(index, offset)
        {
            return Some(Place::Parameter(address));
        }
        if index.is_some() {
            return Some(self.unknown_place(bank, in_bank));
        }
        let (layout, width, offset) = (self.layout, Width::pair_if(size == 8), offset as u64);
        let word_at = |offset: u64| layout.driver_word(bank, offset as u32);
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
            (Some(DriverWord::ParameterWindow(_)), _) if self.parameter_start().is_none() => None,
            (Some(word), Width::Word) => Some(self.driver_value(word)),
            (Some(low), Width::Pair) => word_at(offset + 4).map(|high| self.driver_pair(low, high)),
            (None, _) => self.stored_value(bank, offset, width),
        };
        Some(known.map_or_else(|| self.unknown_place(bank, in_bank), Place::Known))
    }

    /// The address among the parameters of `c[0x0][index+offset]`, if it lies there.
    fn parameter_address(&mut self, index: Option<Register>, offset: i64) -> Option<Operand> {
        let base = self.layout.parameter_start()?.1 as i64;
        let from_first = offset.wrapping_sub(base);
        let Some(index) = index else {
            let (parameter, within) = self.parameter_at(from_first.try_into().ok()?)?;
            return Some(Operand::Address(Value::Symbol(parameter, 0), within as i64));
        };
        (!(SMALL_OFFSET..base).contains(&offset)).then_some(())?;
        // Padding comes before a first parameter that has a large alignment.
        let padding = self.lifter.function.parameters().next().map_or(0, |(_, first)| first.offset);
        let (first, _) = self.parameter_at(padding)?;
        let start = self.temporary(Width::Word);
        emit!(self, (Move, U32), start, Value::Symbol(first, 0));
        emit!(self, (Add, S32), start, start, Value::Register(index));
        Some(Operand::Address(start, from_first - padding as i64))
    }

    /// The parameter at an offset from the first, and the offset within it. Padding belongs to the one before.
    fn parameter_at(&self, offset: u64) -> Option<(SymbolId, u64)> {
        let function = &self.lifter.function;
        let (last, found) = match function.parameter_block {
            Some(block) => (block, (block, 0)),
            None => {
                let (id, parameter) = function.parameter_before(offset)?;
                (function.parameter_before(u64::MAX)?.0, (id, parameter.offset))
            }
        };
        let SymbolKind::Parameter(last) = function[last].kind else { return None };
        (offset < last.offset + last.size).then(|| (found.0, offset - found.1))
    }

    /// Fermi keeps `__constant__` variables in bank 2, which later holds the compiler's literals.
    fn bank(&self, bank: u8) -> Option<&'a Section> {
        self.layout.bank(bank).filter(|_| bank != 2 || self.generation() > Generation::Fermi)
    }

    fn unknown_place(&mut self, bank: u8, in_bank: Value) -> Place {
        if bank == 0 {
            self.approximate(match self.layout.target.bank0() {
                Some(_) => "the driver supplies this part of bank 0, and PTX has no name for it",
                None => "what lies where in bank 0 is unknown for this target",
            });
        }
        Place::Bank(in_bank)
    }

    /// A literal of the compiler's, or an address that the loader puts in a bank.
    fn stored_value(&mut self, bank: u8, offset: u64, width: Width) -> Option<Value> {
        let section = self.bank(bank)?;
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
        let bits = section.read(offset, u64::from(width.bits() / 8)).filter(|_| bank == 2)?;
        Some(if width == Width::Pair { Value::wide(bits) } else { Value::word(bits as u32) })
    }

    fn driver_value(&mut self, word: DriverWord) -> Value {
        match (word, window(word)) {
            (_, Some((space, half))) => self.window_word(space, half),
            (DriverWord::Special(name), _) => Value::special(name),
            (DriverWord::ExplicitCluster, _) => {
                let (is_set, word) = (self.temporary_predicate(), self.temporary(Width::Word));
                self.copy_predicate(is_set, Value::special("%is_explicit_cluster"));
                emit!(self, (Select, B32), word, 1, 0, is_set);
                word
            }
            (DriverWord::StackTop, _) => Value::StackTop,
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

    /// Where the parameters start, which may be some padding before the first.
    fn parameter_start(&self) -> Option<Value> {
        let padding = self.lifter.function.parameters().next().map_or(0, |(_, first)| first.offset);
        Some(Value::Symbol(self.parameter_at(padding)?.0, -(padding as i64)))
    }

    fn window_base(&mut self, result: Value, space: Space) {
        let user_bank = self.generation().user_bank();
        let start = match space {
            Space::Const => self.lifter.symbol("", SymbolKind::Bank(user_bank), 0),
            Space::Param => self.parameter_start().unwrap_or(ZERO),
            _ => ZERO,
        };
        emit!(self, Operator::ToGeneric(space.into(), U64.ty), result, start);
    }

    /// Half of the generic address where a memory space starts.
    pub fn window_word(&mut self, space: Space, word: Word) -> Value {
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
        self.address_in(Some(Space::Global), symbol, addend, word, width)
    }

    fn address_in(
        &mut self,
        space: Option<Space>,
        symbol: &str,
        addend: u64,
        word: Word,
        width: Width,
    ) -> Value {
        let listing = self.listing;
        let own = if listing.name.as_deref() == Some(symbol) {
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
        // The linker counts a shared variable's address from the end of what the system reserves.
        let is_constant = |it: &Symbol| it.name == symbol && it.section.contains(".constant");
        let is_shared = space.is_none() && !self.layout.elf.symbols.iter().any(is_constant);
        let reserved =
            listing.target.limits().filter(|_| is_shared).map_or(0, |it| it.reserved_shared);
        let address = self.lifter.symbol(
            symbol,
            SymbolKind::Variable { space, element_bytes: None },
            addend.wrapping_sub(reserved) as i64,
        );
        emit!(self, (Move, U64), whole, address);
        value
    }

    /// `32@lo(name)` and the like, as nvdisasm prints a relocation.
    pub fn named_address(&mut self, operand: &sass::Operand, width: Width) -> Option<Value> {
        let (symbol, word) = match &operand.kind {
            OperandKind::Symbol(symbol) if width == Width::Word => {
                return Some(self.short_address(&symbol.text, 0));
            }
            OperandKind::Symbol(symbol) => (symbol, Word::Low),
            OperandKind::Relocation { is_high, symbol, label } => {
                (&**label.as_ref().unwrap_or(symbol), if *is_high { Word::High } else { Word::Low })
            }
            _ => return None,
        };
        Some(self.symbol_address(&symbol.text, 0, word, width))
    }

    /// What the linker will patch into this instruction, where cuobjdump prints zero.
    fn relocation(&self) -> Option<&'a Relocation> {
        self.layout.relocation_in_code(self.listed().address)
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
        let (symbol, addend) =
            address.symbol.as_ref().map(|it| (it.text.as_str(), 0)).or(patched)?;
        Some((self.short_address(symbol, 0), addend))
    }

    /// An address within the variable's own space.
    fn short_address(&mut self, symbol: &str, addend: u64) -> Value {
        match self.place_of_constant(symbol) {
            Some((_, offset)) => Value::word(offset.wrapping_add(addend) as u32),
            None => {
                // Only a program with 32-bit pointers has so short an address for a global variable.
                let space = self.layout.has_global(symbol).then_some(Space::Global);
                self.address_in(space, symbol, addend, Word::Low, Width::Word)
            }
        }
    }

    /// The variable that a constant operand reads in code that is not linked yet, and an offset from it.
    fn constant_symbol<'s>(&self, address: &'s Address) -> Option<(&'s str, u64)>
    where
        'a: 's,
    {
        // A texture's handle is read from a bank too, but its relocation names the texture.
        let has_operand = || self.instruction().operands.iter().any(|it| it.constant().is_some());
        let patched =
            self.relocation().filter(|_| has_operand()).map(|it| (it.symbol.as_str(), it.addend));
        address.symbol.as_ref().map(|it| (it.text.as_str(), 0)).or(patched)
    }

    /// The bank and the offset of a literal or a `__constant__` variable.
    fn place_of_constant(&self, symbol: &str) -> Option<(u8, u64)> {
        [2, 3].into_iter().find_map(|bank| {
            let mut variables = self.layout.elf.symbols_in(self.bank(bank)?);
            Some((bank, variables.find(|it| it.name == symbol)?.offset))
        })
    }
}

fn window(word: DriverWord) -> Option<(Space, Word)> {
    match word {
        DriverWord::SharedWindow(half) => Some((Space::Shared, half)),
        DriverWord::LocalWindow(half) => Some((Space::Local, half)),
        DriverWord::ConstantWindow(half) => Some((Space::Const, half)),
        DriverWord::ParameterWindow(half) => Some((Space::Param, half)),
        _ => None,
    }
}
