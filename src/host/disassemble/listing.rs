//! Writes the listing of a binary's parts, in the layout of `cuobjdump -sass -elf -ptx`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashSet;

use super::catalog::{Binary, Part};
use super::fatbin::{Entry, EntryKind};
use super::job::Job;
use super::toolkit::Toolkit;
use super::{TOO_LARGE, ptx_module};
use crate::host::text::{self, MAX_FILE_SIZE};
use crate::model::elf::{Elf, read_cubin};

/// The fewest characters that a disassembler prints for a byte of code.
const GROWTH: u64 = 6;

/// Windows allows a command line 32 KiB.
const LONGEST_ARGUMENT: usize = 24 << 10;

#[derive(Default)]
pub struct Disassembly {
    pub text: String,
    /// For each image of SASS in the text, in order, its cubin unless the text has its ELF.
    pub cubins: Vec<Option<Arc<Elf>>>,
    /// What the tools warned of, and what is missing, a sentence each.
    pub warnings: Vec<String>,
    /// Whether code is missing because a tool failed on it.
    pub is_incomplete: bool,
}

enum Step<'a> {
    Sass(&'a Part<'a>),
    /// PTX, whole or for the named functions.
    Ptx(&'a Entry, Option<FxHashSet<&'a str>>),
}

impl Binary {
    /// Has cuobjdump print everything, which is the only way for a binary that is not understood.
    pub fn disassemble_blindly(&self, tools: Option<&Path>, job: &Job) -> Result<Disassembly> {
        let toolkit = Toolkit::find(&self.path, tools)?;
        let run = |options: &[&str]| {
            job.run(toolkit.cuobjdump(options).unwrap_or_else(|| toolkit.nvdisasm()), &self.path)
        };
        let output = run(&["-sass", "-elf", "-ptx"]).or_else(|error| {
            let mut output = run(&["-sass", "-ptx"])?;
            output.warnings.push(format!("the listing lacks its ELF: {error:#}"));
            anyhow::Ok(output)
        });
        let output =
            output.with_context(|| format!("cannot disassemble {}", self.path.display()))?;
        Ok(Disassembly { text: output.text, warnings: output.warnings, ..Disassembly::default() })
    }

    /// Goes on if a tool fails on some of the parts, as a new one does on an old target.
    pub fn disassemble(
        &self,
        parts: &[Part],
        tools: Option<&Path>,
        job: &Job,
    ) -> Result<Disassembly> {
        let cannot = || format!("cannot disassemble {}", self.path.display());
        if parts.iter().filter(|it| it.has_sass()).map(Part::size).sum::<u64>()
            > MAX_FILE_SIZE / GROWTH
        {
            bail!("{}: {TOO_LARGE}", cannot());
        }
        let has_cubin = parts.iter().any(|part| part.entry.kind == EntryKind::Cubin);
        let toolkit = has_cubin.then(|| Toolkit::find(&self.path, tools)).transpose()?;
        let weight = |step: &Step| if let Step::Sass(part) = step { part.size() } else { 0 };
        let results = job.map(&self.steps(parts)?, weight, |step| match step {
            Step::Sass(part) => {
                let result = self.sass(part, toolkit.as_ref().expect("a cubin has tools"), job);
                result.with_context(|| format!("cannot disassemble {}", self.name_of(part.entry)))
            }
            Step::Ptx(entry, wanted) => self.ptx(entry, wanted.as_ref()),
        });
        let (mut whole, mut first_failure) = (Disassembly::default(), None);
        for result in results.with_context(cannot)? {
            match result {
                Ok(mut piece) => {
                    whole.text += &piece.text;
                    whole.cubins.append(&mut piece.cubins);
                    whole.warnings.append(&mut piece.warnings);
                }
                Err(error) => {
                    whole.warnings.push(format!("{error:#}"));
                    whole.is_incomplete = true;
                    first_failure.get_or_insert(error);
                }
            }
        }
        if let Some(error) = first_failure.filter(|_| whole.cubins.is_empty()) {
            return Err(error);
        }
        if whole.text.len() as u64 > MAX_FILE_SIZE {
            bail!("{}: {TOO_LARGE}", cannot());
        }
        let mut seen = FxHashSet::default();
        whole.warnings.retain(|warning| seen.insert(warning.clone()));
        Ok(whole)
    }

    /// For each source file, its cubins and then the PTX that is nearest to each.
    fn steps<'a>(&'a self, parts: &'a [Part]) -> Result<Vec<Step<'a>>> {
        let mut ptx_of: BTreeMap<u64, Vec<&Entry>> = BTreeMap::new();
        for entry in self.entries()?.iter().filter(|entry| entry.kind == EntryKind::Ptx) {
            ptx_of.entry(entry.module).or_default().push(entry);
        }
        let mut steps = Vec::new();
        for module in parts.chunk_by(|left, right| left.entry.module == right.entry.module) {
            let cubins = module.iter().filter(|part| part.entry.kind == EntryKind::Cubin);
            steps.extend(cubins.map(Step::Sass));
            let candidates = ptx_of.remove(&module[0].entry.module).unwrap_or_default();
            let nearest = |part: &Part| {
                let (own, number) = (part.target(), part.target().number);
                let distance = |it: &&&Entry| {
                    (it.target.number > number, it.target.number.abs_diff(number), it.target != own)
                };
                candidates.iter().min_by_key(distance).map(|entry| entry.target)
            };
            let is_whole = module.iter().all(|part| part.is_whole);
            let symbols = || module.iter().flat_map(Part::symbols).map(|it| it.as_str()).collect();
            for &entry in &candidates {
                if module.iter().any(|part| nearest(part) == Some(entry.target)) {
                    steps.push(Step::Ptx(entry, (!is_whole).then(symbols)));
                }
            }
        }
        Ok(steps)
    }

    /// The ELF of a whole cubin is printed, so that definitions can lead into it. That of a few
    /// functions would bury them, so it is read instead.
    fn sass(&self, part: &Part, toolkit: &Toolkit, job: &Job) -> Result<Disassembly> {
        let (entry, bytes) = (part.entry, part.entry.read(&self.path)?);
        let is_bare = entry.stored_at.start == 0;
        let mut file = self.path.clone();
        if !is_bare {
            file = job.folder()?.join(format!("{}.{}.cubin", entry.stored_at.start, entry.target));
            std::fs::write(&file, &bytes)
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        let mut result = Disassembly::default();
        if !is_bare {
            result.text = header(entry);
        }
        let mut run = |command| {
            let output = job.run(command, &file)?;
            result.text += &output.text;
            result.warnings.extend(output.warnings);
            anyhow::Ok(())
        };
        let printed_elf = toolkit.cuobjdump(&["-elf"]).filter(|_| part.is_whole).map(&mut run);
        if part.has_sass() {
            let names = part.symbols().map(|it| it.as_str()).collect::<Vec<_>>().join(",");
            let command = match part.is_whole || names.len() > LONGEST_ARGUMENT {
                true => toolkit.cuobjdump(&["-sass"]),
                false => toolkit.cuobjdump(&["-sass", &format!("--function={names}")]),
            };
            run(command.unwrap_or_else(|| toolkit.nvdisasm()))?;
            result.cubins.push(match printed_elf {
                Some(Ok(())) => None,
                _ => Some(Arc::new(read_cubin(&bytes).map_err(anyhow::Error::msg)?)),
            });
        }
        if let Some(Err(error)) = printed_elf {
            let name = self.name_of(entry);
            result.warnings.push(format!("the ELF of {name} is used, but not shown: {error:#}"));
        }
        if !is_bare {
            let _ = std::fs::remove_file(&file);
        }
        Ok(result)
    }

    fn ptx(&self, entry: &Entry, wanted: Option<&FxHashSet<&str>>) -> Result<Disassembly> {
        let bytes = entry.read(&self.path);
        let bytes = bytes.with_context(|| format!("cannot read {}", self.name_of(entry)))?;
        let module = text::decode(&bytes);
        let module = module.trim_end_matches('\0');
        let module = wanted.map_or_else(|| module.to_owned(), |it| ptx_module::excerpt(module, it));
        Ok(Disassembly { text: format!("{}\n{module}\n", header(entry)), ..Disassembly::default() })
    }
}

fn header(entry: &Entry) -> String {
    let kind = if entry.kind == EntryKind::Ptx { "ptx" } else { "elf" };
    let identifier = entry.identifier.as_ref().map(|name| format!("identifier = {name}\n"));
    let (target, identifier) = (entry.target, identifier.unwrap_or_default());
    format!("\nFatbin {kind} code:\n================\narch = {target}\n{identifier}")
}
