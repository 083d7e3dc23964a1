//! Groups a file's items into images.

use std::ops::Range;

use ptxls_syntax::{ItemKind, Language};

use super::summary::Summary;
use crate::isa::Target;

/// What an image holds so far.
#[derive(Default)]
struct Seen {
    dump_header: bool,
    ptx: bool,
    elf: bool,
    sass: bool,
}

impl Seen {
    fn is_ended_by(&self, summary: &Summary) -> bool {
        match summary.kind {
            ItemKind::DumpHeader | ItemKind::PtxDumpHeader => {
                self.dump_header || self.ptx || self.elf || self.sass
            }
            ItemKind::ElfHeader => self.ptx || self.elf,
            ItemKind::SassHeader => self.ptx || self.sass,
            kind => match kind.language() {
                Language::Ptx => self.elf || self.sass || (self.ptx && summary.starts_ptxplus),
                Language::Elf | Language::Sass => self.ptx,
                Language::Text => false,
            },
        }
    }

    fn add(&mut self, summary: &Summary) {
        let language = summary.kind.language();
        self.dump_header |= matches!(summary.kind, ItemKind::DumpHeader | ItemKind::PtxDumpHeader);
        // What stands above `code for` or `.version` may be only a comment.
        let has_content = summary.target.is_some() || !summary.functions.is_empty();
        self.ptx |= language == Language::Ptx && has_content;
        self.elf |= language == Language::Elf;
        self.sass |= language == Language::Sass && has_content;
    }
}

/// The items that make one image.
#[derive(Default)]
pub(super) struct Group {
    /// Their positions in the file.
    pub items: Range<usize>,
    pub target: Option<Target>,
}

/// `default_target` is for the images that name none.
pub(super) fn group<'a>(
    summaries: impl Iterator<Item = &'a Summary>,
    default_target: Option<Target>,
) -> Vec<Group> {
    let mut groups = Vec::new();
    let (mut group, mut seen) = (Group::default(), Seen::default());
    for (position, summary) in summaries.enumerate() {
        if seen.is_ended_by(summary) {
            groups.push(group);
            (group, seen) = (Group { items: position..position, target: None }, Seen::default());
        }
        seen.add(summary);
        group.items.end += 1;
        // A listing's header has the suffix that an ELF's flags may lack.
        group.target = match summary.kind {
            ItemKind::SassHeader => summary.target.or(group.target),
            _ => group.target.or(summary.target),
        };
    }
    groups.push(group);
    for group in &mut groups {
        group.target = group.target.or(default_target);
    }
    groups
}
