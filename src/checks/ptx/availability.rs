//! Features that the module's `.version` or `.target` does not have.

use ptxls_syntax::TextRange;

use super::checker::Checker;
use crate::isa::ptx::{Platform, Requirement, known_targets, lowest_version_for};
use crate::isa::{Target, Version};
use crate::model::diagnostic::{Code, Edit, Fix};

/// Reports an unmet requirement, once in an item: one change to the header mends every use.
/// Returns whether it is met, or its report is turned off.
pub(super) fn require(
    checker: &mut Checker,
    requirement: &Requirement,
    range: TextRange,
    subject: impl FnOnce() -> String,
) -> bool {
    let platform = checker.module.platform;
    if checker.module.is_ptxplus || (requirement.is_met(platform) && !requirement.is_ptxplus) {
        return true;
    }
    if requirement.is_ptxplus {
        checker.report_ptxplus(range, &subject());
        return !checker.shows_last();
    }
    if let Some((_, earlier)) = checker.unmet.iter().find(|(other, _)| other == requirement) {
        return checker.config.is_off(checker.diagnostics[*earlier].code);
    }
    let subject = subject();
    let written = checker.module.platform.version.unwrap_or_default();
    let version = format!("`.version {}`", requirement.version);
    let is_only_version_wanted =
        checker.config.is_off(Code::NeedsTarget) && !requirement.allows_version(platform);
    let (code, message) = match (platform.target, requirement.removal) {
        (_, Some((since, 0))) if requirement.is_removed(platform) => {
            (Code::Removed, format!("{subject} was removed in PTX {since}"))
        }
        (_, Some((since, number))) if requirement.is_removed(platform) => (
            Code::Removed,
            format!("{subject} was removed in PTX {since} for sm_{number} and later"),
        ),
        (Some(target), _) if !requirement.allows_target(platform) && !is_only_version_wanted => {
            let also = if requirement.allows_version(platform) {
                String::new()
            } else {
                format!(", and {version}")
            };
            let needed = requirement.describe_targets();
            (Code::NeedsTarget, format!("{subject} needs {needed}{also}; the target is {target}"))
        }
        _ => (Code::NeedsVersion, format!("{subject} needs {version}; this module has {written}")),
    };
    checker.unmet.push((requirement.clone(), checker.diagnostics.len()));
    checker.report(code, range, message);
    !checker.shows_last()
}

/// Offers the lowest header that meets all of the item's requirements, or else just the one.
pub(super) fn add_fixes(checker: &mut Checker) {
    let unmet = std::mem::take(&mut checker.unmet);
    let mendable: Vec<_> =
        unmet.iter().filter(|(_, at)| checker.diagnostics[*at].code != Code::Removed).collect();
    let all: Vec<_> = mendable.iter().map(|(requirement, _)| requirement).collect();
    let written = checker.module.platform;
    for (requirement, position) in mendable {
        let fix = header_fix(written, &all).or_else(|| header_fix(written, &[requirement]));
        checker.diagnostics[*position].fixes.extend(fix);
    }
    keep_first_symptom(checker, &unmet);
}

/// A version that is too low for the target has an error of its own. Of the features that raising
/// it would mend too, one in an item says enough.
fn keep_first_symptom(checker: &mut Checker, unmet: &[(Requirement, usize)]) {
    let platform = checker.module.platform;
    let raised = Platform {
        version: platform.target.and_then(lowest_version_for).max(platform.version),
        ..platform
    };
    let mut symptoms: Vec<usize> = unmet
        .iter()
        .filter(|(requirement, _)| requirement.is_met(raised))
        .map(|(_, at)| *at)
        .collect();
    let first = symptoms.iter().copied().min_by_key(|at| checker.diagnostics[*at].range.start());
    symptoms.retain(|at| Some(*at) != first);
    symptoms.iter().rev().for_each(|at| _ = checker.diagnostics.remove(*at));
}

pub(super) fn header_fix(current: Platform, requirements: &[&Requirement]) -> Option<Fix> {
    let allows = |target: &Target| {
        requirements
            .iter()
            .all(|own| own.allows_target(Platform { target: Some(*target), ..current }))
    };
    // Two numbers that ptxas takes belong to no chip of today.
    let candidates = || known_targets().filter(|target| !matches!(target.number, 82 | 101));
    let target = match current.target {
        Some(own) if !allows(&own) => {
            Some(candidates().filter(|target| *target > own).chain(candidates()).find(allows)?)
        }
        own => own,
    };
    let released =
        |lowest| Version::all().find(|own| *own >= lowest && own.cuda_release().is_some());
    let versions =
        requirements.iter().map(|own| own.version).chain(target.and_then(lowest_version_for));
    let version: Option<Version> = versions
        .max()
        .and_then(released)
        .filter(|needed| current.version.is_some_and(|own| own < *needed));
    let changes = [
        version.map(|version| (".version", version.to_string())),
        target.filter(|_| target != current.target).map(|target| (".target", target.to_string())),
    ];
    let changes = || changes.iter().flatten();
    let titles: Vec<_> =
        changes().map(|(directive, value)| format!("`{directive} {value}`")).collect();
    let edits: Vec<_> = changes()
        .map(|(directive, value)| Edit::Header { directive, value: value.clone() })
        .collect();
    (!edits.is_empty()).then(|| Fix { title: format!("Set {}", titles.join(" and ")), edits })
}
