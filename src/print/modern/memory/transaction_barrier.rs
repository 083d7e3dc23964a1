//! The barriers in shared memory that PTX calls `mbarrier`, and the stores that report to them.

use super::atomic::{OPERATIONS, operand_type};
use crate::isa::sass::Space;
use crate::print::modern::builder::{Argument, Builder, emit};
use crate::print::modern::sources::{Width, consecutive};
use crate::print::modern::value::Value;

/// `SYNCS`.
pub fn operate(b: &mut Builder) -> Option<()> {
    b.needs.shared_memory = true;
    b.ignore(&["TRANS64"]);
    match b.take_any(&["EXCH", "ARRIVE", "PHASECHK", "CCTL"])? {
        "EXCH" => initialise(b),
        "ARRIVE" => arrive(b),
        "PHASECHK" => {
            let opcode = if b.take("TRYWAIT") { "try_wait" } else { "test_wait" };
            let is_complete = b.predicate_result()?.unwrap_or_else(|| b.temporary_predicate());
            let (address, state) = (b.address(Space::Shared)?, b.word()?);
            let parity = b.temporary(Width::Word);
            emit!(b, "shr.u32", parity, state, 31);
            emit!(b, ("mbarrier.{opcode}.parity.shared.b64"), is_complete, address, parity);
            Some(())
        }
        // The barriers' own cache, which PTX does not show.
        _ if b.take("IVALL") => Some(()),
        _ => {
            let address = b.address(Space::Shared).filter(|_| b.take("IV"))?;
            emit!(b, "mbarrier.inval.shared.b64", address);
            Some(())
        }
    }
}

/// The new state's low word holds 2²⁰ less the count of arrivals, from bit 1 up.
fn initialise(b: &mut Builder) -> Option<()> {
    (b.take("64") && b.next_is_discarded()).then(|| b.bare())??;
    let (address, state, count) =
        (b.address(Space::Shared)?, b.words(2)?, b.temporary(Width::Word));
    emit!(b, "bfe.u32", count, state[0], 1, 20);
    emit!(b, "sub.s32", count, Value::Bits(1 << 20), count);
    emit!(b, "mbarrier.init.shared.b64", address, count);
    Some(())
}

fn arrive(b: &mut Builder) -> Option<()> {
    let is_remote = b.take("RED");
    let space = if is_remote { ".shared::cluster.b64" } else { ".shared.b64" };
    let arrive = if b.take("OPTOUT") { "arrive_drop" } else { "arrive" };
    let (is_discarded, patience) = (b.next_is_discarded(), b.spell("TMASK", ".noComplete"));
    let state = b.result(Width::Pair).filter(|_| is_discarded || !is_remote)?;
    let (address, count) = (b.address(Space::Shared)?, b.word()?);
    let counts = b.take_any(&["A1T0", "ART0", "A0TR", "A0TX", "A0T1"]);
    let state = if is_discarded { Argument::sink() } else { state.into() };
    match counts {
        Some("ART0") => emit!(b, ("mbarrier.{arrive}{patience}{space}"), state, address, count),
        _ if !patience.is_empty() => return None,
        None => emit!(b, ("mbarrier.{arrive}.expect_tx{space}"), state, address, count),
        Some("A1T0") => emit!(b, ("mbarrier.{arrive}{space}"), state, address),
        _ if !is_discarded || arrive != "arrive" => return None,
        Some("A0TR") => emit!(b, ("mbarrier.expect_tx{space}"), address, count),
        Some("A0TX") => emit!(b, ("mbarrier.complete_tx{space}"), address, count),
        Some(_) => {
            b.approximate("PTX counts this as part of the `cp.async.mbarrier.arrive` that follows")
        }
    }
    Some(())
}

/// `ARRIVES`.
pub fn arrive_after_copies(b: &mut Builder) -> Option<()> {
    (b.take("LDGSTSBAR") && b.take("64")).then_some(())?;
    let form = if b.take("TRANSCNT") { "" } else { ".noinc" };
    b.ignore(&["ARVCNT"]);
    let address = b.address(Space::Shared)?;
    emit!(b, ("cp.async.mbarrier.arrive{form}.shared.b64"), address);
    Some(())
}

/// `STAS` and `REDAS`. Their pair holds the address and then the barrier's.
pub fn store_and_report(b: &mut Builder) -> Option<()> {
    let report = "shared::cluster.mbarrier::complete_tx::bytes";
    let (mnemonic, words) = if b.opcode() == "STAS" {
        let (ty, bytes) = super::access::size(b);
        (format!("st.async.{report}{ty}"), bytes.div_ceil(4))
    } else {
        let operation = b.choose(OPERATIONS)?;
        let (ty, words) = operand_type(b, operation);
        (format!("red.async.relaxed.cluster.{report}.{operation}{ty}"), words)
    };
    let address =
        b.brackets("").filter(|it| it.base_suffixes[..] == ["64"] && it.uniform.is_none())?;
    let (pair, data) = (consecutive(address.base?, 2), b.data(words)?);
    emit!(
        b,
        ("{mnemonic}"),
        Argument::Address(pair[0], address.offset),
        data,
        Argument::Address(pair[1], 0)
    );
    Some(())
}
