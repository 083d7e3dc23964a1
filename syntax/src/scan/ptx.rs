//! Finds where PTX functions start and end, by counting braces outside comments and strings.

use super::headings::starts_with_word;
use super::kind::ItemKind;
use crate::ptx::keywords::is_linkage;

#[derive(Default)]
pub(super) struct Nesting {
    depth: usize,
    is_in_comment: bool,
    /// Between `.source_begin` and `.source_end`.
    is_in_source: bool,
    /// Whether the last line was a preprocessor line that ended in a backslash.
    is_continued: bool,
    /// Whether the last line at the top level ended a statement or a body.
    is_complete: bool,
    /// Whether the last line at the top level was only `.visible` or the like.
    awaits_keyword: bool,
}

enum Start {
    Kernel,
    Function { is_extern: bool },
    LinkageAlone,
    Other,
}

fn start_of(mut line: &str) -> Start {
    // Most lines that get here are parameters.
    if line.starts_with(".param") {
        return Start::Other;
    }
    let is_extern = starts_with_word(line, ".extern");
    let mut has_linkage = false;
    while let Some(rest) = line.strip_prefix('.') {
        let (word, tail) = line.split_at(
            1 + rest
                .bytes()
                .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
                .count(),
        );
        match word {
            ".entry" => return Start::Kernel,
            ".func" => return Start::Function { is_extern },
            _ if is_linkage(word) => (line, has_linkage) = (tail.trim_ascii_start(), true),
            _ => return Start::Other,
        }
    }
    let is_blank = line.is_empty() || line.starts_with("//");
    if has_linkage && is_blank { Start::LinkageAlone } else { Start::Other }
}

pub(super) fn first_item(line: &str) -> ItemKind {
    match start_of(line) {
        Start::Other => ItemKind::PtxDeclarations,
        _ => ItemKind::PtxFunction,
    }
}

impl Nesting {
    /// Whether the next line is part of a comment or a macro.
    pub(super) fn is_hidden(&self) -> bool {
        self.is_in_comment || self.is_in_source || self.is_continued
    }

    /// The length of the whole lines at the start of `text` that can neither start an item nor
    /// change the nesting. That is most of a body.
    pub(super) fn uneventful_length(&self, text: &str) -> usize {
        /// Bounds the search for a brace, which starts over after each eventful line.
        const LOOK_AHEAD: usize = 1024;
        if self.depth == 0 || self.is_hidden() {
            return 0;
        }
        let bytes = &text.as_bytes()[..text.len().min(LOOK_AHEAD)];
        let plain = &bytes[..memchr::memchr3(b'{', b'}', b'/', bytes).unwrap_or(bytes.len())];
        let mut length = 0;
        for end in memchr::memchr_iter(b'\n', plain) {
            // `.reg`, `.loc`, `.param`, a label or an instruction; but `code for sm_80` starts an item.
            let is_uneventful = match plain[length..end].trim_ascii() {
                [] | [b'.', b'r' | b'l' | b'p', ..] | [b'$', ..] => true,
                [b'c', b'o', b'd', b'e', ..] => false,
                [b'a'..=b'z' | b'@', .., b';'] => true,
                _ => false,
            };
            if !is_uneventful {
                break;
            }
            length = end + 1;
        }
        length
    }

    pub(super) fn next_item(
        &self,
        current: ItemKind,
        line: &str,
        content: &str,
    ) -> Option<ItemKind> {
        if !content.starts_with('.') || self.awaits_keyword {
            return None;
        }
        match start_of(content) {
            Start::Kernel => Some(ItemKind::PtxFunction),
            // Inside a body this is a local prototype if it is indented. Else a brace is missing
            // above, which must not cost the functions below.
            Start::Function { is_extern }
                if self.depth == 0 || (!is_extern && line.starts_with('.')) =>
            {
                Some(ItemKind::PtxFunction)
            }
            _ if self.depth > 0 => None,
            Start::LinkageAlone => Some(ItemKind::PtxFunction),
            _ if current == ItemKind::PtxFunction && !self.is_complete => None,
            _ if current == ItemKind::PtxFunction => Some(ItemKind::PtxDeclarations),
            _ => {
                // A translated dump holds several PTXPlus modules.
                let is_new_module = starts_with_word(content, ".version") && content.contains('+');
                (is_new_module || starts_with_word(content, ".section"))
                    .then_some(ItemKind::PtxDeclarations)
            }
        }
    }

    pub(super) fn read(&mut self, line: &str) {
        let content = line.trim_ascii();
        if self.is_in_source || (content.starts_with(".source_begin") && !self.is_in_comment) {
            self.is_in_source = !content.contains(".source_end");
            return;
        }
        if self.is_continued || (content.starts_with('#') && !self.is_in_comment) {
            self.is_continued = content.ends_with('\\');
            return;
        }
        let was_at_top = self.depth == 0 && !self.is_in_comment;
        let is_plain = memchr::memchr3(b'{', b'}', b'/', content.as_bytes()).is_none();
        if self.depth > 0 && is_plain {
            return;
        }
        let last = match is_plain && !self.is_in_comment {
            true => content.bytes().last(),
            false => self.count_braces(content.as_bytes()),
        };
        let Some(last) = last else { return };
        // The semicolon of a `.pragma` between a header and its body ends nothing.
        if !(was_at_top && content.starts_with(".pragma")) {
            self.is_complete = self.depth == 0 && matches!(last, b';' | b'}');
        }
        self.awaits_keyword = was_at_top && matches!(start_of(content), Start::LinkageAlone);
    }

    /// Returns the line's last byte of code.
    fn count_braces(&mut self, mut rest: &[u8]) -> Option<u8> {
        let mut last = None;
        loop {
            if self.is_in_comment {
                let Some(end) = memchr::memmem::find(rest, b"*/") else { return last };
                (rest, self.is_in_comment) = (&rest[end + 2..], false);
            }
            let (&byte, tail) = match rest {
                [] | [b'/', b'/', ..] => return last,
                [b'/', b'*', tail @ ..] => {
                    (rest, self.is_in_comment) = (tail, true);
                    continue;
                }
                [byte, tail @ ..] => (byte, tail),
            };
            rest = tail;
            match byte {
                b'{' => self.depth += 1,
                b'}' => self.depth = self.depth.saturating_sub(1),
                b'"' => rest = memchr::memchr(b'"', rest).map_or(&[], |end| &rest[end + 1..]),
                b' ' | b'\t' => continue,
                _ => {}
            }
            last = Some(byte);
        }
    }
}
