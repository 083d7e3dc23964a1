//! Jumps between SASS, PTX and source files, and what the user should know about each.
//!
//! Line information records the paths of the machine that compiled the code. A file here is that
//! file if its path ends in the whole recorded one. Any other file of that name is a guess.

use std::cell::RefCell;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::{Location, Url};

use super::view::View;
use crate::ide::{self, Cursor, SourceLine};
use crate::model::origin::{common_ending, is_network_path, path_parts};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum LineKind {
    Sass,
    Ptx,
    Source,
}

#[derive(Serialize)]
pub(super) struct RelatedLine {
    kind: LineKind,
    pub location: Location,
    /// Why the location is only a guess.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Default)]
pub(super) struct Jumps {
    lines: Vec<RelatedLine>,
    /// The source lines whose files were not found.
    missing: Vec<SourceLine>,
}

impl Jumps {
    pub fn from_code(view: &View, cursor: Cursor, wanted: Option<LineKind>) -> Jumps {
        let mut related = ide::related_lines(cursor);
        let sources = std::mem::take(&mut related.source);
        let mut jumps = Jumps::to_code(view, related, None);
        // Finding a file may search the workspace.
        for source in
            sources.into_iter().filter(|_| wanted.is_none_or(|own| own == LineKind::Source))
        {
            match view.source_location(&source) {
                Some(location) => {
                    let note = doubt(&source.path, &path_of(&location.uri));
                    jumps.lines.push(RelatedLine { kind: LineKind::Source, location, note });
                }
                None => jumps.missing.push(source),
            }
        }
        jumps
    }

    /// `line` counts from 1. Of the recorded paths that may mean the file, those most like it count.
    pub fn from_source(view: &View, uri: &Url, line: u32) -> Jumps {
        let source = SourceLine { path: path_of(uri), line };
        let likenesses: RefCell<FxHashMap<String, Option<Likeness>>> = RefCell::default();
        let likeness_of = |recorded: &str| {
            let known = likenesses.borrow().get(recorded).copied();
            known.unwrap_or_else(|| {
                let likeness = likeness(view, recorded, &source.path);
                likenesses.borrow_mut().insert(recorded.to_owned(), likeness);
                likeness
            })
        };
        let mut related =
            ide::lines_of_source(&view.snapshot, &source, |own| likeness_of(own).is_some());
        let candidates: Vec<(Likeness, String)> = likenesses
            .borrow()
            .iter()
            .filter_map(|(path, own)| Some(((*own)?, path.clone())))
            .collect();
        let Some((best, recorded)) = candidates.iter().max() else { return Jumps::default() };
        if candidates.iter().any(|(likeness, _)| likeness < best) {
            related = ide::lines_of_source(&view.snapshot, &source, |own| {
                likeness_of(own) == Some(*best)
            });
        }
        let note = doubt(recorded, &source.path).filter(|_| *best != Likeness::SameFile);
        Jumps::to_code(view, related, note)
    }

    fn to_code(view: &View, related: ide::RelatedLines, note: Option<String>) -> Jumps {
        let mut lines = Vec::new();
        for (kind, locations) in [(LineKind::Sass, related.sass), (LineKind::Ptx, related.ptx)] {
            let locations = view.locations(locations).into_iter();
            lines.extend(locations.map(|location| RelatedLine {
                kind,
                location,
                note: note.clone(),
            }));
        }
        Jumps { lines, missing: Vec::new() }
    }

    /// The error, which is for the user, comes only if source lines are wanted and no file has them.
    pub fn of_kind(mut self, wanted: Option<LineKind>) -> Result<Vec<RelatedLine>, String> {
        self.lines.retain(|line| wanted.is_none_or(|kind| kind == line.kind));
        let Some(missing) = self.missing.first().filter(|_| wanted == Some(LineKind::Source))
        else {
            return Ok(self.lines);
        };
        let message =
            format!("this comes from {missing}, but that file is not here or in the workspace");
        let Some(first) = self.lines.first_mut() else { return Err(message) };
        first.note.get_or_insert(message);
        Ok(self.lines)
    }
}

fn path_of(uri: &Url) -> String {
    uri.to_file_path().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_same_file(recorded: &str, local: &str) -> bool {
    let real = |path: &str| Path::new(path).canonicalize().ok();
    common_ending(recorded, local) == path_parts(recorded).count()
        || (!is_network_path(recorded)
            && real(recorded).is_some_and(|own| Some(own) == real(local)))
}

/// How well a recorded path fits a file here. A greater one fits better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// The paths share this many parts at their ends.
    Ending(usize),
    SameFile,
}

/// The result is `None` where the recorded path leads to another file.
fn likeness(view: &View, recorded: &str, local: &str) -> Option<Likeness> {
    let ending = common_ending(recorded, local);
    match view.source_file(recorded).map(|uri| path_of(&uri)) {
        Some(found) if is_same_file(recorded, &found) => {
            is_same_file(&found, local).then_some(Likeness::SameFile)
        }
        Some(found) if common_ending(recorded, &found) > ending => None,
        _ => Some(Likeness::Ending(ending)),
    }
}

fn doubt(recorded: &str, local: &str) -> Option<String> {
    (!is_same_file(recorded, local)).then(|| {
        format!(
            "this is a guess: the code was compiled from {recorded}, and {local} is taken for it"
        )
    })
}
