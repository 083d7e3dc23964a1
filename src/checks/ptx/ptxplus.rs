//! PTXPlus's looser rules. Types, versions and combinations of modifiers are free; what remains is
//! that every word means something, and that the operands are as many as some form has.

use super::checker::Checker;
use super::modifiers::unknown_modifier;
use super::operands;
use crate::isa::ptx::{Mnemonic, is_modifier};
use crate::model::diagnostic::Code;
use crate::model::ptx::{Body, Instruction, Operand, OperandKind as Kind, Suffix, SymbolKind};

pub(super) fn check(
    checker: &mut Checker,
    body: &Body,
    instruction: &Instruction,
    mnemonic: &Mnemonic,
) {
    if mnemonic.has_unknown_modifier {
        let mut modifiers =
            instruction.modifier_ranges().skip(mnemonic.opcode.name.matches('.').count());
        if let Some((word, range)) = modifiers.find(|(word, _)| !is_modifier(word)) {
            let words = mnemonic
                .opcode
                .forms()
                .iter()
                .flat_map(|form| &form.slots)
                .flat_map(|slot| slot.words());
            checker.diagnostics.push(unknown_modifier(word, range, words));
            return;
        }
    }
    if instruction.signature().is_none() {
        return operands::report_count(checker, body, instruction, mnemonic);
    }
    for operand in body[instruction.guard].iter().chain(&body[instruction.operands]) {
        check_operand(checker, body, operand);
    }
    for (operand, spec) in body.specified_operands(instruction) {
        let is_label = body
            .symbol_of(operand)
            .is_some_and(|symbol| matches!(symbol.kind, SymbolKind::Label(_)));
        let problem = match operand.kind {
            Kind::Constant(_) if spec.role.writes() && spec.access().is_none() => {
                "a result cannot go to a constant"
            }
            kind if mnemonic.opcode.name == "bra" && !is_label && kind != Kind::Unresolved => {
                "`bra` needs a label"
            }
            _ => continue,
        };
        checker.report(Code::OperandKind, operand.range, problem.into());
    }
}

fn check_operand(checker: &mut Checker, body: &Body, operand: &Operand) {
    match operand.kind {
        Kind::Malformed(reason) => operands::report_malformed(checker, operand.range, reason),
        Kind::Register(_, Suffix::Unknown) | Kind::Special(_, Suffix::Unknown) => {
            checker.report(
                Code::OperandKind,
                operand.range,
                "this register has an unknown suffix".into(),
            );
        }
        _ => body[operand.parts].iter().for_each(|part| check_operand(checker, body, part)),
    }
}
