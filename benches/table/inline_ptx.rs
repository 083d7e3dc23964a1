//! The rows on the PTX in CUTLASS's `asm` strings.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tower_lsp::lsp_types::Position;

use crate::client::Client;
use crate::programs;
use crate::report::{megabytes, percentile, print_row, spread, time};

const RUNS: usize = 5;
const KEYSTROKES: usize = 40;

fn cutlass() -> Result<PathBuf> {
    Ok(std::path::absolute(std::env::var_os("PTXLS_CUTLASS").context("PTXLS_CUTLASS is not set")?)?)
}

/// The peer only reads the files, and finds the word.
pub fn check() -> Result<()> {
    let (mut ours, mut peer) = (programs::ptxls(), std::process::Command::new("grep"));
    ours.args(["check", "--format", "json"]).arg(cutlass()?);
    peer.args(["--recursive", "--count", "--word-regexp", "asm"]).arg(cutlass()?);
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        for (command, times) in [&mut ours, &mut peer].into_iter().zip(&mut times) {
            let start = Instant::now();
            let output = command.stderr(Stdio::null()).output()?;
            times.push(start.elapsed());
            // CUTLASS has true errors, which give 1.
            ensure!(
                matches!(output.status.code(), Some(0 | 1)) && !output.stdout.is_empty(),
                "{command:?} failed"
            );
        }
    }
    let [ours, peer] = times.map(|times| percentile(&times, 50));
    print_row(
        "`check`, all of CUTLASS",
        &format!(
            "{}; `grep -rcw asm` {}: {:.1}× its time",
            time(ours),
            time(peer),
            ours.div_duration_f64(peer)
        ),
        "near 1 s",
        ours <= Duration::from_millis(1500),
    );
    Ok(())
}

/// Each key breaks an opcode, and the next mends it.
pub fn typing() -> Result<()> {
    let files = walkdir::WalkDir::new(cutlass()?.join("include"))
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?;
    let largest = files
        .iter()
        .max_by_key(|file| file.metadata().map_or(0, |it| it.len()))
        .context("no headers")?;
    let text = fs::read_to_string(largest.path())?;
    let opcodes = text.lines().zip(0..).filter_map(|(line, number)| {
        Some(Position::new(number, line.find("\"wgmma.")? as u32 + 2))
    });
    let places: Vec<Position> = opcodes.collect();
    ensure!(places.len() >= KEYSTROKES, "{:?} has too few statements", largest.path());

    let mut client = Client::start()?;
    let mut document = client.open(largest.path(), &text)?;
    ensure!(client.errors(&document)? == 0, "the input has errors");
    let mut times = Vec::new();
    for &place in places.iter().step_by(places.len() / KEYSTROKES) {
        for (length, typed) in [(0, "q"), (1, "")] {
            client.edit(&mut document, place, length, typed)?;
            let errors = client.errors(&document)?;
            times.push(client.sent_at.elapsed());
            ensure!((errors == 0) == typed.is_empty(), "stale diagnostics at {place:?}");
        }
    }
    let work = format!(
        "Keystroke to fresh diagnostics, `{}`, {}",
        largest.file_name().display(),
        megabytes(text.len() as u64)
    );
    print_row(
        &work,
        &spread(&times),
        "near 20 ms",
        percentile(&times, 50) <= Duration::from_millis(30),
    );
    client.stop().map(drop)
}
