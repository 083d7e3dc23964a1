//! Addresses in shared memory that are right in some threads and wrong in others.

use rustc_hash::FxHashSet;

use crate::checks::ptx::checker::Checker;
use crate::checks::strays;
use crate::ir::flow::Ssa;
use crate::ir::{self, Function};
use crate::isa::Space;
use crate::model::diagnostic::Code;
use crate::model::launch_settings::Shape;
use crate::model::ptx::{Body, SymbolId};

/// `block` is the one that the kernel requires.
pub fn check(checker: &mut Checker, body: &Body, function: &Function, ssa: &Ssa, block: Shape) {
    let length_of = |symbol: ir::SymbolId| body[SymbolId(symbol.0)].variable()?.certain_bytes();
    let is_about_memory =
        |code| matches!(code, Code::SpaceMismatch | Code::SpaceMisaligned | Code::SpaceOutOfBounds);
    let reported: FxHashSet<_> = checker
        .diagnostics
        .iter()
        .filter(|it| is_about_memory(it.code))
        .map(|it| it.range)
        .collect();
    for (position, code, message) in strays::find(function, ssa, block, length_of) {
        let address = body.specified_operands(&body.instructions[position]).find(|(_, spec)| {
            spec.access()
                .is_some_and(|access| matches!(access.space, Space::Shared | Space::Generic))
        });
        if let Some((operand, _)) =
            address.filter(|(operand, _)| !reported.contains(&operand.range))
        {
            checker.report(code, operand.range, message);
        }
    }
}
