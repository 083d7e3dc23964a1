//! What an operand's brackets say, in the notation of any generation.

use ptxls_syntax::sass::{BaseForm, OperandKind, Prefix, Register};

use super::listing::Listing;
use crate::isa::Space;
use crate::isa::sass::{Opcode, tesla};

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
                Prefix::None | Prefix::Descriptor => {
                    let is_first =
                        syntax.operands[..position].iter().all(|other| other.address().is_none());
                    match (listed.opcode?, is_first) {
                        (opcode, true) => {
                            opcode.row().memory.filter(|memory| memory.0 != Space::Const)?.0
                        }
                        // Its row describes the destination, and this is the source.
                        (Opcode::LDGSTS, false) => Space::Global,
                        _ => return None,
                    }
                }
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
}
