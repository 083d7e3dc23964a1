//! Lists what a binary holds, and turns the wanted part into a listing with NVIDIA's tools.

mod catalog;
mod fatbin;
mod job;
mod listing;
mod process_group;
mod ptx_module;
mod toolkit;

pub use catalog::{Binary, ListedFunction, ListedTarget, Part, list_functions, narrow};
pub use job::Job;
pub use listing::Disassembly;
pub use toolkit::tool;

const TOO_LARGE: &str = "its listing is over the limit of 1 GiB; choose one target or one kernel \
    (`ptxls list` names them, for `--arch` and `--function`)";
