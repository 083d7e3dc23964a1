//! Reads text as people save it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use encoding_rs::Encoding;
use ptxls_syntax::hidden::without_colours;

/// Offsets have 32 bits, and decoding can triple a file.
pub const MAX_FILE_SIZE: u64 = 1 << 30;

/// The first bytes of files that hold code but must be unpacked first, and what to say of each.
const PACKED: [(&[u8], &str); 9] = [
    (b"\x1f\x8b", "compressed with gzip; `gunzip` unpacks it"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; `unzstd` unpacks it"),
    (b"\xfd7zXZ\0", "compressed with xz; `unxz` unpacks it"),
    (b"BZh", "compressed with bzip2; `bunzip2` unpacks it"),
    (b"\x04\x22\x4d\x18", "compressed with lz4; `unlz4` unpacks it"),
    (b"PK\x03\x04", "a compressed zip archive; `unzip` unpacks it"),
    (b"7z\xbc\xaf\x27\x1c", "a compressed 7-Zip archive; `7z x` unpacks it"),
    (b"Rar!\x1a\x07", "a compressed RAR archive; `unrar x` unpacks it"),
    (
        b"NVR\0",
        "a report of Nsight Compute; `ncu --import FILE --page source --csv` prints its code",
    ),
];

/// Says how a file is packed, and what unpacks it.
pub(super) fn packing(bytes: &[u8]) -> Option<&'static str> {
    PACKED.iter().find(|(magic, _)| bytes.starts_with(magic)).map(|&(_, packing)| packing)
}

/// A file's text, with the bytes that it was decoded from.
pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    bytes: &'a [u8],
    encoding: &'static Encoding,
}

/// The text as a terminal would show it: without colour codes, and with a line feed after each line.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    as_shown(decode_exactly(bytes).text)
}

/// Like [`decode`], and plain UTF-8 keeps its memory.
pub fn decode_owned(bytes: Vec<u8>) -> String {
    match String::from_utf8(bytes) {
        Ok(text) if !text.starts_with('\u{feff}') => as_shown(text.into()).into_owned(),
        Ok(marked) => decode(marked.as_bytes()).into_owned(),
        Err(other) => decode(other.as_bytes()).into_owned(),
    }
}

fn as_shown(mut text: Cow<'_, str>) -> Cow<'_, str> {
    for step in [without_colours, with_line_feeds] {
        if let Cow::Owned(changed) = step(&text) {
            text = changed.into();
        }
    }
    text
}

/// The offsets of the carriage returns that no line feed follows.
pub fn lone_returns(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'\r', bytes).filter(move |at| bytes.get(at + 1) != Some(&b'\n'))
}

/// Makes each lone carriage return a line feed, which moves no offset.
pub fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let mut result = Cow::Borrowed(text);
    for at in lone_returns(text) {
        result.to_mut().replace_range(at..=at, "\n");
    }
    result
}

/// Reads UTF-8, or what a byte-order mark names. Bytes that are not valid there, such as those of a
/// Latin-1 comment, read as U+FFFD.
pub fn decode_exactly(bytes: &[u8]) -> Decoded<'_> {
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
            io::stdin().take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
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
        match packing(&bytes) {
            Some(packing) => bail!("it is {packing}"),
            None => Ok(bytes),
        }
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
    let head = decode_exactly(&bytes[..bytes.len().min(HEAD)]).text;
    head.starts_with("!<arch>\n") || head.trim_end_matches(['\0', '\r', '\n']).contains('\0')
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
            let decoded = decode_exactly(&bytes);
            let expected = bytes.split(|&byte| byte == b' ').collect::<Vec<_>>().join(&b"\n\t"[..]);
            prop_assert_eq!(decoded.bytes_with(&decoded.text.replace(' ', "\n\t")), Some(expected));
        }

        #[test]
        fn owning_the_bytes_gives_the_same_text(pieces in pieces()) {
            let bytes = [&pieces.concat()[..], b"\r\x1b[1m"].concat();
            prop_assert_eq!(decode_owned(bytes.clone()), decode(&bytes));
        }
    }

    #[test]
    fn damaged_utf16_reads_but_is_not_rewritten() {
        let lone_surrogate = decode_exactly(b"\xff\xfea\0\0\xd8 \0");
        assert_eq!(lone_surrogate.text, "a\u{fffd} ");
        assert_eq!(lone_surrogate.bytes_with("a\u{fffd}"), None);
    }
}
