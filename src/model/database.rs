//! The salsa database and its inputs.
//!
//! Only an item's text has low durability. So after an edit inside a body, salsa knows without
//! looking that everything derived from summaries and images still holds.

use std::cmp::Ordering;
use std::path::PathBuf;
use std::sync::Arc;

use ptxls_syntax::ItemKind;

use super::Summary;
use super::config::Config;
use super::elf::Elf;
use super::item_text::ItemText;
use super::links::{Mismatch, Provenance, Role};
use super::profile::Profile;
use crate::isa::Target;

pub use salsa::Database as Db;

/// A function, a run of declarations, an ELF section or a dump's header.
#[salsa::input(debug)]
pub struct Item {
    #[returns(deref)]
    pub text: ItemText,
    #[returns(ref)]
    pub summary: Summary,
    #[returns(copy)]
    pub image: Image,
}

/// One module for one target. It scopes names.
#[salsa::input]
pub struct Image {
    #[returns(ref)]
    pub contents: ImageContents,
    #[returns(copy)]
    pub file: File,
    #[returns(ref)]
    pub config: Arc<Config>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ImageContents {
    pub items: Vec<Item>,
    /// What the text says, or else what the user set. Pasted lines may have neither.
    pub target: Option<Target>,
}

/// An open file.
#[salsa::input(debug)]
pub struct File {
    #[returns(deref)]
    pub images: Vec<Image>,
    /// The files that may hold its PTX and its ELF, the likeliest first.
    #[returns(deref)]
    pub companions: Vec<Companion>,
    /// The profile that the user gave it. Only the functions that this measured get its figures.
    #[returns(ref)]
    pub profile: Option<Arc<Profile>>,
}

/// Names an open file. Unlike its salsa input, it is never used again for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    /// Counts the files in the order of opening.
    pub(super) number: u64,
    pub(super) input: File,
}

/// A file that is offered as a listing's PTX or ELF. It is linked only to the images that it fits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Companion {
    pub role: Role,
    /// How messages name it.
    pub path: PathBuf,
    pub provenance: Provenance,
    /// A file that the search on disk has already refused comes with the reason alone.
    pub content: Result<Content, Mismatch>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Text(FileId),
    Cubin(Arc<Elf>),
    /// For each listing in the file, in order, the cubin that it was disassembled from.
    Disassembled(Vec<Option<Arc<Elf>>>),
}

impl Companion {
    /// Makes a companion whose path the user gave.
    pub fn named(role: Role, path: impl Into<PathBuf>, content: Content) -> Companion {
        Companion { role, path: path.into(), provenance: Provenance::Named, content: Ok(content) }
    }

    /// Makes a companion of the binary that the file was disassembled from.
    pub fn disassembled(binary: impl Into<PathBuf>, cubins: Vec<Option<Arc<Elf>>>) -> Companion {
        let content = Ok(Content::Disassembled(cubins));
        Companion {
            role: Role::Elf,
            path: binary.into(),
            provenance: Provenance::SameFile,
            content,
        }
    }
}

impl Ord for FileId {
    fn cmp(&self, other: &FileId) -> Ordering {
        self.number.cmp(&other.number)
    }
}

impl PartialOrd for FileId {
    fn partial_cmp(&self, other: &FileId) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Image({:?})", self.0)
    }
}

impl Item {
    pub fn kind(self, db: &dyn Db) -> ItemKind {
        self.summary(db).kind
    }
}

impl Image {
    pub fn items(self, db: &dyn Db) -> &[Item] {
        &self.contents(db).items
    }

    pub fn target(self, db: &dyn Db) -> Option<Target> {
        self.contents(db).target
    }

    /// The images of its file, itself among them.
    pub fn all_in_file(self, db: &dyn Db) -> &[Image] {
        self.file(db).images(db)
    }

    pub fn items_of_kind(self, db: &dyn Db, kind: ItemKind) -> impl Iterator<Item = Item> {
        self.items(db).iter().copied().filter(move |item| item.kind(db) == kind)
    }
}

#[salsa::db]
#[derive(Clone, Default)]
pub struct Database {
    storage: salsa::Storage<Self>,
}

impl Database {
    /// `on_event` hears of each query that runs.
    pub fn new(on_event: Option<Box<dyn Fn(salsa::Event) + Send + Sync>>) -> Database {
        Database { storage: salsa::Storage::new(on_event) }
    }
}

#[salsa::db]
impl salsa::Database for Database {}
