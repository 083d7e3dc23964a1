//! Tells whether another process still runs.

#[cfg(unix)]
pub fn is_running(id: i64) -> bool {
    use rustix::process::{Pid, test_kill_process};

    let id = i32::try_from(id).ok().filter(|&id| id > 0).and_then(Pid::from_raw);
    id.is_some_and(|id| test_kill_process(id) != Err(rustix::io::Errno::SRCH))
}

/// Elsewhere no process can be seen.
#[cfg(not(unix))]
pub fn is_running(_: i64) -> bool {
    false
}
