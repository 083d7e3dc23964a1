//! Operators that only name their PTX form.

use crate::ir::function::Roles;
use crate::ir::operator::Operator;
use crate::ir::words::Spelled;
use crate::isa::Space;
use crate::isa::ptx::Mnemonic;

/// The operator for a mnemonic of the PTX tables, such as `fence.proxy.async`.
pub(super) fn generic(mnemonic: &str) -> Operator {
    Operator::Generic(
        Mnemonic::get(mnemonic, true).expect("rules name only opcodes that the tables have"),
    )
}

/// A modifier with its dot, or else nothing.
pub(super) fn dotted(modifier: Option<impl Spelled>) -> String {
    modifier.map(|modifier| format!(".{}", modifier.word())).unwrap_or_default()
}

pub(super) fn space_modifier(space: Space) -> String {
    if space == Space::Generic { String::new() } else { format!(".{}", space.name()) }
}

/// Which of its `count` operands an operator writes.
pub(super) fn roles(operator: &Operator, count: usize) -> Roles {
    let Operator::Generic(mnemonic) = operator else { return Roles::of(operator) };
    let signature = mnemonic.signatures.iter().find(|signature| signature.operands.len() == count);
    let specs = signature
        .or(mnemonic.signatures.first())
        .into_iter()
        .flat_map(|signature| &signature.operands);
    Roles::new(specs.map(|spec| spec.role))
}
