//! Lifts SASS to the IR. What an instruction means is written once, in its rule here.

mod generic;
mod lifter;
mod mentions;
mod modern;
mod opaque;
mod tesla;
mod updates;

pub use modern::describe_table;
pub use tesla::{Conversion, Fault, Faults, Style, convert};

use super::function::Function;
use crate::model::memory::Layout;
use crate::model::sass::Listing;

pub fn lift(listing: &Listing, layout: &Layout) -> Function {
    if listing.is_tesla() {
        convert(listing, layout, Style::Faithful).function
    } else {
        modern::lift(listing, layout)
    }
}
