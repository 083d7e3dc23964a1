//! Delivers a derived document: as a command's result, and as a file to an editor with no plug-in.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::Serialize;
use serde_json::Value;
use tower_lsp::lsp_types::{MessageType, Position, Range, ShowDocumentParams, Url};

use super::results::{self, Graph, MappedDocument, Spot, UnmappedDocument};
use super::session::Session;
use crate::host;
use crate::ide::derived::DerivedLanguage;

/// A command's result that holds a derived document.
pub(super) trait Derived: Serialize {
    fn document(&self) -> (DerivedLanguage, &str);

    /// The line at which to open it.
    fn first_line_shown(&self) -> u32 {
        0
    }
}

impl Derived for MappedDocument {
    fn document(&self) -> (DerivedLanguage, &str) {
        (self.language, &self.text)
    }

    fn first_line_shown(&self) -> u32 {
        self.line
    }
}

impl Derived for UnmappedDocument {
    fn document(&self) -> (DerivedLanguage, &str) {
        (self.language, &self.text)
    }
}

impl Derived for Graph {
    fn document(&self) -> (DerivedLanguage, &str) {
        (DerivedLanguage::Dot, &self.dot)
    }
}

pub(super) fn deliver(session: &Session, source: &Url, result: impl Derived) -> Value {
    show_as_file(session, source, &result);
    results::to_json(result)
}

/// An editor with no plug-in drops a command's result, so it is asked to open it as a file.
pub(super) fn show_as_file(session: &Session, source: &Url, result: &impl Derived) -> Option<Url> {
    let abilities = session.state().abilities;
    if !abilities.shows_documents || abilities.has_views {
        return None;
    }
    let written = write_file(session, source, result);
    let uri = written.as_ref().ok().cloned();
    tokio::spawn(show(session.clone(), written, result.first_line_shown()));
    uri
}

/// An editor with no plug-in is asked to go there.
pub(super) fn show_spot(session: &Session, spot: &Spot) {
    let abilities = session.state().abilities;
    if abilities.shows_documents && !abilities.has_views {
        let (session, title, place) = (session.clone(), spot.title.clone(), spot.location.clone());
        tokio::spawn(async move {
            show(session.clone(), Ok(place.uri), place.range.start.line).await;
            session.tell(MessageType::INFO, &title).await;
        });
    }
}

/// Each gets a new folder, since an editor would not reload a file that it has open.
fn write_file(session: &Session, source: &Url, result: &impl Derived) -> Result<Url> {
    let (language, content) = result.document();
    let source = source.to_file_path().unwrap_or_else(|()| PathBuf::from("listing"));
    let name = Path::new(source.file_name().unwrap_or_default());
    let folder = tempfile::Builder::new().prefix("ptxls-").tempdir()?;
    let path = folder.path().join(name.with_extension(language.extension()));
    host::save(&path, content.as_bytes())?;
    session.state().derived_folders.push(folder);
    Url::from_file_path(&path).map_err(|()| anyhow!("{} has no URI", path.display()))
}

async fn show(session: Session, written: Result<Url>, line: u32) {
    let start = Position::new(line, 0);
    match written {
        Ok(uri) => {
            let selection = Some(Range::new(start, start));
            let params =
                ShowDocumentParams { uri, external: None, take_focus: Some(true), selection };
            if let Err(error) = session.client.show_document(params).await {
                tracing::warn!("the editor did not show a document: {error}");
            }
        }
        Err(error) => session.tell(MessageType::ERROR, &format!("{error:#}")).await,
    }
}
