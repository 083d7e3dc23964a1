//! The links of each open file, as memoised questions.
//!
//! They are worked out by the first request or check that needs them, and never by an edit.

use std::sync::Arc;

use ptxls_syntax::Language;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fingerprint::Fingerprint;
use super::pairing::pair;
use super::verdict::{Agreement, Mismatch, Provenance, Role, Verdict};
use crate::model::database::{Content, Db, File, Image};
use crate::model::elf::Elf;

/// What tells more about an image's SASS, in the same file or beside it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ImageSources {
    pub ptx: Option<Image>,
    pub elf: Option<Image>,
    pub cubin: Option<Arc<Elf>>,
}

#[derive(Default, PartialEq, Eq)]
struct Links {
    sources: ImageSources,
    /// One for each source, and one for each refusal that the user should hear of.
    verdicts: Vec<Verdict>,
}

/// What a candidate gives to the listing that it fits.
#[derive(Clone)]
enum Source {
    Image(Image),
    Cubin(Arc<Elf>),
}

impl Image {
    pub fn sources(self, db: &dyn Db) -> &ImageSources {
        sources(db, self)
    }
}

/// A query of its own, so that a change to another image's links leaves this one's results valid.
#[salsa::tracked(returns(ref))]
fn sources(db: &dyn Db, image: Image) -> ImageSources {
    links(db, image.file(db)).get(&image).map(|links| links.sources.clone()).unwrap_or_default()
}

/// Tells the user, a sentence each, of the PTX and ELF that were refused for any of `images`.
pub fn refusals(db: &dyn Db, images: impl IntoIterator<Item = Image>) -> Vec<String> {
    let links = images.into_iter().filter_map(|image| links(db, image.file(db)).get(&image));
    let refused = links.flat_map(|links| &links.verdicts).filter(|it| it.outcome.is_err());
    let mut seen = FxHashSet::default();
    refused.map(Verdict::to_string).filter(|sentence| seen.insert(sentence.clone())).collect()
}

#[salsa::tracked(returns(ref))]
fn links(db: &dyn Db, file: File) -> FxHashMap<Image, Links> {
    let (images, listings) = fingerprints(db, file, Language::Sass);
    if listings.is_empty() {
        return FxHashMap::default();
    }
    let mut links: Vec<Links> = images.iter().map(|_| Links::default()).collect();
    for companion in file.companions(db) {
        let (role, provenance) = (companion.role, companion.provenance);
        let outcomes = match &companion.content {
            Ok(Content::Text(text)) => pair_with_file(db, &listings, text.input, role, provenance),
            Ok(Content::Cubin(cubin)) => {
                let outcomes = pair(&listings, &[Fingerprint::of_cubin(cubin)], role, provenance);
                let source = |(_, agreement)| (Source::Cubin(cubin.clone()), agreement);
                outcomes.into_iter().map(|outcome| outcome.map(source)).collect()
            }
            Ok(Content::Disassembled(cubins)) => {
                let own = |(listing, cubin): (&Fingerprint, &Option<Arc<Elf>>)| {
                    let cubin = cubin.clone().ok_or(Mismatch::Lacks(role))?;
                    let agreement =
                        listing.judge(&Fingerprint::of_cubin(&cubin), role, provenance)?;
                    Ok((Source::Cubin(cubin), agreement))
                };
                listings.iter().zip(cubins).map(own).collect()
            }
            Err(mismatch) => vec![Err(mismatch.clone()); listings.len()],
        };
        for (links, outcome) in links.iter_mut().zip(outcomes) {
            links.add(role, Some(&companion.path), provenance, outcome);
        }
    }
    // The ELF in a dump needs no link: it is part of the image that holds its SASS.
    let outcomes = pair_with_file(db, &listings, file, Role::Ptx, Provenance::SameFile);
    for (links, outcome) in links.iter_mut().zip(outcomes) {
        links.add(Role::Ptx, None, Provenance::SameFile, outcome);
        links.drop_needless_refusals();
        links.verdicts.iter().for_each(|verdict| tracing::info!("{verdict}"));
    }
    images.into_iter().zip(links).collect()
}

fn pair_with_file(
    db: &dyn Db,
    listings: &[Fingerprint],
    file: File,
    role: Role,
    provenance: Provenance,
) -> Vec<Result<(Source, Agreement), Mismatch>> {
    let (images, candidates) = fingerprints(db, file, role.language());
    let source = |(index, agreement)| (Source::Image(images[index]), agreement);
    let outcomes = pair(listings, &candidates, role, provenance);
    outcomes.into_iter().map(|outcome| outcome.map(source)).collect()
}

/// The images of a file that have something in `language`, and their fingerprints.
fn fingerprints(db: &dyn Db, file: File, language: Language) -> (Vec<Image>, Vec<Fingerprint>) {
    let images = file.images(db).iter();
    images.filter_map(|&image| Some((image, Fingerprint::of_image(db, image, language)?))).unzip()
}

impl ImageSources {
    fn has(&self, role: Role) -> bool {
        match role {
            Role::Ptx => self.ptx.is_some(),
            Role::Elf => self.elf.is_some() || self.cubin.is_some(),
        }
    }
}

impl Links {
    /// The first candidate that fits a role keeps it.
    fn add(
        &mut self,
        role: Role,
        path: Option<&std::path::PathBuf>,
        provenance: Provenance,
        outcome: Result<(Source, Agreement), Mismatch>,
    ) {
        if self.sources.has(role) {
            return;
        }
        let outcome = outcome.map(|(source, agreement)| {
            match (source, role) {
                (Source::Image(image), Role::Ptx) => self.sources.ptx = Some(image),
                (Source::Image(image), Role::Elf) => self.sources.elf = Some(image),
                (Source::Cubin(cubin), _) => self.sources.cubin = Some(cubin),
            }
            agreement
        });
        self.verdicts.push(Verdict { role, path: path.cloned(), provenance, outcome });
    }

    fn drop_needless_refusals(&mut self) {
        self.verdicts.retain(|verdict| match &verdict.outcome {
            Ok(_) => true,
            Err(mismatch) => {
                verdict.provenance.deserves_notice(mismatch, self.sources.has(verdict.role))
            }
        });
    }
}

/// Frees the links of a closed file's emptied image, by computing empty ones in their place.
pub(in crate::model) fn forget(db: &dyn Db, emptied: Image) {
    sources(db, emptied);
}
