//! What a file holds: its images, their names and their ELF, and each function's code.
//!
//! A [`Workspace`] takes edits and a [`Snapshot`] answers questions. Between them lies the salsa
//! database, whose unit of work is the [`Item`].

mod cancellation;
mod changes;
pub mod config;
mod database;
pub mod demangle;
pub mod diagnostic;
mod document;
pub mod elf;
mod images;
mod inputs;
mod instructions;
mod item_text;
pub mod launch;
pub mod launch_settings;
pub mod links;
pub mod memory;
pub mod origin;
pub mod profile;
pub mod ptx;
mod queries;
pub mod sass;
mod scanned;
mod summary;
#[cfg(test)]
mod tests;
mod workspace;

pub use cancellation::poll_cancellation;
pub use changes::Revision;
pub use database::{Companion, Content, Db, FileId, Image, Item};
pub use document::{Document, PlacedItem};
pub use instructions::Instructions;
pub use queries::*;
pub use scanned::Scanned;
pub use summary::Summary;
pub use workspace::{Snapshot, Workspace};
