//! The text of one item.

use std::ops::{Deref, Range};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub enum ItemText {
    Own(Box<str>),
    /// A range of a whole file's text. That stays in memory as long as any of its items does.
    Part(Arc<String>, Range<usize>),
}

impl From<&str> for ItemText {
    fn from(text: &str) -> ItemText {
        ItemText::Own(text.into())
    }
}

impl Deref for ItemText {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            ItemText::Own(text) => text,
            ItemText::Part(whole, range) => &whole[range.clone()],
        }
    }
}
