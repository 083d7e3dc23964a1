//! The open files: changed in order through a [`Workspace`], and read through [`Snapshot`]s.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use ptxls_syntax::{ItemKind, TextRange};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::changes::{Changes, Revision};
use super::config::Config;
use super::database::{Companion, Content, Database, Db, FileId, ImageContents, Item};
use super::document::{Document, PlacedItem};
use super::inputs::Inputs;
use super::profile::{self, Profile};
use super::scanned::Scanned;
use super::{images, links, queries};
use crate::isa::Target;

#[derive(Default, PartialEq)]
struct Settings {
    config: Arc<Config>,
    default_target: Option<Target>,
}

pub struct Workspace {
    inputs: Inputs,
    documents: FxHashMap<FileId, Arc<Document>>,
    settings: FxHashMap<FileId, Settings>,
    files_opened: u64,
}

/// The files at one moment. The next change cancels the queries on it, then waits until it is dropped.
#[derive(Clone)]
pub struct Snapshot {
    db: Database,
    documents: FxHashMap<FileId, Arc<Document>>,
    changes: Changes,
    is_cancelled: Arc<AtomicBool>,
    mapped: Arc<AtomicUsize>,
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
            inputs: Inputs::new(Database::new(on_event)),
            documents: FxHashMap::default(),
            settings: FxHashMap::default(),
            files_opened: 0,
        }
    }

    /// Grows with every change.
    pub fn revision(&self) -> Revision {
        self.inputs.changes().now()
    }

    /// Panics if the file is closed.
    pub fn document(&self, file: FileId) -> &Document {
        &self.documents[&file]
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            db: self.inputs.db().clone(),
            documents: self.documents.clone(),
            changes: self.inputs.changes().clone(),
            is_cancelled: Arc::default(),
            mapped: Arc::default(),
        }
    }

    /// `fallback` is the kind of the first item, where the content does not tell.
    pub fn open(&mut self, text: &str, fallback: ItemKind) -> FileId {
        self.open_scanned(Scanned::new(text, fallback))
    }

    pub fn open_scanned(&mut self, text: Scanned) -> FileId {
        self.inputs.end_snapshots();
        self.files_opened += 1;
        let file = FileId { number: self.files_opened, input: self.inputs.new_file() };
        self.documents.insert(file, Arc::new(Document::new(&mut self.inputs, file.input, text)));
        self.settings.insert(file, Settings::default());
        self.regroup(file);
        file
    }

    /// `range` must lie in the file, on character boundaries.
    pub fn edit(&mut self, file: FileId, range: TextRange, replacement: &str) {
        // A document that a snapshot still shared would have to be copied.
        self.inputs.end_snapshots();
        let Some(document) = self.documents.get_mut(&file) else { return };
        if Arc::make_mut(document).edit(&mut self.inputs, range, replacement) {
            self.regroup(file);
        }
    }

    /// Returns the file's items, which are now empty. Salsa drops a result only when it computes the
    /// next, so a higher layer frees what it keeps for them by asking about them once more.
    pub fn close(&mut self, file: FileId) -> Vec<Item> {
        self.inputs.end_snapshots();
        self.settings.remove(&file);
        let Some(document) = self.documents.remove(&file) else { return Vec::new() };
        let items: Vec<Item> = document.items().iter().map(|placed| placed.item).collect();
        items.iter().for_each(|&item| self.inputs.free_item(item));
        document.images.iter().for_each(|&image| self.inputs.free_image(image));
        self.inputs.free_file(file.input);
        for other in self.documents.keys() {
            let mut companions = other.input.companions(self.inputs.db()).to_vec();
            companions.retain(|companion| companion.content != Ok(Content::Text(file)));
            self.inputs.set_companions(other.input, companions);
        }
        profile::forget(self.inputs.db(), file);
        for &image in &document.images {
            links::forget(self.inputs.db(), image);
            queries::forget(self.inputs.db(), image);
        }
        items
    }

    /// `default_target` is for SASS that does not name its own.
    pub fn configure(&mut self, file: FileId, config: Arc<Config>, default_target: Option<Target>) {
        let new = Settings { config, default_target };
        if let Some(settings) = self.settings.get_mut(&file).filter(|settings| **settings != new) {
            *settings = new;
            self.inputs.end_snapshots();
            self.regroup(file);
        }
    }

    /// The likeliest come first, and those that are text must be open. If they are the same as
    /// before, no snapshot is disturbed.
    pub fn set_companions(&mut self, file: FileId, companions: Vec<Companion>) {
        if self.documents.contains_key(&file) {
            self.inputs.set_companions(file.input, companions);
        }
    }

    /// It replaces the file's last profile.
    pub fn set_profile(&mut self, file: FileId, profile: Option<Arc<Profile>>) {
        if self.documents.contains_key(&file) {
            self.inputs.set_profile(file.input, profile);
        }
    }

    /// Drops the trees that were used longest ago, which salsa otherwise does only at a change.
    /// Like a change, it cancels the snapshots.
    pub fn shrink_caches(&mut self) {
        self.inputs.shrink_caches();
    }

    fn regroup(&mut self, file: FileId) {
        let (Some(document), Some(settings)) =
            (self.documents.get_mut(&file), self.settings.get(&file))
        else {
            return;
        };
        let document = Arc::make_mut(document);
        let summaries = document.items().iter().map(|placed| placed.item.summary(self.inputs.db()));
        let groups = images::group(summaries, settings.default_target);
        for image in document.images.drain(groups.len().min(document.images.len())..) {
            self.inputs.free_image(image);
        }
        document.images.resize_with(groups.len(), || self.inputs.new_image(file.input));
        for (&image, group) in document.images.iter().zip(groups) {
            let items = document.items()[group.items].iter().map(|placed| placed.item).collect();
            self.inputs.set_contents(image, ImageContents { items, target: group.target });
            self.inputs.set_config(image, &settings.config);
        }
        self.inputs.set_images(file.input, &document.images);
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

    pub fn revision(&self) -> Revision {
        self.changes.now()
    }

    /// The items of a file whose diagnostics may differ from what they were at `since`.
    pub fn affected_items(&self, file: FileId, since: Revision) -> Vec<Item> {
        self.changes.affected_items(&self.db, self.document(file).images(), since)
    }

    /// In the order of opening.
    pub fn files(&self) -> Vec<FileId> {
        let mut files: Vec<FileId> = self.documents.keys().copied().collect();
        files.sort();
        files
    }

    /// Where an item is, in any file.
    pub fn locate(&self, item: Item) -> Option<(FileId, &PlacedItem)> {
        let image = item.image(&self.db);
        let (&file, document) =
            self.documents.iter().find(|(_, document)| document.images.contains(&image))?;
        Some((file, document.items().iter().find(|placed| placed.item == item)?))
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
        self.map_with_snapshots(inputs, |snapshot, input| work(snapshot.db(), input))
    }

    /// Like [`Snapshot::map_in_parallel`], for work that also needs to know where items lie in their files.
    pub fn map_with_snapshots<T: Sync, R: Send>(
        &self,
        inputs: &[T],
        work: impl Fn(&Snapshot, &T) -> R + Sync,
    ) -> Vec<R> {
        let (is_cancelled, mapped) = (&self.is_cancelled, &self.mapped);
        let run = |snapshot: &mut Snapshot, input: &T| {
            if is_cancelled.load(Ordering::Relaxed) {
                std::panic::resume_unwind(Box::new(salsa::Cancelled::Local));
            }
            snapshot.db.unwind_if_revision_cancelled();
            mapped.fetch_add(1, Ordering::Relaxed);
            work(snapshot, input)
        };
        match inputs {
            [only] => vec![work(self, only)],
            _ => inputs.par_iter().map_with(self.clone(), run).collect(),
        }
    }
}
