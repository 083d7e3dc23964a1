//! Tells a file's language from its first lines, since many of these files have no telling name.

use super::headings::{has_known_section_name, marker, starts_with_word, trim};
use super::kind::{ItemKind, Language, Notation};
use crate::hidden::visible;
use crate::sass::heading::{label_heading, worded_heading};
use crate::sass::margin::{Parts, after_margin};
use crate::sass::shape::Likeness;

/// How many bytes [`sniff`] reads at most.
pub const SNIFF_LIMIT: usize = 64 * 1024;

/// The kind of the first item, or `None` if no line says.
pub fn sniff(text: &str) -> Option<ItemKind> {
    let head = &*visible(&text[..text.floor_char_boundary(SNIFF_LIMIT)]);
    let first = head.trim_start();
    let has_any = |tags: &[&str]| tags.iter().any(|tag| head.contains(tag));
    let is_xml = first.strip_prefix('<').is_some_and(|tag| !tag.starts_with([' ', '\t']));
    if is_xml
        && !has_any(&[
            "<REGISTER_MAPPING>",
            "<CONSTANT_MAPPING>",
            "</params>",
            "</regs>",
            "</consts>",
        ])
    {
        return Some(ItemKind::Foreign);
    }
    let (mut is_in_comment, mut has_heading, mut end) = (false, false, 0);
    head.split_inclusive('\n').find_map(|line| {
        end += line.len();
        let (line, was_in_comment) = (trim(line), is_in_comment);
        is_in_comment = (is_in_comment || line.starts_with("/*")) && !line.contains("*/");
        if was_in_comment {
            return None;
        }
        let content = after_margin(line);
        has_heading |= worded_heading(content).or(label_heading(content, &head[end..])).is_some();
        unsupported(line)
            .map(ItemKind::Unsupported)
            .or_else(|| kind_of_line(line))
            .or_else(|| kind_of_line(content).filter(|kind| kind.language() != Language::Ptx))
            .or_else(|| kind_of_instruction(line, has_heading))
    })
}

fn unsupported(line: &str) -> Option<Notation> {
    let starts_with_any = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
    if starts_with_any(&["architecture {sm_", "// Disassembling "]) || is_decuda_instruction(line) {
        return Some(Notation::Decuda);
    }
    if matches!(line, "<params>" | "<regs>" | "<consts>") {
        return Some(Notation::Turingas);
    }
    let is_trace = starts_with_any(&["-kernel name =", "-accelsim tracer", "#BEGIN_TB"]);
    (is_trace || is_traced_instruction(line)).then_some(Notation::AccelSimTrace)
}

/// An instruction without labels or an address is all that a pasted snippet has.
fn kind_of_instruction(line: &str, has_heading: bool) -> Option<ItemKind> {
    let parts = Parts::of(line);
    let shape = parts.shape(line)?;
    let needed = if shape.is_lower_case { Likeness::Certain } else { Likeness::Likely };
    // What stands above a heading, or above a tool's first row, is no part of the function.
    let is_preceded = has_heading || parts.address.is_some();
    let kind = if is_preceded { ItemKind::SassHeader } else { ItemKind::SassFunction };
    (shape.likeness >= needed && line.contains(char::is_alphabetic)).then_some(kind)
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
    let is_elf = line.starts_with('.') && has_known_section_name(line) && !line.contains(".debug_");
    is_elf.then_some(ItemKind::Text)
}

fn is_hex(word: Option<&str>, length: usize) -> bool {
    word.is_some_and(|word| {
        word.len() == length && word.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

/// `000008: 1000ca05 0423c780 mov.b32 $r1, s[0x0014]`.
fn is_decuda_instruction(line: &str) -> bool {
    let mut words = line.split_ascii_whitespace();
    is_hex(words.next().and_then(|word| word.strip_suffix(':')), 6)
        && is_hex(words.next(), 8)
        && line.contains('$')
}

/// `0010 ffffffff 1 R9 S2R 0 0`: an address, a mask of lanes, and the results before the opcode.
fn is_traced_instruction(line: &str) -> bool {
    let mut words = line.split_ascii_whitespace();
    is_hex(words.next(), 4)
        && is_hex(words.next(), 8)
        && matches!(words.next(), Some("0" | "1"))
        && words.next().is_some_and(|word| word.starts_with(char::is_uppercase))
}
