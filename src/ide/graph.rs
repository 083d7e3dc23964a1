//! The control-flow graph of a SASS or PTX function.

use std::fmt::Write;
use std::ops::Range;

use ptxls_syntax::{ItemKind, TextRange, TextSize};

use super::ItemInFile;
use crate::ir::{self, flow};
use crate::model::ptx::{Body, SymbolKind};
use crate::model::{self, FileId, Item, Snapshot, demangle};

pub struct Graph {
    pub function: String,
    pub blocks: Vec<Block>,
    pub edges: Vec<Edge>,
}

pub struct Block {
    /// Its label, callee or address.
    pub title: String,
    pub lines: Vec<String>,
    pub range: TextRange,
}

pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// Whether control jumps, and does not just run on.
    pub is_taken: bool,
}

/// Of the function at `offset`, or else of the next one. The error is for the user.
pub fn near(snapshot: &Snapshot, file: FileId, offset: TextSize) -> Result<Graph, String> {
    let functions = || {
        ItemInFile::all(snapshot, file, None).filter(|item| {
            matches!(item.placed.kind, ItemKind::SassFunction | ItemKind::PtxFunction)
        })
    };
    let item =
        functions().find(|item| offset < item.placed.range.end()).or_else(|| functions().last());
    item.and_then(|item| graph(item, |_, range| offset < item.absolute(range).end()))
        .ok_or_else(|| "this file has no function".to_owned())
}

/// Of the function of an item that has this symbol.
pub fn of_function(snapshot: &Snapshot, item: Item, symbol: Option<&str>) -> Option<Graph> {
    let (file, placed) = snapshot.locate(item)?;
    graph(ItemInFile { snapshot, db: snapshot.db(), file, placed }, |name, _| symbol == Some(name))
}

/// Where a PTX item has several functions, `is_wanted` picks one.
fn graph(item: ItemInFile, is_wanted: impl Fn(&str, TextRange) -> bool) -> Option<Graph> {
    if item.placed.kind == ItemKind::SassFunction {
        return Some(of_sass(item));
    }
    let defined = || {
        model::ptx::bodies(item.db, item.id())
            .iter()
            .enumerate()
            .filter(|(_, body)| body.is_defined && !body.name.is_empty())
    };
    let (position, body) = defined()
        .find(|(_, body)| is_wanted(&body.name, body.range))
        .or_else(|| defined().next_back())?;
    Some(of_ptx(item, position, body))
}

fn of_sass(item: ItemInFile) -> Graph {
    let listing = item.listing();
    let block = |members: Range<usize>| {
        let (callee, members) = (
            listing
                .callee_of(members.start)
                .filter(|callee| callee.first_instruction == members.start),
            &listing.instructions[members],
        );
        Block {
            title: callee.map_or_else(
                || format!("{:#06x}", members[0].address),
                |callee| demangle::signature(callee.name()),
            ),
            lines: members.iter().map(|listed| listed.syntax.code(item.text())).collect(),
            range: item.absolute(members[0].range.cover(members[members.len() - 1].range)),
        }
    };
    Graph::new(
        listing.name.as_deref().unwrap_or("pasted"),
        &ir::structure(item.db, item.id(), 0).graph,
        block,
    )
}

fn of_ptx(item: ItemInFile, position: usize, body: &Body) -> Graph {
    let labels = body.symbols.iter().rev().filter_map(|symbol| match symbol.kind {
        SymbolKind::Label(position) => Some((position as usize, symbol.name.as_str())),
        _ => None,
    });
    let labels: rustc_hash::FxHashMap<usize, &str> = labels.collect();
    let block = |members: Range<usize>| {
        let (label, members) = (labels.get(&members.start), &body.instructions[members]);
        let line = item.placed.first_line + item.line_of(members[0].range.start()) + 1;
        Block {
            title: label.map_or_else(|| format!("line {line}"), |&label| label.to_owned()),
            lines: members
                .iter()
                .map(|member| {
                    item.text()[member.range].split_whitespace().collect::<Vec<_>>().join(" ")
                })
                .collect(),
            range: item.absolute(members[0].range.cover(members[members.len() - 1].range)),
        }
    };
    Graph::new(&body.name, &ir::structure(item.db, item.id(), position).graph, block)
}

impl Graph {
    /// Leaves out what nothing reaches, such as the padding after SASS.
    fn new(symbol: &str, flow: &flow::Graph, block: impl Fn(Range<usize>) -> Block) -> Graph {
        let shown: Vec<usize> =
            (0..flow.block_count()).filter(|&block| flow.is_reachable(block)).collect();
        let edges = shown.iter().enumerate().flat_map(|(from, &block)| {
            let shown = &shown;
            flow.successors(block).map(move |next| Edge {
                from,
                to: shown.partition_point(|&other| other < next),
                is_taken: next != block + 1,
            })
        });
        Graph {
            function: demangle::signature(symbol),
            edges: edges.collect(),
            blocks: shown.iter().map(|&index| block(flow.steps(index))).collect(),
        }
    }

    /// In Graphviz's language.
    pub fn dot(&self) -> String {
        let escape = |text: &str| {
            text.replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('&', "&amp;")
                .replace(char::is_control, " ")
        };
        let name = escape(&self.function);
        let mut dot = format!(
            "digraph \"{name}\" {{\n  label=\"{name}\";\n  labelloc=t;\n  node [shape=box, fontname=monospace];\n"
        );
        for (id, block) in self.blocks.iter().enumerate() {
            let lines: String =
                block.lines.iter().map(|line| format!("  {}\\l", escape(line))).collect();
            let _ = writeln!(dot, "  b{id} [label=\"{}:\\l{lines}\"];", escape(&block.title));
        }
        for Edge { from, to, is_taken } in &self.edges {
            let _ = writeln!(
                dot,
                "  b{from} -> b{to}{};",
                if *is_taken { "" } else { " [style=dashed]" }
            );
        }
        dot + "}\n"
    }
}
