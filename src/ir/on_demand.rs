//! A function's IR for a pass over a whole file, which builds, uses and drops it.

use std::cell::OnceCell;

use super::control::Structure;
use super::function::Function;
use super::lift::lift;
use super::lower::lower;
use crate::model::memory::Layout;
use crate::model::{self, Db, Image, Instructions};

/// Each part is built when it is first asked for. Every call must pass the same function.
#[derive(Default)]
pub struct OnDemand {
    function: OnceCell<Function>,
    structure: OnceCell<Structure>,
}

impl OnDemand {
    pub fn function(&self, db: &dyn Db, image: Image, instructions: Instructions) -> &Function {
        self.function.get_or_init(|| match instructions {
            Instructions::Sass(listing) => lift(listing, &Layout::of_listing(db, image, listing)),
            Instructions::Ptx(body) => lower(body, model::module_scope(db, image)),
        })
    }

    pub fn structure(&self, function: &Function) -> &Structure {
        self.structure.get_or_init(|| Structure::new(function))
    }
}
