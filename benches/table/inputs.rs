//! Large inputs, which the `enlarge` script beside the corpus writes.

use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Many small PTX functions.
    Ptx,
    /// One long PTX function.
    Kernel,
    Sass,
    Tesla,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Kind::Ptx => "ptx",
            Kind::Kernel => "kernel",
            Kind::Sass => "sass",
            Kind::Tesla => "tesla",
        })
    }
}

impl Kind {
    pub fn is_ptx(self) -> bool {
        matches!(self, Kind::Ptx | Kind::Kernel)
    }
}

pub fn corpus() -> Result<PathBuf> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    let corpus = std::env::var_os("PTXLS_CORPUS").map_or_else(beside, PathBuf::from);
    corpus.canonicalize().context("cannot find the corpus; set PTXLS_CORPUS")
}

/// Each lies in a folder of its own, so that none is taken for another's companion.
pub fn enlarged(kind: Kind, megabytes: f64) -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{kind}-{megabytes}"));
    let path = folder.join(if kind.is_ptx() { "input.ptx" } else { "input.sass" });
    if !path.exists() {
        fs::create_dir_all(&folder)?;
        let (script, unfinished) = (corpus()?.with_file_name("enlarge"), folder.join("unfinished"));
        let status = Command::new("python3")
            .arg(&script)
            .args([kind.to_string(), megabytes.to_string()])
            .stdout(File::create(&unfinished)?)
            .status()
            .context("cannot run python3")?;
        ensure!(status.success(), "{} failed", script.display());
        fs::rename(unfinished, &path)?;
    }
    Ok(path)
}
