//! Recognises the lines that start an item in a dump or a listing.

use super::kind::ItemKind;
use crate::sass::heading::cuobjdump_heading;

pub(super) fn trim(line: &str) -> &str {
    match line.trim_ascii() {
        line if line.starts_with(|first: char| first.is_ascii()) => line,
        line => line.trim_start_matches(['\u{feff}', '\u{a0}', ' ', '\t']),
    }
}

pub(super) fn starts_with_word(text: &str, word: &str) -> bool {
    text.strip_prefix(word)
        .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_'))
}

/// Lines that start an item in any language, since a dump mixes them all.
pub(super) fn marker(line: &str) -> Option<ItemKind> {
    match line.as_bytes().first()? {
        b'F' if line == "Fatbin ptx code:" => Some(ItemKind::PtxDumpHeader),
        b'F' if line.starts_with("Fatbin ") && line.ends_with(" code:") => {
            Some(ItemKind::DumpHeader)
        }
        b'F' => cuobjdump_heading(line).map(|_| ItemKind::SassFunction),
        b'R' if line == "Resource usage:" => Some(ItemKind::ResourceUsage),
        b'c' if line.starts_with("code for sm_") => Some(ItemKind::SassHeader),
        b'm' if line.starts_with("member ") && line.ends_with(':') => Some(ItemKind::Text),
        b'3' | b'6' => {
            let is_header = ["bit elf:", "-bit ELF:"]
                .iter()
                .any(|tail| line.get(2..).is_some_and(|rest| rest.starts_with(tail)));
            is_header.then_some(ItemKind::ElfHeader)
        }
        _ => None,
    }
}

/// Like [`marker`], for a line that had a margin. Only listings are read through margins.
pub(super) fn quoted_marker(line: &str) -> Option<ItemKind> {
    marker(line).map(|kind| match kind {
        ItemKind::PtxDumpHeader | ItemKind::ElfHeader => ItemKind::Text,
        kind => kind,
    })
}

/// A line of a dump's header, such as `arch = sm_80` or `compressed`.
pub(super) fn is_setting(line: &str) -> bool {
    let key = line.split('=').next().unwrap_or(line);
    key.bytes().all(|byte| byte.is_ascii_alphabetic() || matches!(byte, b' ' | b'_'))
}

fn section_name(line: &str) -> &str {
    line.strip_prefix(".section").unwrap_or(line).trim_start()
}

pub(super) fn has_known_section_name(line: &str) -> bool {
    const PREFIXES: [&str; 9] =
        [".nv.", ".nv_", ".text.", ".rel", ".debug_", ".note.", ".strtab", ".shstrtab", ".symtab"];
    PREFIXES.iter().any(|prefix| section_name(line).starts_with(prefix))
        && !line.contains(['{', ','])
        && !line.ends_with(':')
}

pub(super) fn elf_section(line: &str) -> Option<ItemKind> {
    let name = section_name(line);
    if name.starts_with(".nv_debug_ptx_txt") {
        return Some(ItemKind::ElfEmbeddedPtx);
    }
    name.starts_with('.').then_some(ItemKind::ElfSection)
}

pub(super) fn sass_section(line: &str) -> Option<ItemKind> {
    if line.starts_with("# Kernel:") {
        return Some(ItemKind::SassFunction);
    }
    if !starts_with_word(line, ".section") {
        return None;
    }
    Some(match section_name(line) {
        name if name.starts_with(".text") => ItemKind::SassFunction,
        // The start of an old ELF dump, appended to a listing.
        name if name.starts_with(".strtab") && !name.contains(',') => ItemKind::ElfSection,
        _ => ItemKind::SassData,
    })
}
