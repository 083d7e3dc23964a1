//! Memory-space faults that assemble without a word. Each is reported only if it holds on every path.

mod fixes;
mod limits;
mod listing;
mod pointers;
mod ptxplus;
#[cfg(test)]
mod tests;

pub(in crate::checks) use self::limits::constant_overflow;
pub(super) use self::limits::{check_kernel, check_module};
pub(in crate::checks) use self::listing::check_listing;
pub(super) use self::pointers::check;
use crate::analysis::pointers::Value;
use crate::isa::Target;
use crate::isa::limits::shared_bytes;

fn bytes(count: u64) -> String {
    super::plural(count as usize, "byte")
}

/// `-0x10` for a negative number, which `{:#x}` would print in two's complement.
fn signed_hex(number: i64) -> String {
    format!("{}{:#x}", if number < 0 { "-" } else { "" }, number.unsigned_abs())
}

/// Judges the whole address where it is known, and else the operand's own offset.
fn past_shared_memory(target: Target, address: Value, offset: i64) -> Option<String> {
    let limit = shared_bytes(target);
    // From Hopper on, the top byte picks a block of the cluster.
    let offset = address.amount().exact().unwrap_or(offset).max(0) as u64 & 0xff_ffff;
    (offset >= limit).then(|| {
        format!(
            "offset {offset:#x} is past the {} KiB of shared memory that {target} has",
            limit >> 10
        )
    })
}
