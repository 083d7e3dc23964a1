//! The limit on an address in shared memory, which SASS and PTXPlus share.

use crate::analysis::pointers::{Fact, WINDOW_BITS};
use crate::isa::Target;

/// Judges the whole address where it is known, and else the operand's own offset.
pub(super) fn past_shared_memory(target: Target, address: Fact, offset: i64) -> Option<String> {
    let limit = target.limits()?.shared;
    // From Hopper on, the top byte picks a block of the cluster.
    let offset = address.amount().exact().unwrap_or(offset).max(0) as u64 % (1 << WINDOW_BITS);
    (offset >= limit).then(|| {
        format!(
            "offset {offset:#x} is past the {} KiB of shared memory that {target} has",
            limit >> 10
        )
    })
}
