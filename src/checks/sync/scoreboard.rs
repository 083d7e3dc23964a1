//! Words the hazards of scoreboards, and sets the missing wait where the listing spells its waits out.

use ptxls_syntax::{TextRange, TextSize};

use super::subject::{Subject, machine_register};
use crate::analysis::sync::Hazard;
use crate::model::diagnostic::{Code, Diagnostic, Fix};
use crate::model::sass::Listing;

pub(super) fn describe(subject: Subject, listing: &Listing, hazard: &Hazard) -> Diagnostic {
    let Hazard { at, owner, register, is_write, is_result, scoreboard } = *hazard;
    let first = listing.instructions[owner].scheduling.unwrap_or_default().first_barrier;
    let (verb, deed) =
        (if is_write { "overwritten" } else { "read" }, if is_result { "written" } else { "read" });
    let reason = match scoreboard {
        Some(scoreboard) => format!("nothing on the way waits for barrier {}", scoreboard + first),
        None => "that sets no barrier to wait for".to_owned(),
    };
    let (register, other) = (machine_register(register), subject.mention(owner, at));
    let message = format!("{register} is {verb} before {other} has {deed} it: {reason}");
    let instructions = subject.setting.instructions;
    let mut diagnostic = subject.diagnostic(Code::SyncScoreboard, at, &message);
    diagnostic.related.push((instructions.code_range(owner), "the work starts here".to_owned()));
    diagnostic.fixes.extend(scoreboard.and_then(|it| add_wait(subject, listing, at, it)));
    diagnostic
}

/// In CuAssembler's `[B--2---:R-:W0:Y:S04]`, each barrier has its own place.
fn add_wait(subject: Subject, listing: &Listing, at: usize, scoreboard: u8) -> Option<Fix> {
    let end = usize::from(listing.instructions[at].syntax.code_range.start());
    let line = subject.text[..end].rfind('\n').map_or(0, |it| it + 1);
    let prefix = &subject.text[line..end];
    let field = prefix.find("[B").or_else(|| prefix.find(":B"))? + 2;
    let place = field + usize::from(scoreboard);
    (prefix.as_bytes().get(place) == Some(&b'-')).then(|| {
        let range = TextRange::at(TextSize::new((line + place) as u32), TextSize::new(1));
        Fix::replace(format!("Wait for barrier {scoreboard}"), range, scoreboard.to_string())
    })
}
