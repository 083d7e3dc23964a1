//! Tells cheaply that a function has no synchronisation to get wrong.

use crate::analysis::sync::{Setting, duty_of};
use crate::ir::Operator;
use crate::isa::Space;
use crate::isa::ptx::{Company, Duty};
use crate::model::Instructions;
use crate::model::launch::Block;
use crate::model::ptx::{Body, OperandKind};

/// This needs no IR.
pub fn may_have_faults(body: &Body, block: Block) -> bool {
    let (mut has_company, mut has_carry) = (false, false);
    for instruction in &body.instructions {
        let Some(mnemonic) = &instruction.mnemonic else { continue };
        let is_enough = match mnemonic.traits.duty {
            Some(Duty::Barrier { waits: true }) => body[instruction.operands].len() > 1,
            Some(_) => true,
            None if mnemonic.traits.reads_carry => !has_carry,
            None if block != Block::Unknown
                && matches!(mnemonic.opcode.name, "st" | "stmatrix") =>
            {
                mnemonic.spaces.iter().all(|&space| space == Space::Shared)
            }
            None => mnemonic.traits.company == Some(Company::Mask),
        };
        if is_enough {
            return true;
        }
        has_carry = mnemonic.traits.sets_carry || (has_carry && mnemonic.opcode.name != "bra");
        has_company |= mnemonic.traits.company.is_some();
    }
    // Threads part ways only by their indexes.
    let is_index = |name: &str| name == "%tid" || name.starts_with("%lane");
    has_company
        && body.all_operands().iter().any(
            |it| matches!(it.kind, OperandKind::Special(register, _) if is_index(&register.name)),
        )
}

/// The same question for machine code, whose scoreboards are checked in any case.
pub fn needs_rehearsal(Setting { function, instructions, block, .. }: Setting) -> bool {
    matches!(instructions, Instructions::Ptx(_))
        || function.operations().iter().any(|operation| match operation.operator {
            Operator::Store(access) => access.space() == Space::Shared && block != Block::Unknown,
            Operator::Shuffle(..) => true,
            ref operator => duty_of(operator).is_some(),
        })
}
