//! Each message of the protocol, routed to its feature.

use serde_json::Value;
use tower_lsp::LanguageServer;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::request::*;
use tower_lsp::lsp_types::*;

use super::greeting::Greeting;
use super::jumps::{Jumps, LineKind};
use super::requests::{self, UnresolvedLens};
use super::session::{Session, failure};
use super::settings::{self, Settings};
use super::state::State;
use super::view::View;
use super::{capabilities, commands, convert, diagnostics, markup, survey, workspace_symbols};
use crate::ide::{self, Cursor};

impl Session {
    async fn read_at<T: Send + 'static>(
        &self,
        at: TextDocumentPositionParams,
        answer: impl Fn(&View, Cursor) -> Option<T> + Send + Sync + 'static,
    ) -> Result<Option<T>> {
        Ok(self
            .read(&at.text_document.uri, move |view| answer(view, view.cursor(at.position)))
            .await?
            .flatten())
    }

    async fn related(
        &self,
        at: TextDocumentPositionParams,
        wanted: LineKind,
    ) -> Result<Option<GotoDefinitionResponse>> {
        let jumps = self
            .read_at(at, move |view, cursor| Some(Jumps::from_code(view, cursor, Some(wanted))));
        let Some(jumps) = jumps.await? else { return Ok(None) };
        let (lines, note) = match jumps.of_kind(Some(wanted)) {
            Ok(mut lines) => {
                let note = lines.iter_mut().find_map(|line| line.note.take());
                (lines, note)
            }
            Err(message) => (Vec::new(), Some(message)),
        };
        if let Some(note) = note {
            self.tell(MessageType::INFO, &note).await;
        }
        Ok(Some(GotoDefinitionResponse::Array(
            lines.into_iter().map(|line| line.location).collect(),
        )))
    }

    async fn format(
        &self,
        uri: &Url,
        range: Option<Range>,
        options: &FormattingOptions,
    ) -> Result<Option<Vec<TextEdit>>> {
        let style = convert::format_style(options);
        self.read(uri, move |view| {
            let range = range.map(|range| view.text_range(range));
            convert::edits(view, ide::format_in_style(&view.snapshot, view.file, range, style))
        })
        .await
    }

    /// Settings that are not ours, or none at all, leave ours as they are.
    fn take_settings(&self, value: &Value) {
        self.change(|state| {
            if let Some(settings) = Settings::read(value, &mut state.complaints) {
                state.settings = settings;
                state.settings_changes += 1;
                state.configure_all();
                self.refresh_decorations(state);
            }
        });
    }

    async fn pull_settings(&self) {
        let asked_at = self.state().settings_changes;
        let ours =
            ConfigurationItem { scope_uri: None, section: Some(settings::SECTION.to_owned()) };
        let answers = self.client.configuration(vec![ours]).await.unwrap_or_default();
        // Settings that were pushed meanwhile are newer.
        if let Some(answer) = answers.first().filter(|_| self.state().settings_changes == asked_at)
        {
            self.take_settings(&serde_json::json!({ settings::SECTION: answer }));
        }
    }
}

fn folder_paths(folders: Vec<WorkspaceFolder>) -> Vec<std::path::PathBuf> {
    folders.into_iter().filter_map(|folder| folder.uri.to_file_path().ok()).collect()
}

#[tower_lsp::async_trait]
impl LanguageServer for Session {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let greeting = Greeting::from(params);
        let abilities = greeting.abilities();
        self.change(|state| {
            state.abilities = abilities;
            state.folders = greeting.folders();
            state.settings =
                Settings::read(greeting.options(), &mut state.complaints).unwrap_or_default();
        });
        tokio::spawn(diagnostics::publish_forever(self.clone()));
        tokio::spawn(self.clone().trim_caches_forever());
        Ok(InitializeResult {
            capabilities: capabilities::offered(abilities),
            server_info: Some(ServerInfo {
                name: "ptxls".to_owned(),
                version: Some(env!("CARGO_PKG_VERSION").to_owned()),
            }),
        })
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let uri = params.text_document.uri.clone();
        self.change(|state| {
            state.open(params.text_document);
            state.configure_all();
            state.attach_companions();
            state.survey_all_again();
        });
        survey::start(self, uri);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let VersionedTextDocumentIdentifier { uri, version } = params.text_document;
        self.change(|state| state.edit(&uri, version, params.content_changes));
        self.refresh_listings_after_typing(uri);
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.change(|state| {
            let listings = state.listings_linked_to(&params.text_document.uri);
            state.close(&params.text_document.uri);
            state.attach_companions();
            // Its unsaved changes no longer count.
            self.refresh_listings(state, &listings);
            state.update_watches();
        });
        let mut affected = self.state().builds.view_closed(&params.text_document.uri);
        affected.push(params.text_document.uri);
        diagnostics::publish_compiled(self, affected).await;
    }

    async fn did_save(&self, _: DidSaveTextDocumentParams) {
        self.state().survey_all_again();
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.state().survey_all_again();
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        let can_pull = self.state().abilities.gives_settings;
        match can_pull && settings::is_blank(&params.settings) {
            true => self.pull_settings().await,
            false => self.take_settings(&params.settings),
        }
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let (folders, removed) = (&mut self.state().folders, folder_paths(params.event.removed));
        folders.retain(|folder| !removed.contains(folder));
        folders.extend(folder_paths(params.event.added));
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        commands::execute(self, &params.command, &params.arguments).await.map(Some)
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        self.read_at(params.text_document_position_params, |view, cursor| {
            let hover = ide::hover(cursor)?;
            Some(Hover {
                contents: HoverContents::Markup(markup::content(
                    hover.markdown,
                    view.abilities.hover_markdown,
                )),
                range: Some(view.range(hover.range)),
            })
        })
        .await
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        let at = params.text_document_position_params;
        self.read(&at.text_document.uri, move |view| requests::definition(view, at.position).into())
            .await
    }

    async fn goto_declaration(
        &self,
        params: GotoDeclarationParams,
    ) -> Result<Option<GotoDeclarationResponse>> {
        let at = params.text_document_position_params;
        let declared = self.read_at(at.clone(), |view, cursor| {
            Some(view.locations(ide::declaration(cursor))).filter(|found| !found.is_empty())
        });
        match declared.await? {
            Some(locations) => Ok(Some(locations.into())),
            None => self.related(at, LineKind::Ptx).await,
        }
    }

    async fn goto_type_definition(
        &self,
        params: GotoTypeDefinitionParams,
    ) -> Result<Option<GotoTypeDefinitionResponse>> {
        self.related(params.text_document_position_params, LineKind::Source).await
    }

    async fn goto_implementation(
        &self,
        params: GotoImplementationParams,
    ) -> Result<Option<GotoImplementationResponse>> {
        self.related(params.text_document_position_params, LineKind::Sass).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let with_declaration = params.context.include_declaration;
        self.read_at(params.text_document_position, move |view, cursor| {
            Some(view.locations(ide::references(cursor, with_declaration)))
        })
        .await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        self.read_at(params.text_document_position_params, |view, cursor| {
            Some(
                ide::highlights(cursor)
                    .into_iter()
                    .map(|highlight| convert::highlight(view, highlight))
                    .collect(),
            )
        })
        .await
    }

    async fn prepare_rename(
        &self,
        params: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        let range = self
            .read_at(params, |view, cursor| {
                Some(ide::prepare_rename(cursor).map(|range| view.range(range)))
            })
            .await?;
        Ok(range.transpose().map_err(failure)?.map(PrepareRenameResponse::Range))
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let name = params.new_name;
        let rename = move |view: &View, cursor: Cursor| {
            Some(ide::rename(cursor, &name).map(|edits| convert::workspace_edit(view, edits)))
        };
        self.read_at(params.text_document_position, rename).await?.transpose().map_err(failure)
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        self.read_at(params.text_document_position, |view, cursor| {
            let completions = ide::completions(cursor);
            // VS Code keeps an incomplete list open, stale, while it asks again; Enter then accepts it.
            let is_incomplete = ide::may_be_cut(&completions);
            let items = (completions.into_iter().enumerate())
                .map(|(rank, completion)| convert::completion(view, rank, completion))
                .collect();
            Some(CompletionResponse::List(CompletionList { is_incomplete, items }))
        })
        .await
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        self.read_at(params.text_document_position_params, |view, cursor| {
            Some(convert::signature_help(view, ide::signature_help(cursor)?))
        })
        .await
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        self.read(&params.text_document.uri, requests::outline).await
    }

    async fn symbol(
        &self,
        params: WorkspaceSymbolParams,
    ) -> Result<Option<Vec<SymbolInformation>>> {
        const MAX_SYMBOLS: usize = 256;
        let query = params.query.clone();
        let open = self.read_any(move |view| {
            (
                requests::open_symbols(view, &query).take(MAX_SYMBOLS).collect::<Vec<_>>(),
                view.uris.clone(),
            )
        });
        let (mut symbols, uris) = open.await?.unwrap_or_default();
        symbols.extend(
            workspace_symbols::on_disk(self, uris.into_values().collect(), params.query).await?,
        );
        symbols.truncate(MAX_SYMBOLS);
        Ok(Some(symbols))
    }

    async fn prepare_call_hierarchy(
        &self,
        params: CallHierarchyPrepareParams,
    ) -> Result<Option<Vec<CallHierarchyItem>>> {
        self.read_at(params.text_document_position_params, |view, cursor| {
            Some(vec![convert::call_item(view, view.file, ide::called_function(cursor)?)])
        })
        .await
    }

    async fn incoming_calls(
        &self,
        params: CallHierarchyIncomingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
        self.read(&params.item.uri.clone(), move |view| {
            let calls = requests::calls(view, &params.item, ide::incoming_calls).into_iter();
            calls
                .map(|(from, from_ranges)| CallHierarchyIncomingCall { from, from_ranges })
                .collect()
        })
        .await
    }

    async fn outgoing_calls(
        &self,
        params: CallHierarchyOutgoingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
        self.read(&params.item.uri.clone(), move |view| {
            let calls = requests::calls(view, &params.item, ide::outgoing_calls).into_iter();
            calls.map(|(to, from_ranges)| CallHierarchyOutgoingCall { to, from_ranges }).collect()
        })
        .await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let (range, only) = (params.range, params.context.only);
        self.read(&params.text_document.uri, move |view| {
            requests::code_actions(view, range, only.as_deref())
        })
        .await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.read(&params.text_document.uri, requests::code_lenses).await
    }

    async fn code_lens_resolve(&self, lens: CodeLens) -> Result<CodeLens> {
        let Some(data) = lens.data.clone() else { return Ok(lens) };
        let UnresolvedLens { uri } = serde_json::from_value(data)
            .map_err(|error| Error::invalid_params(error.to_string()))?;
        self.read(&uri, move |view| requests::resolve_lens(view, lens.clone()))
            .await?
            .ok_or_else(Error::content_modified)
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        self.read(&params.text_document.uri, requests::document_links).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.read(&params.text_document.uri, requests::folding_ranges).await
    }

    async fn selection_range(
        &self,
        params: SelectionRangeParams,
    ) -> Result<Option<Vec<SelectionRange>>> {
        let positions = params.positions;
        self.read(&params.text_document.uri, move |view| {
            positions.iter().map(|&position| requests::selection_range(view, position)).collect()
        })
        .await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.read(&params.text_document.uri, move |view| {
            let hints = ide::inlay_hints(
                &view.snapshot,
                view.file,
                view.text_range(params.range),
                view.hint_kinds,
            );
            hints.into_iter().map(|hint| convert::inlay_hint(view, hint)).collect()
        })
        .await
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokensResult>> {
        let uri = params.text_document.uri;
        let tokens = self
            .read(&uri, |view| {
                (view.end() <= ide::LARGE_FILE).then(|| requests::semantic_tokens(view, None))
            })
            .await?;
        let tell = |state: &mut State| {
            state
                .documents
                .get_mut(&uri)
                .is_some_and(|document| !std::mem::replace(&mut document.is_told_of_size, true))
        };
        if tokens == Some(None) && tell(&mut self.state()) {
            self.tell(MessageType::INFO, ide::LARGE_FILE_NOTICE).await;
        }
        Ok(tokens.flatten().map(Into::into))
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        self.read(&params.text_document.uri, move |view| {
            requests::semantic_tokens(view, Some(params.range)).into()
        })
        .await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.format(&params.text_document.uri, None, &params.options).await
    }

    async fn range_formatting(
        &self,
        params: DocumentRangeFormattingParams,
    ) -> Result<Option<Vec<TextEdit>>> {
        self.format(&params.text_document.uri, Some(params.range), &params.options).await
    }
}
