//! Instructions that take an address.

pub(super) mod access;
pub(super) mod atomic;
pub(super) mod bulk;
pub(super) mod ordering;
pub(super) mod texture;
pub(super) mod transaction_barrier;

use ptxls_syntax::sass::{Address, OperandKind, Register};

use super::builder::{Argument, Builder, emit};
use super::sources::{Width, register_value};
use super::value::{Value, ZERO};
use crate::isa::sass::Space;

pub(super) fn space_modifier(space: Space) -> &'static str {
    match space {
        Space::Generic => "",
        Space::Global => ".global",
        Space::Shared => ".shared",
        Space::Local => ".local",
        Space::Constant => ".const",
    }
}

impl<'a> Builder<'a> {
    /// The space that the opcode accesses.
    pub fn space(&mut self) -> Option<Space> {
        let (space, _) = crate::isa::sass::opcode(self.opcode())?.memory?;
        self.needs.shared_memory |= space == Space::Shared;
        Some(space)
    }

    /// What stands in the brackets of the next operand, which must be `NAME[…]`.
    /// A descriptor holds only a cache policy, which does not change the result.
    pub fn brackets(&mut self, name: &str) -> Option<&'a Address<'a>> {
        self.brackets_with_symbol(name).filter(|address| address.symbol.is_none())
    }

    fn brackets_with_symbol(&mut self, name: &str) -> Option<&'a Address<'a>> {
        let OperandKind::Memory { space, descriptor, address } = &self.bare()?.kind else {
            return None;
        };
        let is_expected = *space == name && descriptor.is_none()
            || name.is_empty() && *space == "desc" && descriptor.is_some();
        (is_expected && !address.is_post_increment).then_some(address)
    }

    /// The address in `[…]`. `.E` makes it 64 bits wide in the spaces that have such addresses.
    pub fn address(&mut self, space: Space) -> Option<Argument> {
        let width =
            Width::pair_if(matches!(space, Space::Generic | Space::Global) && self.take("E"));
        self.address_of_width(width)
    }

    pub fn address_of_width(&mut self, width: Width) -> Option<Argument> {
        let address =
            if width == Width::Word { self.brackets_with_symbol("")? } else { self.brackets("")? };
        let (base, offset) = self.address_parts(address, width)?;
        let Some((variable, addend)) =
            (width == Width::Word).then(|| self.variable_in(address)).flatten()
        else {
            return Some(Argument::Address(base, offset));
        };
        let mut sum = variable;
        if !base.is_zero() {
            sum = self.temporary(width);
            emit!(self, "add.s32", sum, variable, base);
        }
        Some(Argument::Address(sum, offset.wrapping_add(addend)))
    }

    /// An address as one value and an offset.
    pub fn address_parts(&mut self, address: &Address, width: Width) -> Option<(Value, i64)> {
        let value = |register: Option<Register>, width| {
            register.map_or(ZERO, |it| register_value(it, width))
        };
        let uniform = value(address.uniform, width);
        let base = match (&address.base_suffixes[..], width) {
            ([], _) | (["64"], Width::Pair) => value(address.base, width),
            (["U32"], Width::Pair) => self.zero_extended(value(address.base, Width::Word)),
            ([scale @ ("X4" | "X8" | "X16")], Width::Word) => {
                let (scaled, factor) = (self.temporary(width), scale[1..].parse::<i32>().ok()?);
                if uniform.is_zero() {
                    emit!(self, "mul.lo.s32", scaled, value(address.base, width), factor);
                } else {
                    emit!(self, "mad.lo.s32", scaled, value(address.base, width), factor, uniform);
                }
                return Some((scaled, address.offset));
            }
            _ => return None,
        };
        if base.is_zero() || uniform.is_zero() {
            return Some((if base.is_zero() { uniform } else { base }, address.offset));
        }
        let sum = self.temporary(width);
        emit!(self, ("add.s{}", width.bits()), sum, base, uniform);
        Some((sum, address.offset))
    }

    /// The whole address in one value, for instructions that take no brackets.
    pub fn address_value(&mut self, address: &Argument, width: Width) -> Option<Value> {
        let &Argument::Address(base, offset) = address else { return None };
        if offset == 0 {
            return Some(base);
        }
        let sum = self.temporary(width);
        emit!(self, ("add.s{}", width.bits()), sum, base, Value::Integer(offset));
        Some(sum)
    }

    /// Takes the scope of a strong access or a fence. One multiprocessor runs a whole block.
    pub fn scope(&mut self) -> Option<&'static str> {
        self.choose(&[
            ("CTA", ".cta"),
            ("SM", ".cta"),
            ("GPU", ".gpu"),
            ("GL", ".gpu"),
            ("SYS", ".sys"),
        ])
    }

    /// The data of a store or an atomic, as one operand.
    pub fn data(&mut self, words: u32) -> Option<Argument> {
        Some(match words {
            1 | 2 => self.integer(Width::pair_if(words == 2))?.into(),
            _ => Argument::Vector(self.words(words)?),
        })
    }

    pub fn data_result(&mut self, words: u32) -> Option<Argument> {
        Some(match words {
            1 | 2 => self.result(Width::pair_if(words == 2))?.into(),
            _ => Argument::Vector(self.results(words)?),
        })
    }
}
