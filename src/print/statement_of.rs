//! The statement of C++ that a SASS instruction is part of.

use ptxls_syntax::TextRange;
use rustc_hash::FxHashSet;

use super::cuda;
use super::globals::Globals;
use super::options::{Form, Options};
use super::statement::Printer;
use super::subject::{Subject, Surroundings};
use crate::ir;
use crate::isa::Generation;
use crate::model::memory::Layout;
use crate::model::{self, Db, Item};

/// The first hover after an edit waits for the whole function, so a longer one goes without.
const MOST_INSTRUCTIONS: usize = 10_000;

#[derive(Default)]
struct Statements {
    lines: Vec<String>,
    /// Each instruction's text in its item, with its line, in order.
    homes: Vec<(TextRange, u32)>,
}

#[salsa::tracked(returns(as_ref), lru = 8, no_eq)]
fn statements(db: &dyn Db, item: Item) -> Option<Statements> {
    let (listing, image) = (model::listing(db, item), item.image(db));
    (listing.generation >= Generation::Maxwell && listing.instructions.len() <= MOST_INSTRUCTIONS)
        .then_some(())?;
    let (layout, options) = (
        Layout::of_listing(db, image, listing),
        Options { form: Form::Cuda, ..Options::default() },
    );
    let around = Surroundings { options, defined: FxHashSet::default(), source_lines: None };
    let printer = Printer { listing, function: ir::function_at(db, item, 0) };
    let mut printed =
        cuda::print_function(&Subject::new(printer, &layout, item.text(db), &around)?)?;
    let globals = Globals::new(
        layout.elf,
        listing.generation,
        &printed.requirements,
        Vec::from_iter(printed.literals.take()),
        true,
    );
    cuda::module_header(&globals, listing.target, vec![&mut printed]);
    let lines = printed
        .text
        .lines()
        .map(|line| line.trim().trim_start_matches("} ").trim_end_matches(" {").to_owned());
    Some(Statements {
        lines: lines.collect(),
        homes: printed.lines.into_iter().map(|(range, lines)| (range, lines.start)).collect(),
    })
}

/// The result is `None` for an instruction on which no effect depends.
pub fn statement_of(db: &dyn Db, item: Item, instruction: usize) -> Option<&str> {
    let (statements, range) =
        (statements(db, item)?, model::listing(db, item).instructions[instruction].range);
    let position =
        statements.homes.binary_search_by_key(&range.start(), |home| home.0.start()).ok()?;
    let line = statements.lines.get(statements.homes[position].1 as usize)?;
    Some(line.as_str()).filter(|line| line.len() > 1 && !line.starts_with("//"))
}
