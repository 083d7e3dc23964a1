//! The memory that a SASS operand names, whatever the generation's notation.

use ptxls_syntax::sass::{OperandKind, Register};

use super::Area;
use crate::isa::sass::{self, Space, tesla};
use crate::model::sass::Listing;

#[derive(Clone, Copy, Debug)]
pub struct SassAddress {
    /// `None` for a generic address.
    pub area: Option<Area>,
    /// In bytes.
    pub offset: i64,
    /// The registers that are added, without `RZ`.
    pub registers: [Option<Register>; 2],
    /// What the first register is multiplied by.
    pub scale: i64,
    /// The bytes that are accessed.
    pub size: u64,
}

impl SassAddress {
    pub fn is_indexed(&self) -> bool {
        self.registers != [None, None]
    }
}

/// `None` for an operand that is no address, or is one in a space that has no names, such as tensor memory.
pub fn sass_address(listing: &Listing, index: usize, position: usize) -> Option<SassAddress> {
    let syntax = &listing.instructions[index].syntax;
    let operand = &syntax.operands[position];
    let address = operand.address().filter(|address| address.symbol.is_none())?;
    let registers = [address.base, address.uniform]
        .map(|register| register.filter(|register| register.index.is_some()));
    let scale = address
        .base_suffixes
        .iter()
        .find_map(|suffix| suffix.strip_prefix('X')?.parse().ok())
        .unwrap_or(1);
    let mut named = SassAddress { area: None, offset: address.offset, registers, scale, size: 4 };
    if listing.is_tesla() {
        named.size = tesla::operand_size(syntax, position).into();
        named.offset = named.offset.wrapping_mul(tesla::offset_unit(syntax, position).into());
        named.area = Some(match operand.kind {
            OperandKind::Constant { bank, .. } => Area::Bank(bank),
            OperandKind::Memory { space: "g", .. } => Area::Shared,
            OperandKind::Memory { space: "local", .. } => Area::Local,
            OperandKind::Memory { space: "global14", .. } => Area::Global,
            _ => return None,
        });
        // The offset is added after the access.
        named.offset = if address.is_post_increment { 0 } else { named.offset };
        return Some(named);
    }
    let access = sass::memory_access(syntax);
    named.size = match access {
        Some(access) => access.size.into(),
        None => 4 * u64::from(sass::operand_roles(syntax, listing.target)[position].registers),
    };
    named.area = match (&operand.kind, access) {
        (&OperandKind::Constant { bank, .. }, _) => {
            // Listings print the upper half of a bank as negative offsets.
            named.offset = if named.is_indexed() { named.offset } else { named.offset & 0xffff };
            Some(Area::Bank(bank))
        }
        (OperandKind::Memory { space: "" | "desc", .. }, Some(access)) => match access.space {
            // The second address of `LDGSTS` is its source.
            _ if access.operand != position => {
                Some(Area::Global).filter(|_| syntax.opcode() == "LDGSTS").map(Some)?
            }
            Space::Generic => None,
            Space::Global => Some(Area::Global),
            Space::Shared => Some(Area::Shared),
            Space::Local => Some(Area::Local),
            Space::Constant => return None,
        },
        _ => return None,
    };
    Some(named)
}
