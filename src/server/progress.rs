//! Shows the progress of work that turns out to be long.

use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

use tower_lsp::Client;
use tower_lsp::lsp_types::notification::Progress;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;

use super::session::Session;

const PAUSE: Duration = Duration::from_millis(400);

/// Awaits `work`. `percentage` says how far it is, where that is known.
pub(super) async fn watch<T>(
    session: &Session,
    title: String,
    percentage: impl Fn() -> Option<u32> + Send + 'static,
    work: impl Future<Output = T>,
) -> T {
    // Dropped with this future, so that a cancelled request ends its progress too.
    let (_running, ended) = tokio::sync::oneshot::channel();
    if session.state().abilities.progress {
        tokio::spawn(report(session.client.clone(), title, percentage, ended));
    }
    work.await
}

async fn report(
    client: Client,
    title: String,
    percentage: impl Fn() -> Option<u32>,
    mut ended: tokio::sync::oneshot::Receiver<()>,
) {
    static NEXT_TOKEN: AtomicI32 = AtomicI32::new(0);
    if tokio::time::timeout(PAUSE, &mut ended).await.is_ok() {
        return;
    }
    let token =
        NumberOrString::String(format!("ptxls/{}", NEXT_TOKEN.fetch_add(1, Ordering::Relaxed)));
    if client
        .send_request::<WorkDoneProgressCreate>(WorkDoneProgressCreateParams {
            token: token.clone(),
        })
        .await
        .is_err()
    {
        return;
    }
    let send = |step| {
        client.send_notification::<Progress>(ProgressParams {
            token: token.clone(),
            value: ProgressParamsValue::WorkDone(step),
        })
    };
    send(WorkDoneProgress::Begin(WorkDoneProgressBegin {
        title,
        percentage: percentage(),
        ..Default::default()
    }))
    .await;
    while tokio::time::timeout(PAUSE, &mut ended).await.is_err() {
        send(WorkDoneProgress::Report(WorkDoneProgressReport {
            percentage: percentage(),
            ..Default::default()
        }))
        .await;
    }
    send(WorkDoneProgress::End(WorkDoneProgressEnd::default())).await;
}
