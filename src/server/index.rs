//! The symbols of the workspace's files that are not open.

use std::path::{Path, PathBuf};

use ptxls_syntax::ItemKind;
use rustc_hash::FxHashMap;
use tower_lsp::lsp_types::{SymbolInformation, Url};

use super::abilities::Abilities;
use super::requests;
use super::view::View;
use crate::host::stamp::Stamp;
use crate::host::{self, source_files, text};
use crate::ide;
use crate::model::Workspace;

/// Keeps the first search short in a folder of huge dumps.
const MAX_BYTES: u64 = 256 << 20;

/// Only names and places are kept, and a file is read again when it changes.
#[derive(Default)]
pub(super) struct Index {
    files: FxHashMap<PathBuf, (Stamp, Vec<SymbolInformation>)>,
}

impl Index {
    pub fn search(
        &mut self,
        folders: &[PathBuf],
        abilities: Abilities,
        is_open: impl Fn(&Url) -> bool,
        query: &str,
    ) -> Vec<SymbolInformation> {
        let (mut old, mut bytes, mut found) = (std::mem::take(&mut self.files), 0, Vec::new());
        let is_ours = |path: &PathBuf| {
            host::fallback_kind(path) != ItemKind::Text
                || path.extension().is_some_and(|it| it == "sass")
        };
        for path in
            source_files::entries_under(folders).map(walkdir::DirEntry::into_path).filter(is_ours)
        {
            let (stamp, Ok(uri)) = (Stamp::of(&path), Url::from_file_path(&path)) else { continue };
            if bytes + stamp.size > MAX_BYTES || self.files.contains_key(&path) || is_open(&uri) {
                continue;
            }
            bytes += stamp.size;
            let known = old.remove(&path).filter(|(read_at, _)| *read_at == stamp);
            let symbols =
                known.map_or_else(|| symbols_of(&path, uri, abilities), |(_, symbols)| symbols);
            found.extend(
                symbols.iter().filter(|symbol| ide::is_match(&symbol.name, query)).cloned(),
            );
            self.files.insert(path, (stamp, symbols));
        }
        found
    }
}

fn symbols_of(path: &Path, uri: Url, abilities: Abilities) -> Vec<SymbolInformation> {
    let bytes = match text::read_text_bytes(path) {
        Ok(bytes) => bytes,
        Err(error) => {
            tracing::warn!("left a file out of the workspace's symbols: {error:#}");
            return Vec::new();
        }
    };
    let mut workspace = Workspace::default();
    let file = workspace.open(&text::decode(&bytes).text, host::fallback_kind(path));
    let alone = View {
        snapshot: workspace.snapshot(),
        file,
        uris: [(file, uri)].into_iter().collect(),
        source_folders: Vec::new(),
        abilities,
        hint_kinds: Default::default(),
    };
    requests::open_symbols(&alone, "").collect()
}
