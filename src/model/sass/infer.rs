//! Guesses the target of lines that were pasted without their header.

use ptxls_syntax::sass::{Instruction, Operand, OperandKind, Prefix, RegisterClass};

use crate::isa::sass::{Clue, Opcode, tesla};
use crate::isa::{Architecture, Target};

/// Most listings that people paste are from Ampere or later.
const LIKELIEST: u16 = 80;
const TESLA: Clue = Clue::Chip(13);

/// `neighbour` is the target that another function of the same listing shows.
pub(super) fn infer_target<'a>(
    instructions: impl Iterator<Item = &'a Instruction>,
    neighbour: Option<Target>,
) -> &'static Architecture {
    let clues = instructions.flat_map(|instruction| {
        let operands = instruction.operands.iter().filter_map(clue_in_operand);
        operands.chain(clue_in_opcode(instruction.opcode())).chain(clue_in_shape(instruction))
    });
    let row = |number| {
        Target::sm(number).architecture().expect("clues name only architectures that have a row")
    };
    match (clues.max(), neighbour.and_then(Target::architecture)) {
        (None, neighbour) => neighbour.unwrap_or(row(LIKELIEST)),
        (Some(Clue::Era(era)), Some(other))
            if other.generation == row(era).generation && other.number >= era =>
        {
            other
        }
        (Some(Clue::Era(number) | Clue::Chip(number) | Clue::Prologue(number)), _) => row(number),
    }
}

/// The constant that a kernel's first instruction loads into the stack pointer, `R1`.
fn stack_top(instruction: &Instruction) -> Option<(u8, u32)> {
    let [first, .., last] = &instruction.operands[..] else { return None };
    let OperandKind::Constant { bank, address } = &last.kind else { return None };
    first
        .register()
        .filter(|register| register.class == RegisterClass::General && register.index == Some(1))?;
    Some((*bank, u32::try_from(address.offset).ok()?))
}

pub(super) fn is_prologue(instruction: &Instruction) -> bool {
    stack_top(instruction).is_some()
}

pub fn target_of_prologue(instruction: &Instruction) -> Option<Target> {
    match clue_in_shape(instruction)? {
        Clue::Prologue(number) => Some(Target::sm(number)),
        _ => None,
    }
}

fn clue_in_opcode(name: &str) -> Option<Clue> {
    match Opcode::named(name).map(Opcode::row) {
        Some(row) if row.name != name => Some(Clue::Era(LIKELIEST)),
        Some(row) => row.clue,
        None => tesla::opcode(name).filter(|_| !name.is_empty()).map(|_| TESLA),
    }
}

fn clue_in_shape(instruction: &Instruction) -> Option<Clue> {
    if instruction.condition.is_some() {
        return Some(TESLA);
    }
    let place = stack_top(instruction)?;
    // Each of these architectures stands for all that share its bank 0 and its way of reading it.
    let candidates: &[u16] = match Opcode::named(instruction.opcode())? {
        Opcode::MOV => &[20, 35, 52],
        Opcode::LDC => &[90, 120],
        _ => return None,
    };
    let fits = |&number: &u16| Target::sm(number).bank0().is_some_and(|it| it.stack_top == place);
    candidates.iter().copied().find(fits).map(Clue::Prologue)
}

fn clue_in_operand(operand: &Operand) -> Option<Clue> {
    let is_tesla_register = operand.register().is_some_and(|register| {
        matches!(register.class, RegisterClass::Address | RegisterClass::Flags)
    });
    match operand.kind {
        _ if is_tesla_register || matches!(operand.suffix(), "L" | "H") => Some(TESLA),
        _ if operand.has_suffix("CC") => Some(Clue::Era(52)),
        OperandKind::Memory {
            prefix: Prefix::Shared | Prefix::Output | Prefix::Local | Prefix::Global,
            ..
        } => Some(TESLA),
        OperandKind::Memory { prefix: Prefix::Descriptor, .. } => Some(Clue::Era(90)),
        _ => None,
    }
}
