//! What a warp's access to memory costs: sectors of global memory, or wavefronts of shared memory.

mod cost;
mod count;
mod kernel;
mod remedy;
mod site;
mod strays;

pub use cost::{Cost, Doubt, ITERATIONS_TRIED, Request, Setting};
pub use count::{Count, phases};
pub use kernel::{BlockChoice, KernelCosts, kernel_costs};
pub use remedy::{Change, Remedy, SharedAccesses};
pub use site::{Memory, Site};
pub use strays::{Fault, Stray, strays};
