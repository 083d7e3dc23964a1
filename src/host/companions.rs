//! Finds the files beside a listing that hold its PTX and its ELF, for the command line and the server.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use ptxls_syntax::ItemKind;
use rustc_hash::FxHashMap;

use super::file_kinds::extension;
use super::stamp::Stamp;
use super::text;
use crate::model::elf::{Elf, read_cubin};
use crate::model::links::{self, Fingerprint, Mismatch, Provenance, Role};
use crate::model::{Companion, Content, FileId, Scanned, Snapshot, Workspace};

/// How many neighbours are tried for each role, the most alike in name first.
const MAX_NEIGHBOURS: usize = 64;

/// What a file's listings lack, and what they look like.
#[derive(Default, PartialEq, Eq)]
pub struct Wanted {
    pub roles: Vec<Role>,
    /// Whether only a file with the listing's own stem will do.
    pub shuns_neighbours: bool,
    listings: Vec<Fingerprint>,
}

/// A file that fits a listing, or that the user should be told does not.
pub struct Found {
    pub role: Role,
    pub path: PathBuf,
    pub provenance: Provenance,
    pub stamp: Stamp,
    pub mismatch: Option<Mismatch>,
}

/// A companion that has been read, and takes little time to open.
pub enum Loaded {
    Text(Scanned),
    Cubin(Elf),
}

/// Remembers the files that it has judged, so that running it again reads only those that changed.
#[derive(Default)]
pub struct Search {
    wanted: Wanted,
    judged: FxHashMap<PathBuf, Judged>,
}

struct Judged {
    stamp: Stamp,
    /// For each listing, why the file does not fit it.
    mismatches: Vec<Option<Mismatch>>,
}

impl Wanted {
    pub fn of(snapshot: &Snapshot, file: FileId) -> Wanted {
        let document = snapshot.document(file);
        let plays = |kind: ItemKind, role: Role| match kind {
            // nvdisasm prints the ELF's sections as part of its listing.
            ItemKind::SassData => role == Role::Elf,
            _ => kind.language() == role.language(),
        };
        let is_lacking = |&role: &Role| !document.items().iter().any(|it| plays(it.kind, role));
        let roles: Vec<Role> = Role::ALL.into_iter().filter(is_lacking).collect();
        if roles.is_empty() || !document.has_sass_function() {
            return Wanted::default();
        }
        let images = document.images().iter();
        let listings = images.filter_map(|&image| Fingerprint::of_listing(snapshot.db(), image));
        Wanted { roles, shuns_neighbours: false, listings: listings.collect() }
    }

    /// Rules out a text without scanning it. With many listings, scanning is the quicker way.
    fn rules_out(&self, text: &str) -> bool {
        const MOST_SEARCHES: usize = 16;
        let is_lacking =
            |name: &str| memchr::memmem::find(text.as_bytes(), name.as_bytes()).is_none();
        self.listings.len() <= MOST_SEARCHES
            && self
                .listings
                .iter()
                .all(|listing| listing.required_function().is_none_or(is_lacking))
    }

    /// The file's images that can play `role`, and the file itself.
    fn read(
        &self,
        path: &Path,
        role: Role,
        provenance: Provenance,
    ) -> Result<(Vec<Fingerprint>, Loaded), Mismatch> {
        let bytes = text::read_bytes(path).map_err(unreadable)?;
        let loaded = if text::is_binary(&bytes) {
            Loaded::Cubin(read_cubin(&bytes).map_err(Mismatch::Unreadable)?)
        } else {
            let text = text::decode(&bytes);
            if provenance == Provenance::Neighbour && self.rules_out(&text) {
                return Err(Mismatch::Unrelated);
            }
            Loaded::Text(Scanned::new(&text, ItemKind::Text))
        };
        let fingerprints = match &loaded {
            Loaded::Cubin(_) if role == Role::Ptx => Vec::new(),
            Loaded::Cubin(cubin) => vec![Fingerprint::of_cubin(cubin)],
            Loaded::Text(text) => Fingerprint::of_text(text, role),
        };
        Ok((fingerprints, loaded))
    }
}

impl Search {
    /// Returns the likeliest files first. Each that fits comes with its content, unless the caller
    /// says through `is_held` that it has that already.
    pub fn run(
        &mut self,
        listing: &Path,
        wanted: Wanted,
        is_held: impl Fn(&Found) -> bool,
    ) -> Vec<(Found, Option<Loaded>)> {
        if wanted != self.wanted {
            *self = Search { wanted, judged: FxHashMap::default() };
        }
        if self.wanted.roles.is_empty() {
            return Vec::new();
        }
        let mut neighbours = neighbours(listing);
        neighbours
            .retain(|it| !self.wanted.shuns_neighbours || it.file_stem() == listing.file_stem());
        let roles = self.wanted.roles.clone().into_iter();
        let mut all: Vec<_> =
            roles.flat_map(|role| self.find(listing, &neighbours, role)).collect();
        self.judged.retain(|path, _| path.exists());
        for (found, loaded) in &mut all {
            if found.mismatch.is_some() || is_held(found) {
                *loaded = None;
            } else if loaded.is_none() {
                match Loaded::read(&found.path) {
                    Ok(content) => *loaded = Some(content),
                    Err(error) => found.mismatch = Some(unreadable(error)),
                }
            }
        }
        all
    }

    /// Tries files until every listing has one for `role`.
    fn find(
        &mut self,
        listing: &Path,
        neighbours: &[PathBuf],
        role: Role,
    ) -> Vec<(Found, Option<Loaded>)> {
        let mut unlinked: Vec<usize> = (0..self.wanted.listings.len()).collect();
        let mut all = Vec::new();
        let candidates = neighbours.iter().filter(|path| role_of(path) == Some(role));
        for path in candidates.filter(|path| path.is_file()).take(MAX_NEIGHBOURS) {
            let Some(&first) = unlinked.first() else { break };
            let provenance = match path.file_stem() == listing.file_stem() {
                true => Provenance::SameStem,
                false => Provenance::Neighbour,
            };
            let loaded = self.judge(path, role, provenance);
            let Judged { stamp, mismatches } = &self.judged[path];
            let before = unlinked.len();
            unlinked.retain(|&index| mismatches[index].is_some());
            let mismatch = mismatches[first].clone().filter(|_| unlinked.len() == before);
            let loaded = loaded.filter(|_| mismatch.is_none());
            all.push((
                Found { role, path: path.clone(), provenance, stamp: *stamp, mismatch },
                loaded,
            ));
        }
        all.retain(|(Found { mismatch, provenance, .. }, _)| {
            mismatch.as_ref().is_none_or(|it| provenance.deserves_notice(it, unlinked.is_empty()))
        });
        all
    }

    /// Brings the file's entry in `judged` up to date. Returns its content if that had to be read.
    fn judge(&mut self, path: &Path, role: Role, provenance: Provenance) -> Option<Loaded> {
        let stamp = Stamp::of(path);
        if self.judged.get(path).is_some_and(|judged| judged.stamp == stamp) {
            return None;
        }
        let listings = &self.wanted.listings;
        let (mismatches, loaded): (Vec<_>, _) = match self.wanted.read(path, role, provenance) {
            Ok((candidates, loaded)) => {
                let outcomes = links::pair(listings, &candidates, role, provenance);
                (outcomes.into_iter().map(Result::err).collect(), Some(loaded))
            }
            Err(mismatch) => (vec![Some(mismatch); listings.len()], None),
        };
        if mismatches.iter().all(Option::is_some)
            && let Some(Some(mismatch)) = mismatches.first()
        {
            tracing::debug!("passed over {}: {mismatch}", path.display());
        }
        self.judged.insert(path.to_owned(), Judged { stamp, mismatches });
        loaded
    }
}

impl Found {
    pub fn companion(&self, content: Result<Content, Mismatch>) -> Companion {
        Companion { role: self.role, path: self.path.clone(), provenance: self.provenance, content }
    }
}

impl Loaded {
    pub fn read(path: &Path) -> Result<Loaded> {
        let bytes = text::read_bytes(path)?;
        if text::is_binary(&bytes) {
            let cubin = read_cubin(&bytes).map(Loaded::Cubin);
            return cubin.map_err(|cause| {
                anyhow!(cause).context(format!("cannot read {}", path.display()))
            });
        }
        Ok(Loaded::Text(Scanned::new(&text::decode(&bytes), ItemKind::Text)))
    }

    pub fn open(self, workspace: &mut Workspace) -> Content {
        match self {
            Loaded::Text(text) => Content::Text(workspace.open_scanned(text)),
            Loaded::Cubin(cubin) => Content::Cubin(Arc::new(cubin)),
        }
    }
}

/// The role for which a file is tried, which its extension decides.
pub fn role_of(path: &Path) -> Option<Role> {
    match extension(path).as_str() {
        "ptx" => Some(Role::Ptx),
        "elf" | "cubin" => Some(Role::Elf),
        _ => None,
    }
}

pub fn is_cubin(path: &Path) -> bool {
    extension(path) == "cubin"
}

/// The other files of the listing's folder that may play a role, the most alike in name first.
fn neighbours(listing: &Path) -> Vec<PathBuf> {
    let folder = listing.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    let entries = folder.read_dir().inspect_err(|error| {
        tracing::warn!("cannot look for PTX and ELF in {}: {error}", folder.display());
    });
    let mut paths: Vec<PathBuf> =
        entries.into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.retain(|path| role_of(path).is_some() && path.file_name() != listing.file_name());
    // A dump comes before a cubin, since definitions can lead into it.
    paths.sort_by_cached_key(|path| {
        (Reverse(likeness(path, listing)), is_cubin(path), path.clone())
    });
    paths
}

fn likeness(path: &Path, listing: &Path) -> (bool, usize) {
    let [ours, theirs] =
        [listing, path].map(|path| path.file_stem().unwrap_or_default().as_encoded_bytes());
    (ours == theirs, ours.iter().zip(theirs).take_while(|(ours, theirs)| ours == theirs).count())
}

fn unreadable(error: anyhow::Error) -> Mismatch {
    Mismatch::Unreadable(error.root_cause().to_string())
}
