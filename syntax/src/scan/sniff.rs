//! Tells a file's language from its first lines, since many of these files have no telling name.

use super::headings::{has_known_section_name, marker, starts_with_word, trim};
use super::kind::ItemKind;

/// How many bytes [`sniff`] reads at most.
pub const SNIFF_LIMIT: usize = 64 * 1024;

/// The kind of the first item, or `None` if no line says.
pub fn sniff(text: &str) -> Option<ItemKind> {
    let head = &text[..text.floor_char_boundary(SNIFF_LIMIT)];
    let mut lines = head.lines().map(trim).filter(|line| !line.is_empty()).peekable();
    if lines.peek()?.starts_with('<')
        && !head.contains("<REGISTER_MAPPING>")
        && !head.contains("<CONSTANT_MAPPING>")
    {
        return Some(ItemKind::Foreign);
    }
    let mut is_in_comment = false;
    lines.find_map(|line| {
        let was_in_comment = is_in_comment;
        is_in_comment = (is_in_comment || line.starts_with("/*")) && !line.contains("*/");
        if was_in_comment { None } else { kind_of_line(line) }
    })
}

fn kind_of_line(line: &str) -> Option<ItemKind> {
    const PTX_WORDS: [&str; 8] =
        [".version", ".address_size", ".entry", ".func", ".visible", ".extern", ".reg", ".param"];
    const PTX_AFTER_LINKAGE: [&str; 5] = [".entry", ".func", ".global", ".shared", ".const"];
    const SASS_WORDS: [&str; 4] = [".headerflags", ".elftype", ".sectioninfo", ".__elf_type"];
    let starts_with_any = |words: &[&str]| words.iter().any(|word| starts_with_word(line, word));
    if let Some(kind) = marker(line) {
        // Whatever stands above a listing may hold labels; above a dump it is only text.
        return Some(if kind == ItemKind::SassFunction {
            ItemKind::SassHeader
        } else {
            ItemKind::Text
        });
    }
    // Scripts that cut PTX out of a dump leave the settings that they do not know.
    if starts_with_word(line, "ptxasOptions") {
        return Some(ItemKind::PtxDumpHeader);
    }
    // In a stylesheet, `.visible` is a class. In PTX a version, a name or another directive follows.
    let after_word = line.split_once([' ', '\t']).map_or("", |(_, rest)| rest.trim_start());
    let is_selector =
        after_word.is_empty() || after_word.starts_with(['{', '>', '+', '~', ',', '#', '&']);
    let has_ptx_word =
        || after_word.split([' ', '\t', '(']).any(|word| PTX_AFTER_LINKAGE.contains(&word));
    let is_vague = starts_with_any(&[".visible", ".extern", ".param", ".reg"])
        && !has_ptx_word()
        && !line.contains(';');
    if starts_with_any(&PTX_WORDS) && !is_selector && !is_vague {
        return Some(ItemKind::PtxDeclarations);
    }
    let is_listing_section = starts_with_word(line, ".section")
        && line.contains(",\"")
        && line.contains(['@'])
        && (line.contains(".nv") || line.contains(".text."));
    if starts_with_any(&SASS_WORDS) || is_listing_section || line.starts_with("# Kernel:") {
        return Some(ItemKind::SassHeader);
    }
    if line.starts_with("architecture {sm_") || line.starts_with("// Disassembling ") {
        return Some(ItemKind::Decuda);
    }
    if is_decuda_instruction(line) {
        return Some(ItemKind::Decuda);
    }
    if line.starts_with('.') && has_known_section_name(line) && !line.contains(".debug_") {
        return Some(ItemKind::Text);
    }
    // An instruction without labels or an address is all that a pasted snippet has.
    (line.contains(|c: char| c.is_ascii_uppercase()) && crate::sass::is_instruction_line(line))
        .then_some(ItemKind::SassFunction)
}

/// `000008: 1000ca05 0423c780 mov.b32 $r1, s[0x0014]`.
fn is_decuda_instruction(line: &str) -> bool {
    let is_hex = |word: Option<&str>, length| {
        word.is_some_and(|word| {
            word.len() == length && word.bytes().all(|byte| byte.is_ascii_hexdigit())
        })
    };
    let mut words = line.split_ascii_whitespace();
    is_hex(words.next().and_then(|word| word.strip_suffix(':')), 6)
        && is_hex(words.next(), 8)
        && line.contains('$')
}
