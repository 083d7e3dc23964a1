//! Writes over a file without leaving half of it, and without changing anything but its content.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use atomic_write_file::AtomicWriteFile;

pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    let save = || {
        let old = match fs::metadata(path) {
            Ok(old) => old,
            // A link to a file that is yet to be made must stay a link.
            Err(_) if path.is_symlink() => return Ok(fs::write(path, bytes)?),
            Err(_) => return Ok(staged(path, bytes)?.commit()?),
        };
        // A device or a pipe must not be replaced.
        if !old.is_file() {
            return Ok(fs::write(path, bytes)?);
        }
        // The superuser could write it all the same, and a rename would not ask.
        if old.permissions().readonly() {
            bail!("it is read-only");
        }
        let mut file = File::options().write(true).open(path)?;
        // Staging comes first even where it is not used, since it shows that there is room.
        match staged(&fs::canonicalize(path)?, bytes) {
            Ok(new) if take_identity(&new, &file, &old).unwrap_or(false) => {
                return Ok(new.commit()?);
            }
            Err(error) if error.kind() != io::ErrorKind::PermissionDenied => bail!(error),
            _ => {}
        }
        // Hard links, or an owner that we may not give away, leave only writing in place.
        file.write_all(bytes)?;
        Ok(file.set_len(bytes.len() as u64)?)
    };
    save().with_context(|| format!("cannot write {}", path.display()))
}

/// A file that will replace `path` when it is committed. On Linux it has no name until then, so a
/// killed process leaves nothing behind; elsewhere it has the permissions of the file that it replaces.
fn staged(path: &Path, bytes: &[u8]) -> io::Result<AtomicWriteFile> {
    let mut file = AtomicWriteFile::open(path)?;
    file.write_all(bytes)?;
    Ok(file)
}

/// Gives `new` the extended attributes of `old`, which include its access control list. Returns
/// whether nobody could then tell the two apart.
#[cfg(unix)]
fn take_identity(new: &File, old: &File, metadata: &Metadata) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;

    use xattr::FileExt;

    for name in old.list_xattr().into_iter().flatten() {
        new.set_xattr(&name, &old.get_xattr(&name)?.unwrap_or_default())?;
    }
    let identity = |it: &Metadata| (it.uid(), it.gid(), it.mode());
    Ok(metadata.nlink() == 1 && identity(&new.metadata()?) == identity(metadata))
}

/// Windows keeps a file's owner, links and streams only if it is written in place.
#[cfg(not(unix))]
fn take_identity(_: &File, _: &File, _: &Metadata) -> io::Result<bool> {
    Ok(false)
}
