//! Branches, calls, and the instructions that bring diverged lanes together again.

use ptxls_syntax::sass::{OperandKind, RegisterClass};
use smol_str::{SmolStr, format_smolstr};

use super::builder::{Argument, Builder, emit, emit_if};
use super::formula::{A, B};
use super::module::{Requirement, identifier};
use super::sources::{Width, name_of};
use super::value::{TRUE, Value};
use crate::isa::Generation;
use crate::isa::sass::{Flow, flow};

/// How far above a call its return address may be prepared.
const LOOKBEHIND: usize = 512;

impl Builder<'_> {
    /// The instruction that the next operand names.
    pub fn target(&mut self) -> Option<usize> {
        self.function.index_of_target(&self.bare()?.kind)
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
    fn jump_label(&mut self) -> Option<Argument> {
        let kind = &self.bare()?.kind;
        let name = match (self.function.index_of_target(kind), kind) {
            (Some(index), _) => return Some(self.label(index)),
            (None, OperandKind::Hex(address @ 0..)) => format_smolstr!("l0x{address:08x}"),
            (None, OperandKind::Symbol(label)) => identifier(label.text),
            (None, OperandKind::Word(label)) if self.generation() == Generation::Volta => {
                identifier(label)
            }
            _ => return None,
        };
        Some(self.outside_label(name))
    }

    fn outside_label(&mut self, name: SmolStr) -> Argument {
        self.needs.outside_labels.insert(name.clone());
        Argument::Symbol(name, 0)
    }

    fn label(&mut self, index: usize) -> Argument {
        self.needs.labels.push(index);
        Argument::Symbol(self.function.label(index), 0)
    }

    /// The condition that a branch may have besides its guard: a predicate, or a test of the condition code.
    fn branch_condition(&mut self) -> Option<Value> {
        match self.peek().map(|operand| &operand.kind) {
            Some(OperandKind::Word(word)) if word.starts_with("CC.") => {
                self.bare()?;
                self.flag_test(&word["CC.".len()..])
            }
            _ => self.optional_predicate(TRUE),
        }
    }

    fn next_address(&self) -> u64 {
        let size = self.generation().instruction_bytes();
        self.function.listing.instructions[self.index].address.wrapping_add(size)
    }

    /// Where a `PRET` just above makes this jump a call, the instruction that it returns to.
    fn pushed_return(&self) -> Option<usize> {
        let mut above =
            self.preceding().take(if self.generation() < Generation::Volta { 16 } else { 0 });
        let push = above.find(|it| flow(it) != Flow::Next).filter(|it| it.opcode() == "PRET")?;
        self.function.index_of_target(&push.operands.first()?.kind)
    }
}

pub(super) fn branch(b: &mut Builder) -> Option<()> {
    let is_any = b.take("U") && b.take("ANY");
    let mut condition = b.branch_condition()?;
    if is_any {
        let (guard, members, any) = (b.take_guard(), b.active_lanes(), b.temporary_predicate());
        let own = b.logical(A & B, [guard, condition, TRUE]);
        b.vote("any.pred", any, own, members);
        condition = any;
    }
    if let Some(test) = b.choose(&[("DIV", "ne"), ("CONV", "eq")]) {
        let mask = if b.next_is_register() { b.signed_word()? } else { Value::Integer(-1) };
        // Lanes whose guard is false count as absent, and still go where the others go.
        let (guard, mut members, has_all) =
            (b.take_guard(), b.active_lanes(), b.temporary_predicate());
        if guard != TRUE {
            let willing = b.temporary(Width::Word);
            b.vote("ballot.b32", willing, guard, members);
            members = willing;
        }
        let present = b.bitwise(A & B, [members, mask, mask]);
        emit!(b, ("setp.{test}.b32"), has_all, present, mask);
        condition = b.logical(A & B, [has_all, condition, TRUE]);
    }
    let label = b.jump_label()?;
    match b.pushed_return() {
        Some(back) => call_and_continue(b, condition, label, back),
        None => emit_if!(b, condition, "bra", label),
    }
    Some(())
}

fn call_and_continue(b: &mut Builder, condition: Value, callee: Argument, back: usize) {
    emit_if!(b, condition, "callp", callee);
    if back != b.index + 1 {
        let label = b.label(back);
        emit_if!(b, condition, "bra", label);
    }
}

/// `BRX` and `JMX`.
pub(super) fn indirect_branch(b: &mut Builder) -> Option<()> {
    let (condition, offset) = (b.branch_condition()?, b.word()?);
    let displacement = if b.peek().is_some() { b.immediate()? } else { 0 };
    let listing = b.function.listing;
    if b.opcode().starts_with("JMX") {
        b.pushed_return().filter(|&back| back == b.index + 1 && displacement == 0)?;
        emit_if!(b, condition, "callp", offset);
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
        return (condition == TRUE).then(|| dispatch(b, offset, origin, targets));
    }
    b.approximate("without the ELF the targets are unknown; the register holds one's SASS address");
    let address = add_origin(b, offset, origin);
    emit_if!(b, condition, "brx", address);
    Some(())
}

fn add_origin(b: &mut Builder, offset: Value, origin: u64) -> Value {
    if origin == 0 {
        return offset;
    }
    let address = b.temporary(Width::Word);
    emit!(b, "add.s32", address, offset, Value::word(origin as u32));
    address
}

/// Jumps to whichever target's address is `origin + offset`. The last needs no test.
fn dispatch(b: &mut Builder, offset: Value, origin: u64, mut targets: Vec<usize>) {
    let listing = b.function.listing;
    targets.sort_unstable();
    targets.dedup();
    let Some(last) = targets.pop() else { return };
    let is_chosen = b.temporary_predicate();
    // Before Volta a table may hold the address of the scheduling word above its target.
    let test = if b.generation() < Generation::Volta && origin == 0 { "le" } else { "eq" };
    for index in targets {
        let (label, value) = (
            b.label(index),
            Value::Bits(listing.instructions[index].address.wrapping_sub(origin) & 0xffff_ffff),
        );
        emit!(b, ("setp.{test}.u32"), is_chosen, offset, value);
        emit_if!(b, is_chosen, "bra", label);
    }
    let label = b.label(last);
    emit!(b, "bra", label);
}

fn call_through_register(
    b: &mut Builder,
    condition: Value,
    offset: Value,
    origin: u64,
    back: usize,
) -> Option<()> {
    let listing = b.function.listing;
    let targets: Vec<_> = listing.callees.iter().map(|callee| callee.first_instruction).collect();
    if targets.is_empty() {
        b.approximate(
            "without the ELF the targets are unknown; the register holds one's SASS address",
        );
        let address = add_origin(b, offset, origin);
        call_and_continue(b, condition, address.into(), back);
        return Some(());
    }
    // The callee may change any register, so the choice is made inside the call.
    let chooser = format_smolstr!("{}_callee", b.function.label(b.index));
    emit_if!(b, condition, "callp", Argument::Symbol(chooser.clone(), 0));
    b.take_guard();
    let label = b.label(Some(back).filter(|&back| back < listing.instructions.len())?);
    emit!(b, "bra", label);
    b.place_label(chooser);
    dispatch(b, offset, origin, targets);
    Some(())
}

/// `CALL`, `CAL` and `JCAL`.
pub(super) fn call(b: &mut Builder) -> Option<()> {
    let is_absolute = b.take("ABS") || b.opcode() == "JCAL";
    b.ignore(&["REL", "NOINC"]);
    let condition = b.branch_condition()?;
    let listing = b.function.listing;
    if b.next_is_register() {
        if is_absolute {
            let address = b.integer(Width::Pair)?;
            emit_if!(b, condition, "callp", address);
            return Some(());
        }
        let (offset, origin) = (b.word()?, b.target()?);
        return call_through_register(
            b,
            condition,
            offset,
            listing.instructions[origin].address,
            b.index + 1,
        );
    }
    let operand = b.bare()?;
    let patched =
        b.function.code.and_then(|code| code.relocation_at(listing.instructions[b.index].address));
    let callee = match (&operand.kind, patched, b.function.index_of_target(&operand.kind)) {
        (OperandKind::Hex(_), Some(relocation), _) => function(b, &relocation.symbol),
        (OperandKind::Hex(_), None, _) if is_absolute => {
            b.approximate("without the ELF the callee's name is unknown");
            function(b, "__unknown_callee")
        }
        (_, _, Some(target)) => {
            let label = b.label(target);
            if b.opcode() == "CALL" && !returns(b, target) {
                emit_if!(b, condition, "bra", label);
                return Some(());
            }
            label
        }
        (OperandKind::Symbol(name), ..) => function(b, name.text),
        (OperandKind::Hex(address @ 0..), ..) => {
            b.outside_label(format_smolstr!("l0x{address:08x}"))
        }
        _ => return None,
    };
    emit_if!(b, condition, "callp", callee);
    Some(())
}

fn function(b: &mut Builder, symbol: &str) -> Argument {
    b.needs.requirements.insert(Requirement::Function(identifier(symbol)));
    Argument::Symbol(identifier(symbol), 0)
}

/// Whether a `CALL` comes back. Compilers also use it as a plain jump, and then prepare no return address.
fn returns(b: &Builder, target: usize) -> bool {
    let callees = &b.function.listing.callees;
    let is_function =
        target == 0 || callees.binary_search_by_key(&target, |it| it.first_instruction).is_ok();
    let is_return_address = |kind: &OperandKind| match kind {
        OperandKind::Hex(value) => *value as u64 == b.next_address(),
        OperandKind::Relocation { label, .. } => label.is_some(),
        _ => false,
    };
    let is_move = |name: &str| name.contains("MOV") || name == "LEPC";
    let mut moves = b.preceding().take(LOOKBEHIND).filter(|it| is_move(it.mnemonic.text));
    is_function
        || moves.any(|it| it.operands.last().is_some_and(|last| is_return_address(&last.kind)))
}

pub(super) fn leave_function(b: &mut Builder) -> Option<()> {
    b.ignore(&["REL", "ABS", "NODEC"]);
    let condition = b.branch_condition()?;
    // From Volta on, registers hold the address that `callp` keeps on its stack, and an operand its origin.
    if b.next_is_register() {
        b.bare().and(b.skip_code_address())?;
    }
    emit_if!(b, condition, "retp");
    Some(())
}

pub(super) fn exit(b: &mut Builder) -> Option<()> {
    let condition = b.branch_condition()?;
    emit_if!(b, condition, "exit");
    Some(())
}

/// `BPT`.
pub(super) fn trap(b: &mut Builder) -> Option<()> {
    let opcode = b.choose(&[("TRAP", "trap"), ("INT", "brkpt")])?;
    if b.peek().is_some() {
        b.immediate()?;
    }
    emit!(b, ("{opcode}"));
    Some(())
}

/// `SSY`, `PBK`, `PCNT` and `PRET`. The jump after a `PRET` becomes the call.
pub(super) fn push(b: &mut Builder) -> Option<()> {
    if b.opcode() == "PRET" {
        return b.target().map(drop);
    }
    emit!(b, "ssy", b.jump_label()?);
    Some(())
}

/// `SYNC`, `BRK`, `CONT`, and the `.S` of any instruction.
pub(super) fn pop(b: &mut Builder) -> Option<()> {
    let (condition, listing) = (b.branch_condition()?, b.function.listing);
    let stated = match listing.instructions[b.index].indirect_targets[..] {
        [only] => listing.index_at(only),
        _ => None,
    };
    let label = match stated.or(*b.function.popped_targets.get(b.index)?) {
        Some(target) => b.label(target),
        None => {
            b.approximate("this listing does not show which instruction pushed the address");
            b.outside_label("pushed_address".into())
        }
    };
    emit_if!(b, condition, "bra", label);
    Some(())
}

/// `BSSY`, `BSYNC` and `BREAK`.
pub(super) fn convergence_barrier(b: &mut Builder) -> Option<()> {
    // These tell the scheduler what the compiler has proved.
    b.ignore(&["RECONVERGENT", "RELIABLE"]);
    let condition = b.optional_predicate(TRUE)?;
    let barrier =
        b.bare()?.register().filter(|register| register.class == RegisterClass::Barrier)?;
    let barrier = Value::Register(name_of(barrier, 0)?);
    match b.opcode() {
        "BSYNC" => emit_if!(b, condition, "bar.warp.sync", barrier),
        "BREAK" => emit_if!(b, condition, "break", barrier),
        // The address is a hint: the lanes meet wherever the `BSYNC` is.
        _ => b.skip_code_address().map(|()| emit_if!(b, condition, "activemask.b32", barrier))?,
    }
    Some(())
}

/// Instructions that only schedule: statements take effect in order, so there is nothing to wait for.
pub(super) fn nothing(b: &mut Builder) -> Option<()> {
    b.take_word("CC.T");
    if b.opcode() == "TEXDEPBAR" {
        b.immediate()?;
    }
    Some(())
}

pub(super) fn sleep(b: &mut Builder) -> Option<()> {
    // These wake early when a barrier changes, or sleep as a warp, and any sleep may do either.
    b.ignore(&["SYNCS", "WARP"]);
    let nanoseconds = b.word()?;
    emit!(b, "nanosleep.u32", nanoseconds);
    Some(())
}

/// `PREEXIT` and `ACQBULK`.
pub(super) fn grid_dependency(b: &mut Builder) -> Option<()> {
    emit!(
        b,
        ("griddepcontrol.{}", if b.opcode() == "PREEXIT" { "launch_dependents" } else { "wait" })
    );
    Some(())
}

/// `USETMAXREG`. PTX's waits until it succeeds, so the loop around this one runs once.
pub(super) fn set_register_count(b: &mut Builder) -> Option<()> {
    let direction =
        b.choose(&[("TRY_ALLOC", "inc"), ("DEALLOC", "dec")]).filter(|_| b.take("CTAPOOL"))?;
    let (succeeded, count) = (b.optional_predicate_result()?, b.immediate()?);
    emit!(b, ("setmaxnreg.{direction}.sync.aligned.u32"), Value::Integer(count));
    if let Some(succeeded) = succeeded {
        b.copy_predicate(succeeded, TRUE);
    }
    Some(())
}

/// `PMTRIG`.
pub(super) fn count_event(b: &mut Builder) -> Option<()> {
    emit!(b, "pmevent.mask", Value::Bits(u16::try_from(b.immediate()?).ok()?.into()));
    Some(())
}

/// `UGETNEXTWORKID`.
pub(super) fn cancel_cluster(b: &mut Builder) -> Option<()> {
    let multicast = b.choose(&[("SELFCAST", ""), ("BROADCAST", ".multicast::cluster::all")])?;
    let operands = vec![b.address_of_width(Width::Word)?, b.address_of_width(Width::Word)?];
    b.needs.shared_memory = true;
    b.push_once(
        format!("clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes{multicast}.b128"),
        operands,
    );
    Some(())
}
