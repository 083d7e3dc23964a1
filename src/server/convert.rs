//! The features' plain results, as the protocol's types.

use tower_lsp::lsp_types::*;

use super::markup;
use super::view::View;
use crate::ide;
use crate::isa::Space;
use crate::model::diagnostic::{self, Severity};
use crate::model::{FileId, PlacedItem};

pub(super) fn diagnostic(
    view: &View,
    placed: &PlacedItem,
    diagnostic: &diagnostic::Diagnostic,
) -> Diagnostic {
    let related = diagnostic.related.iter().map(|(range, message)| DiagnosticRelatedInformation {
        location: Location::new(view.uri().clone(), view.range(placed.absolute(*range))),
        message: message.clone(),
    });
    let message = ide::diagnostics::message_of(view.snapshot.db(), placed, diagnostic);
    let message = match ide::diagnostics::source_of(&view.snapshot, view.file, placed, diagnostic) {
        Some(chain) => format!("{message}\ncompiled from {}", chain.text()),
        None => message,
    };
    Diagnostic {
        range: view.range(placed.absolute(diagnostic.range)),
        severity: Some(severity(diagnostic.severity)),
        code: Some(NumberOrString::String(diagnostic.code.name().to_owned())),
        source: Some("ptxls".to_owned()),
        message,
        related_information: (view.abilities.related_information && !diagnostic.related.is_empty())
            .then(|| related.collect()),
        tags: (view.abilities.diagnostic_tags && diagnostic.code.marks_unneeded_code())
            .then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..Diagnostic::default()
    }
}

pub(super) fn severity(severity: Severity) -> DiagnosticSeverity {
    match severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Info => DiagnosticSeverity::INFORMATION,
        Severity::Hint => DiagnosticSeverity::HINT,
    }
}

pub(super) fn edits(view: &View, edits: Vec<ide::TextEdit>) -> Vec<TextEdit> {
    edits.into_iter().map(|edit| TextEdit::new(view.range(edit.range), edit.text)).collect()
}

/// The two options for a file's end are on unless the client turns them off.
pub(super) fn format_style(options: &FormattingOptions) -> ide::FormatStyle {
    const WIDEST_TAB: u32 = 32;
    ide::FormatStyle {
        indent_width: options.tab_size.min(WIDEST_TAB) as usize,
        uses_tabs: !options.insert_spaces,
        adds_final_newline: options.insert_final_newline != Some(false),
        trims_final_newlines: options.trim_final_newlines != Some(false),
    }
}

pub(super) fn workspace_edit(view: &View, changes: Vec<ide::TextEdit>) -> WorkspaceEdit {
    WorkspaceEdit::new([(view.uri().clone(), edits(view, changes))].into())
}

fn symbol_kind(view: &View, kind: ide::SymbolKind) -> SymbolKind {
    match kind {
        ide::SymbolKind::Image => SymbolKind::MODULE,
        ide::SymbolKind::Section => SymbolKind::NAMESPACE,
        ide::SymbolKind::Kernel | ide::SymbolKind::Function => SymbolKind::FUNCTION,
        ide::SymbolKind::Variable | ide::SymbolKind::Parameter => SymbolKind::VARIABLE,
        ide::SymbolKind::Constant => SymbolKind::CONSTANT,
        ide::SymbolKind::Loop if view.abilities.all_symbol_kinds => SymbolKind::OPERATOR,
        ide::SymbolKind::Loop => SymbolKind::NAMESPACE,
        ide::SymbolKind::Label if view.abilities.all_symbol_kinds => SymbolKind::KEY,
        ide::SymbolKind::Label => SymbolKind::PROPERTY,
    }
}

#[expect(deprecated, reason = "the field must be given")]
pub(super) fn document_symbol(view: &View, symbol: ide::Symbol) -> DocumentSymbol {
    let children: Vec<_> =
        symbol.children.into_iter().map(|child| document_symbol(view, child)).collect();
    DocumentSymbol {
        name: symbol.name,
        detail: Some(symbol.detail).filter(|detail| !detail.is_empty()),
        kind: symbol_kind(view, symbol.kind),
        tags: None,
        deprecated: None,
        range: view.range(symbol.range.cover(symbol.name_range)),
        selection_range: view.range(symbol.name_range),
        children: Some(children).filter(|children| !children.is_empty()),
    }
}

#[expect(deprecated, reason = "the field must be given")]
pub(super) fn symbol_information(
    view: &View,
    file: FileId,
    symbol: &ide::Symbol,
    container_name: Option<String>,
) -> SymbolInformation {
    SymbolInformation {
        name: symbol.name.clone(),
        kind: symbol_kind(view, symbol.kind),
        tags: None,
        deprecated: None,
        location: view.location(ide::Location { file, range: symbol.name_range }),
        container_name,
    }
}

pub(super) fn call_item(view: &View, file: FileId, function: ide::Symbol) -> CallHierarchyItem {
    CallHierarchyItem {
        name: function.name,
        kind: symbol_kind(view, function.kind),
        tags: None,
        detail: Some(function.detail),
        uri: view.uris[&file].clone(),
        range: view.range_in(file, function.range.cover(function.name_range)),
        selection_range: view.range_in(file, function.name_range),
        data: None,
    }
}

pub(super) fn highlight(view: &View, highlight: ide::Highlight) -> DocumentHighlight {
    let kind = match highlight.access {
        ide::Access::Read => DocumentHighlightKind::READ,
        ide::Access::Write => DocumentHighlightKind::WRITE,
        ide::Access::Mention => DocumentHighlightKind::TEXT,
    };
    DocumentHighlight { range: view.range(highlight.range), kind: Some(kind) }
}

pub(super) fn inlay_hint(view: &View, hint: ide::InlayHint) -> InlayHint {
    InlayHint {
        position: view.position(hint.offset),
        label: InlayHintLabel::String(hint.label),
        kind: None,
        text_edits: None,
        tooltip: None,
        padding_left: Some(true),
        padding_right: None,
        data: None,
    }
}

/// `rank` keeps the feature's order.
pub(super) fn completion(view: &View, rank: usize, completion: ide::Completion) -> CompletionItem {
    let snippet = completion.snippet.filter(|_| view.abilities.snippets);
    let has_all_kinds = view.abilities.all_completion_kinds;
    CompletionItem {
        kind: Some(match completion.kind {
            ide::CompletionKind::Opcode if has_all_kinds => CompletionItemKind::OPERATOR,
            ide::CompletionKind::Modifier if has_all_kinds => CompletionItemKind::ENUM_MEMBER,
            ide::CompletionKind::Modifier => CompletionItemKind::ENUM,
            ide::CompletionKind::Opcode | ide::CompletionKind::Directive => {
                CompletionItemKind::KEYWORD
            }
            ide::CompletionKind::Register => CompletionItemKind::VARIABLE,
            ide::CompletionKind::Variable => CompletionItemKind::FIELD,
            ide::CompletionKind::Function => CompletionItemKind::FUNCTION,
            ide::CompletionKind::Label => CompletionItemKind::REFERENCE,
            ide::CompletionKind::Snippet => CompletionItemKind::SNIPPET,
        }),
        detail: Some(completion.detail).filter(|detail| !detail.is_empty()),
        documentation: markup::documentation(
            completion.documentation,
            view.abilities.completion_markdown,
        ),
        sort_text: Some(format!("{rank:05}")),
        // Without it, Neovim 0.11 leaves the filtering to the server.
        filter_text: Some(completion.label.clone()),
        insert_text_format: snippet.is_some().then_some(InsertTextFormat::SNIPPET),
        text_edit: Some(
            TextEdit::new(
                view.range(completion.range),
                snippet.unwrap_or(completion.label.clone()),
            )
            .into(),
        ),
        label: completion.label,
        ..CompletionItem::default()
    }
}

pub(super) fn signature_help(view: &View, help: ide::SignatureHelp) -> SignatureHelp {
    let documentation = |text| markup::documentation(text, view.abilities.signature_markdown);
    let signature = |signature: ide::Signature| {
        let units = |bytes: usize| signature.label[..bytes].encode_utf16().count() as u32;
        let operands = signature.operands.into_iter().map(|(range, text)| ParameterInformation {
            label: match view.abilities.label_offsets {
                true => ParameterLabel::LabelOffsets([units(range.start), units(range.end)]),
                false => ParameterLabel::Simple(signature.label[range].to_owned()),
            },
            documentation: documentation(text),
        });
        SignatureInformation {
            parameters: Some(operands.collect()),
            documentation: documentation(signature.documentation),
            active_parameter: None,
            label: signature.label,
        }
    };
    SignatureHelp {
        signatures: help.signatures.into_iter().map(signature).collect(),
        active_signature: Some(0),
        active_parameter: Some(help.active_operand as u32),
    }
}

/// The spaces that have a token modifier, in the order of the legend.
const TOKEN_SPACES: [Space; 5] =
    [Space::Global, Space::Shared, Space::Local, Space::Const, Space::Param];

/// The types are in the order of [`ide::TokenKind`].
pub(super) fn token_legend() -> SemanticTokensLegend {
    let types = [
        "keyword",
        "modifier",
        "type",
        "variable",
        "enumMember",
        "property",
        "parameter",
        "function",
        "decorator",
    ];
    let modifiers = TOKEN_SPACES.map(Space::adjective).into_iter().chain(["declaration"]);
    SemanticTokensLegend {
        token_types: types.map(SemanticTokenType::new).into(),
        token_modifiers: modifiers.map(SemanticTokenModifier::new).collect(),
    }
}

pub(super) fn semantic_tokens(view: &View, tokens: Vec<ide::SemanticToken>) -> SemanticTokens {
    const DECLARATION: u32 = 1 << TOKEN_SPACES.len();
    let mut previous = Position::default();
    let encode = |token: ide::SemanticToken| {
        let Range { start, end } = view.range(token.range);
        if start < previous || end.line != start.line {
            return None;
        }
        let before = std::mem::replace(&mut previous, start);
        let space = TOKEN_SPACES.iter().position(|&space| Some(space) == token.space);
        Some(SemanticToken {
            delta_line: start.line - before.line,
            delta_start: start.character
                - if start.line == before.line { before.character } else { 0 },
            length: end.character - start.character,
            token_type: token.kind as u32,
            token_modifiers_bitset: space.map_or(0, |position| 1 << position)
                | if token.is_declaration { DECLARATION } else { 0 },
        })
    };
    SemanticTokens { result_id: None, data: tokens.into_iter().filter_map(encode).collect() }
}
