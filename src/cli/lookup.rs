//! `ptxls lookup`.

use std::io::Write;

use anyhow::{Result, anyhow};
use serde::Serialize;

use super::binary::Focus;
use super::function_name::choose_function;
use super::input::{Input, Source};
use super::output::{Format, Outcome, printable, stdout, tell};
use crate::ide::InliningChain;
use crate::ide::lookup::{self, Match, Scope};
use crate::model::{self, Snapshot};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: Source,
    /// Such as `c[0x0][0x168]`, `shared:0x40`, `0x1a0`, `kernel+0x1a0` or `PC=0x018`
    address: String,
    /// Only in this function, by its mangled or plain name
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// A line of `--format json`.
#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    found: &'a Match,
    /// It is false for what is only near the address.
    r#match: bool,
    #[serde(flatten)]
    place: Option<Place>,
}

/// Where a declaration or an instruction is.
#[derive(Serialize)]
struct Place {
    file: String,
    /// Counted from 1.
    line: u32,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let without_code = || {
        arguments.source.open_cubin_without_code().filter(|_| lookup::is_data(&arguments.address))
    };
    let named = lookup::function_in(&arguments.address);
    let focus =
        Focus { function: arguments.function.as_deref(), named: named.as_deref(), image: None };
    let input = arguments.source.open(focus).or_else(|error| without_code().ok_or(error))?;
    let snapshot = input.workspace.snapshot();
    let items = input.functions(arguments.source.arch)?;
    input.tell_refusals(items.iter().map(|item| item.image(snapshot.db())));
    let function = arguments
        .function
        .map(|name| choose_function(snapshot.db(), items.into_iter(), &name))
        .transpose()?;
    let scope = Scope { function: function.as_deref(), arch: arguments.source.arch, near: None };
    let answer = lookup::lookup(&snapshot, input.file, &arguments.address, scope)
        .map_err(|message| anyhow!(message))?;

    answer.notes.iter().for_each(|note| tell("note", note));
    let differs = |found: &Match| {
        (&found.target, &found.function) != (&answer.matches[0].target, &answer.matches[0].function)
    };
    if !lookup::is_data(&arguments.address) && answer.matches.iter().any(differs) {
        tell(
            "note",
            "the place is ambiguous; `--arch` chooses a target, and `--function` a function",
        );
    }
    let is_found = !answer.matches.is_empty();
    if !is_found {
        tell(
            "note",
            &format!(
                "nothing is at {}{}",
                arguments.address,
                if answer.nearest.is_empty() { "" } else { "; the nearest are:" }
            ),
        );
    }
    let mut output = stdout();
    for found in answer.matches.iter().chain(&answer.nearest) {
        let place = place_of(&input, &snapshot, found);
        match arguments.format {
            Format::Text => writeln!(output, "{}", printable(&describe(found, place)))?,
            Format::Json => {
                // A `Value` prints its fields in alphabetical order.
                let record = serde_json::to_value(Record { found, r#match: is_found, place })?;
                writeln!(output, "{record}")?;
            }
        }
    }
    Ok(Outcome::findings_if(!is_found))
}

fn place_of(input: &Input, snapshot: &Snapshot, found: &Match) -> Option<Place> {
    let location = found.location?;
    let (_, path) = input.paths.iter().find(|(file, _)| *file == location.file)?;
    let placed = snapshot.document(location.file).item_at(location.range.start());
    let line = model::lines(snapshot.db(), placed.item)
        .line_col(location.range.start() - placed.range.start())
        .line;
    Some(Place { file: path.display().to_string(), line: placed.first_line + line + 1 })
}

fn describe(found: &Match, place: Option<Place>) -> String {
    let rows = [
        (
            "symbol",
            Some(found.symbol.clone()).filter(|symbol| !symbol.is_empty() && *symbol != found.name),
        ),
        ("in", found.function.clone()),
        ("target", found.target.clone()),
        ("source", found.source.clone()),
        ("chain", found.inlined.as_ref().map(InliningChain::text)),
        ("at", place.map(|Place { file, line }| format!("{file}:{line}"))),
    ];
    let rows =
        rows.into_iter().filter_map(|(heading, text)| Some(format!("\n  {heading:6} {}", text?)));
    format!("{}: {}{}", found.name, found.description, rows.collect::<String>())
}
