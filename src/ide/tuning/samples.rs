//! A profile's figures on each instruction: its hint, its hover, and the way to what it waited for.

use ptxls_syntax::TextRange;

use super::code::Code;
use super::cost::{Cost, measured, percentage, stall_name};
use super::hot_spots::{InstructionCost, awaited, line_of};
use crate::ide::markdown::{Markdown, code as as_code, prose};
use crate::ide::{InlayHint, ItemInFile, Location};
use crate::isa::StallReason;
use crate::model::origin::path_parts;
use crate::model::profile::{self, Counts};

/// `range` is in the item.
pub fn sample_hints(item: ItemInFile, range: TextRange) -> Vec<InlayHint> {
    if profile::link_of(item.db, item.image()).is_none() {
        return Vec::new();
    }
    let mut hints = Vec::new();
    for code in (0..).map_while(|position| Code::of(item, position)) {
        let Some(measured) = measured(code) else { continue };
        for (index, counts) in measured.counts.iter().enumerate() {
            let end = code.instructions.end(index);
            if range.contains_inclusive(end) && counts.get(measured.weight()) > 0 {
                let label = InstructionCost::new(code, measured, index).summary();
                hints.push(InlayHint { offset: item.placed.range.start() + end, label });
            }
        }
    }
    hints
}

/// Adds an instruction's figures and its source line's, or else why the function has none.
pub fn explain_samples(markdown: &mut Markdown, code: Code, index: usize) {
    const MOST_STALLS: usize = 3;
    let Some(link) = profile::link_of(code.item.db, code.item.image()) else { return };
    let Some(measured) = measured(code) else {
        if let Some(cause) = link.refused.get(&code.item.id()) {
            markdown.paragraph(format!(
                "**Profile:** {} is refused: {}.",
                as_code(&link.name),
                prose(cause)
            ));
        }
        return;
    };
    let counts = &measured.counts[index];
    let launches = (measured.launches > 1).then(|| format!(" over {} launches", measured.launches));
    let amount = Cost::new(counts.clone(), measured).amount_in_words();
    markdown.paragraph(format!("**Profile:** {}{}.", prose(&amount), launches.unwrap_or_default()));

    let stalled: f64 = counts.stalls.values().map(|&count| count as f64).sum();
    let stall = |(key, count): (&str, u64)| {
        let meaning =
            StallReason::with_key(key).map(|reason| format!(": the warp {}", reason.meaning));
        let share = percentage(count as f64 / stalled);
        let producers = name_all(code, &awaited(code, index, key));
        prose(&format!("{share} {}{}", stall_name(key), meaning.unwrap_or_default())) + &producers
    };
    let others = counts.figures.iter().filter(|&(&counter, _)| counter != measured.weight());
    let others: Vec<String> =
        others.map(|(counter, count)| format!("{}: {count}", counter.label())).collect();
    let line = line_of(code, measured, index).map(|own| {
        let mut sum = Counts::default();
        for (other, counts) in measured.counts.iter().enumerate() {
            if line_of(code, measured, other).is_some_and(|it| it.is_same_line(&own)) {
                sum.add(counts);
            }
        }
        let name =
            format!("{}:{}", path_parts(&own.path).next_back().unwrap_or_default(), own.line);
        format!("all of {} has {}", as_code(&name), prose(&Cost::new(sum, measured).summary()))
    });
    let stalls = counts.stalls_in_order().into_iter().take(MOST_STALLS).map(stall);
    markdown.list(stalls.chain((!others.is_empty()).then(|| others.join("; "))).chain(line));
}

/// Markdown in parentheses, or nothing if there are none.
fn name_all(code: Code, instructions: &[usize]) -> String {
    const MOST: usize = 4;
    let name =
        |&index: &usize| format!("{} at {}", as_code(&code.mnemonic(index)), code.place(index));
    let mut names: Vec<String> = instructions.iter().take(MOST).map(name).collect();
    names
        .extend((instructions.len() > MOST).then(|| format!("{} more", instructions.len() - MOST)));
    if names.is_empty() { String::new() } else { format!(" (after {})", names.join(", ")) }
}

/// What an instruction's main stall waited for. It is empty without a profile.
pub fn awaited_in_profile(code: Code, index: usize) -> Vec<Location> {
    let stalls = measured(code).map(|it| it.counts[index].stalls_in_order()).unwrap_or_default();
    let awaited = stalls.first().map(|&(key, _)| awaited(code, index, key)).unwrap_or_default();
    awaited.into_iter().map(|index| code.location(index)).collect()
}
