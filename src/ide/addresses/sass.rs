//! The memory that a listing's operands name, and what its registers point to.

use std::ops::Range;

use ptxls_syntax::sass::OperandKind;
use ptxls_syntax::{TextRange, TextSize};
use smol_str::SmolStr;

use super::declarations::declaration;
use super::named::{Named, describe_pointer};
use crate::analysis::pointers::{Amount, Base, Fact, Pointer, Pointers, WINDOW_BITS};
use crate::ide::markdown::code;
use crate::ide::sass::place::{instruction_on_line, registers_at};
use crate::ide::{Cursor, InlayHint, ItemInFile, Location};
use crate::ir::{self, Register, SymbolId, SymbolKind};
use crate::isa::Space;
use crate::isa::sass::Opcode;
use crate::model;
use crate::model::memory::{Layout, Region, RegionKind};
use crate::model::sass::{Brackets, Listing};

/// What is known of the addresses in one SASS function.
struct ListingAddresses<'a> {
    item: ItemInFile<'a>,
    listing: &'a Listing,
    layout: Layout<'a>,
    pointers: Pointers<'a>,
}

/// Whether an address is the stack pointer plus a constant.
fn is_in_frame(address: &Brackets) -> bool {
    address.space == Space::Local
        && address.registers.map(|named| Register::of(named?))
            == [Some(Register::STACK_POINTER), None]
}

impl<'a> ListingAddresses<'a> {
    fn of(item: ItemInFile<'a>) -> ListingAddresses<'a> {
        let listing = item.listing();
        let layout = Layout::of_listing(item.db, item.image(), listing);
        ListingAddresses { item, listing, layout, pointers: Pointers::of(item.db, item.id(), 0) }
    }

    fn positions(&self, index: usize) -> Range<usize> {
        0..self.listing.instructions[index].syntax.operands.len()
    }

    fn name(&self, index: usize, position: usize) -> Option<Named> {
        let listed = &self.listing.instructions[index];
        let (operand, range) =
            (&listed.syntax.operands[position], listed.syntax.operands[position].range);
        let Some(address) = self.listing.brackets(index, position) else {
            // cuobjdump prints zero where the loader will patch in an address.
            let patched = self
                .layout
                .relocation_in_code(listed.address)
                .filter(|_| operand.kind == OperandKind::Hex(0));
            let region = Region::address_of(patched?);
            return Some(Named {
                range,
                address: region.start,
                region,
                is_indexed: false,
                value: None,
                rival: None,
            });
        };
        self.name_address(index, range, address)
    }

    /// The barrier that a copy's destination names too.
    fn barrier(&self, index: usize, position: usize) -> Option<Named> {
        let range = self.listing.instructions[index].syntax.operands[position].range;
        self.name_address(index, range, self.listing.barrier_in_brackets(index, position)?)
    }

    /// The array after `region`. A compiler folds the `- 1` of `b[i - 1]` into the constant part,
    /// which then lies in the array before `b`.
    fn next_array(&self, space: Space, region: &Region, at: u64) -> Option<Region> {
        let is_variable = |own: &Region| matches!(own.kind, RegionKind::Variable(_));
        let regions = self.layout.regions(space);
        let later = regions.iter().filter(|own| own.start > at && is_variable(own));
        let next = later.min_by_key(|own| own.start)?;
        (is_variable(region) && at > region.start && next.size.is_none_or(|size| size > 8))
            .then(|| next.clone())
    }

    fn name_address(&self, index: usize, range: TextRange, address: Brackets) -> Option<Named> {
        let (space, value) = (address.space, self.pointers.in_brackets(index, &address));
        let constant_part =
            if let Fact::Number(amount) = value { amount.constant } else { address.offset };
        let (at, is_indexed) = match space {
            Space::Bank(_) => (constant_part as u64, value.amount().exact().is_none()),
            Space::Shared => (
                constant_part as u64 % (1 << WINDOW_BITS),
                value.amount().low_bits(WINDOW_BITS).is_none(),
            ),
            Space::Local => {
                return self.frame_slot(index, &address, value).map(
                    |(region, address, is_indexed)| Named {
                        range,
                        region,
                        address,
                        is_indexed,
                        value: None,
                        rival: None,
                    },
                );
            }
            _ => return None,
        };
        let region = self.layout.region(space, at)?;
        // With an index, only an array can be meant. A register that could be anything tells no array from another.
        let is_array = matches!(region.kind, RegionKind::Variable(_) | RegionKind::Literal)
            || region.size > Some(8);
        let is_a_guess = !matches!(value, Fact::Number(_))
            && address.offset == 0
            && self.layout.regions(space).len() > 1;
        if is_indexed && (!is_array || is_a_guess) {
            return None;
        }
        let value = match space {
            Space::Bank(bank) if !is_indexed => {
                let mut mentions = self.pointers.function.mentions(index).iter();
                let size = mentions
                    .find(|it| it.first.is_none() && it.range == range)
                    .map_or(4, |it| it.count.into());
                self.layout.constant(bank, at, size).map(|bits| (bits, size))
            }
            _ => None,
        };
        let (region, rival) =
            match is_indexed.then(|| self.next_array(space, &region, at)).flatten() {
                // The register counts from that array's start, and the brackets take something off.
                Some(next)
                    if at.checked_add_signed(address.offset.wrapping_neg()) == Some(next.start) =>
                {
                    (next, Some(region))
                }
                next => (region, next),
            };
        Some(Named { range, region, address: at, is_indexed, value, rival })
    }

    /// The region, the offset from the frame's lowest byte, and whether an index is added.
    fn frame_slot(
        &self,
        index: usize,
        address: &Brackets,
        value: Fact,
    ) -> Option<(Region, u64, bool)> {
        let (offset, is_indexed) =
            match value.pointer().filter(|pointer| pointer.base == Base::Stack) {
                _ if self.listing.is_tesla() => {
                    (value.amount().constant.max(address.offset), address.is_indexed())
                }
                _ if is_in_frame(address) => (address.offset, false),
                Some(pointer) => (
                    pointer.offset.constant.checked_add_unsigned(self.layout.info?.frame_size?)?,
                    pointer.offset.exact().is_none(),
                ),
                None => return None,
            };
        let offset = u64::try_from(offset).ok()?;
        let is_spill = self.listing.instructions[index].is_spill;
        let known = self
            .layout
            .region(Space::Local, offset)
            .filter(|_| !is_spill && self.listing.callee_of(index).is_none());
        Some((
            known.unwrap_or_else(|| Region::frame(if is_spill { "spill" } else { "frame" }, None)),
            offset,
            is_indexed,
        ))
    }

    /// The parameter or the variable that an address was made from, with the offset in that.
    fn base(&self, pointer: Pointer) -> Option<(Region, u64)> {
        let function = self.pointers.function;
        let in_parameter = |symbol: SymbolId, within: i64| {
            let SymbolKind::Parameter(parameter) = function[symbol].kind else { return None };
            let (space, start) = self.layout.parameter_start()?;
            let address = start.checked_add(parameter.offset)?.checked_add_signed(within)?;
            Some((self.layout.region(space, address)?, address))
        };
        match pointer.base {
            Base::Parameter(symbol, within) => in_parameter(symbol, within.into()),
            Base::Variable(symbol) if pointer.space == Space::Param => {
                in_parameter(symbol, pointer.offset.exact()?)
            }
            Base::Variable(symbol) if pointer.space == Space::Global => {
                Some((Region::variable(Space::Global, &function[symbol].name, 0, None, false), 0))
            }
            _ => None,
        }
    }

    fn describe(&self, pointer: Pointer) -> String {
        let base = match (pointer.base, self.base(pointer)) {
            (Base::Stack, _) => Some("the top of the stack".to_owned()),
            (Base::Variable(_), Some((region, address))) if pointer.space == Space::Param => {
                let pointer = Pointer { offset: Amount::exactly(0), ..pointer };
                return describe_pointer(pointer, Some(code(&region.name_of(address))));
            }
            (Base::Variable(_), Some((region, _))) => Some(code(&region.label)),
            (_, Some((region, address))) => {
                let symbol = Some(&region.symbol)
                    .filter(|symbol| !symbol.is_empty() && **symbol != region.label);
                Some(format!(
                    "the value of {}{}",
                    code(&region.name_of(address)),
                    symbol.map(|symbol| format!(" ({})", code(symbol))).unwrap_or_default()
                ))
            }
            (_, None) => None,
        };
        describe_pointer(pointer, base)
    }

    /// What a global or a generic address points to.
    fn pointer(&self, index: usize, position: usize) -> Option<Pointer> {
        let address = self
            .listing
            .brackets(index, position)
            .filter(|address| matches!(address.space, Space::Generic | Space::Global))?;
        self.pointers.in_brackets(index, &address).pointer()
    }

    fn uses(&self, is_wanted: impl Fn(&Named) -> bool) -> Vec<Location> {
        let named = (0..self.listing.instructions.len()).flat_map(|index| {
            self.positions(index).flat_map(move |position| {
                self.name(index, position).into_iter().chain(self.barrier(index, position))
            })
        });
        named.filter(is_wanted).map(|named| self.item.location(named.range)).collect()
    }
}

/// Markdown for each operand that names memory, and for the register at `offset`.
pub fn explain(item: ItemInFile, index: usize, offset: TextSize) -> Vec<String> {
    const MOST_STORES: usize = 8;
    let (addresses, listing) = (ListingAddresses::of(item), item.listing());
    let operands = &listing.instructions[index].syntax.operands;
    let describe =
        |range, pointer| format!("{} {}", code(&item.text()[range]), addresses.describe(pointer));
    let operand = |position: usize| {
        let through =
            || Some(describe(operands[position].range, addresses.pointer(index, position)?));
        addresses.name(index, position).map(|named| named.explain(item)).or_else(through)
    };
    let stores = addresses.pointers.stores_reloaded_by(index).into_iter().take(MOST_STORES);
    let stores: Vec<String> =
        stores.map(|store| format!("{:#x}", listing.instructions[store].address)).collect();
    let reloaded = (!stores.is_empty())
        .then(|| format!("It reloads what was stored at {}", stores.join(", ")));
    let held = || {
        let mention = registers_at(item, index, offset)?;
        operands
            .iter()
            .find(|operand| operand.range == mention.range && operand.address().is_none())?;
        let fact = match mention.is_written {
            true => addresses.pointers.after(index, mention.first?),
            false => addresses.pointers.before(index, mention.first?),
        };
        Some(describe(mention.range, fact?.pointer()?))
    };
    let barrier = |position| Some(addresses.barrier(index, position)?.explain_as("Its barrier"));
    let operands =
        addresses.positions(index).flat_map(|position| [operand(position), barrier(position)]);
    operands.flatten().chain(reloaded).chain(held()).collect()
}

pub fn inlay_hints(item: ItemInFile, instructions: Range<usize>) -> Vec<InlayHint> {
    let addresses = &ListingAddresses::of(item);
    let hint = move |index: usize, position: usize| {
        let through = || {
            let pointer = addresses.pointer(index, position)?;
            let (region, address) = addresses.base(pointer)?;
            let via = if pointer.space == Space::Param { "" } else { "via " };
            let offset = item
                .absolute(addresses.listing.instructions[index].syntax.operands[position].range)
                .end();
            Some(InlayHint { offset, label: format!("{via}{}", region.name_of(address)) })
        };
        addresses.name(index, position).map(|named| named.hint(item)).or_else(through)
    };
    let barrier = move |index: usize, position: usize| {
        let hint = addresses.barrier(index, position)?.hint(item);
        Some(InlayHint { label: format!("barrier {}", hint.label), ..hint })
    };
    let hints = instructions.flat_map(|index| {
        let positions = addresses.positions(index);
        positions.flat_map(move |position| [hint(index, position), barrier(index, position)])
    });
    hints.flatten().collect()
}

/// The instruction and the position of the operand at the cursor. A register there has writes of its own, and gives `None`.
fn operand_at(Cursor { item, offset }: Cursor) -> Option<(usize, usize)> {
    let listing = item.listing();
    let index = instruction_on_line(item, listing, offset)?;
    let listed = &listing.instructions[index];
    let is_on_reload = listed.opcode == Some(Opcode::LDL)
        && listed.syntax.mnemonic.range().contains_inclusive(offset);
    let mut operands = listed.syntax.operands.iter();
    let position = operands.position(|operand| {
        operand.range.contains_inclusive(offset) || (is_on_reload && operand.address().is_some())
    })?;
    let is_slot = listing.brackets(index, position).is_some_and(|address| is_in_frame(&address));
    (is_slot || registers_at(item, index, offset).is_none()).then_some((index, position))
}

pub(super) fn definition(cursor: Cursor) -> Option<Vec<Location>> {
    let ((index, position), item) = (operand_at(cursor)?, cursor.item);
    let addresses = ListingAddresses::of(item);
    let stores = addresses.pointers.stores_reloaded_by(index);
    if !stores.is_empty() {
        return Some(
            stores
                .into_iter()
                .map(|store| item.location(addresses.listing.instructions[store].syntax.code_range))
                .collect(),
        );
    }
    let through = || Some(addresses.base(addresses.pointer(index, position)?)?.0);
    let region = addresses.name(index, position).map(|named| named.region).or_else(through)?;
    Some(vec![declaration(item, addresses.layout.function, &region)?])
}

/// The symbol of the memory at the cursor, and its declaration.
pub(super) fn subject(cursor: Cursor) -> Option<(SmolStr, Location)> {
    let (index, position) = operand_at(cursor)?;
    let addresses = ListingAddresses::of(cursor.item);
    let region = addresses.name(index, position)?.region;
    Some((region.symbol.clone(), declaration(cursor.item, addresses.layout.function, &region)?))
}

/// For what is declared nowhere, the function's operands that name the same slot, literal or launch value.
pub(super) fn uses_like(cursor: Cursor) -> Vec<Location> {
    let Some((index, position)) = operand_at(cursor) else { return Vec::new() };
    let addresses = ListingAddresses::of(cursor.item);
    let Some(own) = addresses.name(index, position) else { return Vec::new() };
    addresses.uses(|other| {
        other.region == own.region
            && (other.address == own.address || !own.region.symbol.is_empty())
    })
}

/// A search runs through many functions, so nothing is kept.
pub(super) fn uses(item: ItemInFile, is_wanted: impl Fn(&Region) -> bool) -> Vec<Location> {
    let listing = &model::decode(item.db, item.id());
    let layout = Layout::of_listing(item.db, item.image(), listing);
    let function = ir::lift(listing, &layout);
    Pointers::with(&function, function.ssa(&function.graph()).as_ref(), |pointers| {
        ListingAddresses { item, listing, layout, pointers }.uses(|named| is_wanted(&named.region))
    })
}
