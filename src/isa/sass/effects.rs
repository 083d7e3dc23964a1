//! What an instruction does besides computing registers: where it goes next, and which memory it touches.

use ptxls_syntax::sass::{Instruction, OperandKind, RegisterClass};

use super::opcode::Widths;
use super::{Direction, Flow, Space, opcode};

/// Where execution goes when the instruction takes effect. An unknown opcode goes on to the next.
pub fn flow(instruction: &Instruction) -> Flow {
    if rejoins_after(instruction) {
        return Flow::Pop("SSY");
    }
    opcode(instruction.opcode()).map_or(Flow::Next, |row| row.flow)
}

/// Whether it carries the `.S` of Fermi and Kepler, which adds a `SYNC` to any instruction.
pub fn rejoins_after(instruction: &Instruction) -> bool {
    let name = instruction.mnemonic.text;
    let has_space_modifier =
        ["QSPC", "UBLK", "FENCE", "UTC"].iter().any(|prefix| name.starts_with(prefix));
    name.ends_with(".S") && !has_space_modifier
}

/// Whether a guard, or a jump's own condition, can keep the instruction from taking effect.
pub fn is_conditional(instruction: &Instruction) -> bool {
    let is_guarded = instruction.guard.is_some_and(|guard| {
        guard.is_negated || guard.register.is_none_or(|register| register.index.is_some())
    });
    if is_guarded || flow(instruction) == Flow::Next || rejoins_after(instruction) {
        return is_guarded;
    }
    instruction.modifiers().any(|modifier| matches!(modifier, "DIV" | "CONV"))
        || instruction.operands.iter().any(|operand| match operand.kind {
            OperandKind::Register(register) => {
                matches!(register.class, RegisterClass::Predicate | RegisterClass::UniformPredicate)
                    && (register.index.is_some() || operand.is_inverted)
            }
            OperandKind::Word(word) => word.starts_with("CC.") && word != "CC.T",
            _ => false,
        })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryAccess {
    pub space: Space,
    pub direction: Direction,
    /// Bytes that one thread's address covers.
    pub size: u32,
    /// The index of the operand that holds the address.
    pub operand: usize,
}

/// The access of a load, store or atomic. For `LDGSTS` it is the store to shared memory.
pub fn memory_access(instruction: &Instruction) -> Option<MemoryAccess> {
    let row = opcode(instruction.opcode())?;
    let (space, direction) = row.memory?;
    let operand = instruction.operands.iter().position(|operand| operand.address().is_some())?;
    let size = if row.widths == Widths::MatrixCount { 16 } else { data_size(instruction) };
    Some(MemoryAccess { space, direction, size, operand })
}

/// The bytes of data that a memory instruction's modifiers ask for.
pub(super) fn data_size(instruction: &Instruction) -> u32 {
    let size = instruction.modifiers().find_map(|modifier| match modifier {
        "U8" | "S8" => Some(1),
        "U16" | "S16" => Some(2),
        "E4M3x8" | "E5M2x8" | "64" | "U64" | "S64" | "SD64" | "F64" | "F32x2" | "F16x4"
        | "BF16x4" => Some(8),
        "E4M3x16" | "E5M2x16" | "128" | "F32x4" | "F16x8" | "BF16x8" => Some(16),
        "256" => Some(32),
        _ => None,
    });
    size.unwrap_or(4)
}
