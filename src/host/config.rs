//! Finds the `ptxls.toml` that governs a file, and what Triton says beside it.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::text;
use crate::model::config::Config;
use crate::model::launch_settings::TritonKernel;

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

/// Where Triton would have described the kernel in `file`.
pub fn triton_path(file: &Path) -> PathBuf {
    file.with_extension("json")
}

/// All the settings of `file`.
pub fn load_for(file: &Path) -> Result<Config> {
    let mut config = load(find(file).as_deref())?;
    config.triton = read_triton(&triton_path(file));
    Ok(config)
}

/// A file of this name may well be something else, such as a trace, and is then passed over.
fn read_triton(path: &Path) -> Option<TritonKernel> {
    const LARGEST: u64 = 1 << 20;
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST)?;
    let kernel = text::read_text_bytes(path)
        .and_then(|bytes| Ok(serde_json::from_str(&text::decode(&bytes))?));
    kernel.inspect_err(|error| tracing::info!("passed over {}: {error}", path.display())).ok()
}
