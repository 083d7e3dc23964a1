//! Hears from the operating system when the files around a document change.
//!
//! The editor is not asked to watch: not every editor can, and none does outside its workspace.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use notify::Watcher as _;
use notify::event::ModifyKind;
use notify::{ErrorKind, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode};

use super::{companions, config};

/// The files whose change matters to one document. Paths have their links resolved, as events do.
#[derive(Default, PartialEq, Eq)]
pub struct Interests {
    /// The document, and the files that were read for it.
    files: BTreeSet<PathBuf>,
    /// Where a new companion could appear.
    folder: Option<PathBuf>,
}

impl Interests {
    pub fn new<'a>(
        document: &'a Path,
        wants_companions: bool,
        others: impl Iterator<Item = &'a Path>,
    ) -> Interests {
        let resolve = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        Interests {
            files: others.chain([document]).map(resolve).collect(),
            folder: document.parent().filter(|_| wants_companions).map(resolve),
        }
    }

    /// Any folder above may get a `ptxls.toml`, or see the one below it removed and made again.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        let parents = self.files.iter().filter_map(|file| file.parent());
        parents.chain(self.folder.as_deref()).flat_map(Path::ancestors)
    }

    pub fn include(&self, changed: &Path) -> bool {
        let holds_any =
            |folder| self.files.iter().chain(&self.folder).any(|it| it.starts_with(folder));
        holds_any(changed)
            || (changed.ends_with(config::FILE_NAME) && changed.parent().is_some_and(holds_any))
            || (companions::role_of(changed).is_some()
                && changed.parent() == self.folder.as_deref())
    }
}

pub enum News {
    /// This file, or anything in this folder, may have changed.
    Changed(PathBuf),
    /// Changes will be missed; the text gives the cause.
    Failed(String),
}

/// Works on a thread of its own, so that no caller waits for the file system.
pub struct Watcher {
    messages: mpsc::Sender<Message>,
}

enum Message {
    Watch(BTreeSet<PathBuf>),
    Event(notify::Result<Event>),
    Stop,
}

impl Watcher {
    pub fn start(listener: impl Fn(News) + Send + 'static) -> Watcher {
        let (messages, received) = mpsc::channel();
        let events = messages.clone();
        std::thread::spawn(move || {
            // Reading a file is an event too, and must not lead to reading it again.
            let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
            match RecommendedWatcher::new(
                move |event| _ = events.send(Message::Event(event)),
                config,
            ) {
                Ok(system) => Folders { system, paths: BTreeSet::new(), listener }.serve(received),
                Err(error) => listener(News::Failed(error.to_string())),
            }
        });
        Watcher { messages }
    }

    /// Replaces the watched folders. A new one is reported as changed, since it was unwatched until then.
    pub fn watch(&self, folders: BTreeSet<PathBuf>) {
        let _ = self.messages.send(Message::Watch(folders));
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.messages.send(Message::Stop);
    }
}

struct Folders<Listener> {
    system: RecommendedWatcher,
    /// Those that are missing or unreadable are here too.
    paths: BTreeSet<PathBuf>,
    listener: Listener,
}

impl<Listener: Fn(News)> Folders<Listener> {
    fn serve(mut self, messages: mpsc::Receiver<Message>) {
        for message in messages {
            match message {
                Message::Watch(paths) => self.replace(paths),
                Message::Event(Ok(event)) if !event.need_rescan() => self.pass_on(event),
                // Events were lost, so anything may have changed.
                Message::Event(lost) => {
                    tracing::debug!(?lost, "missed file events");
                    self.paths.iter().for_each(|path| (self.listener)(News::Changed(path.clone())));
                }
                Message::Stop => return,
            }
        }
    }

    fn replace(&mut self, paths: BTreeSet<PathBuf>) {
        let old = std::mem::replace(&mut self.paths, paths.clone());
        old.difference(&paths).for_each(|path| _ = self.system.unwatch(path));
        paths.difference(&old).for_each(|path| self.add(path));
    }

    fn add(&mut self, folder: &Path) {
        match self.system.watch(folder, RecursiveMode::NonRecursive) {
            Ok(()) => (self.listener)(News::Changed(folder.to_owned())),
            Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => {
                (self.listener)(News::Failed(error.to_string()));
            }
            // The folder above reports it when a missing one appears.
            Err(error) => tracing::debug!("cannot watch {}: {error}", folder.display()),
        }
    }

    fn pass_on(&mut self, event: Event) {
        let is_new =
            matches!(event.kind, EventKind::Create(_) | EventKind::Modify(ModifyKind::Name(_)));
        for path in event.paths {
            // A watch stays with the folder that had the name, as after `rm -r build; mkdir build`.
            if is_new && self.paths.contains(&path) {
                let below = self.paths.iter().filter(|folder| folder.starts_with(&path));
                for folder in below.cloned().collect::<Vec<_>>() {
                    let _ = self.system.unwatch(&folder);
                    self.add(&folder);
                }
            }
            (self.listener)(News::Changed(path));
        }
    }
}
