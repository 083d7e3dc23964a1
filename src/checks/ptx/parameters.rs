//! What `ld.param` and `st.param` may do to each kind of parameter.

use super::checker::Checker;
use crate::isa::Space;
use crate::isa::ptx::Mnemonic;
use crate::model::diagnostic::{Code, Severity};
use crate::model::ptx::{Body, Instruction, Origin};

pub(super) fn check(
    checker: &mut Checker,
    body: &Body,
    instruction: &Instruction,
    mnemonic: &Mnemonic,
) {
    if mnemonic.spaces[..] != [Space::Param] {
        return;
    }
    let Some((address, spec)) =
        body.specified_operands(instruction).find(|(_, spec)| spec.access().is_some())
    else {
        return;
    };
    let Some(symbol) = body[address.parts].first().and_then(|base| body.symbol_of(base)) else {
        if mnemonic.has("param::func") {
            checker.report(
                Code::ParameterAccess,
                address.range,
                "`.param::func` needs a parameter's name".into(),
            );
        }
        return;
    };
    let is_kernel_parameter = body.is_kernel && symbol.origin == Origin::Parameter;
    let (code, problem) = match symbol.origin {
        Origin::Parameter if spec.role.writes() => {
            (Code::SpaceReadOnly, "is an input parameter, which cannot be written")
        }
        Origin::Result if spec.role.reads() => {
            (Code::ParameterAccess, "is the function's result, which cannot be read")
        }
        Origin::Body if instruction.is_guarded() => {
            (Code::ParameterAccess, "belongs to a call, so this access cannot have a guard")
        }
        _ if is_kernel_parameter && mnemonic.has("param::func") => {
            (Code::ParameterAccess, "is a kernel's parameter; use `.param::entry`")
        }
        _ if !is_kernel_parameter && mnemonic.has("param::entry") => {
            (Code::ParameterAccess, "is not a kernel's parameter; use `.param::func`")
        }
        _ => return,
    };
    checker.report(code, address.range, format!("`{}` {problem}", symbol.name)).severity =
        Severity::Error;
}
