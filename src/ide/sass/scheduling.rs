//! The scheduling bits in words.

use crate::analysis;
use crate::ide::ItemInFile;
use crate::ide::markdown::code;
use crate::model::sass::Scheduling;

const MOST_SETTERS: usize = 4;

pub(super) fn explain(item: ItemInFile, index: usize) -> Vec<String> {
    let listing = item.listing();
    let Some(scheduling) = listing.instructions[index].scheduling else { return Vec::new() };
    let number = |barrier: u8| barrier + scheduling.first_barrier;
    let wait = |(barrier, setters): (u8, Vec<usize>)| {
        let name = |&setter: &usize| {
            let listed = &listing.instructions[setter];
            format!("{} at {:#x}", code(&listed.syntax.mnemonic.text), listed.address)
        };
        let mut names: Vec<String> = setters.iter().take(MOST_SETTERS).map(name).collect();
        names.extend(
            (setters.len() > MOST_SETTERS)
                .then(|| format!("{} more", setters.len() - MOST_SETTERS)),
        );
        let origin =
            if names.is_empty() { String::new() } else { format!(", set by {}", names.join(", ")) };
        format!("waits for barrier {}{origin}", number(barrier))
    };
    let mut phrases: Vec<String> =
        analysis::barrier_setters(item.db, item.id(), index).into_iter().map(wait).collect();
    phrases.extend(scheduling.read_barrier.map(|barrier| {
        format!("sets barrier {} until its sources have been read", number(barrier))
    }));
    phrases.extend(
        scheduling
            .write_barrier
            .map(|barrier| format!("sets barrier {} until its result is written", number(barrier))),
    );
    phrases.push(match scheduling.stall {
        0 => "stalls 0 cycles".to_owned(),
        1 => "stalls 1 cycle before the next instruction".to_owned(),
        cycles => format!("stalls {cycles} cycles before the next instruction"),
    });
    phrases.extend(
        scheduling.yields.then(|| "yields: the scheduler may switch to another warp".to_owned()),
    );
    let operands = listing.instructions[index].syntax.operands.iter();
    let reused: Vec<String> = operands
        .filter(|operand| operand.is_reused)
        .filter_map(|operand| Some(code(&operand.register()?.to_string())))
        .collect();
    if !reused.is_empty() || scheduling.reuse_mask != 0 {
        let what = if reused.is_empty() { "a source".to_owned() } else { reused.join(", ") };
        phrases.push(format!("keeps {what} in the reuse cache for the next instruction"));
    }
    phrases
}

/// Such as `wait 0,2 write 3 stall 4 yield`.
pub(super) fn abbreviate(scheduling: Scheduling) -> String {
    let number = |barrier: u8| (barrier + scheduling.first_barrier).to_string();
    let awaited: Vec<String> = scheduling.awaited().map(number).collect();
    let words = [
        (!awaited.is_empty()).then(|| format!("wait {}", awaited.join(","))),
        scheduling.read_barrier.map(|barrier| format!("read {}", number(barrier))),
        scheduling.write_barrier.map(|barrier| format!("write {}", number(barrier))),
        Some(format!("stall {}", scheduling.stall)),
        scheduling.yields.then(|| "yield".to_owned()),
    ];
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
