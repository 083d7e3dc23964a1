//! Reads of a register that no write reaches, on any path.

use rustc_hash::FxHashSet;

use super::checker::Checker;
use crate::ir::Function;
use crate::ir::flow::Ssa;
use crate::isa::ptx::Role;
use crate::model::diagnostic::Code;
use crate::model::ptx::{Body, Instruction, Operand, OperandKind};

pub(super) fn check(checker: &mut Checker, body: &Body, function: &Function, ssa: &Ssa) {
    let mut reported = FxHashSet::default();
    for (step, unwritten) in ssa.unwritten_reads() {
        let position = function.operations()[step].instruction as usize;
        if checker.module.is_generated && !uses_value(body, &body.instructions[position], unwritten)
        {
            continue;
        }
        let mut range = None;
        // An accumulator is read only if another operand says so, as in `wgmma`.
        body.visit_registers(&body.instructions[position], &mut |operand, register, role| {
            if register.0 == unwritten && role == Role::Read {
                range.get_or_insert((operand.range, register));
            }
        });
        if let Some((range, register)) = range.filter(|_| reported.insert(unwritten)) {
            let message = format!(
                "`{}` is read here, but nothing has written it",
                body.register_name(register)
            );
            checker.report(Code::UnwrittenRegister, range, message);
        }
    }
}

/// Compilers leave a value undefined on purpose, and then copy, pack, select or store it. They do
/// not compute with one or address through it, so that is a mistake of whoever edited their output.
fn uses_value(body: &Body, instruction: &Instruction, register: u32) -> bool {
    let is_register = |operand: &Operand| matches!(operand.kind, OperandKind::Register(own, _) if own.0 == register);
    let computes = matches!(
        instruction.opcode().split('.').next(),
        Some("add" | "sub" | "mul" | "mad" | "fma" | "div" | "cvta" | "mma")
    );
    body[instruction.operands].iter().any(|operand| match operand.kind {
        OperandKind::Address(_) => body[operand.parts].iter().any(is_register),
        OperandKind::Vector => computes && body[operand.parts].iter().any(is_register),
        _ => computes && is_register(operand),
    })
}
