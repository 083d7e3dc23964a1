//! Links a profile to a document, and follows the profile's file as it is written again.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{MessageType, Url};

use super::session::{Session, failure};
use crate::checks::plural;
use crate::host::profiles::{load, refusal};
use crate::host::stamp::Stamp;
use crate::model::profile::{Link, Profile};

/// A profile often lies on the machine that has the GPU, whose writes raise no event here. So it is polled.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Serialize)]
pub(super) struct Linked {
    message: String,
    /// For each part of the profile that found no function, the cause.
    notes: Vec<String>,
}

/// Without a profile, it unlinks the present one. A refusal leaves that in place.
pub(super) async fn link(session: &Session, uri: &Url, profile: Option<Url>) -> Result<Linked> {
    let Some(profile) = profile else {
        set(session, uri, None, None);
        return Ok(Linked { message: "No profile is linked.".to_owned(), notes: Vec::new() });
    };
    let path = profile
        .to_file_path()
        .map_err(|()| Error::invalid_params(format!("{profile} is not a file")))?;
    let stamp = stamp_of(&path).await;
    let (profile, linked) = read(session, uri, &path).await?;
    let path = Arc::new(path);
    set(session, uri, Some(path.clone()), Some(profile));
    tokio::spawn(follow(session.clone(), uri.clone(), path, stamp));
    Ok(linked)
}

pub(super) async fn stamp_of(path: &Path) -> Stamp {
    let path = path.to_owned();
    tokio::task::spawn_blocking(move || Stamp::of(&path)).await.unwrap_or_default()
}

async fn read(session: &Session, uri: &Url, path: &Path) -> Result<(Arc<Profile>, Linked)> {
    let subject = percent_encoding::percent_decode_str(uri.path()).decode_utf8_lossy().into_owned();
    let loading = tokio::task::spawn_blocking({
        let path = path.to_owned();
        move || load(&path, &subject)
    });
    let loaded = loading.await.map_err(|error| failure(error.to_string()))?;
    let profile = Arc::new(loaded.map_err(|error| failure(format!("{error:#}")))?);
    let trial = session.read(uri, {
        let profile = profile.clone();
        move |view| Link::new(view.snapshot.db(), view.file, &profile)
    });
    let link = trial.await?.ok_or_else(|| Error::invalid_params(format!("{uri} is not open")))?;
    let link = link.map_err(|cause| failure(refusal(path, &cause)))?;
    let message =
        format!("{} is linked to {}.", profile.name, plural(link.functions.len(), "function"));
    Ok((profile, Linked { message, notes: link.unused }))
}

fn set(session: &Session, uri: &Url, path: Option<Arc<PathBuf>>, profile: Option<Arc<Profile>>) {
    session.change(|state| {
        let Some(document) = state.documents.get_mut(uri) else { return };
        let file = document.file;
        document.surroundings.profile = path;
        state.changing().set_profile(file, profile);
        session.refresh_decorations(state);
    });
}

/// It ends when the document is closed or gets another link. The figures of a file that no longer fits are taken away.
async fn follow(session: Session, uri: Url, path: Arc<PathBuf>, mut read_at: Stamp) {
    let is_linked = || {
        let state = session.state();
        let linked = state.documents.get(&uri).and_then(|it| it.surroundings.profile.as_ref());
        linked.is_some_and(|linked| Arc::ptr_eq(linked, &path))
    };
    let mut seen = read_at;
    while is_linked() {
        tokio::time::sleep(POLL_INTERVAL).await;
        let before = std::mem::replace(&mut seen, stamp_of(&path).await);
        // The shell empties the file long before the profiler writes to it.
        if seen == read_at || seen != before || seen.size == 0 {
            continue;
        }
        let outcome = read(&session, &uri, &path).await;
        if !is_linked() || outcome.as_ref().is_err_and(|it| *it == Error::content_modified()) {
            continue;
        }
        read_at = seen;
        let (profile, complaint) = match outcome {
            Ok((profile, _)) => (Some(profile), None),
            Err(error) => (None, Some(error.message)),
        };
        set(&session, &uri, Some(path.clone()), profile);
        if let Some(complaint) = complaint {
            session.tell(MessageType::WARNING, &complaint).await;
        }
    }
}
