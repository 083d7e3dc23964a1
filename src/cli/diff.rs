//! `ptxls diff`.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use smol_str::SmolStr;

use super::binary::Focus;
use super::function_name::choose_function;
use super::input::{Input, Source};
use super::output::{Format, Outcome, printable, stdout, tell};
use super::progress;
use crate::host;
use crate::ide::comparison::{self, KernelReport, Pair, Side};
use crate::isa::Target;
use crate::model::Snapshot;

#[derive(clap::Args)]
pub struct Arguments {
    /// The earlier build: a listing, a dump or a binary; `-` for standard input
    old: PathBuf,
    /// The later build
    new: PathBuf,
    /// Only this function, by its mangled or plain name in either build [default: every function]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Only the images for this target; also the target of lines that name none
    #[arg(long, value_name = "sm_NN")]
    arch: Option<Target>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let paths = [&*arguments.old, &*arguments.new];
    ensure!(paths != [Path::new("-"); 2], "only one of the builds can come from standard input");
    let inputs = open_both(paths, &arguments)?;
    let snapshots = inputs.each_ref().map(|input| input.workspace.snapshot());
    let [old, new] = [0, 1].map(|it| side(&inputs[it], &snapshots[it], paths[it], arguments.arch));
    let mut sides = [old?, new?];
    let pairs = match &arguments.function {
        Some(name) => pairs_of_function(&mut sides, name)?,
        None => comparison::pair(sides.each_ref()),
    };
    let compare = || comparison::compare(sides.each_ref(), &pairs);
    let reports = progress::watch(&snapshots[1], "Comparing", pairs.len(), compare);
    print(&reports, arguments.format)?;

    let mut outcome = Outcome::findings_if(reports.iter().any(|report| !report.verdict.is_same()));
    for (position, path) in paths.iter().enumerate() {
        const MOST_TOLD: usize = 10;
        let outside = sides[position].unread();
        let versions = reports.iter().filter_map(|report| report.versions()[position]);
        let unread: Vec<_> = outside.iter().chain(versions.flat_map(|it| &it.unread)).collect();
        for place in unread.iter().take(MOST_TOLD) {
            tell("error", &format!("{}:{}: {}", path.display(), place.line, place.cause));
        }
        if inputs[position].is_incomplete || !unread.is_empty() {
            tell(
                "error",
                &format!("{} was not fully read, so the builds may differ in more", path.display()),
            );
            outcome = Outcome::Failed;
        }
    }
    Ok(outcome)
}

fn open_both(paths: [&Path; 2], arguments: &Arguments) -> Result<[Input; 2]> {
    let open = |path: &Path, function| -> Result<Input> {
        let source = Source {
            file: path.to_owned(),
            arch: arguments.arch,
            shuns_neighbours: true,
            ..Source::default()
        };
        let mut input = source.open(Focus { function, ..Focus::default() })?;
        input.workspace.configure(input.file, Arc::new(host::config::load_for(path)?), source.arch);
        Ok(input)
    };
    // A binary that lacks the name is read whole, since it may have the function under another.
    let in_focus = |path: &Path| match arguments.function.as_deref() {
        Some(name) if host::is_binary_file(path) => {
            open(path, Some(name)).or_else(|_| open(path, None))
        }
        _ => open(path, None),
    };
    let (old, new) = rayon::join(|| in_focus(paths[0]), || in_focus(paths[1]));
    Ok([old?, new?])
}

fn side<'a>(
    input: &Input,
    snapshot: &'a Snapshot,
    path: &Path,
    arch: Option<Target>,
) -> Result<Side<'a>> {
    let selected = rustc_hash::FxHashSet::from_iter(input.functions(arch)?);
    let mut side = Side::whole(snapshot, input.file);
    side.functions.retain(|placed| selected.contains(&placed.item));
    let advice = if selected.is_empty() {
        ""
    } else {
        "; compile its PTX first, as with `ptxas -arch=sm_80`"
    };
    ensure!(!side.functions.is_empty(), "{} has no function in SASS{advice}", path.display());
    input.tell_refusals(side.functions.iter().map(|placed| placed.item.image(snapshot.db())));
    Ok(side)
}

fn pairs_of_function(sides: &mut [Side; 2], name: &str) -> Result<Vec<Pair>> {
    let chosen = sides.each_ref().map(|side| {
        choose_function(side.snapshot.db(), side.functions.iter().map(|placed| placed.item), name)
    });
    let wanted: [Option<SmolStr>; 2] = match chosen {
        [Err(_), Err(error)] => return Err(error),
        chosen => chosen.map(Result::ok),
    };
    if let [Some(old), Some(new)] = &wanted {
        for (side, symbol) in sides.iter_mut().zip([old, new]) {
            let db = side.snapshot.db();
            side.functions.retain(|placed| placed.item.summary(db).functions.contains(symbol));
        }
    }
    let candidates = sides.each_ref().map(Side::candidates);
    let is_wanted = |side: usize, pair: &Pair| {
        pair[side]
            .is_some_and(|index| wanted[side].as_ref() == Some(&candidates[side][index].symbol))
    };
    let mut pairs = comparison::pair(sides.each_ref());
    pairs.retain(|pair| is_wanted(0, pair) || is_wanted(1, pair));
    Ok(pairs)
}

fn print(reports: &[KernelReport], format: Format) -> Result<()> {
    let mut output = BufWriter::new(stdout());
    match format {
        Format::Json => {
            for report in reports {
                serde_json::to_writer(&mut output, report)?;
                writeln!(output)?;
            }
        }
        Format::Text => write!(output, "{}", printable(&comparison::document(reports).text))?,
    }
    Ok(output.flush()?)
}
