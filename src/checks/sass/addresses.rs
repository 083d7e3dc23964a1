//! Addresses that lie past the end of their memory, or are misaligned.

use rustc_hash::FxHashSet;

use super::checker::Checker;
use crate::analysis::pointers::{Base, Fact, Pointers};
use crate::checks::shared_memory::past_shared_memory;
use crate::checks::strays;
use crate::checks::wording::{bytes, signed_hex};
use crate::isa::sass::Direction;
use crate::isa::{Generation, Space};
use crate::model::diagnostic::Code;
use crate::model::sass::Brackets;

pub(super) fn check(checker: &mut Checker) {
    let (listing, function) = (checker.listing, checker.function);
    let whole =
        listing.instructions.iter().enumerate().filter(|(_, listed)| !listed.syntax.is_broken);
    let operands = whole.flat_map(|(index, listed)| {
        listed
            .syntax
            .operands
            .iter()
            .enumerate()
            .map(move |(position, operand)| (index, position, operand.range))
    });
    let addresses: Vec<_> = operands
        .filter_map(|(index, position, range)| {
            Some((index, range, listing.brackets(index, position)?))
        })
        .collect();
    // Only these two spaces have faults that depend on registers.
    let needs_registers = addresses.iter().any(|(_, _, address)| {
        matches!(address.space, Space::Shared | Space::Local) && address.is_indexed()
    });
    let ssa = needs_registers.then(|| function.ssa(&function.graph())).flatten();
    Pointers::with(function, ssa.as_ref(), |pointers| {
        for (index, range, address) in &addresses {
            let value = pointers.in_brackets(*index, address);
            if let Some(message) = past_end(checker, *index, address, value) {
                checker.report(Code::SpaceOutOfBounds, *range, message);
            } else if let Some(message) = misaligned(checker, *index, address, value) {
                checker.report(Code::SpaceMisaligned, *range, message);
            }
        }
    });
    let required = checker.layout.info.and_then(|info| info.required_block);
    let required = required.or_else(|| checker.layout.ptx_function()?.required_block);
    let Some((ssa, block)) = ssa.zip(required) else { return };
    let reported: FxHashSet<_> = checker.diagnostics.iter().map(|it| it.range).collect();
    // Machine code has no variables to run out of, and dynamic shared memory may follow them all.
    for (instruction, code, message) in strays::find(function, &ssa, block, |_| None) {
        let own = &addresses[addresses.partition_point(|it| it.0 < instruction)..];
        if let Some(&(_, range, _)) =
            own.first().filter(|it| it.0 == instruction && !reported.contains(&it.1))
        {
            checker.report(code, range, message);
        }
    }
}

fn past_end(checker: &Checker, index: usize, address: &Brackets, value: Fact) -> Option<String> {
    let Checker { listing, layout, function, .. } = checker;
    match address.space {
        Space::Bank(bank) if !address.is_indexed() => {
            let offset = address.offset as u64;
            let is_parameters =
                layout.parameter_start().is_some_and(|(space, _)| space == address.space);
            // The compiler may put more after the parameters, which only the bank's size shows.
            let end = layout.bank(bank).and_then(|section| section.size).or(layout
                .parameter_end()
                .filter(|_| {
                    is_parameters
                        && layout.is_kernel
                        && listing.target.generation() == Some(Generation::Volta)
                }))?;
            let what = if is_parameters {
                "the parameters, which end".to_owned()
            } else {
                format!("bank {bank}, which ends")
            };
            (offset >= end && (layout.is_kernel || !is_parameters))
                .then(|| format!("offset {offset:#x} is past {what} at {end:#x}"))
        }
        Space::Shared if !listing.is_target_inferred => {
            past_shared_memory(listing.target, value, address.offset)
        }
        Space::Local if listing.is_tesla() => {
            let (size, offset) = (layout.info?.local_size?, value.amount().exact()?);
            (offset as u64 >= size).then(|| {
                format!(
                    "offset {} is past the frame, which has {}",
                    signed_hex(offset),
                    bytes(size)
                )
            })
        }
        Space::Local => {
            let from_top =
                value.pointer().filter(|pointer| pointer.base == Base::Stack)?.offset.exact()?;
            let excess = from_top
                .checked_add(function.accessed_bytes(index)?.into())
                .filter(|&excess| excess > 0)?;
            Some(format!("this access ends {} past the top of the frame", bytes(excess as u64)))
        }
        _ => None,
    }
}

fn misaligned(checker: &Checker, index: usize, address: &Brackets, value: Fact) -> Option<String> {
    const STACK_ALIGNMENT: u64 = 8;
    let listed = &checker.listing.instructions[index];
    let (syntax, (_, direction)) = (&listed.syntax, listed.opcode?.row().memory?);
    // A load whose result is dropped only keeps the compiler's timing.
    let is_dropped = syntax
        .operands
        .first()
        .and_then(|result| result.register())
        .is_some_and(|result| result.index.is_none());
    let size = match address.space {
        _ if is_dropped && direction == Direction::Load => return None,
        Space::Bank(_) => checker
            .function
            .mentions(index)
            .iter()
            .find(|mention| mention.first.is_none())?
            .count
            .into(),
        _ => u64::from(checker.function.accessed_bytes(index)?),
    };
    let (modulus, remainder) = match (address.space, value) {
        (Space::Shared, Fact::Number(amount)) => amount.misalignment(size),
        (Space::Bank(_), _) if !address.is_indexed() => value.amount().misalignment(size),
        (Space::Local, Fact::Address(pointer)) if pointer.base == Base::Stack => {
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
