//! One piece of work on a binary: its progress, its temporary files, and the tools that end with it.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::process_group::ProcessGroup;
use crate::host::text::{self, MAX_FILE_SIZE};

#[derive(Default)]
pub struct Job {
    is_cancelled: AtomicBool,
    /// It is started for the first tool or temporary file.
    group: Mutex<Option<ProcessGroup>>,
    done: AtomicU64,
    total: AtomicU64,
    /// The bytes that all its tools have printed.
    printed: AtomicU64,
}

/// What a tool printed, if it ended well.
pub(super) struct Output {
    pub text: String,
    pub warnings: Vec<String>,
}

impl Job {
    /// Ends its tools, and makes the work on other threads fail soon.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
        self.group().take();
    }

    /// How far the present stage is. One of a single step cannot tell.
    pub fn percentage(&self) -> Option<u32> {
        (100 * self.done.load(Relaxed)).checked_div(self.total.load(Relaxed)).map(|it| it as u32)
    }

    /// Runs one stage on all cores. `weight` says how long each step takes, compared with the others.
    pub(super) fn map<Step: Sync, T: Send>(
        &self,
        steps: &[Step],
        weight: impl Fn(&Step) -> u64 + Sync,
        work: impl Fn(&Step) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.done.store(0, Relaxed);
        self.total
            .store(if steps.len() > 1 { steps.iter().map(&weight).sum() } else { 0 }, Relaxed);
        let step = |step: &Step| {
            self.check()?;
            let result = work(step);
            self.done.fetch_add(weight(step), Relaxed);
            self.check().map(|()| result)
        };
        // These threads wait for tools, so they must not be the ones that requests and edits share.
        let threads = rayon::ThreadPoolBuilder::new().build()?;
        threads.install(|| steps.par_iter().with_max_len(1).map(step).collect())
    }

    fn check(&self) -> Result<()> {
        ensure!(self.printed.load(Relaxed) <= MAX_FILE_SIZE, "{}", super::TOO_LARGE);
        ensure!(!self.is_cancelled.load(Relaxed), "it was cancelled");
        Ok(())
    }

    fn group(&self) -> MutexGuard<'_, Option<ProcessGroup>> {
        self.group.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The lock keeps a tool from starting after the job has been cancelled.
    fn in_group<T>(&self, work: impl FnOnce(&mut ProcessGroup) -> Result<T>) -> Result<T> {
        let mut group = self.group();
        self.check()?;
        work(match &mut *group {
            Some(group) => group,
            none => none.insert(ProcessGroup::start().context("cannot prepare to run a tool")?),
        })
    }

    /// A folder that is deleted with the job.
    pub fn folder(&self) -> Result<PathBuf> {
        self.in_group(|group| Ok(group.folder().to_owned()))
    }

    /// Returns how a tool ended, with its standard output and its standard error.
    pub fn run_to_end(&self, mut command: Command) -> Result<(ExitStatus, [String; 2])> {
        let (tool, started) = (PathBuf::from(command.get_program()), Instant::now());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.in_group(|group| {
            group.spawn(&mut command).with_context(|| format!("cannot run {}", tool.display()))
        })?;
        let printed = self.read_output(&mut child);
        let status = child.wait()?;
        let arguments: Vec<_> = command.get_args().collect();
        let time = started.elapsed();
        tracing::info!(tool = %tool.display(), ?arguments, status = status.code(), ?time, "ran a tool");
        self.check()?;
        Ok((status, printed?.map(|bytes| text::decode(&bytes).into_owned())))
    }

    /// Runs a tool on `file`. The error names the tool, how it ended, and what it said.
    pub(super) fn run(&self, mut command: Command, file: &Path) -> Result<Output> {
        let tool = PathBuf::from(command.get_program());
        // An absolute path cannot be taken for an option.
        command.arg(std::path::absolute(file)?);
        let (status, [text, complaints]) = self.run_to_end(command)?;
        let lines = complaints.lines().map(str::trim).filter(|line| !line.is_empty());
        let warnings: Vec<String> = lines.map(str::to_owned).collect();
        let said: String = warnings.iter().map(|line| format!(": {line}")).collect();
        match status.code() {
            Some(0) if !text.trim().is_empty() => Ok(Output { text, warnings }),
            Some(0) => bail!("{} found no device code{said}", tool.display()),
            Some(_) => bail!("{} failed ({status}){said}", tool.display()),
            None => bail!("{} crashed ({status}){said}", tool.display()),
        }
    }

    /// Reads standard output and standard error together, so that neither pipe fills up.
    fn read_output(&self, child: &mut Child) -> Result<[Vec<u8>; 2]> {
        let (output, errors) = child.stdout.take().zip(child.stderr.take()).context("no pipes")?;
        std::thread::scope(|scope| {
            let errors = scope.spawn(|| self.read_within_limit(errors));
            let output = self.read_within_limit(output);
            Ok([output?, errors.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?])
        })
    }

    fn read_within_limit(&self, mut pipe: impl Read) -> Result<Vec<u8>> {
        const PIECE: u64 = 1 << 20;
        let mut bytes = Vec::new();
        while let count @ 1.. = pipe.by_ref().take(PIECE).read_to_end(&mut bytes)? as u64 {
            if self.printed.fetch_add(count, Relaxed) + count > MAX_FILE_SIZE {
                self.cancel();
                break;
            }
        }
        Ok(bytes)
    }
}
