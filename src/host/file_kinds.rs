//! Tells from its name, and if need be its first lines, whether a file is in one of our languages.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use ptxls_syntax::ItemKind;
use ptxls_syntax::scan::{self, HostLanguage};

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
const SHARED_EXTENSIONS: [&str; 7] = ["", "sass", "dsass", "elf", "txt", "log", "csv"];

const CPP_EXTENSIONS: [&str; 14] =
    ["cu", "cuh", "c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inc", "inl", "ipp", "tpp"];

/// The language of a source file that may hold PTX in its strings.
fn host_language(path: &Path) -> Option<HostLanguage> {
    match extension(path).as_str() {
        "py" => Some(HostLanguage::Python),
        other => CPP_EXTENSIONS.contains(&other).then_some(HostLanguage::Cpp),
    }
}

/// What a file is taken for. A header may also be plain PTX that other PTX includes.
pub fn kind_of(path: &Path, text: &str) -> ItemKind {
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with(['/', '*', '#']);
    let is_ptx =
        text.lines().map(str::trim).find(is_code).is_some_and(|line| line.starts_with('.'));
    let language = host_language(path).or(is_bare_header(path, text).then_some(HostLanguage::Cpp));
    language.filter(|_| !is_ptx).map_or_else(|| fallback_kind(path), ItemKind::Host)
}

/// Headers in the style of the standard library have no extension.
fn is_bare_header(path: &Path, text: &str) -> bool {
    let head = &text[..text.floor_char_boundary(scan::SNIFF_LIMIT)];
    extension(path).is_empty() && head.lines().any(|line| line.starts_with("#include <"))
}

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

/// The files below `folder` that are in one of our languages or may hold PTX, in order. Hidden ones are skipped.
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
        path.is_file()
            && (fallback_kind(path) != ItemKind::Text
                || host_language(path).is_some()
                || is_ours_by_content())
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
    head(path).filter(|head| !text::is_binary(head)).is_some_and(|head| {
        let text = text::decode(&head);
        is_bare_header(path, &text) || scan::sniff(&text).is_some()
    })
}

fn head(path: &Path) -> Option<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path).ok()?.take(scan::SNIFF_LIMIT as u64).read_to_end(&mut head).ok()?;
    Some(head)
}
