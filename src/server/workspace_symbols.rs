//! Searches the files that are not open for symbols, on a worker that stops if the request is cancelled.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, PoisonError};

use rustc_hash::FxHashSet;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{SymbolInformation, Url};

use super::index::MAX_BYTES;
use super::session::{OnDrop, Session};
use crate::host::workspace_files::MOST_ENTRIES;

pub(super) async fn on_disk(
    session: &Session,
    open: FxHashSet<Url>,
    query: String,
) -> Result<Vec<SymbolInformation>> {
    let is_wanted = Arc::new(AtomicBool::new(true));
    let _cancel = OnDrop(|| is_wanted.store(false, Relaxed));
    let (session, is_still_wanted) = (session.clone(), is_wanted.clone());
    let worker = tokio::task::spawn_blocking(move || {
        let may_go_on = || is_still_wanted.load(Relaxed);
        let mut index = session.index.lock().unwrap_or_else(PoisonError::into_inner);
        let (files, folders, abilities) = {
            let state = session.state();
            (state.files.clone(), state.folders.clone(), state.abilities)
        };
        let trees = folders.iter().map(|folder| files.under(folder, &may_go_on));
        let trees: Vec<_> = trees.collect::<Option<_>>()?;
        let files = trees.iter().flat_map(|tree| &tree.files);
        let (symbols, left_out) = index.search(files, abilities, &open, &query, &may_go_on);
        let gap = match trees.iter().any(|tree| tree.is_cut_short) {
            true => Some(format!("stops after {MOST_ENTRIES} files and folders")),
            false => (left_out > 0)
                .then(|| format!("reads {} MiB, and left out {left_out} file(s)", MAX_BYTES >> 20)),
        };
        if let Some(gap) = gap.filter(|_| !std::mem::replace(&mut index.is_gap_told, true)) {
            let complaint = format!(
                "the search for symbols {gap}; files that `.gitignore` or `.ignore` names are searched last"
            );
            session.change(|state| state.complaints.push(complaint));
        }
        Some(symbols)
    });
    worker.await.map(Option::unwrap_or_default).map_err(|_| Error::internal_error())
}
