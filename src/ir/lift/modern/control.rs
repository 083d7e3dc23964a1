//! Branches, calls, and the instructions that bring diverged lanes together again.

use ptxls_syntax::sass::{OperandKind, RegisterClass};

use super::formula::{A, B};
use super::prelude::*;
use super::sources::data_register;
use crate::ir::operator::Vote;
use crate::ir::symbol::SymbolKind;
use crate::isa::sass::Flow;
use crate::model::sass::Listed;

/// How far above a call its return address may be prepared.
const LOOKBEHIND: usize = 512;

const UNKNOWN_TARGETS: &str =
    "without the ELF the targets are unknown; the register holds one's SASS address";

fn label(index: usize) -> Value {
    Value::Label(index as u32)
}

impl Builder<'_, '_> {
    /// The instruction that the next operand names.
    pub fn target(&mut self) -> Option<usize> {
        let operand = self.bare()?;
        self.listing.index_of_target(&operand.kind)
    }

    /// Takes an address or a label that has no bearing on the result.
    pub fn skip_code_address(&mut self) -> Option<()> {
        matches!(
            self.bare()?.kind,
            OperandKind::Hex(_) | OperandKind::Symbol(_) | OperandKind::Word(_)
        )
        .then_some(())
    }

    /// The label that the next operand names, which in an excerpt may lie outside the listing.
    fn jump_label(&mut self) -> Option<Value> {
        let kind = &self.bare()?.kind;
        Some(match (self.listing.index_of_target(kind), kind) {
            (Some(index), _) => label(index),
            (None, &OperandKind::Hex(address @ 0..)) => self.lifter.outside(address as u64),
            (None, OperandKind::Symbol(name)) => {
                self.lifter.symbol(&name.text, SymbolKind::Outside, 0)
            }
            (None, OperandKind::Word(name)) if self.generation() == Generation::Volta => {
                self.lifter.symbol(name, SymbolKind::Outside, 0)
            }
            _ => return None,
        })
    }

    /// The offset of some code. From Volta on it takes a pair of registers, whose high word is zero.
    fn code_offset(&mut self) -> Option<Value> {
        match self.peek().and_then(data_register) {
            Some(named) if self.generation() == Generation::Volta => {
                self.bare().map(|_| self.read_run(named, 2)[0])
            }
            _ => self.word(),
        }
    }

    /// The condition that a branch may have besides its guard: a predicate, or a test of the condition code.
    fn branch_condition(&mut self) -> Option<Value> {
        match self.peek().and_then(|operand| operand.word()?.strip_prefix("CC.")) {
            Some(test) => self.bare().and_then(|_| self.flag_test(test)),
            None => self.optional_predicate(TRUE),
        }
    }

    fn next_address(&self) -> u64 {
        let size = self.generation().instruction_bytes();
        self.listed().address.wrapping_add(size)
    }

    /// Where a `PRET` just above makes this jump a call, the instruction that it returns to.
    fn pushed_return(&self) -> Option<usize> {
        let mut above =
            self.preceding().take(if self.generation() < Generation::Volta { 16 } else { 0 });
        let push = above.find(|it| it.flow != Flow::Next).filter(|it| it.opcode == Some(PRET))?;
        self.listing.index_of_target(&push.syntax.operands.first()?.kind)
    }
}

pub(super) fn branch(b: &mut Builder) -> Option<()> {
    let is_any = b.take("U") && b.take("ANY");
    let mut condition = b.branch_condition()?;
    if is_any {
        let (guard, members, any) = (b.take_guard(), b.active_lanes(), b.temporary_predicate());
        let own = b.logical(A & B, [guard, condition, TRUE]);
        b.vote(Vote::Any, any, own, members);
        condition = any;
    }
    if let Some(test) = b.choose(&[("DIV", NotEqual), ("CONV", Equal)]) {
        let mask = if b.next_is_register() { b.signed_word()? } else { Value::Integer(-1) };
        // Lanes whose guard is false count as absent, and still go where the others go.
        let (guard, mut members, has_all) =
            (b.take_guard(), b.active_lanes(), b.temporary_predicate());
        if guard != TRUE {
            let willing = b.temporary(Width::Word);
            b.vote(Vote::Ballot, willing, guard, members);
            members = willing;
        }
        let present = b.bitwise(A & B, [members, mask, mask]);
        emit!(b, (test, B32), has_all, present, mask);
        condition = b.logical(A & B, [has_all, condition, TRUE]);
    }
    let label = b.jump_label()?;
    match b.pushed_return() {
        Some(back) => call_and_continue(b, condition, label, back),
        None => emit_if!(b, condition, Operator::Branch, label),
    }
    Some(())
}

fn call_and_continue(b: &mut Builder, condition: Value, callee: Value, back: usize) {
    emit_if!(b, condition, Operator::Call, callee);
    if back != b.index + 1 {
        emit_if!(b, condition, Operator::Branch, label(back));
    }
}

/// `BRX` and `JMX`.
pub(super) fn indirect_branch(b: &mut Builder) -> Option<()> {
    let (condition, offset) = (b.branch_condition()?, b.code_offset()?);
    let displacement = if b.peek().is_some() { b.immediate()? } else { 0 };
    let listing = b.listing;
    if matches!(b.opcode, JMX | JMXU) {
        b.pushed_return().filter(|&back| back == b.index + 1 && displacement == 0)?;
        emit_if!(b, condition, Operator::Call, offset);
        return Some(());
    }
    let origin = b.next_address().wrapping_add_signed(displacement);
    if let Some(back) = b.pushed_return() {
        return call_through_register(b, condition, offset, origin, back);
    }
    let targets = &listing.instructions[b.index].indirect_targets;
    let targets: Vec<_> =
        targets.iter().map(|&address| listing.index_at(address)).collect::<Option<_>>()?;
    if !targets.is_empty() {
        let (test, operands) = switch(b, offset, origin, targets);
        return (condition == TRUE).then(|| b.push(Operator::Switch(test), operands));
    }
    b.approximate(UNKNOWN_TARGETS);
    let address = add_origin(b, offset, origin);
    emit_if!(b, condition, Operator::BranchIndirect, address);
    Some(())
}

fn add_origin(b: &mut Builder, offset: Value, origin: u64) -> Value {
    if origin == 0 {
        return offset;
    }
    let address = b.temporary(Width::Word);
    emit!(b, (Add, S32), address, offset, Value::word(origin as u32));
    address
}

/// The test and the operands of a switch to whichever target's address is `origin + offset`.
fn switch(
    b: &Builder,
    offset: Value,
    origin: u64,
    mut targets: Vec<usize>,
) -> (Test, [Operand; 3]) {
    targets.sort_unstable();
    targets.dedup();
    let key = |&index: &usize| {
        Value::Bits(b.listing.instructions[index].address.wrapping_sub(origin) & 0xffff_ffff)
    };
    let keys = Operand::vector(targets.iter().map(key));
    // Before Volta a table may hold the address of the scheduling word above its target.
    let test = if b.generation() < Generation::Volta && origin == 0 { LessOrEqual } else { Equal };
    (test, [offset.into(), keys, Operand::vector(targets.into_iter().map(label))])
}

fn call_through_register(
    b: &mut Builder,
    condition: Value,
    offset: Value,
    origin: u64,
    back: usize,
) -> Option<()> {
    let targets: Vec<_> = b.listing.callees.iter().map(|callee| callee.first_instruction).collect();
    if targets.is_empty() {
        b.approximate(UNKNOWN_TARGETS);
        let address = add_origin(b, offset, origin);
        call_and_continue(b, condition, address, back);
        return Some(());
    }
    let (test, operands) = switch(b, offset, origin, targets);
    b.push_if(condition, Operator::CallSwitch(test), operands);
    b.take_guard();
    (back < b.listing.instructions.len()).then(|| emit!(b, Operator::Branch, label(back)))
}

/// `CALL`, `CAL` and `JCAL`.
pub(super) fn call(b: &mut Builder) -> Option<()> {
    let is_absolute = b.take("ABS") || b.opcode == JCAL;
    b.ignore(&["REL", "NOINC"]);
    let condition = b.branch_condition()?;
    let listing = b.listing;
    if b.next_is_register() {
        if is_absolute {
            let address = b.integer(Width::Pair)?;
            emit_if!(b, condition, Operator::Call, address);
            return Some(());
        }
        let (offset, origin) = (b.code_offset()?, b.target()?);
        return call_through_register(
            b,
            condition,
            offset,
            listing.instructions[origin].address,
            b.index + 1,
        );
    }
    let operand = b.bare()?;
    let patched = b.layout.relocation_in_code(b.listed().address);
    let callee = match (&operand.kind, patched, listing.index_of_target(&operand.kind)) {
        (OperandKind::Hex(_), Some(relocation), _) => function(b, &relocation.symbol),
        (OperandKind::Hex(_), None, _) if is_absolute => {
            b.approximate("without the ELF the callee's name is unknown");
            function(b, "__unknown_callee")
        }
        (_, _, Some(target)) => {
            if b.opcode == CALL && !returns(b, target) {
                emit_if!(b, condition, Operator::Branch, label(target));
                return Some(());
            }
            label(target)
        }
        (OperandKind::Symbol(name), ..) => function(b, &name.text),
        (&OperandKind::Hex(address @ 0..), ..) => b.lifter.outside(address as u64),
        _ => return None,
    };
    emit_if!(b, condition, Operator::Call, callee);
    Some(())
}

fn function(b: &mut Builder, symbol: &str) -> Value {
    b.lifter.symbol(symbol, SymbolKind::Function, 0)
}

/// Whether a `CALL` comes back. Compilers also use it as a plain jump, and then prepare no return address.
fn returns(b: &Builder, target: usize) -> bool {
    let callees = &b.listing.callees;
    let is_function =
        target == 0 || callees.binary_search_by_key(&target, |it| it.first_instruction).is_ok();
    let is_return_address = |kind: &OperandKind| match kind {
        OperandKind::Hex(value) => *value as u64 == b.next_address(),
        OperandKind::Relocation { label, .. } => label.is_some(),
        _ => false,
    };
    let is_move = |it: &&Listed| {
        matches!(it.opcode, Some(MOV | MOV32I | RPCMOV | LEPC)) || it.syntax.has_modifier("MOV")
    };
    let mut moves = b.preceding().take(LOOKBEHIND).filter(is_move);
    is_function
        || moves
            .any(|it| it.syntax.operands.last().is_some_and(|last| is_return_address(&last.kind)))
}

pub(super) fn leave_function(b: &mut Builder) -> Option<()> {
    b.ignore(&["REL", "ABS", "NODEC"]);
    let condition = b.branch_condition()?;
    // From Volta on, registers hold the address that `callp` keeps on its stack, and an operand its origin.
    if b.next_is_register() {
        b.code_offset().and(b.skip_code_address())?;
    }
    emit_if!(b, condition, Operator::Return);
    Some(())
}

pub(super) fn exit(b: &mut Builder) -> Option<()> {
    let condition = b.branch_condition()?;
    emit_if!(b, condition, Operator::Exit);
    Some(())
}

/// `BPT`.
pub(super) fn trap(b: &mut Builder) -> Option<()> {
    let is_trap = b.choose(&[("TRAP", true), ("INT", false)])?;
    if b.peek().is_some() {
        b.immediate()?;
    }
    emit!(b, if is_trap { Operator::Trap } else { generic("brkpt") });
    Some(())
}

/// `SSY`, `PBK`, `PCNT` and `PRET`. The jump after a `PRET` becomes the call.
pub(super) fn push(b: &mut Builder) -> Option<()> {
    if b.opcode == PRET {
        return b.target().map(drop);
    }
    emit!(b, Operator::Meet, b.jump_label()?);
    Some(())
}

/// `SYNC`, `BRK`, `CONT`, and the `.S` of any instruction.
pub(super) fn pop(b: &mut Builder) -> Option<()> {
    let (condition, listing) = (b.branch_condition()?, b.listing);
    let stated = match listing.instructions[b.index].indirect_targets[..] {
        [only] => listing.index_at(only),
        _ => None,
    };
    let label = match stated.or(b.listed().popped_target) {
        _ if b.generation() == Generation::Volta => return None,
        Some(target) => label(target),
        None => {
            b.approximate("this listing does not show which instruction pushed the address");
            b.lifter.symbol("pushed_address", SymbolKind::Outside, 0)
        }
    };
    emit_if!(b, condition, Operator::Branch, label);
    Some(())
}

/// `BSSY`, `BSYNC` and `BREAK`.
pub(super) fn convergence_barrier(b: &mut Builder) -> Option<()> {
    // These tell the scheduler what the compiler has proved.
    b.ignore(&["RECONVERGENT", "RELIABLE"]);
    let condition = b.optional_predicate(TRUE)?;
    let barrier =
        b.bare()?.register().filter(|register| register.class == RegisterClass::Barrier)?;
    let role = match b.opcode {
        BSYNC => Role::Read,
        BREAK => Role::ReadWrite,
        _ => Role::Write,
    };
    b.mentions.claim(barrier, 1, role);
    let barrier = Value::Register(Register::of(barrier)?);
    match b.opcode {
        BSYNC => emit_if!(b, condition, Operator::WarpBarrier, barrier),
        BREAK => emit_if!(b, condition, generic("break"), barrier),
        // The address is a hint: the lanes meet wherever the `BSYNC` is.
        _ => b
            .skip_code_address()
            .map(|()| emit_if!(b, condition, Operator::ActiveLanes, barrier))?,
    }
    Some(())
}

/// Instructions that only schedule: operations take effect in order, so there is nothing to wait for.
pub(super) fn nothing(b: &mut Builder) -> Option<()> {
    b.take_word("CC.T");
    if b.opcode == TEXDEPBAR {
        b.immediate()?;
    }
    Some(())
}

pub(super) fn sleep(b: &mut Builder) -> Option<()> {
    // These wake early when a barrier changes, or sleep as a warp, and any sleep may do either.
    b.ignore(&["SYNCS", "WARP"]);
    let nanoseconds = b.word()?;
    emit!(b, generic("nanosleep.u32"), nanoseconds);
    Some(())
}

/// `PREEXIT` and `ACQBULK`.
pub(super) fn grid_dependency(b: &mut Builder) -> Option<()> {
    emit!(
        b,
        generic(if b.opcode == PREEXIT {
            "griddepcontrol.launch_dependents"
        } else {
            "griddepcontrol.wait"
        })
    );
    Some(())
}

/// `USETMAXREG`. PTX's waits until it succeeds, so the loop around this one runs once.
pub(super) fn set_register_count(b: &mut Builder) -> Option<()> {
    let direction =
        b.choose(&[("TRY_ALLOC", "inc"), ("DEALLOC", "dec")]).filter(|_| b.take("CTAPOOL"))?;
    let (succeeded, count) = (b.optional_predicate_result()?, b.immediate()?);
    emit!(b, generic(&format!("setmaxnreg.{direction}.sync.aligned.u32")), Value::Integer(count));
    if let Some(succeeded) = succeeded {
        b.copy_predicate(succeeded, TRUE);
    }
    Some(())
}

/// `PMTRIG`.
pub(super) fn count_event(b: &mut Builder) -> Option<()> {
    emit!(b, generic("pmevent.mask"), Value::Bits(u16::try_from(b.immediate()?).ok()?.into()));
    Some(())
}

/// `UGETNEXTWORKID`.
pub(super) fn cancel_cluster(b: &mut Builder) -> Option<()> {
    let multicast = b.choose(&[("SELFCAST", ""), ("BROADCAST", ".multicast::cluster::all")])?;
    let operands = vec![b.address_of_width(Width::Word)?, b.address_of_width(Width::Word)?];
    b.push_once(
        format!("clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes{multicast}.b128"),
        operands,
    );
    Some(())
}
