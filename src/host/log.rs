//! The log that `PTXLS_LOG` asks for, on standard error.

use anyhow::{Result, anyhow};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Starts the log, once in a process. With an error, nothing is logged.
pub fn start() -> Result<()> {
    let name = std::env::var_os("PTXLS_LOG").unwrap_or_default();
    // An empty name means `error`.
    let level: LevelFilter = name.to_string_lossy().parse().map_err(|_| {
        anyhow!(
            "PTXLS_LOG is `{}`, but must be off, error, warn, info, debug or trace",
            name.display()
        )
    })?;
    // Salsa reports every query, which would bury our own events.
    let of_libraries =
        if level == LevelFilter::TRACE { level } else { level.min(LevelFilter::WARN) };
    let filter = Targets::new().with_default(of_libraries).with_target("ptxls", level);
    let output =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).log_internal_errors(false);
    Ok(tracing_subscriber::registry().with(output).with(filter).try_init()?)
}
