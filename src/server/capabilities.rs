//! What the server offers.

use tower_lsp::lsp_types::*;

use super::abilities::Abilities;
use super::command_name::CommandName;
use super::convert;

pub(super) fn offered(abilities: Abilities) -> ServerCapabilities {
    let all = for_own_languages(abilities);
    if abilities.wants_guest { as_guest(all) } else { all }
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

/// Keeps what applies inside a string. An editor gives formatting, renaming, folding or the colours
/// of a whole file to one server, and that must be the host language's.
fn as_guest(all: ServerCapabilities) -> ServerCapabilities {
    let action_kinds = vec![CodeActionKind::QUICKFIX, CodeActionKind::REFACTOR_REWRITE];
    ServerCapabilities {
        position_encoding: all.position_encoding,
        text_document_sync: all.text_document_sync,
        hover_provider: all.hover_provider,
        definition_provider: all.definition_provider,
        references_provider: all.references_provider,
        document_highlight_provider: all.document_highlight_provider,
        inlay_hint_provider: all.inlay_hint_provider,
        completion_provider: all.completion_provider,
        code_action_provider: Some(
            CodeActionOptions { code_action_kinds: Some(action_kinds), ..Default::default() }
                .into(),
        ),
        // Editors pool these characters, so a space would call up the host's signatures too.
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: Some(strings(&[","])),
            ..Default::default()
        }),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: strings(&[CommandName::ApplyFix.as_str()]),
            ..Default::default()
        }),
        semantic_tokens_provider: Some(
            SemanticTokensOptions {
                legend: convert::token_legend(),
                range: Some(true),
                ..Default::default()
            }
            .into(),
        ),
        ..Default::default()
    }
}

fn for_own_languages(abilities: Abilities) -> ServerCapabilities {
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
        rename_provider: Some(match abilities.prepares_renames {
            true => OneOf::Right(RenameOptions {
                prepare_provider: Some(true),
                work_done_progress_options: Default::default(),
            }),
            false => OneOf::Left(true),
        }),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                supported: Some(true),
                change_notifications: Some(OneOf::Left(true)),
            }),
            file_operations: None,
        }),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(strings(&[".", "%", "$", "[", "@"])),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: Some(strings(&[" ", ","])),
            ..Default::default()
        }),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: strings(&CommandName::ALL.map(CommandName::as_str)),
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
