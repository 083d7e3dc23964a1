//! Finds the `ptxls.toml` that governs a file.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::text;
use crate::model::config::Config;

pub const FILE_NAME: &str = "ptxls.toml";

/// The nearest one in the file's folder or above it.
pub fn find(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    let file = file.canonicalize().unwrap_or(file);
    file.ancestors()
        .skip(1)
        .map(|folder| folder.join(FILE_NAME))
        .find(|candidate| candidate.is_file())
}

/// Reads the one that [`find`] gave. Without one, the settings are the defaults.
pub fn load(found: Option<&Path>) -> Result<Config> {
    let Some(path) = found else { return Ok(Config::default()) };
    Config::parse(&text::decode(&text::read_text_bytes(path)?))
        .map_err(|error| anyhow!("{}: {}", path.display(), error.trim_end()))
}
