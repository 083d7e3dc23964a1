//! Tools that end when this is dropped, with the tools that they started, and their temporary files.

use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

pub(super) struct ProcessGroup {
    /// It leads the group, and ends it when its input closes. That happens however ptxls ends, even
    /// when it is killed, which no handler of ours could notice.
    #[cfg(unix)]
    leader: Child,
    /// Each tool's id, and a handle that keeps another process from getting that id.
    #[cfg(windows)]
    members: Vec<(u32, std::os::windows::io::OwnedHandle)>,
    folder: TempDir,
}

impl ProcessGroup {
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }
}

fn temporary_folder() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("ptxls-").tempdir()
}

#[cfg(unix)]
impl ProcessGroup {
    pub fn start() -> io::Result<ProcessGroup> {
        use std::os::unix::process::CommandExt;

        const WATCH: &str = r#"read -r _; command -p rm -rf -- "$1"; kill -s KILL 0"#;
        let folder = temporary_folder()?;
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", WATCH, "ptxls"]).arg(folder.path()).process_group(0);
        let leader =
            leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(ProcessGroup { leader, folder })
    }

    pub fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
        use std::os::unix::process::CommandExt;

        command.env("TMPDIR", self.folder()).process_group(self.leader.id() as i32).spawn()
    }
}

#[cfg(unix)]
impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.leader.wait();
    }
}

#[cfg(windows)]
impl ProcessGroup {
    pub fn start() -> io::Result<ProcessGroup> {
        Ok(ProcessGroup { members: Vec::new(), folder: temporary_folder()? })
    }

    pub fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
        use std::os::windows::io::AsHandle;

        let child = command.env("TMP", self.folder()).spawn()?;
        self.members.push((child.id(), child.as_handle().try_clone_to_owned()?));
        Ok(child)
    }
}

#[cfg(windows)]
impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let ids = self.members.iter().flat_map(|(id, _)| ["/PID".to_owned(), id.to_string()]);
        let mut end = Command::new("taskkill");
        let _ = end.args(["/F", "/T"]).args(ids).stdin(Stdio::null()).output();
    }
}
