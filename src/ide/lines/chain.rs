//! An instruction's source lines as people read them: `leaf a.cu:4 ← middle a.cu:5 ← k a.cu:7`.

use std::fmt;

use rustc_hash::FxHashMap;

use crate::ide::SourceLine;
use crate::ide::markdown::code;
use crate::model::demangle;
use crate::model::origin::{Frame, Origin, path_parts};

/// The line that an instruction was compiled from, and each call that it was inlined at.
/// It displays as the first of those, `FILE:LINE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InliningChain {
    /// Innermost first, and never empty.
    pub frames: Vec<Frame>,
}

/// A frame in JSON.
#[derive(serde::Serialize)]
struct Record<'a> {
    file: &'a str,
    line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<String>,
}

impl InliningChain {
    /// `owner` is the symbol of the function whose code holds the instruction.
    pub(super) fn new(origin: &Origin, owner: Option<&str>) -> InliningChain {
        let mut frames: Vec<Frame> = origin.frames().cloned().collect();
        // A lone line may be an inlined function's, from a tool that prints no calls.
        if let [_, .., outermost] = &mut frames[..] {
            outermost.function = outermost.function.take().or(owner.map(Into::into));
        }
        InliningChain { frames }
    }

    pub fn is_inlined(&self) -> bool {
        self.frames.len() > 1
    }

    /// Every frame, on one line.
    pub fn text(&self) -> String {
        self.described().join(" ← ")
    }

    pub(in crate::ide) fn markdown(&self) -> String {
        self.described().iter().map(|frame| code(frame)).collect::<Vec<_>>().join(" ← ")
    }

    fn described(&self) -> Vec<String> {
        if !self.is_inlined() {
            return vec![self.to_string()];
        }
        let short = short_paths(&self.frames);
        let describe = |frame: &Frame| {
            let function = frame.function.as_deref().map(|name| demangle::short_name(name) + " ");
            format!("{}{}:{}", function.unwrap_or_default(), short[&*frame.path], frame.line)
        };
        self.frames.iter().map(describe).collect()
    }
}

/// Each path's file name, with as many folders as tell it from the others.
fn short_paths(frames: &[Frame]) -> FxHashMap<&str, String> {
    let parts: FxHashMap<&str, Vec<&str>> =
        frames.iter().map(|frame| (&*frame.path, path_parts(&frame.path).collect())).collect();
    let shorten = |own: &Vec<&str>| {
        let shared = |other: &Vec<&str>| {
            own.iter().rev().zip(other.iter().rev()).take_while(|(own, other)| own == other).count()
        };
        let most_shared = parts.values().filter(|&other| other != own).map(shared).max();
        own[own.len().saturating_sub(most_shared.unwrap_or(0) + 1)..].join("/")
    };
    parts.iter().map(|(&path, own)| (path, shorten(own))).collect()
}

impl fmt::Display for InliningChain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        SourceLine::of(&self.frames[0]).fmt(f)
    }
}

impl serde::Serialize for InliningChain {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.frames.iter().map(|frame| Record {
            file: &frame.path,
            line: frame.line,
            function: frame.function.as_deref().map(demangle::signature),
        }))
    }
}

impl SourceLine {
    pub(super) fn of(frame: &Frame) -> SourceLine {
        SourceLine { path: frame.path.to_string(), line: frame.line }
    }
}
