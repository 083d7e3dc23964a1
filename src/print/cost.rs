//! Puts the cost of an access into words, for the editor and the command line alike. Code stands between backticks.

use super::formula::FormulaPrinter;
use crate::analysis::costs::{
    BlockChoice, Change, Cost, Count, Doubt, ITERATIONS_TRIED, Memory, Remedy, Request,
};
use crate::analysis::formulas::{Cause, Kind, NodeId};
use crate::analysis::lanes::Moment;
use crate::model::launch::Block;
use crate::model::memory::Region;

/// `4 sectors`, `1 wavefront` or `4 to 5 sectors`.
pub fn amount(memory: Memory, count: Count) -> String {
    let unit = if memory == Memory::Global { "sector" } else { "wavefront" };
    match count.exact() {
        Some(1) => format!("1 {unit}"),
        Some(exact) => format!("{exact} {unit}s"),
        None if count.least < count.ideal.max(2) => format!("up to {} {unit}s", count.most),
        None => format!("{} to {} {unit}s", count.least, count.most),
    }
}

/// The formula of an access's address. `arrays` are machine code's shared variables.
pub fn address(printer: FormulaPrinter, cost: &Cost, arrays: &[Region]) -> String {
    match cost.site.memory {
        Some(Memory::Shared) => printer.shared_address(cost.site.address.low, cost.array(arrays)),
        _ => printer.formula(cost.site.address.low),
    }
}

/// The worst warp's cost in a few words, with the ideal where it may not be met.
pub fn brief(cost: &Cost) -> Option<String> {
    let (memory, count) = (cost.site.memory?, cost.outcome.worst?.count);
    let mut text = amount(memory, count);
    if count.most > count.ideal {
        text += &format!(" (ideal {})", count.ideal);
    }
    if let Some(later) = cost.outcome.later {
        text += &format!(", later {}", later.count.most);
    }
    if let Some(most) = cost.outcome.in_other_blocks {
        text += &format!(", up to {most} in other blocks");
    }
    if cost.is_wasteful() && cost.outcome.dearest()?.is_conditional {
        text += " if all lanes run";
    }
    Some(text)
}

/// Whole sentences on everything but the remedies.
pub fn explain(printer: FormulaPrinter, cost: &Cost) -> Vec<String> {
    let reason = cost
        .outcome
        .doubt
        .as_ref()
        .map(|doubt| format!("The cost is not exact: {}.", reason(printer, doubt)));
    let (Some(memory), Some(worst)) = (cost.site.memory, cost.outcome.worst) else {
        return vec![
            reason.unwrap_or_else(|| "No thread of such a block makes this access.".to_owned()),
        ];
    };
    let against_ideal = |request: Request| match request.count {
        count if count.most <= count.ideal => format!("{}, which is ideal", amount(memory, count)),
        count => format!("{}, where {} would be ideal", amount(memory, count), count.ideal),
    };
    let mut sentences = match cost.outcome.first {
        Some(first) if first.warp == worst.warp => {
            vec![format!("A warp takes {}.", against_ideal(worst))]
        }
        Some(first) => vec![format!(
            "The first warp takes {}. Warp {} takes {}.",
            against_ideal(first),
            worst.warp,
            against_ideal(worst)
        )],
        None => vec![format!(
            "Warp {} takes {}; the first warp skips it.",
            worst.warp,
            against_ideal(worst)
        )],
    };
    sentences.extend(reason);
    match cost.outcome.later {
        Some(Request { moment: Moment::Later(_, ended), count, .. }) => sentences.push(format!(
            "Iteration {} takes {}, the most of the first {ITERATIONS_TRIED}.",
            ended + 1,
            amount(memory, count)
        )),
        _ if cost.outcome.is_steady || cost.outcome.doubt.is_some() => {}
        _ => sentences.push(
            "That is for the first block and the first iteration; others may differ.".to_owned(),
        ),
    }
    match (worst.lanes.count_ones(), worst.is_conditional) {
        (1, true) => sentences.push("At most 1 lane takes part.".to_owned()),
        (lanes, true) => {
            sentences.push(format!("This counts all {lanes} lanes that may take part."))
        }
        (_, false) if worst.lanes == cost.site.lanes => {}
        (1, false) => sentences.push("Only 1 lane takes part.".to_owned()),
        (lanes, false) => sentences.push(format!("Only {lanes} lanes take part.")),
    }
    sentences
}

/// Why a cost is not exact.
pub fn reason(printer: FormulaPrinter, doubt: &Doubt) -> String {
    match doubt {
        Doubt::Space => "this generic address may lead to global or to shared memory".to_owned(),
        Doubt::Collision => "several lanes may meet in one word, and then take turns".to_owned(),
        Doubt::Alignment(unknowns) => {
            format!("its alignment depends on {}", listed(printer, unknowns))
        }
        Doubt::Distance(unknowns) => match unknowns[..] {
            [only] if let Kind::Unknown(unknown) = printer.formulas.store()[only].kind => {
                let place = (printer.place)(unknown.instruction as usize);
                match unknown.cause {
                    Cause::Memory => format!("the address comes from memory, loaded at {place}"),
                    Cause::Instruction => format!(
                        "the address passes through the instruction at {place}, which is not followed"
                    ),
                    Cause::Entry => "the address comes from the function's caller".to_owned(),
                    Cause::Carried => format!(
                        "the loop at {place} changes the address in a way that has no formula"
                    ),
                    Cause::Iterations => format!(
                        "lanes may leave the loop at {place} after different numbers of iterations"
                    ),
                    Cause::Involved => {
                        format!("the address's history at {place} is too involved to follow")
                    }
                }
            }
            _ => format!("the distance between lanes depends on {}", listed(printer, unknowns)),
        },
    }
}

fn listed(printer: FormulaPrinter, unknowns: &[NodeId]) -> String {
    const MOST_NAMED: usize = 3;
    let mut names: Vec<String> =
        unknowns.iter().take(MOST_NAMED).map(|&node| format!("`{}`", printer.node(node))).collect();
    names.dedup();
    names.extend((unknowns.len() > MOST_NAMED).then(|| "more".to_owned()));
    match names.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => "unknown values".to_owned(),
    }
}

pub fn remedy(Remedy { change, wavefronts, is_checked, follows_rows }: Remedy) -> String {
    let result = amount(Memory::Shared, Count { least: wavefronts, most: wavefronts, ideal: 0 });
    let text = match change {
        Change::Pad { row, bytes } if !follows_rows => {
            format!("Leaving {bytes} bytes unused after every {row} gives {result}.")
        }
        Change::Pad { row, bytes } => {
            format!("Padding each row of {row} bytes to {} gives {result}.", row + bytes)
        }
        Change::Swizzle { row, unit, rows } => format!(
            "Swizzling gives {result}: in rows of {row} bytes, put piece `p` of {unit} bytes at `p ^ (row % {rows})`."
        ),
    };
    if is_checked { text } else { text + " Some accesses to the array could not be tried." }
}

/// Which block the costs are for.
pub fn block(choice: BlockChoice) -> String {
    let shape = choice.shape;
    match choice.source {
        Block::Known(_, origin) => format!("for a block of {shape}, from {}", origin.describe()),
        Block::AtMost(_) => {
            format!("assuming a block of {shape}, the most that the launch bounds allow")
        }
        Block::Unknown => format!("assuming a block of {shape}"),
    }
}
