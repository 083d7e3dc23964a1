//! Finds the source file that line information names, which may have been compiled on another machine.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// Keeps the search short when the workspace is a home folder.
const MAX_ENTRIES: usize = 50_000;

/// What lies under the folders, without hidden ones and `node_modules`.
pub fn entries_under(folders: &[PathBuf]) -> impl Iterator<Item = walkdir::DirEntry> {
    let is_searched = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules")
    };
    folders.iter().flat_map(move |folder| {
        walkdir::WalkDir::new(folder)
            .into_iter()
            .filter_entry(is_searched)
            .flatten()
            .take(MAX_ENTRIES)
    })
}

/// The file itself if it exists, or else the one under `folders` whose path ends most like it.
pub fn find(recorded: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    let parts: Vec<&str> =
        recorded.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    // Windows would ask another machine about a `\\host\share` path.
    let is_remote = recorded.starts_with("\\\\") || recorded.starts_with("//");
    let exact = folders.iter().map(|folder| folder.join(recorded)).chain([recorded.into()]);
    if let Some(path) =
        exact.filter(|_| !is_remote).find(|path| path.is_absolute() && path.is_file())
    {
        return Some(path);
    }
    let name = *parts.last()?;
    let entries = entries_under(folders);
    let namesakes = entries.filter(|entry| entry.file_name() == name && entry.path().is_file());
    let common_end = |path: &Path| {
        path.iter()
            .rev()
            .zip(parts.iter().rev())
            .take_while(|(ours, theirs)| ours == *theirs)
            .count()
    };
    namesakes
        .min_by_key(|entry| (Reverse(common_end(entry.path())), entry.depth()))
        .map(walkdir::DirEntry::into_path)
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
        let find = |recorded| find(recorded, &[root.path().to_owned()]);
        assert_eq!(find("/build/v2/src/ops/scan.cu"), Some(root.path().join("src/ops/scan.cu")));
        assert_eq!(find(r"C:\\project\\tests\\scan.cu"), Some(root.path().join("tests/scan.cu")));
        assert_eq!(find("/build/sort.cu"), None);
    }
}
