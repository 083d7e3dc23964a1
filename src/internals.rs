//! What the fuzz targets call. This is no stable interface.

use std::sync::Arc;

use ptxls_syntax::{ItemKind, TextRange};

use crate::analysis::config::Config;
use crate::analysis::diagnostic::Edit;
use crate::analysis::{self, Companions, FileId, Workspace};
use crate::translate::{self, Options, Style};

fn open(text: &str) -> (Workspace, FileId) {
    let mut workspace = Workspace::default();
    let file = workspace.open(text, ItemKind::PtxDeclarations);
    (workspace, file)
}

/// Runs every check. Returns each range that a finding, its notes or its fixes point to.
pub fn check(text: &str) -> Vec<TextRange> {
    let (mut workspace, file) = open(text);
    let mut config = Config::default();
    config.gpgpu_sim = true;
    workspace.configure(file, Arc::new(config), None);
    let snapshot = workspace.snapshot();
    let mut ranges = Vec::new();
    for entry in snapshot.document(file).entries() {
        for diagnostic in analysis::diagnostics(snapshot.db(), entry.item) {
            let related = diagnostic.related.iter().map(|&(range, _)| range);
            let edits = diagnostic.fixes.iter().flat_map(|fix| &fix.edits);
            let edits = edits.filter_map(|edit| match *edit {
                Edit::Replace(range, _) => Some(range),
                _ => None,
            });
            let all = related.chain(edits).chain([diagnostic.range]);
            ranges.extend(all.map(|range| entry.absolute(range)));
        }
    }
    ranges
}

/// Translates every image in each style, with the cubin as its ELF if there is one that can be read.
pub fn translate(text: &str, cubin: &[u8]) -> [String; 2] {
    let (mut workspace, file) = open(text);
    let cubin = analysis::elf::read_cubin(cubin).ok().map(Arc::new);
    workspace.set_companions(file, Companions { cubin, ..Companions::default() });
    let snapshot = workspace.snapshot();
    let images = translate::sass_images(snapshot.db(), snapshot.document(file));
    [Options::default(), Options { style: Style::Compatible, annotate: true }]
        .map(|options| translate::translate(&snapshot, &images, options).text)
}
