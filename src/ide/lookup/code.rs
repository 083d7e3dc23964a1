//! Addresses of instructions: offsets in a listing, and GPGPU-Sim's program counters.

use ptxls_syntax::ptx::{self, Block, Statement};
use ptxls_syntax::{ItemKind, Language, TextRange};

use super::found::{Candidates, Match};
use crate::ide::{ItemInFile, lines};
use crate::ir::{self, Operator, Style};
use crate::isa::Generation;
use crate::model::memory::Layout;
use crate::model::memory::simulator::{INSTRUCTION_BYTES, instruction_bytes};
use crate::model::sass::Listing;
use crate::model::{self, demangle};

/// `typed` is the function's name as a tool printed it, and `wanted` a symbol that the user chose.
pub(super) fn in_functions(
    items: &[ItemInFile],
    wanted: Option<&str>,
    typed: Option<&str>,
    offset: u64,
) -> Result<Candidates, String> {
    let is_meant = |symbol: &str| typed.is_none_or(|typed| demangle::is_called(symbol, typed));
    // A sanitizer writes `const float *` where the demangler writes `float const*`.
    let bare = typed.map(|typed| {
        typed.split(['(', '<']).next().unwrap_or(typed).rsplit(' ').next().unwrap_or(typed)
    });
    let is_similar = |symbol: &str| bare.is_none_or(|bare| demangle::is_called(symbol, bare));
    for is_match in [&is_meant as &dyn Fn(&str) -> bool, &is_similar] {
        let found: Vec<Candidates> = match items.first().map(|item| item.language()) {
            Some(Language::Ptx) if typed.is_none() => return in_modules(items, wanted, offset),
            Some(Language::Ptx) => ptx_functions(items)
                .filter(|function| is_match(&function.name))
                .map(|function| function.at(offset))
                .collect(),
            _ => items
                .iter()
                .filter_map(|&item| in_listing(item, wanted, is_match, offset))
                .collect(),
        };
        if !found.is_empty() {
            return Ok(found.concat());
        }
    }
    Err(typed.map_or("this file has no instructions".to_owned(), |typed| {
        format!("no function is called `{typed}`")
    }))
}

/// `None` unless it is the function that is meant, or holds it as a callee.
fn in_listing(
    item: ItemInFile,
    wanted: Option<&str>,
    is_match: &dyn Fn(&str) -> bool,
    offset: u64,
) -> Option<Candidates> {
    let name = item.id().summary(item.db).functions.first().map_or("", |name| name.as_str());
    let may_have_callees = || {
        model::elf(item.db, item.image())
            .functions
            .get(name)
            .is_some_and(|info| !info.callees.is_empty())
            || item.text().contains("@function")
    };
    if item.placed.kind != ItemKind::SassFunction
        || wanted.is_some_and(|wanted| wanted != name)
        || !(is_match(name) || may_have_callees())
    {
        return None;
    }
    let listing = &model::decode(item.db, item.id());
    let start = match is_match(name) {
        true => 0,
        false => {
            listing.instructions[listing
                .callees
                .iter()
                .find(|callee| is_match(callee.name()) || is_match(&callee.symbol))?
                .first_instruction]
                .address
        }
    };
    let address = start.saturating_add(offset);
    let after = listing.instructions.partition_point(|listed| listed.address <= address);
    let size = listing.generation.instruction_bytes();
    let index = listing
        .index_at(address)
        .or(after.checked_sub(1))
        .or((after < listing.instructions.len()).then_some(after))?;
    let own = listing.instructions[index].address;
    let distance = if listing.index_at(address).is_some()
        || (own..own.saturating_add(size)).contains(&address)
    {
        0
    } else {
        own.abs_diff(address)
    };
    Some(vec![(distance, instruction(item, listing, index))])
}

fn instruction(item: ItemInFile, listing: &Listing, index: usize) -> Match {
    let (listed, kernel) =
        (&listing.instructions[index], listing.name.as_deref().unwrap_or_default());
    let (symbol, start) = listing.callee_of(index).map_or((kernel, 0), |callee| {
        (callee.name(), listing.instructions[callee.first_instruction].address)
    });
    let name =
        format!("{}+{:#x}", demangle::qualified_name(symbol), listed.address.wrapping_sub(start));
    Match {
        symbol: symbol.to_owned(),
        location: Some(item.location(listed.syntax.code_range)),
        ..Match::in_function(
            item,
            listing.name.as_deref(),
            name.trim_start_matches('+').to_owned(),
            listed.syntax.code(item.text()),
        )
    }
    .compiled_from(lines::source_of_instruction(item, listing, index))
}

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

/// The counter runs through each module that has one of `parts`.
pub(super) fn in_modules(
    items: &[ItemInFile],
    wanted: Option<&str>,
    counter: u64,
) -> Result<Candidates, String> {
    let mut found = Vec::new();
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
                found.extend(in_functions(own, wanted, None, counter).unwrap_or_default());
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
    Ok(found)
}
