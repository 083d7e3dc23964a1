//! Finds the PTX and the ELF that belong to a listing, in the files beside it.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use ptxls_syntax::{ItemKind, Language};
use smol_str::SmolStr;

use super::file_kinds::extension;
use super::text;
use crate::model::elf::{Elf, read_cubin};
use crate::model::{self, FileId, Snapshot, Workspace};

/// How many neighbours of each kind are tried, the most alike in name first.
const MAX_NEIGHBOURS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Found {
    pub ptx: Option<PathBuf>,
    /// A dump or a cubin.
    pub elf: Option<PathBuf>,
}

/// A companion's content.
pub enum Content {
    Text(String),
    Cubin(Elf),
}

/// What a listing lacks, and how to know it.
#[derive(PartialEq, Eq)]
pub struct Wanted {
    needs_ptx: bool,
    needs_elf: bool,
    functions: Vec<SmolStr>,
    /// The address of the first function's last instruction.
    last_address: Option<u64>,
}

impl Wanted {
    /// `None` for a file that has no SASS, or is a whole dump.
    pub fn of(snapshot: &Snapshot, file: FileId) -> Option<Wanted> {
        let (db, document) = (snapshot.db(), snapshot.document(file));
        let first =
            document.entries().iter().find(|entry| entry.kind == ItemKind::SassFunction)?.item;
        let has = |is_part: fn(ItemKind) -> bool| {
            document.entries().iter().any(|entry| is_part(entry.kind))
        };
        let needs_ptx = !has(|kind| kind.language() == Language::Ptx);
        let needs_elf = !has(|kind| kind.language() == Language::Elf || kind == ItemKind::SassData);
        if !needs_ptx && !needs_elf {
            return None;
        }
        let functions = first.image(db).items_of_kind(db, ItemKind::SassFunction);
        let functions = functions.flat_map(|item| item.summary(db).functions.clone()).collect();
        let last_address = model::listing(db, first, &model::parse(db, first))
            .instructions
            .last()
            .and_then(|last| last.syntax.address);
        Some(Wanted { needs_ptx, needs_elf, functions, last_address })
    }

    pub fn find_beside(&self, listing: &Path) -> Found {
        let folder = listing
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let mut neighbours: Vec<PathBuf> =
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        neighbours.retain(|path| path.file_name() != listing.file_name());
        // A dump comes before a cubin, since definitions can lead into it.
        neighbours.sort_by_cached_key(|path| {
            (Reverse(likeness(path, listing)), extension(path) == "cubin", path.clone())
        });
        let find = |extensions: &[&str], fits: &dyn Fn(Content) -> bool| {
            let candidates = neighbours
                .iter()
                .filter(|path| extensions.contains(&extension(path).as_str()) && path.is_file());
            let found = candidates.take(MAX_NEIGHBOURS).find(|path| match read(path) {
                Ok(Content::Text(_)) if path.file_stem() == listing.file_stem() => true,
                content => content.is_ok_and(fits),
            });
            found.cloned()
        };
        Found {
            ptx: self
                .needs_ptx
                .then(|| find(&["ptx"], &|content| self.is_its_ptx(content)))
                .flatten(),
            elf: self
                .needs_elf
                .then(|| find(&["elf", "cubin"], &|content| self.is_its_elf(content)))
                .flatten(),
        }
    }

    /// Asks `question` of each image of a text that mentions the first function.
    fn any_image(
        &self,
        text: &str,
        question: impl Fn(&dyn model::Db, model::Image) -> bool,
    ) -> bool {
        if !self.functions.first().is_some_and(|name| text.contains(name.as_str())) {
            return false;
        }
        let mut scratch = Workspace::default();
        let file = scratch.open(text, ItemKind::Text);
        let snapshot = scratch.snapshot();
        snapshot.document(file).images().iter().any(|&image| question(snapshot.db(), image))
    }

    fn is_its_ptx(&self, content: Content) -> bool {
        let Content::Text(text) = content else { return false };
        self.any_image(&text, |db, image| {
            // The compiler adds helpers of its own, such as `__cuda_sm20_div_u64`.
            let mut own = self.functions.iter().filter(|name| !name.starts_with("__"));
            own.all(|name| model::functions_by_name(db, image).contains_key(name))
        })
    }

    /// Another build of the same kernels has other constants, so the code's size must agree too.
    fn is_its_elf(&self, content: Content) -> bool {
        const MAX_PADDING: u64 = 32;
        let fits = |elf: &Elf| {
            let Some(first) = self.functions.first() else { return false };
            let is_same_size = match (elf.code(first).and_then(|code| code.size), self.last_address)
            {
                (Some(size), Some(last)) => size > last && size - last <= MAX_PADDING,
                _ => true,
            };
            is_same_size && self.functions.iter().all(|name| elf.functions.contains_key(name))
        };
        match content {
            Content::Cubin(elf) => fits(&elf),
            Content::Text(text) => self.any_image(&text, |db, image| fits(model::elf(db, image))),
        }
    }
}

fn likeness(path: &Path, listing: &Path) -> (bool, usize) {
    let [ours, theirs] =
        [listing, path].map(|path| path.file_stem().unwrap_or_default().as_encoded_bytes());
    (ours == theirs, ours.iter().zip(theirs).take_while(|(ours, theirs)| ours == theirs).count())
}

pub fn read(path: &Path) -> Result<Content> {
    let bytes = text::read_bytes(path)?;
    if text::is_binary(&bytes) {
        return read_cubin(&bytes)
            .map(Content::Cubin)
            .map_err(|error| anyhow!("cannot read {}: {error}", path.display()));
    }
    Ok(Content::Text(text::decode(&bytes).text.into_owned()))
}
