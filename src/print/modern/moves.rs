//! Moves, between registers of every kind.

use ptxls_syntax::sass::{OperandKind, RegisterClass};

use super::builder::{Builder, emit, emit_if};
use super::sources::{Width, name_of};
use super::value::{File, Name, TRUE, Value, ZERO};
use crate::isa::Generation;
use crate::isa::sass::{Word, special_register};

pub(super) fn copy(b: &mut Builder) -> Option<()> {
    let width = Width::pair_if(b.take("64"));
    let (result, source) = (b.result(width)?, b.integer(width)?);
    // A last operand picks the bytes to move.
    if b.peek().is_some() && b.immediate()? != 0xf {
        return None;
    }
    b.copy(result, source, width);
    Some(())
}

/// `R2UR`. The whole warp gets one lane's value, even where a guard lets only some lanes supply it. A predicate
/// result says that the lane's own value is another.
pub(super) fn to_uniform(b: &mut Builder) -> Option<()> {
    b.ignore(&["BROADCAST"]);
    let differs = b.optional_predicate_result()?;
    let (result, source) = (b.result(Width::Word)?, b.word()?);
    if !b.is_guarded() && differs.is_none() {
        b.copy(result, source, Width::Word);
        return Some(());
    }
    let (guard, members, lane) = (b.take_guard(), b.active_lanes(), b.temporary(Width::Word));
    let (mut suppliers, mut is_any) = (members, TRUE);
    if guard != TRUE {
        (suppliers, is_any) = (lane, b.temporary_predicate());
        b.vote("ballot.b32", suppliers, guard, members);
        emit!(b, "setp.ne.b32", is_any, suppliers, 0);
    }
    emit!(b, "bfind.u32", lane, suppliers);
    emit_if!(b, is_any, "shfl.sync.idx.b32", result, source, lane, 31, members);
    match differs {
        Some(differs) if b.take("OR") => {
            emit_if!(b, guard, "setp.ne.or.b32", differs, source, result, differs)
        }
        Some(differs) => emit_if!(b, guard, "setp.ne.b32", differs, source, result),
        None => {}
    }
    Some(())
}

/// `S2R`, `S2UR` and `CS2R`.
pub(super) fn read_special(b: &mut Builder) -> Option<()> {
    let width = Width::pair_if(
        b.opcode().starts_with('C') && b.generation() == Generation::Volta && !b.take("32"),
    );
    let result = b.result(width)?;
    let OperandKind::Word(name) = b.bare()?.kind else { return None };
    match (name, special_register(name)?.ptx, width) {
        ("SRZ", ..) => b.copy(result, ZERO, width),
        (_, Some("%clock"), Width::Pair) => emit!(b, "mov.u64", result, Value::Special("%clock64")),
        (_, Some("%globaltimer_lo"), Width::Pair) => {
            emit!(b, "mov.u64", result, Value::Special("%globaltimer"))
        }
        (_, _, Width::Pair) => return None,
        (_, Some(ptx), _) => b.copy(result, Value::Special(ptx), width),
        ("SR_SWINHI", ..) => {
            let high = b.window_word("shared", Word::High);
            b.copy(result, high, width);
        }
        // Debug builds compare the stack pointer with this.
        ("SR_LMEMHIOFF", ..) => b.copy(result, ZERO, width),
        ("SR_VIRTID", ..) if b.generation() == Generation::Volta => {
            fields(b, result, Value::Special("%laneid"), &[("%warpid", 8, 7)]);
        }
        ("SR_VIRTID", ..) => {
            fields(b, result, Value::Special("%laneid"), &[("%warpid", 8, 7), ("%smid", 20, 9)])
        }
        ("SR_VIRTCFG", ..) => {
            fields(b, result, 32.into(), &[("%nwarpid", 8, 7), ("%nsmid", 20, 9)])
        }
        ("SR_SMEMSZ", ..) => {
            b.approximate(
                "the hardware's figure includes the shared memory that the system reserves",
            );
            b.copy(result, Value::Special("%total_smem_size"), width);
        }
        ("SR_CgaSize", ..) => {
            b.approximate("this assumes that the launch has one cluster size");
            b.copy(result, ZERO, width);
        }
        _ => return None,
    }
    Some(())
}

fn fields(b: &mut Builder, result: Value, mut lowest: Value, others: &[(&'static str, i32, i32)]) {
    b.approximate("only the bit fields that PTX has names for are filled");
    for &(name, position, length) in others {
        emit!(b, "bfi.b32", result, Value::Special(name), lowest, position, length);
        lowest = result;
    }
}

/// A register of any kind that holds a word: `R0`, `B0` or `Rpc.LO`.
fn any_word(b: &mut Builder, is_result: bool) -> Option<Value> {
    let operand = b.peek()?;
    let name = match operand.kind {
        OperandKind::Register(register) if register.class == RegisterClass::Barrier => {
            name_of(register, 0)?
        }
        OperandKind::Word("Rpc.LO") => Name { file: File::ReturnAddress, index: 0 },
        OperandKind::Word("Rpc.HI") => Name { file: File::ReturnAddress, index: 1 },
        _ if is_result => return b.result(Width::Word),
        _ => return b.word(),
    };
    b.bare().map(|_| Value::Register(name))
}

/// `BMOV` and `RPCMOV`.
pub(super) fn copy_state(b: &mut Builder) -> Option<()> {
    let (clears, is_discarded) = (b.take("CLEAR"), b.next_is_discarded());
    let (result, source) = b.take("32").then_some((any_word(b, true)?, any_word(b, false)?))?;
    if !is_discarded {
        b.copy(result, source, Width::Word);
    }
    if clears {
        matches!(source, Value::Register(Name { file: File::Barrier, .. }))
            .then(|| b.copy(source, ZERO, Width::Word))?;
    }
    Some(())
}

/// `LEPC`. Code has its offset in the listing for an address.
pub(super) fn load_code_address(b: &mut Builder) -> Option<()> {
    let result = b.result(Width::Pair)?;
    let instructions = &b.function.listing.instructions;
    let address = match b.peek().map(|operand| &operand.kind) {
        None => instructions[b.index].address,
        Some(OperandKind::Hex(_)) => b.immediate()? as u64,
        Some(_) => instructions[b.target()?].address,
    };
    b.copy(result, Value::Bits(address), Width::Pair);
    Some(())
}
