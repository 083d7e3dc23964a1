//! Reads a profile from disk.

use std::path::Path;

use anyhow::{Result, anyhow, bail};

use super::text;
use crate::model::profile::Profile;

/// `subject` is the name of the file that the profile is meant for.
pub fn load(path: &Path, subject: &str) -> Result<Profile> {
    let bytes = text::read_bytes(path)?;
    if bytes.starts_with(b"NVR\0") || text::is_binary(&bytes) {
        bail!(refusal(
            path,
            "it is a binary file; `ncu --import REPORT --page source --print-source sass --csv` \
            writes a report's source page"
        ));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let text = text::decode(&bytes);
    // The page quotes lines of source with their carriage returns, which end no row.
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n").into() };
    Profile::read(&name, &text, subject).map_err(|cause| anyhow!(refusal(path, &cause)))
}

pub fn refusal(path: &Path, cause: &str) -> String {
    format!("cannot use the profile {}: {cause}", path.display())
}
