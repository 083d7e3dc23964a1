//! Goes to the peak of register pressure: the instruction at which the most registers are live.

use super::code::{Code, short_source};
use super::loops::LoopReport;
use crate::analysis::{self, Peak, loops};
use crate::checks::plural;
use crate::ide::{Cursor, Location};
use crate::ir;
use crate::model::Instructions;

/// The first such instruction of the function at the cursor, and a sentence about it. The error is for the user.
pub fn register_peak(cursor: Cursor) -> Result<(Location, String), String> {
    let code = Code::at(cursor).ok_or("put the cursor in a function of SASS or PTX first")?;
    let (db, item) = (code.item.db, code.item.id());
    let (function, structure) =
        (ir::function_at(db, item, code.position), ir::structure(db, item, code.position));
    let live = analysis::count_live(code.instructions, function, &structure.graph)
        .ok_or("this function has too many registers and blocks to follow")?;
    let peak = Peak::among(&live, 0..live.len()).ok_or("this function has no instructions")?;
    let index = peak.instruction();

    let figure = match code.instructions {
        Instructions::Sass(_) => plural(peak.registers as usize, "live register"),
        Instructions::Ptx(_) => {
            plural(peak.registers as usize, "live register word") + " before ptxas allocates them"
        }
    };
    let source = code.source(index).map(|source| format!(" ({})", short_source(&source)));
    let around = loops::of_item(db, item).get(code.position).and_then(|loops| {
        let found = &loops[loops::innermost(loops, index)?];
        Some(format!(", in the {}", LoopReport::new(code, found, None).title()))
    });
    let (place, source, around) =
        (code.place(index), source.unwrap_or_default(), around.unwrap_or_default());
    Ok((code.location(index), format!("The peak is {figure}, at {place}{source}{around}.")))
}
