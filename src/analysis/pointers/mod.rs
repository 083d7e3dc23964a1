//! What registers point to.

mod ptx;
mod sass;
mod value;

pub use ptx::PtxPointers;
pub use sass::SassPointers;
pub use value::{Base, Pointer, Value};
