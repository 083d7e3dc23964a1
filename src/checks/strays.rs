//! Accesses to shared memory that go wrong in some thread of the block that a kernel requires.

use super::wording::{bytes, signed_hex};
use crate::analysis::costs::{Fault, Stray, strays};
use crate::analysis::formulas::Formulas;
use crate::ir::flow::Ssa;
use crate::ir::{Function, Structure, SymbolId};
use crate::isa::Space;
use crate::model::diagnostic::Code;
use crate::model::launch_settings::Shape;

/// Each faulty instruction, with its finding. `length_of` gives the bytes of a variable, where they are known.
pub(super) fn find(
    function: &Function,
    ssa: &Ssa,
    block: Shape,
    length_of: impl Fn(SymbolId) -> Option<u64>,
) -> Vec<(usize, Code, String)> {
    let mut reaches =
        function.operations().iter().flat_map(|operation| function.reaches(operation));
    let has_shared = reaches.any(|reach| reach.space == Space::Shared);
    let formulas = has_shared.then(|| Formulas::new(function, &Structure::new(function), ssa));
    let found = formulas.flatten().map(|formulas| strays(function, &formulas, block, length_of));
    found.into_iter().flatten().map(|stray| describe(function, block, stray)).collect()
}

fn describe(
    function: &Function,
    block: Shape,
    Stray { site, thread, fault }: Stray,
) -> (usize, Code, String) {
    let thread = match (block.0, thread) {
        ([_, 1, 1], [x, ..]) => x.to_string(),
        ([_, _, 1], [x, y, _]) => format!("({x}, {y})"),
        (_, [x, y, z]) => format!("({x}, {y}, {z})"),
    };
    let (code, message) = match fault {
        Fault::Outside { variable, offset, length } => {
            let name = &function[variable].name;
            let (size, offset, length) =
                (bytes(site.bytes.into()), signed_hex(offset), bytes(length));
            (
                Code::SpaceOutOfBounds,
                format!(
                    "thread {thread} accesses {size} at offset {offset} of `{name}`, which has {length}"
                ),
            )
        }
        Fault::Misaligned { remainder, modulus } => (
            Code::SpaceMisaligned,
            format!(
                "in thread {thread} this address is {} past a multiple of {modulus}, and the access needs a multiple of {}",
                bytes(remainder.into()),
                site.bytes
            ),
        ),
    };
    (site.instruction, code, message)
}
