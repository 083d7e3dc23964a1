//! One build of a function, read for a comparison.

use std::cell::OnceCell;

use ptxls_syntax::{ItemKind, TextRange, TextSize};

use super::bits::Bits;
use super::data::Data;
use super::fixed_index::FixedIndexes;
use super::shape::{Spelling, spell};
use super::wiring::Wiring;
use crate::ir::{Function, OnDemand, Structure};
use crate::isa::sass::{Flow, Opcode};
use crate::model::launch_settings::Shape;
use crate::model::sass::{Listed, Listing, Remark, RemarkKind};
use crate::model::{self, Db, Image, Instructions, Item};

pub struct Build<'db> {
    pub db: &'db dyn Db,
    pub image: Image,
    pub listing: Listing,
    /// Each place in the item where code could not be read, with the cause.
    pub unread: Vec<(TextRange, String)>,
    /// There is one of each for every instruction but the padding at the end.
    pub(super) spellings: Vec<Spelling>,
    pub(super) bits: Vec<Bits>,
    ir: OnDemand,
    wiring: OnceCell<Option<Wiring>>,
}

impl<'db> Build<'db> {
    /// `item` is a SASS function.
    pub fn new(db: &'db dyn Db, item: Item) -> Build<'db> {
        let (tree, image, text) = (model::parse(db, item), item.image(db), item.text(db));
        let listing = model::decode_tree(db, item, &tree);
        let errors = tree.errors().iter().map(model::diagnostic::Diagnostic::from_syntax_error);
        let remarks =
            listing.remarks.iter().filter(|it| !matches!(it.kind, RemarkKind::Invisible(_)));
        let spellings = spell(&listing, text);
        let unread = (errors.map(|error| (error.range, error.message.to_string())))
            .chain(remarks.map(|remark| (remark.range, remark.kind.message())))
            .chain(cut_short(&listing, spellings.len()))
            .chain(cut_in_line(&listing, text))
            .collect();
        let (elf, ir) = (model::elf(db, image), OnDemand::default());
        let bits = {
            let function = || ir.function(db, image, Instructions::Sass(&listing));
            let indexes = FixedIndexes::new(&listing, &spellings, elf, &function);
            Bits::read(&listing, text, Data::new(&listing, text, elf, indexes), spellings.len())
        };
        Build { bits, db, image, listing, unread, spellings, ir, wiring: OnceCell::new() }
    }

    pub fn function(&self) -> &Function {
        self.ir.function(self.db, self.image, Instructions::Sass(&self.listing))
    }

    pub fn structure(&self) -> &Structure {
        self.ir.structure(self.function())
    }

    /// The result is `None` for control flow that is too tangled to analyse.
    pub(super) fn wiring(&self) -> Option<&Wiring> {
        let wire = || Wiring::new(&self.listing, self.function(), &self.spellings, &self.bits);
        self.wiring.get_or_init(wire).as_ref()
    }

    /// It is false only if control never goes back, but for the jump to itself that ends every function.
    pub fn may_loop(&self) -> bool {
        let goes_back = |(index, listed): (usize, &Listed)| match listed.flow {
            Flow::Next | Flow::Exit | Flow::Push(_) => false,
            Flow::Jump => self.spellings[index].target.is_none_or(|target| target <= index),
            _ => true,
        };
        let but_last = self.size().saturating_sub(1);
        let closes = self.spellings.last().is_some_and(|last| last.target == Some(but_last));
        self.listing.instructions[..if closes { but_last } else { self.size() }]
            .iter()
            .enumerate()
            .any(goes_back)
    }

    /// The block and the cluster that it must be launched with, and its largest block, if its ELF is known.
    pub(super) fn launch_shapes(&self) -> Option<[Option<Shape>; 3]> {
        let info = model::elf(self.db, self.image).functions.get(self.listing.name.as_ref()?)?;
        Some([info.required_block, info.required_cluster, info.largest_block])
    }

    /// Whether it calls code that is not in its listing.
    pub(super) fn calls_outside(&self) -> bool {
        let mut code = self.listing.instructions.iter().zip(&self.spellings);
        code.any(|(listed, spelling)| listed.flow == Flow::Call && spelling.target.is_none())
    }

    pub(super) fn has_schedule(&self) -> bool {
        self.bits.iter().any(Bits::has_schedule)
    }

    pub(super) fn address(&self, index: usize) -> u64 {
        self.listing.instructions[index].address
    }

    /// The number of instructions, without the padding at the end.
    pub fn size(&self) -> usize {
        self.spellings.len()
    }
}

/// A whole function ends with a jump, a return or an exit. Tesla marks its end in the encoding, and
/// pasted lines may end anywhere.
fn cut_short(listing: &Listing, count: usize) -> Option<(TextRange, String)> {
    let Some(last) = listing.instructions[..count].last() else {
        return Some((listing.name_range, "the function has no instructions".to_owned()));
    };
    let goes_on =
        last.is_conditional() || last.flow == Flow::Next && last.opcode != Some(Opcode::BPT);
    (goes_on && listing.name.is_some() && listing.loaded_at.is_none() && !listing.is_tesla())
        .then(|| (last.range, "the listing ends in the middle of the function".to_owned()))
}

/// Whether the file ends within a line's address or its encoding, so that any number of functions may be lost.
fn cut_in_line(listing: &Listing, text: &str) -> Option<(TextRange, String)> {
    let line = text.rsplit('\n').next()?.trim();
    let is_open =
        line.rfind("/*") > line.rfind("*/") || line.ends_with('/') && !line.ends_with("*/");
    let is_bare_address = line.starts_with("/*") && !line.contains([' ', '\t']);
    (listing.name.is_some() && (is_open || is_bare_address)).then(|| {
        (
            TextRange::empty(TextSize::of(text)),
            "the listing ends in the middle of a line".to_owned(),
        )
    })
}

/// The instructions in an item that is no function, which no comparison sees.
pub fn unread_outside_functions(db: &dyn Db, item: Item) -> Vec<(TextRange, String)> {
    use ptxls_syntax::Language::{Sass, Text};
    let kind = item.kind(db);
    if kind == ItemKind::SassFunction
        || kind == ItemKind::Foreign
        || !matches!(kind.language(), Sass | Text)
    {
        return Vec::new();
    }
    Remark::outside_functions(item.text(db)).map(|it| (it.range, it.kind.message())).collect()
}
