//! What the words for a function's formulas need to know of its file.

use std::rc::Rc;

use crate::analysis::formulas::formulas;
use crate::ide::tuning::Code;
use crate::ir;
use crate::isa::Space;
use crate::model::Instructions;
use crate::model::memory::{Layout, Region};
use crate::print::FormulaPrinter;

/// PTX names its variables itself, and needs none.
pub fn shared_arrays(Code { item, instructions, .. }: Code) -> Rc<[Region]> {
    match instructions {
        Instructions::Sass(listing) => {
            Layout::of_listing(item.db, item.image(), listing).regions(Space::Shared)
        }
        Instructions::Ptx(_) => Rc::default(),
    }
}

/// The result is `None` for control flow that is too tangled to have formulas.
pub(super) fn with_printer<R>(
    code: Code,
    work: impl FnOnce(FormulaPrinter) -> Option<R>,
) -> Option<R> {
    let Code { item, position, instructions } = code;
    work(FormulaPrinter {
        function: ir::function_at(item.db, item.id(), position),
        formulas: formulas(item.db, item.id(), position)?,
        symbol: instructions.symbol(),
        place: &|instruction| code.place(instruction).to_string(),
    })
}
