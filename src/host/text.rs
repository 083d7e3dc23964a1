//! Reads text as people save it, and writes it without ever leaving half a file.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use ptxls_syntax::scan;

/// Offsets have 32 bits, and decoding can double a file.
pub const MAX_FILE_SIZE: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8 { has_mark: bool },
    Utf16 { is_big_endian: bool },
    Latin1,
}

pub struct Text {
    pub text: String,
    pub encoding: Encoding,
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

pub fn read(path: &Path) -> Result<Text> {
    let bytes = read_bytes(path)?;
    decode(bytes)
        .with_context(|| format!("{} is a binary file, not PTX or a listing", path.display()))
}

/// Whether a file's first lines are in one of our languages.
pub fn is_recognised(path: &Path) -> bool {
    let mut head = Vec::new();
    let is_read = File::open(path)
        .and_then(|file| file.take(scan::SNIFF_LIMIT as u64).read_to_end(&mut head))
        .is_ok();
    is_read && decode(head).is_some_and(|head| scan::sniff(&head.text).is_some())
}

/// Whether these are the bytes of a program, a library or a cubin. Text may end in NULs.
pub fn is_binary(bytes: &[u8]) -> bool {
    let length = bytes.iter().rposition(|&byte| !matches!(byte, 0 | b'\r' | b'\n')).unwrap_or(0);
    utf16_order(bytes).is_none()
        && (bytes.starts_with(b"!<arch>\n") || bytes[..length.min(8192)].contains(&0))
}

/// `Some(true)` for big-endian UTF-16, by its mark or by the NULs in its first characters.
fn utf16_order(bytes: &[u8]) -> Option<bool> {
    let is_ascii_at = |parity: usize| {
        bytes.len() >= 16
            && bytes
                .as_chunks::<2>()
                .0
                .iter()
                .take(32)
                .all(|unit| unit[parity] != 0 && unit[1 - parity] == 0)
    };
    match bytes {
        [0xff, 0xfe, ..] => Some(false),
        [0xfe, 0xff, ..] => Some(true),
        _ if is_ascii_at(0) => Some(false),
        _ => is_ascii_at(1).then_some(true),
    }
}

/// `None` for a binary file.
pub fn decode(mut bytes: Vec<u8>) -> Option<Text> {
    if let Some(is_big_endian) = utf16_order(&bytes) {
        let unit = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        let units =
            bytes.as_chunks().0.iter().map(|&pair| unit(pair)).skip_while(|&unit| unit == 0xfeff);
        let text = char::decode_utf16(units)
            .map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER))
            .collect();
        return Some(Text { text, encoding: Encoding::Utf16 { is_big_endian } });
    }
    if is_binary(&bytes) {
        return None;
    }
    let has_mark = bytes.starts_with("\u{feff}".as_bytes());
    bytes.drain(..if has_mark { 3 } else { 0 });
    Some(match String::from_utf8(bytes) {
        Ok(text) => Text { text, encoding: Encoding::Utf8 { has_mark } },
        Err(error) => Text {
            text: error.as_bytes().iter().map(|&byte| char::from(byte)).collect(),
            encoding: Encoding::Latin1,
        },
    })
}

impl Encoding {
    pub fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Encoding::Utf8 { has_mark } => {
                [if has_mark { "\u{feff}" } else { "" }, text].concat().into_bytes()
            }
            Encoding::Latin1 => {
                text.chars().map(|character| u8::try_from(character).unwrap_or(b'?')).collect()
            }
            Encoding::Utf16 { is_big_endian } => {
                let bytes = if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
                std::iter::once(0xfeff).chain(text.encode_utf16()).flat_map(bytes).collect()
            }
        }
    }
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
