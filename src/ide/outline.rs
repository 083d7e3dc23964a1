//! A file's outline, and the search through all of them.

use ptxls_syntax::{ItemKind, Language, TextRange};

use super::{Part, Symbol, SymbolKind, ptx, sass};
use crate::model::{FileId, Snapshot, demangle, elf};

/// A dump with several images has one entry for each, with its symbols inside.
pub fn outline(snapshot: &Snapshot, file: FileId) -> Vec<Symbol> {
    let parts: Vec<Part> = Part::all(snapshot, file, None).collect();
    let images = parts.chunk_by(|left, right| left.image() == right.image());
    let images: Vec<Symbol> = images.filter_map(image).collect();
    match <[Symbol; 1]>::try_from(images) {
        Ok([only]) => only.children,
        Err(images) => images,
    }
}

fn image(parts: &[Part]) -> Option<Symbol> {
    let children: Vec<Symbol> = parts.iter().flat_map(|&part| symbols_of(part)).collect();
    let (first, last) = (parts.first().filter(|_| !children.is_empty())?, parts.last()?);
    let has = |language| parts.iter().any(|part| part.language() == language);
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

fn symbols_of(part: Part) -> Vec<Symbol> {
    match part.entry.kind {
        ItemKind::SassFunction => sass::outline(part).into_iter().collect(),
        ItemKind::PtxFunction | ItemKind::PtxDeclarations => ptx::outline(part),
        ItemKind::ElfSection | ItemKind::ElfEmbeddedPtx | ItemKind::SassData
            if !part.is_in_large_file() =>
        {
            section(part).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

fn section(part: Part) -> Option<Symbol> {
    let (name, name_range) = elf::section_name(part.text())?;
    Some(Symbol {
        name: name.to_owned(),
        detail: String::new(),
        kind: SymbolKind::Section,
        range: part.absolute(part.content()),
        name_range: part.absolute(name_range),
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
    let parts = Part::in_every_file(snapshot);
    parts.flat_map(move |part| {
        let mut functions = part.entry.item.summary(part.db).functions.iter();
        let is_function_wanted = functions
            .any(|name| is_match(name, query) || is_match(&demangle::qualified_name(name), query));
        let mut symbols = match part.entry.kind {
            ItemKind::PtxDeclarations => symbols_of(part),
            ItemKind::PtxFunction | ItemKind::SassFunction if is_function_wanted => {
                symbols_of(part)
            }
            _ => Vec::new(),
        };
        symbols.retain(|symbol| is_function_wanted || is_match(&symbol.name, query));
        symbols
            .into_iter()
            .map(move |symbol| (part.file, Symbol { children: Vec::new(), ..symbol }))
    })
}
