//! The salsa database and its inputs.
//!
//! Only an item's text has low durability. So after an edit inside a body, salsa knows without
//! looking that everything derived from summaries and images still holds.

use std::sync::Arc;

use ptxls_syntax::ItemKind;
use salsa::{Durability, Setter};

use super::Summary;
use super::cancellation::poll_cancellation;
use super::config::Config;
use super::elf::Elf;
use crate::isa::Target;

pub use salsa::Database as Db;

/// A function, a run of declarations, an ELF section or a dump's header.
#[salsa::input(debug)]
pub struct Item {
    #[returns(deref)]
    pub text: Box<str>,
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
    #[returns(ref)]
    pub sources: ImageSources,
    #[returns(ref)]
    pub config: Arc<Config>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ImageContents {
    pub items: Vec<Item>,
    /// What the text says, or else what the user set. Pasted lines may have neither.
    pub target: Option<Target>,
}

/// What tells more about an image's SASS, in the same file or beside it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ImageSources {
    pub ptx: Option<Image>,
    pub elf: Option<Image>,
    pub cubin: Option<Arc<Elf>>,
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

    pub fn items_of_kind(self, db: &dyn Db, kind: ItemKind) -> impl Iterator<Item = Item> {
        self.items(db).iter().copied().filter(move |item| item.kind(db) == kind)
    }
}

#[salsa::db]
#[derive(Clone, Default)]
pub struct Database {
    storage: salsa::Storage<Self>,
}

#[salsa::db]
impl salsa::Database for Database {}

/// The database with its spare inputs. Salsa never frees an input, so they are emptied and reused.
pub(super) struct Inputs {
    pub db: Database,
    /// The image of items that have not been placed yet.
    no_image: Image,
    spare_items: Vec<Item>,
    spare_images: Vec<Image>,
}

impl Inputs {
    pub fn new(on_event: Option<Box<dyn Fn(salsa::Event) + Send + Sync>>) -> Inputs {
        ptxls_syntax::allow_interruption(poll_cancellation);
        let db = Database { storage: salsa::Storage::new(on_event) };
        Inputs { no_image: empty_image(&db), db, spare_items: Vec::new(), spare_images: Vec::new() }
    }

    pub fn new_item(&mut self, text: Box<str>, summary: Summary) -> Item {
        let Some(item) = self.spare_items.pop() else {
            let builder = Item::builder(text, summary, self.no_image);
            return builder
                .durability(Durability::HIGH)
                .text_durability(Durability::LOW)
                .new(&self.db);
        };
        self.update_item(item, text, summary);
        item
    }

    /// Returns whether the summary changed.
    pub fn update_item(&mut self, item: Item, text: Box<str>, summary: Summary) -> bool {
        item.set_text(&mut self.db).to(text);
        let is_changed = *item.summary(&self.db) != summary;
        if is_changed {
            item.set_summary(&mut self.db).to(summary);
        }
        is_changed
    }

    pub fn free_item(&mut self, item: Item) {
        self.update_item(item, "".into(), Summary::empty(ItemKind::Text));
        self.spare_items.push(item);
    }

    pub fn new_image(&mut self) -> Image {
        self.spare_images.pop().unwrap_or_else(|| empty_image(&self.db))
    }

    pub fn set_contents(&mut self, image: Image, contents: ImageContents) {
        for &item in &contents.items {
            if item.image(&self.db) != image {
                item.set_image(&mut self.db).to(image);
            }
        }
        if *image.contents(&self.db) != contents {
            image.set_contents(&mut self.db).to(contents);
        }
    }

    /// Returns whether they changed.
    pub fn set_sources(&mut self, image: Image, sources: ImageSources) -> bool {
        let is_changed = *image.sources(&self.db) != sources;
        if is_changed {
            image.set_sources(&mut self.db).to(sources);
        }
        is_changed
    }

    pub fn set_config(&mut self, image: Image, config: &Arc<Config>) {
        if image.config(&self.db) != config {
            image.set_config(&mut self.db).to(config.clone());
        }
    }

    pub fn free_image(&mut self, image: Image) {
        self.set_contents(image, ImageContents::default());
        self.set_sources(image, ImageSources::default());
        self.spare_images.push(image);
    }
}

fn empty_image(db: &Database) -> Image {
    Image::builder(Default::default(), Default::default(), Default::default())
        .durability(Durability::HIGH)
        .new(db)
}
