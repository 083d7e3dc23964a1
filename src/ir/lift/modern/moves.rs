//! Moves, between registers of every kind.

use ptxls_syntax::sass::{OperandKind, RegisterClass};

use super::prelude::*;
use super::quad;
use crate::ir::operator::{Members, Shuffle, Vote};
use crate::isa::sass::special_register;

pub(super) fn copy(b: &mut Builder) -> Option<()> {
    b.ignore(&["SPILL"]);
    let width = Width::pair_if(b.take("64"));
    let (result, source) = (b.result(width)?, b.integer(width)?);
    // A last operand picks the lanes of each quad that move.
    let lanes = if b.peek().is_some() { b.immediate()? } else { 0xf };
    match lanes {
        0xf => b.copy(result, source, width),
        0..0xf => {
            let is_chosen = b.is_in_quad_mask(lanes as u32);
            emit_if!(b, is_chosen, (Move, width.untyped()), result, source);
        }
        _ => return None,
    }
    Some(())
}

/// `R2UR`. The whole warp gets one lane's value, even where a guard lets only some lanes supply it. A predicate
/// result says that the lane's own value is another.
pub(super) fn to_uniform(b: &mut Builder) -> Option<()> {
    b.ignore(&["BROADCAST", "FILL"]);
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
        b.vote(Vote::Ballot, suppliers, guard, members);
        emit!(b, (NotEqual, B32), is_any, suppliers, 0);
    }
    emit!(b, (FindHighestBit, U32), lane, suppliers);
    emit_if!(
        b,
        is_any,
        Operator::Shuffle(Shuffle::Index, Members::Named),
        result,
        source,
        lane,
        31,
        members
    );
    match differs {
        Some(differs) if b.take("OR") => {
            emit_if!(b, guard, (NotEqual, Logic::Or, B32), differs, source, result, differs)
        }
        Some(differs) => emit_if!(b, guard, (NotEqual, B32), differs, source, result),
        None => {}
    }
    Some(())
}

/// `S2R`, `S2UR` and `CS2R`.
pub(super) fn read_special(b: &mut Builder) -> Option<()> {
    let width = Width::pair_if(
        matches!(b.opcode, CS2R | CS2UR) && b.generation() == Generation::Volta && !b.take("32"),
    );
    let result = b.result(width)?;
    let name = b.bare()?.word()?;
    match (name, special_register(name)?.ptx, width) {
        ("SRZ", ..) => b.copy(result, ZERO, width),
        (_, Some("%clock"), Width::Pair) => {
            emit!(b, (Move, U64), result, Value::special("%clock64"))
        }
        (_, Some("%globaltimer_lo"), Width::Pair) => {
            emit!(b, (Move, U64), result, Value::special("%globaltimer"))
        }
        (_, _, Width::Pair) => return None,
        (_, Some(ptx), _) => b.copy(result, Value::special(ptx), width),
        ("SR_SWINHI", ..) => {
            let high = b.window_word(Space::Shared, Word::High);
            b.copy(result, high, width);
        }
        // Debug builds compare the stack pointer with this.
        ("SR_LMEMHIOFF", ..) => b.copy(result, ZERO, width),
        ("SR_VIRTID", ..) if b.generation() == Generation::Volta => {
            fields(b, result, Value::special("%laneid"), &[("%warpid", 8, 7)]);
        }
        ("SR_VIRTID", ..) => {
            fields(b, result, Value::special("%laneid"), &[("%warpid", 8, 7), ("%smid", 20, 9)])
        }
        ("SR_VIRTCFG", ..) => {
            fields(b, result, 32.into(), &[("%nwarpid", 8, 7), ("%nsmid", 20, 9)])
        }
        ("SR_SMEMSZ", ..) => {
            b.approximate(
                "the hardware's figure includes the shared memory that the system reserves",
            );
            b.copy(result, Value::special("%total_smem_size"), width);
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
        emit!(b, (InsertField, B32), result, Value::special(name), lowest, position, length);
        lowest = result;
    }
}

/// A register of any kind that holds a word: `R0`, `B0` or `Rpc.LO`.
fn any_word(b: &mut Builder, role: Role) -> Option<Value> {
    let operand = b.peek()?;
    let register = match (operand.register(), operand.word()) {
        (Some(named), _) if named.class == RegisterClass::Barrier => {
            b.mentions.claim(named, 1, role);
            Register::of(named)?
        }
        (_, Some("Rpc.LO")) => Register::new(File::ReturnAddress, 0),
        (_, Some("Rpc.HI")) => Register::new(File::ReturnAddress, 1),
        (_, Some("MACTIVE")) if role == Role::Read => return b.bare().map(|_| b.active_lanes()),
        _ if role == Role::Write => return b.result(Width::Word),
        _ => return b.word(),
    };
    b.bare().map(|_| Value::Register(register))
}

/// `BMOV` and `RPCMOV`.
pub(super) fn copy_state(b: &mut Builder) -> Option<()> {
    if b.take_word("MACTIVE") {
        b.ignore(&["32", "PQUAD"]);
        return any_word(b, Role::Read).and_then(|_| quad::change_active_lanes(b));
    }
    let (clears, is_discarded) = (b.take("CLEAR"), b.next_is_discarded());
    let (result, source) = b.take("32").then_some((
        any_word(b, Role::Write)?,
        any_word(b, if clears { Role::ReadWrite } else { Role::Read })?,
    ))?;
    if !is_discarded {
        b.copy(result, source, Width::Word);
    }
    if clears {
        matches!(source, Value::Register(Register { file: File::Barrier, .. }))
            .then(|| b.copy(source, ZERO, Width::Word))?;
    }
    Some(())
}

/// `LEPC`. Code has its offset in the listing for an address.
pub(super) fn load_code_address(b: &mut Builder) -> Option<()> {
    let result = b.result(Width::Pair)?;
    let instructions = &b.listing.instructions;
    let address = match b.peek().map(|operand| &operand.kind) {
        None => instructions[b.index].address,
        Some(OperandKind::Hex(_)) => b.immediate()? as u64,
        Some(_) => instructions[b.target()?].address,
    };
    b.copy(result, Value::Bits(address), Width::Pair);
    Some(())
}
