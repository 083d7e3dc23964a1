//! Where in the source an instruction came from, through every call that was inlined.

use std::sync::Arc;

use smol_str::SmolStr;

/// A line of source, and the call that its function was inlined at, and so on outwards.
///
/// Each origin shares its caller with the others of that call, so a function's origins take linear space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin(Arc<Link>);

#[derive(Debug, PartialEq, Eq)]
struct Link {
    frame: Frame,
    caller: Option<Origin>,
    depth: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// As the compiler recorded it, perhaps on another machine.
    pub path: SmolStr,
    /// From 1.
    pub line: u32,
    /// The symbol of the function that holds the line, if the line information names it.
    pub function: Option<SmolStr>,
}

/// Dropping a chain recurses. No compiler inlines nearly this deep.
const MAX_DEPTH: u32 = 1000;

impl Origin {
    pub fn new(frame: Frame, caller: Option<Origin>) -> Origin {
        let caller = caller.filter(|caller| caller.0.depth < MAX_DEPTH);
        let depth = caller.as_ref().map_or(1, |caller| caller.0.depth + 1);
        Origin(Arc::new(Link { frame, caller, depth }))
    }

    /// The frames are given innermost first.
    pub fn from_frames(frames: impl DoubleEndedIterator<Item = Frame>) -> Option<Origin> {
        frames.rev().fold(None, |caller, frame| Some(Origin::new(frame, caller)))
    }

    pub fn innermost(&self) -> &Frame {
        &self.0.frame
    }

    /// Innermost first.
    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        let origins = std::iter::successors(Some(self), |origin| origin.0.caller.as_ref());
        origins.map(Origin::innermost)
    }

    /// Whether both name the same lines as far as both go. Some tools print only the innermost.
    pub fn agrees_with(&self, other: &Origin) -> bool {
        self.frames().zip(other.frames()).all(|(own, other)| own.is_same_line(other))
    }
}

impl Frame {
    pub fn new(path: impl Into<SmolStr>, line: u32) -> Frame {
        let path = path.into();
        Frame { path: unescaped(&path).unwrap_or(path), line, function: None }
    }

    pub fn is_same_line(&self, other: &Frame) -> bool {
        self.line == other.line && path_parts(&self.path).eq(path_parts(&other.path))
    }
}

/// nvcc records `é` as `\303\251`. The result is `None` unless the path has such bytes, and they are UTF-8.
fn unescaped(path: &str) -> Option<SmolStr> {
    let (first, rest) = path.split_once('\\')?;
    let mut bytes = first.as_bytes().to_vec();
    for piece in rest.split('\\') {
        let byte = piece.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok());
        let byte = byte.filter(|byte| !byte.is_ascii());
        bytes.push(byte.unwrap_or(b'\\'));
        bytes.extend(piece.bytes().skip(if byte.is_some() { 3 } else { 0 }));
    }
    str::from_utf8(&bytes).ok().filter(|&text| text != path).map(SmolStr::new)
}

/// The folders and the name in a recorded path, which may be spelled for Windows.
pub fn path_parts(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."))
}

/// How many parts two paths share at their ends.
pub fn common_ending(one: &str, other: &str) -> usize {
    let parts = path_parts(one).rev().zip(path_parts(other).rev());
    parts.take_while(|(one, other)| one == other).count()
}

/// Whether Windows would ask another machine about the path, as it does for `\\host\share` with
/// either slash in each place. A path from a user's file must not make it do so.
pub fn is_network_path(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', b'/' | b'\\', ..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_read_without_the_escapes_of_nvcc() {
        assert_eq!(Frame::new(r"/caf\303\251 au lait/a.cu", 1).path, "/café au lait/a.cu");
        assert_eq!(Frame::new(r"C:\2024\101\a.cu", 1).path, r"C:\2024\101\a.cu");
    }

    #[test]
    fn either_slash_parts_a_path() {
        assert_eq!(common_ending(r"C:\work\ops\.\scan.cu", "/home/ops/scan.cu"), 2);
        assert!(
            [r"\\host\a", "//host/a", r"/\host/a", r"\/host/a"].into_iter().all(is_network_path)
        );
        assert!(!is_network_path("/host//a"));
    }
}
