//! Gives each document the settings and the companions that its survey found. Nothing here reads a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tower_lsp::lsp_types::Url;

use super::document::OpenDocument;
use super::settings::Settings;
use super::state::State;
use crate::host::companions::{self, Found, Loaded};
use crate::host::stamp::Stamp;
use crate::host::watch::Interests;
use crate::model::Workspace;
use crate::model::config::Config;
use crate::model::links::{Mismatch, Provenance};
use crate::model::{Companion, Content, FileId};

/// How the server holds the content of a file.
pub(super) enum Held {
    InEditor,
    /// It was read from disk, when the file had this stamp.
    Loaded(Stamp),
}

impl Held {
    /// Whether it makes reading `found` needless.
    pub fn is_as(&self, found: &Found) -> bool {
        match self {
            Held::InEditor => true,
            Held::Loaded(stamp) => *stamp == found.stamp,
        }
    }
}

/// A request that this cancels is for an unchanged document, and so starts again.
fn configure(workspace: &mut Workspace, settings: &Settings, document: &OpenDocument) {
    let mut config = document.surroundings.config.clone();
    config.gpgpu_sim |= settings.gpgpu_sim;
    workspace.configure(document.file, Arc::new(config), settings.arch);
}

impl State {
    pub fn survey_all_again(&self) {
        self.documents.values().for_each(|document| document.surroundings.wake.notify_one());
    }

    pub fn survey_again_for(&self, changed: &Path) {
        let all = self.documents.values().map(|document| &document.surroundings);
        all.filter(|it| it.interests.include(changed)).for_each(|it| it.wake.notify_one());
    }

    /// The open listings that may take their PTX or their ELF from this open document.
    pub fn listings_linked_to(&self, companion: &Url) -> Vec<Url> {
        let path = self.documents.get(companion).and_then(|it| it.surroundings.path.as_ref());
        let linked = self.documents.iter().filter(|(_, document)| {
            document.surroundings.companions.iter().any(|found| Some(&found.path) == path)
        });
        linked.map(|(uri, _)| uri.clone()).collect()
    }

    pub fn held_files(&self) -> FxHashMap<PathBuf, Held> {
        let loaded =
            self.loaded.iter().map(|(path, (stamp, _))| (path.clone(), Held::Loaded(*stamp)));
        let open = self.open_texts().into_keys().map(|path| (path, Held::InEditor));
        loaded.chain(open).collect()
    }

    /// A broken file leaves the last good settings in force.
    pub fn set_config(&mut self, uri: &Url, config: anyhow::Result<Config>) {
        let Some(document) = self.documents.get_mut(uri) else { return };
        let seen = &mut document.surroundings;
        let error = config.map(|config| seen.config = config).err().map(|it| format!("{it:#}"));
        if error != seen.config_error {
            self.complaints.extend(error.clone());
            seen.config_error = error;
        }
        configure(&mut self.workspace, &self.settings, document);
    }

    pub fn configure_all(&mut self) {
        for document in self.documents.values() {
            configure(&mut self.workspace, &self.settings, document);
        }
    }

    pub fn set_companions(&mut self, uri: &Url, surveyed: Vec<(Found, Option<Loaded>)>) {
        let mut companions = Vec::new();
        for (found, loaded) in surveyed {
            // Another document's survey may have brought the same file meanwhile.
            let is_new =
                self.loaded.get(&found.path).is_none_or(|(stamp, _)| *stamp != found.stamp);
            if let Some(loaded) = loaded.filter(|_| is_new) {
                self.unload(&found.path);
                let content = loaded.open(&mut self.workspace);
                self.loaded.insert(found.path.clone(), (found.stamp, content));
            }
            companions.push(found);
        }
        let Some(document) = self.documents.get_mut(uri) else { return };
        document.surroundings.companions = companions;
        document.surroundings.is_known.send_replace(true);
        self.attach_companions();
    }

    /// An editor opens a disassembly a little later, and may close and reopen it without asking again.
    pub fn set_binary(&mut self, listing: Url, binary: Companion) {
        const MOST_CLOSED: usize = 8;
        self.disassembled.retain(|(other, _)| *other != listing);
        self.disassembled.insert(0, (listing, binary));
        let mut closed = 0;
        self.disassembled.retain(|(uri, _)| {
            let is_open = self.documents.contains_key(uri);
            closed += usize::from(!is_open);
            is_open || closed <= MOST_CLOSED
        });
        self.followed.retain(|uri, _| self.disassembled.iter().any(|(kept, _)| kept == uri));
        self.attach_companions();
    }

    /// Gives every document its companions, and unloads the files that none needs any more.
    pub fn attach_companions(&mut self) {
        let open = self.open_texts();
        let mut needed = FxHashSet::default();
        for (uri, document) in &self.documents {
            let binaries = self.disassembled.iter().filter(|(listing, _)| listing == uri);
            let mut companions: Vec<_> = binaries.map(|(_, binary)| binary.clone()).collect();
            for found in &document.surroundings.companions {
                match content_of(found, &open, &self.loaded) {
                    Some(content) => companions.push(found.companion(content)),
                    // The editor has closed its copy, so the one on disk must be read.
                    None => {
                        document.surroundings.is_known.send_replace(false);
                        document.surroundings.wake.notify_one();
                    }
                }
                if found.mismatch.is_none() && !open.contains_key(&found.path) {
                    needed.insert(found.path.clone());
                }
            }
            self.workspace.set_companions(document.file, companions);
        }
        let needless = self.loaded.keys().filter(|&path| !needed.contains(path));
        needless.cloned().collect::<Vec<_>>().iter().for_each(|path| self.unload(path));
    }

    pub fn set_interests(&mut self, uri: &Url, interests: Interests) {
        let Some(document) = self.documents.get_mut(uri) else { return };
        if document.surroundings.interests != interests {
            document.surroundings.interests = interests;
            // An event that came during the survey was held against the old interests.
            document.surroundings.wake.notify_one();
            self.update_watches();
        }
    }

    pub fn update_watches(&self) {
        let Some(watcher) = &self.watcher else { return };
        let folders = self.documents.values().flat_map(|it| it.surroundings.interests.folders());
        watcher.watch(folders.map(Path::to_owned).collect());
    }

    /// The files that the editor has open. Its idea of a cubin's text is of no use.
    fn open_texts(&self) -> FxHashMap<PathBuf, FileId> {
        let documents = self.documents.values();
        let files = documents.filter_map(|it| Some((it.surroundings.path.clone()?, it.file)));
        files.filter(|(path, _)| !companions::is_cubin(path)).collect()
    }

    fn unload(&mut self, path: &Path) {
        if let Some((_, Content::Text(file))) = self.loaded.remove(path) {
            self.close_file(file);
        }
    }
}

/// The editor's copy goes before the one on disk, since it may have unsaved changes. Those may even
/// make a file of the listing's name fit that on disk does not.
fn content_of(
    found: &Found,
    open: &FxHashMap<PathBuf, FileId>,
    loaded: &FxHashMap<PathBuf, (Stamp, Content)>,
) -> Option<Result<Content, Mismatch>> {
    match (open.get(&found.path), &found.mismatch) {
        (Some(&file), mismatch)
            if mismatch.is_none() || found.provenance == Provenance::SameStem =>
        {
            Some(Ok(Content::Text(file)))
        }
        (_, Some(mismatch)) => Some(Err(mismatch.clone())),
        (_, None) => loaded.get(&found.path).map(|(_, content)| Ok(content.clone())),
    }
}
