//! Lossless syntax for PTX, PTXPlus, SASS listings and `cuobjdump` dumps.
//!
//! [`scan`] cuts any text into items of one language each, [`parse`] turns an item into a
//! [`Tree`] whose text equals the item's, and [`ptx`], [`sass`] and [`elf`] give typed views of it.
//! All offsets are relative to the item.
//!
//! This crate serves `ptxls`. It has no stable interface of its own.

mod cache;
pub mod elf;
mod error;
pub mod hidden;
mod kind;
mod lexeme;
mod parser;
pub mod ptx;
pub mod sass;
pub mod scan;
mod tree;

pub use error::{SyntaxError, SyntaxErrorKind};
pub use kind::SyntaxKind;
pub use parser::{MAX_NESTING, allow_interruption};
pub use rowan::{TextRange, TextSize};
pub use scan::{ItemKind, Language};
pub use tree::{Element, Node, Token, Tree};

/// Parses one item. The text must be shorter than 4 GiB.
pub fn parse(language: Language, text: &str) -> Tree {
    match language {
        Language::Ptx => ptx::parse(text),
        Language::Sass => sass::parse(text),
        Language::Elf | Language::Text => elf::parse(text),
    }
}
