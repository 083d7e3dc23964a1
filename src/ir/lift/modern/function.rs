//! Lifts a function, by finding and running each instruction's rule.

use ptxls_syntax::sass::Instruction;
use smol_str::{SmolStr, format_smolstr};

use super::builder::{Builder, Groups};
use super::control;
use super::rules::rule_for;
use crate::ir::function::Function;
use crate::ir::lift::lifter::Lifter;
use crate::ir::register::Register;
use crate::ir::value::{FALSE, TRUE, Value};
use crate::isa::sass::Opcode;
use crate::model::memory::Layout;
use crate::model::poll_cancellation;
use crate::model::sass::Listing;

/// This is added to the stack of a function whose need is unknown, as it is with recursion.
const STACK_RESERVE: u64 = 4096;

pub(in crate::ir::lift) fn lift(listing: &Listing, layout: &Layout) -> Function {
    let mut lifter = Lifter::new(listing, layout);
    lifter.function.stack_size = stack_size(listing, layout);
    let has = |opcode| listing.instructions.iter().any(|listed| listed.opcode == Some(opcode));
    let groups =
        Groups { of_copies: has(Opcode::LDGDEPBAR), of_bulk_copies: has(Opcode::UTMACMDFLUSH) };
    for index in 0..listing.instructions.len() {
        if index % 4096 == 0 {
            poll_cancellation();
        }
        lift_instruction(&mut lifter, groups, index);
    }
    lifter.function
}

fn lift_instruction(lifter: &mut Lifter, groups: Groups, index: usize) {
    let listed = &lifter.listing.instructions[index];
    let (syntax, name) = (&listed.syntax, listed.syntax.opcode());
    let Some(guard) = guard_of(syntax).filter(|_| !syntax.is_broken && syntax.condition.is_none())
    else {
        return lifter.give_up(SmolStr::new_static("the line is not a whole instruction"), None);
    };
    let rule = listed.opcode.and_then(rule_for);
    let mut b = Builder::new(lifter, groups, listed.opcode.unwrap_or(Opcode::NOP), guard);
    let is_understood = rule.is_some_and(|rule| {
        rule(&mut b).is_some() && (!listed.rejoins || control::pop(&mut b).is_some())
    });
    let reason = match b.left_over() {
        // An instruction that never runs does nothing, whatever it is.
        _ if guard == FALSE => return b.finish_as_nothing(),
        _ if rule.is_none() => format_smolstr!("there is no rule for `{name}`"),
        _ if !is_understood => format_smolstr!("this form of `{name}` is not understood"),
        (Some(modifier), 0) => {
            let mentions = b.mentions;
            return lifter
                .give_up(format_smolstr!("`.{modifier}` is not understood here"), Some(mentions));
        }
        (Some(modifier), _) => format_smolstr!("`.{modifier}` is not understood here"),
        (None, 0) => return b.finish(),
        (None, left) => {
            format_smolstr!("operand {} is not understood", syntax.operands.len() - left + 1)
        }
    };
    drop(b);
    lifter.give_up(reason, None);
}

fn guard_of(instruction: &Instruction) -> Option<Value> {
    let Some(guard) = instruction.guard else { return Some(TRUE) };
    let register = guard.register.filter(|register| register.is_predicate())?;
    let predicate = Register::of(register).map_or(TRUE, Value::Register);
    Some(if guard.is_negated { predicate.inverted() } else { predicate })
}

fn stack_size(listing: &Listing, layout: &Layout) -> u64 {
    // The ELF's figure can leave out callees that recurse or are called through a pointer. NVIDIA's
    // own callees do neither.
    let is_complete = listing.callees.iter().all(|callee| callee.name().starts_with("__cuda_"));
    // Nor can it count a function outside the listing, before linking or where that recurses.
    let is_counted = layout.info.is_some_and(|info| info.stack_size.is_some())
        && layout.elf.code(layout.function).is_none_or(|code| code.relocations.is_empty());
    let calls_out = listing.instructions.iter().any(|it| {
        it.opcode == Some(Opcode::JCAL)
            || it.opcode == Some(Opcode::CALL) && it.syntax.has_modifier("ABS")
    });
    let is_complete = is_complete && (is_counted || !calls_out);
    let stated = layout
        .info
        .and_then(|info| info.stack_size.or(info.frame_size).filter(|&size| size < 1 << 30));
    let reserve = if is_complete && stated.is_some() { 0 } else { STACK_RESERVE };
    (stated.unwrap_or(0) + reserve).next_multiple_of(16)
}
