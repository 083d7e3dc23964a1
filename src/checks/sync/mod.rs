//! The `sync-…` warnings, which are worded once for PTX and for SASS.

mod fixes;
mod messages;
mod scoreboard;
mod subject;
#[cfg(test)]
mod tests;
mod triage;

pub(super) use self::triage::may_have_faults;

use self::subject::Subject;
use crate::analysis::sync::{self, Setting};
use crate::ir::Structure;
use crate::model::Instructions;
use crate::model::config::Config;
use crate::model::diagnostic::{Code, Diagnostic};

/// `text` is that of the function's item.
pub(super) fn check(setting: Setting, text: &str, config: &Config) -> Vec<Diagnostic> {
    if Code::all().filter(|code| code.is_for_sync()).all(|code| config.is_off(code)) {
        return Vec::new();
    }
    let (subject, function) = (Subject { setting, text }, setting.function);
    let structure = triage::needs_rehearsal(setting).then(|| Structure::new(function));
    let findings = structure.iter().flat_map(|structure| sync::rehearse(setting, structure));
    let mut diagnostics: Vec<_> = findings.map(|it| messages::describe(subject, &it)).collect();
    let graph = || structure.map_or_else(|| function.graph(), |structure| structure.graph);
    match setting.instructions {
        Instructions::Ptx(_) => {
            diagnostics.extend(sync::unset_carries(function, &graph()).into_iter().map(|at| {
                let message = format!(
                    "{} reads the carry, but no instruction with `.cc` comes before it",
                    subject.name(at)
                );
                subject.diagnostic(Code::SyncCarry, at, &message)
            }))
        }
        Instructions::Sass(it) if it.instructions.iter().all(|it| it.scheduling.is_none()) => {}
        Instructions::Sass(listing) => {
            let hazards = sync::hazards(listing, function, &graph());
            diagnostics.extend(hazards.iter().map(|it| scoreboard::describe(subject, listing, it)));
        }
    }
    diagnostics
}
