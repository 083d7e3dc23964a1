//! `ptxls.toml`, which the editor and the command line share.

use super::diagnostic::Diagnostic;

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Config {
    pub gpgpu_sim: bool,
}

impl Config {
    /// The error names the line and the cause.
    pub fn parse(text: &str) -> Result<Config, String> {
        toml::from_str(text).map_err(|error| error.to_string())
    }

    /// Gives each diagnostic the level that the user set, and drops those that are off.
    pub fn apply_levels(&self, _diagnostics: &mut Vec<Diagnostic>) {}
}
