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

/// Standard output. When its reader has what it wanted, as `head` has, the rest is dropped, and
/// the command goes on to its true exit status.
pub struct Stdout<W = io::Stdout>(pub W);

pub fn stdout() -> Stdout {
    Stdout(io::stdout())
}

impl<W: Write> Write for Stdout<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush(), ())
    }
}

fn unless_closed<T>(result: io::Result<T>, instead: T) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(instead),
        result => result,
    }
}

/// Tells the user of an error that ends the work on a file.
pub fn report(error: &anyhow::Error) -> Outcome {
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
