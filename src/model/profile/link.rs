//! Gives a profile's figures to the functions of a file that it measured.

use std::collections::BTreeMap;

use ptxls_syntax::ItemKind;
use rustc_hash::FxHashMap;

use super::counts::{Counter, Counts};
use super::nsight::Launch;
use super::reading::{Content, Profile};
use super::same_code::{self, Difference};
use super::same_lines::{PtxLine, PtxLines};
use super::simulator::Module;
use crate::model::database::{Db, File, FileId, Image, Item};
use crate::model::origin::Frame;
use crate::model::{self, demangle, poll_cancellation};

/// One function's figures.
#[derive(Debug, Default)]
pub struct Measured {
    /// By instruction.
    pub counts: Vec<Counts>,
    /// The source line of each instruction for which the profile names one.
    pub sources: FxHashMap<usize, Frame>,
    pub total: Counts,
    /// How many launches are summed. The simulator does not say, and they count as one.
    pub launches: usize,
}

impl Measured {
    fn of(instruction_count: usize) -> Measured {
        Measured { counts: vec![Counts::default(); instruction_count], ..Measured::default() }
    }

    fn add(&mut self, index: usize, counts: &Counts) {
        self.counts[index].add(counts);
        self.total.add(counts);
    }

    /// The figure that says best where the time goes.
    pub fn weight(&self) -> Counter {
        self.total.figures.keys().next().copied().unwrap_or(Counter::Samples)
    }
}

#[derive(Debug, Default)]
pub struct Link {
    /// The name of the profile's file.
    pub name: String,
    /// By item, and by the function's position in that.
    pub functions: FxHashMap<(Item, usize), Measured>,
    /// Why a function that has a measured one's name did not get its figures.
    pub refused: FxHashMap<Item, String>,
    /// For each part of the profile that found no function, the cause.
    pub unused: Vec<String>,
}

/// The link of the profile that was given to an image's file, or else of the file itself if it is a source page.
pub fn link_of(db: &dyn Db, image: Image) -> Option<&Link> {
    kept_link(db, image.file(db))
}

#[salsa::tracked(returns(as_ref), no_eq)]
fn kept_link(db: &dyn Db, file: File) -> Option<Link> {
    let images = file.images(db);
    if let Some(profile) = file.profile(db) {
        return Some(Link::in_images(db, images, profile));
    }
    let items = || images.iter().flat_map(|image| image.items(db));
    let is_page = |item: &Item| {
        let text = item.text(db);
        ["\"Address\",\"Source\"", "Kernel Name"]
            .iter()
            .any(|it| text[..text.floor_char_boundary(4096)].contains(it))
    };
    items().take(2).any(is_page).then_some(())?;
    let text: String = items().map(|item| item.text(db)).collect();
    let link = Link::in_images(db, images, &Profile::read("this file", &text, "").ok()?);
    // The user asked for no link, and so hears of no refusal.
    Some(Link { refused: FxHashMap::default(), ..link })
}

/// Frees what is kept for a closed file.
pub(in crate::model) fn forget(db: &dyn Db, emptied: FileId) {
    kept_link(db, emptied.input);
}

impl Link {
    /// Tries a profile on a file, without keeping anything. The error says why no function fits.
    pub fn new(db: &dyn Db, file: FileId, profile: &Profile) -> Result<Link, String> {
        const MOST_CAUSES: usize = 3;
        let link = Link::in_images(db, file.input.images(db), profile);
        if !link.functions.is_empty() {
            return Ok(link);
        }
        let more = link.unused.len().saturating_sub(MOST_CAUSES);
        let causes = link.unused.into_iter().take(MOST_CAUSES);
        Err(causes
            .chain((more > 0).then(|| format!("and {more} more")))
            .collect::<Vec<_>>()
            .join("; "))
    }

    fn in_images(db: &dyn Db, images: &[Image], profile: &Profile) -> Link {
        let mut link = Link { name: profile.name.clone(), ..Link::default() };
        match &profile.content {
            Content::Nsight(launches) => link.add_launches(db, images, launches),
            Content::Simulator(modules) => link.add_modules(db, images, modules),
        }
        link
    }

    fn add_launches(&mut self, db: &dyn Db, images: &[Image], launches: &[Launch]) {
        let functions = images.iter().flat_map(|it| it.items_of_kind(db, ItemKind::SassFunction));
        let functions: Vec<Item> = functions.collect();
        if functions.is_empty() {
            return self.unused.push("it measures SASS, and this file has none".to_owned());
        }
        // The profiler drops scopes and respells template arguments, so only the last name is compared.
        let mut by_name: FxHashMap<Option<String>, Vec<Item>> = FxHashMap::default();
        for &item in &functions {
            by_name.entry(symbol_of(db, item).map(demangle::short_name)).or_default().push(item);
        }
        let mut kernels: BTreeMap<Option<&str>, Vec<&Launch>> = BTreeMap::new();
        launches.iter().for_each(|it| kernels.entry(it.name.as_deref()).or_default().push(it));
        let mut absent = Vec::new();
        for (name, launches) in kernels {
            let Some(name) = name else {
                self.add_kernel(db, "a function with no name", &launches, &functions);
                continue;
            };
            let namesakes = [Some(demangle::short_name(name)), None].map(|key| by_name.get(&key));
            let mut candidates: Vec<Item> =
                namesakes.into_iter().flatten().flatten().copied().collect();
            let is_exact =
                |item: &Item| symbol_of(db, *item).is_some_and(|it| demangle::is_called(it, name));
            if candidates.iter().any(is_exact) {
                candidates.retain(is_exact);
            }
            let name = format!("`{:.200}`", demangle::signature(name));
            match candidates.is_empty() {
                true => absent.push(format!("it measures {name}, which this file does not have")),
                false => self.add_kernel(db, &name, &launches, &candidates),
            }
        }
        self.unused.extend(absent);
    }

    fn add_kernel(&mut self, db: &dyn Db, name: &str, launches: &[&Launch], candidates: &[Item]) {
        // For each launch, nothing once it is linked, and until then its difference from the nearest candidate.
        let mut outcomes: Vec<Result<(), Option<Difference>>> =
            launches.iter().map(|_| Err(None)).collect();
        let explain =
            |it: &Difference| format!("it measures another build of {name}: {}", it.cause);
        for &item in candidates {
            poll_cancellation();
            let listing = model::decode(db, item);
            for (launch, outcome) in launches.iter().zip(&mut outcomes) {
                match same_code::compare(launch, &listing, item.text(db)) {
                    Ok(indexes) => {
                        *outcome = Ok(());
                        let new = || Measured::of(listing.instructions.len());
                        let measured = self.functions.entry((item, 0)).or_insert_with(new);
                        measured.launches += 1;
                        for (sampled, index) in launch.instructions.iter().zip(indexes) {
                            measured.add(index, &sampled.counts);
                            measured.sources.extend(sampled.source.clone().map(|it| (index, it)));
                        }
                    }
                    Err(difference) => {
                        if launch.name.is_some() {
                            self.refused.insert(item, explain(&difference));
                        }
                        if let Err(nearest) = outcome
                            && nearest.as_ref().is_none_or(|it| it.agreed < difference.agreed)
                        {
                            *nearest = Some(difference);
                        }
                    }
                }
            }
        }
        let mut causes: Vec<String> =
            outcomes.iter().filter_map(|it| it.as_ref().err()?.as_ref()).map(explain).collect();
        causes.dedup();
        self.unused.extend(causes);
    }

    fn add_modules(&mut self, db: &dyn Db, images: &[Image], modules: &[Module]) {
        let (mut first_line, mut has_ptx) = (1, false);
        let mut causes: Vec<Option<String>> = modules.iter().map(|_| Some(String::new())).collect();
        for &image in images {
            let lines = PtxLines::new(db, image, &mut first_line);
            if lines.sizes.is_empty() {
                continue;
            }
            has_ptx = true;
            let mut fitting = Vec::new();
            for (module, cause) in modules.iter().zip(&mut causes) {
                match (lines.shift_for(module), cause.as_mut()) {
                    (Ok(shift), _) => fitting.push((module, shift, cause)),
                    (Err(new), Some(cause)) if cause.is_empty() => *cause = new,
                    (Err(_), _) => {}
                }
            }
            if let [(module, shift, cause)] = &mut fitting[..] {
                **cause = None;
                self.add_module(&lines, module, *shift);
                continue;
            }
            for (_, _, cause) in fitting {
                *cause = Some("the rows of another file fit too; give this file the name of the one that it is".into());
            }
        }
        if !has_ptx {
            return self.unused.push("it measures PTX, and this file has none".to_owned());
        }
        let explain = |(module, cause): (&Module, Option<String>)| {
            Some(format!("it measures `{:.200}`, and {}", module.file, cause?))
        };
        self.unused.extend(modules.iter().zip(causes).filter_map(explain));
        if let (true, Some(cause)) = (self.functions.is_empty(), self.unused.first()) {
            let functions =
                images.iter().flat_map(|it| it.items_of_kind(db, ItemKind::PtxFunction));
            self.refused.extend(functions.map(|item| (item, cause.clone())));
        }
    }

    fn add_module(&mut self, lines: &PtxLines, module: &Module, shift: i64) {
        for (&line, counts) in &module.rows {
            let PtxLine { function, index, .. } = lines.by_number[&(i64::from(line) + shift)];
            let new = || Measured { launches: 1, ..Measured::of(lines.sizes[&function]) };
            self.functions.entry(function).or_insert_with(new).add(index, counts);
        }
    }
}

fn symbol_of(db: &dyn Db, item: Item) -> Option<&str> {
    item.summary(db).functions.first().map(|name| name.as_str())
}
