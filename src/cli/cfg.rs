//! `ptxls cfg`.

use std::io::Write;

use anyhow::{Result, bail};
use ptxls_syntax::{ItemKind, Language};

use super::binary::Focus;
use super::function_name::choose_function;
use super::input::Source;
use super::output::{Outcome, stdout};
use crate::ide::graph;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: Source,
    /// Only this function, by its mangled or plain name [default: one graph for each]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let focus = Focus { function: arguments.function.as_deref(), ..Focus::default() };
    let input = arguments.source.open(focus)?;
    let snapshot = input.workspace.snapshot();
    let db = snapshot.db();
    let mut items = input.functions(arguments.source.arch)?;
    // A dump has each function in both languages.
    let has_sass = items.iter().any(|item| item.kind(db) == ItemKind::SassFunction);
    items.retain(|item| {
        item.kind(db).language() == if has_sass { Language::Sass } else { Language::Ptx }
    });
    if items.is_empty() {
        bail!("{} has no function in SASS or PTX", arguments.source.file.display());
    }
    let wanted = arguments
        .function
        .map(|name| choose_function(db, items.iter().copied(), &name))
        .transpose()?;
    input.tell_refusals(items.iter().map(|item| item.image(db)));
    let mut output = stdout();
    for item in items {
        let symbols = &item.summary(db).functions;
        let symbols = symbols.iter().map(Some).chain(symbols.is_empty().then_some(None));
        for symbol in symbols.filter(|&symbol| wanted.is_none() || symbol == wanted.as_ref()) {
            if let Some(graph) =
                graph::of_function(&snapshot, item, symbol.map(|symbol| symbol.as_str()))
            {
                output.write_all(graph.dot().as_bytes())?;
            }
        }
    }
    Ok(Outcome::Clean)
}
