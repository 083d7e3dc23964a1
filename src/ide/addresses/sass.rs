//! The memory that a listing's operands name, and what its registers point to.

use std::ops::Range;

use ptxls_syntax::TextSize;
use smol_str::SmolStr;

use super::{Named, declaration, describe_pointer};
use crate::analysis::pointers::{Base, Pointer, SassPointers, Value};
use crate::ide::markdown::code;
use crate::ide::sass::{instruction_on_line, registers_at};
use crate::ide::{Cursor, InlayHint, Location, Part};
use crate::ir::flow::{Facts, Values};
use crate::ir::{STACK_POINTER, register_ids};
use crate::model;
use crate::model::memory::{Area, Layout, Region, RegionKind, SassAddress, sass_address};
use crate::model::sass::Listing;

struct Namer<'a> {
    part: Part<'a>,
    listing: &'a Listing<'a>,
    layout: &'a Layout<'a>,
    pointers: &'a SassPointers<'a>,
    tracked: Option<(&'a Values<'a>, &'a Facts<'a, Value>)>,
}

/// Registers are followed only if `is_tracked`, which costs a pass over the function.
fn with_namer<R>(
    part: Part,
    listing: &Listing,
    is_tracked: bool,
    work: impl FnOnce(&Namer) -> R,
) -> R {
    let layout = Layout::of_listing(part.db, part.image(), listing);
    let pointers = SassPointers::new(listing, &layout);
    let run = |tracked: Option<(&Values, &Facts<Value>)>| {
        work(&Namer { part, listing, layout: &layout, pointers: &pointers, tracked })
    };
    if is_tracked { pointers.track(run) } else { run(None) }
}

impl Namer<'_> {
    fn positions(&self, index: usize) -> Range<usize> {
        0..self.listing.instructions[index].syntax.operands.len()
    }

    fn value(&self, index: usize, address: &SassAddress) -> Value {
        self.pointers.address(address, self.tracked.map(|(_, facts)| facts.reads(index)))
    }

    fn name(&self, index: usize, position: usize) -> Option<Named> {
        let range = self.listing.instructions[index].syntax.operands[position].range;
        let Some(address) = sass_address(self.listing, index, position) else {
            let region = Region::address_of(self.pointers.relocation(index, position)?);
            return Some(Named {
                range,
                address: region.start,
                region,
                is_indexed: false,
                value: None,
            });
        };
        let (area, value) = (address.area?, self.value(index, &address));
        let constant_part =
            if let Value::Number(amount) = value { amount.constant } else { address.offset };
        let (at, is_indexed) = match area {
            Area::Bank(_) => (constant_part as u64, value.amount().exact().is_none()),
            Area::Shared => {
                (constant_part as u64 & 0xff_ffff, value.amount().low_bits(24).is_none())
            }
            Area::Local => {
                return self.frame_slot(index, &address, value).map(
                    |(region, address, is_indexed)| Named {
                        range,
                        region,
                        address,
                        is_indexed,
                        value: None,
                    },
                );
            }
            Area::Global => return None,
        };
        let region = self.layout.region(area, at)?;
        // With an index, only an array can be meant. A register that could be anything tells no array from another.
        let is_array = matches!(region.kind, RegionKind::Variable(_) | RegionKind::Literal)
            || region.size > Some(8);
        let is_a_guess = !matches!(value, Value::Number(_))
            && address.offset == 0
            && self.layout.regions(area).len() > 1;
        if is_indexed && (!is_array || is_a_guess) {
            return None;
        }
        let value = match area {
            Area::Bank(bank) if !is_indexed => {
                self.layout.constant(bank, at, address.size).map(|bits| (bits, address.size))
            }
            _ => None,
        };
        Some(Named { range, region, address: at, is_indexed, value })
    }

    /// The region, the offset from the frame's lowest byte, and whether an index is added.
    fn frame_slot(
        &self,
        index: usize,
        address: &SassAddress,
        value: Value,
    ) -> Option<(Region, u64, bool)> {
        let (offset, is_indexed) =
            match value.pointer().filter(|pointer| pointer.base == Base::Stack) {
                _ if self.listing.is_tesla() => {
                    (value.amount().constant.max(address.offset), address.is_indexed())
                }
                _ if address.registers == [Some(STACK_POINTER), None] => (address.offset, false),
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
            .region(Area::Local, offset)
            .filter(|_| !is_spill && self.listing.callee_of(index).is_none());
        Some((
            known.unwrap_or_else(|| Region::frame(if is_spill { "spill" } else { "frame" }, None)),
            offset,
            is_indexed,
        ))
    }

    /// The parameter or the variable that an address was made from, with the offset in that.
    fn base(&self, pointer: Pointer) -> Option<(Region, u64)> {
        match pointer.base {
            Base::Parameter(_, offset) => {
                let (area, start) = self.layout.parameter_start();
                let address = start.checked_add(offset.into())?;
                Some((self.layout.region(area, address)?, address))
            }
            Base::Variable(index) => Some((
                Region::variable(
                    "global",
                    &self.pointers.symbol_at(index as usize)?,
                    0,
                    None,
                    false,
                ),
                0,
            )),
            _ => None,
        }
    }

    fn describe(&self, pointer: Pointer) -> String {
        let base = match (pointer.base, self.base(pointer)) {
            (Base::Stack, _) => Some("the top of the stack".to_owned()),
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
        let address = sass_address(self.listing, index, position)
            .filter(|address| matches!(address.area, None | Some(Area::Global)))?;
        self.value(index, &address).pointer()
    }

    /// The stores that a load from the frame can see.
    fn spills_of(&self, index: usize) -> Vec<usize> {
        let (Some((slots, false)), Some((values, _))) = (self.pointers.slots(index), self.tracked)
        else {
            return Vec::new();
        };
        let mut stores: Vec<usize> =
            slots.flat_map(|slot| values.writes_reaching(index, slot)).collect();
        stores.sort_unstable();
        stores.dedup();
        stores
    }

    fn uses(&self, is_wanted: impl Fn(&Named) -> bool) -> Vec<Location> {
        let named = (0..self.listing.instructions.len()).flat_map(|index| {
            self.positions(index).filter_map(move |position| self.name(index, position))
        });
        named.filter(is_wanted).map(|named| self.part.location(named.range)).collect()
    }
}

/// Markdown for each operand that names memory, and for the register at `offset`.
pub fn explain(part: Part, listing: &Listing, index: usize, offset: TextSize) -> Vec<String> {
    let operands = &listing.instructions[index].syntax.operands;
    let register = registers_at(part, listing, index, offset);
    let is_tracked = register.is_some()
        || (0..operands.len()).any(|position| {
            sass_address(listing, index, position).is_some_and(|address| address.is_indexed())
        });
    with_namer(part, listing, is_tracked, |namer| {
        let operand = |position: usize| {
            let pointer = || {
                Some(format!(
                    "{} {}",
                    code(&part.text()[operands[position].range]),
                    namer.describe(namer.pointer(index, position)?)
                ))
            };
            namer.name(index, position).map(|named| named.explain(part)).or_else(pointer)
        };
        let spills: Vec<String> = namer
            .spills_of(index)
            .iter()
            .take(8)
            .map(|&store| format!("{:#x}", listing.instructions[store].address))
            .collect();
        let spills = (!spills.is_empty())
            .then(|| format!("It reloads what was stored at {}", spills.join(", ")));
        let held = register
            .filter(|used| {
                operands
                    .iter()
                    .any(|operand| operand.range == used.range && operand.address().is_none())
            })
            .and_then(|used| {
                let (facts, id) = (namer.tracked?.1, register_ids(&used).next()?);
                let value = if used.is_written {
                    facts.after(index, id)
                } else {
                    facts.reads(index).get(id)
                };
                Some(format!(
                    "{} {}",
                    code(&part.text()[used.range]),
                    namer.describe(value?.pointer()?)
                ))
            });
        namer.positions(index).filter_map(operand).chain(spills).chain(held).collect()
    })
}

pub fn inlay_hints(part: Part, listing: &Listing, instructions: Range<usize>) -> Vec<InlayHint> {
    with_namer(part, listing, true, |namer| {
        let hint = |index: usize, position: usize| {
            let through = || {
                let (region, address) = namer.base(namer.pointer(index, position)?)?;
                let offset = part
                    .absolute(listing.instructions[index].syntax.operands[position].range)
                    .end();
                Some(InlayHint { offset, label: format!("via {}", region.name_of(address)) })
            };
            namer.name(index, position).map(|named| named.hint(part)).or_else(through)
        };
        instructions
            .flat_map(|index| {
                namer.positions(index).filter_map(move |position| hint(index, position))
            })
            .collect()
    })
}

/// Runs `work` on the operand at the cursor, unless the cursor is on a register, which has writes of its own.
fn at_operand<R>(
    Cursor { part, offset }: Cursor,
    work: impl FnOnce(&Namer, usize, usize) -> Option<R>,
) -> Option<R> {
    let listing = model::listing(part.db, part.entry.item, part.tree());
    let index = instruction_on_line(part, &listing, offset)?;
    let syntax = &listing.instructions[index].syntax;
    let on_reload = syntax.opcode() == "LDL" && syntax.mnemonic.range().contains_inclusive(offset);
    let position = syntax.operands.iter().position(|operand| {
        operand.range.contains_inclusive(offset) || (on_reload && operand.address().is_some())
    })?;
    let address = sass_address(&listing, index, position);
    let is_frame = address.is_some_and(|address| {
        address.area == Some(Area::Local) && address.registers == [Some(STACK_POINTER), None]
    });
    if registers_at(part, &listing, index, offset).is_some() && !is_frame {
        return None;
    }
    with_namer(part, &listing, address.is_some_and(|address| address.is_indexed()), |namer| {
        work(namer, index, position)
    })
}

pub(super) fn definition(cursor: Cursor) -> Option<Vec<Location>> {
    at_operand(cursor, |namer, index, position| {
        let spills = namer.spills_of(index);
        if !spills.is_empty() {
            return Some(
                spills
                    .into_iter()
                    .map(|store| {
                        cursor.part.location(namer.listing.instructions[store].syntax.code_range)
                    })
                    .collect(),
            );
        }
        let region = namer
            .name(index, position)
            .map(|named| named.region)
            .or_else(|| Some(namer.base(namer.pointer(index, position)?)?.0))?;
        Some(vec![declaration(cursor.part, namer.layout.function, &region)?])
    })
}

/// The symbol of the memory at the cursor, and its declaration.
pub(super) fn subject(cursor: Cursor) -> Option<(SmolStr, Location)> {
    at_operand(cursor, |namer, index, position| {
        let region = namer.name(index, position)?.region;
        Some((region.symbol.clone(), declaration(cursor.part, namer.layout.function, &region)?))
    })
}

/// For what is declared nowhere: the function's operands that name the same slot, literal or launch value.
pub(super) fn uses_like(cursor: Cursor) -> Vec<Location> {
    let found = at_operand(cursor, |namer, index, position| {
        let own = namer.name(index, position)?;
        Some(namer.uses(|other| {
            other.region == own.region
                && (other.address == own.address || !own.region.symbol.is_empty())
        }))
    });
    found.unwrap_or_default()
}

pub(super) fn uses(part: Part, is_wanted: impl Fn(&Region) -> bool) -> Vec<Location> {
    let tree = part.parse();
    with_namer(part, &model::listing(part.db, part.entry.item, &tree), true, |namer| {
        namer.uses(|named| is_wanted(&named.region))
    })
}
