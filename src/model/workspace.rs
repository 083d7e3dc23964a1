//! The open files: changed in order through a [`Workspace`], and read through [`Snapshot`]s.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use ptxls_syntax::{ItemKind, Language, TextRange};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::config::Config;
use super::database::{Database, ImageSources, Inputs};
use super::elf::Elf;
use super::{Db, Document, Entry, Item, images};
use crate::isa::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u64);

/// The files beside a listing that tell more about it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Companions {
    pub ptx: Option<FileId>,
    pub elf: Option<FileId>,
    pub cubin: Option<Arc<Elf>>,
}

#[derive(Default)]
struct Settings {
    config: Arc<Config>,
    default_target: Option<Target>,
    companions: Companions,
}

pub struct Workspace {
    inputs: Inputs,
    documents: FxHashMap<FileId, Arc<Document>>,
    settings: FxHashMap<FileId, Settings>,
    revision: u64,
}

/// The files at one moment. The next change cancels the queries on it, then waits until it is dropped.
#[derive(Clone)]
pub struct Snapshot {
    db: Database,
    documents: FxHashMap<FileId, Arc<Document>>,
    is_cancelled: Arc<AtomicBool>,
    mapped: Arc<AtomicUsize>,
    pub revision: u64,
}

impl Default for Workspace {
    fn default() -> Workspace {
        Workspace::with_listener(None)
    }
}

impl Workspace {
    /// `on_event` hears of each query that runs.
    pub fn with_listener(on_event: Option<Box<dyn Fn(salsa::Event) + Send + Sync>>) -> Workspace {
        Workspace {
            inputs: Inputs::new(on_event),
            documents: FxHashMap::default(),
            settings: FxHashMap::default(),
            revision: 0,
        }
    }

    /// Grows with every change.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            db: self.inputs.db.clone(),
            documents: self.documents.clone(),
            is_cancelled: Arc::default(),
            mapped: Arc::default(),
            revision: self.revision,
        }
    }

    /// `fallback` is the kind of the first item, where the content does not tell.
    pub fn open(&mut self, text: &str, fallback: ItemKind) -> FileId {
        self.begin_change();
        let file = FileId(self.revision);
        self.documents
            .insert(file, Arc::new(Document::new(&mut self.inputs, text, fallback, self.revision)));
        self.settings.insert(file, Settings::default());
        self.regroup(file);
        file
    }

    /// `range` must lie in the file, on character boundaries.
    pub fn edit(&mut self, file: FileId, range: TextRange, replacement: &str) {
        self.begin_change();
        let Some(document) = self.documents.get_mut(&file) else { return };
        let document = Arc::make_mut(document);
        // Data sections have no summary, yet the checks of every listing read them.
        let is_data = |entry: &Entry| {
            entry.kind.language() == Language::Elf || entry.kind == ItemKind::SassData
        };
        let touches_data = document.entries_in(range).iter().any(is_data);
        if document.edit(&mut self.inputs, range, replacement, self.revision) || touches_data {
            self.regroup(file);
        }
    }

    pub fn close(&mut self, file: FileId) {
        self.begin_change();
        self.settings.remove(&file);
        let Some(document) = self.documents.remove(&file) else { return };
        document.entries().iter().for_each(|entry| self.inputs.free_item(entry.item));
        document.images.iter().for_each(|&image| self.inputs.free_image(image));
        self.relink_users_of(file);
        super::queries::forget(&self.inputs.db, &document);
    }

    /// `default_target` is for SASS that does not name its own.
    pub fn configure(&mut self, file: FileId, config: Arc<Config>, default_target: Option<Target>) {
        let Some(settings) = self.settings.get_mut(&file) else { return };
        if (&settings.config, settings.default_target) != (&config, default_target) {
            (settings.config, settings.default_target) = (config, default_target);
            self.begin_change();
            self.regroup(file);
        }
    }

    pub fn set_companions(&mut self, file: FileId, companions: Companions) {
        let Some(settings) = self.settings.get_mut(&file) else { return };
        if settings.companions != companions {
            settings.companions = companions;
            self.begin_change();
            self.relink(file);
        }
    }

    /// Drops the trees that were used longest ago, which salsa otherwise does only at a change.
    /// Like a change, it cancels the snapshots.
    pub fn shrink_caches(&mut self) {
        self.inputs.db.trigger_lru_eviction();
    }

    /// Ends the snapshots first, so that no document is shared and has to be copied.
    fn begin_change(&mut self) {
        self.inputs.db.trigger_cancellation();
        self.revision += 1;
    }

    fn regroup(&mut self, file: FileId) {
        let (Some(document), Some(settings)) =
            (self.documents.get_mut(&file), self.settings.get(&file))
        else {
            return;
        };
        let document = Arc::make_mut(document);
        let groups = images::group(&self.inputs.db, document.entries(), settings.default_target);
        for image in document.images.drain(groups.len().min(document.images.len())..) {
            self.inputs.free_image(image);
        }
        document.images.resize_with(groups.len(), || self.inputs.new_image());
        for (&image, contents) in document.images.iter().zip(groups) {
            self.inputs.set_contents(image, contents);
            self.inputs.set_config(image, &settings.config);
        }
        self.relink(file);
        self.relink_users_of(file);
    }

    fn relink_users_of(&mut self, companion: FileId) {
        let uses = |settings: &Settings| {
            [settings.companions.ptx, settings.companions.elf].contains(&Some(companion))
        };
        let users: Vec<FileId> = self
            .settings
            .iter()
            .filter(|(_, settings)| uses(settings))
            .map(|(&file, _)| file)
            .collect();
        users.into_iter().for_each(|file| self.relink(file));
    }

    fn relink(&mut self, file: FileId) {
        let companions = &self.settings[&file].companions;
        let images_of = |file: Option<FileId>| {
            file.and_then(|file| self.documents.get(&file))
                .map_or(&[][..], |document| document.images())
        };
        let (db, own) = (&self.inputs.db, images_of(Some(file)));
        let ptx_beside = images::pair(db, own, images_of(companions.ptx), Language::Ptx);
        let ptx_within = images::pair(db, own, own, Language::Ptx);
        let elf_beside = images::pair(db, own, images_of(companions.elf), Language::Elf);
        for image in own {
            let sources = ImageSources {
                ptx: ptx_beside.get(image).or(ptx_within.get(image)).copied(),
                elf: elf_beside.get(image).copied(),
                cubin: companions.cubin.clone(),
            };
            self.inputs.set_sources(*image, sources);
        }
        if let Some(document) = self.documents.get_mut(&file) {
            Arc::make_mut(document).scope_revision = self.revision;
        }
    }
}

impl Snapshot {
    pub fn db(&self) -> &dyn Db {
        &self.db
    }

    /// Panics if the file was closed before the snapshot was taken.
    pub fn document(&self, file: FileId) -> &Document {
        &self.documents[&file]
    }

    /// In the order of opening.
    pub fn files(&self) -> Vec<FileId> {
        let mut files: Vec<FileId> = self.documents.keys().copied().collect();
        files.sort();
        files
    }

    /// Where an item is, in any file.
    pub fn locate(&self, item: Item) -> Option<(FileId, &Entry)> {
        let image = item.image(&self.db);
        let (&file, document) =
            self.documents.iter().find(|(_, document)| document.images.contains(&image))?;
        Some((file, document.entries().iter().find(|entry| entry.item == item)?))
    }

    /// Returns a function that stops the work on this snapshot, from any thread.
    pub fn canceller(&self) -> impl Fn() + Send + Sync + use<> {
        let (token, is_cancelled) = (self.db.cancellation_token(), self.is_cancelled.clone());
        move || {
            is_cancelled.store(true, Ordering::Relaxed);
            token.cancel();
        }
    }

    /// Returns a function that tells any thread how many inputs `map_in_parallel` has been through.
    pub fn progress(&self) -> impl Fn() -> usize + Send + use<> {
        let mapped = self.mapped.clone();
        move || mapped.load(Ordering::Relaxed)
    }

    /// Runs `work` on every core, each with its own handle on the database.
    pub fn map_in_parallel<T: Sync, R: Send>(
        &self,
        inputs: &[T],
        work: impl Fn(&dyn Db, &T) -> R + Sync,
    ) -> Vec<R> {
        let (is_cancelled, mapped) = (&self.is_cancelled, &self.mapped);
        let run = |db: &mut Database, input: &T| {
            if is_cancelled.load(Ordering::Relaxed) {
                std::panic::resume_unwind(Box::new(salsa::Cancelled::Local));
            }
            db.unwind_if_revision_cancelled();
            mapped.fetch_add(1, Ordering::Relaxed);
            work(db, input)
        };
        match inputs {
            [only] => vec![work(&self.db, only)],
            _ => inputs.par_iter().map_with(self.db.clone(), run).collect(),
        }
    }
}
