//! Instructions that take an address.

pub(super) mod access;
pub(super) mod atomic;
pub(super) mod bulk;
pub(super) mod ordering;
pub(super) mod texture;
pub(super) mod transaction_barrier;

use ptxls_syntax::sass::{Address, BaseForm, OperandKind, Prefix};

use crate::ir::lift::modern::prelude::*;

impl<'a> Builder<'a, '_> {
    /// The space that the opcode accesses.
    pub fn space(&self) -> Option<Space> {
        Some(self.opcode.row().memory?.0)
    }

    /// What stands in the brackets of the next operand, which must have this prefix.
    /// A descriptor holds only a cache policy, which does not change the result.
    pub fn brackets(&mut self, wanted: Prefix) -> Option<&'a Address> {
        self.brackets_with_symbol(wanted).filter(|address| address.symbol.is_none())
    }

    fn brackets_with_symbol(&mut self, wanted: Prefix) -> Option<&'a Address> {
        let OperandKind::Memory { prefix, descriptor, address } = &self.bare()?.kind else {
            return None;
        };
        let is_expected = match descriptor {
            None => *prefix == wanted,
            Some(_) => (*prefix, wanted) == (Prefix::Descriptor, Prefix::None),
        };
        (is_expected && !address.is_post_increment).then_some(address)
    }

    /// The address in `[…]`. `.E` makes it 64 bits wide in the spaces that have such addresses.
    pub fn address(&mut self, space: Space) -> Option<Operand> {
        let width =
            Width::pair_if(matches!(space, Space::Generic | Space::Global) && self.take("E"));
        self.address_of_width(width)
    }

    pub fn address_of_width(&mut self, width: Width) -> Option<Operand> {
        let address = if width == Width::Word {
            self.brackets_with_symbol(Prefix::None)?
        } else {
            self.brackets(Prefix::None)?
        };
        let (base, offset) = self.address_parts(address, width)?;
        let Some((variable, addend)) =
            (width == Width::Word).then(|| self.variable_in(address)).flatten()
        else {
            return Some(Operand::Address(base, offset));
        };
        let mut sum = variable;
        if !base.is_zero() {
            sum = self.temporary(width);
            emit!(self, (Add, S32), sum, variable, base);
        }
        Some(Operand::Address(sum, offset.wrapping_add(addend)))
    }

    /// An address as one value and an offset.
    pub fn address_parts(&mut self, address: &Address, width: Width) -> Option<(Value, i64)> {
        let base_width = if address.base_form == BaseForm::Narrow { Width::Word } else { width };
        let base = address.base.map_or(ZERO, |base| self.read(base, base_width));
        let uniform = address.uniform.map_or(ZERO, |uniform| self.read(uniform, width));
        let base = match (address.base_form, width) {
            (BaseForm::Plain, _) | (BaseForm::Wide, Width::Pair) => base,
            (BaseForm::Narrow, Width::Pair) => self.zero_extended(base),
            (BaseForm::Scaled(factor), Width::Word) => {
                let (scaled, factor) = (self.temporary(width), i32::from(factor));
                if uniform.is_zero() {
                    emit!(self, (MultiplyLow, S32), scaled, base, factor);
                } else {
                    emit!(self, (MultiplyAddLow, S32), scaled, base, factor, uniform);
                }
                return Some((scaled, address.offset));
            }
            _ => return None,
        };
        if base.is_zero() || uniform.is_zero() {
            return Some((if base.is_zero() { uniform } else { base }, address.offset));
        }
        let sum = self.temporary(width);
        emit!(self, (Add, width.signed()), sum, base, uniform);
        Some((sum, address.offset))
    }

    /// The whole address in one value, for instructions that take no brackets.
    pub fn address_value(&mut self, address: &Operand, width: Width) -> Option<Value> {
        let &Operand::Address(base, offset) = address else { return None };
        if offset == 0 {
            return Some(base);
        }
        let sum = self.temporary(width);
        emit!(self, (Add, width.signed()), sum, base, Value::Integer(offset));
        Some(sum)
    }

    /// Takes the scope of a strong access or a fence. One multiprocessor runs a whole block.
    pub fn scope(&mut self) -> Option<Scope> {
        self.choose(&[
            ("CTA", Scope::Block),
            ("SM", Scope::Block),
            ("GPU", Scope::Device),
            ("GL", Scope::Device),
            ("SYS", Scope::System),
        ])
    }

    /// The data of a store or an atomic, as one operand.
    pub fn data(&mut self, words: u32) -> Option<Operand> {
        Some(match words {
            1 | 2 => self.integer(Width::pair_if(words == 2))?.into(),
            _ => Operand::vector(self.words(words)?),
        })
    }

    pub fn data_result(&mut self, words: u32) -> Option<Operand> {
        Some(match words {
            1 | 2 => self.result(Width::pair_if(words == 2))?.into(),
            _ => Operand::vector(self.results(words)?),
        })
    }
}
