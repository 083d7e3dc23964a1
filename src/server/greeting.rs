//! The parameters of `initialize`, read leniently.
//!
//! The protocol's Rust types refuse the whole message for one value that is newer than they are, or
//! for an empty `rootUri`. So the message goes past them as plain JSON, in the one field that is untyped.

use std::path::PathBuf;

use serde_json::{Value, json};
use tower_lsp::lsp_types::{InitializeParams, Url};

use super::abilities::Abilities;

pub(super) struct Greeting(Value);

impl Greeting {
    /// Replaces the parameters by ones that are sure to be accepted, and that hold the real ones.
    pub fn wrap(params: &mut Value) {
        *params = json!({ "capabilities": {}, "initializationOptions": params.take() });
    }

    /// The client's process, in parameters that were wrapped.
    pub fn process_id(wrapped: &Value) -> Option<i64> {
        wrapped["initializationOptions"]["processId"].as_i64()
    }

    pub fn abilities(&self) -> Abilities {
        Abilities::of(&self.0)
    }

    pub fn options(&self) -> &Value {
        &self.0["initializationOptions"]
    }

    /// From the newest of the three fields that names any.
    pub fn folders(&self) -> Vec<PathBuf> {
        let path_of = |uri: &Value| Url::parse(uri.as_str()?).ok()?.to_file_path().ok();
        let listed = self.0["workspaceFolders"].as_array().into_iter().flatten();
        let mut folders: Vec<PathBuf> = listed.filter_map(|it| path_of(&it["uri"])).collect();
        if folders.is_empty() {
            let path = self.0["rootPath"].as_str().map(PathBuf::from).filter(|it| it.is_absolute());
            folders.extend(path_of(&self.0["rootUri"]).or(path));
        }
        folders
    }
}

impl From<InitializeParams> for Greeting {
    fn from(wrapped: InitializeParams) -> Greeting {
        Greeting(wrapped.initialization_options.unwrap_or_default())
    }
}
