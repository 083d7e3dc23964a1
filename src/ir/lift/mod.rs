//! Lifts SASS to the IR. What an instruction means is written once, in its rule here.

mod generic;
mod lifter;
mod mentions;
mod modern;
mod modifiers;
mod opaque;
mod tesla;

pub use modern::describe_table;
pub use tesla::{Conversion, Fault, Faults, Style, convert};

use super::function::Function;
use crate::model::memory::Layout;
use crate::model::sass::Listing;

pub fn lift(listing: &Listing, layout: &Layout) -> Function {
    lift_in_style(listing, layout, Style::Faithful)
}

/// Only Tesla has more than one style.
pub fn lift_in_style(listing: &Listing, layout: &Layout, style: Style) -> Function {
    if listing.is_tesla() {
        convert(listing, layout, style).function
    } else {
        modern::lift(listing, layout)
    }
}
