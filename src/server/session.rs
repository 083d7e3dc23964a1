//! One client's connection: the shared state, and how work runs beside changes to it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{Notify, Semaphore};
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::{MessageType, TextDocumentIdentifier, Url};

use super::index::Index;
use super::state::State;
use super::view::View;

/// How long the server waits between two chances to trim its caches.
const TRIM_INTERVAL: Duration = Duration::from_secs(1);

/// Work that follows an edit but is not urgent waits until the keys have rested this long.
pub(super) const TYPING_PAUSE: Duration = Duration::from_millis(300);

/// A build wakes a survey for every open listing, and they must leave threads for the requests.
const MOST_SURVEYS: usize = 3;

#[derive(Clone)]
pub(super) struct Session {
    pub client: Client,
    /// Wakes the task that publishes diagnostics.
    pub changed: Arc<Notify>,
    pub index: Arc<Mutex<Index>>,
    pub survey_turns: Arc<Semaphore>,
    state: Arc<Mutex<State>>,
}

/// Says that a document's companions or settings have changed, although its text has not.
enum RefreshViews {}

impl Notification for RefreshViews {
    type Params = TextDocumentIdentifier;
    const METHOD: &'static str = "ptxls/refreshViews";
}

pub(super) enum Interruption {
    /// A change was waiting.
    Cancelled,
    Panicked(String),
}

/// tower-lsp cancels a request by dropping its future, which would leave the worker running.
pub(super) struct OnDrop<F: Fn()>(pub F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// An error whose message is for the user.
pub(super) fn failure(message: impl Into<String>) -> Error {
    const REQUEST_FAILED: i64 = -32803;
    Error {
        code: ErrorCode::ServerError(REQUEST_FAILED),
        message: message.into().into(),
        data: None,
    }
}

/// Starts `work` on a worker at once: a change may block this thread until `view` is dropped.
pub(super) fn spawn<T: Send + 'static>(
    view: View,
    work: impl FnOnce(&View) -> T + Send + 'static,
) -> impl Future<Output = std::result::Result<T, Interruption>> + Send {
    let cancel = OnDrop(view.snapshot.canceller());
    let worker =
        tokio::task::spawn_blocking(move || catch_unwind(AssertUnwindSafe(|| work(&view))));
    async move {
        let _cancel = cancel;
        worker.await.map_err(|_| Interruption::Cancelled)?.map_err(|payload| {
            match payload.downcast_ref() {
                Some(salsa::Cancelled::PropagatedPanic) => {
                    Interruption::Panicked("another query panicked".to_owned())
                }
                Some(_) => Interruption::Cancelled,
                None => {
                    let literal = payload.downcast_ref::<&str>().map(|&text| text.to_owned());
                    Interruption::Panicked(
                        literal.or(payload.downcast_ref().cloned()).unwrap_or_default(),
                    )
                }
            }
        })
    }
}

impl Session {
    pub fn new(client: Client) -> Session {
        Session {
            client,
            changed: Arc::default(),
            index: Arc::default(),
            survey_turns: Arc::new(Semaphore::new(MOST_SURVEYS)),
            state: Arc::default(),
        }
    }

    /// The guard must never be held across an `.await`.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn change(&self, apply: impl FnOnce(&mut State)) {
        apply(&mut self.state());
        self.changed.notify_one();
    }

    /// Answers from the document as it is now. The result is `None` if it is not open.
    pub async fn read<T: Send + 'static>(
        &self,
        uri: &Url,
        answer: impl Fn(&View) -> T + Send + Sync + 'static,
    ) -> Result<Option<T>> {
        let answer = Arc::new(answer);
        let Some(asked_at) = self.state().documents.get(uri).map(|it| it.edited_at) else {
            return Ok(None);
        };
        loop {
            self.await_companions(uri).await;
            let work = {
                let mut state = self.state();
                let (Some(view), Some(document)) = (state.view(uri), state.documents.get(uri))
                else {
                    return Ok(None);
                };
                if document.edited_at != asked_at {
                    return Err(Error::content_modified());
                }
                let (admission, answer) = (state.admit_reader(view.end()), answer.clone());
                spawn(view, move |view| (answer(view), drop(admission)).0)
            };
            match work.await {
                Ok(answer) => return Ok(Some(answer)),
                Err(Interruption::Cancelled) => {}
                Err(Interruption::Panicked(message)) => return Err(self.log_panic(&message).await),
            }
        }
    }

    /// A listing that was just opened would be misread without its PTX and its ELF, so its requests
    /// wait for the first search. They never wait for the later ones, which file events start.
    async fn await_companions(&self, uri: &Url) {
        let mut is_known = {
            let state = self.state();
            let Some(document) = state.documents.get(uri) else { return };
            if document.surroundings.is_known()
                || !state.workspace.document(document.file).has_sass_function()
            {
                return;
            }
            document.surroundings.is_known.subscribe()
        };
        // It fails if the document is closed, which the caller finds out for itself.
        let _ = is_known.wait_for(|&is_known| is_known).await;
    }

    /// Answers a question about all the documents, from any one's snapshot.
    pub async fn read_any<T: Send + 'static>(
        &self,
        answer: impl Fn(&View) -> T + Send + Sync + 'static,
    ) -> Result<Option<T>> {
        let Some(uri) = self.state().documents.keys().next().cloned() else { return Ok(None) };
        self.read(&uri, answer).await
    }

    pub async fn log_panic(&self, message: &str) -> Error {
        let message = format!("ptxls has a bug, and could not answer: {message}");
        self.client.log_message(MessageType::ERROR, &message).await;
        Error { message: message.into(), ..Error::internal_error() }
    }

    pub async fn trim_caches_forever(self) {
        loop {
            tokio::time::sleep(TRIM_INTERVAL).await;
            self.state().shrink_caches_if_idle();
        }
    }

    /// An editor asks again only about the document that is edited, and not about its listings.
    pub fn refresh_listings_after_typing(&self, companion: Url) {
        let (session, state) = (self.clone(), self.state());
        if state.listings_linked_to(&companion).is_empty() {
            return;
        }
        let edited_at = state.documents[&companion].edited_at;
        tokio::spawn(async move {
            tokio::time::sleep(TYPING_PAUSE).await;
            let state = session.state();
            if state.documents.get(&companion).is_some_and(|it| it.edited_at == edited_at) {
                session.refresh_listings(&state, &state.listings_linked_to(&companion));
            }
        });
    }

    pub fn refresh_listings(&self, state: &State, listings: &[Url]) {
        if !listings.is_empty() {
            self.refresh_decorations(state);
        }
        listings.iter().for_each(|listing| self.refresh_views(state, listing));
    }

    /// Shows the user a message. It may quote a file, and VS Code would make a link of `[a](b)`.
    pub async fn tell(&self, kind: MessageType, message: &str) {
        self.client.show_message(kind, format!("ptxls: {}", message.replace("](", "] ("))).await;
    }

    /// Asks a plug-in to derive its views of a document again.
    pub fn refresh_views(&self, state: &State, uri: &Url) {
        if state.abilities.has_views {
            let (client, source) = (self.client.clone(), TextDocumentIdentifier::new(uri.clone()));
            tokio::spawn(async move { client.send_notification::<RefreshViews>(source).await });
        }
    }

    /// Asks the client to request its hints and lenses again.
    pub fn refresh_decorations(&self, state: &State) {
        let (client, abilities) = (self.client.clone(), state.abilities);
        tokio::spawn(async move {
            if abilities.refreshes_hints {
                let _ = client.inlay_hint_refresh().await;
            }
            if abilities.refreshes_lenses {
                let _ = client.code_lens_refresh().await;
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use tower_lsp::LspService;
    use tower_lsp::lsp_types::TextDocumentItem;

    use super::*;

    #[tokio::test]
    async fn a_panic_fails_one_request_and_is_logged() {
        let (service, mut socket) = LspService::new(Session::new);
        let (session, uri) = (service.inner(), Url::parse("untitled:a").unwrap());
        session.change(|state| {
            state.open(TextDocumentItem::new(uri.clone(), "ptx".into(), 0, "ret;".into()))
        });
        let (failed, logged) = tokio::join!(
            session.read(&uri, |_| -> () { panic!("on purpose") }),
            futures::StreamExt::next(&mut socket)
        );
        assert_eq!(failed.unwrap_err().code, ErrorCode::InternalError);
        assert!(logged.unwrap().to_string().contains("on purpose"));
        session.change(|state| {
            state.open(TextDocumentItem::new(uri.clone(), "ptx".into(), 1, "exit;".into()))
        });
        assert_eq!(session.read(&uri, |view| u32::from(view.end())).await, Ok(Some(5)));
    }
}
