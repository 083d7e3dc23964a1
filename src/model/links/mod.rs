//! Links each image of SASS to the PTX and the ELF that it was built with.
//!
//! The PTX or ELF may be in the listing's own file, or in a **companion**: another file, which the
//! user named or which lies beside the listing. Either way it is linked only if its target and its
//! functions agree with the listing's, and the verdict on it says why it was linked or refused.

mod fingerprint;
mod pairing;
mod queries;
#[cfg(test)]
mod tests;
mod verdict;

pub use fingerprint::Fingerprint;
pub use pairing::pair;
pub(super) use queries::forget;
pub use queries::refusals;
pub use verdict::{Mismatch, Provenance, Role};
