//! Control flow and data flow.

pub mod flow;
mod ptx_flow;
mod sass_flow;

pub use sass_flow::{REGISTER_COUNT, STACK_POINTER, register_id, register_ids};
