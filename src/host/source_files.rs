//! Finds the source file that line information names, which may have been compiled on another machine.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::workspace_files::{MayGoOn, Tree, WorkspaceFiles};
use crate::model::origin::{common_ending, is_network_path, path_parts};

/// Serves one request. However many files that looks for, the folders are examined once.
#[derive(Default)]
pub struct SourceFiles {
    files: Arc<WorkspaceFiles>,
    workspace: Vec<PathBuf>,
    /// That of the document which names the source files.
    own_folder: Option<PathBuf>,
    trees: OnceLock<Vec<Arc<Tree>>>,
}

impl SourceFiles {
    pub fn new(
        files: Arc<WorkspaceFiles>,
        workspace: Vec<PathBuf>,
        own_folder: Option<PathBuf>,
    ) -> SourceFiles {
        SourceFiles { files, workspace, own_folder, trees: OnceLock::new() }
    }

    /// The file itself if it exists, or else the one under the folders whose path ends most like it.
    pub fn find(&self, recorded: &str, may_go_on: MayGoOn) -> Option<PathBuf> {
        let folders = || self.own_folder.iter().chain(&self.workspace);
        let exact = folders().map(|folder| folder.join(recorded)).chain([recorded.into()]);
        if let Some(path) = exact
            .filter(|_| !is_network_path(recorded))
            .find(|path| path.is_absolute() && path.is_file())
        {
            return Some(path);
        }
        let name = path_parts(recorded).next_back()?.as_ref();
        let namesakes = self.trees(may_go_on).iter().flat_map(|tree| tree.named(name));
        let likeness = |path: &Path| common_ending(recorded, &path.to_string_lossy());
        let depth = |path: &Path| {
            let below = folders().enumerate().filter_map(|(rank, folder)| {
                Some((path.strip_prefix(folder).ok()?.iter().count(), rank))
            });
            below.min()
        };
        namesakes.min_by_key(|path| (Reverse(likeness(path)), depth(path))).cloned()
    }

    fn trees(&self, may_go_on: MayGoOn) -> &[Arc<Tree>] {
        self.trees.get_or_init(|| {
            let mut trees: Vec<Arc<Tree>> = Vec::new();
            for folder in self.workspace.iter().chain(&self.own_folder) {
                if !trees.iter().any(|tree| tree.has_folder(folder)) {
                    trees.extend(self.files.under(folder, may_go_on));
                }
            }
            trees
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_common_ending_wins() {
        let root = tempfile::tempdir().unwrap();
        for folder in ["tests", "src/ops"] {
            std::fs::create_dir_all(root.path().join(folder)).unwrap();
            std::fs::write(root.path().join(folder).join("scan.cu"), "").unwrap();
        }
        let sources = SourceFiles::new(Arc::default(), vec![root.path().to_owned()], None);
        let find = |recorded| sources.find(recorded, &|| true);
        assert_eq!(find("/build/v2/src/ops/scan.cu"), Some(root.path().join("src/ops/scan.cu")));
        assert_eq!(find(r"C:\\project\\tests\\scan.cu"), Some(root.path().join("tests/scan.cu")));
        assert_eq!(find("/build/sort.cu"), None);
    }
}
