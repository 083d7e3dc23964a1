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
            let mut unknowns = cost.doubt.iter().flat_map(|doubt| doubt.unknowns());
            let is_lost = |&node: &NodeId| matches!(formulas.store()[node].kind, Kind::Unknown(it) if it.cause != Cause::Memory);
            !(matches!(cost.doubt, Some(Doubt::Distance(_))) && unknowns.any(is_lost))
        };
        let mark = if costs.block.is_assumed() { "~" } else { "" };
        for instruction in touched {
            let briefs: Vec<String> = costs
                .of_instruction(instruction)
                .iter()
                .filter(is_telling)
                .filter_map(cost::brief)
                .collect();
            if !briefs.is_empty() {
                let offset = item.placed.range.start() + code.instructions.end(instruction);
                hints.push(InlayHint { offset, label: format!("{mark}{}", briefs.join(", ")) });
            }
        }
    }
    hints
}
