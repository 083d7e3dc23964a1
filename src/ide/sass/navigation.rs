//! Definition, references and highlights: of values in registers, of branch targets and of waits.

use ptxls_syntax::TextRange;
use ptxls_syntax::sass::OperandKind;

use super::outline::heading;
use super::place::{instruction_on_line, registers_at};
use super::targets::{jumps_to, targets};
use crate::ide::{Access, Cursor, Highlight, ItemInFile, Location, tuning};
use crate::ir::flow::RegisterId;
use crate::ir::{self, Mention};
use crate::isa::sass::Opcode;
use crate::model::sass::Listing;
use crate::{analysis, model};

/// Where instructions name a register that they write, or that they read.
fn places(
    item: ItemInFile,
    instructions: &[usize],
    register: RegisterId,
    is_written: bool,
) -> Vec<TextRange> {
    let mut ranges = Vec::new();
    for &instruction in instructions {
        let (before, mentions) = (ranges.len(), item.lifted().mentions(instruction).iter());
        let named = mentions.filter(|mention| {
            mention.is_written == is_written && mention.ids().any(|own| own == register)
        });
        ranges.extend(named.map(|mention| mention.range));
        // A call writes registers that it does not name.
        if ranges.len() == before {
            ranges.push(item.listing().instructions[instruction].syntax.mnemonic.range());
        }
    }
    ranges
}

/// The writes, or else the reads, that share a value with the registers that instruction `index` mentions.
fn chain(item: ItemInFile, index: usize, mention: Mention, access: Access) -> Vec<TextRange> {
    let (function, Some(ssa)) = (item.lifted(), ir::ssa(item.db, item.id(), 0)) else {
        return Vec::new();
    };
    let mut ranges =
        Vec::from_iter((access == Access::Read && !mention.is_written).then_some(mention.range));
    for register in mention.ids() {
        let writers = if mention.is_written {
            vec![index]
        } else {
            function.writes_reaching(ssa, index, register)
        };
        ranges.extend(match access {
            Access::Read => {
                places(item, &function.reads_fed_by(ssa, &writers, register), register, false)
            }
            _ => places(item, &writers, register, true),
        });
    }
    ranges.sort_by_key(|range| range.start());
    ranges.dedup();
    ranges
}

pub fn definition(Cursor { item, offset }: Cursor) -> Vec<Location> {
    let listing = item.listing();
    let Some(index) = instruction_on_line(item, listing, offset) else { return Vec::new() };
    let syntax = &listing.instructions[index].syntax;
    let instructions = |indexes: Vec<usize>| -> Vec<Location> {
        indexes
            .into_iter()
            .map(|index| item.location(listing.instructions[index].syntax.code_range))
            .collect()
    };
    let setters = || {
        let measured = tuning::awaited_in_profile(tuning::Code::of_sass(item), index);
        if !measured.is_empty() {
            return measured;
        }
        let mut setters: Vec<usize> = analysis::barrier_setters(item.db, item.id(), index)
            .into_iter()
            .flat_map(|(_, setters)| setters)
            .collect();
        setters.sort_unstable();
        setters.dedup();
        instructions(setters)
    };
    if !syntax.code_range.contains_inclusive(offset) {
        return setters();
    }
    if let Some(used) = registers_at(item, index, offset) {
        return chain(item, index, used, Access::Write)
            .into_iter()
            .map(|range| item.location(range))
            .collect();
    }
    let operand = syntax.operands.iter().find(|operand| operand.range.contains_inclusive(offset));
    let found = match operand.map(|operand| &operand.kind) {
        Some(OperandKind::Symbol(name)) => {
            Vec::from_iter(label_or_function(item, listing, &name.text))
        }
        Some(OperandKind::Relocation { symbol, label, .. }) => {
            Vec::from_iter(label_or_function(item, listing, &label.as_ref().unwrap_or(symbol).text))
        }
        _ => instructions(targets(item, index)),
    };
    if found.is_empty()
        && (operand.is_none() || listing.instructions[index].opcode == Some(Opcode::DEPBAR))
    {
        setters()
    } else {
        found
    }
}

fn label_or_function(item: ItemInFile, listing: &Listing, name: &str) -> Option<Location> {
    if let Some(&(_, range)) = listing.labels.get(name) {
        return Some(item.location(range));
    }
    let function = item.of(*model::functions_by_name(item.db, item.image()).get(name)?)?;
    Some(function.location(heading(function)))
}

/// What the cursor is on, with the places that use it.
fn mentions(Cursor { item, offset }: Cursor) -> Vec<(TextRange, Access)> {
    let listing = item.listing();
    let label =
        listing.labels.values().find(|(_, range)| range.contains_inclusive(offset)).copied();
    let Some(index) = label.map(|(index, _)| index).or(instruction_on_line(item, listing, offset))
    else {
        return Vec::new();
    };
    let mut target = index;
    if let Some(listed) = listing
        .instructions
        .get(index)
        .filter(|listed| listed.syntax.code_range.contains_inclusive(offset))
    {
        if let Some(used) = registers_at(item, index, offset) {
            let with = |access| {
                chain(item, index, used, access).into_iter().map(move |range| (range, access))
            };
            return with(Access::Write).chain(with(Access::Read)).collect();
        }
        match targets(item, index)[..] {
            [only] => target = only,
            _ if listed.syntax.mnemonic.range().contains_inclusive(offset) => {}
            _ => return Vec::new(),
        }
    }
    let mut mentions: Vec<_> = jumps_to(item, target)
        .map(|jump| (listing.instructions[jump].syntax.code_range, Access::Read))
        .collect();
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
    mentions.into_iter().map(|(range, _)| cursor.item.location(range)).collect()
}

pub fn highlights(cursor: Cursor) -> Vec<Highlight> {
    mentions(cursor)
        .into_iter()
        .map(|(range, access)| Highlight { range: cursor.item.absolute(range), access })
        .collect()
}
