//! Checks documents in the background, the last edited first, and publishes what it finds.

use tower_lsp::lsp_types::{Diagnostic, DiagnosticSeverity, MessageType, Range, Url};

use super::session::{self, Interruption, Session};
use super::view::View;
use super::{convert, progress};
use crate::ide::diagnostics::{Findings, MAX_DIAGNOSTICS};

pub(super) async fn publish_forever(session: Session) {
    loop {
        let (mut complaints, stale) = {
            let mut state = session.state();
            (std::mem::take(&mut state.complaints), state.next_to_check())
        };
        complaints.dedup();
        for complaint in complaints {
            session.client.show_message(MessageType::WARNING, format!("ptxls: {complaint}")).await;
        }
        match stale {
            Some(uri) => check(&session, uri).await,
            None => session.changed.notified().await,
        }
    }
}

async fn check(session: &Session, uri: Url) {
    let (work, percentage, revision, edited_at) = {
        let state = session.state();
        let (Some(view), Some(document)) = (state.view(&uri), state.documents.get(&uri)) else {
            return;
        };
        let mut findings = document.findings.clone();
        let stale = findings.stale_items(&view.snapshot, view.file);
        let (done, total, revision) =
            (view.snapshot.progress(), stale.len(), view.snapshot.revision);
        let work = session::spawn(view, move |view| {
            findings.update(&view.snapshot, &stale);
            (published(view, &findings), findings)
        });
        (
            work,
            move || (total > 1).then(|| (100 * done() / total) as u32),
            revision,
            document.edited_at,
        )
    };
    let name = uri.path().rsplit('/').next().unwrap_or_default();
    let (diagnostics, findings) =
        match progress::watch(session, format!("Checking {name}"), percentage, work).await {
            Ok((diagnostics, findings)) => (diagnostics, Some(findings)),
            Err(Interruption::Cancelled) => return,
            Err(Interruption::Panicked(message)) => {
                let error = session.log_panic(&message).await;
                (vec![notice(error.message.into_owned())], None)
            }
        };
    let version = {
        let mut state = session.state();
        let Some(document) =
            state.documents.get_mut(&uri).filter(|document| document.edited_at == edited_at)
        else {
            return;
        };
        document.published_at = revision;
        document.findings = findings.unwrap_or_default();
        document.version
    };
    session.client.publish_diagnostics(uri, diagnostics, Some(version)).await;
}

fn published(view: &View, findings: &Findings) -> Vec<Diagnostic> {
    let report = findings.report(&view.snapshot, view.file);
    let shown = report
        .diagnostics
        .iter()
        .map(|&(entry, diagnostic)| convert::diagnostic(view, entry, diagnostic));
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
