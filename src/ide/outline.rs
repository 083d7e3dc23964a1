//! A file's outline, and the search through all of them.

use ptxls_syntax::{ItemKind, Language, TextRange};

use super::{ItemInFile, Symbol, SymbolKind, ptx, sass, tuning};
use crate::model::{FileId, Snapshot, demangle, elf};

/// A dump with several images has one entry for each, with its symbols inside.
pub fn outline(snapshot: &Snapshot, file: FileId) -> Vec<Symbol> {
    let items: Vec<ItemInFile> = ItemInFile::all(snapshot, file, None).collect();
    let images = items.chunk_by(|left, right| left.image() == right.image());
    let images: Vec<Symbol> = images.filter_map(image).collect();
    match <[Symbol; 1]>::try_from(images) {
        Ok([only]) => only.children,
        Err(images) => images,
    }
}

fn image(items: &[ItemInFile]) -> Option<Symbol> {
    let children: Vec<Symbol> = items.iter().flat_map(|&item| with_loops(item)).collect();
    let (first, last) = (items.first().filter(|_| !children.is_empty())?, items.last()?);
    let has = |language| items.iter().any(|item| item.language() == language);
    let language = if has(Language::Ptx) {
        "PTX"
    } else if has(Language::Sass) {
        "SASS"
    } else {
        "ELF"
    };
    let range = first.absolute(first.content()).cover(last.absolute(last.content()));
    Some(Symbol {
        name: first
            .image()
            .target(first.db)
            .map_or(language.to_owned(), |target| format!("{target} {language}")),
        detail: String::new(),
        kind: SymbolKind::Image,
        range,
        name_range: TextRange::empty(range.start()),
        children,
    })
}

fn with_loops(item: ItemInFile) -> Vec<Symbol> {
    let mut symbols = symbols_of(item);
    tuning::add_loops_to_outline(item, &mut symbols);
    symbols
}

fn symbols_of(item: ItemInFile) -> Vec<Symbol> {
    match item.placed.kind {
        ItemKind::SassFunction => sass::outline(item).into_iter().collect(),
        ItemKind::PtxFunction | ItemKind::PtxDeclarations => ptx::outline(item),
        ItemKind::ElfSection | ItemKind::ElfEmbeddedPtx | ItemKind::SassData
            if !item.is_in_large_file() =>
        {
            section(item).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

fn section(item: ItemInFile) -> Option<Symbol> {
    let (name, name_range) = elf::section_name(item.text())?;
    Some(Symbol {
        name: name.to_owned(),
        detail: String::new(),
        kind: SymbolKind::Section,
        range: item.absolute(item.content()),
        name_range: item.absolute(name_range),
        children: Vec::new(),
    })
}

/// Whether a name has the query's letters in order.
pub fn is_match(name: &str, query: &str) -> bool {
    let mut letters = name.chars();
    query.chars().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
}

/// The functions and module variables whose names, mangled or not, match the query.
pub fn workspace_symbols<'a>(
    snapshot: &'a Snapshot,
    query: &'a str,
) -> impl Iterator<Item = (FileId, Symbol)> {
    let items = ItemInFile::in_every_file(snapshot);
    items.flat_map(move |item| {
        let mut functions = item.id().summary(item.db).functions.iter();
        let is_function_wanted = functions
            .any(|name| is_match(name, query) || is_match(&demangle::qualified_name(name), query));
        let mut symbols = match item.placed.kind {
            ItemKind::PtxDeclarations => symbols_of(item),
            ItemKind::PtxFunction | ItemKind::SassFunction if is_function_wanted => {
                symbols_of(item)
            }
            _ => Vec::new(),
        };
        symbols.retain(|symbol| is_function_wanted || is_match(&symbol.name, query));
        symbols
            .into_iter()
            .map(move |symbol| (item.file, Symbol { children: Vec::new(), ..symbol }))
    })
}
