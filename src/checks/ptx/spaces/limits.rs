//! More static memory than the target has.

use ptxls_syntax::ptx::{Declaration, Function};
use smol_str::SmolStr;

use crate::checks::ptx::checker::Checker;
use crate::isa::{CONSTANT_BYTES, Generation, Space};
use crate::model::diagnostic::{Code, Severity};
use crate::model::ptx::{Body, Linkage, Meaning, ModuleScope, Origin, Variable};

fn end_after(end: u64, variable: &Variable) -> u64 {
    let start = end.checked_next_multiple_of(variable.alignment()).unwrap_or(u64::MAX);
    start.saturating_add(variable.bytes().unwrap_or(0).saturating_mul(variable.count.unwrap_or(1)))
}

fn is_allocated_in(variable: &Variable, space: Space) -> bool {
    variable.space == Some(space) && variable.linkage != Linkage::Extern
}

/// What its callees declare is not counted, so this can miss a kernel that is over the limit.
pub fn check_kernel(checker: &mut Checker, function: &Function, body: &Body) {
    let (Some(target), Some(name)) = (checker.module.platform.target, function.name) else {
        return;
    };
    if !body.is_kernel || function.body.is_none() || checker.module.is_ptxplus {
        return;
    }
    let (Some(limits), Some(static_shared)) = (target.limits(), target.static_shared_bytes())
    else {
        return;
    };
    let variables =
        || body.symbols.iter().filter_map(|symbol| Some((symbol.origin, symbol.variable()?)));
    // ptxas may order shared variables so that none needs padding.
    let shared = variables()
        .filter(|(_, variable)| is_allocated_in(variable, Space::Shared))
        .map(|(_, variable)| end_after(0, variable))
        .fold(0, u64::saturating_add);
    let parameters = variables()
        .filter(|(origin, _)| *origin == Origin::Parameter)
        .fold(0, |end, (_, variable)| end_after(end, variable));
    let constants = variables()
        .filter(|(origin, variable)| {
            *origin == Origin::Body && is_allocated_in(variable, Space::Const)
        })
        .fold(0, |end, (_, variable)| end_after(end, variable));
    let uses = [
        (
            shared,
            static_shared,
            "static shared memory",
            "; more must be `.extern` and sized at launch",
        ),
        (
            parameters,
            if checker.module.is_below(8, 1) { limits.parameters } else { limits.large_parameters },
            "parameters",
            "",
        ),
        (constants, CONSTANT_BYTES, "constant memory", ""),
    ];
    for (used, limit, what, advice) in uses.into_iter().filter(|(used, limit, ..)| used > limit) {
        let message = format!(
            "this kernel has {used} bytes of {what}, and the limit on {target} is {limit}{advice}"
        );
        // Only old assemblers take these targets, and their limits could not be confirmed.
        let severity = if target.generation() >= Some(Generation::Maxwell) {
            Severity::Error
        } else {
            Severity::Warning
        };
        checker.report(Code::SpaceLimit, name.range(), message).severity = severity;
    }
}

/// The variable that takes a module's constant memory over the limit, and the size of it all.
pub fn constant_overflow(module: &ModuleScope) -> Option<(SmolStr, u64)> {
    let constants = module.symbols().filter_map(|(name, symbol)| match &symbol.meaning {
        Meaning::Variable(variable) if is_allocated_in(variable, Space::Const) => {
            Some((symbol.declaration, name, end_after(0, variable)))
        }
        _ => None,
    });
    let mut constants: Vec<_> = constants.collect();
    constants.sort_unstable();
    let (mut total, mut first) = (0u64, None);
    for (_, name, size) in constants {
        total = total.saturating_add(size);
        first = first.or((total > CONSTANT_BYTES).then_some(name));
    }
    // PTXPlus declares each bank, and PTX before 2.2 had eleven.
    Some((first.filter(|_| !module.is_ptxplus && !module.is_below(2, 2))?.into(), total))
}

pub fn check_module(checker: &mut Checker, declaration: &Declaration) {
    let Some((culprit, total)) = checker.constant_overflow else { return };
    for variable in declaration.variables.iter().filter(|variable| variable.name.text == culprit) {
        let message = format!(
            "this module has {total} bytes of constant memory, and the limit is {}",
            CONSTANT_BYTES
        );
        checker.report(Code::SpaceLimit, variable.name.range(), message).severity = Severity::Error;
    }
}
