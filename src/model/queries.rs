//! The memoised questions about items and images.
//!
//! A tree costs about ten times its text, so whole-file passes call [`parse`] and drop the tree;
//! only features at the cursor keep theirs, through [`tree`].

use line_index::LineIndex;
use ptxls_syntax::{ItemKind, Language, Tree};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::elf::{Elf, ElfBuilder, LINE_SECTIONS, LineTable, section_name};
use super::memory::{Declared, DeclaredFunction};
use super::ptx::{Meaning, ModuleScope, SummaryEntry};
use super::sass::{Context, Listing, Resources, read_resource_usage};
use super::{Db, Image, Item, poll_cancellation};
use crate::isa::Target;

/// The tree of PTX is a compact one, in which most instructions have no nodes.
pub fn parse(db: &dyn Db, item: Item) -> Tree {
    match item.kind(db).language() {
        Language::Ptx => ptxls_syntax::ptx::parse_compactly(item.text(db)),
        language => ptxls_syntax::parse(language, item.text(db)),
    }
}

#[salsa::tracked(returns(ref), lru = 16)]
pub fn tree(db: &dyn Db, item: Item) -> Tree {
    parse(db, item)
}

#[salsa::tracked(returns(ref), lru = 64)]
pub fn lines(db: &dyn Db, item: Item) -> LineIndex {
    LineIndex::new(item.text(db))
}

/// The names that an image's PTX declares outside its functions.
#[salsa::tracked(returns(ref))]
pub fn module_scope(db: &dyn Db, image: Image) -> ModuleScope {
    ModuleScope::new(image.items(db).iter().map(|item| &item.summary(db).ptx))
}

/// Each `.constptr` of a PTXPlus module: its name, its bank and its offset there.
#[salsa::tracked(returns(deref))]
pub fn constant_pointers(db: &dyn Db, image: Image) -> Vec<(SmolStr, SmolStr, u64)> {
    let entries = image.items(db).iter().flat_map(|item| &item.summary(db).ptx.entries);
    let pointers = entries.filter_map(|(_, entry)| match entry {
        SummaryEntry::Name(name, Meaning::ConstantPointer { bank, offset }) => {
            Some((name.clone(), bank.clone(), *offset))
        }
        _ => None,
    });
    pointers.collect()
}

#[salsa::tracked(returns(ref))]
fn positions(db: &dyn Db, image: Image) -> FxHashMap<Item, usize> {
    image.items(db).iter().enumerate().map(|(position, &item)| (item, position)).collect()
}

/// Where an item stands among its image's.
pub fn position_in_image(db: &dyn Db, item: Item) -> usize {
    positions(db, item.image(db)).get(&item).copied().unwrap_or(0)
}

/// The item that holds each function's code. SASS comes after an ELF's `.text`, and wins.
#[salsa::tracked(returns(ref))]
pub fn functions_by_name(db: &dyn Db, image: Image) -> FxHashMap<SmolStr, Item> {
    let code = image.items(db).iter().filter(|item| item.kind(db).language() != Language::Elf);
    code.flat_map(|&item| item.summary(db).functions.iter().map(move |name| (name.clone(), item)))
        .collect()
}

/// The variables and functions of a PTX item, with their sizes.
#[salsa::tracked(returns(ref), lru = 256)]
pub fn declared(db: &dyn Db, item: Item) -> Declared {
    Declared::new(&parse(db, item))
}

/// The header and the variables of the PTX that a listing is linked to, run by run.
pub fn ptx_declarations(db: &dyn Db, listing: Image) -> impl Iterator<Item = &Declared> {
    let ptx = listing.sources(db).ptx.into_iter();
    let runs = ptx.flat_map(move |ptx| ptx.items_of_kind(db, ItemKind::PtxDeclarations));
    runs.map(move |item| declared(db, item))
}

/// A function that a PTX image defines.
pub fn declared_function<'db>(
    db: &'db dyn Db,
    ptx: Image,
    name: &str,
) -> Option<&'db DeclaredFunction> {
    let item = *functions_by_name(db, ptx).get(name)?;
    declared(db, item).functions.iter().find(|function| function.name == name)
}

/// Decodes a SASS function for a pass over many, which drops it afterwards.
pub fn decode(db: &dyn Db, item: Item) -> Listing {
    decode_tree(db, item, &parse(db, item))
}

pub fn decode_tree(db: &dyn Db, item: Item, tree: &Tree) -> Listing {
    let (image, name) = (item.image(db), item.summary(db).functions.first());
    let context = Context {
        target: image.target(db),
        likely_target: likely_target(db, image),
        elf: elf(db, image),
        resources: name
            .and_then(|name| resources(db, image).get(name))
            .copied()
            .unwrap_or_default(),
    };
    Listing::new(item.text(db), tree, context)
}

#[salsa::tracked(returns(copy))]
fn likely_target(db: &dyn Db, image: Image) -> Option<Target> {
    image.items(db).iter().find_map(|item| item.summary(db).likely_target)
}

/// A table may stand in the image's own dump, or in a second dump that has no code.
#[salsa::tracked(returns(ref))]
fn resources(db: &dyn Db, image: Image) -> FxHashMap<SmolStr, Resources> {
    let has = |image: Image, kind| image.items_of_kind(db, kind).next().is_some();
    let is_for_it = |&other: &Image| {
        other.target(db) == image.target(db) && !has(other, ItemKind::SassFunction)
    };
    let images = match has(image, ItemKind::ResourceUsage) {
        true => vec![image],
        false => image.all_in_file(db).iter().copied().filter(is_for_it).collect(),
    };
    let tables = images.into_iter().flat_map(|it| it.items_of_kind(db, ItemKind::ResourceUsage));
    let mut by_name = FxHashMap::default();
    for (name, resources) in tables.flat_map(|table| read_resource_usage(table.text(db))) {
        by_name.entry(name).or_insert(resources);
    }
    by_name
}

/// A SASS function, kept for the next request.
#[salsa::tracked(returns(ref), lru = 8, no_eq)]
pub fn listing(db: &dyn Db, item: Item) -> Listing {
    decode(db, item)
}

/// The ELF of an image's SASS, from the image itself or from beside it.
pub fn elf(db: &dyn Db, image: Image) -> &Elf {
    let (own, sources) = (elf_within(db, image), image.sources(db));
    match (sources.elf, &sources.cubin) {
        (Some(beside), _) => elf_within(db, beside),
        (None, Some(cubin)) if own.is_empty() => cubin,
        _ => own,
    }
}

#[salsa::tracked(returns(ref))]
fn elf_within(db: &dyn Db, image: Image) -> Elf {
    let mut builder = ElfBuilder::default();
    for &item in image.items(db) {
        poll_cancellation();
        match item.kind(db) {
            ItemKind::ElfHeader | ItemKind::ElfSection => builder.read_dump(item.text(db)),
            ItemKind::SassData => builder.read_assembly(item.text(db)),
            _ => {}
        }
    }
    builder.finish()
}

/// The image that holds the text of a listing's ELF.
pub fn elf_image(db: &dyn Db, image: Image) -> Image {
    image.sources(db).elf.unwrap_or(image)
}

/// The first of an ELF dump's or nvdisasm's sections that has this name.
pub fn elf_section(db: &dyn Db, image: Image, name: &str) -> Option<Item> {
    elf_sections(db, elf_image(db, image)).get(name).copied()
}

#[salsa::tracked(returns(ref))]
fn elf_sections(db: &dyn Db, image: Image) -> FxHashMap<SmolStr, Item> {
    let items = image.items(db).iter().rev();
    let sections = items.filter(|item| {
        matches!(
            item.kind(db),
            ItemKind::ElfSection | ItemKind::ElfEmbeddedPtx | ItemKind::SassData
        )
    });
    sections.filter_map(|&item| Some((section_name(item.text(db))?.0.into(), item))).collect()
}

/// The lines of the source, and those of the PTX.
#[salsa::tracked(returns(ref))]
pub fn line_tables(db: &dyn Db, image: Image) -> [LineTable; 2] {
    let text = |name: &str| Some(elf_section(db, image, name)?.text(db));
    let strings = text(".debug_str").unwrap_or_default();
    LINE_SECTIONS.map(|name| {
        let relocations = text(&format!(".rel{name}")).or_else(|| text(&format!(".rela{name}")));
        text(name)
            .zip(relocations)
            .map(|(program, relocations)| LineTable::new(program, relocations, strings))
            .unwrap_or_else(|| elf(db, image).line_programs.table(name))
    })
}

/// Frees what is kept for a closed file's emptied image, by computing empty results in its place.
pub(super) fn forget(db: &dyn Db, emptied: Image) {
    let _ = (
        module_scope(db, emptied),
        positions(db, emptied),
        constant_pointers(db, emptied),
        functions_by_name(db, emptied),
        resources(db, emptied),
        elf_within(db, emptied),
        elf_sections(db, emptied),
        line_tables(db, emptied),
    );
}
