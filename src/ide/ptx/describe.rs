//! The words for declarations and instructions that hover, completion and signature help share.

use crate::ide::markdown::prose;
use crate::isa::Version;
use crate::isa::ptx::{OperandSpec, Requirement, Role, Shape};
use crate::model::ptx::{Function, Linkage, SymbolKind, Variable};

/// As it would be written.
pub(super) fn declaration(name: &str, kind: &SymbolKind) -> String {
    match kind {
        SymbolKind::Variable(variable) => {
            format!("{}{}", linkage(variable.linkage), self::variable(name, variable))
        }
        SymbolKind::Function(function) => {
            let keyword = if function.is_kernel { ".entry" } else { ".func" };
            format!("{}{keyword} {}", linkage(function.linkage), signature(name, function))
        }
        SymbolKind::Prototype(function) => {
            format!("{name}: .callprototype {}", signature("_", function))
        }
        SymbolKind::Label(_) => format!("{name}:"),
        SymbolKind::BranchTargets(_) => format!("{name}: .branchtargets"),
        SymbolKind::CallTargets(_) => format!("{name}: .calltargets"),
        SymbolKind::ConstantPointer { bank, offset } => {
            format!(".constptr {name}, {bank}, {offset}")
        }
    }
}

fn variable(name: &str, variable: &Variable) -> String {
    let described = variable.describe();
    let (qualifiers, sizes) = described.split_at(described.find('[').unwrap_or(described.len()));
    format!("{qualifiers} {name}{sizes}").trim_start().to_owned()
}

fn signature(name: &str, function: &Function) -> String {
    let list = |variables: &[Variable]| {
        variables.iter().map(Variable::describe).collect::<Vec<_>>().join(", ")
    };
    let results = if function.results.is_empty() {
        String::new()
    } else {
        format!("({}) ", list(&function.results))
    };
    format!("{results}{name}({})", list(&function.parameters))
}

fn linkage(linkage: Linkage) -> &'static str {
    match linkage {
        Linkage::Private => "",
        Linkage::Extern => ".extern ",
        Linkage::Visible => ".visible ",
        Linkage::Weak => ".weak ",
        Linkage::Common => ".common ",
    }
}

/// Markdown, such as "written; a 32-bit integer register".
pub(super) fn operand(spec: &OperandSpec) -> String {
    prose(&clauses(spec).join("; "))
}

/// Like [`operand`], without a register's type, which is free in PTXPlus.
pub(super) fn untyped_operand(spec: &OperandSpec) -> String {
    prose(&clauses(spec)[0])
}

fn clauses(spec: &OperandSpec) -> Vec<String> {
    let role = match spec.role {
        Role::Read => "read",
        Role::Write => "written",
        Role::ReadWrite => "read and written",
        Role::Mention => "not accessed",
    };
    let values = spec.values.map(|values| format!(", {values}")).unwrap_or_default();
    let expectation = || format!("{}{values}", spec.expectation());
    match &spec.shape {
        Shape::Address(access) => {
            vec![format!("a {} address, whose memory is {role}", access.space.name())]
        }
        Shape::Constant | Shape::Label | Shape::Sink => vec![expectation()],
        Shape::Any => vec![role.to_owned()],
        _ => vec![role.to_owned(), expectation()],
    }
}

/// A sentence of Markdown.
pub(super) fn requirement(requirement: &Requirement) -> String {
    if requirement.is_ptxplus {
        return "Only in PTXPlus.".to_owned();
    }
    if requirement.version <= Version(1, 0)
        && requirement.targets.is_empty()
        && requirement.removal.is_none()
    {
        return "In every version of PTX, on any target.".to_owned();
    }
    let version = requirement.version.max(Version(1, 0));
    let release =
        version.cuda_release().map(|release| format!(" (CUDA {release})")).unwrap_or_default();
    let targets = if requirement.targets.is_empty() {
        "any target".to_owned()
    } else {
        requirement.describe_targets()
    };
    let removal = match requirement.removal {
        None => String::new(),
        Some((version, 0)) => format!(" Removed in PTX {version}."),
        Some((version, number)) => format!(" Removed in PTX {version} for sm_{number} and later."),
    };
    format!("Needs PTX {version}{release}, on {targets}.{removal}")
}

pub(super) fn manual(link: Option<String>) -> String {
    link.map(|link| format!(" [Manual]({link})")).unwrap_or_default()
}
