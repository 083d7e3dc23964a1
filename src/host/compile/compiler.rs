//! Runs the compiler in a temporary folder, and disassembles what it makes.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use super::flags::{Flags, is_special_to_shell};
use super::messages::{self, Message, Subject};
use super::{database, layout};
use crate::host::disassemble::{Binary, Disassembly, Job, tool};
use crate::host::text;
use crate::isa::{Generation, Target};
use crate::model::diagnostic::Severity;

/// It has `cp.async` and every common `mma`, which the compiler's own default lacks.
const DEFAULT_TARGET: Target = Target::sm(80);
/// CUDA 13 compiles for nothing older, but takes PTX for any target.
const OLDEST_TARGET: Target = Target::sm(75);

pub struct Request {
    /// It is absolute.
    pub source: PathBuf,
    /// The folders that the editor has open.
    pub workspace: Vec<PathBuf>,
    /// The one that the user picked, which goes before any in the flags.
    pub target: Option<Target>,
    /// The one to take if nothing else names any.
    pub fallback_target: Option<Target>,
    /// The user's flags for nvcc, for every file.
    pub common_flags: Vec<String>,
    /// The user's flags for this file, as on a command line.
    pub flags: String,
    pub tool_folder: Option<PathBuf>,
}

pub struct Compilation {
    pub target: Target,
    /// The command as a user would type it, without the flags that only ptxls needs.
    pub command: String,
    /// What ptxas was given. It may be there although the compiler failed.
    pub ptx: Option<String>,
    pub messages: Vec<Message>,
    /// The SASS alone. The error is for the user.
    pub outcome: Result<Disassembly>,
}

impl Request {
    pub fn is_ptx(&self) -> bool {
        self.source.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ptx"))
    }
}

pub fn compile(request: &Request, job: &Job) -> Compilation {
    let mut compilation = Compilation {
        target: request.target.or(request.fallback_target).unwrap_or(DEFAULT_TARGET),
        command: String::new(),
        ptx: None,
        messages: Vec::new(),
        outcome: Ok(Disassembly::default()),
    };
    compilation.outcome = compilation.run(request, job);
    compilation
}

impl Compilation {
    fn run(&mut self, request: &Request, job: &Job) -> Result<Disassembly> {
        let (source, is_ptx) = (&request.source, request.is_ptx());
        let name = if is_ptx { "ptxas" } else { "nvcc" };
        let mut folder = source.with_file_name("");
        // Later flags win, and so do their targets.
        let mut all = vec![Flags::of_user(database::split(&request.flags)?)?];
        if is_ptx {
            let ptx = self.ptx.insert(text::decode(&text::read_bytes(source)?).into_owned());
            all.push(Flags {
                words: Vec::new(),
                target: stated_target(ptx).filter(|&it| it >= OLDEST_TARGET),
            });
        } else {
            let path = source.to_string_lossy();
            ensure!(
                !is_special_to_shell(&path) && !path.contains('"'),
                "nvcc would let a shell interpret the path {path}"
            );
            all.push(Flags::of_user(request.common_flags.iter().cloned())?);
            if let Some(recorded) = database::find(source, &request.workspace)? {
                all.push(recorded.flags);
                folder = Some(recorded.folder).filter(|it| it.is_dir()).unwrap_or(folder);
            }
        }
        self.target =
            request.target.or(all.iter().find_map(|flags| flags.target)).unwrap_or(self.target);
        let mut words = vec![format!("-arch={}", self.target)];
        words.extend(all.into_iter().rev().flat_map(|flags| flags.words));
        self.command = format!(
            "{name} {} {}",
            words.join(" "),
            source.file_name().unwrap_or_default().display()
        );

        let (mut command, scratch) = (tool(name, request.tool_folder.as_deref())?, job.folder()?);
        let cubin = scratch.join("compiled.cubin");
        command.current_dir(&folder).args(&words).arg("-o").arg(&cubin);
        let is_debug = words
            .iter()
            .any(|word| ["-G", "--device-debug"].contains(&&**word) || is_ptx && word == "-g");
        command.args((!is_debug).then_some("-lineinfo"));
        match &self.ptx {
            // ptxas refuses a byte-order mark and UTF-16.
            Some(ptx) => {
                std::fs::write(scratch.join("source.ptx"), ptx)?;
                command.arg("-warn-spills").arg(scratch.join("source.ptx"))
            }
            None => command
                .args(["-Xptxas=-warn-spills", "-cubin", "-x=cu", "--keep", "--keep-dir"])
                .arg(&scratch)
                .arg(source),
        };
        let (status, printed) = job.run_to_end(command)?;
        let printed = printed.join("\n");
        self.messages = messages::read(&printed);
        for message in &mut self.messages {
            if let Subject::Line(path, _) = &mut message.subject {
                *path = folder.join(&path);
            }
        }
        self.ptx = self.ptx.take().or_else(|| kept_ptx(&scratch));
        if !status.success() {
            let error =
                self.messages.iter().find(|it| it.severity == Severity::Error).map(|it| &*it.text);
            let cause = error.unwrap_or(printed.trim()).lines().next();
            return Err(cause.map_or_else(
                || anyhow!("{name} failed ({status})"),
                |it| anyhow!("{name} failed: {it}"),
            ));
        }
        let binary = Binary::open(&cubin)?;
        let mut parts = binary.parts(None, job)?;
        ensure!(
            parts.iter().any(|part| part.has_sass()),
            "it compiles to no kernel; a template needs an instance"
        );
        parts.iter_mut().for_each(|part| part.leave_out_elf());
        let mut disassembly = binary.disassemble(&parts, request.tool_folder.as_deref(), job)?;
        if self.target.generation() == Some(Generation::Volta) {
            disassembly.text = layout::compact(&disassembly.text);
        }
        Ok(disassembly)
    }
}

fn stated_target(ptx: &str) -> Option<Target> {
    let rest = ptx.lines().find_map(|line| line.trim_start().strip_prefix(".target"))?;
    rest.split([' ', '\t', ',', '/']).find_map(|word| word.parse().ok())
}

fn kept_ptx(folder: &Path) -> Option<String> {
    let mut paths = folder.read_dir().ok()?.flatten().map(|entry| entry.path());
    let path = paths.find(|path| path.extension() == Some("ptx".as_ref()))?;
    Some(text::decode(&text::read_bytes(&path).ok()?).into_owned())
}
