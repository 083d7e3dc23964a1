//! Places in SASS: an offset in a function, a source line, or both.

use ptxls_syntax::ItemKind;

use super::address::Code;
use super::found::{Candidates, Match, Search};
use crate::ide::{ItemInFile, lines};
use crate::model;
use crate::model::demangle::{self, Fit};
use crate::model::origin::{Frame, path_parts};
use crate::model::sass::Listing;

/// How many of a template's instances an error names.
const MOST_INSTANCES: usize = 8;

impl Search<'_> {
    pub(super) fn in_functions(
        &mut self,
        items: &[ItemInFile],
        place: &Code,
    ) -> Result<Candidates, String> {
        let is_wanted = |item: &ItemInFile| {
            item.placed.kind == ItemKind::SassFunction
                && self.function.is_none_or(|it| it == symbol_of(*item))
        };
        let items: Vec<ItemInFile> = items.iter().copied().filter(is_wanted).collect();
        if items.is_empty() {
            return Err("this file has no instructions".to_owned());
        }
        let named = |needed: Fit| -> Vec<Candidates> {
            let typed = place.function.as_deref();
            let is_meant =
                |symbol: &str| typed.is_none_or(|it| demangle::fit(symbol, it) >= Some(needed));
            items.iter().filter_map(|&item| in_listing(item, &is_meant, place)).collect()
        };
        let mut found = named(Fit::Whole);
        if let (Some(typed), []) = (&place.function, &found[..]) {
            found = named(Fit::OtherParameters);
            if found.is_empty() {
                return inlined(&items, typed, place);
            }
            self.notes.push(format!(
                "no function has the parameters of `{typed}`, so only its name was matched"
            ));
        }
        Ok(self.prefer_source(found.concat(), place))
    }

    /// A report's source line tells builds and targets apart, since each has its own offsets.
    fn prefer_source(&mut self, mut found: Candidates, place: &Code) -> Candidates {
        let Some(stated) = &place.source else { return found };
        let disagrees = |(distance, found): &(u64, Match)| {
            *distance > 0
                || found
                    .chain
                    .as_ref()
                    .is_some_and(|it| !it.frames.iter().any(|own| is_line(own, stated)))
        };
        if !found.iter().all(disagrees) {
            found.retain(|candidate| !disagrees(candidate));
        } else if found.iter().any(|(distance, _)| *distance == 0) {
            self.notes.push(format!(
                "the instruction there was not compiled from {}:{}; the report may be of another build or target",
                stated.path, stated.line
            ));
        }
        found
    }
}

fn symbol_of(item: ItemInFile<'_>) -> &str {
    item.id().summary(item.db).functions.first().map_or("", |name| name.as_str())
}

/// Folders are not compared, since a report may come from another machine, or print none.
fn is_line(own: &Frame, stated: &Frame) -> bool {
    own.line == stated.line
        && path_parts(&own.path).next_back() == path_parts(&stated.path).next_back()
}

/// `None` unless it is the function that is meant, or holds it as a callee.
fn in_listing(
    item: ItemInFile,
    is_meant: &dyn Fn(&str) -> bool,
    place: &Code,
) -> Option<Candidates> {
    let symbol = symbol_of(item);
    let may_have_callees = || {
        let info = model::elf(item.db, item.image()).functions.get(symbol);
        info.is_some_and(|info| !info.callees.is_empty()) || item.text().contains("@function")
    };
    let is_itself = is_meant(symbol);
    if !is_itself && !may_have_callees() {
        return None;
    }
    let listing = &model::decode(item.db, item.id());
    let mut callees = listing.callees.iter();
    let start = match is_itself {
        true => 0,
        false => {
            let callee =
                callees.find(|callee| is_meant(callee.name()) || is_meant(&callee.symbol))?;
            listing.instructions[callee.first_instruction].address
        }
    };
    Some(at_place(item, listing, start, place))
}

/// `start` is the address that the offset counts from.
fn at_place(item: ItemInFile, listing: &Listing, start: u64, place: &Code) -> Candidates {
    let indices = match (place.offset, &place.source) {
        (Some(offset), _) => {
            let on_device = listing.loaded_at.and_then(|loaded_at| offset.checked_sub(loaded_at));
            at_address(listing, on_device.unwrap_or(start.saturating_add(offset)))
                .into_iter()
                .collect()
        }
        (None, Some(line)) => runs_from(item, listing, line),
        (None, None) => Vec::new(),
    };
    indices
        .into_iter()
        .map(|(distance, index)| (distance, instruction(item, listing, index)))
        .collect()
}

/// The instruction that holds an address, or else the nearest, with its distance.
fn at_address(listing: &Listing, address: u64) -> Option<(u64, usize)> {
    if let Some(index) = listing.index_at(address) {
        return Some((0, index));
    }
    let index =
        listing.instructions.partition_point(|listed| listed.address <= address).saturating_sub(1);
    let own = listing.instructions.get(index)?.address;
    let holds =
        (own..own.saturating_add(listing.generation.instruction_bytes())).contains(&address);
    Some((if holds { 0 } else { own.abs_diff(address) }, index))
}

/// The first instruction of each run that was compiled from a line.
fn runs_from(item: ItemInFile, listing: &Listing, line: &Frame) -> Vec<(u64, usize)> {
    let mut was_in_run = false;
    let starts_run = |&index: &usize| {
        let chain = lines::source_of_instruction(item, listing, index);
        let is_in_run =
            chain.is_some_and(|chain| chain.frames.iter().any(|own| is_line(own, line)));
        !std::mem::replace(&mut was_in_run, is_in_run) && is_in_run
    };
    (0..listing.instructions.len()).filter(starts_run).map(|index| (0, index)).collect()
}

/// The frame of an inlined function has the offset of the function that it was inlined into.
fn inlined(items: &[ItemInFile], typed: &str, place: &Code) -> Result<Candidates, String> {
    let name = demangle::short_name(typed);
    let symbols = items.iter().map(|&item| symbol_of(item));
    let mut instances: Vec<String> = symbols
        .filter(|symbol| demangle::short_name(symbol) == name)
        .map(demangle::signature)
        .collect();
    instances.sort();
    instances.dedup();
    if !instances.is_empty() {
        let more = if instances.len() > MOST_INSTANCES { "; …" } else { "" };
        instances.truncate(MOST_INSTANCES);
        return Err(format!(
            "no function is called `{typed}`; others of that name are {}{more}",
            instances.join("; ")
        ));
    }
    let is_meant = |frame: &Frame| match (&frame.function, &place.source) {
        (Some(own), source) => {
            demangle::fit(own, typed).is_some()
                && source.as_ref().is_none_or(|it| is_line(frame, it))
        }
        (None, source) => source.as_ref().is_some_and(|it| is_line(frame, it)),
    };
    let all = items.iter().flat_map(|&item| {
        let listing = &model::decode(item.db, item.id());
        let callees = listing.callees.iter().filter(|_| place.offset.is_some());
        let starts = callees.map(|callee| listing.instructions[callee.first_instruction].address);
        let starts = std::iter::once(0).chain(starts);
        starts.flat_map(|start| at_place(item, listing, start, place)).collect::<Vec<_>>()
    });
    let found: Candidates = all
        .filter(|(distance, found)| {
            *distance == 0 && found.chain.iter().flat_map(|it| &it.frames).any(is_meant)
        })
        .collect();
    if found.is_empty() {
        return Err(format!(
            "no function is called `{typed}`, and no line information says that it is inlined there"
        ));
    }
    Ok(found)
}

pub(super) fn instruction(item: ItemInFile, listing: &Listing, index: usize) -> Match {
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
