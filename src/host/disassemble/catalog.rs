//! What a binary holds, found without any tool: its targets, and the functions for each.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use smol_str::SmolStr;

use super::fatbin::{self, Entry, EntryKind};
use super::job::Job;
use super::ptx_module;
use crate::host::text;
use crate::isa::Target;
use crate::model::demangle;
use crate::model::elf::CodeSection;

pub struct Binary {
    pub(super) path: PathBuf,
    /// The error says why none was found. cuobjdump may know more layouts than ptxls does.
    entries: Result<Vec<Entry>>,
}

/// The code of one source file for one target, or the part of it that is wanted.
pub struct Part<'a> {
    pub(super) entry: &'a Entry,
    pub(super) functions: Vec<CodeSection>,
    pub(super) is_whole: bool,
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedTarget {
    pub name: String,
    /// It is false for a target that has only PTX.
    pub has_sass: bool,
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedFunction {
    /// Without scopes, template arguments and parameters.
    pub name: String,
    pub signature: String,
    pub symbol: String,
    pub is_kernel: bool,
    pub targets: Vec<String>,
}

impl Binary {
    pub fn open(path: &Path) -> Result<Binary> {
        let cannot_read = || format!("cannot read {}", path.display());
        if !path.metadata().with_context(cannot_read)?.is_file() {
            bail!("{} is not a regular file", path.display());
        }
        let (file, mut head) = (File::open(path).with_context(cannot_read)?, Vec::new());
        (&file).take(64).read_to_end(&mut head).with_context(cannot_read)?;
        if let Some(packing) = text::packing(&head) {
            bail!("{}: it is {packing}", cannot_read());
        }
        let entries = fatbin::entries(file);
        let entries = entries.and_then(|entries| match entries[..] {
            [] => bail!("it holds no device code"),
            _ => Ok(entries),
        });
        Ok(Binary { path: path.to_owned(), entries })
    }

    /// If it is not, it has no list of its contents, and can be disassembled only as a whole.
    pub fn is_understood(&self) -> bool {
        self.entries.is_ok()
    }

    pub(super) fn entries(&self) -> Result<&[Entry]> {
        let entries = self.entries.as_deref();
        entries.map_err(|cause| anyhow!("cannot list {}: {cause:#}", self.path.display()))
    }

    /// Oldest first.
    pub fn targets(&self) -> Result<Vec<ListedTarget>> {
        let mut targets = BTreeMap::new();
        for entry in self.entries()? {
            *targets.entry(entry.target).or_default() |= entry.kind == EntryKind::Cubin;
        }
        let listed =
            |(target, has_sass): (Target, _)| ListedTarget { name: target.to_string(), has_sass };
        Ok(targets.into_iter().map(listed).collect())
    }

    /// The cubins for `arch`, or for every target. PTX counts only where no cubin stands for it.
    pub fn parts(&self, arch: Option<Target>, job: &Job) -> Result<Vec<Part<'_>>> {
        let all = self.entries()?;
        let is_cubin = |entry: &&Entry| entry.kind == EntryKind::Cubin;
        let mut entries: Vec<&Entry> = all
            .iter()
            .filter(|it| arch.is_none_or(|arch| it.target.is_selected_by(arch)))
            .collect();
        if let (Some(arch), []) = (arch, &entries[..]) {
            let targets: Vec<String> = self.targets()?.into_iter().map(|it| it.name).collect();
            bail!("{} has no code for {arch}; it has {}", self.path.display(), targets.join(", "));
        }
        if entries.iter().any(is_cubin) {
            let compiled: BTreeSet<u64> = all.iter().filter(is_cubin).map(|it| it.module).collect();
            entries.retain(|entry| is_cubin(entry) || !compiled.contains(&entry.module));
        }
        let size = |entry: &&Entry| entry.stored_at.end - entry.stored_at.start;
        job.map(&entries, size, |entry| self.part(entry))?.into_iter().collect()
    }

    fn part<'a>(&self, entry: &'a Entry) -> Result<Part<'a>> {
        let functions = entry.read(&self.path).and_then(|bytes| match entry.kind {
            EntryKind::Cubin => Ok(CodeSection::all_in(&bytes)?),
            EntryKind::Ptx => Ok(ptx_module::functions(&text::decode(&bytes))),
        });
        let functions =
            functions.with_context(|| format!("cannot read {}", self.name_of(entry)))?;
        Ok(Part { entry, functions, is_whole: true })
    }

    /// Such as "the sm_90 code of libfoo.so".
    pub(super) fn name_of(&self, entry: &Entry) -> String {
        let kind = if entry.kind == EntryKind::Ptx { "PTX" } else { "code" };
        format!("the {} {kind} of {}", entry.target, self.path.display())
    }
}

impl Part<'_> {
    pub fn has_sass(&self) -> bool {
        self.entry.kind == EntryKind::Cubin && !self.functions.is_empty()
    }

    pub fn target(&self) -> Target {
        self.entry.target
    }

    pub fn symbols(&self) -> impl ExactSizeIterator<Item = &SmolStr> {
        self.functions.iter().map(|function| &function.symbol)
    }

    /// Its ELF is then read, and not printed.
    pub fn leave_out_elf(&mut self) {
        self.is_whole = false;
    }

    /// The bytes of SASS, or the characters of PTX.
    pub(super) fn size(&self) -> u64 {
        self.functions.iter().map(|function| function.size).sum()
    }
}

/// Keeps the wanted functions, and the parts that have any.
pub fn narrow(parts: &mut Vec<Part>, is_wanted: impl Fn(&SmolStr) -> bool) {
    parts.retain_mut(|part| {
        let before = part.functions.len();
        part.functions.retain(|function| is_wanted(&function.symbol));
        part.is_whole &= part.functions.len() == before;
        !part.functions.is_empty()
    });
}

/// Each symbol once: kernels first, and then by name.
pub fn list_functions(parts: &[Part]) -> Vec<ListedFunction> {
    let mut targets: BTreeMap<(&str, bool), BTreeSet<Target>> = BTreeMap::new();
    for part in parts {
        for function in &part.functions {
            targets
                .entry((&function.symbol, function.is_kernel))
                .or_default()
                .insert(part.target());
        }
    }
    let listed = targets.into_iter().map(|((symbol, is_kernel), targets)| ListedFunction {
        name: demangle::short_name(symbol),
        signature: demangle::signature(symbol),
        symbol: symbol.to_owned(),
        is_kernel,
        targets: targets.iter().map(Target::to_string).collect(),
    });
    let mut listed: Vec<_> = listed.collect();
    listed.sort_by_cached_key(|it| (!it.is_kernel, it.name.to_lowercase(), it.signature.clone()));
    listed
}
