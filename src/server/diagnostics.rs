//! Checks documents in the background, the last edited first, and publishes what it finds.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use tower_lsp::lsp_types::{Diagnostic, DiagnosticSeverity, MessageType, Range, Url};

use super::document::Published;
use super::session::{self, Interruption, Session};
use super::view::View;
use super::{convert, progress};
use crate::ide::diagnostics::{Findings, MAX_DIAGNOSTICS};
use crate::model::links;

pub(super) async fn publish_forever(session: Session) {
    loop {
        let (mut complaints, stale) = {
            let mut state = session.state();
            (std::mem::take(&mut state.complaints), state.next_to_check())
        };
        complaints.dedup();
        for complaint in complaints {
            session.tell(MessageType::WARNING, &complaint).await;
        }
        match stale {
            Some(uri) => check(&session, uri).await,
            None => session.changed.notified().await,
        }
    }
}

/// What one check of a document found.
#[derive(Default)]
struct Checked {
    findings: Findings,
    diagnostics: Vec<Diagnostic>,
    refusals: Vec<String>,
}

async fn check(session: &Session, uri: Url) {
    let started = Instant::now();
    let total = Arc::new(AtomicUsize::new(0));
    let (work, done, revision, edited_at) = {
        let state = session.state();
        let (Some(view), Some(document)) = (state.view(&uri), state.documents.get(&uri)) else {
            return;
        };
        let findings = document.published.as_ref().map(|it| it.findings.clone());
        let (done, revision, total) =
            (view.snapshot.progress(), view.snapshot.revision(), total.clone());
        let work = session::spawn(view, move |view| {
            run_checks(view, findings.unwrap_or_default(), &total)
        });
        (work, done, revision, document.edited_at)
    };
    let percentage = move || {
        let total = total.load(Ordering::Relaxed);
        (total > 1).then(|| (100 * done() / total) as u32)
    };
    let name = uri.path().rsplit('/').next().unwrap_or_default();
    let Checked { findings, diagnostics, refusals } =
        match progress::watch(session, format!("Checking {name}"), percentage, work).await {
            Ok(checked) => checked,
            Err(Interruption::Cancelled) => return,
            Err(Interruption::Panicked(message)) => {
                let error = session.log_panic(&message).await;
                let diagnostics = vec![notice(error.message.into_owned())];
                Checked { diagnostics, ..Checked::default() }
            }
        };
    tracing::debug!(%uri, findings = diagnostics.len(), time = ?started.elapsed(), "checked");
    publish(session, uri, Published { edited_at, revision, findings, diagnostics, refusals }).await;
}

/// Brings `findings` up to date. `total` is set to the number of items that this takes.
fn run_checks(view: &View, mut findings: Findings, total: &AtomicUsize) -> Checked {
    let snapshot = &view.snapshot;
    let stale = findings.stale_items(snapshot, view.file);
    total.store(stale.len(), Ordering::Relaxed);
    findings.update(snapshot, &stale);
    let images = snapshot.document(view.file).images().iter().copied();
    let refusals = links::refusals(snapshot.db(), images);
    Checked { diagnostics: shown(view, &findings), findings, refusals }
}

/// Tells the client what it does not know yet, unless the document has been edited meanwhile.
async fn publish(session: &Session, uri: Url, new: Published) {
    let (version, diagnostics, refusals) = {
        let mut state = session.state();
        let compiled: Vec<Diagnostic> = state.builds.diagnostics_of(&uri).collect();
        let document = state.documents.get_mut(&uri);
        let Some(document) = document.filter(|it| it.edited_at == new.edited_at) else { return };
        let old = document.published.take();
        let is_told = |refusal| old.as_ref().is_some_and(|old| old.refusals.contains(refusal));
        let refusals: Vec<String> =
            new.refusals.iter().filter(|it| !is_told(it)).cloned().collect();
        let is_same = old.as_ref().is_some_and(|old| {
            old.edited_at == new.edited_at && old.diagnostics == new.diagnostics
        });
        let diagnostics = (!is_same).then(|| [&new.diagnostics[..], &compiled].concat());
        document.published = Some(new);
        (document.version, diagnostics, refusals)
    };
    if let Some(diagnostics) = diagnostics {
        session.client.publish_diagnostics(uri.clone(), diagnostics, Some(version)).await;
    }
    // A build passes through states that do not fit, so these must not interrupt the user.
    for refusal in refusals {
        session.client.log_message(MessageType::WARNING, format!("{uri}: {refusal}")).await;
    }
}

/// Sends the compilers' diagnostics for these files, along with an open document's own.
pub(super) async fn publish_compiled(session: &Session, files: Vec<Url>) {
    for uri in files {
        let (diagnostics, version) = {
            let state = session.state();
            let document = state.documents.get(&uri);
            let own = document
                .and_then(|it| it.published.as_ref())
                .into_iter()
                .flat_map(|it| it.diagnostics.clone());
            (own.chain(state.builds.diagnostics_of(&uri)).collect(), document.map(|it| it.version))
        };
        session.client.publish_diagnostics(uri, diagnostics, version).await;
    }
}

fn shown(view: &View, findings: &Findings) -> Vec<Diagnostic> {
    let report = findings.report(&view.snapshot, view.file);
    let shown = report
        .diagnostics
        .iter()
        .map(|&(placed, diagnostic)| convert::diagnostic(view, placed, diagnostic));
    let cap = (report.left_out > 0).then(|| {
        notice(format!(
            "only the worst {MAX_DIAGNOSTICS} findings are shown; `ptxls check` lists the other {}",
            report.left_out
        ))
    });
    shown.chain(cap).collect()
}

fn notice(message: String) -> Diagnostic {
    Diagnostic::new(
        Range::default(),
        Some(DiagnosticSeverity::INFORMATION),
        None,
        Some("ptxls".to_owned()),
        message,
        None,
        None,
    )
}
