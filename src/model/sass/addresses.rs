//! What an operand's brackets say, in the notation of any generation.

use ptxls_syntax::sass::{BaseForm, OperandKind, Prefix, Register};

use super::listing::Listing;
use crate::isa::Space;
use crate::isa::sass::{Bracketed, bracketed, tesla};

#[derive(Clone, Copy, Debug)]
pub struct Brackets {
    pub space: Space,
    /// The constant part of the address, in bytes.
    pub offset: i64,
    /// The registers that are added, without `RZ`.
    pub registers: [Option<Register>; 2],
    /// What the first register is multiplied by.
    pub scale: i64,
}

impl Brackets {
    pub fn is_indexed(&self) -> bool {
        self.registers != [None, None]
    }
}

impl Listing {
    /// Reads operand `position` of instruction `index`. The result is `None` if that is no address,
    /// or is one in a space that has no names, such as tensor memory.
    pub fn brackets(&self, index: usize, position: usize) -> Option<Brackets> {
        let listed = &self.instructions[index];
        let (syntax, operand) = (&listed.syntax, &listed.syntax.operands[position]);
        let address = operand.address().filter(|address| address.symbol.is_none())?;
        let zero = self.is_tesla().then_some(tesla::ZERO_REGISTER);
        let registers = [address.base, address.uniform]
            .map(|named| named.filter(|named| named.index.is_some() && named.index != zero));
        let space = match operand.kind {
            OperandKind::Constant { bank, .. } => Space::Bank(bank),
            OperandKind::Memory { prefix, .. } => match prefix {
                Prefix::Shared if self.is_tesla() => Space::Shared,
                Prefix::Local if self.is_tesla() => Space::Local,
                Prefix::Global if self.is_tesla() => Space::Global,
                Prefix::None | Prefix::Descriptor => match self.bracketed(index, position)? {
                    Bracketed::Address(space) => space,
                    Bracketed::TileAndBarrier => Space::Shared,
                },
                _ => return None,
            },
            _ => return None,
        };
        let offset = match space {
            // The offset is added after the access.
            _ if address.is_post_increment => 0,
            _ if self.is_tesla() => {
                address.offset.wrapping_mul(tesla::offset_unit(syntax, position).into())
            }
            // Listings print the upper half of a bank as negative offsets.
            Space::Bank(_) if registers == [None, None] => address.offset & 0xffff,
            _ => address.offset,
        };
        let scale =
            if let BaseForm::Scaled(factor) = address.base_form { factor.into() } else { 1 };
        Some(Brackets { space, offset, registers, scale })
    }

    /// The barrier that a copy into shared memory names along with its destination.
    pub fn barrier_in_brackets(&self, index: usize, position: usize) -> Option<Brackets> {
        let tile = self.brackets(index, position)?;
        let next =
            |own: Register| Some(Register { index: Some(own.index?.checked_add(1)?), ..own });
        (self.bracketed(index, position)? == Bracketed::TileAndBarrier && tile.is_indexed())
            .then(|| Brackets { registers: tile.registers.map(|own| next(own?)), ..tile })
    }

    fn bracketed(&self, index: usize, position: usize) -> Option<Bracketed> {
        let listed = &self.instructions[index];
        let earlier =
            listed.syntax.operands[..position].iter().filter(|own| own.address().is_some());
        bracketed(listed.opcode?, listed.syntax.modifiers(), earlier.count())
    }
}
