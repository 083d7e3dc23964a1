//! Takes each instruction through its checks, and stops at its first fault.

use super::checker::Checker;
use super::modifiers::Reports;
use super::{availability, calls, operands, parameters, ptxplus};
use crate::isa::ptx::{Mnemonic, Need, Signature};
use crate::model::ptx::{Body, Instruction, OperandKind};

pub(super) fn check(checker: &mut Checker, body: &Body) {
    let mut reports = Reports::default();
    for instruction in body.instructions.iter().filter(|instruction| !instruction.is_broken) {
        if checker.config.is_extra_opcode(instruction.text()) {
            continue;
        }
        let Some(mnemonic) = &instruction.mnemonic else {
            reports.unknown_opcode(checker, instruction);
            continue;
        };
        if checker.module.is_ptxplus {
            ptxplus::check(checker, body, instruction, mnemonic);
            continue;
        }
        let platform = checker.module.platform;
        let is_removed = |signature: &Signature| signature.form.requirement.is_removed(platform);
        let is_gone = !instruction.is_available && mnemonic.signatures.iter().all(is_removed);
        if is_gone && reports.mismatch(checker, instruction, mnemonic) {
            continue;
        }
        if let Some(signature) = operands::check(checker, body, instruction, mnemonic) {
            if !instruction.is_available {
                check_needs(checker, instruction, mnemonic, signature);
            }
            calls::check(checker, body, instruction);
            parameters::check(checker, body, instruction, mnemonic);
        }
    }
    for operand in body.all_operands() {
        if let OperandKind::Special(register, _) = operand.kind {
            availability::require(checker, &register.requirement, operand.range, || {
                format!("`{}`", register.name)
            });
        }
    }
}

/// Reports the need that is furthest from being met; the others only shape its fix.
fn check_needs(
    checker: &mut Checker,
    instruction: &Instruction,
    mnemonic: &Mnemonic,
    signature: &Signature,
) {
    let platform = checker.module.platform;
    let unmet = || signature.needs.iter().filter(|need| !need.requirement().is_met(platform));
    let distance = |need: &&Need| {
        let requirement = need.requirement();
        (
            !requirement.allows_target(platform),
            requirement.targets.first().copied(),
            requirement.version,
        )
    };
    let Some(need) = unmet().rev().max_by_key(distance) else { return };
    let mut requirement = need.requirement().clone();
    requirement.version = unmet().map(|need| need.requirement().version).max().unwrap_or_default();
    let opcode = mnemonic.opcode;
    let (range, subject) = match need {
        Need::Modifier(word, _) => {
            let position = instruction.modifier_ranges().find(|(own, _)| own == word);
            (
                position.map_or(instruction.mnemonic_range, |(_, range)| range),
                format!("`.{word}` on `{}`", opcode.name),
            )
        }
        Need::Form(_) if opcode.forms().len() == 1 => {
            (instruction.mnemonic_range, format!("`{}`", opcode.name))
        }
        Need::Form(_) => (instruction.mnemonic_range, format!("`{}`", mnemonic.text)),
        Need::Operand(name, _) => {
            (instruction.mnemonic_range, format!("the operand `{name}` of `{}`", opcode.name))
        }
        Need::GenericAddress => {
            (instruction.mnemonic_range, "an address without a state space".into())
        }
    };
    availability::require(checker, &requirement, range, || subject);
}
