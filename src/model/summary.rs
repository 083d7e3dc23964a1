//! What the rest of a file may know about an item.
//!
//! A summary holds no offsets and nothing from a body, so most edits leave it equal, and nothing
//! outside the edited item is computed again.

use ptxls_syntax::sass::Line;
use ptxls_syntax::{ItemKind, SyntaxKind, Tree, elf, ptx, sass};
use smol_str::SmolStr;

use super::ptx::{Meaning, SummaryEntry};
use super::sass::{function_name, target_of_prologue};
use crate::isa::Target;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    pub kind: ItemKind,
    pub target: Option<Target>,
    /// The target that a SASS function's first instruction shows.
    pub likely_target: Option<Target>,
    /// The source file that a dump's header names.
    pub identifier: Option<SmolStr>,
    /// The functions whose code is here: PTX bodies, a SASS function, or an ELF's `.text.NAME`.
    pub functions: Vec<SmolStr>,
    /// Whether `.version 1.4+` or the like is here.
    pub starts_ptxplus: bool,
    pub ptx: super::ptx::Summary,
}

/// Outside PTX, all that a summary needs is in an item's first lines.
fn first_lines(text: &str, count: usize) -> &str {
    &text[..memchr::memchr_iter(b'\n', text.as_bytes()).nth(count - 1).unwrap_or(text.len())]
}

impl Summary {
    pub(super) fn empty(kind: ItemKind) -> Summary {
        Summary {
            kind,
            target: None,
            likely_target: None,
            identifier: None,
            functions: Vec::new(),
            starts_ptxplus: false,
            ptx: Default::default(),
        }
    }

    pub(super) fn new(kind: ItemKind, text: &str) -> Summary {
        let mut summary = Summary::empty(kind);
        match kind {
            ItemKind::PtxDeclarations => summary.read_ptx(&ptx::parse_compactly(text)),
            ItemKind::PtxFunction => summary.read_ptx(&ptx::parse_without_bodies(text)),
            ItemKind::SassHeader => summary.read_sass(&sass::parse(first_lines(text, 64))),
            ItemKind::SassFunction => summary.read_sass(&sass::parse(first_lines(text, 4))),
            ItemKind::DumpHeader | ItemKind::PtxDumpHeader | ItemKind::ElfHeader => {
                summary.read_settings(elf::Section::new(&elf::parse(first_lines(text, 16))));
            }
            ItemKind::ElfSection => {
                let heading = elf::parse(first_lines(text, 1));
                let name = elf::Section::new(&heading).name();
                summary.functions.extend(
                    name.and_then(|name| name.text.strip_prefix(".text.")).map(SmolStr::new),
                );
            }
            _ => {}
        }
        summary
    }

    fn read_ptx(&mut self, tree: &Tree) {
        self.ptx = super::ptx::Summary::new(tree);
        for (_, entry) in &self.ptx.entries {
            match entry {
                SummaryEntry::Name(name, Meaning::Function(function)) if function.has_body => {
                    self.functions.push(name.clone());
                }
                SummaryEntry::Target(words) => {
                    self.target = words.iter().find_map(|word| word.parse().ok())
                }
                SummaryEntry::Version { is_ptxplus, .. } => self.starts_ptxplus |= is_ptxplus,
                _ => {}
            }
        }
    }

    fn read_sass(&mut self, tree: &Tree) {
        for line in sass::lines(tree) {
            let target = match &line {
                Line::CodeFor(name) => name.text.parse().ok(),
                Line::Comment(comment) => {
                    comment.text.strip_prefix("# Arch:").and_then(|name| name.trim().parse().ok())
                }
                Line::Directive(directive) => target_of_directive(*directive),
                Line::Instruction(first) => {
                    self.likely_target = self.likely_target.or(target_of_prologue(first));
                    None
                }
                _ => None,
            };
            self.target = self.target.or(target);
        }
        self.functions.extend(function_name(tree).map(|(name, _)| name));
    }

    fn read_settings(&mut self, header: elf::Section) {
        let from_elf = || format!("sm_{}", header.setting("sm")?).parse().ok();
        self.target = header.setting("arch").and_then(|name| name.parse().ok()).or_else(from_elf);
        self.identifier = header.setting("identifier").map(SmolStr::new);
    }
}

fn target_of_directive(directive: sass::Directive) -> Option<Target> {
    let argument = directive.tokens().find(|token| token.kind != SyntaxKind::At)?;
    match directive.keyword.text {
        ".target" => argument.text.parse().ok(),
        ".headerflags" => {
            let mut flags = argument.text.trim_matches('"').split(' ');
            flags.find_map(|flag| format!("sm_{}", flag.strip_prefix("EF_CUDA_SM")?).parse().ok())
        }
        ".__elf_flags" => format!("sm_{}", sass::integer(&argument)? & 0xff).parse().ok(),
        _ => None,
    }
}
