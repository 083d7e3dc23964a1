//! The open documents, changed in the order of the client's messages.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use ptxls_syntax::scan::HostLanguage;
use ptxls_syntax::{ItemKind, TextRange, TextSize};
use rustc_hash::FxHashMap;
use tokio::sync::Notify;
use tower_lsp::lsp_types::{ProgressToken, TextDocumentContentChangeEvent, TextDocumentItem, Url};

use super::abilities::Abilities;
use super::builds::Builds;
use super::document::{OpenDocument, Surroundings};
use super::line_ends::LoneReturns;
use super::settings::Settings;
use super::view::View;
use crate::host::source_files::SourceFiles;
use crate::host::stamp::Stamp;
use crate::host::watch::Watcher;
use crate::host::workspace_files::WorkspaceFiles;
use crate::host::{self, text::MAX_FILE_SIZE};
use crate::ide;
use crate::model::{Companion, Content, FileId, Workspace};

#[derive(Default)]
pub(super) struct State {
    pub workspace: Workspace,
    pub documents: FxHashMap<Url, OpenDocument>,
    /// Companions that are not open in the editor.
    pub loaded: FxHashMap<PathBuf, (Stamp, Content)>,
    /// The binaries behind the latest disassemblies, with the URIs of those.
    pub disassembled: Vec<(Url, Companion)>,
    /// For each of those URIs, the binary's path. The task that follows it knows itself by this pointer.
    pub followed: FxHashMap<Url, Arc<PathBuf>>,
    pub builds: Builds,
    /// It is started for the first document that is a file.
    pub watcher: Option<Watcher>,
    pub abilities: Abilities,
    pub settings: Settings,
    /// Counts the times that the settings were given.
    pub settings_changes: u64,
    pub folders: Vec<PathBuf>,
    pub files: Arc<WorkspaceFiles>,
    /// What the user has yet to be told.
    pub complaints: Vec<String>,
    /// These hold the derived documents that were shown as files, and delete them when dropped.
    pub derived_folders: Vec<tempfile::TempDir>,
    /// Wakes the work whose progress the user cancels.
    pub cancellable: FxHashMap<ProgressToken, Arc<Notify>>,
    /// Counts the openings and edits of all documents.
    edits: u64,
    /// The running requests, each with the time until which a change lets it finish.
    readers: Vec<(Instant, mpsc::Receiver<()>)>,
}

impl State {
    /// Opens or reopens a document.
    pub fn open(&mut self, document: TextDocumentItem) {
        self.close(&document.uri);
        if document.text.len() as u64 > MAX_FILE_SIZE {
            return self.complaints.push(too_large(&document.uri));
        }
        let path =
            (document.uri.scheme() == "file").then(|| document.uri.to_file_path().ok()).flatten();
        let fallback = match (
            path.as_deref().map(|path| host::kind_of(path, &document.text)),
            document.language_id.as_str(),
        ) {
            // Our own extensions outrank the editor's language.
            (Some(own), _) if !matches!(own, ItemKind::Text | ItemKind::Host(_)) => own,
            (_, "cuda" | "cuda-cpp" | "cpp" | "c") => ItemKind::Host(HostLanguage::Cpp),
            (_, "python") => ItemKind::Host(HostLanguage::Python),
            (_, "ptx" | "ptxplus") => ItemKind::PtxDeclarations,
            (_, "nvsass") => ItemKind::SassFunction,
            (by_name, _) => by_name.unwrap_or(ItemKind::Text),
        };
        let mut lone_returns = LoneReturns::default();
        let (_, text) = lone_returns.edit(TextRange::default(), &document.text, false);
        let file = self.changing().open(&text, fallback);
        self.edits += 1;
        let open = OpenDocument {
            file,
            version: document.version,
            edited_at: self.edits,
            surroundings: Surroundings::new(path),
            lone_returns,
            published: None,
            is_told_of_size: false,
        };
        self.documents.insert(document.uri, open);
    }

    pub fn edit(&mut self, uri: &Url, version: i32, changes: Vec<TextDocumentContentChangeEvent>) {
        for change in changes {
            let Some(view) = self.view(uri) else { return };
            let (file, end) = (view.file, view.end());
            let range = change.range.map_or(TextRange::up_to(end), |range| view.text_range(range));
            let is_before_feed = view.has_line_feed_at(range.end());
            drop(view);
            if u64::from(u32::from(end - range.len())) + change.text.len() as u64 > MAX_FILE_SIZE {
                self.close(uri);
                return self.complaints.push(too_large(uri));
            }
            let Some(document) = self.documents.get_mut(uri) else { return };
            let (range, text) = document.lone_returns.edit(range, &change.text, is_before_feed);
            self.changing().edit(file, range, &text);
        }
        let Some(document) = self.documents.get_mut(uri) else { return };
        self.builds.forget_diagnostics_of(uri);
        self.edits += 1;
        (document.version, document.edited_at) = (version, self.edits);
        if self.workspace.document(document.file).has_sass_function() {
            document.surroundings.edited.notify_one();
        }
    }

    pub fn close(&mut self, uri: &Url) {
        if let Some(document) = self.documents.remove(uri) {
            self.changing();
            self.close_file(document.file);
        }
    }

    /// Closes a file of the workspace, and frees what was computed for it.
    pub fn close_file(&mut self, file: FileId) {
        let emptied = self.workspace.close(file);
        ide::closing::forget(&self.workspace.snapshot(), &emptied);
    }

    /// The workspace, once the requests that came before the change have had their time.
    pub fn changing(&mut self) -> &mut Workspace {
        for (deadline, is_running) in self.readers.drain(..) {
            let _ = is_running.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        }
        &mut self.workspace
    }

    /// Changes wait for a request until it drops the result, or for as long as it should need.
    pub fn admit_reader(&mut self, size: TextSize) -> mpsc::Sender<()> {
        const SMALL_FILE: TextSize = TextSize::new(256 << 10);
        let patience = Duration::from_millis(if size < SMALL_FILE { 2000 } else { 15 });
        self.readers
            .retain(|(_, is_running)| is_running.try_recv() == Err(mpsc::TryRecvError::Empty));
        let (sender, receiver) = mpsc::channel();
        self.readers.push((Instant::now() + patience, receiver));
        sender
    }

    /// A listing is read for long and never edited, so its caches are also trimmed once requests have ended.
    pub fn shrink_caches_if_idle(&mut self) {
        let has_ended = |(_, is_running): &(_, mpsc::Receiver<()>)| {
            is_running.try_recv() == Err(mpsc::TryRecvError::Disconnected)
        };
        if !self.readers.is_empty()
            && self.readers.iter().all(has_ended)
            && self.next_to_check().is_none()
        {
            self.changing().shrink_caches();
        }
    }

    /// Of the documents whose diagnostics may be out of date, the one that was edited last.
    pub fn next_to_check(&self) -> Option<Url> {
        let stale = self.documents.iter().filter(|(_, document)| {
            let checked_at = document.published.as_ref().map(|it| (it.edited_at, it.revision));
            document.surroundings.is_known()
                && checked_at != Some((document.edited_at, self.workspace.revision()))
        });
        stale.max_by_key(|(_, document)| document.edited_at).map(|(uri, _)| uri.clone())
    }

    /// Takes a snapshot, which must be dropped before this thread changes anything.
    pub fn view(&self, uri: &Url) -> Option<View> {
        let document = self.documents.get(uri)?;
        let open = self.documents.iter().map(|(uri, document)| (document.file, uri.clone()));
        let loaded = self.loaded.iter().filter_map(|(path, (_, content))| match content {
            Content::Text(file) => Some((*file, Url::from_file_path(path).ok()?)),
            Content::Cubin(_) | Content::Disassembled(_) => None,
        });
        let path = document.surroundings.path.as_ref();
        let own_folder = path.and_then(|path| path.parent()).map(PathBuf::from);
        Some(View {
            snapshot: self.workspace.snapshot(),
            file: document.file,
            uris: open.chain(loaded).collect(),
            abilities: self.abilities,
            hint_kinds: self.settings.inlay_hints,
            sources: SourceFiles::new(self.files.clone(), self.folders.clone(), own_folder),
        })
    }
}

fn too_large(uri: &Url) -> String {
    format!("{uri} is over the limit of 1 GiB; `cuobjdump -arch` or `-fun` writes a smaller dump")
}
