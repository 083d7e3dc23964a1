//! The commands that compile a file and say what changed. Nothing else starts a compiler.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::Url;

use super::binaries::path_of;
use super::builds::Changes;
use super::results::{UnmappedDocument, to_json};
use super::sass_view::{self, Outcome};
use super::session::{OnDrop, Session, failure};
use super::{derived, diagnostics, progress};
use crate::host::compile::Request;
use crate::host::disassemble::Job;
use crate::ide::derived::DerivedLanguage;
use crate::isa::{ARCHITECTURES, Generation, Target, TargetSuffix};
use crate::model::Companion;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Options {
    target: Option<String>,
    flags: Option<String>,
    /// The URI under which the client is going to open the listing.
    view: Option<Url>,
}

/// A compiler's failure is no error here, since the last good listing is still to be shown.
pub(super) async fn show_sass(session: &Session, uri: &Url, options: Options) -> Result<Value> {
    let (source, job) = (path_of(uri)?, Arc::new(Job::default()));
    let target =
        options.target.as_deref().map(str::parse).transpose().map_err(Error::invalid_params)?;
    let (request, last_good, overtaken) = {
        let mut state = session.state();
        let request = Request {
            source: source.clone(),
            workspace: state.folders.clone(),
            target,
            fallback_target: state.settings.arch,
            common_flags: state.settings.compile_flags.clone(),
            flags: options.flags.unwrap_or_default(),
            tool_folder: state.settings.cuda_path.clone(),
        };
        let compiled = state.builds.of(uri);
        (request, compiled.last_good.clone(), std::mem::replace(&mut compiled.job, job.clone()))
    };
    overtaken.cancel();
    let _cancel = OnDrop(|| job.cancel());
    let (working, counts_bytes) = (job.clone(), session.state().abilities.counts_bytes);
    let worker = tokio::task::spawn_blocking(move || {
        sass_view::make(&request, &working, last_good, counts_bytes)
    });
    let title = format!("Compiling {}", source.file_name().unwrap_or_default().display());
    let outcome = progress::watch_cancellable(session, title, || None, worker).await?;
    let Outcome { shown, build, diagnostics } = outcome.map_err(|_| Error::internal_error())?;
    if !Arc::ptr_eq(&session.state().builds.of(uri).job, &job) {
        return Err(Error::request_cancelled());
    }

    let view = derived::show_as_file(session, uri, &shown).or(options.view);
    let mut affected: Vec<Url> = diagnostics.keys().cloned().collect();
    session.change(|state| {
        let compiled = state.builds.of(uri);
        affected.extend(std::mem::replace(&mut compiled.diagnostics, diagnostics).into_keys());
        (compiled.view, compiled.last_good) = (view.clone(), build.clone());
        if let Some(view) = view {
            let cubins = build.map(|build| build.cubins.clone()).unwrap_or_default();
            state.set_binary(view, Companion::disassembled(source, cubins));
        }
    });
    affected.sort();
    affected.dedup();
    diagnostics::publish_compiled(session, affected).await;
    Ok(to_json(shown))
}

pub(super) fn show_changes(session: &Session, uri: &Url) -> Result<Value> {
    let build = session.state().builds.find(uri).and_then(|it| it.last_good.clone());
    let changes: Changes = build.and_then(|build| build.changes.clone()).ok_or_else(|| {
        failure(
            "there is no earlier build to compare with, and a reload or a restart forgets it: \
             show a file's SASS, change the file, and save it",
        )
    })?;
    let document = UnmappedDocument { language: DerivedLanguage::Diff, text: changes.text.clone() };
    derived::show_as_file(session, uri, &document);
    Ok(to_json(changes))
}

/// A client says this when it keeps the view's document open, but no longer shows it.
pub(super) async fn hide_sass(session: &Session, view: &Url) {
    let affected = session.state().builds.view_closed(view);
    diagnostics::publish_compiled(session, affected).await;
}

/// The targets to pick from, which are those from Volta on.
pub(super) fn targets() -> Vec<String> {
    let rows = ARCHITECTURES
        .iter()
        .filter(|row| row.generation == Generation::Volta && row.residency.is_some());
    let forms = rows.flat_map(|row| {
        let specific = row
            .specific_since
            .map(|_| Target { number: row.number, suffix: TargetSuffix::Specific });
        [Target::sm(row.number)].into_iter().chain(specific)
    });
    forms.map(|target| target.to_string()).collect()
}
