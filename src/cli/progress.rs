//! A line of progress on a terminal, for work that turns out to be long.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use crate::model::Snapshot;

const PAUSE: Duration = Duration::from_millis(400);

/// Runs `work`, showing how many of `total` items `snapshot` has been through.
pub fn watch<T>(snapshot: &Snapshot, label: &str, total: usize, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let done = snapshot.progress();
    let (finish, finished) = std::sync::mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut width = 0;
            while finished.recv_timeout(PAUSE) == Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
                let line = format!("{label}: {}%", (100 * done() / total.max(1)).min(100));
                width = line.len();
                let _ = write!(io::stderr(), "\r{line}");
            }
            if width > 0 {
                let _ = write!(io::stderr(), "\r{:width$}\r", "");
            }
        });
        let _finish = finish;
        work()
    })
}
