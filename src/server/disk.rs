//! Keeps each document in step with the files around it: its `ptxls.toml`, PTX and ELF.
//!
//! Not every editor watches files, and none watches outside its workspace, so their times are polled.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use ptxls_syntax::ItemKind;
use tower_lsp::lsp_types::Url;

use super::state::State;
use crate::host::companions::{self, Content, Found, Wanted};
use crate::host::config;
use crate::model::config::Config;
use crate::model::elf::Elf;
use crate::model::{Companions, FileId};

/// `None` for a file that is missing.
pub(super) type Stamp = Option<(SystemTime, u64)>;

/// What was last seen around a document.
#[derive(Default)]
pub(super) struct Surroundings {
    config_file: Option<(PathBuf, Stamp)>,
    config: Config,
    /// The document's scope revision when `wanted` was worked out.
    scope_revision: u64,
    wanted: Option<Wanted>,
    folder: Stamp,
    found: Found,
}

pub(super) struct Loaded {
    stamp: Stamp,
    content: Option<Companion>,
}

#[derive(Clone)]
enum Companion {
    Text(FileId),
    Cubin(Arc<Elf>),
}

impl Loaded {
    pub fn file(&self) -> Option<FileId> {
        self.content.as_ref()?.file()
    }
}

impl Companion {
    fn file(&self) -> Option<FileId> {
        match self {
            Companion::Text(file) => Some(*file),
            Companion::Cubin(_) => None,
        }
    }
}

pub(super) fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl State {
    pub fn refresh_all(&mut self) {
        let uris: Vec<Url> = self.documents.keys().cloned().collect();
        uris.iter().for_each(|uri| self.refresh(uri));
        let is_wanted = |path: &PathBuf| {
            let mut found = self.documents.values().map(|document| &document.surroundings.found);
            self.open_file_at(path).is_none()
                && found.any(|found| {
                    [&found.ptx, &found.elf].iter().any(|own| own.as_ref() == Some(path))
                })
        };
        let unwanted: Vec<PathBuf> =
            self.loaded.keys().filter(|path| !is_wanted(path)).cloned().collect();
        unwanted.iter().for_each(|path| self.unload(path));
    }

    pub fn refresh(&mut self, uri: &Url) {
        let Some(document) = self.documents.get_mut(uri) else { return };
        let (file, path) = (document.file, document.path.clone());
        let mut seen = std::mem::take(&mut document.surroundings);
        if let Some(path) = &path {
            self.reload_config(path, &mut seen);
            self.search_beside(file, path, &mut seen);
        }
        let mut config = seen.config.clone();
        config.gpgpu_sim |= self.settings.gpgpu_sim;
        let [ptx, elf] =
            [&seen.found.ptx, &seen.found.elf].map(|path| self.companion(path.as_ref()?));
        let companions = Companions {
            ptx: ptx.and_then(|ptx| ptx.file()),
            elf: elf.as_ref().and_then(Companion::file),
            cubin: if let Some(Companion::Cubin(cubin)) = elf { Some(cubin) } else { None },
        };
        // A request that these cancel is for an unchanged document, and so starts again.
        self.workspace.configure(file, Arc::new(config), self.settings.arch);
        self.workspace.set_companions(file, companions);
        if let Some(document) = self.documents.get_mut(uri) {
            document.surroundings = seen;
        }
    }

    /// A broken file leaves the last good settings in force.
    fn reload_config(&mut self, path: &Path, seen: &mut Surroundings) {
        let config_file = config::find(path).map(|file| (file.clone(), stamp(&file)));
        if config_file != seen.config_file {
            seen.config_file = config_file;
            match config::load_for(path) {
                Ok(config) => seen.config = config,
                Err(error) => self.complaints.push(format!("{error:#}")),
            }
        }
    }

    fn search_beside(&mut self, file: FileId, path: &Path, seen: &mut Surroundings) {
        let snapshot = self.workspace.snapshot();
        let scope_revision = snapshot.document(file).scope_revision;
        let mut is_stale = false;
        if std::mem::replace(&mut seen.scope_revision, scope_revision) != scope_revision {
            let wanted = Wanted::of(&snapshot, file);
            is_stale = wanted != seen.wanted;
            seen.wanted = wanted;
        }
        let folder = path.parent().and_then(stamp);
        is_stale |= std::mem::replace(&mut seen.folder, folder) != folder;
        if is_stale {
            seen.found =
                seen.wanted.as_ref().map(|wanted| wanted.find_beside(path)).unwrap_or_default();
        }
    }

    fn open_file_at(&self, path: &Path) -> Option<FileId> {
        self.documents
            .values()
            .find(|document| document.path.as_deref() == Some(path))
            .map(|document| document.file)
    }

    /// The editor's copy where it has one, since that may have unsaved changes.
    fn companion(&mut self, path: &Path) -> Option<Companion> {
        if let Some(file) =
            self.open_file_at(path).filter(|_| path.extension().is_none_or(|it| it != "cubin"))
        {
            return Some(Companion::Text(file));
        }
        let stamp = stamp(path);
        if self.loaded.get(path).is_none_or(|loaded| loaded.stamp != stamp) {
            self.unload(path);
            let content = match companions::read(path) {
                Ok(Content::Text(text)) => {
                    Some(Companion::Text(self.workspace.open(&text, ItemKind::Text)))
                }
                Ok(Content::Cubin(elf)) => Some(Companion::Cubin(Arc::new(elf))),
                Err(error) => {
                    self.complaints.extend(stamp.map(|_| format!("{error:#}")));
                    None
                }
            };
            self.loaded.insert(path.to_owned(), Loaded { stamp, content });
        }
        self.loaded[path].content.clone()
    }

    fn unload(&mut self, path: &Path) {
        if let Some(file) = self.loaded.remove(path).and_then(|loaded| loaded.file()) {
            self.workspace.close(file);
        }
    }
}
