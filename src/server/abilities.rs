//! What the client can do.

use serde_json::Value;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Abilities {
    pub counts_bytes: bool,
    pub snippets: bool,
    pub hover_markdown: bool,
    pub completion_markdown: bool,
    pub signature_markdown: bool,
    /// Whether an operand may be given as a range of its signature, and not as text to search for.
    pub label_offsets: bool,
    /// Without these, a code action must be a command.
    pub code_action_literals: bool,
    pub applies_edits: bool,
    pub related_information: bool,
    pub diagnostic_tags: bool,
    pub prepares_renames: bool,
    /// A client that lists its kinds also puts up with unknown ones. Another knows only the first 18.
    pub all_completion_kinds: bool,
    pub all_symbol_kinds: bool,
    pub nested_symbols: bool,
    pub progress: bool,
    pub refreshes_hints: bool,
    pub refreshes_lenses: bool,
    pub shows_documents: bool,
    pub gives_settings: bool,
    /// Whether a plug-in shows the results of commands itself.
    pub has_views: bool,
    /// Whether the client runs this server for inline PTX alone, beside the host language's own.
    pub wants_guest: bool,
}

impl Abilities {
    /// Reads the parameters of `initialize`.
    pub fn of(params: &Value) -> Abilities {
        let at = |path: &str| params["capabilities"].pointer(path).unwrap_or(&Value::Null);
        let has = |path| at(path) == true;
        let list = |path| at(path).as_array().into_iter().flatten();
        let prefers_markdown = |path| {
            let first = list(path).find(|&kind| kind == "markdown" || kind == "plaintext");
            first.is_some_and(|kind| kind == "markdown")
        };
        Abilities {
            counts_bytes: list("/general/positionEncodings").any(|encoding| encoding == "utf-8"),
            snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            hover_markdown: prefers_markdown("/textDocument/hover/contentFormat"),
            completion_markdown: prefers_markdown(
                "/textDocument/completion/completionItem/documentationFormat",
            ),
            signature_markdown: prefers_markdown(
                "/textDocument/signatureHelp/signatureInformation/documentationFormat",
            ),
            label_offsets: has(
                "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ),
            code_action_literals: at("/textDocument/codeAction/codeActionLiteralSupport")
                .is_object(),
            applies_edits: has("/workspace/applyEdit"),
            related_information: has("/textDocument/publishDiagnostics/relatedInformation"),
            diagnostic_tags: !at("/textDocument/publishDiagnostics/tagSupport").is_null(),
            prepares_renames: has("/textDocument/rename/prepareSupport"),
            all_completion_kinds: at("/textDocument/completion/completionItemKind/valueSet")
                .is_array(),
            all_symbol_kinds: at("/textDocument/documentSymbol/symbolKind/valueSet").is_array(),
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            progress: has("/window/workDoneProgress"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
            // Helix shows them without saying that it can.
            shows_documents: has("/window/showDocument/support")
                || params["clientInfo"]["name"] == "helix",
            gives_settings: has("/workspace/configuration"),
            has_views: has("/experimental/ptxlsViews"),
            wants_guest: params["initializationOptions"]["guest"] == true,
        }
    }
}
