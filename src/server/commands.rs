//! The `ptxls.*` commands. docs/protocol.md gives their arguments and results.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{Location, MessageType, Position, Range, ShowDocumentParams, Url};

use super::progress;
use super::session::{Session, failure};
use super::view::View;
use crate::host::{disassemble, text};
use crate::ide;

pub(super) const SHOW_PTXPLUS: &str = "ptxls.showPtxPlus";
pub(super) const CONTROL_FLOW_GRAPH: &str = "ptxls.controlFlowGraph";
const LOOKUP_ADDRESS: &str = "ptxls.lookupAddress";
const RELATED_LINES: &str = "ptxls.relatedLines";
const DISASSEMBLE: &str = "ptxls.disassemble";
pub(super) const ALL: [&str; 5] =
    [SHOW_PTXPLUS, LOOKUP_ADDRESS, CONTROL_FLOW_GRAPH, RELATED_LINES, DISASSEMBLE];

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum LineKind {
    Sass,
    Ptx,
    Source,
}

#[derive(Serialize)]
pub(super) struct RelatedLine {
    pub kind: LineKind,
    pub location: Location,
}

fn argument<T: DeserializeOwned>(arguments: &[Value], index: usize, meaning: &str) -> Result<T> {
    T::deserialize(arguments.get(index).unwrap_or(&Value::Null)).map_err(|error| {
        Error::invalid_params(format!("argument {} must be {meaning}: {error}", index + 1))
    })
}

pub(super) async fn execute(
    session: &Session,
    command: &str,
    arguments: Vec<Value>,
) -> Result<Value> {
    if !ALL.contains(&command) {
        return Err(Error::invalid_params(format!("there is no command `{command}`")));
    }
    let uri: Url = argument(&arguments, 0, "a URI")?;
    let position = |index| argument::<Option<Position>>(&arguments, index, "a position");
    match command {
        SHOW_PTXPLUS => {
            let position = position(1)?;
            let work = ask(session, &uri, move |view| translation(view, position));
            let result = progress::watch(session, "Translating".to_owned(), || None, work).await?;
            show_without_plugin(session, &uri, "ptxplus", &result["text"], result["line"].as_u64());
            Ok(result)
        }
        LOOKUP_ADDRESS => {
            let (address, position): (String, _) =
                (argument(&arguments, 1, "an address")?, position(2)?);
            ask(session, &uri, move |view| lookup(view, &address, position)).await
        }
        CONTROL_FLOW_GRAPH => {
            let position = position(1)?;
            let result = ask(session, &uri, move |view| graph(view, position)).await?;
            show_without_plugin(session, &uri, "dot", &result["dot"], None);
            Ok(result)
        }
        RELATED_LINES => {
            let position = argument(&arguments, 1, "a position")?;
            let lines = session
                .read(&uri, move |view| {
                    related_lines(view, ide::related_lines(view.cursor(position)))
                })
                .await?;
            Ok(json!(
                if lines.is_some() {
                    lines
                } else {
                    lines_of_source(session, uri, position).await?
                }
                .unwrap_or_default()
            ))
        }
        _ => {
            let result = json!({ "text": disassembly(session, &uri).await? });
            show_without_plugin(session, &uri, "nvsass", &result["text"], None);
            Ok(result)
        }
    }
}

async fn ask(
    session: &Session,
    uri: &Url,
    question: impl Fn(&View) -> std::result::Result<Value, String> + Send + Sync + 'static,
) -> Result<Value> {
    let answer = session.read(uri, question).await?;
    answer.ok_or_else(|| Error::invalid_params(format!("{uri} is not open")))?.map_err(failure)
}

fn translation(view: &View, position: Option<Position>) -> std::result::Result<Value, String> {
    let translation = ide::translation::view(
        &view.snapshot,
        view.file,
        position.map(|position| view.offset(position)),
    )?;
    let line_map = translation.line_map.into_iter().map(|(range, lines)| {
        let Range { start, end } = view.range(range);
        json!({ "sassLine": start.line, "sassEndLine": end.line, "line": lines.start, "endLine": lines.end.saturating_sub(1).max(lines.start) })
    });
    let mut result = json!({ "line": translation.line, "notes": translation.notes });
    (result["text"], result["lineMap"]) = (translation.text.into(), line_map.collect());
    Ok(result)
}

fn lookup(
    view: &View,
    address: &str,
    position: Option<Position>,
) -> std::result::Result<Value, String> {
    let scope = ide::lookup::Scope {
        near: position.map(|position| view.offset(position)),
        ..Default::default()
    };
    let answer = ide::lookup::lookup(&view.snapshot, view.file, address, scope)?;
    let convert = |found: ide::lookup::Match| {
        let mut value = json!(found);
        if let Some(location) = found.location {
            value["location"] = json!(view.location(location));
        }
        value
    };
    let [matches, nearest] = [answer.matches, answer.nearest]
        .map(|list| list.into_iter().map(convert).collect::<Value>());
    Ok(json!({ "matches": matches, "nearest": nearest }))
}

fn graph(view: &View, position: Option<Position>) -> std::result::Result<Value, String> {
    let graph =
        ide::graph::near(&view.snapshot, view.file, view.offset(position.unwrap_or_default()))?;
    let blocks = graph.blocks.iter().enumerate().map(|(id, block)| json!({ "id": id, "title": block.title, "lines": block.lines, "range": view.range(block.range) }));
    let edges = graph
        .edges
        .iter()
        .map(|edge| json!({ "from": edge.from, "to": edge.to, "isTaken": edge.is_taken }));
    Ok(
        json!({ "function": graph.function, "dot": graph.dot(), "blocks": blocks.collect::<Value>(), "edges": edges.collect::<Value>() }),
    )
}

/// What the open documents hold for a line of a file that is not one of ours.
async fn lines_of_source(
    session: &Session,
    uri: Url,
    position: Position,
) -> Result<Option<Vec<RelatedLine>>> {
    let path = uri.to_file_path().unwrap_or_default().to_string_lossy().into_owned();
    let source = ide::SourceLine { path, line: position.line.saturating_add(1) };
    session
        .read_any(move |view| related_lines(view, ide::lines_of_source(&view.snapshot, &source)))
        .await
}

pub(super) fn related_lines(view: &View, related: ide::RelatedLines) -> Vec<RelatedLine> {
    let of_kind = |kind, locations| {
        view.locations(locations).into_iter().map(move |location| RelatedLine { kind, location })
    };
    let source = related.source.and_then(|source| view.source_location(&source));
    let source = source.map(|location| RelatedLine { kind: LineKind::Source, location });
    of_kind(LineKind::Sass, related.sass)
        .chain(of_kind(LineKind::Ptx, related.ptx))
        .chain(source)
        .collect()
}

async fn disassembly(session: &Session, uri: &Url) -> Result<String> {
    let binary =
        uri.to_file_path().map_err(|()| Error::invalid_params(format!("{uri} is not a file")))?;
    let tools = session.state().settings.cuda_path.clone();
    let work =
        tokio::task::spawn_blocking(move || disassemble::disassemble(&binary, tools.as_deref()));
    let listing = progress::watch(session, "Disassembling".to_owned(), || None, work).await;
    listing.map_err(|_| Error::internal_error())?.map_err(|error| failure(format!("{error:#}")))
}

/// An editor with no plug-in drops a command's result, so it is asked to open it as a file.
fn show_without_plugin(
    session: &Session,
    origin: &Url,
    extension: &str,
    content: &Value,
    line: Option<u64>,
) {
    let abilities = session.state().abilities;
    if abilities.has_views || !abilities.shows_documents {
        return;
    }
    let written = write_view(session, origin, extension, content.as_str().unwrap_or_default());
    let client = session.client.clone();
    tokio::spawn(async move {
        match written {
            Ok(uri) => {
                let start = Position::new(line.unwrap_or(0) as u32, 0);
                let selection = Some(Range::new(start, start));
                let _ = client
                    .show_document(ShowDocumentParams {
                        uri,
                        external: None,
                        take_focus: Some(true),
                        selection,
                    })
                    .await;
            }
            Err(error) => {
                client.show_message(MessageType::ERROR, format!("ptxls: {error:#}")).await
            }
        }
    });
}

/// Each view gets a new folder, since an editor would not reload a file that it has open.
fn write_view(
    session: &Session,
    origin: &Url,
    extension: &str,
    content: &str,
) -> anyhow::Result<Url> {
    let origin = origin.to_file_path().unwrap_or_else(|()| PathBuf::from("listing"));
    let folder = tempfile::Builder::new().prefix("ptxls-").tempdir()?;
    let path = folder
        .path()
        .join(Path::new(origin.file_name().unwrap_or_default()).with_extension(extension));
    text::write(&path, content.as_bytes())?;
    session.state().view_folders.push(folder);
    Url::from_file_path(&path).map_err(|()| anyhow::anyhow!("{} has no URI", path.display()))
}
