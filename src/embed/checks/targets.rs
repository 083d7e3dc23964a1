//! Instructions against the targets that a statement is compiled for.

use super::report::{Read, Report};
use crate::checks::one_of;
use crate::embed::marks::Dialect;
use crate::embed::reading::Need;
use crate::embed::statement::Truth;
use crate::isa::{Target, TargetSet, TargetSuffix};
use crate::model::config::Config;
use crate::model::diagnostic::Code;

/// From this target on, nvcc keeps floats in registers of mere bits, as LLVM does for every target.
const FIRST_WITHOUT_FLOAT_REGISTERS: u16 = 100;

fn with_float_registers() -> TargetSet {
    TargetSet::matching(|target| target.number < FIRST_WITHOUT_FLOAT_REGISTERS)
}

/// Whether a file is plainly written for targets without float registers.
pub(super) fn shows_new_targets(all: &[Read]) -> bool {
    let old = with_float_registers();
    let mut needs = all.iter().flat_map(|read| &read.reading.needs);
    needs.any(|need| !need.targets.is_empty() && (need.targets & old).is_empty())
}

pub(super) fn has_float_registers(read: Read, config: &Config, is_for_new_targets: bool) -> bool {
    let likely = if is_for_new_targets { !with_float_registers() } else { TargetSet::all() };
    let built = config.targets().unwrap_or(likely) & read.statement.targets.possible;
    read.statement.dialect != Dialect::Dollar && !(built & with_float_registers()).is_empty()
}

/// A target that a statement is surely built for, if that makes an error of its narrow addresses.
pub(super) fn refusing_its_addresses(read: Read, config: &Config) -> Option<Target> {
    read.reading.diagnostics.iter().find(|it| it.code == Code::SpaceAddressWidth)?;
    let Truth { possible, certain } = read.statement.targets;
    let usable = read.reading.needs.iter().fold(possible, |usable, need| usable & need.targets);
    let built = config.targets().unwrap_or(TargetSet::NONE) & certain;
    let (newest_built, oldest_usable) = (built.iter().next_back(), usable.iter().next());
    newest_built.into_iter().chain(oldest_usable).find(|target| target.refuses_32_bit_addresses())
}

pub(super) fn check(report: &mut Report, read: Read, config: &Config) {
    let Truth { possible, certain } = read.statement.targets;
    let built = config.targets().unwrap_or(TargetSet::NONE) & certain;
    let mut reported = Vec::new();
    for need in &read.reading.needs {
        let lacking = built & !need.targets;
        let reason = match () {
            () if reported.contains(&need.targets) => continue,
            () if !lacking.is_empty() => {
                format!(
                    "`targets` in ptxls.toml has {}",
                    one_of(lacking.iter().map(|it| it.to_string())).replace(" or ", " and ")
                )
            }
            () if (possible & need.targets).is_empty() && !need.targets.is_empty() => {
                "the `#if` around it allows no such target".to_owned()
            }
            () => continue,
        };
        reported.push(need.targets);
        let (code, wants) = describe(need, if lacking.is_empty() { possible } else { lacking });
        report.add(
            code,
            read.place(need.range),
            format!("`{}` {wants}; {reason}", read.quote(need.range)),
        );
    }
}

fn describe(need: &Need, lacking: TargetSet) -> (Code, String) {
    match need.requirement.removal {
        Some((_, number)) if lacking.iter().all(|target| target.number >= number) => {
            (Code::Removed, format!("was removed for sm_{number} and later"))
        }
        _ => (Code::NeedsTarget, format!("needs {}", need.requirement.describe_targets())),
    }
}

/// A kernel is compiled for every target of a build, and plain `sm_90` is easily among them. Once is enough to say.
pub(super) fn suggest_guard(report: &mut Report, all: &[Read], config: &Config) {
    let is_unguarded =
        |read: &&Read| read.statement.site.is_kernel && read.statement.targets == Truth::always();
    let is_specific = |need: &&Need| {
        !need.targets.is_empty()
            && need.targets.iter().all(|target| target.suffix != TargetSuffix::None)
    };
    let mut unguarded = all.iter().filter(is_unguarded).filter(|_| config.targets().is_none());
    if let Some((read, need)) =
        unguarded.find_map(|read| Some((read, read.reading.needs.iter().find(is_specific)?)))
    {
        let message = format!(
            "`{}` needs {}, and no `#if` keeps it from other targets; `targets` in ptxls.toml says which you build",
            read.quote(need.range),
            need.requirement.describe_targets()
        );
        report.add(Code::AsmUnguardedTarget, read.place(need.range), message);
    }
}
