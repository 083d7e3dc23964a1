//! The line information of PTX: `.loc`, `.file` and the names in `.debug_str`.

use ptxls_syntax::ptx::{self, Directive, Statement};
use ptxls_syntax::{Node, SyntaxKind, TextRange};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::model::origin::{Frame, Origin};
use crate::model::ptx::SummaryEntry;
use crate::model::{self, Db, Image, Item};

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
#[salsa::tracked(returns(ref), lru = 8)]
fn source_files(db: &dyn Db, image: Image) -> FxHashMap<u64, SmolStr> {
    let mut items: Vec<u32> =
        model::module_scope(db, image).files.values().map(|place| place.item).collect();
    items.sort_unstable();
    items.dedup();
    let mut paths = FxHashMap::default();
    for position in items {
        let tree = model::parse(db, image.items(db)[position as usize]);
        let mut files = Vec::new();
        directives(tree.root(), ".file", &mut files);
        paths.extend(files.iter().filter_map(|file| {
            let path = file.strings().collect::<Vec<_>>().join("/").replace("\\\\", "\\");
            Some((file.number(0)?, path.into()))
        }));
    }
    paths
}

/// The bytes after each label of `.debug_str`, where inlined functions have their names.
#[salsa::tracked(returns(ref), lru = 8)]
fn debug_strings(db: &dyn Db, image: Image) -> FxHashMap<SmolStr, Vec<u8>> {
    const NAME: &str = ".debug_str";
    let has_strings = |item: &&Item| {
        let mut entries = item.summary(db).ptx.entries.iter();
        entries.any(|(_, entry)| matches!(entry, SummaryEntry::Section(name) if name == NAME))
    };
    let mut strings = FxHashMap::default();
    for &item in image.items(db).iter().filter(has_strings) {
        for statement in ptx::statements(&model::parse(db, item)) {
            if let Statement::Section(section) = statement
                && section.name().is_some_and(|name| name.text == NAME)
            {
                let labelled = section.labelled_bytes().into_iter();
                strings.extend(labelled.map(|(label, bytes)| (label.into(), bytes)));
            }
        }
    }
    strings
}

/// The string that a `.loc` names with `function_name LABEL` or `function_name LABEL+OFFSET`.
fn inlined_function(db: &dyn Db, image: Image, location: &Directive) -> Option<SmolStr> {
    let at = location.arguments.iter().position(|word| word.text == "function_name")?;
    let bytes = debug_strings(db, image).get(location.arguments.get(at + 1)?.text)?;
    let has_offset = location.arguments.get(at + 2)?.kind == SyntaxKind::Plus;
    let offset = if has_offset { usize::try_from(location.number(at + 3)?).ok()? } else { 0 };
    let name = bytes.get(offset..)?.split(|&byte| byte == 0).next()?;
    (!name.is_empty()).then(|| String::from_utf8_lossy(name).into())
}

/// Each `.loc` of a PTX item that names a line, up to its column.
pub(super) fn locations(db: &dyn Db, item: Item) -> Vec<(TextRange, Origin)> {
    if !item.text(db).contains(".loc") {
        return Vec::new();
    }
    let (tree, image) = (model::parse(db, item), item.image(db));
    let files = source_files(db, image);
    let mut found = Vec::new();
    directives(tree.root(), ".loc", &mut found);
    let frame = |[file, line, _]: [Option<u64>; 3]| {
        let line = u32::try_from(line?).ok().filter(|&line| line > 0)?;
        Some(Frame::new(files.get(&file?)?.clone(), line))
    };
    // `inlined_at` means the latest `.loc` with that file, line and column.
    let mut latest: FxHashMap<[Option<u64>; 3], Origin> = FxHashMap::default();
    let location = |directive: &Directive| {
        let position_at = |first: usize| [0, 1, 2].map(|index| directive.number(first + index));
        let call = directive.arguments.iter().position(|word| word.text == "inlined_at");
        let caller = call.map(|at| position_at(at + 1)).and_then(|call| {
            latest.get(&call).cloned().or_else(|| Some(Origin::new(frame(call)?, None)))
        });
        let origin = match frame(position_at(0)) {
            Some(frame) => {
                let function = inlined_function(db, image, directive);
                Origin::new(Frame { function, ..frame }, caller)
            }
            None => caller?,
        };
        latest.insert(position_at(0), origin.clone());
        let last = directive.arguments.iter().take(3).next_back()?;
        Some((directive.keyword.range().cover(last.range()), origin))
    };
    found.iter().filter_map(location).collect()
}

/// The same, kept for the next request.
#[salsa::tracked(returns(deref), lru = 8, no_eq)]
pub(super) fn kept_locations(db: &dyn Db, item: Item) -> Vec<(TextRange, Origin)> {
    locations(db, item)
}
