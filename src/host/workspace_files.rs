//! The regular files under the workspace's folders. A folder is walked again only after a change.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use ignore::{DirEntry, WalkBuilder};
use rustc_hash::FxHashMap;

/// These keep a walk short when the workspace is a home folder.
pub const MOST_ENTRIES: usize = 500_000;
const MOST_IGNORED_ENTRIES: usize = 100_000;

/// Two changes that are closer than this may leave a folder with the same time.
const CLOCK_TICK: Duration = Duration::from_millis(20);

/// Asked between the steps of a walk, which ends without a result once it says no.
pub type MayGoOn<'a> = &'a dyn Fn() -> bool;

#[derive(Default)]
pub struct WorkspaceFiles(Mutex<FxHashMap<PathBuf, Arc<Tree>>>);

/// What one walk found. Hidden entries and `node_modules` are left out.
#[derive(Default)]
pub struct Tree {
    /// Those that a `.gitignore` or `.ignore` file names come last. They are not left out, since
    /// PTX is often a build's product, but a build tree must not crowd out the others.
    pub files: Vec<PathBuf>,
    /// Whether files that are not ignored may be missing.
    pub is_cut_short: bool,
    by_name: FxHashMap<OsString, Vec<usize>>,
    /// When each was last changed, or `None` if that was too recently to trust.
    folders: FxHashMap<PathBuf, Option<SystemTime>>,
}

impl WorkspaceFiles {
    pub fn under(&self, root: &Path, may_go_on: MayGoOn) -> Option<Arc<Tree>> {
        // No lock is held during a walk, since a request that waited for it could not be cancelled.
        let known = self.trees().get(root).cloned();
        if let Some(tree) = known.filter(|tree| tree.is_current(may_go_on)) {
            return Some(tree);
        }
        let tree = Arc::new(Tree::walk(root, may_go_on)?);
        tracing::info!(root = %root.display(), files = tree.files.len(), "walked a folder");
        self.trees().insert(root.to_owned(), tree.clone());
        Some(tree)
    }

    fn trees(&self) -> MutexGuard<'_, FxHashMap<PathBuf, Arc<Tree>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Tree {
    pub fn named(&self, name: &OsStr) -> impl Iterator<Item = &PathBuf> {
        self.by_name.get(name).into_iter().flatten().map(|&index| &self.files[index])
    }

    pub fn has_folder(&self, folder: &Path) -> bool {
        self.folders.contains_key(folder)
    }

    fn is_current(&self, may_go_on: MayGoOn) -> bool {
        let is_same = |(folder, then): (&PathBuf, &Option<_>)| {
            may_go_on() && then.is_some() && modified(folder) == *then
        };
        !self.folders.is_empty() && self.folders.iter().all(is_same)
    }

    fn walk(root: &Path, may_go_on: MayGoOn) -> Option<Tree> {
        let (mut tree, started) = (Tree::default(), SystemTime::now());
        let is_settled = |time: &SystemTime| {
            started.duration_since(*time).unwrap_or_else(|ahead| ahead.duration()) > CLOCK_TICK
        };
        let mut seen = rustc_hash::FxHashSet::default();
        for (honours_ignore_files, limit) in [(true, MOST_ENTRIES), (false, MOST_IGNORED_ENTRIES)] {
            let mut entries = entries_under(root, honours_ignore_files)
                .take_while(|_| may_go_on())
                .filter(|entry| seen.insert(entry.path().to_owned()));
            for entry in entries.by_ref().take(limit) {
                let (path, Some(kind)) = (entry.path(), entry.file_type()) else { continue };
                if kind.is_dir() || entry.depth() == 0 {
                    // A change during the walk counts as recent too.
                    let time = modified(path)
                        .filter(|it| is_settled(it) && !(started..SystemTime::now()).contains(it));
                    tree.folders.insert(path.to_owned(), time);
                } else if kind.is_file() || (kind.is_symlink() && path.is_file()) {
                    tree.by_name
                        .entry(entry.file_name().to_owned())
                        .or_default()
                        .push(tree.files.len());
                    tree.files.push(entry.into_path());
                }
            }
            if entries.next().is_some() {
                tracing::warn!(honours_ignore_files, "{} has over {limit} entries", root.display());
                tree.is_cut_short = honours_ignore_files;
                break;
            }
        }
        may_go_on().then_some(tree)
    }
}

fn entries_under(root: &Path, honours_ignore_files: bool) -> impl Iterator<Item = DirEntry> {
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(honours_ignore_files)
        .hidden(false)
        .require_git(false)
        .sort_by_file_name(Ord::cmp);
    // The crate's own test for hidden entries yields to a `!` line of an ignore file.
    walk.filter_entry(|entry| {
        let name = entry.file_name().as_encoded_bytes();
        !name.starts_with(b".") && name != b"node_modules"
    });
    walk.build().filter_map(|entry| entry.inspect_err(|error| tracing::warn!("{error}")).ok())
}

fn modified(folder: &Path) -> Option<SystemTime> {
    folder.metadata().ok()?.modified().ok()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn ignored_files_come_last_and_hidden_ones_never() {
        let root = tempfile::tempdir().unwrap();
        for name in ["build/a.ptx", ".cache/b.ptx", "src/c.ptx", ".gitignore"] {
            fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
            fs::write(root.path().join(name), "build/\n").unwrap();
        }
        let tree = WorkspaceFiles::default().under(root.path(), &|| true).unwrap();
        assert_eq!(tree.files, ["src/c.ptx", "build/a.ptx"].map(|name| root.path().join(name)));
    }

    #[cfg(unix)]
    #[test]
    fn a_walk_can_be_cancelled_and_is_repeated_only_after_a_change() {
        let (root, files) = (tempfile::tempdir().unwrap(), WorkspaceFiles::default());
        fs::File::open(&root).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        assert!(files.under(root.path(), &|| false).is_none());
        let walk = || files.under(root.path(), &|| true).unwrap();
        assert!(Arc::ptr_eq(&walk(), &walk()));
        fs::write(root.path().join("new.cu"), "").unwrap();
        assert_eq!(walk().named("new.cu".as_ref()).count(), 1);
    }
}
