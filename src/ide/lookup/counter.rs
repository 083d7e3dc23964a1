//! GPGPU-Sim's program counters, which run through the PTX of a whole module.

use ptxls_syntax::ptx::{self, Block, Statement};
use ptxls_syntax::{ItemKind, Language, TextRange};

use super::address::Code;
use super::code::instruction;
use super::found::{Candidates, Match, Search};
use crate::ide::{ItemInFile, lines};
use crate::ir::{self, Operator, Style};
use crate::isa::Generation;
use crate::model::memory::Layout;
use crate::model::memory::simulator::{INSTRUCTION_BYTES, instruction_bytes};
use crate::model::origin::Frame;
use crate::model::{self, demangle};

/// A function as the simulator counts it.
struct Counted<'a> {
    item: ItemInFile<'a>,
    name: String,
    /// Each instruction's size, and where it is: its text in PTX, or its index in a listing.
    instructions: Vec<(u64, Source)>,
}

#[derive(Clone, Copy)]
enum Source {
    Ptx(TextRange),
    Sass(usize),
}

fn count_block(block: Block, instructions: &mut Vec<(u64, Source)>) {
    for statement in block.statements() {
        match statement {
            Statement::Instruction(instruction) => instructions.push((
                instruction_bytes(&instruction.mnemonic()),
                Source::Ptx(instruction.range()),
            )),
            Statement::Block(inner) => count_block(inner, instructions),
            _ => {}
        }
    }
}

fn ptx_functions<'a>(items: &[ItemInFile<'a>]) -> impl Iterator<Item = Counted<'a>> {
    items.iter().filter(|item| item.placed.kind == ItemKind::PtxFunction).flat_map(|&item| {
        let count = |statement: Statement| {
            let Statement::Function(function) = statement else { return None };
            let mut instructions = Vec::new();
            count_block(function.body?, &mut instructions);
            Some(Counted { item, name: function.name?.text.to_owned(), instructions })
        };
        ptx::statements(&item.parse()).filter_map(count).collect::<Vec<_>>()
    })
}

/// A Tesla listing, as the PTXPlus that the simulator's converter makes of it.
fn converted(item: ItemInFile) -> Counted {
    let listing = model::decode(item.db, item.id());
    let layout = Layout::of_listing(item.db, item.image(), &listing);
    let function = ir::convert(&listing, &layout, Style::Compatible).function;
    let printed = function
        .operations()
        .iter()
        .filter(|operation| !matches!(operation.operator, Operator::Opaque { .. }));
    let sizes = printed.map(|operation| {
        (
            INSTRUCTION_BYTES >> u8::from(operation.is_half_size),
            Source::Sass(operation.instruction as usize),
        )
    });
    // The converter ends each kernel with an `exit` of its own.
    let exit = listing
        .instructions
        .len()
        .checked_sub(1)
        .map(|last| (INSTRUCTION_BYTES, Source::Sass(last)));
    Counted {
        item,
        name: listing.name.as_deref().unwrap_or_default().to_owned(),
        instructions: sizes.chain(exit).collect(),
    }
}

impl Counted<'_> {
    fn size(&self) -> u64 {
        self.instructions
            .iter()
            .map(|(size, _)| size)
            .sum::<u64>()
            .next_multiple_of(INSTRUCTION_BYTES)
    }

    /// The instruction at an offset from the function's start, or else its last.
    fn at(&self, offset: u64) -> Candidates {
        let placed = self.instructions.iter().scan(0, |end, &(size, source)| {
            Some((std::mem::replace(end, *end + size), size, source))
        });
        let Some((start, size, source)) = placed.take_while(|&(start, ..)| start <= offset).last()
        else {
            return Vec::new();
        };
        let item = self.item;
        let found = match source {
            Source::Sass(index) => instruction(item, item.listing(), index),
            Source::Ptx(range) => Match {
                symbol: self.name.clone(),
                location: Some(item.location(range)),
                ..Match::in_function(
                    item,
                    Some(&self.name),
                    format!("{}+{start:#x}", demangle::qualified_name(&self.name)),
                    item.text()[range].split_whitespace().collect::<Vec<_>>().join(" "),
                )
            }
            .compiled_from(lines::source_of_ptx(item, range.start())),
        };
        vec![(offset.saturating_sub(start + size - 1), found)]
    }
}

/// The first instruction on a line of a PTX file, counted from 1.
fn on_line(items: &[ItemInFile], line: u32) -> Option<Match> {
    let line = line.checked_sub(1)?;
    let item = *items.iter().rfind(|item| item.placed.first_line <= line)?;
    // The simulator numbers the lines of the PTX that it took out of a dump, and not the dump's.
    item.image().items_of_kind(item.db, ItemKind::PtxDumpHeader).next().is_none().then_some(())?;
    let wanted = item.line(line - item.placed.first_line)?;
    let is_on_line =
        |source: &Source| matches!(source, Source::Ptx(range) if range.intersect(wanted).is_some());
    ptx_functions(&[item]).find_map(|function| {
        let index = function.instructions.iter().position(|(_, source)| is_on_line(source))?;
        let offset = function.instructions[..index].iter().map(|(size, _)| size).sum();
        Some(function.at(offset).pop()?.1)
    })
}

impl Search<'_> {
    /// The counter depends on which modules the simulator loaded first, so a line beside it is trusted more.
    pub(super) fn by_simulator(
        &mut self,
        items: &[ItemInFile],
        counter: u64,
        line: Option<&Frame>,
        opcode: Option<&str>,
    ) -> Candidates {
        let counted = self.in_modules(items, counter);
        let is_ptx = items.first().is_some_and(|item| item.language() == Language::Ptx);
        let Some(Frame { path, line, .. }) = line.filter(|_| is_ptx) else { return counted };
        let is_quoted = |found: &Match| opcode.is_none_or(|it| found.description.contains(it));
        let Some(stated) = on_line(items, *line).filter(is_quoted) else {
            self.notes.push(format!(
                "line {line} here is not the instruction at {path}:{line}, so only the PC was used"
            ));
            return counted;
        };
        if !counted
            .iter()
            .any(|(distance, found)| *distance == 0 && found.location == stated.location)
        {
            self.notes.push(format!(
                "PC={counter:#05x} is not on line {line} of this module alone; the line was used"
            ));
        }
        vec![(0, stated)]
    }

    /// The counter runs through each module that has one of `items`.
    pub(super) fn in_modules(&mut self, items: &[ItemInFile], counter: u64) -> Candidates {
        let (mut found, wanted) = (Vec::new(), self.function);
        for own in items.chunk_by(|left, right| left.image() == right.image()) {
            let first = own[0];
            let module: Vec<ItemInFile> = ItemInFile::all(first.snapshot, first.file, None)
                .filter(|item| item.image() == first.image())
                .collect();
            let is_tesla = first
                .image()
                .target(first.db)
                .is_some_and(|target| target.generation() == Some(Generation::Tesla));
            let functions: Box<dyn Iterator<Item = Counted>> = match first.language() {
                Language::Ptx => Box::new(ptx_functions(&module)),
                // The converter prints the kernels in reverse order.
                _ if is_tesla => Box::new(
                    module
                        .iter()
                        .rev()
                        .filter(|item| item.placed.kind == ItemKind::SassFunction)
                        .map(|&item| converted(item)),
                ),
                _ => {
                    let place = Code { offset: Some(counter), ..Code::default() };
                    found.extend(self.in_functions(own, &place).unwrap_or_default());
                    continue;
                }
            };
            let (mut start, mut last) = (0, None);
            for function in functions {
                let Some(offset) = counter.checked_sub(start) else { break };
                start += function.size();
                last = if wanted.is_none_or(|wanted| wanted == function.name) {
                    Some((function, offset))
                } else {
                    last
                };
            }
            found.extend(last.into_iter().flat_map(|(function, offset)| function.at(offset)));
        }
        found
    }
}
