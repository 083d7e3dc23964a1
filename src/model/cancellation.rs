//! Lets long work notice that its result is no longer wanted.

/// Unwinds if an edit is waiting or the request was cancelled. Long loops inside a query call it.
pub fn poll_cancellation() {
    salsa::with_attached_database(|db| db.unwind_if_revision_cancelled());
}
