//! One function, as every section of the report reads it.

use std::cell::OnceCell;

use ptxls_syntax::ItemKind;

use crate::ir;
use crate::isa::Target;
use crate::model::launch::Launch;
use crate::model::memory::Layout;
use crate::model::ptx::{Body, resolve_bodies};
use crate::model::sass::Listing;
use crate::model::{self, Db, Image, Item};

pub struct Kernel<'db> {
    pub db: &'db dyn Db,
    pub image: Image,
    pub code: Code,
    pub launch: Launch,
    function: OnceCell<ir::Function>,
}

pub enum Code {
    Sass(Listing),
    Ptx(Body),
}

impl<'db> Kernel<'db> {
    /// The functions that have their code in `item`, kernels or not.
    pub fn all_in(db: &'db dyn Db, item: Item) -> Vec<Kernel<'db>> {
        let image = item.image(db);
        let kernel = |launch, code| Kernel { db, image, code, launch, function: OnceCell::new() };
        if item.kind(db) == ItemKind::SassFunction {
            let listing = model::decode(db, item);
            return vec![kernel(Launch::of_listing(db, image, &listing), Code::Sass(listing))];
        }
        let bodies = resolve_bodies(db, item, &model::parse(db, item)).into_iter();
        let defined = bodies.filter(|body| body.is_defined);
        defined.map(|body| kernel(Launch::of_ptx(db, image, &body.name), Code::Ptx(body))).collect()
    }

    /// It is empty for pasted lines.
    pub fn symbol(&self) -> &str {
        match &self.code {
            Code::Sass(listing) => listing.name.as_deref().unwrap_or_default(),
            Code::Ptx(body) => &body.name,
        }
    }

    pub fn is_kernel(&self) -> bool {
        match &self.code {
            Code::Sass(listing) => Layout::of_listing(self.db, self.image, listing).is_kernel,
            Code::Ptx(body) => body.is_kernel,
        }
    }

    pub fn target(&self) -> Option<Target> {
        self.image.target(self.db)
    }

    pub fn listing(&self) -> Option<&Listing> {
        match &self.code {
            Code::Sass(listing) => Some(listing),
            Code::Ptx(_) => None,
        }
    }

    /// Its IR, which the first section to ask builds for all.
    pub fn function(&self) -> &ir::Function {
        self.function.get_or_init(|| match &self.code {
            Code::Sass(listing) => {
                ir::lift(listing, &Layout::of_listing(self.db, self.image, listing))
            }
            Code::Ptx(body) => ir::lower(body, model::module_scope(self.db, self.image)),
        })
    }
}
