//! Keeps `-o` from replacing what a command reads.

use std::path::Path;

use anyhow::{Result, bail};
use ptxls_syntax::ItemKind;
use same_file::Handle;

use super::input::Input;
use crate::host::text;
use crate::model::Scanned;

/// The extensions of a listing's companions. One is kept even where a dump makes it needless.
const COMPANION_EXTENSIONS: [&str; 3] = ["ptx", "elf", "cubin"];

pub fn check_destination(destination: &Path, input: &Input) -> Result<()> {
    // Opening a pipe could block, and writing to one replaces nothing.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let Some(written) = handle(destination) else { return Ok(()) };
    let listing = &input.paths[0].1;
    let read = if listing == Path::new("-") { Handle::stdin().ok() } else { handle(listing) };
    let beside = COMPANION_EXTENSIONS.map(|extension| listing.with_extension(extension));
    let mut companions = input.companions.iter().chain(&beside).filter_map(|path| handle(path));
    let replaced = if read.as_ref() == Some(&written) {
        "the input"
    } else if companions.any(|it| it == written) && !is_translation(destination) {
        "the input's PTX or ELF"
    } else {
        return Ok(());
    };
    bail!("writing to {} would replace {replaced}; choose another name", destination.display())
}

fn is_translation(path: &Path) -> bool {
    let is_ptxplus =
        |bytes: Vec<u8>| Scanned::new(&text::decode(&bytes), ItemKind::Text).is_ptxplus();
    text::read_text_bytes(path).is_ok_and(is_ptxplus)
}
