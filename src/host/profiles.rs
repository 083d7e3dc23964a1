//! Reads a profile from disk.

use std::path::Path;

use anyhow::{Result, anyhow, bail};

use super::text;
use crate::model::profile::Profile;

/// `subject` is the name of the file that the profile is meant for.
pub fn load(path: &Path, subject: &str) -> Result<Profile> {
    let bytes = text::read_bytes(path)?;
    if text::is_binary(&bytes) {
        bail!(refusal(
            path,
            "it is a binary file; `ncu --import REPORT --page source --print-source sass --csv` \
            writes a report's source page"
        ));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // The page quotes lines of source with their carriage returns, which end no row.
    let has_line_feeds = bytes.contains(&b'\n');
    let text =
        if has_line_feeds { text::decode_exactly(&bytes).text } else { text::decode(&bytes) };
    Profile::read(&name, &text, subject).map_err(|cause| anyhow!(refusal(path, &cause)))
}

pub fn refusal(path: &Path, cause: &str) -> String {
    format!("cannot use the profile {}: {cause}", path.display())
}
