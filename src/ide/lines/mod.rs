//! Jumps between SASS, PTX and source, by line information.

mod chain;
mod locations;
#[cfg(test)]
mod tests;
mod translated;

use ptxls_syntax::ptx::{self, Statement};
use ptxls_syntax::sass::{self, Line};
use ptxls_syntax::{ItemKind, Language, TextRange, TextSize};

pub use self::chain::InliningChain;
use self::locations::{kept_locations, locations};
use super::{Cursor, ItemInFile, Location, SourceLine};
use crate::model::origin::{Frame, Origin, path_parts};
use crate::model::sass::Listing;
use crate::model::{self, FileId, Snapshot};

/// The lines that were compiled to or from some line.
#[derive(Default)]
pub struct RelatedLines {
    /// The first instruction of each run.
    pub sass: Vec<Location>,
    pub ptx: Vec<Location>,
    /// The line itself, and then each call that it was inlined at.
    pub source: Vec<SourceLine>,
}

/// What a listing's comments, or else its ELF, say about its instructions.
struct Origins<'a> {
    item: ItemInFile<'a>,
    listing: &'a Listing,
}

/// What the lines of one of an ELF's two tables are lines of.
#[derive(Clone, Copy)]
enum Table {
    Source,
    Ptx,
}

impl<'a> Origins<'a> {
    fn in_table(&self, table: Table, index: usize) -> Option<&'a Origin> {
        let [source, ptx] = model::line_tables(self.item.db, self.item.image());
        let table = match table {
            Table::Source => source,
            Table::Ptx => ptx,
        };
        table.origin_at(self.listing.name.as_deref()?, self.listing.instructions[index].address)
    }

    /// A table knows more than comments do: the functions' names, and the calls that `-g` omits.
    fn source(&self, index: usize) -> Option<&'a Origin> {
        let stated = self.listing.instructions[index].origin.as_ref();
        fuller(stated, self.in_table(Table::Source, index))
    }

    fn ptx_line(&self, index: usize) -> Option<u32> {
        let stated = self.listing.instructions.get(index)?.ptx_line;
        stated.or_else(|| Some(self.in_table(Table::Ptx, index)?.innermost().line))
    }

    /// The listing's PTX function, and what to add to a PTX line's number to get its line in that file.
    fn ptx_function(&self) -> Option<(ItemInFile<'a>, i64)> {
        let (db, image) = (self.item.db, self.item.image().sources(self.item.db).ptx?);
        let function = self
            .item
            .of(*model::functions_by_name(db, image).get(self.listing.name.as_deref()?)?)?;
        if image.items_of_kind(db, ItemKind::PtxDumpHeader).next().is_none() {
            return Some((function, -1));
        }
        // A dump moves the PTX down. A function's first instruction belongs to its opening brace.
        let body = ptx::statements(function.tree()).find_map(|statement| match statement {
            Statement::Function(function) => function.body,
            _ => None,
        });
        let brace = function.placed.first_line + function.line_of(body?.node.range().start());
        Some((function, i64::from(brace) - i64::from(self.ptx_line(0).unwrap_or(0))))
    }

    fn ptx_cursor(&self, index: usize) -> Option<(ItemInFile<'a>, TextRange)> {
        let line = self.ptx_line(index)?;
        let Some((function, shift)) = self.ptx_function() else {
            let embedded =
                model::elf_section(self.item.db, self.item.image(), ".nv_debug_ptx_txt")?;
            let embedded = self
                .item
                .of(embedded)
                .filter(|item| item.placed.kind == ItemKind::ElfEmbeddedPtx)?;
            return Some((embedded, embedded.line(line)?));
        };
        let line = u32::try_from(i64::from(line) + shift).ok()?;
        let item = ItemInFile {
            placed: function.snapshot.document(function.file).item_at_line(line),
            ..function
        };
        Some((item, item.line(line - item.placed.first_line)?))
    }

    fn runs(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<Location> {
        let starts = (0..self.listing.instructions.len())
            .filter(|&index| is_wanted(index) && (index == 0 || !is_wanted(index - 1)));
        starts
            .map(|index| self.item.location(self.listing.instructions[index].syntax.code_range))
            .collect()
    }
}

/// `other` if it says all that `own` does, and otherwise `own`.
fn fuller<'a>(own: Option<&'a Origin>, other: Option<&'a Origin>) -> Option<&'a Origin> {
    let covers = |other: &&Origin| {
        own.is_none_or(|own| {
            own.agrees_with(other) && other.frames().count() >= own.frames().count()
        })
    };
    other.filter(covers).or(own)
}

fn origin_of_instruction<'a>(origins: &Origins<'a>, index: usize) -> Option<&'a Origin> {
    let own = origins.source(index);
    if own.is_some() && origins.in_table(Table::Source, index).is_some() {
        return own;
    }
    fuller(own, origins.ptx_cursor(index).and_then(|(ptx, line)| origin_of_ptx(ptx, line.end())))
}

/// The source lines of an instruction, through its PTX if need be.
pub(super) fn source_of_instruction(
    item: ItemInFile,
    listing: &Listing,
    index: usize,
) -> Option<InliningChain> {
    let owner = listing.callee_of(index).map(|callee| callee.name()).or(listing.name.as_deref());
    Some(InliningChain::new(origin_of_instruction(&Origins { item, listing }, index)?, owner))
}

/// The line of the PTX, counted from 1, that an instruction was assembled from.
pub(super) fn ptx_line_of_instruction(
    item: ItemInFile,
    listing: &Listing,
    index: usize,
) -> Option<u32> {
    Origins { item, listing }.ptx_line(index)
}

pub fn related_lines(cursor: Cursor) -> RelatedLines {
    match cursor.item.placed.kind {
        ItemKind::SassFunction => related_to_sass(cursor).unwrap_or_default(),
        ItemKind::PtxFunction if cursor.item.module().is_ptxplus => {
            related_to_translation(cursor).unwrap_or_else(|| related_to_ptx(cursor))
        }
        ItemKind::PtxFunction => related_to_ptx(cursor),
        _ => RelatedLines::default(),
    }
}

fn related_to_sass(Cursor { item, offset }: Cursor) -> Option<RelatedLines> {
    let listing = item.listing();
    let index = super::sass::place::instruction_on_line(item, listing, offset)?;
    let origins = Origins { item, listing };
    let source = origin_of_instruction(&origins, index);
    let ptx = match (origins.ptx_cursor(index), source, origins.ptx_function()) {
        (Some((ptx, line)), _, _) => vec![ptx.location(line)],
        (None, Some(source), Some((function, _))) => {
            runs_in_ptx(function, |own| own.agrees_with(source))
        }
        _ => Vec::new(),
    };
    Some(RelatedLines { sass: Vec::new(), ptx, source: lines_of(source) })
}

fn related_to_translation(cursor: Cursor) -> Option<RelatedLines> {
    let original = translated::original(cursor)?;
    let at = Cursor::new(cursor.item.snapshot, original.file, original.range.start());
    Some(RelatedLines { sass: vec![original], ..related_to_sass(at).unwrap_or_default() })
}

fn lines_of(origin: Option<&Origin>) -> Vec<SourceLine> {
    origin.into_iter().flat_map(Origin::frames).map(SourceLine::of).collect()
}

fn related_to_ptx(Cursor { item, offset }: Cursor) -> RelatedLines {
    let line = item.line_of(offset);
    let source = origin_of_ptx(item, item.line(line).map_or(offset, |line| line.end()));
    let is_compiled_from_here =
        |listing: &ItemInFile| listing.image().sources(item.db).ptx == Some(item.image());
    let functions = &item.id().summary(item.db).functions;
    let listings: Vec<ItemInFile> = items_of_kind(item.snapshot, ItemKind::SassFunction)
        .filter(is_compiled_from_here)
        .collect();
    let namesakes: Vec<ItemInFile> = listings
        .iter()
        .copied()
        .filter(|listing| listing.id().summary(item.db).functions == *functions)
        .collect();
    let is_one = namesakes.len() == 1;
    // A callee's code lies in the listings of its callers.
    let sass =
        if namesakes.is_empty() { listings } else { namesakes }.into_iter().flat_map(|sass| {
            // Many listings are decoded and dropped, since the cache could not keep them all.
            let decoded = (!is_one).then(|| model::decode(sass.db, sass.id()));
            let origins =
                Origins { item: sass, listing: decoded.as_ref().unwrap_or_else(|| sass.listing()) };
            let wanted = origins
                .ptx_function()
                .map(|(_, shift)| i64::from(item.placed.first_line + line) - shift);
            let exact = origins
                .runs(|index| wanted.is_some() && origins.ptx_line(index).map(i64::from) == wanted);
            match source {
                Some(source) if exact.is_empty() => origins
                    .runs(|index| origins.source(index).is_some_and(|own| source.agrees_with(own))),
                _ => exact,
            }
        });
    RelatedLines { sass: sass.collect(), ptx: Vec::new(), source: lines_of(source) }
}

/// The SASS and the PTX, in any open file, that a source line was compiled to. That includes the
/// code of the functions that were inlined at it. `is_meant` is asked about each recorded path that
/// has the file's name, whatever its lines.
pub fn lines_of_source(
    snapshot: &Snapshot,
    source: &SourceLine,
    is_meant: impl Fn(&str) -> bool,
) -> RelatedLines {
    let name = path_parts(&source.path).next_back();
    let is_wanted = |frame: &Frame| {
        path_parts(&frame.path).next_back() == name
            && is_meant(&frame.path)
            && frame.line == source.line
    };
    let passes_through = |origin: &Origin| origin.frames().any(is_wanted);
    let sass = items_of_kind(snapshot, ItemKind::SassFunction).flat_map(|item| {
        let origins = Origins { item, listing: &model::decode(item.db, item.id()) };
        origins.runs(|index| origins.source(index).is_some_and(passes_through))
    });
    let ptx = items_of_kind(snapshot, ItemKind::PtxFunction)
        .flat_map(|item| runs_in_ptx(item, passes_through));
    RelatedLines { sass: sass.collect(), ptx: ptx.collect(), source: Vec::new() }
}

fn items_of_kind(snapshot: &Snapshot, kind: ItemKind) -> impl Iterator<Item = ItemInFile<'_>> {
    let items = ItemInFile::in_every_file(snapshot);
    items.filter(move |item| item.placed.kind == kind)
}

/// What the last `.loc` above says, or in a function's opening lines, what its first does.
fn origin_of_ptx(item: ItemInFile<'_>, offset: TextSize) -> Option<&Origin> {
    let locations =
        (item.language() == Language::Ptx).then(|| kept_locations(item.db, item.id()))?;
    let above = locations.partition_point(|(range, _)| range.start() <= offset);
    locations.get(above.saturating_sub(1)).map(|(_, origin)| origin)
}

/// The source lines of the PTX at `offset`.
pub(super) fn source_of_ptx(item: ItemInFile, offset: TextSize) -> Option<InliningChain> {
    let owner = match &item.id().summary(item.db).functions[..] {
        [only] => Some(only.as_str()),
        _ => None,
    };
    Some(InliningChain::new(origin_of_ptx(item, offset)?, owner))
}

/// The first `.loc` of each run of wanted ones.
fn runs_in_ptx(item: ItemInFile, is_wanted: impl Fn(&Origin) -> bool) -> Vec<Location> {
    let locations = locations(item.db, item.id());
    let runs = locations.chunk_by(|left, right| is_wanted(&left.1) == is_wanted(&right.1));
    runs.filter(|run| is_wanted(&run[0].1)).map(|run| item.location(run[0].0)).collect()
}

/// The text of an item that names a source line.
fn links(item: ItemInFile) -> Vec<(TextRange, SourceLine)> {
    match item.language() {
        Language::Ptx => {
            let locations = locations(item.db, item.id()).into_iter();
            locations.map(|(range, origin)| (range, SourceLine::of(origin.innermost()))).collect()
        }
        Language::Sass if item.text().contains("//## File") => {
            let tree = item.parse();
            let places = sass::lines(&tree).flat_map(|line| match line {
                Line::SourceLine { file, line, inlined_at }
                    if !file.text.starts_with(".nv_debug_ptx_txt") =>
                {
                    [vec![(file, line)], inlined_at].concat()
                }
                _ => Vec::new(),
            });
            let links = places
                .map(|(file, line)| (file.range(), SourceLine::of(&Frame::new(file.text, line))));
            links.collect()
        }
        _ => Vec::new(),
    }
}

pub fn source_links(snapshot: &Snapshot, file: FileId) -> Vec<(TextRange, SourceLine)> {
    let items = ItemInFile::all(snapshot, file, None).filter(|item| !item.is_in_large_file());
    items
        .flat_map(|item| {
            links(item).into_iter().map(move |(range, source)| (item.absolute(range), source))
        })
        .collect()
}

/// The source line that the cursor's line names.
pub fn source_link_at(Cursor { item, offset }: Cursor) -> Option<SourceLine> {
    let line = item.line(item.line_of(offset)).filter(|&line| {
        [".loc", "//## File"].iter().any(|start| item.text()[line].starts_with(start))
    })?;
    // A comment that names a call too has two links.
    let on_line = links(item).into_iter().filter(|(range, _)| line.contains_range(*range));
    let nearest = on_line.reduce(|best, next| if next.0.start() <= offset { next } else { best });
    nearest.map(|(_, source)| source)
}
