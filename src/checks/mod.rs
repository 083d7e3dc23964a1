//! The checks, one file each. Errors follow ptxas; `tests/oracle.rs` compares the two.

mod ptx;
mod queries;
mod sass;
mod shared_memory;
#[cfg(test)]
mod tests;
mod unread;
mod wording;

pub use self::queries::diagnostics;
pub use self::unread::refusal;
pub use self::wording::plural;
