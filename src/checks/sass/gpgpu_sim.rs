//! The Tesla instructions whose translation GPGPU-Sim cannot parse or cannot run.

use super::checker::Checker;
use crate::ir::{Condition, Operation, Operator, Spelled};
use crate::isa::ptx::gpgpu_sim::{self, List};
use crate::model::config::Config;
use crate::model::diagnostic::Code;

pub(super) fn check(checker: &mut Checker, config: &Config) {
    if !config.gpgpu_sim || !checker.layout.is_tesla() {
        return;
    }
    for operation in checker.function.operations() {
        if let Some(message) = refusal(operation) {
            let listed = &checker.listing.instructions[operation.instruction as usize];
            checker.report(Code::GpgpuSim, listed.syntax.mnemonic.range(), message);
        }
    }
    checker.diagnostics.dedup();
}

fn refusal(operation: &Operation) -> Option<String> {
    if let Some(Condition::Passes(test)) = operation.guard.map(|guard| guard.condition)
        && !List::Conditions.has(test.word())
    {
        return Some(format!(
            "GPGPU-Sim cannot parse this instruction's guard, `.{}`",
            test.word()
        ));
    }
    let words: Vec<&str> = match operation.operator {
        Operator::Compute(computation, mode) => (computation.word().split('.'))
            .chain(mode.rounding.map(Spelled::word))
            .chain([mode.ty.name()])
            .collect(),
        Operator::Trap => vec!["trap"],
        _ => return None,
    };
    let form = gpgpu_sim::aborting_form(words[0], &words[1..])?;
    Some(format!("this becomes `{form}`, and GPGPU-Sim aborts when a thread runs that"))
}
