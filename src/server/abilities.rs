//! What the client can do.

use serde_json::Value;
use tower_lsp::lsp_types::InitializeParams;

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
