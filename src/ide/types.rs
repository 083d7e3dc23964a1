//! What the features return. Every range is in a whole file.

use ptxls_syntax::{TextRange, TextSize};

use crate::isa::Space;
use crate::model::FileId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: FileId,
    pub range: TextRange,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub range: TextRange,
    pub markdown: String,
}

impl Hover {
    /// Puts one hover below another, whose range is kept. Either may be missing.
    pub(super) fn joined(first: Option<Hover>, second: Option<Hover>) -> Option<Hover> {
        first.into_iter().chain(second).reduce(|first, second| Hover {
            markdown: format!("{}\n\n{}", first.markdown, second.markdown),
            ..first
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub detail: String,
    pub kind: SymbolKind,
    pub range: TextRange,
    pub name_range: TextRange,
    pub children: Vec<Symbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Image,
    Section,
    Kernel,
    Function,
    Variable,
    Constant,
    Parameter,
    Label,
    Loop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Highlight {
    pub range: TextRange,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// A declaration, a label or a name that is neither read nor written.
    Mention,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub range: TextRange,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlayHint {
    pub offset: TextSize,
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InlayHintKinds {
    pub symbols: bool,
    pub costs: bool,
    pub live_registers: bool,
    pub scheduling: bool,
    pub translation: bool,
}

impl Default for InlayHintKinds {
    fn default() -> InlayHintKinds {
        InlayHintKinds {
            symbols: true,
            costs: true,
            live_registers: false,
            scheduling: false,
            translation: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    pub detail: String,
    /// Markdown.
    pub documentation: String,
    /// What the completion replaces.
    pub range: TextRange,
    /// With LSP's tab stops, where the text to insert is not the label.
    pub snippet: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Opcode,
    Modifier,
    Directive,
    Register,
    Variable,
    Function,
    Label,
    Snippet,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignatureHelp {
    /// The best match first.
    pub signatures: Vec<Signature>,
    pub active_operand: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub label: String,
    /// Markdown.
    pub documentation: String,
    /// Each operand's bytes in the label, with what it must be.
    pub operands: Vec<(std::ops::Range<usize>, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SemanticToken {
    /// On one line.
    pub range: TextRange,
    pub kind: TokenKind,
    pub space: Option<Space>,
    pub is_declaration: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Opcode,
    Modifier,
    Type,
    Register,
    SpecialRegister,
    Variable,
    Parameter,
    Function,
    Label,
}

/// A function and the places where it calls, or is called by, the one that was asked about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Calls {
    pub file: FileId,
    pub function: Symbol,
    pub sites: Vec<TextRange>,
}

/// A line of a source file, whose path may be another machine's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub path: String,
    /// From 1.
    pub line: u32,
}

impl std::fmt::Display for SourceLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}

/// What an editor may choose of the formatter's layout.
#[derive(Clone, Copy)]
pub struct FormatStyle {
    /// The columns of one level of indentation.
    pub indent_width: usize,
    pub uses_tabs: bool,
    pub adds_final_newline: bool,
    pub trims_final_newlines: bool,
}

impl Default for FormatStyle {
    fn default() -> FormatStyle {
        FormatStyle {
            indent_width: 4,
            uses_tabs: false,
            adds_final_newline: true,
            trims_final_newlines: true,
        }
    }
}
