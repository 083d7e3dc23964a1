//! Where a function spends its time: its loops, its register pressure, its spills, and what a profile measured.

mod code;
mod cost;
mod hot_spots;
mod loops;
mod pressure;
mod samples;
mod spills;
#[cfg(test)]
mod tests;

pub use self::code::{Code, Place, short_source};
pub use self::cost::stall_name;
pub use self::hot_spots::{ProfileReport, hot_spots};
pub use self::loops::{LoopReport, loop_lenses};
pub(super) use self::loops::{add_loops_to_outline, loop_folds};
pub use self::pressure::register_peak;
pub(super) use self::samples::{awaited_in_profile, sample_hints};
use super::markdown::Markdown;

/// Adds these to the hover of an instruction.
pub(super) fn explain(markdown: &mut Markdown, code: Code, index: usize) {
    spills::explain_slot(markdown, code, index);
    samples::explain_samples(markdown, code, index);
    loops::explain_loop(markdown, code, index);
}
