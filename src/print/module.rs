//! Translates the images of a file, each into a module of its own.

use std::ops::Range;

use ptxls_syntax::{ItemKind, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::function::{PrintedFunction, print_function, write_skipped};
use super::globals::Globals;
use super::options::{Form, Options};
use super::statement::Printer;
use super::subject::{Subject, Surroundings};
use super::{cuda, modern, ptx, tesla};
use crate::ir;
use crate::isa::{Generation, Target};
use crate::model::memory::Layout;
use crate::model::sass::{Remark, RemarkKind};
use crate::model::{self, Db, Document, Image, Item, Snapshot};

/// Each instruction's text in its item, with its lines in the translation.
pub type LineMap = Vec<(TextRange, Range<u32>)>;

#[derive(Debug, Default)]
pub struct Translation {
    pub text: String,
    /// It has an entry for each function.
    pub line_map: Vec<(Item, LineMap)>,
    /// How many instructions no rule understands.
    pub untranslated: usize,
    /// How many lines hold an instruction in a layout that is not read.
    pub unread: usize,
    /// How many instructions need something that the listing lacks, or that the form cannot say.
    pub unworkable: usize,
    /// Why the text must not be used, such as that the target lacks an instruction. It is usually empty.
    pub refusals: Vec<String>,
    /// What the user should know, such as that the PTX is missing or the target was guessed.
    pub notes: Vec<String>,
    line_count: u32,
}

/// The images that have code, with their functions. `--image` counts these, from 1.
pub fn sass_images(db: &dyn Db, document: &Document) -> Vec<(Image, Vec<Item>)> {
    let images = document
        .images()
        .iter()
        .map(|&image| (image, image.items_of_kind(db, ItemKind::SassFunction).collect()));
    images.filter(|(_, functions): &(_, Vec<_>)| !functions.is_empty()).collect()
}

/// Says what an image lacks for a whole translation, if anything.
fn missing_companions(db: &dyn Db, image: Image) -> Option<String> {
    let missing = match (image.sources(db).ptx.is_some(), !model::elf(db, image).is_empty()) {
        (true, true) => return None,
        (false, true) => {
            "no PTX was found for this listing, so parameters lack their declared names and types"
        }
        (true, false) => {
            "no ELF was found for this listing, so constant data and the names of globals are missing"
        }
        (false, false) => {
            "no PTX or ELF was found for this listing, so parameters, constant data and the names of globals are missing"
        }
    };
    Some(format!("{missing}; `cuobjdump -sass -elf -ptx PROGRAM` gives all three"))
}

/// Says what is left out for a target that has no row in the table.
pub fn unknown_target_note(target: Target) -> Option<String> {
    let is_unknown = target.limits().is_none();
    is_unknown.then(|| format!("ptxls does not know {target}, so what the driver puts in bank 0 has no names, and no limits are checked"))
}

pub fn translate(
    snapshot: &Snapshot,
    images: &[(Image, Vec<Item>)],
    options: Options,
) -> Translation {
    let mut translation = Translation::default();
    for (image, functions) in images {
        translation.add_module(snapshot, *image, functions, options);
    }
    if let Some((image, _)) = images.first() {
        translation.add_strays(snapshot.db(), *image);
    }
    translation
}

fn print_in_form(
    printer: Printer,
    layout: &Layout,
    source: &str,
    around: &Surroundings,
) -> PrintedFunction {
    let (options, name) = (around.options, printer.name());
    let refusing =
        |reason| PrintedFunction { refusals: vec![reason], ..PrintedFunction::default() };
    if options.form == Form::PtxPlus {
        return print_function(printer, layout, source, options);
    }
    if printer.listing.generation < Generation::Maxwell {
        let target = printer.listing.target;
        return refusing(format!(
            "code for {target} translates only to PTXPlus; the other forms are for sm_50 and later"
        ));
    }
    let printed = Subject::new(printer, layout, source, around).and_then(|subject| {
        let printed = match options.form {
            Form::Cuda => cuda::print_function(&subject)?,
            _ => ptx::print_function(&subject),
        };
        Some(PrintedFunction { callees: subject.program.outside_callees, ..printed })
    });
    let Some(mut printed) = printed else {
        return refusing(format!(
            "the control flow of `{name}` is too tangled for any form but PTXPlus"
        ));
    };
    for lack in std::mem::take(&mut printed.refusals) {
        match options.retarget {
            _ if options.is_for_simulator => {
                printed.refusals.push(format!("`{name}` cannot be simulated: {lack}"))
            }
            Some(target) => {
                printed.refusals.push(format!("`{name}` cannot run on {target}: {lack}"))
            }
            // The chip has an instruction that PTX offers only on others.
            None => {
                printed.text += &format!("// cannot work: {lack}\n");
                printed.unworkable += 1;
            }
        }
    }
    printed
}

/// The note for all the remarks of one kind. The count of untranslated instructions tells of the rest.
fn note_on(kind: RemarkKind) -> Option<String> {
    match kind {
        RemarkKind::Unread => None,
        RemarkKind::Removed => Some(
            "this is a diff, so only its new side is translated; see `// removed by the diff:`"
                .to_owned(),
        ),
        RemarkKind::Invisible(_) | RemarkKind::Unplaced | RemarkKind::Gap | RemarkKind::Repeat => {
            Some(kind.message())
        }
    }
}

impl Translation {
    fn add_module(&mut self, snapshot: &Snapshot, image: Image, items: &[Item], options: Options) {
        let db = snapshot.db();
        let mut others: FxHashMap<SmolStr, Item> = (image
            .items_of_kind(db, ItemKind::SassFunction))
        .flat_map(|item| item.summary(db).functions.iter().map(move |it| (it.clone(), item)))
        .collect();
        let source_lines = (options.form == Form::Ptx).then(|| &model::line_tables(db, image)[0]);
        let around =
            Surroundings { options, defined: others.keys().cloned().collect(), source_lines };
        let print = |db: &dyn Db, &item: &Item| {
            let listing = &model::decode(db, item);
            let layout = &Layout::of_listing(db, image, listing);
            let function = &ir::lift_in_style(listing, layout, options.style);
            let printed =
                print_in_form(Printer { listing, function }, layout, item.text(db), &around);
            (item, (listing.target, listing.generation), printed)
        };
        let asked_for: FxHashSet<Item> = items.iter().copied().collect();
        others.retain(|_, item| !asked_for.contains(item));
        let is_part = !others.is_empty();
        // What is compiled needs the functions that it calls, and those that they call.
        let (mut functions, mut wanted) = (Vec::new(), items.to_vec());
        while !wanted.is_empty() {
            let printed = snapshot.map_in_parallel(&wanted, print);
            let callees = printed.iter().flat_map(|(_, _, function)| &function.callees);
            wanted = callees.filter_map(|name| others.remove(name)).collect();
            functions.extend(printed);
        }
        let Some(&(_, (target, generation), _)) = functions.first() else { return };

        if !self.text.is_empty() {
            self.push("\n");
        }
        let guess =
            format!("the listing names no target, so {target} was inferred from its instructions");
        let notes = [
            image.target(db).is_none().then_some(guess),
            unknown_target_note(target),
            missing_companions(db, image),
        ];
        let remarks = functions.iter().flat_map(|(_, _, function)| &function.remarks);
        self.unread += remarks.clone().filter(|it| it.kind == RemarkKind::Unread).count();
        let mut noted = FxHashSet::default();
        let kinds = remarks.map(|remark| remark.kind).filter(|&kind| noted.insert(kind));
        for note in notes.into_iter().flatten().chain(kinds.filter_map(note_on)) {
            self.push(&format!("// Note: {note}.\n"));
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
        let mut seen = FxHashSet::default();
        let requirements = functions.iter().flat_map(|(_, _, function)| &function.requirements);
        let requirements: Vec<_> =
            requirements.filter(|&name| seen.insert(name)).cloned().collect();
        let needed = functions.iter().filter_map(|(_, _, it)| it.target).max().unwrap_or(target);
        let literals = functions.iter_mut().filter_map(|(_, _, it)| it.literals.take()).collect();
        let globals =
            || Globals::new(model::elf(db, image), generation, &requirements, literals, is_part);
        self.push(&match (options.form, generation) {
            (Form::Cuda, _) => cuda::module_header(
                &globals(),
                needed,
                functions.iter_mut().map(|it| &mut it.2).collect(),
            ),
            (Form::Ptx, _) => {
                let files = ptx::number_files(functions.iter_mut().map(|(_, _, it)| &mut it.text));
                let version =
                    functions.iter().map(|(_, _, it)| it.version).max().unwrap_or_default();
                ptx::module_header(&globals(), needed, version, &files, options.is_for_simulator)
            }
            (_, Generation::Tesla) => {
                tesla::module_header(db, image, target, &requirements, options.style)
            }
            _ => modern::module_header(model::elf(db, image), target, generation, &requirements),
        });

        // GPGPU-Sim numbers its program counters in this order.
        if generation == Generation::Tesla {
            functions.reverse();
        }
        self.text.reserve(functions.iter().map(|(_, _, function)| function.text.len()).sum());
        for (item, _, mut function) in functions {
            for (_, lines) in &mut function.lines {
                *lines = lines.start + self.line_count..lines.end + self.line_count;
            }
            self.line_map.push((item, function.lines));
            self.untranslated += function.untranslated;
            self.unworkable += function.unworkable;
            self.refusals.append(&mut function.refusals);
            self.push(&function.text);
        }
    }

    /// Adds the instructions that stand outside every function in the file of `image`.
    fn add_strays(&mut self, db: &dyn Db, image: Image) {
        let items = image.all_in_file(db).iter().flat_map(|image| image.items(db)).copied();
        let mut text = String::new();
        for item in items.filter(|item| item.kind(db) != ItemKind::SassFunction) {
            for remark in Remark::outside_functions(item.text(db)) {
                self.unread += 1;
                write_skipped(&mut text, remark, item.text(db));
            }
        }
        self.push(&text);
    }

    fn push(&mut self, lines: &str) {
        self.line_count += memchr::memchr_iter(b'\n', lines.as_bytes()).count() as u32;
        self.text.push_str(lines);
    }
}
