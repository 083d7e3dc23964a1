//! The symbols of the workspace's files that are not open.

use std::path::{Path, PathBuf};

use ptxls_syntax::ItemKind;
use rustc_hash::{FxHashMap, FxHashSet};
use tower_lsp::lsp_types::{SymbolInformation, Url};

use super::abilities::Abilities;
use super::requests;
use super::view::View;
use crate::host::stamp::Stamp;
use crate::host::workspace_files::MayGoOn;
use crate::host::{self, text};
use crate::ide;
use crate::model::Workspace;

/// Keeps the first search short in a folder of huge dumps.
pub(super) const MAX_BYTES: u64 = 256 << 20;

/// Only names and places are kept, and a file is read again when it changes.
#[derive(Default)]
pub(super) struct Index {
    /// Whether the user has heard that the search leaves files out.
    pub is_gap_told: bool,
    files: FxHashMap<PathBuf, (Stamp, Vec<SymbolInformation>)>,
}

impl Index {
    /// Returns the symbols, and how many files were left out for their size.
    pub fn search<'a>(
        &mut self,
        files: impl Iterator<Item = &'a PathBuf>,
        abilities: Abilities,
        open: &FxHashSet<Url>,
        query: &str,
        may_go_on: MayGoOn,
    ) -> (Vec<SymbolInformation>, usize) {
        let (mut seen, mut bytes, mut found, mut left_out) =
            (FxHashSet::default(), 0, Vec::new(), 0);
        let is_ours = |path: &&PathBuf| {
            host::fallback_kind(path) != ItemKind::Text
                || path.extension().is_some_and(|it| it == "sass")
        };
        for path in files.filter(is_ours) {
            // What was read so far stays for the next search.
            if !may_go_on() {
                return (found, left_out);
            }
            let (stamp, Ok(uri)) = (Stamp::of(path), Url::from_file_path(path)) else { continue };
            if open.contains(&uri) || seen.contains(path) {
                continue;
            } else if bytes + stamp.size > MAX_BYTES {
                left_out += 1;
                continue;
            }
            bytes += stamp.size;
            seen.insert(path);
            if self.files.get(path).is_none_or(|(read_at, _)| *read_at != stamp) {
                self.files.insert(path.clone(), (stamp, symbols_of(path, uri, abilities)));
            }
            let symbols = self.files[path].1.iter();
            found.extend(symbols.filter(|symbol| ide::is_match(&symbol.name, query)).cloned());
        }
        self.files.retain(|path, _| seen.contains(path));
        (found, left_out)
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
    let file = workspace.open(&text::decode(&bytes), host::fallback_kind(path));
    let alone = View {
        snapshot: workspace.snapshot(),
        file,
        uris: [(file, uri)].into_iter().collect(),
        sources: Default::default(),
        abilities,
        hint_kinds: Default::default(),
    };
    requests::open_symbols(&alone, "").collect()
}
