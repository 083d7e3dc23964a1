//! The control-flow graph of a SASS or PTX function.

use std::fmt::Write;
use std::ops::Range;

use ptxls_syntax::{ItemKind, TextRange, TextSize};

use super::ItemInFile;
use super::tuning::{Code, LoopReport};
use crate::analysis::loops;
use crate::ir;
use crate::model::ptx::{Body, SymbolKind};
use crate::model::{self, FileId, Instructions, Item, Snapshot, demangle};

pub struct Graph {
    pub function: String,
    /// The function without its scopes, template arguments and parameters.
    pub name: String,
    pub blocks: Vec<Block>,
    pub edges: Vec<Edge>,
    /// Each comes before the loops inside it.
    pub loops: Vec<Loop>,
}

#[derive(serde::Serialize)]
pub struct Loop {
    pub title: String,
    pub figures: Vec<String>,
    /// The block with which each iteration starts.
    pub header: usize,
    /// The smallest loop that holds it.
    pub parent: Option<usize>,
    pub depth: usize,
}

pub struct Block {
    /// Its label, callee or address.
    pub title: String,
    pub lines: Vec<String>,
    pub range: TextRange,
    /// The smallest loop that holds it.
    pub innermost_loop: Option<usize>,
}

pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// Whether control jumps, and does not just run on.
    pub is_taken: bool,
    /// Whether it starts a loop's next iteration.
    pub is_back: bool,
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
                |callee| demangle::heading(callee.name()),
            ),
            lines: members.iter().map(|listed| listed.syntax.code(item.text())).collect(),
            range: item.absolute(members[0].range.cover(members[members.len() - 1].range)),
            innermost_loop: None,
        }
    };
    Graph::new(listing.name.as_deref().unwrap_or("pasted"), Code::of_sass(item), block)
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
            innermost_loop: None,
        }
    };
    Graph::new(&body.name, Code { item, position, instructions: Instructions::Ptx(body) }, block)
}

impl Graph {
    /// Leaves out what nothing reaches, such as the padding after SASS.
    fn new(symbol: &str, code: Code, block: impl Fn(Range<usize>) -> Block) -> Graph {
        let (db, item) = (code.item.db, code.item.id());
        let structure = ir::structure(db, item, code.position);
        let flow = &structure.graph;
        let shown: Vec<usize> =
            (0..flow.block_count()).filter(|&block| flow.is_reachable(block)).collect();
        let id_of =
            |instruction| shown.partition_point(|&other| other < flow.block_of(instruction));
        let mut blocks: Vec<Block> = shown.iter().map(|&index| block(flow.steps(index))).collect();

        let found =
            loops::find(code.instructions, ir::function_at(db, item, code.position), structure);
        for (position, found) in found.iter().enumerate() {
            found
                .own
                .iter()
                .for_each(|run| blocks[id_of(run.start)].innermost_loop = Some(position));
        }
        let describe = |(report, found): (LoopReport, &loops::Loop)| Loop {
            title: report.title(),
            figures: report.figures(),
            header: id_of(found.header),
            parent: found.parent,
            depth: found.depth,
        };
        let nest = structure.loops.iter().flat_map(|nest| nest.all());
        let nest =
            nest.filter(|it| blocks[id_of(flow.steps(it.header).start)].innermost_loop.is_some());
        let back_edges: rustc_hash::FxHashSet<(usize, usize)> =
            nest.flat_map(|it| it.latches.iter().map(|&latch| (latch, it.header))).collect();

        let edges = shown.iter().enumerate().flat_map(|(from, &block)| {
            let (shown, back_edges) = (&shown, &back_edges);
            flow.successors(block).map(move |next| Edge {
                from,
                to: shown.partition_point(|&other| other < next),
                is_taken: next != block + 1,
                is_back: back_edges.contains(&(block, next)),
            })
        });
        Graph {
            function: demangle::signature(symbol),
            name: demangle::short_name(symbol),
            edges: edges.collect(),
            blocks,
            loops: LoopReport::all(code, &found).into_iter().zip(&found).map(describe).collect(),
        }
    }

    /// In Graphviz's language.
    pub fn dot(&self) -> String {
        let name = escape(&self.function);
        let mut dot = format!(
            "digraph \"{name}\" {{\n  label=\"{name}\";\n  labelloc=t;\n  node [shape=box, fontname=monospace];\n"
        );
        for (id, block) in self.blocks.iter().enumerate() {
            let lines: String =
                block.lines.iter().map(|line| format!("  {}\\l", escape(line))).collect();
            let _ = writeln!(dot, "  b{id} [label=\"{}:\\l{lines}\"];", escape(&block.title));
        }
        self.add_clusters(&mut dot);
        for Edge { from, to, is_taken, is_back } in &self.edges {
            let style = match (is_taken, is_back) {
                (true, false) => "",
                (false, false) => " [style=dashed]",
                (true, true) => " [color=darkorange, penwidth=2]",
                (false, true) => " [style=dashed, color=darkorange, penwidth=2]",
            };
            let _ = writeln!(dot, "  b{from} -> b{to}{style};");
        }
        dot + "}\n"
    }

    /// Graphviz draws a frame round each cluster.
    fn add_clusters(&self, dot: &mut String) {
        let mut members = vec![String::new(); self.loops.len()];
        for (id, block) in self.blocks.iter().enumerate() {
            block.innermost_loop.into_iter().for_each(|it| members[it] += &format!(" b{id};"));
        }
        let (mut outermost, mut inner) = (Vec::new(), vec![Vec::new(); self.loops.len()]);
        for (position, found) in self.loops.iter().enumerate().rev() {
            found.parent.map_or(&mut outermost, |parent| &mut inner[parent]).push(Some(position));
        }
        // `None` stands for the end of a cluster.
        let mut pending = outermost;
        while let Some(next) = pending.pop() {
            let Some(position) = next else {
                dot.push_str("  }\n");
                continue;
            };
            let found = &self.loops[position];
            let lines = std::iter::once(&found.title).chain(&found.figures);
            let label: String = lines.map(|line| escape(line) + "\\l").collect();
            let _ = writeln!(
                dot,
                "  subgraph cluster_{position} {{\n    label=\"{label}\"; labeljust=l; color=darkorange;{}",
                members[position]
            );
            pending.push(None);
            pending.append(&mut inner[position]);
        }
    }
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
        .replace(char::is_control, " ")
}
