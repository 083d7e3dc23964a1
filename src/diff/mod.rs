//! Compares two builds of a SASS function. `docs/diff.md` defines the verdicts.

mod align;
mod bits;
mod build;
mod data;
mod figures;
mod fixed_index;
mod matching;
mod meaning;
mod note;
mod order;
mod pairing;
mod proof;
mod shape;
#[cfg(test)]
mod tests;
mod verdict;
mod wiring;

pub use align::{Change, in_place};
pub use build::{Build, unread_outside_functions};
pub use figures::Figures;
pub use note::Note;
pub use pairing::{Candidate, Sketch, pair_functions};
pub use verdict::{Comparison, Verdict, compare};
