//! The rows that time whole commands.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::inputs::{Kind, Table, corpus, edited_listing, enlarged, long_listing, table};
use crate::programs;
use crate::report::{megabytes, percentile, print_row, time};

const RUNS: usize = 5;

#[derive(Clone, Copy)]
struct Cost {
    time: Duration,
    /// The most that was resident.
    bytes: u64,
}

impl std::fmt::Display for Cost {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}, {}", time(self.time), megabytes(self.bytes))
    }
}

fn run_once(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let ended = child.with_context(|| format!("cannot run {command:?}"))?.wait4()?;
    let finds_changes =
        command.get_args().next() == Some("diff".as_ref()) && ended.status.code() == Some(1);
    ensure!(ended.status.success() || finds_changes, "{command:?} ended with {}", ended.status);
    Ok(Cost { time: start.elapsed(), bytes: ended.rusage.maxrss })
}

/// The medians. The commands take turns, so a change in the machine's load touches them all.
fn compare<const N: usize>(mut commands: [Command; N]) -> Result<[Cost; N]> {
    let mut costs = [const { Vec::new() }; N];
    for _ in 0..RUNS {
        for (command, costs) in commands.iter_mut().zip(&mut costs) {
            costs.push(run_once(command)?);
        }
    }
    Ok(costs.map(|costs| {
        let (times, bytes): (Vec<_>, Vec<_>) =
            costs.iter().map(|cost| (cost.time, cost.bytes)).unzip();
        Cost { time: percentile(&times, 50), bytes: percentile(&bytes, 50) }
    }))
}

fn ptxls(verb: &str, kind: Kind, megabytes: f64) -> Result<Command> {
    Ok(ptxls_on(verb, &enlarged(kind, megabytes)?))
}

fn ptxls_on(verb: &str, input: &Path) -> Command {
    let mut command = programs::ptxls();
    command.arg(verb).arg(input);
    command
}

/// The assembler's front end alone.
fn ptxas(input: &Path) -> Command {
    let mut command = programs::nvidia("ptxas");
    command.arg("-arch=compute_80").arg(input).current_dir(env!("CARGO_TARGET_TMPDIR"));
    command
}

pub fn check_ptx() -> Result<()> {
    let [ours, peer] =
        compare([ptxls("check", Kind::Ptx, 20.0)?, ptxas(&enlarged(Kind::Ptx, 20.0)?)])?;
    let (speed, share) =
        (peer.time.div_duration_f64(ours.time), ours.bytes as f64 / peer.bytes as f64);
    print_row(
        "`check`, `ptx 20`",
        &format!("{ours}; ptxas {peer}: {speed:.1}× as fast, in {share:.2} of its memory"),
        "10×, in a third",
        speed >= 10.0 && share <= 1.0 / 3.0,
    );
    Ok(())
}

pub fn check_kernel() -> Result<()> {
    let [ours, peer] =
        compare([ptxls("check", Kind::Kernel, 4.0)?, ptxas(&enlarged(Kind::Kernel, 4.0)?)])?;
    let speed = peer.time.div_duration_f64(ours.time);
    let measured = format!("{ours}; ptxas {peer}: {speed:.1}× as fast");
    print_row("`check`, `kernel 4`", &measured, "3×", speed >= 3.0);
    Ok(())
}

pub fn check_table() -> Result<()> {
    for shape in [Table::Bytes, Table::Words, Table::Floats, Table::Pairs] {
        let input = table(shape)?;
        let [ours, peer] = compare([ptxls_on("check", &input), ptxas(&input)])?;
        print_row(
            &format!("`check`, a 23 MB initialiser of {shape}"),
            &format!("{ours}; ptxas {peer}"),
            "less memory than ptxas",
            ours.bytes < peer.bytes,
        );
    }
    Ok(())
}

/// The peer is a crate of its own, which keeps `ptx-syntax` out of the workspace's build.
pub fn parse() -> Result<()> {
    let output = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--release", "--locked", "--"])
        .arg(corpus()?.join("ptx"))
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/peer"))
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "benches/peer failed");
    let (files, bytes, ours, peer): (u64, u64, f64, f64) = serde_json::from_slice(&output.stdout)?;
    let [our_time, peer_time] = [ours, peer].map(|seconds| time(Duration::from_secs_f64(seconds)));
    print_row(
        &format!(
            "Parsing the {files} files ({:.1} MB) that `ptx-syntax` accepts",
            bytes as f64 / 1e6
        ),
        &format!("{our_time}; `ptx-syntax` {peer_time}: {:.1}× as fast", peer / ours),
        "5×",
        peer / ours >= 5.0,
    );
    Ok(())
}

pub fn translate() -> Result<()> {
    let [check, sass, tesla] = compare([
        ptxls("check", Kind::Ptx, 20.0)?,
        ptxls("translate", Kind::Sass, 20.0)?,
        ptxls("translate", Kind::Tesla, 20.0)?,
    ])?;
    for (kind, cost) in [(Kind::Sass, sass), (Kind::Tesla, tesla)] {
        let ratio = cost.time.div_duration_f64(check.time);
        let measured = format!("{cost}: {ratio:.2} of the time of `check` on `ptx 20`");
        print_row(&format!("`translate`, `{kind} 20`"), &measured, "at most 1", ratio <= 1.0);
    }
    Ok(())
}

/// The peer is the translation of the same kernel to PTXPlus.
pub fn compilable_forms() -> Result<()> {
    let (short, long) = (long_listing(10_000)?, long_listing(100_000)?);
    for form in ["ptx", "cuda"] {
        let to = |form, input| {
            let mut command = ptxls_on("translate", input);
            command.args(["--to", form]);
            command
        };
        let [small, large, peer] =
            compare([to(form, &short), to(form, &long), to("ptxplus", &short)])?;
        let growth = large.time.div_duration_f64(small.time);
        print_row(
            &format!("`translate --to {form}`, a kernel of 10,000 instructions"),
            &format!(
                "{small}: {:.1}× the time of PTXPlus. 100,000 take {growth:.1}× as long",
                small.time.div_duration_f64(peer.time)
            ),
            "near 100 ms; at most 12×",
            small.time <= Duration::from_millis(150) && growth <= 12.0,
        );
    }
    Ok(())
}

pub fn diff() -> Result<()> {
    let old = enlarged(Kind::Sass, 20.0)?;
    let renamed = |code: &str| code.replace("P0", "P9").replace("P1", "P0").replace("P9", "P1");
    let changed = |code: &str| code.replacen("SR_TID.X", "SR_TID.Y", 1);
    for (case, new) in [
        ("the same", old.clone()),
        ("every kernel renamed", edited_listing("renamed", 20.0, renamed)?),
        ("every kernel changed", edited_listing("changed", 20.0, changed)?),
    ] {
        let mut diff = ptxls_on("diff", &old);
        diff.arg(new);
        let [ours, check] = compare([diff, ptxls_on("check", &old)])?;
        let ratio = ours.time.div_duration_f64(check.time);
        let measured = format!("{ours}: {ratio:.1}× the time of `check` on one");
        print_row(
            &format!("`diff`, two of `sass 20`, {case}"),
            &measured,
            "at most 3×",
            ratio <= 3.0,
        );
    }
    Ok(())
}

/// The kernel is the middle one of the library's list.
pub fn library() -> Result<()> {
    const TARGET: &str = "sm_90";
    let library = std::env::var_os("PTXLS_LIBRARY").context("PTXLS_LIBRARY is not set")?;
    let library = Path::new(&library);
    let list = ptxls_on("list", library).args(["--arch", TARGET, "--format", "json"]).output()?;
    let functions = serde_json::Deserializer::from_slice(&list.stdout).into_iter();
    let mut kernels = functions.collect::<Result<Vec<serde_json::Value>, _>>()?;
    kernels.retain(|function| function["isKernel"] == true);
    let symbol = kernels.get(kernels.len() / 2).and_then(|kernel| kernel["symbol"].as_str());
    let symbol = symbol.with_context(|| format!("the library has no kernel for {TARGET}"))?;

    let (mut ours, mut peer) = (ptxls_on("translate", library), programs::nvidia("cuobjdump"));
    ours.args(["--arch", TARGET, "--function", symbol]);
    peer.args(["-sass", "-arch", TARGET, "-fun", symbol]).arg(library);
    // cuobjdump looks for nvdisasm in `PATH`, and ptxls must use the same two.
    if let Some(tools) =
        Path::new(peer.get_program()).parent().filter(|it| it.is_dir()).map(Path::to_owned)
    {
        ours.env("PTXLS_CUDA_PATH", &tools);
        peer.env("PATH", &tools);
    }
    let [ours, peer] = compare([ours, peer])?;
    let (ratio, name) =
        (ours.time.div_duration_f64(peer.time), library.file_name().unwrap_or_default());
    print_row(
        &format!(
            "`translate`, one kernel of a library: `{}`, {}",
            name.display(),
            megabytes(library.metadata()?.len())
        ),
        &format!("{ours}; `cuobjdump -fun` {peer}: {ratio:.2} of its time"),
        "at most 2",
        ratio <= 2.0,
    );
    Ok(())
}

pub fn growth() -> Result<()> {
    for (verb, kind, size) in [
        ("check", Kind::Ptx, 5.0),
        ("check", Kind::Kernel, 2.0),
        ("check", Kind::Sass, 5.0),
        ("check", Kind::Tesla, 5.0),
        ("translate", Kind::Sass, 5.0),
        ("translate", Kind::Tesla, 5.0),
    ] {
        let [small, large] = compare([ptxls(verb, kind, size)?, ptxls(verb, kind, size * 10.0)?])?;
        let time = large.time.div_duration_f64(small.time);
        let memory = large.bytes as f64 / small.bytes as f64;
        print_row(
            &format!("`{verb}`, `{kind} {}` against `{kind} {size}`", size * 10.0),
            &format!("{large}: {time:.1}× the time, {memory:.1}× the memory"),
            "at most 12×",
            time.max(memory) <= 12.0,
        );
    }
    Ok(())
}
