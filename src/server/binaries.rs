//! The commands that list and disassemble a binary.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;
use serde::Deserialize;
use serde_json::Value;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{MessageType, Url};

use super::profiles::{POLL_INTERVAL, stamp_of};
use super::results::{UnmappedDocument, to_json};
use super::session::{OnDrop, Session, failure};
use super::{derived, progress};
use crate::host::disassemble::{
    Binary, Disassembly, Job, ListedFunction, ListedTarget, list_functions, narrow,
};
use crate::host::stamp::Stamp;
use crate::ide::derived::{DerivedDocument, DerivedLanguage};
use crate::isa::Target;
use crate::model::{Companion, demangle};

/// The part of a binary that the user wants.
#[derive(Default, Deserialize)]
pub(super) struct Choice {
    target: Option<String>,
    /// A symbol, or a name that stands for all its overloads and instances.
    function: Option<String>,
    /// The URI under which the client is going to open the listing.
    view: Option<Url>,
}

impl Choice {
    fn target(&self) -> Result<Option<Target>> {
        self.target.as_deref().map(str::parse).transpose().map_err(Error::invalid_params)
    }
}

/// A binary whose layout is unknown has none, and may yet be disassembled as a whole.
pub(super) async fn targets(session: &Session, uri: &Url) -> Result<Vec<ListedTarget>> {
    run(session, uri, "Reading", |binary, _| Ok(binary.targets().unwrap_or_default())).await
}

pub(super) async fn kernels(
    session: &Session,
    uri: &Url,
    choice: Choice,
) -> Result<Vec<ListedFunction>> {
    let target = choice.target()?;
    run(session, uri, "Reading", move |binary, job| Ok(list_functions(&binary.parts(target, job)?)))
        .await
}

pub(super) async fn disassemble(session: &Session, uri: &Url, choice: Choice) -> Result<Value> {
    let (target, tools) = (choice.target()?, session.state().settings.cuda_path.clone());
    let work = move |binary: &Binary, job: &Job| {
        if !binary.is_understood() && target.is_none() && choice.function.is_none() {
            return binary.disassemble_blindly(tools.as_deref(), job);
        }
        let mut parts = binary.parts(target, job)?;
        if let Some(name) = &choice.function {
            let is_symbol = parts.iter().any(|part| part.symbols().any(|symbol| symbol == name));
            narrow(
                &mut parts,
                |it| if is_symbol { it == name } else { demangle::is_called(it, name) },
            );
            ensure!(!parts.is_empty(), "the binary has no function called `{name}`");
        }
        binary.disassemble(&parts, tools.as_deref(), job)
    };
    let stamp = stamp_of(&path_of(uri)?).await;
    let Disassembly { text, cubins, warnings, .. } =
        run(session, uri, "Disassembling", work).await?;
    pass_on(session, &warnings).await;
    let result = UnmappedDocument::from(DerivedDocument::new(DerivedLanguage::Listing, text));
    if let Some(listing) = derived::show_as_file(session, uri, &result).or(choice.view) {
        let binary = Companion::disassembled(path_of(uri)?, cubins);
        let path = Arc::new(binary.path.clone());
        session.change(|state| {
            state.followed.insert(listing.clone(), path.clone());
            state.set_binary(listing.clone(), binary);
        });
        tokio::spawn(follow(session.clone(), uri.clone(), listing, path, stamp));
    }
    Ok(to_json(result))
}

/// Asks for a new disassembly whenever the binary has been written again, and has come to rest.
async fn follow(
    session: Session,
    binary: Url,
    listing: Url,
    path: Arc<PathBuf>,
    mut read_at: Stamp,
) {
    let mut seen = read_at;
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let before = std::mem::replace(&mut seen, stamp_of(&path).await);
        let state = session.state();
        if !state.followed.get(&listing).is_some_and(|own| Arc::ptr_eq(own, &path)) {
            return;
        }
        if seen != read_at
            && seen == before
            && seen.size > 0
            && state.documents.contains_key(&listing)
        {
            read_at = seen;
            session.refresh_views(&state, &binary);
        }
    }
}

/// A library may get a warning for each of its images, so only the first interrupts the user.
async fn pass_on(session: &Session, warnings: &[String]) {
    let [first, others @ ..] = warnings else { return };
    let rest = if others.is_empty() {
        String::new()
    } else {
        format!(" ({} more in the log)", others.len())
    };
    session.tell(MessageType::WARNING, &format!("{first}{rest}")).await;
    for warning in others {
        session.client.log_message(MessageType::WARNING, warning).await;
    }
}

pub(super) fn path_of(uri: &Url) -> Result<PathBuf> {
    uri.to_file_path().map_err(|()| Error::invalid_params(format!("{uri} is not a file")))
}

/// Runs `work` on a worker, with progress. Cancelling the request or the progress ends its tools.
async fn run<T: Send + 'static>(
    session: &Session,
    uri: &Url,
    activity: &str,
    work: impl FnOnce(&Binary, &Job) -> anyhow::Result<T> + Send + 'static,
) -> Result<T> {
    let (path, job) = (path_of(uri)?, Arc::new(Job::default()));
    let title = format!("{activity} {}", path.file_name().unwrap_or_default().display());
    let _cancel = OnDrop(|| job.cancel());
    let (working, watched) = (job.clone(), job.clone());
    let worker = tokio::task::spawn_blocking(move || work(&Binary::open(&path)?, &working));
    let result =
        progress::watch_cancellable(session, title, move || watched.percentage(), worker).await?;
    result.map_err(|_| Error::internal_error())?.map_err(|error| failure(format!("{error:#}")))
}
