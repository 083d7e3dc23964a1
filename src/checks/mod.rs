//! The checks, one file each. Errors follow ptxas; `tests/oracle.rs` compares the two.

mod ptx;
mod queries;
mod sass;
mod shared_memory;
mod strays;
mod sync;
#[cfg(test)]
pub mod tests;
mod unread;
mod wording;

pub use self::ptx::check_ptx;
pub use self::queries::diagnostics;
pub use self::unread::refusal;
pub use self::wording::{one_of, plural};
