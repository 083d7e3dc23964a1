//! Definition, references and highlights: of values in registers, of branch targets and of waits.

use ptxls_syntax::sass::OperandKind;
use ptxls_syntax::{TextRange, TextSize};

use super::instruction_on_line;
use super::targets::targets;
use crate::ide::{Access, Cursor, Highlight, Location, Part};
use crate::ir::flow::{RegisterId, Values};
use crate::ir::register_ids;
use crate::isa::sass::RegisterUse;
use crate::model;
use crate::model::sass::Listing;

/// The writes and the reads that share a value.
#[derive(Default)]
struct Chain {
    writes: Vec<TextRange>,
    reads: Vec<TextRange>,
}

/// Follows the registers that `used` names, in instruction `index`.
fn chain(listing: &Listing, index: usize, used: RegisterUse) -> Chain {
    let (graph, accesses) = (listing.graph(), listing.accesses(|_, _| {}));
    let Some(values) = Values::new(&graph, &accesses, |_| true) else { return Chain::default() };
    let mention = |instruction: usize, register: RegisterId, is_written: bool| {
        let uses = listing.register_uses(instruction).into_iter();
        let named = uses.filter(|other| {
            other.is_written == is_written && register_ids(other).any(|own| own == register)
        });
        let ranges: Vec<TextRange> = named.map(|other| other.range).collect();
        // A call writes registers that it does not name.
        if ranges.is_empty() {
            vec![listing.instructions[instruction].syntax.mnemonic.range()]
        } else {
            ranges
        }
    };
    let mut chain = Chain::default();
    for register in register_ids(&used) {
        let writers =
            if used.is_written { vec![index] } else { values.writes_reaching(index, register) };
        chain.writes.extend(writers.iter().flat_map(|&writer| mention(writer, register, true)));
        chain.reads.extend(
            values
                .reads_fed_by(&writers, register)
                .into_iter()
                .flat_map(|reader| mention(reader, register, false)),
        );
    }
    chain.reads.extend((!used.is_written).then_some(used.range));
    for ranges in [&mut chain.writes, &mut chain.reads] {
        ranges.sort_by_key(|range| range.start());
        ranges.dedup();
    }
    chain
}

/// The registers under the cursor. An address may name several, as `desc[UR4][R2.64]` does.
pub(in crate::ide) fn registers_at(
    part: Part,
    listing: &Listing,
    index: usize,
    offset: TextSize,
) -> Option<RegisterUse> {
    let mut uses = listing.register_uses(index);
    uses.retain(|used| used.range.contains_inclusive(offset));
    let token = part.tree().root().token_at(offset).map(|token| token.split_at_dot().0.text);
    let named = token.and_then(ptxls_syntax::sass::Register::parse);
    let is_named = |used: &&RegisterUse| {
        named.is_some_and(|named| (named.class, named.index) == (used.class, Some(used.first)))
    };
    let is_in_address = listing.instructions[index]
        .syntax
        .operands
        .iter()
        .any(|operand| operand.address().is_some() && operand.range.contains_inclusive(offset));
    uses.iter().find(is_named).or(uses.first().filter(|_| !is_in_address)).copied()
}

pub fn definition(Cursor { part, offset }: Cursor) -> Vec<Location> {
    let listing = model::listing(part.db, part.entry.item, part.tree());
    let Some(index) = instruction_on_line(part, &listing, offset) else { return Vec::new() };
    let syntax = &listing.instructions[index].syntax;
    let instructions = |indexes: Vec<usize>| -> Vec<Location> {
        indexes
            .into_iter()
            .map(|index| part.location(listing.instructions[index].syntax.code_range))
            .collect()
    };
    let setters = || {
        let mut setters: Vec<usize> =
            listing.barrier_setters(index).into_iter().flat_map(|(_, setters)| setters).collect();
        setters.sort_unstable();
        setters.dedup();
        instructions(setters)
    };
    if !syntax.code_range.contains_inclusive(offset) {
        return setters();
    }
    if let Some(used) = registers_at(part, &listing, index, offset) {
        return chain(&listing, index, used)
            .writes
            .into_iter()
            .map(|range| part.location(range))
            .collect();
    }
    let operand = syntax.operands.iter().find(|operand| operand.range.contains_inclusive(offset));
    let found = match operand.map(|operand| &operand.kind) {
        Some(
            OperandKind::Symbol(name)
            | OperandKind::Relocation { label: Some(name), .. }
            | OperandKind::Relocation { symbol: name, .. },
        ) => label_or_function(part, &listing, name.text).into_iter().collect(),
        _ => instructions(targets(&listing, &listing.popped_targets(), index)),
    };
    if found.is_empty() && (operand.is_none() || syntax.opcode() == "DEPBAR") {
        setters()
    } else {
        found
    }
}

fn label_or_function(part: Part, listing: &Listing, name: &str) -> Option<Location> {
    if let Some(&(_, range)) = listing.labels.get(name) {
        return Some(part.location(range));
    }
    let function = part.of(*model::functions_by_name(part.db, part.image()).get(name)?)?;
    Some(function.location(super::heading(function)))
}

/// What the cursor is on, with the places that use it.
fn mentions(Cursor { part, offset }: Cursor) -> Vec<(TextRange, Access)> {
    let listing = model::listing(part.db, part.entry.item, part.tree());
    let label =
        listing.labels.values().find(|(_, range)| range.contains_inclusive(offset)).copied();
    let Some(index) = label.map(|(index, _)| index).or(instruction_on_line(part, &listing, offset))
    else {
        return Vec::new();
    };
    let popped = listing.popped_targets();
    let mut target = index;
    if let Some(listed) = listing
        .instructions
        .get(index)
        .filter(|listed| listed.syntax.code_range.contains_inclusive(offset))
    {
        if let Some(used) = registers_at(part, &listing, index, offset) {
            let Chain { writes, reads } = chain(&listing, index, used);
            let with = |ranges: Vec<TextRange>, access| {
                ranges.into_iter().map(move |range| (range, access))
            };
            return with(writes, Access::Write).chain(with(reads, Access::Read)).collect();
        }
        match targets(&listing, &popped, index)[..] {
            [only] => target = only,
            _ if listed.syntax.mnemonic.range().contains_inclusive(offset) => {}
            _ => return Vec::new(),
        }
    }
    let jumps = (0..listing.instructions.len())
        .filter(|&other| targets(&listing, &popped, other).contains(&target));
    let mut mentions: Vec<_> =
        jumps.map(|jump| (listing.instructions[jump].syntax.code_range, Access::Read)).collect();
    let own = label
        .map(|(_, range)| range)
        .or(listing.instructions.get(target).map(|listed| listed.syntax.code_range));
    mentions.extend(own.filter(|_| !mentions.is_empty()).map(|range| (range, Access::Write)));
    mentions
}

pub fn references(cursor: Cursor, with_declaration: bool) -> Vec<Location> {
    let mut mentions = mentions(cursor);
    mentions.retain(|&(_, access)| with_declaration || access == Access::Read);
    mentions.sort_by_key(|(range, _)| range.start());
    mentions.into_iter().map(|(range, _)| cursor.part.location(range)).collect()
}

pub fn highlights(cursor: Cursor) -> Vec<Highlight> {
    mentions(cursor)
        .into_iter()
        .map(|(range, access)| Highlight { range: cursor.part.absolute(range), access })
        .collect()
}
