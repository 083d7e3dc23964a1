//! Tells from its name, and if need be its first lines, whether a file is in one of our languages.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use ptxls_syntax::{ItemKind, scan};

use super::text;

/// Extensions that are ours whatever the content, and the language to assume for them.
const OWN_EXTENSIONS: [(&str, ItemKind); 5] = [
    ("ptx", ItemKind::PtxDeclarations),
    ("ptxplus", ItemKind::PtxDeclarations),
    ("nvdisasm", ItemKind::SassFunction),
    ("nvsass", ItemKind::SassFunction),
    ("cuasm", ItemKind::SassFunction),
];

/// Extensions of files that are ours if their content is.
const SHARED_EXTENSIONS: [&str; 6] = ["", "sass", "dsass", "elf", "txt", "log"];

/// In lower case, and empty if there is none.
pub(super) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// What a file is taken for when its content does not tell.
pub fn fallback_kind(path: &Path) -> ItemKind {
    let extension = extension(path);
    OWN_EXTENSIONS
        .iter()
        .find(|(own, _)| *own == extension)
        .map_or(ItemKind::Text, |&(_, kind)| kind)
}

/// The files below `folder` that are in one of our languages, in order. Hidden ones are skipped.
pub fn sources_under(folder: &Path) -> impl Iterator<Item = walkdir::Result<PathBuf>> {
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let entries =
        walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible);
    entries.map(|entry| entry.map(walkdir::DirEntry::into_path)).filter(|path| {
        let Ok(path) = path else { return true };
        let is_ours_by_content =
            || SHARED_EXTENSIONS.contains(&extension(path).as_str()) && is_recognised(path);
        path.is_file() && (fallback_kind(path) != ItemKind::Text || is_ours_by_content())
    })
}

/// Whether it is a regular file with the bytes of a program, a library or a cubin.
pub fn is_binary_file(path: &Path) -> bool {
    // Reading a compressed file as text names its format.
    let is_binary = |head: Vec<u8>| text::is_binary(&head) && text::packing(&head).is_none();
    path != Path::new("-") && path.is_file() && head(path).is_some_and(is_binary)
}

/// Whether a file's first lines are in one of our languages.
fn is_recognised(path: &Path) -> bool {
    head(path)
        .is_some_and(|it| !text::is_binary(&it) && scan::sniff(&text::decode(&it).text).is_some())
}

fn head(path: &Path) -> Option<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path).ok()?.take(scan::SNIFF_LIMIT as u64).read_to_end(&mut head).ok()?;
    Some(head)
}
