//! Where the encodings of sm_80 to sm_89 name an access's descriptor, which their text does not show.
//!
//! A descriptor is a pair of uniform registers that says how memory is cached. nvdisasm prints it
//! for these targets too once bit 101 of the encoding is set, which is how the rows were found.

use std::ops::Range;

use super::opcodes::Opcode;
use crate::isa::Target;

const TARGETS: Range<u16> = 80..90;
const FIELD: u128 = 0x3f;

/// An opcode, the low 12 bits of its form that has a descriptor, and the first bit of that register's number.
const FORMS: [(Opcode, u128, u32); 8] = [
    (Opcode::LD, 0x980, 32),
    (Opcode::LDG, 0x981, 32),
    (Opcode::ST, 0x985, 64),
    (Opcode::STG, 0x986, 64),
    (Opcode::ATOM, 0x98a, 64),
    (Opcode::RED, 0x98e, 64),
    (Opcode::ATOMG, 0x9a8, 64),
    (Opcode::LDGSTS, 0xfae, 64),
];

/// Clears the descriptor's field in an encoding, and returns the number of its first register.
pub fn take_descriptor(target: Target, opcode: Opcode, encoding: &mut u128) -> Option<u8> {
    let &(_, _, first_bit) = FORMS
        .iter()
        .filter(|_| TARGETS.contains(&target.number))
        .find(|form| (form.0, form.1) == (opcode, *encoding & 0xfff))?;
    let number = (*encoding >> first_bit & FIELD) as u8;
    *encoding &= !(FIELD << first_bit);
    Some(number)
}
