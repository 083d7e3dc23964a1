//! Finds a file's flags in `compile_commands.json`. The program that it names is never run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;

use super::flags::Flags;
use crate::host::text;

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

pub struct Recorded {
    pub flags: Flags,
    /// The folder at which the flags' relative paths start.
    pub folder: PathBuf,
}

/// It looks in each folder from the source's up to its project's, and in that one's `build`. A file
/// without an entry, such as a header, takes that of the nearest `.cu` file.
pub fn find(source: &Path, workspace: &[PathBuf]) -> Result<Option<Recorded>> {
    let top = project_folder(source, workspace).unwrap_or(source);
    let own = source.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
    let folders = own.flat_map(|it| [it.to_owned(), it.join("build")]);
    let Some(path) = folders.map(|it| it.join("compile_commands.json")).find(|it| it.is_file())
    else {
        return Ok(None);
    };
    read(&path, source).with_context(|| format!("cannot use {}", path.display()))
}

/// The outermost of the workspace's folders that hold the source and its repository's root, or else
/// its own folder. What lies above that may be anyone's.
fn project_folder<'a>(source: &'a Path, workspace: &[PathBuf]) -> Option<&'a Path> {
    let above = || source.ancestors().skip(1);
    let repository = above().find(|folder| folder.join(".git").exists());
    let is_top =
        |&folder: &&Path| Some(folder) == repository || workspace.iter().any(|it| it == folder);
    above().filter(is_top).last().or(source.parent())
}

fn read(path: &Path, source: &Path) -> Result<Option<Recorded>> {
    let mut entries: Vec<Entry> = serde_json::from_str(&text::decode(&text::read_bytes(path)?))?;
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let source = real(source);
    entries.retain(|it| {
        it.file.file_name() == source.file_name() || it.file.extension() == Some("cu".as_ref())
    });
    for entry in &mut entries {
        entry.directory = path.with_file_name("").join(&entry.directory);
    }
    let nearness = |entry: &Entry| {
        let file = real(&entry.directory.join(&entry.file));
        file.components().zip(source.components()).take_while(|(own, other)| own == other).count()
    };
    let Some(entry) = entries.into_iter().rev().max_by_key(nearness) else { return Ok(None) };
    let words = match entry.arguments {
        Some(words) => words,
        None => split(&entry.command.context("an entry has no command")?)?,
    };
    let flags = Flags::of_project(with_options_files(words, &entry.directory)?)
        .map_err(|flag| anyhow!("nvcc would let a shell interpret the flag `{flag}`"))?;
    Ok(Some(Recorded { flags, folder: entry.directory }))
}

/// Splits a command line as a shell would, without interpreting anything else in it.
pub fn split(line: &str) -> Result<Vec<String>> {
    // On Windows a backslash is part of a path, unless a quote follows it.
    let line =
        if cfg!(windows) { &line.replace('\\', r"\\").replace(r#"\\""#, r#"\""#) } else { line };
    shlex::split(line).with_context(|| format!("a quote is not closed in `{line}`"))
}

/// CMake keeps the include paths in such a file.
fn with_options_files(words: Vec<String>, folder: &Path) -> Result<Vec<String>> {
    let (mut all, mut words) = (Vec::new(), words.into_iter());
    while let Some(word) = words.next() {
        let file = match &*word {
            "--options-file" | "-optf" => words.next(),
            _ => ["--options-file=", "-optf=", "@"]
                .iter()
                .find_map(|it| word.strip_prefix(it))
                .map(str::to_owned),
        };
        match file {
            Some(file) => {
                // Reading a pipe could block for ever, or take the editor's messages.
                let path = folder.join(file);
                ensure!(path.is_file(), "the options in {} are no regular file", path.display());
                all.extend(split(&text::decode(&text::read_bytes(&path)?))?)
            }
            None => all.push(word),
        }
    }
    Ok(all)
}
