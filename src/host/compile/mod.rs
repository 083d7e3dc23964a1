//! Compiles one `.cu` or `.ptx` file with the user's own nvcc or ptxas. Only a user's command leads here.

mod compiler;
mod database;
mod flags;
mod layout;
mod messages;

pub use compiler::{Compilation, Request, compile};
pub use messages::{Message, Subject};
