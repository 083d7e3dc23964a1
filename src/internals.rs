//! What the fuzz targets call. This is no stable interface.

use std::sync::Arc;

use ptxls_syntax::{ItemKind, TextRange, TextSize};

use crate::ide::{self, Cursor, InlayHintKinds, lookup::Scope};
use crate::ir::Style;
use crate::model::config::Config;
use crate::model::diagnostic::Edit;
use crate::model::links::Role;
use crate::model::{self, Companion, Content, FileId, Workspace};
use crate::print::{self, Form, Options};

fn open(text: &str) -> (Workspace, FileId) {
    let mut workspace = Workspace::default();
    let file = workspace.open(text, ItemKind::PtxDeclarations);
    (workspace, file)
}

/// Runs every check. Returns each range that a finding, its citations, its notes or its fixes point to.
pub fn check(text: &str) -> Vec<TextRange> {
    let (mut workspace, file) = open(text);
    let mut config = Config::default();
    config.gpgpu_sim = true;
    workspace.configure(file, Arc::new(config), None);
    let snapshot = workspace.snapshot();
    let mut ranges = Vec::new();
    for placed in snapshot.document(file).items() {
        for diagnostic in crate::ide::diagnostics::of_item(snapshot.db(), placed.item) {
            let related = diagnostic.related.iter().map(|&(range, _)| range);
            let cited = diagnostic.citations.iter().map(|&(_, range)| range);
            let edits = diagnostic.fixes.iter().flat_map(|fix| &fix.edits);
            let edits = edits.filter_map(|edit| match *edit {
                Edit::Replace(range, _) => Some(range),
                _ => None,
            });
            let all = related.chain(cited).chain(edits).chain([diagnostic.range]);
            ranges.extend(all.map(|range| placed.absolute(range)));
        }
    }
    ranges
}

/// Translates every image in each style, with the cubin as its ELF if there is one that can be read.
pub fn translate(text: &str, cubin: &[u8]) -> [String; 4] {
    let (mut workspace, file) = open(text);
    let cubin = model::elf::read_cubin(cubin).ok().map(Arc::new);
    let cubin = cubin.map(|cubin| Companion::named(Role::Elf, "cubin", Content::Cubin(cubin)));
    workspace.set_companions(file, Vec::from_iter(cubin));
    let snapshot = workspace.snapshot();
    let images = print::sass_images(snapshot.db(), snapshot.document(file));
    let plain = Options::default();
    let compatible = Options { style: Style::Compatible, annotate: true, ..plain };
    [plain, compatible, Options { form: Form::Ptx, ..plain }, Options { form: Form::Cuda, ..plain }]
        .map(|options| print::translate(&snapshot, &images, options).text)
}

/// Asks for each of the editor's features: on the whole text, and at each of `offsets`.
pub fn features(text: &str, offsets: &[usize]) {
    let (workspace, file) = open(text);
    let (snapshot, whole) = (&workspace.snapshot(), TextRange::up_to(TextSize::of(text)));
    let hints = InlayHintKinds {
        symbols: true,
        costs: true,
        live_registers: true,
        scheduling: true,
        translation: true,
    };
    ide::inlay_hints(snapshot, file, whole, hints);
    ide::semantic_tokens(snapshot, file, whole);
    ide::outline(snapshot, file);
    ide::folding_ranges(snapshot, file);
    ide::source_links(snapshot, file);
    ide::format(snapshot, file, None);
    for &offset in offsets {
        let word = text[offset..].split([' ', ',', ';', '\n']).next().unwrap_or_default();
        let offset = TextSize::of(&text[..offset]);
        let cursor = Cursor::new(snapshot, file, offset);
        ide::hover(cursor);
        ide::definition(cursor);
        ide::references(cursor, true);
        ide::highlights(cursor);
        ide::completions(cursor);
        ide::signature_help(cursor);
        ide::selection_ranges(cursor);
        ide::incoming_calls(cursor);
        ide::outgoing_calls(cursor);
        ide::related_lines(cursor);
        ide::function_figures(cursor);
        let _ = ide::rename(cursor, "renamed");
        let _ = ide::graph::near(snapshot, file, offset).map(|graph| graph.dot());
        let _ = ide::lookup::lookup(
            snapshot,
            file,
            word,
            Scope { near: Some(offset), ..Scope::default() },
        );
    }
}
