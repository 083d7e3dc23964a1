//! Keeps each document in step with the files around it: its `ptxls.toml`, its PTX and its ELF.
//!
//! A **survey** reads those on a worker, holding no lock and no snapshot. Only its result comes to the
//! thread that applies edits, and one that found nothing new disturbs no request.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, Once, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashMap;
use tokio::sync::Notify;
use tower_lsp::lsp_types::Url;

use super::session::{self, Interruption, Session, TYPING_PAUSE};
use super::state::State;
use super::surroundings::Held;
use crate::host::companions::{Found, Loaded, Search, Wanted};
use crate::host::config;
use crate::host::watch::{Interests, News, Watcher};
use crate::model::FileId;
use crate::model::config::Config;

/// The rest after each survey, in which the many events of a build gather into one.
const PAUSE: Duration = Duration::from_millis(100);

/// What a survey is told of the server's state.
struct Errand {
    document: PathBuf,
    wanted: Wanted,
    /// The files that need not be read.
    held: FxHashMap<PathBuf, Held>,
}

struct Survey {
    config: anyhow::Result<Config>,
    companions: Vec<(Found, Option<Loaded>)>,
    interests: Interests,
}

/// Surveys for a document that has just been opened, and again at each change until it is closed.
pub(super) fn start(session: &Session, uri: Url) {
    let mut search = Search::default();
    start_with(session, uri, move |errand| survey(&mut search, errand));
}

fn start_with(session: &Session, uri: Url, survey: impl FnMut(Errand) -> Survey + Send + 'static) {
    let mut state = session.state();
    let Some(document) = state.documents.get(&uri) else { return };
    // A disassembly has the settings of its binary, wherever the editor keeps its text.
    let binary = state.disassembled.iter().find(|(listing, _)| *listing == uri);
    let binary = binary.map(|(_, binary)| binary.path.clone());
    let is_disassembly = binary.is_some();
    let Some(path) = binary.or(document.surroundings.path.clone()) else { return };
    document.surroundings.is_known.send_replace(false);
    let (file, wake, edited) =
        (document.file, document.surroundings.wake.clone(), document.surroundings.edited.clone());
    state.watcher.get_or_insert_with(|| start_watcher(session.clone()));
    let follower = Follower { session: session.clone(), uri, path, file, is_disassembly };
    tokio::spawn(async move {
        let survey = Arc::new(Mutex::new(survey));
        while let Some(errand) = follower.errand().await {
            let survey = survey.clone();
            let turn = follower.session.survey_turns.clone().acquire_owned().await;
            let work = tokio::task::spawn_blocking(move || {
                let _turn = turn;
                survey.lock().unwrap_or_else(PoisonError::into_inner)(errand)
            });
            match work.await {
                Ok(survey) => follower.apply(survey),
                Err(error) => follower.give_up(&error.to_string()).await,
            }
            tokio::time::sleep(PAUSE).await;
            tokio::select! {
                () = wake.notified() => {}
                () = pause_in_typing(&edited) => {}
            }
        }
    });
}

/// A survey between two keystrokes would slow the second.
async fn pause_in_typing(edited: &Notify) {
    edited.notified().await;
    while tokio::time::timeout(TYPING_PAUSE, edited.notified()).await.is_ok() {}
}

fn start_watcher(session: Session) -> Watcher {
    let warned = Once::new();
    Watcher::start(move |news| match news {
        News::Changed(path) => session.state().survey_again_for(&path),
        News::Failed(cause) => warned.call_once(|| {
            let complaint = format!(
                "cannot watch files ({cause}), so a changed PTX, ELF or ptxls.toml is read only \
                when a document is saved or opened"
            );
            session.change(|state| state.complaints.push(complaint));
        }),
    })
}

fn survey(search: &mut Search, Errand { document, wanted, held }: Errand) -> Survey {
    let wants_companions = !wanted.roles.is_empty();
    let is_held = |found: &Found| held.get(&found.path).is_some_and(|held| held.is_as(found));
    let companions = search.run(&document, wanted, is_held);
    let config_file = config::find(&document);
    let read = companions.iter().map(|(found, _)| found.path.as_path());
    let triton_file = config::triton_path(&document);
    let read = read.chain(config_file.as_deref()).chain([triton_file.as_path()]);
    let interests = Interests::new(&document, wants_companions, read);
    Survey { config: config::load_for(&document), companions, interests }
}

/// Stands for one opening of one document.
struct Follower {
    session: Session,
    uri: Url,
    path: PathBuf,
    file: FileId,
    /// Whether `path` is the binary that it was made from, which leaves no companion to look for.
    is_disassembly: bool,
}

impl Follower {
    fn is_open(&self, state: &State) -> bool {
        state.documents.get(&self.uri).is_some_and(|document| document.file == self.file)
    }

    /// The result is `None` once the document is closed.
    async fn errand(&self) -> Option<Errand> {
        let is_disassembly = self.is_disassembly;
        let wanted = loop {
            let work = {
                let state = self.session.state();
                let view = state.view(&self.uri).filter(|_| self.is_open(&state))?;
                session::spawn(view, move |view| match is_disassembly {
                    true => Wanted::default(),
                    false => Wanted::of(&view.snapshot, view.file),
                })
            };
            match work.await {
                Ok(wanted) => break wanted,
                Err(Interruption::Cancelled) => {}
                Err(Interruption::Panicked(message)) => {
                    self.session.log_panic(&message).await;
                    break Wanted::default();
                }
            }
        };
        Some(Errand {
            document: self.path.clone(),
            wanted,
            held: self.session.state().held_files(),
        })
    }

    fn apply(&self, survey: Survey) {
        let mut state = self.session.state();
        if !self.is_open(&state) {
            return;
        }
        let (revision, was_known) =
            (state.workspace.revision(), state.documents[&self.uri].surroundings.is_known());
        state.set_config(&self.uri, survey.config);
        state.set_companions(&self.uri, survey.companions);
        state.set_interests(&self.uri, survey.interests);
        // Requests have waited for the first survey, so their answers need no refreshing.
        if was_known && state.workspace.revision() != revision {
            self.session.refresh_decorations(&state);
            self.session.refresh_views(&state, &self.uri);
        }
        self.session.changed.notify_one();
    }

    /// Lets requests and checks go on with what is known.
    async fn give_up(&self, panic: &str) {
        self.session.log_panic(panic).await;
        self.session.change(|state| {
            if self.is_open(state) {
                state.documents[&self.uri].surroundings.is_known.send_replace(true);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use futures::StreamExt;
    use tokio::sync::mpsc;
    use tower_lsp::LspService;
    use tower_lsp::lsp_types::{Position, Range, TextDocumentContentChangeEvent, TextDocumentItem};

    use super::*;
    use crate::ide;

    const LISTING: &str = "code for sm_80\nFunction : k\n/*0000*/ MOV R1, c[0x0][0x160] ;\n";
    const MODULE: &str = ".version 8.0\n.target sm_80\n.entry k(.param .u32 row_count) { ret; }\n";

    async fn hover(session: &Session, uri: &Url) -> String {
        let hover = session.read(uri, |view| ide::hover(view.cursor(Position::new(2, 10))));
        hover.await.unwrap().flatten().unwrap().markdown
    }

    /// The survey that meets the build's files is held up until the test lets it go.
    #[tokio::test]
    async fn edits_and_hovers_go_on_while_the_files_of_a_build_are_read() {
        let folder = tempfile::tempdir().unwrap();
        let (service, socket) = LspService::new(Session::new);
        tokio::spawn(socket.for_each(async |_| ()));
        let (session, uri) =
            (service.inner(), Url::from_file_path(folder.path().join("k.sass")).unwrap());
        let document = TextDocumentItem::new(uri.clone(), "nvsass".into(), 0, LISTING.into());
        session.change(|state| state.open(document));
        let (on_hold, mut is_held_up) = mpsc::unbounded_channel();
        let (gate, released) = std::sync::mpsc::channel::<()>();
        let mut search = Search::default();
        start_with(session, uri.clone(), move |errand| {
            let survey = survey(&mut search, errand);
            if survey.companions.iter().any(|(found, _)| found.mismatch.is_none()) {
                let _ = (on_hold.send(()), released.recv());
            }
            survey
        });
        assert!(!hover(session, &uri).await.contains("row_count"));

        std::fs::write(folder.path().join("k.ptx"), MODULE).unwrap();
        is_held_up.recv().await.unwrap();
        let range = Some(Range::new(Position::new(2, 14), Position::new(2, 15)));
        let change = TextDocumentContentChangeEvent { range, range_length: None, text: "7".into() };
        session.change(|state| state.edit(&uri, 1, vec![change]));
        let meanwhile = hover(session, &uri).await;
        assert!(meanwhile.contains("$r7") && !meanwhile.contains("row_count"), "{meanwhile}");

        drop(gate);
        while !hover(session, &uri).await.contains("row_count") {
            session.changed.notified().await;
        }
    }
}
