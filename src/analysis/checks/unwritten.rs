//! Reads of a register that no write reaches, on any path.

use rustc_hash::FxHashSet;

use super::Checker;
use crate::analysis::diagnostic::Code;
use crate::analysis::flow::Values;
use crate::analysis::ptx::Body;
use crate::isa::ptx::Role;

pub(super) fn check(checker: &mut Checker, body: &Body, values: &Values) {
    let mut reported = FxHashSet::default();
    for (position, unwritten) in values.unwritten_reads() {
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
