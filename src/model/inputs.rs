//! Every write to the salsa database.
//!
//! Salsa never frees an input, so those of closed files are emptied and reused.

use std::sync::Arc;

use ptxls_syntax::ItemKind;
use salsa::{Durability, Setter};

use super::cancellation::poll_cancellation;
use super::changes::Changes;
use super::config::Config;
use super::database::{Companion, Database, Db, File, Image, ImageContents, Item};
use super::item_text::ItemText;
use super::profile::Profile;
use super::summary::Summary;

pub(super) struct Inputs {
    /// It is written only through [`Inputs::set_text`] and [`Inputs::restructuring`].
    db: Database,
    changes: Changes,
    spare_items: Vec<Item>,
    spare_images: Vec<Image>,
    spare_files: Vec<File>,
}

impl Inputs {
    pub fn new(db: Database) -> Inputs {
        ptxls_syntax::allow_interruption(poll_cancellation);
        Inputs {
            db,
            changes: Changes::default(),
            spare_items: Vec::new(),
            spare_images: Vec::new(),
            spare_files: Vec::new(),
        }
    }

    pub fn db(&self) -> &Database {
        &self.db
    }

    pub fn changes(&self) -> &Changes {
        &self.changes
    }

    fn set_text(&mut self, item: Item, text: ItemText) {
        self.changes.note_text(item);
        item.set_text(&mut self.db).to(text);
    }

    /// The database, for a write to anything but an item's text.
    fn restructuring(&mut self) -> &mut Database {
        self.changes.note_structure();
        &mut self.db
    }

    /// Cancels the work on every snapshot, and waits until they are dropped.
    pub fn end_snapshots(&mut self) {
        self.db.trigger_cancellation();
    }

    pub fn shrink_caches(&mut self) {
        self.db.trigger_lru_eviction();
    }

    /// `likely_image` spares [`Inputs::set_contents`] a write if it is right.
    pub fn new_item(&mut self, text: ItemText, summary: Summary, likely_image: Image) -> Item {
        let Some(item) = self.spare_items.pop() else {
            let builder = Item::builder(text, summary, likely_image);
            return builder
                .durability(Durability::HIGH)
                .text_durability(Durability::LOW)
                .new(&self.db);
        };
        self.update_item(item, text, summary);
        item
    }

    /// Returns whether the summary changed.
    pub fn update_item(&mut self, item: Item, text: ItemText, summary: Summary) -> bool {
        self.set_text(item, text);
        let is_changed = *item.summary(&self.db) != summary;
        if is_changed {
            item.set_summary(self.restructuring()).to(summary);
        }
        is_changed
    }

    pub fn free_item(&mut self, item: Item) {
        self.update_item(item, "".into(), Summary::empty(ItemKind::Text));
        self.spare_items.push(item);
    }

    pub fn new_image(&mut self, file: File) -> Image {
        let Some(image) = self.spare_images.pop() else { return empty_image(&self.db, file) };
        image.set_file(self.restructuring()).to(file);
        image
    }

    pub fn set_contents(&mut self, image: Image, contents: ImageContents) {
        for &item in &contents.items {
            if item.image(&self.db) != image {
                item.set_image(self.restructuring()).to(image);
            }
        }
        if *image.contents(&self.db) != contents {
            image.set_contents(self.restructuring()).to(contents);
        }
    }

    pub fn set_config(&mut self, image: Image, config: &Arc<Config>) {
        if image.config(&self.db) != config {
            image.set_config(self.restructuring()).to(config.clone());
        }
    }

    pub fn free_image(&mut self, image: Image) {
        self.set_contents(image, ImageContents::default());
        self.spare_images.push(image);
    }

    pub fn new_file(&mut self) -> File {
        self.spare_files.pop().unwrap_or_else(|| empty_file(&self.db))
    }

    pub fn set_images(&mut self, file: File, images: &[Image]) {
        if file.images(&self.db) != images {
            file.set_images(self.restructuring()).to(images.to_vec());
        }
    }

    pub fn set_companions(&mut self, file: File, companions: Vec<Companion>) {
        if file.companions(&self.db) != companions {
            file.set_companions(self.restructuring()).to(companions);
        }
    }

    pub fn set_profile(&mut self, file: File, profile: Option<Arc<Profile>>) {
        if *file.profile(&self.db) != profile {
            file.set_profile(self.restructuring()).to(profile);
        }
    }

    pub fn free_file(&mut self, file: File) {
        self.set_profile(file, None);
        self.set_images(file, &[]);
        self.set_companions(file, Vec::new());
        self.spare_files.push(file);
    }
}

fn empty_image(db: &Database, file: File) -> Image {
    Image::builder(Default::default(), file, Default::default())
        .durability(Durability::HIGH)
        .new(db)
}

fn empty_file(db: &Database) -> File {
    File::builder(Vec::new(), Vec::new(), None).durability(Durability::HIGH).new(db)
}
