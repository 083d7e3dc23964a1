//! `ptxls stats`.

mod accesses;
mod kernel;
mod launch;
mod loops;
mod occupancy;
mod profile;
mod report;
mod resources;
mod section;
mod settings;
mod text;

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use ptxls_syntax::ItemKind;
use rustc_hash::FxHashSet;

use self::kernel::Kernel;
use self::report::Report;
use super::binary::Focus;
use super::function_name::choose_function;
use super::input::{Input, Source};
use super::output::{Format, Outcome, printable, stdout, tell};
use super::progress;
use crate::host::{self, profiles};
use crate::ide::ItemInFile;
use crate::model::config::Config;
use crate::model::launch_settings::{LaunchSettings, Shape};
use crate::model::profile::{Link, link_of};
use crate::model::{Db, Item, PlacedItem, Snapshot};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: Source,
    /// Only this function, by its mangled or plain name [default: every kernel]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// The shape of the block that the kernels are launched with
    #[arg(long, value_name = "X[,Y[,Z]]")]
    block: Option<Shape>,
    /// The bytes of dynamic shared memory that the kernels are launched with
    #[arg(long, value_name = "N")]
    dynamic_shared: Option<u32>,
    /// The value of an integer parameter, named as in the formulas; may be repeated
    #[arg(long = "argument", value_name = "NAME=VALUE", value_parser = named_value)]
    values: Vec<(String, i64)>,
    /// Nsight Compute's source page, or GPGPU-Sim's gpgpu_inst_stats.txt, measured on this code
    #[arg(long, value_name = "F")]
    profile: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let config = Arc::new(config(&arguments)?);
    let input = open(&arguments, config.clone())?;
    let reports = reports(&input, &arguments)?;
    if let Some(path) = &arguments.profile {
        let cause = "it measures none of the functions that were asked for";
        ensure!(reports.iter().any(|it| !it.profile.is_empty()), profiles::refusal(path, cause));
    }
    // The instances of a template share their short name.
    let mut told = FxHashSet::default();
    let notes = reports.iter().filter_map(Report::note).chain(settings::slips(&config, &reports));
    notes.filter(|note| told.insert(note.clone())).for_each(|note| tell("note", &note));
    for (name, _) in &arguments.values {
        let is_used = reports.iter().any(|report| report.accesses.used_arguments.contains(name));
        ensure!(
            is_used,
            "no kernel here reads a parameter `{name}`; the formulas show their names"
        );
    }
    let mut output = BufWriter::new(stdout());
    match arguments.format {
        Format::Json => {
            for report in &reports {
                serde_json::to_writer(&mut output, report)?;
                writeln!(output)?;
            }
        }
        Format::Text if arguments.function.is_some() || reports.len() == 1 => {
            let details: Vec<String> = reports.iter().map(text::detail).collect();
            write!(output, "{}", printable(&details.join("\n")))?;
        }
        Format::Text => write!(output, "{}", printable(&text::table(&reports)))?,
    }
    output.flush()?;
    Ok(Outcome::findings_if(input.is_incomplete))
}

fn named_value(text: &str) -> Result<(String, i64), &'static str> {
    let number = |value: &str| match value.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(|bits| bits as i64),
        None => value.parse().ok(),
    };
    let parts = text.split_once('=').and_then(|(name, value)| Some((name.into(), number(value)?)));
    parts.ok_or("write a name and a whole number, like `param3=4096`")
}

fn config(arguments: &Arguments) -> Result<Config> {
    let Arguments { source, block, dynamic_shared, .. } = arguments;
    let mut config = host::config::load_for(&source.file)?;
    config.command_line = LaunchSettings {
        block: *block,
        dynamic_shared: *dynamic_shared,
        arguments: arguments.values.iter().cloned().collect(),
    };
    Ok(config)
}

fn open(arguments: &Arguments, config: Arc<Config>) -> Result<Input> {
    let source = &arguments.source;
    let focus = Focus { function: arguments.function.as_deref(), ..Focus::default() };
    let mut input = source.open(focus)?;
    input.workspace.configure(input.file, config, source.arch);
    if let Some(path) = &arguments.profile {
        link_profile(&mut input, path, &source.file)?;
    }
    Ok(input)
}

fn link_profile(input: &mut Input, path: &Path, subject: &Path) -> Result<()> {
    let profile = profiles::load(path, &subject.to_string_lossy())?;
    let link = Link::new(input.workspace.snapshot().db(), input.file, &profile);
    for cause in link.map_err(|cause| anyhow!(profiles::refusal(path, &cause)))?.unused {
        tell("note", &format!("a part of {} is not used: {cause}", path.display()));
    }
    input.workspace.set_profile(input.file, Some(Arc::new(profile)));
    Ok(())
}

/// In the order of the file. Each function's code is built, used and dropped.
fn reports(input: &Input, arguments: &Arguments) -> Result<Vec<Report>> {
    let snapshot = input.workspace.snapshot();
    let db = snapshot.db();
    let mut items = in_best_language(db, input.functions(arguments.source.arch)?);
    let name = arguments.function.as_deref();
    let wanted = name.map(|name| choose_function(db, items.iter().copied(), name)).transpose()?;
    items.retain(|item| wanted.as_ref().is_none_or(|it| item.summary(db).functions.contains(it)));
    input.tell_refusals(items.iter().map(|item| item.image(db)));
    let (file, items) = (input.file, FxHashSet::from_iter(items));
    let in_file = snapshot.document(file).items().iter();
    let items: Vec<&PlacedItem> = in_file.filter(|placed| items.contains(&placed.item)).collect();
    let report_on = |is_wanted: &(dyn Fn(&Kernel) -> bool + Sync)| -> Vec<Report> {
        let of_item = |snapshot: &Snapshot, &placed: &&PlacedItem| -> Vec<Report> {
            let item = ItemInFile { snapshot, db: snapshot.db(), file, placed };
            Kernel::all_in(item).iter().filter(|own| is_wanted(own)).map(Report::of).collect()
        };
        let work = || snapshot.map_with_snapshots(&items, of_item);
        progress::watch(&snapshot, "Analysing", items.len(), work).into_iter().flatten().collect()
    };
    let mut reports = report_on(&|own| match &wanted {
        Some(symbol) => own.symbol() == symbol,
        None => own.is_kernel(),
    });
    // A file may hold only device functions.
    if reports.is_empty() {
        reports = report_on(&|_| true);
    }
    let path = arguments.source.file.display();
    ensure!(!reports.is_empty(), "{path} has no function in SASS or PTX");
    Ok(reports)
}

/// A dump may have a function in both languages, and then its SASS tells more, unless the profile is of its PTX.
fn in_best_language(db: &dyn Db, mut items: Vec<Item>) -> Vec<Item> {
    let is_sass = |item: &Item| item.kind(db) == ItemKind::SassFunction;
    let is_measured = |item: Item| {
        link_of(db, item.image(db)).is_some_and(|link| link.functions.contains_key(&(item, 0)))
    };
    let compiled = items.iter().filter(|item| is_sass(item));
    let compiled: FxHashSet<_> = compiled.flat_map(|item| &item.summary(db).functions).collect();
    items.retain(|item| match item.kind(db).language() {
        ptxls_syntax::Language::Ptx => {
            !item.summary(db).functions.iter().all(|symbol| compiled.contains(symbol))
                || is_measured(*item)
        }
        _ => is_sass(item),
    });
    items
}
