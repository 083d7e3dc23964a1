//! A line of progress on a terminal, for work that turns out to be long.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use crate::model::Snapshot;

const PAUSE: Duration = Duration::from_millis(400);

/// Runs `work`, showing how many of `total` items `snapshot` has been through.
pub fn watch<T>(snapshot: &Snapshot, label: &str, total: usize, work: impl FnOnce() -> T) -> T {
    let done = snapshot.progress();
    show(label, move || Some((100 * done() / total.max(1)).min(100) as u32), work)
}

/// Runs `work`. `percentage` says how far it is, where that is known.
pub fn show<T>(
    label: &str,
    percentage: impl Fn() -> Option<u32> + Send,
    work: impl FnOnce() -> T,
) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (finish, finished) = std::sync::mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut width = 0;
            while finished.recv_timeout(PAUSE) == Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
                let line =
                    percentage().map_or(format!("{label}..."), |it| format!("{label}: {it}%"));
                width = width.max(line.len());
                let _ = write!(io::stderr(), "\r{line:width$}");
            }
            if width > 0 {
                let _ = write!(io::stderr(), "\r{:width$}\r", "");
            }
        });
        let _finish = finish;
        work()
    })
}
