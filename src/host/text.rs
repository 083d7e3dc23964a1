//! Reads text as people save it, and writes it without ever leaving half a file.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use encoding_rs::Encoding;

/// Offsets have 32 bits, and decoding can triple a file.
pub const MAX_FILE_SIZE: u64 = 1 << 30;

/// A file's text, with the bytes that it was decoded from.
pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    bytes: &'a [u8],
    encoding: &'static Encoding,
}

/// Reads UTF-8, or what a byte-order mark names. Bytes that are not valid there, such as those of a
/// Latin-1 comment, read as U+FFFD.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (text, encoding, _) = encoding_rs::UTF_8.decode(bytes);
    Decoded { text, bytes, encoding }
}

impl Decoded<'_> {
    /// The file's bytes with `respaced` for its text, which may differ from the old only in white
    /// space. The result is `None` if a byte would be lost, which only damaged UTF-16 causes.
    pub fn bytes_with(&self, respaced: &str) -> Option<Vec<u8>> {
        let mark = self.bytes.strip_suffix(&self.encode(&self.text)[..])?;
        Some([mark, &self.encode(respaced)].concat())
    }

    /// `encoding_rs` cannot do this: it writes neither UTF-16 nor invalid UTF-8.
    fn encode(&self, text: &str) -> Vec<u8> {
        const REPLACEMENT: &str = "\u{fffd}";
        if self.encoding == encoding_rs::UTF_16LE {
            return text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        }
        if self.encoding == encoding_rs::UTF_16BE {
            return text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        }
        // Each U+FFFD, in order, gets back the bytes that it was read from.
        let replaced = self.bytes.utf8_chunks().flat_map(|chunk| {
            let invalid = Some(chunk.invalid()).filter(|invalid| !invalid.is_empty());
            chunk.valid().matches(REPLACEMENT).map(str::as_bytes).chain(invalid)
        });
        let pieces = text.split(REPLACEMENT).zip(replaced.chain([&[][..]]));
        pieces
            .flat_map(|(valid, replaced)| [valid.as_bytes(), replaced])
            .collect::<Vec<_>>()
            .concat()
    }
}

/// Reads a file, or standard input for `-`.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let mut bytes = Vec::new();
        let mut size = 0;
        if path == Path::new("-") {
            std::io::stdin().take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
        } else {
            let file = File::open(path)?;
            size = file.metadata()?.len();
            if size <= MAX_FILE_SIZE {
                bytes.reserve_exact(size as usize);
                file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
            }
        }
        if size.max(bytes.len() as u64) > MAX_FILE_SIZE {
            bail!(
                "it is over the limit of 1 GiB; `cuobjdump -arch` or `-fun` writes a smaller dump"
            );
        }
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Like [`read_bytes`], but refuses a binary.
pub fn read_text_bytes(path: &Path) -> Result<Vec<u8>> {
    let bytes = read_bytes(path)?;
    if is_binary(&bytes) {
        bail!(
            "{} is a binary file, not PTX or a listing; if it is UTF-16, it needs a byte-order mark",
            path.display()
        );
    }
    Ok(bytes)
}

/// Whether these are the bytes of a program, a library or a cubin. Text may end in NULs.
pub fn is_binary(bytes: &[u8]) -> bool {
    const HEAD: usize = 8192;
    let head = decode(&bytes[..bytes.len().min(HEAD)]).text;
    head.starts_with("!<arch>\n") || head.trim_end_matches(['\0', '\r', '\n']).contains('\0')
}

/// Writes beside `path` and then renames, so that a failure leaves the old file whole.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let existing = fs::metadata(path).ok();
        // A device or a pipe must not be replaced.
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return fs::write(path, bytes);
        }
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut temporary = tempfile::Builder::new()
            .prefix(".ptxls")
            .make_in(folder, |path| File::create_new(path))?;
        temporary.write_all(bytes)?;
        if let Some(existing) = existing {
            temporary.as_file().set_permissions(existing.permissions())?;
        }
        temporary.persist(&path).map(drop).map_err(|error| error.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn pieces() -> impl Strategy<Value = Vec<&'static [u8]>> {
        let pieces: [&[u8]; 8] = [
            b" ",
            b"a",
            b"\xb5",
            b"\xe2\x82",
            b"\xf0\x9f\x9a",
            "é".as_bytes(),
            "\u{fffd}".as_bytes(),
            "\u{feff}".as_bytes(),
        ];
        prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..12)
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn respacing_keeps_every_other_byte(pieces in pieces()) {
            let bytes = pieces.concat();
            let decoded = decode(&bytes);
            let expected = bytes.split(|&byte| byte == b' ').collect::<Vec<_>>().join(&b"\n\t"[..]);
            prop_assert_eq!(decoded.bytes_with(&decoded.text.replace(' ', "\n\t")), Some(expected));
        }
    }

    #[test]
    fn damaged_utf16_reads_but_is_not_rewritten() {
        let lone_surrogate = decode(b"\xff\xfea\0\0\xd8 \0");
        assert_eq!(lone_surrogate.text, "a\u{fffd} ");
        assert_eq!(lone_surrogate.bytes_with("a\u{fffd}"), None);
    }
}
