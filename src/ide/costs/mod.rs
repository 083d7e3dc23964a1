//! Formulas and the costs of accesses, in hovers and hints. They are the same for PTX and for SASS.

mod hover;
mod lanes;
mod printer;
#[cfg(test)]
mod tests;

use ptxls_syntax::TextRange;

pub(super) use self::hover::{add_to_sass_hover, extend_ptx_hover};
pub use self::printer::shared_arrays;
use super::tuning::Code;
use super::{InlayHint, ItemInFile};
use crate::analysis::costs::{Cost, Doubt, kernel_costs};
use crate::analysis::formulas::{Cause, Kind, NodeId, formulas};
use crate::print::cost;

/// Accesses that are further apart, in instructions, each get their hint.
const LONGEST_GAP_IN_RUN: usize = 16;

/// A hint starts with `~` where the block's shape is assumed.
pub(super) fn inlay_hints(item: ItemInFile, range: TextRange) -> Vec<InlayHint> {
    let mut hints = Vec::new();
    for code in (0..).map_while(|position| Code::of(item, position)) {
        let touched = code.instructions.touching(range);
        if touched.is_empty() {
            continue;
        }
        let Some(costs) = kernel_costs(item.db, item.id(), code.position) else { continue };
        let Some(formulas) = formulas(item.db, item.id(), code.position) else { continue };
        // A range tells nothing if it only reflects that the address was not followed.
        let is_telling = |cost: &&Cost| {
            let mut unknowns = cost.outcome.doubt.iter().flat_map(|doubt| doubt.unknowns());
            let is_lost = |&node: &NodeId| matches!(formulas.store()[node].kind, Kind::Unknown(it) if it.cause != Cause::Memory);
            !(matches!(cost.outcome.doubt, Some(Doubt::Distance(_))) && unknowns.any(is_lost))
        };
        let mark = if costs.block.is_assumed() { "~" } else { "" };
        let label = |instruction: usize| {
            let telling = costs.of_instruction(instruction).iter().filter(is_telling);
            telling.filter_map(cost::brief).collect::<Vec<String>>().join(", ")
        };
        // An unrolled loop would say on every line that the same unknown may cost more.
        let repeats_doubt = |instruction: usize, own: &str| {
            let all = costs.of_instruction(instruction);
            let before = costs.costs.partition_point(|it| it.site.instruction < instruction);
            all.iter().any(|it| it.outcome.worst.is_some_and(|it| it.count.most > it.count.ideal))
                && !all.iter().any(Cost::is_wasteful)
                && costs.costs[..before].last().is_some_and(|last| {
                    instruction - last.site.instruction <= LONGEST_GAP_IN_RUN
                        && label(last.site.instruction) == own
                })
        };
        for instruction in touched {
            let own = label(instruction);
            if !own.is_empty() && !repeats_doubt(instruction, &own) {
                let offset = item.placed.range.start() + code.instructions.end(instruction);
                hints.push(InlayHint { offset, label: format!("{mark}{own}") });
            }
        }
    }
    hints
}
