//! The commands' results as clients receive them. Released fields keep their names and meanings.

use line_index::LineIndex;
use ptxls_syntax::{TextRange, TextSize};
use serde::Serialize;
use serde_json::Value;
use tower_lsp::lsp_types::{Location, Range};

use super::view::View;
use crate::ide;
use crate::ide::derived::{DerivedDocument, DerivedLanguage};

pub(super) fn to_json(result: impl Serialize) -> Value {
    serde_json::to_value(result).expect("our types have only strings for keys")
}

/// A derived document, with its source map in lines.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct MappedDocument {
    #[serde(skip)]
    pub language: DerivedLanguage,
    pub text: String,
    line_map: Vec<LineMapRow>,
    /// The line that was made from the source at the cursor.
    pub line: u32,
    notes: Vec<String>,
}

/// Lines of the source and of the derived document. Both ends are included.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LineMapRow {
    #[serde(rename = "sassLine")]
    source_line: u32,
    #[serde(rename = "sassEndLine")]
    source_end_line: u32,
    line: u32,
    end_line: u32,
}

impl MappedDocument {
    /// `view` is of the source, and `cursor` is an offset in that.
    pub fn new(view: &View, derived: DerivedDocument, cursor: Option<TextSize>) -> MappedDocument {
        let lines = LineIndex::new(&derived.text);
        let line_of = |offset| lines.line_col(offset).line;
        let last_line_of = |range: TextRange| {
            let last_character = derived.text[range].char_indices().next_back();
            line_of(range.start() + TextSize::new(last_character.map_or(0, |(at, _)| at as u32)))
        };
        let line_map = derived.source_map.iter().map(|mapping| {
            let source = view.range(mapping.source);
            LineMapRow {
                source_line: source.start.line,
                source_end_line: source.end.line,
                line: line_of(mapping.derived.start()),
                end_line: last_line_of(mapping.derived),
            }
        });
        let at_cursor = cursor.and_then(|offset| derived.mapping_near(offset));
        MappedDocument {
            line_map: line_map.collect(),
            line: at_cursor.map_or(0, |mapping| line_of(mapping.derived.start())),
            language: derived.language,
            text: derived.text,
            notes: derived.notes,
        }
    }
}

/// A derived document whose source is a binary, so that there are no lines to map.
#[derive(Serialize)]
pub(super) struct UnmappedDocument {
    #[serde(skip)]
    pub language: DerivedLanguage,
    pub text: String,
}

impl From<DerivedDocument> for UnmappedDocument {
    fn from(derived: DerivedDocument) -> UnmappedDocument {
        UnmappedDocument { language: derived.language, text: derived.text }
    }
}

#[derive(Serialize)]
pub(super) struct Lookup {
    matches: Vec<Match>,
    nearest: Vec<Match>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Match {
    #[serde(flatten)]
    found: ide::lookup::Match,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<Location>,
}

impl Lookup {
    pub fn new(view: &View, answer: ide::lookup::Answer) -> Lookup {
        let convert = |found: ide::lookup::Match| Match {
            location: found.location.map(|location| view.location(location)),
            found,
        };
        let [matches, nearest] =
            [answer.matches, answer.nearest].map(|list| list.into_iter().map(convert).collect());
        Lookup { matches, nearest, notes: answer.notes }
    }
}

/// A place to go to, and what to say about it.
#[derive(Serialize)]
pub(super) struct Spot {
    pub title: String,
    pub location: Location,
}

#[derive(Serialize)]
pub(super) struct Graph {
    function: String,
    name: String,
    pub dot: String,
    blocks: Vec<Block>,
    edges: Vec<Edge>,
    loops: Vec<ide::graph::Loop>,
}

#[derive(Serialize)]
struct Block {
    id: usize,
    title: String,
    lines: Vec<String>,
    range: Range,
    #[serde(rename = "loop", skip_serializing_if = "Option::is_none")]
    innermost_loop: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Edge {
    from: usize,
    to: usize,
    is_taken: bool,
    is_back: bool,
}

impl Graph {
    pub fn new(view: &View, graph: ide::graph::Graph) -> Graph {
        let dot = graph.dot();
        let blocks = graph.blocks.into_iter().enumerate().map(|(id, block)| Block {
            id,
            title: block.title,
            lines: block.lines,
            range: view.range(block.range),
            innermost_loop: block.innermost_loop,
        });
        let edges = graph.edges.iter();
        let edges = edges.map(|edge| Edge {
            from: edge.from,
            to: edge.to,
            is_taken: edge.is_taken,
            is_back: edge.is_back,
        });
        Graph {
            function: graph.function,
            name: graph.name,
            dot,
            blocks: blocks.collect(),
            edges: edges.collect(),
            loops: graph.loops,
        }
    }
}
