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
pub fn host_language(path: &Path) -> Option<HostLanguage> {
    match extension(path).as_str() {
        "py" => Some(HostLanguage::Python),
        other => CPP_EXTENSIONS.contains(&other).then_some(HostLanguage::Cpp),
    }
}

/// What a file is taken for. A header may also be plain PTX that other PTX includes.
pub fn kind_of(path: &Path, text: &str) -> ItemKind {
    // A processor's assembly and a designated initialiser start with a dot too.
    let is_ptx = first_code_line(text).is_some_and(|line| line.starts_with('.'))
        && scan::sniff(text).is_some_and(|kind| kind != ItemKind::Text);
    let language = host_language(path).or(is_bare_header(path, text).then_some(HostLanguage::Cpp));
    language.filter(|_| !is_ptx).map_or_else(|| fallback_kind(path), ItemKind::Host)
}

/// The first line that is no comment and no directive of the preprocessor.
fn first_code_line(text: &str) -> Option<&str> {
    let mut rest = text.trim_start();
    while rest.starts_with(['/', '#']) {
        let closing = if rest.starts_with("/*") { "*/" } else { "\n" };
        rest = rest.split_once(closing)?.1.trim_start();
    }
    rest.lines().next()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_may_have_embedded_ptx_unless_it_starts_as_ptx() {
        let is_host = |text| matches!(kind_of(Path::new("a.inc"), text), ItemKind::Host(_));
        assert!(!is_host("/*\n  A licence.\n*/\n#pragma once\n.version 8.0\n"));
        assert!(!is_host("// Included by a.ptx.\n.global .u32 x;\n.visible .func f()\n{\n}\n"));
        assert!(is_host("/*\n  ... and more.\n*/\nint f();\n"));
        assert!(is_host(".name = \"a\",\n.size = 4,\n"));
        assert!(is_host(".macro twice\n.endm\n"));
        assert!(is_host(".text\n.global f\nf:\n"));
    }
}
