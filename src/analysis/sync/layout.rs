//! Where a rehearsal puts the variables of shared memory.

use crate::ir::{Function, SymbolId, SymbolKind};
use crate::isa::Space;
use crate::model::{Instructions, ptx};

/// The variables of shared memory lie at least this far apart, so that an overrun shows.
const VARIABLE_GAP: u64 = 1024;

/// Gives addresses to the variables of shared memory. The dynamic arrays all start behind the others.
pub(super) fn lay_out(
    function: &Function,
    instructions: Instructions,
) -> Vec<(SymbolId, u32, u32)> {
    let length_of = |symbol: SymbolId| match instructions {
        Instructions::Ptx(body) => body[ptx::SymbolId(symbol.0)].variable()?.certain_bytes(),
        Instructions::Sass(_) => None,
    };
    let shared = (0..).map(SymbolId).zip(&function.symbols).filter(|(_, symbol)| {
        matches!(symbol.kind, SymbolKind::Variable { space: Some(Space::Shared), .. })
    });
    let mut variables: Vec<_> = shared.map(|(id, _)| (id, length_of(id))).collect();
    variables.sort_by_key(|(_, length)| length.is_none());
    let mut start = VARIABLE_GAP;
    let narrow = |address: u64| u32::try_from(address).unwrap_or(u32::MAX);
    let place = |(symbol, length): (SymbolId, Option<u64>)| {
        let (own, end) = (start, length.map(|it| start + u64::from(narrow(it))));
        start = end.map_or(start, |end| end.next_multiple_of(VARIABLE_GAP) + VARIABLE_GAP);
        (symbol, narrow(own), end.map_or(u32::MAX, narrow))
    };
    variables.into_iter().map(place).collect()
}

pub(super) fn static_end(instructions: Instructions) -> Option<u64> {
    let Instructions::Sass(listing) = instructions else { return None };
    let reserved = listing.target.limits().map_or(0, |limits| limits.reserved_shared);
    listing.static_shared_bytes().filter(|&bytes| bytes > 0).map(|bytes| reserved + bytes)
}
