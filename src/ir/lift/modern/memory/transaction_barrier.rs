//! The barriers in shared memory that PTX calls `mbarrier`, and the stores that report to them.

use super::access::sized;
use super::atomic::{data_modifiers, typed};
use crate::ir::lift::modern::prelude::*;
use crate::ir::lift::modifiers::UPDATES;
use ptxls_syntax::sass::{BaseForm, Prefix};

/// `SYNCS`.
pub fn operate(b: &mut Builder) -> Option<()> {
    b.ignore(&["TRANS64"]);
    match b.take_any(&["EXCH", "ARRIVE", "PHASECHK", "CCTL"])? {
        "EXCH" => initialise(b),
        "ARRIVE" => arrive(b),
        "PHASECHK" => {
            let opcode = if b.take("TRYWAIT") { "try_wait" } else { "test_wait" };
            let is_complete = b.predicate_result()?.unwrap_or_else(|| b.temporary_predicate());
            let (address, state) = (b.address(Space::Shared)?, b.word()?);
            let parity = b.temporary(Width::Word);
            emit!(b, (ShiftRight, U32), parity, state, 31);
            emit!(
                b,
                generic(&format!("mbarrier.{opcode}.parity.shared.b64")),
                is_complete,
                address,
                parity
            );
            Some(())
        }
        // The barriers' own cache, which PTX does not show.
        _ if b.take("IVALL") => Some(()),
        _ => {
            let address = b.address(Space::Shared).filter(|_| b.take("IV"))?;
            emit!(b, generic("mbarrier.inval.shared.b64"), address);
            Some(())
        }
    }
}

/// The new state's low word holds 2²⁰ less the count of arrivals, from bit 1 up.
fn initialise(b: &mut Builder) -> Option<()> {
    (b.take("64") && b.next_is_discarded()).then(|| b.bare())??;
    let (address, state, count) =
        (b.address(Space::Shared)?, b.words(2)?, b.temporary(Width::Word));
    emit!(b, (ExtractField, U32), count, state[0], 1, 20);
    emit!(b, (Subtract, S32), count, Value::Bits(1 << 20), count);
    emit!(b, generic("mbarrier.init.shared.b64"), address, count);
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
    let state = if is_discarded { Value::Sink } else { state };
    match counts {
        Some("ART0") => {
            emit!(b, generic(&format!("mbarrier.{arrive}{patience}{space}")), state, address, count)
        }
        _ if !patience.is_empty() => return None,
        None => {
            emit!(b, generic(&format!("mbarrier.{arrive}.expect_tx{space}")), state, address, count)
        }
        Some("A1T0") => emit!(b, generic(&format!("mbarrier.{arrive}{space}")), state, address),
        _ if !is_discarded || arrive != "arrive" => return None,
        Some("A0TR") => emit!(b, generic(&format!("mbarrier.expect_tx{space}")), address, count),
        Some("A0TX") => emit!(b, generic(&format!("mbarrier.complete_tx{space}")), address, count),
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
    emit!(b, generic(&format!("cp.async.mbarrier.arrive{form}.shared.b64")), address);
    Some(())
}

/// `STAS` and `REDAS`. Their pair holds the address and then the barrier's.
pub fn store_and_report(b: &mut Builder) -> Option<()> {
    let report = "shared::cluster.mbarrier::complete_tx::bytes";
    let (form, access) = if b.opcode == STAS {
        (format!("st.async.{report}"), sized(b, Space::Shared))
    } else {
        let update = b.choose(UPDATES)?;
        (
            format!("red.async.relaxed.cluster.{report}.{}", update.word()),
            typed(b, update, Space::Shared),
        )
    };
    let address = b
        .brackets(Prefix::None)
        .filter(|it| it.base_form == BaseForm::Wide && it.uniform.is_none())?;
    let (pair, data) = (b.read_run(address.base?, 2), b.data(access.bytes().div_ceil(4))?);
    emit!(
        b,
        generic(&format!("{form}{}", data_modifiers(access))),
        Operand::Address(pair[0], address.offset),
        data,
        Operand::Address(pair[1], 0)
    );
    Some(())
}
