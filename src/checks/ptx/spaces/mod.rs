//! Memory-space faults that assemble without a word. Each is reported only if it holds on every path.

mod fixes;
mod limits;
mod pointers;
mod ptxplus;
#[cfg(test)]
mod tests;
mod threads;

pub(in crate::checks) use self::limits::constant_overflow;
pub(super) use self::limits::{check_kernel, check_module};
pub(super) use self::pointers::{check, may_go_wrong};
pub(super) use self::threads::check as check_threads;
