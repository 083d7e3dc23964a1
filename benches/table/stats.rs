//! The row that compares `ptxls stats` with cuxray: their times, and how many accesses get a cost.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::programs;
use crate::report::{print_row, time};

const THREADS: &str = "256";

pub fn against_cuxray() -> Result<()> {
    let cubins = std::env::var_os("PTXLS_CUBINS").context("PTXLS_CUBINS is not set")?;
    std::env::split_paths(&cubins).try_for_each(|cubin| compare(&cubin))
}

/// ptxls reads a dump, and cuxray, which cannot, the cubin. Each runs once, since cuxray takes minutes.
fn compare(cubin: &Path) -> Result<()> {
    let dump = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("stats-dump.txt");
    let (text, dumping) =
        output_of(programs::nvidia("cuobjdump").args(["-sass", "-elf"]).arg(cubin))?;
    std::fs::write(&dump, text)?;
    let (ours, our_time) = output_of(
        programs::ptxls().args(["stats", "--format=json", "--block", THREADS]).arg(&dump),
    )?;
    let mut peer = Command::new("cuxray");
    peer.env("CUXRAY_NO_FETCH", "1").args(["report", "--json", "--no-cache", "--threads", THREADS]);
    let (theirs, their_time) = output_of(peer.arg(cubin))?;

    let kernels: Vec<Value> =
        serde_json::Deserializer::from_slice(&ours).into_iter().collect::<Result<_, _>>()?;
    let accesses: Vec<&Value> =
        kernels.iter().flat_map(|kernel| list(&kernel["accesses"])).collect();
    let is_exact = |access: &&&Value| access["reason"].is_null() && !access["worst"].is_null();
    let exact = accesses.iter().filter(is_exact).count() as u64;
    let report: Value = serde_json::from_slice(&theirs)?;
    let sum = |field: &str| -> u64 {
        let kernels = list(&report["units"]).flat_map(|unit| list(&unit["kernels"]));
        kernels.filter_map(|kernel| kernel["access"][field].as_u64()).sum()
    };
    let (analysed, others) = (sum("analyzed_count"), sum("unanalyzed_count"));
    let bounded =
        accesses.iter().filter(|access| !access["worst"].is_null()).count() as u64 - exact;

    let work =
        format!("`{}`, {} kernels", cubin.file_name().unwrap_or_default().display(), kernels.len());
    let speed = their_time.div_duration_f64(our_time);
    let times = format!(
        "{}, after {} for the dump; cuxray {}",
        time(our_time),
        time(dumping),
        time(their_time)
    );
    print_row(
        &format!("`stats`, {work}"),
        &format!("{times}: {speed:.0}× as fast"),
        "20×",
        speed >= 20.0,
    );
    print_row(
        &format!("Accesses with a cost, {work}"),
        &format!(
            "{exact} exact and {bounded} as a range, of {}; cuxray {analysed} of {}",
            accesses.len(),
            analysed + others
        ),
        "more exact ones",
        exact > analysed,
    );
    Ok(())
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn output_of(command: &mut Command) -> Result<(Vec<u8>, Duration)> {
    let start = Instant::now();
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} ended with {}", output.status);
    Ok((output.stdout, start.elapsed()))
}
