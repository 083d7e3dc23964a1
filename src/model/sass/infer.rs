//! Guesses the target of lines that were pasted without their header.

use ptxls_syntax::sass::{Instruction, Operand, OperandKind, RegisterClass};

use crate::isa::Target;

/// What an instruction is evidence of. A stronger clue beats any number of weaker ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Family,
    Chip,
    /// Every function starts by loading its stack pointer from a place that differs by target.
    Prologue,
}

const OPCODES: &[(Strength, u16, &[&str])] = &[
    (
        Strength::Chip,
        13,
        &[
            "MVC", "MVI", "GLD", "GST", "R2A", "A2R", "G2R", "R2G", "FMAD", "IADD32", "MOV32",
            "FMUL32", "FADD32",
        ],
    ),
    (Strength::Chip, 52, &["XMAD", "SYNC", "HADD2_32I"]),
    (Strength::Chip, 100, &["LDCU", "UTCHMMA", "UTCQMMA", "UTCIMMA", "UTCBAR", "LDTM", "STTM"]),
    (
        Strength::Chip,
        90,
        &["HGMMA", "QGMMA", "IGMMA", "UTMALDG", "UTMASTG", "UBLKCP", "SYNCS", "VIADD", "VIMNMX"],
    ),
    (
        Strength::Family,
        80,
        &["BSSY", "BSYNC", "PLOP3", "WARPSYNC", "ULDC", "UMOV", "S2UR", "LDGSTS", "CALL"],
    ),
    (
        Strength::Family,
        52,
        &[
            "SSY", "PBK", "BRK", "CAL", "ISCADD", "MOV32I", "IADD32I", "LOP32I", "LOP", "SHL",
            "SHR", "BFE", "RRO",
        ],
    ),
];

pub(super) fn infer_target<'a>(instructions: impl Iterator<Item = &'a Instruction<'a>>) -> Target {
    let clues = instructions.flat_map(|instruction| {
        let row = OPCODES.iter().find(|(_, _, opcodes)| opcodes.contains(&instruction.opcode()));
        let operands = instruction.operands.iter().filter_map(clue_in_operand);
        operands
            .chain(row.map(|&(strength, number, _)| (strength, number)))
            .chain(clue_in_shape(instruction))
    });
    // Most listings that people paste are from Ampere or later.
    Target::sm(clues.max().map_or(80, |(_, number)| number))
}

fn clue_in_shape(instruction: &Instruction) -> Option<(Strength, u16)> {
    if instruction.condition.is_some() {
        return Some((Strength::Chip, 13));
    }
    let [first, .., last] = &instruction.operands[..] else { return None };
    let OperandKind::Constant { bank, address } = &last.kind else { return None };
    first
        .register()
        .filter(|register| register.class == RegisterClass::General && register.index == Some(1))?;
    let number = match (instruction.opcode(), bank, address.offset) {
        ("MOV", 1, 0x100) => 20,
        ("MOV", 0, 0x44) => 35,
        ("MOV", 0, 0x20) => 52,
        ("LDC", 0, 0x28) => 90,
        ("LDC", 0, 0x37c) => 120,
        _ => return None,
    };
    Some((Strength::Prologue, number))
}

fn clue_in_operand(operand: &Operand) -> Option<(Strength, u16)> {
    let is_tesla_register = operand.register().is_some_and(|register| {
        matches!(register.class, RegisterClass::Address | RegisterClass::Flags)
    });
    match operand.kind {
        _ if is_tesla_register || operand.has_suffix("L") || operand.has_suffix("H") => {
            Some((Strength::Chip, 13))
        }
        _ if operand.has_suffix("CC") => Some((Strength::Family, 52)),
        OperandKind::Memory { space: "g" | "o" | "local" | "global14", .. } => {
            Some((Strength::Chip, 13))
        }
        OperandKind::Memory { space: "desc", .. } => Some((Strength::Family, 90)),
        _ => None,
    }
}
