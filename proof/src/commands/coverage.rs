//! Counts the instructions that `ptxls translate` leaves untranslated or marks approximate.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ptxls_proof::generate::Language;
use ptxls_syntax::sass;
use ptxls_syntax::scan::{self, ItemKind};

use super::tools::{Tools, read, sm_number};

/// The extensions of the files that are read in a folder.
const LISTINGS: [&str; 5] = ["sass", "nvdisasm", "cuasm", "dsass", "txt"];

#[derive(clap::Args)]
pub struct Options {
    /// Listings, or folders of them. A folder with a VERDICTS.tsv is PTX, whose accepted files are compiled
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Leave out the files whose path contains this
    #[arg(long)]
    skip: Vec<String>,
    /// How many opcodes and reasons to show for each generation
    #[arg(long, default_value_t = 15)]
    top: usize,
}

/// How often each kind occurs, with an example.
#[derive(Default)]
struct Counts(BTreeMap<String, (usize, String)>);

#[derive(Default)]
struct Tally {
    files: usize,
    instructions: usize,
    untranslated: Counts,
    approximate: Counts,
}

pub fn run(options: &Options, tools: &Tools) -> Result<bool> {
    let mut listings = Vec::new();
    for path in &options.paths {
        collect(path, options, tools, &mut listings)?;
    }
    let mut tallies = BTreeMap::<_, Tally>::new();
    let mut all_read = true;
    for listing in listings {
        let text = read(&listing)?;
        let instructions = instruction_count(&text);
        if instructions == 0 {
            continue;
        }
        let elf = Some(listing.with_extension("elf")).filter(|elf| elf.exists());
        match tools.translate(&listing, elf.as_deref(), &[]) {
            Ok(translation) => {
                tallies
                    .entry(generation(&translation))
                    .or_default()
                    .add(instructions, &translation);
            }
            Err(error) => {
                println!("not counted, {instructions} instructions: {error:#}");
                all_read = false;
            }
        }
    }
    ensure!(!tallies.is_empty(), "no listing was translated");
    report(&tallies, options.top);
    Ok(all_read)
}

fn collect(
    path: &Path,
    options: &Options,
    tools: &Tools,
    listings: &mut Vec<PathBuf>,
) -> Result<()> {
    let is_wanted =
        |path: &Path| !options.skip.iter().any(|it| path.to_string_lossy().contains(it));
    if !path.is_dir() {
        listings.extend(Some(path.to_owned()).filter(|it| is_wanted(it)));
        return Ok(());
    }
    let verdicts = path.join("VERDICTS.tsv");
    if !verdicts.exists() {
        let entries =
            fs::read_dir(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut entries = entries.map(|it| Ok(it?.path())).collect::<Result<Vec<_>>>()?;
        entries.sort();
        let is_listing = |path: &PathBuf| {
            path.extension().is_some_and(|it| LISTINGS.iter().any(|known| it == *known))
        };
        entries.retain(|entry| entry.is_dir() || is_listing(entry));
        return entries.iter().try_for_each(|it| collect(it, options, tools, listings));
    }
    for row in read(&verdicts)?.lines() {
        let [file, _, target, "accept", .., flags] = row.split('\t').collect::<Vec<_>>()[..] else {
            continue;
        };
        let file = path.join(file);
        if !is_wanted(&file) {
            continue;
        }
        match compile(&file, target, flags.contains("-c"), tools) {
            Ok(listing) => listings.push(listing),
            Err(error) => println!("not compiled: {}: {error:#}", file.display()),
        }
    }
    Ok(())
}

/// Optimised and as a whole program, which is what people have, or else as relocatable code.
fn compile(file: &Path, target: &str, may_relocate: bool, tools: &Tools) -> Result<PathBuf> {
    // No disassembler at hand reads Kepler.
    let target = if sm_number(target)? < 50 { "sm_52" } else { target };
    let mut source = fs::read(file)?;
    // Modules cut out of programs end in a NUL, which ptxas 13 refuses.
    source.retain(|&byte| byte != 0);
    let whole = tools.compile(&source, Language::Ptx, target, &[]);
    let has_code = |listing: PathBuf| read(&listing).is_ok_and(|it| it.contains("Function :"));
    if !may_relocate || whole.as_ref().is_ok_and(|it| has_code(it.file("sass"))) {
        return Ok(whole?.file("sass"));
    }
    Ok(tools.compile(&source, Language::Ptx, target, &["-c".to_owned()])?.file("sass"))
}

fn instruction_count(text: &str) -> usize {
    let items = scan::items(text, ItemKind::Text);
    let listings = items.filter(|(kind, _)| kind.language() == scan::Language::Sass);
    let count = |(_, range)| {
        let tree = sass::parse(&text[range]);
        sass::lines(&tree).filter(|line| matches!(line, sass::Line::Instruction(_))).count()
    };
    listings.map(count).sum()
}

/// The first target and the name of the generation that a translation's `.target` belongs to.
fn generation(translation: &str) -> (u32, &'static str) {
    let generations = [
        (100, "Blackwell"),
        (90, "Hopper"),
        (80, "Ampere, Ada"),
        (70, "Volta, Turing"),
        (50, "Maxwell, Pascal"),
        (30, "Kepler"),
        (20, "Fermi"),
        (10, "Tesla"),
    ];
    let target = translation.lines().find_map(|line| line.trim().strip_prefix(".target "));
    let sm = target.and_then(|it| sm_number(it.split([',', ' ']).next()?).ok()).unwrap_or(0);
    generations.into_iter().find(|(first, _)| sm >= *first).unwrap_or((0, "unknown"))
}

impl Counts {
    fn add(&mut self, kind: &str, example: &str) {
        self.0.entry(kind.to_owned()).or_insert_with(|| (0, example.to_owned())).0 += 1;
    }

    fn total(&self) -> usize {
        self.0.values().map(|(count, _)| count).sum()
    }

    fn print(&self, title: &str, top: usize) {
        let mut rows: Vec<_> = self.0.iter().collect();
        rows.sort_by_key(|(_, (count, _))| Reverse(*count));
        for (kind, (count, example)) in rows.into_iter().take(top) {
            println!("  {title:12} {count:7}  {kind:12}  {example}");
        }
    }
}

impl Tally {
    fn add(&mut self, instructions: usize, translation: &str) {
        self.files += 1;
        self.instructions += instructions;
        for line in translation.lines() {
            if let Some((_, sass)) = line.split_once("// untranslated: ") {
                let mut words = sass.split([' ', '.', ';']);
                let opcode = words.find(|it| it.starts_with(|it: char| it.is_ascii_uppercase()));
                self.untranslated.add(opcode.unwrap_or("?"), sass);
            } else if let Some((_, reason)) = line.split_once("// approximate: ") {
                self.approximate.add(reason, "");
            }
        }
    }

    fn numbers(&self) -> [usize; 4] {
        [self.files, self.instructions, self.untranslated.total(), self.approximate.total()]
    }
}

fn report(tallies: &BTreeMap<(u32, &str), Tally>, top: usize) {
    for ((_, name), tally) in tallies {
        println!("{name}");
        tally.untranslated.print("untranslated", top);
        tally.approximate.print("approximate", top);
    }
    println!(
        "\n| Generation | Files | Instructions | Untranslated | Approximate |\n|---|--:|--:|--:|--:|"
    );
    let row = |name: &str, [files, instructions, untranslated, approximate]: [usize; 4]| {
        let share = |count| format!("{count} ({:.2}%)", 100.0 * count as f64 / instructions as f64);
        println!(
            "| {name} | {files} | {instructions} | {} | {} |",
            share(untranslated),
            share(approximate)
        );
    };
    tallies.iter().for_each(|((_, name), tally)| row(name, tally.numbers()));
    row("All", std::array::from_fn(|column| tallies.values().map(|it| it.numbers()[column]).sum()));
}
