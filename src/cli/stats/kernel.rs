//! One function, as every section of the report reads it.

use ptxls_syntax::ItemKind;

use crate::ide::{ItemInFile, tuning};
use crate::ir;
use crate::isa::Target;
use crate::model::launch::Launch;
use crate::model::memory::Layout;
use crate::model::ptx::{Body, resolve_bodies};
use crate::model::sass::Listing;
use crate::model::{self, Db, Image, Instructions};

pub struct Kernel<'db> {
    pub db: &'db dyn Db,
    pub image: Image,
    pub code: Code,
    pub launch: Launch,
    item: ItemInFile<'db>,
    /// Its place among the functions of its item.
    position: usize,
    ir: ir::OnDemand,
}

pub enum Code {
    Sass(Listing),
    Ptx(Body),
}

impl<'db> Kernel<'db> {
    /// The functions that have their code in an item, kernels or not.
    pub fn all_in(in_file: ItemInFile<'db>) -> Vec<Kernel<'db>> {
        let (db, item) = (in_file.db, in_file.placed.item);
        let image = item.image(db);
        let kernel = |position, launch, code| Kernel {
            db,
            image,
            code,
            launch,
            item: in_file,
            position,
            ir: ir::OnDemand::default(),
        };
        if item.kind(db) == ItemKind::SassFunction {
            let listing = model::decode(db, item);
            return vec![kernel(0, Launch::of_listing(db, image, &listing), Code::Sass(listing))];
        }
        let bodies = resolve_bodies(db, item, &model::parse(db, item)).into_iter();
        let defined = bodies.enumerate().filter(|(_, body)| body.is_defined);
        defined
            .map(|(position, body)| {
                kernel(position, Launch::of(db, image, Instructions::Ptx(&body)), Code::Ptx(body))
            })
            .collect()
    }

    /// It is empty for pasted lines.
    pub fn symbol(&self) -> &str {
        self.in_file().instructions.symbol()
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

    /// Its instructions, with their lines in the file and in the source.
    pub fn in_file(&self) -> tuning::Code<'_> {
        let instructions = match &self.code {
            Code::Sass(listing) => Instructions::Sass(listing),
            Code::Ptx(body) => Instructions::Ptx(body),
        };
        tuning::Code { item: self.item, position: self.position, instructions }
    }

    pub fn structure(&self) -> &ir::Structure {
        self.ir.structure(self.function())
    }

    /// Its IR, which the first section to ask builds for all.
    pub fn function(&self) -> &ir::Function {
        self.ir.function(self.db, self.image, self.in_file().instructions)
    }
}
