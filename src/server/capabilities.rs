//! What the client can do, and what the server offers.

use serde_json::Value;
use tower_lsp::lsp_types::*;

use super::{commands, convert};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Abilities {
    pub counts_bytes: bool,
    pub snippets: bool,
    pub nested_symbols: bool,
    pub progress: bool,
    pub refreshes_hints: bool,
    pub refreshes_lenses: bool,
    pub shows_documents: bool,
    /// Whether a plug-in shows the results of commands itself.
    pub has_views: bool,
}

impl Abilities {
    pub fn of(params: &InitializeParams) -> Abilities {
        let client = serde_json::to_value(&params.capabilities).unwrap_or_default();
        let is_helix = params.client_info.as_ref().is_some_and(|info| info.name == "helix");
        let has = |path: &str| client.pointer(path) == Some(&Value::Bool(true));
        let encodings = client.pointer("/general/positionEncodings").and_then(Value::as_array);
        Abilities {
            counts_bytes: encodings.is_some_and(|encodings| encodings.contains(&"utf-8".into())),
            snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            progress: has("/window/workDoneProgress"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
            // Helix shows them without saying that it can.
            shows_documents: has("/window/showDocument/support") || is_helix,
            has_views: has("/experimental/ptxlsViews"),
        }
    }
}

pub(super) fn offered(abilities: Abilities) -> ServerCapabilities {
    let strings = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
    ServerCapabilities {
        position_encoding: Some(if abilities.counts_bytes {
            PositionEncodingKind::UTF8
        } else {
            PositionEncodingKind::UTF16
        }),
        text_document_sync: Some(TextDocumentSyncCapability::Options(TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(TextDocumentSyncSaveOptions::Supported(true)),
            ..Default::default()
        })),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        declaration_provider: Some(DeclarationCapability::Simple(true)),
        type_definition_provider: Some(true.into()),
        implementation_provider: Some(true.into()),
        references_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        document_range_formatting_provider: Some(OneOf::Left(true)),
        inlay_hint_provider: Some(OneOf::Left(true)),
        call_hierarchy_provider: Some(true.into()),
        folding_range_provider: Some(true.into()),
        selection_range_provider: Some(true.into()),
        code_action_provider: Some(true.into()),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(true) }),
        document_link_provider: Some(DocumentLinkOptions {
            resolve_provider: None,
            work_done_progress_options: Default::default(),
        }),
        rename_provider: Some(OneOf::Right(RenameOptions {
            prepare_provider: Some(true),
            work_done_progress_options: Default::default(),
        })),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(strings(&[".", "%", "$", "[", "@"])),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: Some(strings(&[" ", ","])),
            ..Default::default()
        }),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: strings(&commands::ALL),
            ..Default::default()
        }),
        semantic_tokens_provider: Some(
            SemanticTokensOptions {
                legend: convert::token_legend(),
                range: Some(true),
                full: Some(SemanticTokensFullOptions::Bool(true)),
                ..Default::default()
            }
            .into(),
        ),
        ..Default::default()
    }
}
