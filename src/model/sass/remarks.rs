//! What a user must be told about a listing's text, so that no instruction vanishes without a word.

use ptxls_syntax::hidden::{self, code_point, visible};
use ptxls_syntax::sass::Register;
use ptxls_syntax::{TextRange, TextSize};

use crate::isa::ptx;
use crate::isa::sass::{Opcode, tesla};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remark {
    pub kind: RemarkKind,
    pub range: TextRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RemarkKind {
    /// The text holds an instruction in a layout that ptxls does not know.
    Unread,
    /// The instruction is on a line that a diff takes out.
    Removed,
    /// The first character in the function that has no width.
    Invisible(char),
    /// The first jump to an address, where nothing says which line lies at which address.
    Unplaced,
    /// The first instruction of a debugger's or a profiler's that does not follow the one above it.
    Gap,
    /// The first instruction whose address is not past that of the one above it.
    Repeat,
}

impl RemarkKind {
    pub fn message(self) -> String {
        match self {
            RemarkKind::Unread => "this looks like an instruction, but the text around it is in no layout that ptxls reads".to_owned(),
            RemarkKind::Removed => "the diff removes this instruction, so it is left out".to_owned(),
            RemarkKind::Invisible(character) => {
                format!("the invisible character {} is ignored", code_point(character))
            }
            RemarkKind::Unplaced => "branches are not resolved, since the lines have no addresses and nothing settles them".to_owned(),
            RemarkKind::Gap => "instructions are missing where the addresses skip; if the tool groups them by source line, have it list the SASS alone".to_owned(),
            RemarkKind::Repeat => "addresses repeat or go back, so this may hold two versions of the code, and both are read".to_owned(),
        }
    }
}

impl Remark {
    /// `None` unless the text at `range` holds an instruction.
    pub(super) fn on_skipped(kind: RemarkKind, source: &str, range: TextRange) -> Option<Remark> {
        holds_instruction(&source[range], Among::Sass).then_some(Remark { kind, range })
    }

    pub(super) fn on_invisible(source: &str) -> Option<Remark> {
        let mut hidden = hidden::may_hide(source).then(|| hidden::hidden_ranges(source))?;
        let (start, character) =
            hidden.find_map(|range| Some((range.start, source[range].parse::<char>().ok()?)))?;
        let range = TextRange::at(TextSize::new(start as u32), TextSize::of(character));
        Some(Remark { kind: RemarkKind::Invisible(character), range })
    }

    /// The instructions in an item that is no function, such as a log's lines above a listing.
    pub fn outside_functions(source: &str) -> impl Iterator<Item = Remark> {
        let placed = source.split_inclusive('\n').scan(TextSize::default(), |end, line| {
            let start = std::mem::replace(end, *end + TextSize::of(line));
            Some((start, line.trim_end()))
        });
        placed.filter_map(|(start, line)| {
            let is_comment = ["//", "#"].iter().any(|mark| line.trim_start().starts_with(mark));
            let range = TextRange::at(start, TextSize::of(line));
            (!is_comment && holds_instruction(line, Among::OtherText))
                .then_some(Remark { kind: RemarkKind::Unread, range })
        })
    }

    /// The text that it is about, on one line.
    pub fn quote(self, source: &str) -> String {
        visible(&source[self.range]).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Among {
    Sass,
    /// Prose or PTX, in which a word in lower case must look more like SASS to count.
    OtherText,
}

/// Whether a table of any generation has this opcode.
pub(super) fn is_opcode(name: &str) -> bool {
    !name.is_empty() && (Opcode::named(name).is_some() || tesla::opcode(name).is_some())
}

/// Whether a guard or a first operand shows an instruction, though its opcode may be damaged.
fn has_sass_operands(text: &str) -> bool {
    // Source code may name its variables like registers, but only in calls and assignments.
    let before_source = text.split(['(', '=']).next().unwrap_or(text);
    before_source.split_whitespace().any(|word| {
        let predicate = word.strip_prefix('@').map(|guard| guard.trim_start_matches('!'));
        predicate.or(word.strip_suffix(',')).and_then(Register::parse).is_some()
    })
}

/// Whether an opcode stands anywhere in the text, with an operand or a semicolon after it.
fn holds_instruction(text: &str, among: Among) -> bool {
    let text = &*visible(text);
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.');
    let is_operand = |text: &str| {
        let text = text.trim_start_matches(['-', '|', '!', '~', '[']);
        let name = text.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        let is_bracketed = text[name.len()..].trim_start().starts_with('[');
        name.starts_with("0x")
            || text.starts_with("`(")
            || (is_bracketed && (name.ends_with("desc") || matches!(name, "c" | "g" | "tmem")))
            || Register::parse(&name.trim_end_matches(['L', 'H']).to_ascii_uppercase()).is_some()
    };
    let last_comma = text.rfind(',');
    // NVBit describes an instruction in lines such as `opcode = EXIT/EXIT`.
    let is_exit = |opcode: &str| opcode == "EXIT" && !text.trim_start().starts_with("opcode =");
    if (among == Among::Sass || text.contains("/*0")) && has_sass_operands(text) {
        return true;
    }
    text.split(|c| !is_in_word(c)).any(|word| {
        let mnemonic = word.trim_start_matches('.');
        if !mnemonic.starts_with(char::is_alphabetic) {
            return false;
        }
        let end = word.as_ptr() as usize - text.as_ptr() as usize + word.len();
        let (opcode, rest) = (mnemonic.split('.').next().unwrap_or_default(), &text[end..]);
        let is_followed = rest.starts_with(char::is_whitespace) && is_operand(rest.trim_start());
        let is_closed = rest.trim_start().starts_with(';');
        if !opcode.contains(char::is_lowercase) {
            return (is_followed || is_closed || is_exit(opcode)) && is_opcode(opcode);
        }
        let may_be_ptx = || mnemonic.contains('.') && ptx::Opcode::split(mnemonic).is_some();
        let is_shaped = match among {
            Among::Sass => is_followed || is_closed,
            Among::OtherText => is_followed && last_comma >= Some(end) && !may_be_ptx(),
        };
        is_shaped && is_opcode(&opcode.to_ascii_uppercase())
    })
}
