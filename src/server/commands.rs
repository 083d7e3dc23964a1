//! Executes the `ptxls.*` commands. docs/protocol.md gives their arguments and results.

use serde::de::DeserializeOwned;
use serde_json::Value;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{Position, Url};

use super::command_name::CommandName;
use super::jumps::{Jumps, LineKind, RelatedLine};
use super::results::{Graph, Lookup, MappedDocument, Spot, to_json};
use super::session::{Session, failure};
use super::view::View;
use super::{binaries, compile, derived, profiles, progress};
use crate::ide;
use crate::print::Form;

pub(super) async fn execute(session: &Session, name: &str, arguments: &[Value]) -> Result<Value> {
    let command = CommandName::parse(name)
        .ok_or_else(|| Error::invalid_params(format!("there is no command `{name}`")))?;
    let uri: Url = argument(arguments, 0, "a URI")?;
    let position = |index| argument::<Option<Position>>(arguments, index, "a position");
    let choice = || argument::<Option<_>>(arguments, 1, "a choice").map(Option::unwrap_or_default);
    Ok(match command {
        CommandName::ShowPtxPlus | CommandName::ShowPtx | CommandName::ShowCuda => {
            let form = match command {
                CommandName::ShowPtx => Form::Ptx,
                CommandName::ShowCuda => Form::Cuda,
                _ => Form::PtxPlus,
            };
            derived::deliver(session, &uri, translation(session, &uri, position(1)?, form).await?)
        }
        CommandName::ControlFlowGraph => {
            derived::deliver(session, &uri, graph(session, &uri, position(1)?).await?)
        }
        CommandName::Disassemble => binaries::disassemble(session, &uri, choice()?).await?,
        CommandName::ShowSass => {
            let options = argument::<Option<_>>(arguments, 1, "a target and flags")?;
            compile::show_sass(session, &uri, options.unwrap_or_default()).await?
        }
        CommandName::HideSass => {
            compile::hide_sass(session, &uri).await;
            Value::Null
        }
        CommandName::ShowChanges => compile::show_changes(session, &uri)?,
        CommandName::ListCompileTargets => to_json(compile::targets()),
        CommandName::ApplyFix => {
            to_json(session.client.apply_edit(argument(arguments, 1, "an edit")?).await?)
        }
        CommandName::GoToRegisterPeak => {
            let peak = register_peak(session, &uri, argument(arguments, 1, "a position")?).await?;
            derived::show_spot(session, &peak);
            to_json(peak)
        }
        CommandName::LinkProfile => {
            to_json(profiles::link(session, &uri, argument(arguments, 1, "a URI")?).await?)
        }
        CommandName::HotSpots => to_json(hot_spots(session, &uri, position(1)?).await?),
        CommandName::ListTargets => to_json(binaries::targets(session, &uri).await?),
        CommandName::ListKernels => to_json(binaries::kernels(session, &uri, choice()?).await?),
        CommandName::LookupAddress => {
            let address = argument(arguments, 1, "an address")?;
            to_json(lookup(session, &uri, address, position(2)?).await?)
        }
        CommandName::RelatedLines => {
            let position = argument(arguments, 1, "a position")?;
            let kind = argument(arguments, 2, "`sass`, `ptx` or `source`")?;
            to_json(related_lines(session, &uri, position, kind).await?)
        }
    })
}

fn argument<T: DeserializeOwned>(arguments: &[Value], index: usize, meaning: &str) -> Result<T> {
    T::deserialize(arguments.get(index).unwrap_or(&Value::Null)).map_err(|error| {
        Error::invalid_params(format!("argument {} must be {meaning}: {error}", index + 1))
    })
}

/// Asks about a document that must be open. The error of `question` is for the user.
async fn ask<T: Send + 'static>(
    session: &Session,
    uri: &Url,
    question: impl Fn(&View) -> std::result::Result<T, String> + Send + Sync + 'static,
) -> Result<T> {
    let answer = session.read(uri, question).await?;
    answer.ok_or_else(|| Error::invalid_params(format!("{uri} is not open")))?.map_err(failure)
}

async fn translation(
    session: &Session,
    uri: &Url,
    position: Option<Position>,
    form: Form,
) -> Result<MappedDocument> {
    let work = ask(session, uri, move |view| {
        let cursor = position.map(|position| view.offset(position));
        let derived = ide::translation::translate(&view.snapshot, view.file, cursor, form)?;
        Ok(MappedDocument::new(view, derived, cursor))
    });
    progress::watch(session, "Translating".to_owned(), || None, work).await
}

async fn graph(session: &Session, uri: &Url, position: Option<Position>) -> Result<Graph> {
    ask(session, uri, move |view| {
        let cursor = view.offset(position.unwrap_or_default());
        Ok(Graph::new(view, ide::graph::near(&view.snapshot, view.file, cursor)?))
    })
    .await
}

async fn register_peak(session: &Session, uri: &Url, position: Position) -> Result<Spot> {
    ask(session, uri, move |view| {
        let (location, title) = ide::tuning::register_peak(view.cursor(position))?;
        Ok(Spot { title, location: view.location(location) })
    })
    .await
}

async fn hot_spots(session: &Session, uri: &Url, position: Option<Position>) -> Result<Vec<Spot>> {
    ask(session, uri, move |view| {
        let spots = ide::tuning::hot_spots(view.cursor(position.unwrap_or_default()))?.into_iter();
        Ok(spots
            .map(|(title, location)| Spot { title, location: view.location(location) })
            .collect())
    })
    .await
}

async fn lookup(
    session: &Session,
    uri: &Url,
    address: String,
    position: Option<Position>,
) -> Result<Lookup> {
    ask(session, uri, move |view| {
        let near = position.map(|position| view.offset(position));
        let scope = ide::lookup::Scope { near, ..Default::default() };
        Ok(Lookup::new(view, ide::lookup::lookup(&view.snapshot, view.file, &address, scope)?))
    })
    .await
}

async fn related_lines(
    session: &Session,
    uri: &Url,
    position: Position,
    kind: Option<LineKind>,
) -> Result<Vec<RelatedLine>> {
    let in_document =
        session.read(uri, move |view| Jumps::from_code(view, view.cursor(position), kind));
    let jumps = match in_document.await? {
        Some(jumps) => jumps,
        // A file that is not open here is a source file, whose lines the open documents may name.
        None => {
            let (uri, line) = (uri.clone(), position.line.saturating_add(1));
            session
                .read_any(move |view| Jumps::from_source(view, &uri, line))
                .await?
                .unwrap_or_default()
        }
    };
    jumps.of_kind(kind).map_err(failure)
}
