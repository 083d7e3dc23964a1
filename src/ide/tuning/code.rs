//! A function in either language, and how its instructions are named to the user.

use ptxls_syntax::ItemKind;
use serde::Serialize;

use crate::ide::lines::{self, InliningChain};
use crate::ide::{Cursor, ItemInFile, Location};
use crate::model::{self, Instructions};

#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub item: ItemInFile<'a>,
    /// The function's place among those of its item.
    pub position: usize,
    pub instructions: Instructions<'a>,
}

/// Where an instruction stands. A listing's have addresses, and those of PTX only lines.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Place {
    pub address: Option<u64>,
    /// In the file, from 1.
    pub line: u32,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.address {
            Some(address) => write!(f, "{address:#x}"),
            None => write!(f, "line {}", self.line),
        }
    }
}

impl<'a> Code<'a> {
    /// It is kept for the next request.
    pub fn of_sass(item: ItemInFile<'a>) -> Code<'a> {
        Code { item, position: 0, instructions: Instructions::Sass(item.listing()) }
    }

    /// An item's function at this position. It is kept for the next request.
    pub fn of(item: ItemInFile<'a>, position: usize) -> Option<Code<'a>> {
        let instructions = Instructions::of(item.db, item.id(), position)?;
        Some(Code { item, position, instructions })
    }

    /// The function at the cursor. It is kept for the next request.
    pub fn at(Cursor { item, offset }: Cursor<'a>) -> Option<Code<'a>> {
        match item.placed.kind {
            ItemKind::SassFunction => Some(Code::of_sass(item)),
            ItemKind::PtxFunction => {
                let bodies = model::ptx::bodies(item.db, item.id());
                Code::of(item, model::ptx::body_position(bodies, offset)?)
            }
            _ => None,
        }
    }

    /// Gathers what `work` finds in each function of an item. Nothing is kept, as a pass over many items needs.
    pub fn gather<T>(item: ItemInFile, work: impl Fn(Code) -> Vec<T>) -> Vec<T> {
        if item.placed.kind == ItemKind::SassFunction {
            let listing = model::decode(item.db, item.id());
            return work(Code { item, position: 0, instructions: Instructions::Sass(&listing) });
        }
        let bodies = model::ptx::resolve_bodies(item.db, item.id(), &item.parse());
        let code =
            |(position, body)| Code { item, position, instructions: Instructions::Ptx(body) };
        bodies.iter().enumerate().map(code).flat_map(work).collect()
    }

    pub fn place(self, index: usize) -> Place {
        let start = self.instructions.code_range(index).start();
        Place {
            address: match self.instructions {
                Instructions::Sass(listing) => Some(listing.instructions[index].address),
                Instructions::Ptx(_) => None,
            },
            line: self.item.placed.first_line + self.item.line_of(start) + 1,
        }
    }

    /// It is the opcode's, from where the editor's definition leads on to what the instruction waited for.
    pub fn location(self, index: usize) -> Location {
        self.item.location(self.instructions.mnemonic_range(index))
    }

    /// The instruction on one line, without its address and its semicolon.
    pub fn text(self, index: usize) -> String {
        let text = &self.item.text()[self.instructions.code_range(index)];
        text.trim_end_matches(';').split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Its opcode with the modifiers.
    pub fn mnemonic(self, index: usize) -> String {
        self.item.text()[self.instructions.mnemonic_range(index)].to_owned()
    }

    pub fn source(self, index: usize) -> Option<InliningChain> {
        match self.instructions {
            Instructions::Sass(listing) => lines::source_of_instruction(self.item, listing, index),
            Instructions::Ptx(body) => {
                lines::source_of_ptx(self.item, body.instructions[index].range.start())
            }
        }
    }
}

/// Such as `gemm.cu:49`: the instruction's own line, and its file without the folders.
pub fn short_source(source: &InliningChain) -> String {
    let frame = &source.frames[0];
    let name = model::origin::path_parts(&frame.path).next_back().unwrap_or_default();
    format!("{name}:{}", frame.line)
}
