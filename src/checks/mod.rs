//! The checks, one file each. Errors follow ptxas; `tests/oracle.rs` compares the two.

mod ptx;
mod queries;
mod sass;
mod shared_memory;
#[cfg(test)]
mod tests;
mod wording;

pub use self::queries::{DECUDA_MESSAGE, diagnostics};
pub use self::wording::plural;
