//! Jumps between SASS, PTX and source, by line information.

use ptxls_syntax::ptx::{self, Directive, Statement};
use ptxls_syntax::sass::{self, Line};
use ptxls_syntax::{ItemKind, Language, Node, SyntaxKind, TextRange, TextSize};
use rustc_hash::FxHashMap;

use super::{Cursor, ItemInFile, Location, SourceLine};
use crate::model::sass::Listing;
use crate::model::{self, Db, FileId, Image, Item, Snapshot};

/// The lines that were compiled to or from some line.
#[derive(Default)]
pub struct RelatedLines {
    /// The first instruction of each run.
    pub sass: Vec<Location>,
    pub ptx: Vec<Location>,
    pub source: Option<SourceLine>,
}

impl SourceLine {
    fn new((path, line): (&str, u32)) -> SourceLine {
        SourceLine { path: path.to_owned(), line }
    }

    /// Folders differ between machines, so only the file's name is compared.
    fn is_same(&self, (path, line): (&str, u32)) -> bool {
        line == self.line && path.rsplit(['/', '\\']).next() == self.path.rsplit(['/', '\\']).next()
    }
}

/// What a listing's comments, or else its ELF, say about its instructions.
struct Origins<'a> {
    item: ItemInFile<'a>,
    listing: &'a Listing,
}

impl<'a> Origins<'a> {
    fn in_table(&self, table: usize, index: usize) -> Option<(&'a str, u32)> {
        let tables = model::line_tables(self.item.db, self.item.image());
        tables[table]
            .line_at(self.listing.name.as_deref()?, self.listing.instructions[index].address)
    }

    fn source(&self, index: usize) -> Option<(&'a str, u32)> {
        let stated = self.listing.instructions[index].source_line.as_ref();
        stated.map(|(path, line)| (path.as_str(), *line)).or_else(|| self.in_table(0, index))
    }

    fn ptx_line(&self, index: usize) -> Option<u32> {
        self.listing.instructions.get(index)?.ptx_line.or_else(|| Some(self.in_table(1, index)?.1))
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

/// The source line of an instruction, through its PTX if need be.
pub(super) fn source_of_instruction(
    item: ItemInFile,
    listing: &Listing,
    index: usize,
) -> Option<SourceLine> {
    let origins = Origins { item, listing };
    let through_ptx =
        || origins.ptx_cursor(index).and_then(|(ptx, line)| source_of_ptx(ptx, line.end()));
    origins.source(index).map(SourceLine::new).or_else(through_ptx)
}

pub fn related_lines(cursor: Cursor) -> RelatedLines {
    match cursor.item.placed.kind {
        ItemKind::SassFunction => related_to_sass(cursor).unwrap_or_default(),
        ItemKind::PtxFunction => related_to_ptx(cursor),
        _ => RelatedLines::default(),
    }
}

fn related_to_sass(Cursor { item, offset }: Cursor) -> Option<RelatedLines> {
    let listing = item.listing();
    let index = super::sass::place::instruction_on_line(item, listing, offset)?;
    let origins = Origins { item, listing };
    let source = source_of_instruction(item, listing, index);
    let ptx = match (origins.ptx_cursor(index), &source, origins.ptx_function()) {
        (Some((ptx, line)), _, _) => vec![ptx.location(line)],
        (None, Some(source), Some((function, _))) => ptx_of_source(function, source),
        _ => Vec::new(),
    };
    Some(RelatedLines { sass: Vec::new(), ptx, source })
}

fn related_to_ptx(Cursor { item, offset }: Cursor) -> RelatedLines {
    let line = item.line_of(offset);
    let source = source_of_ptx(item, item.line(line).map_or(offset, |line| line.end()));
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
            match &source {
                Some(source) if exact.is_empty() => origins
                    .runs(|index| origins.source(index).is_some_and(|own| source.is_same(own))),
                _ => exact,
            }
        });
    RelatedLines { sass: sass.collect(), ptx: Vec::new(), source }
}

/// The SASS and the PTX, in any open file, that a source line was compiled to.
pub fn lines_of_source(snapshot: &Snapshot, source: &SourceLine) -> RelatedLines {
    let sass = items_of_kind(snapshot, ItemKind::SassFunction).flat_map(|item| {
        let origins = Origins { item, listing: &model::decode(item.db, item.id()) };
        origins.runs(|index| origins.source(index).is_some_and(|own| source.is_same(own)))
    });
    let ptx =
        items_of_kind(snapshot, ItemKind::PtxFunction).flat_map(|item| ptx_of_source(item, source));
    RelatedLines { sass: sass.collect(), ptx: ptx.collect(), source: None }
}

fn items_of_kind(snapshot: &Snapshot, kind: ItemKind) -> impl Iterator<Item = ItemInFile<'_>> {
    let items = ItemInFile::in_every_file(snapshot);
    items.filter(move |item| item.placed.kind == kind)
}

/// The directives with this keyword, at any depth.
fn directives<'t>(node: Node<'t>, keyword: &str, found: &mut Vec<Directive<'t>>) {
    for child in node.child_nodes() {
        match child.kind() {
            SyntaxKind::Function | SyntaxKind::Block => directives(child, keyword, found),
            SyntaxKind::Directive => match Statement::from_node(child) {
                Statement::Directive(directive) if directive.keyword.text == keyword => {
                    found.push(directive)
                }
                _ => {}
            },
            _ => {}
        }
    }
}

/// The path of each `.file`.
fn source_files(db: &dyn Db, image: Image) -> FxHashMap<u64, String> {
    let mut items: Vec<u32> =
        model::module_scope(db, image).files.values().map(|place| place.item).collect();
    items.sort_unstable();
    items.dedup();
    let mut paths = FxHashMap::default();
    for position in items {
        let mut files = Vec::new();
        directives(model::tree(db, image.items(db)[position as usize]).root(), ".file", &mut files);
        paths.extend(files.iter().filter_map(|file| {
            Some((
                file.number(0)?,
                file.strings().collect::<Vec<_>>().join("/").replace("\\\\", "\\"),
            ))
        }));
    }
    paths
}

/// Each `.loc` of a PTX item.
fn locations(db: &dyn Db, item: Item) -> Vec<(TextRange, SourceLine)> {
    if !item.text(db).contains(".loc") {
        return Vec::new();
    }
    let (tree, files) = (model::parse(db, item), source_files(db, item.image(db)));
    let mut found = Vec::new();
    directives(tree.root(), ".loc", &mut found);
    let location = |directive: &Directive| {
        let line = u32::try_from(directive.number(1)?).ok().filter(|&line| line > 0)?;
        let range = directive
            .keyword
            .range()
            .cover(directive.arguments.get(2).unwrap_or(&directive.arguments[1]).range());
        Some((range, SourceLine::new((files.get(&directive.number(0)?)?, line))))
    };
    found.iter().filter_map(location).collect()
}

#[salsa::tracked(returns(deref), lru = 8, no_eq)]
fn kept_locations(db: &dyn Db, item: Item) -> Vec<(TextRange, SourceLine)> {
    locations(db, item)
}

/// The line that the last `.loc` above names, or in a function's opening lines, the line of its first.
pub(super) fn source_of_ptx(item: ItemInFile, offset: TextSize) -> Option<SourceLine> {
    let locations =
        (item.language() == Language::Ptx).then(|| kept_locations(item.db, item.id()))?;
    let above = locations.partition_point(|(range, _)| range.start() <= offset);
    locations.get(above.saturating_sub(1)).map(|(_, source)| source.clone())
}

fn ptx_of_source(item: ItemInFile, source: &SourceLine) -> Vec<Location> {
    let matching = locations(item.db, item.id())
        .into_iter()
        .filter(|(_, own)| source.is_same((&own.path, own.line)));
    matching.map(|(range, _)| item.location(range)).collect()
}

/// The text of an item that names a source line.
fn links(item: ItemInFile) -> Vec<(TextRange, SourceLine)> {
    match item.language() {
        Language::Ptx => locations(item.db, item.id()),
        Language::Sass if item.text().contains("//## File") => {
            let link = |line: Line| match line {
                Line::SourceLine { file, line } if !file.text.starts_with(".nv_debug_ptx_txt") => {
                    Some((file.range(), SourceLine::new((file.text, line))))
                }
                _ => None,
            };
            sass::lines(&item.parse()).filter_map(link).collect()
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
    links(item).into_iter().find(|(range, _)| line.contains_range(*range)).map(|(_, source)| source)
}
