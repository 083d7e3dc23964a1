//! The same checks on SASS, for listings that were written or patched by hand.

use ptxls_syntax::sass::RegisterClass;

use crate::analysis::pointers::{Base, SassPointers, Value};
use crate::checks::shared_memory::past_shared_memory;
use crate::checks::wording::{bytes, signed_hex};
use crate::ir::flow::{Facts, Values};
use crate::isa::sass::{self, Direction};
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::memory::{Area, Layout, SassAddress, sass_address};
use crate::model::sass::Listing;

pub fn check_listing(listing: &Listing, layout: &Layout) -> Vec<Diagnostic> {
    let addresses = (0..listing.instructions.len()).flat_map(|index| {
        let operands = 0..listing.instructions[index].syntax.operands.len();
        operands.filter_map(move |position| {
            Some((index, position, sass_address(listing, index, position)?))
        })
    });
    let addresses: Vec<_> =
        addresses.filter(|&(index, ..)| !listing.instructions[index].syntax.is_broken).collect();
    let needs_tracking = addresses.iter().any(|(_, _, address)| {
        matches!(address.area, Some(Area::Shared | Area::Local)) && address.is_indexed()
    });
    let pointers = SassPointers::new(listing, layout);
    let check = |tracked: Option<(&Values, &Facts<Value>)>| {
        let faults = addresses.iter().filter_map(|&(index, position, address)| {
            let value = pointers.address(&address, tracked.map(|(_, facts)| facts.reads(index)));
            let past_end = past_end(listing, layout, &address, value)
                .map(|message| (Code::SpaceOutOfBounds, message));
            let (code, message) = past_end.or_else(|| {
                Some((Code::SpaceMisaligned, misaligned(listing, index, &address, value)?))
            })?;
            Some(Diagnostic::new(
                code,
                listing.instructions[index].syntax.operands[position].range,
                message,
            ))
        });
        faults
            .chain(
                (0..listing.instructions.len()).filter_map(|index| odd_registers(listing, index)),
            )
            .collect()
    };
    if needs_tracking { pointers.track(check) } else { check(None) }
}

fn past_end(
    listing: &Listing,
    layout: &Layout,
    address: &SassAddress,
    value: Value,
) -> Option<String> {
    let target = listing.target;
    match address.area? {
        Area::Bank(bank) => {
            let offset = address.offset as u64;
            let is_parameters = layout.parameter_start().0 == Area::Bank(bank);
            // The compiler may put more after the parameters, which only the bank's size shows.
            let end = layout.bank(bank).and_then(|section| section.size).or(layout
                .parameter_end()
                .filter(|_| is_parameters && layout.is_kernel && target.number >= 70))?;
            let what = if is_parameters {
                "the parameters, which end".to_owned()
            } else {
                format!("bank {bank}, which ends")
            };
            (!address.is_indexed() && offset >= end && (layout.is_kernel || !is_parameters))
                .then(|| format!("offset {offset:#x} is past {what} at {end:#x}"))
        }
        Area::Shared if !listing.is_target_inferred => {
            past_shared_memory(target, value, address.offset)
        }
        Area::Local if listing.is_tesla() => {
            let (size, offset) = (layout.info?.local_size?, value.amount().exact()?);
            (offset as u64 >= size).then(|| {
                format!(
                    "offset {} is past the frame, which has {}",
                    signed_hex(offset),
                    bytes(size)
                )
            })
        }
        Area::Local => {
            let from_top =
                value.pointer().filter(|pointer| pointer.base == Base::Stack)?.offset.exact()?;
            let excess = from_top.checked_add(address.size as i64).filter(|&excess| excess > 0)?;
            Some(format!("this access ends {} past the top of the frame", bytes(excess as u64)))
        }
        _ => None,
    }
}

fn misaligned(
    listing: &Listing,
    index: usize,
    address: &SassAddress,
    value: Value,
) -> Option<String> {
    const STACK_ALIGNMENT: u64 = 8;
    let syntax = &listing.instructions[index].syntax;
    // A load whose result is dropped only keeps the compiler's timing.
    let is_dropped = syntax
        .operands
        .first()
        .and_then(|result| result.register())
        .is_some_and(|result| result.index.is_none());
    let access = sass::memory_access(syntax).filter(|access| {
        !(listing.is_tesla() || is_dropped && access.direction == Direction::Load)
    })?;
    let size = u64::from(access.size);
    let (modulus, remainder) = match (address.area?, value) {
        (Area::Shared, Value::Number(amount)) => amount.misalignment(size),
        (Area::Bank(_), _) if !address.is_indexed() => value.amount().misalignment(size),
        (Area::Local, Value::Address(pointer)) if pointer.base == Base::Stack => {
            pointer.offset.misalignment(size.min(STACK_ALIGNMENT))
        }
        _ => None,
    }?;
    Some(format!(
        "this address is {} past a multiple of {modulus}, and `{}` needs a multiple of {size}",
        bytes(remainder),
        syntax.mnemonic.text
    ))
}

fn odd_registers(listing: &Listing, index: usize) -> Option<Diagnostic> {
    // A guessed target may give an operand the wrong width.
    let is_certain = !listing.is_target_inferred
        || listing.instructions[index].syntax.has_modifier("64")
        || listing.instructions[index].syntax.has_modifier("128");
    let opcode = listing.instructions[index].syntax.opcode();
    let takes_any_register =
        ["TEX", "TLD", "TXD", "TXQ", "SU"].iter().any(|start| opcode.starts_with(start));
    let uses = listing
        .register_uses(index)
        .into_iter()
        .filter(|used| matches!(used.class, RegisterClass::General | RegisterClass::Uniform));
    let used = uses
        .filter(|_| is_certain && !takes_any_register)
        .find(|used| used.count >= 2 && used.first % 2 == 1)?;
    let message =
        format!("this operand is {} registers, so it must start at an even one", used.count);
    Some(Diagnostic::new(Code::SpaceMisaligned, used.range, message))
}
