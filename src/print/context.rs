//! What a translation may know besides the listing.

use ptxls_syntax::ItemKind;

use crate::model::elf::Elf;
use crate::model::memory::{Declared, DeclaredFunction};
use crate::model::{self, Db, Image};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Style {
    #[default]
    Faithful,
    /// What GPGPU-Sim's converter writes, faults included.
    Compatible,
}

#[derive(Clone, Copy)]
pub struct Context<'db> {
    pub style: Style,
    /// Empty where there is none.
    pub elf: &'db Elf,
    db: &'db dyn Db,
    ptx: Option<Image>,
}

impl<'db> Context<'db> {
    pub fn new(db: &'db dyn Db, image: Image, style: Style) -> Context<'db> {
        Context { style, elf: model::elf(db, image), db, ptx: image.sources(db).ptx }
    }

    /// A function of the image's PTX, with its parameters.
    pub fn ptx_function(&self, name: &str) -> Option<&'db DeclaredFunction> {
        model::declared_function(self.db, self.ptx?, name)
    }

    /// The variables that the PTX declares between a function and the next one.
    pub fn ptx_declarations_after(
        &self,
        function: &str,
    ) -> impl Iterator<Item = &'db Declared> + use<'db> {
        let db = self.db;
        let item = self.ptx.and_then(|image| model::functions_by_name(db, image).get(function));
        let later = item.map_or(&[][..], |&item| {
            &item.image(db).items(db)[model::position_in_image(db, item) + 1..]
        });
        later
            .iter()
            .take_while(move |item| item.kind(db) == ItemKind::PtxDeclarations)
            .map(move |&item| model::declared(db, item))
    }

    /// The header and the variables of the image's PTX, run by run.
    pub fn ptx_declarations(&self) -> impl Iterator<Item = &'db Declared> + use<'db> {
        let db = self.db;
        let items = self
            .ptx
            .into_iter()
            .flat_map(move |image| image.items_of_kind(db, ItemKind::PtxDeclarations));
        items.map(move |item| model::declared(db, item))
    }
}
