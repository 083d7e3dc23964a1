//! Groups a file's items into images, and finds the PTX and the ELF that belong to each listing.

use std::cmp::Reverse;

use ptxls_syntax::{ItemKind, Language};
use rustc_hash::{FxHashMap, FxHashSet};

use super::database::ImageContents;
use super::{Db, Entry, Image, Summary};
use crate::isa::Target;

/// What an image holds so far.
#[derive(Default)]
struct Seen {
    dump_header: bool,
    ptx: bool,
    elf: bool,
    sass: bool,
}

impl Seen {
    fn is_ended_by(&self, summary: &Summary) -> bool {
        match summary.kind {
            ItemKind::DumpHeader | ItemKind::PtxDumpHeader => {
                self.dump_header || self.ptx || self.elf || self.sass
            }
            ItemKind::ElfHeader => self.ptx || self.elf,
            ItemKind::SassHeader => self.ptx || self.sass,
            kind => match kind.language() {
                Language::Ptx => self.elf || self.sass || (self.ptx && summary.starts_ptxplus),
                Language::Elf | Language::Sass => self.ptx,
                Language::Text => false,
            },
        }
    }

    fn add(&mut self, summary: &Summary) {
        let language = summary.kind.language();
        self.dump_header |= matches!(summary.kind, ItemKind::DumpHeader | ItemKind::PtxDumpHeader);
        // What stands above `code for` or `.version` may be only a comment.
        let has_content = summary.target.is_some() || !summary.functions.is_empty();
        self.ptx |= language == Language::Ptx && has_content;
        self.elf |= language == Language::Elf;
        self.sass |= language == Language::Sass && has_content;
    }
}

pub(super) fn group(
    db: &dyn Db,
    entries: &[Entry],
    default_target: Option<Target>,
) -> Vec<ImageContents> {
    let mut images = Vec::new();
    let (mut image, mut seen) = (ImageContents::default(), Seen::default());
    for entry in entries {
        let summary = entry.item.summary(db);
        if seen.is_ended_by(summary) {
            images.push(std::mem::take(&mut image));
            seen = Seen::default();
        }
        seen.add(summary);
        image.items.push(entry.item);
        // A listing's header has the suffix that an ELF's flags may lack.
        image.target = match summary.kind {
            ItemKind::SassHeader => summary.target.or(image.target),
            _ => image.target.or(summary.target),
        };
    }
    images.push(image);
    for image in &mut images {
        image.target = image.target.or(default_target);
    }
    images
}

/// The part of an image that is in one language.
struct Profile<'db> {
    image: Image,
    target: Option<Target>,
    identifier: Option<&'db str>,
    functions: FxHashSet<&'db str>,
}

fn profiles<'db>(db: &'db dyn Db, images: &[Image], language: Language) -> Vec<Profile<'db>> {
    let profile = |&image: &Image| {
        let summaries = || image.items(db).iter().map(|item| item.summary(db));
        let mut parts =
            summaries().filter(|summary| summary.kind.language() == language).peekable();
        parts.peek()?;
        let functions =
            parts.flat_map(|summary| &summary.functions).map(|name| name.as_str()).collect();
        let identifier = summaries().find_map(|summary| summary.identifier.as_deref());
        Some(Profile { image, target: image.target(db), identifier, functions })
    };
    images.iter().filter_map(profile).collect()
}

/// Pairs each of `listings` that has SASS with the one of `candidates` that has its PTX or ELF.
///
/// Two modules of a program may hold different kernels of one name, so where candidates are equally
/// good, the listings for one target take them in order.
pub(super) fn pair(
    db: &dyn Db,
    listings: &[Image],
    candidates: &[Image],
    language: Language,
) -> FxHashMap<Image, Image> {
    let mut pairs = FxHashMap::default();
    let listings = profiles(db, listings, Language::Sass);
    if listings.is_empty() {
        return pairs;
    }
    let candidates = profiles(db, candidates, language);
    let mut by_function: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (index, candidate) in candidates.iter().enumerate() {
        candidate
            .functions
            .iter()
            .for_each(|name| by_function.entry(name).or_default().push(index));
    }
    let mut taken = FxHashSet::default();
    for listing in &listings {
        let mut shared: FxHashMap<usize, usize> = FxHashMap::default();
        for index in listing.functions.iter().filter_map(|name| by_function.get(name)).flatten() {
            *shared.entry(*index).or_default() += 1;
        }
        if let [only] = &candidates[..]
            && (only.functions.is_empty() || listing.functions.is_empty())
        {
            shared.insert(0, 0);
        }
        let fits = |&(index, _): &(usize, usize)| match (listing.target, candidates[index].target) {
            (Some(ours), Some(theirs)) => language == Language::Ptx || ours.number == theirs.number,
            _ => true,
        };
        let best = shared.into_iter().filter(fits).max_by_key(|&(index, shared)| {
            let candidate = &candidates[index];
            let number = |profile: &Profile| profile.target.map_or(0, |target| target.number);
            // PTX is compiled for its own target and later ones.
            let closeness = (
                number(candidate) <= number(listing),
                Reverse(number(candidate).abs_diff(number(listing))),
            );
            let is_free = !taken.contains(&(index, listing.target));
            let is_same_source = candidate.identifier == listing.identifier;
            (
                shared,
                is_same_source,
                closeness,
                is_free,
                Reverse(candidate.functions.len()),
                Reverse(index),
            )
        });
        if let Some((index, _)) = best {
            taken.insert((index, listing.target));
            pairs.insert(listing.image, candidates[index].image);
        }
    }
    pairs
}
