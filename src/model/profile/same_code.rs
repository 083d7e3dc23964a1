//! Tells whether the instructions that Nsight Compute printed are a listing's.
//!
//! The profiler prints the code as it was loaded, with another version of the disassembler. So jumps
//! have addresses on the device, the loader has filled in addresses of variables, and spellings differ.

use ptxls_syntax::sass::{self, Address, Instruction, Line, Operand, OperandKind, Prefix};

use super::nsight::{Launch, Sampled};
use crate::isa::sass::{Flow, Opcode};
use crate::model::sass::{Listed, Listing};

pub(super) struct Difference {
    /// How many instructions agreed before it.
    pub agreed: usize,
    pub cause: String,
}

/// For each of the launch's instructions, its index in the listing. `text` is that of the listing's item.
pub(super) fn compare(
    launch: &Launch,
    listing: &Listing,
    text: &str,
) -> Result<Vec<usize>, Difference> {
    let is_padding = |listed: &Listed| listed.opcode == Some(Opcode::NOP);
    let rows = &launch.instructions;
    let first = listing.instructions.first().map_or(0, |listed| listed.address);
    let loaded_at = rows.first().map_or(0, |sampled| sampled.address.wrapping_sub(first));
    let mut indexes = Vec::new();
    for sampled in rows {
        let (address, agreed) = (sampled.address.wrapping_sub(loaded_at), indexes.len());
        let found = listing.index_at(address).map(|index| (index, &listing.instructions[index]));
        let own = match found {
            Some((index, _)) if is_same(sampled, listing, index, text, loaded_at) => {
                indexes.push(index);
                continue;
            }
            None if rows[agreed..].iter().all(|sampled| sampled.code == "NOP") => break,
            Some((_, listed)) => format!("`{}`", listed.syntax.code(text).trim_end_matches(';')),
            None => "nothing".to_owned(),
        };
        let cause =
            format!("at {address:#x} it has `{:.100}`, and the listing has {own}", sampled.code);
        return Err(Difference { agreed, cause });
    }
    let needed =
        listing.instructions.iter().rposition(|it| !is_padding(it)).map_or(0, |last| last + 1);
    if !launch.is_grouped && indexes.len() < needed {
        let cause =
            format!("it ends after {} of the listing's {needed} instructions", indexes.len());
        return Err(Difference { agreed: indexes.len(), cause });
    }
    Ok(indexes)
}

fn is_same(sampled: &Sampled, listing: &Listing, index: usize, text: &str, loaded_at: u64) -> bool {
    let listed = &listing.instructions[index];
    if listed.syntax.code(text).trim_end_matches(';') == sampled.code {
        return true;
    }
    let Some(measured) = parse(&sampled.code) else { return false };
    let guard = |syntax: &Instruction| syntax.guard.map(|guard| (guard.is_negated, guard.register));
    let is_same_operand = |(own, other): (&Operand, &Operand)| {
        let marks = |it: &Operand| (it.is_negated, it.is_inverted, it.is_absolute);
        marks(own) == marks(other)
            && is_same_value(listing, listed, &own.kind, &other.kind, loaded_at)
    };
    let own = &listed.syntax;
    (guard(own), &own.mnemonic.text) == (guard(&measured), &measured.mnemonic.text)
        && own.operands.len() == measured.operands.len()
        && own.operands.iter().zip(&measured.operands).all(is_same_operand)
}

fn parse(code: &str) -> Option<Instruction> {
    // A function's closing jump has both a label and an address.
    let code = match code.split_once("`(").zip(code.rsplit_once(") 0x")) {
        Some(((start, _), (_, digits))) => format!("{start}0x{digits}"),
        None => code.to_owned(),
    };
    let tree = sass::parse(&format!("/*0000*/ {} ;\n", code.trim_end_matches([';', ' '])));
    let mut lines = sass::lines(&tree);
    lines.find_map(|line| if let Line::Instruction(it) = line { Some(it) } else { None })
}

fn is_same_value(
    listing: &Listing,
    listed: &Listed,
    own: &OperandKind,
    measured: &OperandKind,
    loaded_at: u64,
) -> bool {
    let is_place =
        |own: u64, measured: i64| [own, own.wrapping_add(loaded_at)].contains(&(measured as u64));
    // cuobjdump prints zero where the loader will patch in an address.
    let may_be_patched =
        listed.flow == Flow::Call || matches!(listed.opcode, Some(Opcode::MOV | Opcode::MOV32I));
    match (own, measured) {
        (
            OperandKind::Hex(0),
            OperandKind::Hex(_) | OperandKind::Symbol(_) | OperandKind::Relocation { .. },
        ) if may_be_patched => true,
        (&OperandKind::Hex(own), &OperandKind::Hex(measured)) => is_place(own as u64, measured),
        (OperandKind::Symbol(_) | OperandKind::Word(_), &OperandKind::Hex(measured)) => {
            match listing.index_of_target(own) {
                Some(target) => is_place(listing.instructions[target].address, measured),
                None => matches!(own, OperandKind::Symbol(_)),
            }
        }
        (OperandKind::Relocation { .. }, _) | (_, OperandKind::Symbol(_)) => true,
        (OperandKind::Decimal(own), OperandKind::Decimal(measured)) => {
            own.total_cmp(measured).is_eq() || (own - measured).abs() <= own.abs() * 1e-12
        }
        // Only some versions print the descriptor of an ordinary access.
        (OperandKind::Memory { address: own, .. }, OperandKind::Memory { address, .. }) => {
            is_same_address(own, address)
        }
        (
            OperandKind::Constant { bank: own_bank, address: own },
            OperandKind::Constant { bank, address },
        ) => own_bank == bank && is_same_address(own, address),
        // nvdisasm names a constant's variable in place of its bank.
        (OperandKind::Memory { prefix: Prefix::Constant, .. }, OperandKind::Constant { .. }) => {
            true
        }
        _ => own == measured,
    }
}

fn is_same_address(own: &Address, measured: &Address) -> bool {
    let registers = |it: &Address| (it.base, it.base_form, it.uniform);
    registers(own) == registers(measured) && (own.offset == measured.offset || own.symbol.is_some())
}
