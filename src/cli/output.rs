//! What every command gives back: its exit status, and its messages on standard error.

use std::io::{self, Write};

use clap::ValueEnum;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    /// One object a line
    Json,
}

/// What a command found. A wrong call or an unreadable file is an `Err`, and exits with 2.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Clean = 0,
    Findings = 1,
    Failed = 2,
}

impl Outcome {
    pub fn findings_if(has_findings: bool) -> Outcome {
        if has_findings { Outcome::Findings } else { Outcome::Clean }
    }
}

/// Tells the user of an error that ends the work on a file.
pub fn report(error: &anyhow::Error) -> Outcome {
    // The reader has what it wanted, as with `| head`.
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return Outcome::Clean;
    }
    tell("error", &format!("{error:#}"));
    Outcome::Failed
}

/// Writes to standard error, which may be closed.
pub fn tell(label: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{label}: {}", printable(message));
}

/// Keeps a file's control characters from reaching the terminal as commands.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_control() && !matches!(c, '\n' | '\t') {
                char::REPLACEMENT_CHARACTER
            } else {
                c
            }
        })
        .collect()
}
