//! Shows the progress of work that turns out to be long.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

use tokio::sync::{Notify, oneshot};
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::notification::Progress;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;

use super::session::{OnDrop, Session};

const PAUSE: Duration = Duration::from_millis(400);

/// Awaits `work`. `percentage` says how far it is, where that is known.
pub(super) async fn watch<T>(
    session: &Session,
    title: String,
    percentage: impl Fn() -> Option<u32> + Send + 'static,
    work: impl Future<Output = T>,
) -> T {
    let _running = start(session, new_token(), title, false, percentage);
    work.await
}

/// Like [`watch`], but the user may cancel it, which drops `work`.
pub(super) async fn watch_cancellable<T>(
    session: &Session,
    title: String,
    percentage: impl Fn() -> Option<u32> + Send + 'static,
    work: impl Future<Output = T>,
) -> Result<T> {
    let (token, cancelled) = (new_token(), Arc::new(Notify::new()));
    session.state().cancellable.insert(token.clone(), cancelled.clone());
    let _forget = OnDrop(|| drop(session.state().cancellable.remove(&token)));
    let _running = start(session, token.clone(), title, true, percentage);
    tokio::select! {
        result = work => Ok(result),
        () = cancelled.notified() => Err(Error::request_cancelled()),
    }
}

impl Session {
    pub async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.state().cancellable.get(&params.token).inspect(|work| work.notify_one());
    }
}

fn new_token() -> ProgressToken {
    static NEXT: AtomicI32 = AtomicI32::new(0);
    NumberOrString::String(format!("ptxls/{}", NEXT.fetch_add(1, Ordering::Relaxed)))
}

/// The progress ends when the result is dropped, as it is with a cancelled request.
fn start(
    session: &Session,
    token: ProgressToken,
    title: String,
    is_cancellable: bool,
    percentage: impl Fn() -> Option<u32> + Send + 'static,
) -> oneshot::Sender<()> {
    let (running, ended) = oneshot::channel();
    if session.state().abilities.progress {
        let cancellable = is_cancellable.then_some(true);
        let begin = WorkDoneProgressBegin { title, cancellable, ..Default::default() };
        tokio::spawn(report(session.client.clone(), token, begin, percentage, ended));
    }
    running
}

async fn report(
    client: Client,
    token: ProgressToken,
    begin: WorkDoneProgressBegin,
    percentage: impl Fn() -> Option<u32>,
    mut ended: oneshot::Receiver<()>,
) {
    if tokio::time::timeout(PAUSE, &mut ended).await.is_ok() {
        return;
    }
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
    send(WorkDoneProgress::Begin(WorkDoneProgressBegin { percentage: percentage(), ..begin }))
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
