//! What the server keeps for a document that is open in the editor.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::{Notify, watch};
use tower_lsp::lsp_types::Diagnostic;

use super::line_ends::LoneReturns;
use crate::host::companions::Found;
use crate::host::watch::Interests;
use crate::ide::diagnostics::Findings;
use crate::model::config::Config;
use crate::model::{FileId, Revision};

pub(super) struct OpenDocument {
    pub file: FileId,
    pub version: i32,
    /// How many edits the server had taken, in all documents, after this one's last.
    pub edited_at: u64,
    pub surroundings: Surroundings,
    pub lone_returns: LoneReturns,
    pub published: Option<Published>,
    pub is_told_of_size: bool,
}

/// What the last survey of the disk found around a document.
pub(super) struct Surroundings {
    /// It is `None` for a document that is no file, which is never surveyed.
    pub path: Option<PathBuf>,
    pub config: Config,
    /// Why the `ptxls.toml` was refused. The last good one stays in force meanwhile.
    pub config_error: Option<String>,
    pub companions: Vec<Found>,
    /// The profile that the user linked. The task that follows its file knows its own link by this pointer.
    pub profile: Option<Arc<PathBuf>>,
    pub interests: Interests,
    /// It is false until the first survey ends, and while a companion has yet to be read.
    pub is_known: watch::Sender<bool>,
    /// Asks for another survey.
    pub wake: Arc<Notify>,
    /// Asks for one when the typing pauses, since other files may fit an edited listing.
    pub edited: Arc<Notify>,
}

/// What the client was last told about a document.
pub(super) struct Published {
    pub edited_at: u64,
    pub revision: Revision,
    pub findings: Findings,
    pub diagnostics: Vec<Diagnostic>,
    pub refusals: Vec<String>,
}

impl Surroundings {
    pub fn new(path: Option<PathBuf>) -> Surroundings {
        Surroundings {
            is_known: watch::Sender::new(path.is_none()),
            path,
            config: Config::default(),
            config_error: None,
            companions: Vec::new(),
            profile: None,
            interests: Interests::default(),
            wake: Arc::default(),
            edited: Arc::default(),
        }
    }

    pub fn is_known(&self) -> bool {
        *self.is_known.borrow()
    }
}

/// Lets the task that surveys for this document see that it was closed.
impl Drop for Surroundings {
    fn drop(&mut self) {
        self.wake.notify_one();
    }
}
