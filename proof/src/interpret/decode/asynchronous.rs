//! Transaction barriers and bulk copies. A copy is done at once.

use anyhow::{Context, Result, bail};

use super::Decoder;
use crate::interpret::program::{Action, Operands, Transaction};
use crate::interpret::transactions::TransactionBarrier;
use crate::interpret::types::{Type, U32, U64};

const ORDERINGS: [&str; 5] = ["relaxed", "acquire", "release", "cta", "cluster"];

pub(super) fn barrier(d: &mut Decoder) -> Result<Action> {
    d.modifiers.retain(|it| !ORDERINGS.contains(it) && !matches!(*it, "b64" | "noComplete"));
    let names = ["init", "inval", "arrive", "expect_tx", "complete_tx", "test_wait", "try_wait"];
    let (name, space) = (d.one_of(&names.map(|name| (name, name)))?, d.space());
    let (counts_bytes, takes_parity) = (d.flag("expect_tx"), d.flag("parity"));
    let result = match name {
        "arrive" => Some(U64),
        "test_wait" | "try_wait" => Some(Type::Predicate),
        _ => None,
    };
    let (destination, rest) =
        d.terms.split_at_checked(result.iter().count()).context("operands are missing")?;
    let (address, rest) = rest.split_first().context("the address is missing")?;
    let mut operands = Operands::default();
    for (term, ty) in destination.iter().zip(result) {
        operands.destinations.push((d.scope.destination(term, ty)?, ty));
    }
    let ty = if result == Some(Type::Predicate) && !takes_parity { U64 } else { U32 };
    for term in rest.iter().take(1) {
        operands.sources.push((d.scope.source(term, ty)?, ty));
    }
    let has_count = !rest.is_empty();
    let step: Transaction = Box::new(move |old, number| match name {
        "init" => (TransactionBarrier::new(number), 0),
        "arrive" if counts_bytes => (old.updated(number as i64, 1), old.to_bits()),
        "arrive" => (old.updated(0, if has_count { number } else { 1 }), old.to_bits()),
        "expect_tx" => (old.updated(number as i64, 0), 0),
        "complete_tx" => (old.updated(-(number as i64), 0), 0),
        _ => (old, u64::from(old.phase != if takes_parity { number & 1 } else { number >> 63 })),
    });
    Ok(Action::Transact { address: d.scope.address(address, space)?, operands, step })
}

pub(super) fn bulk_copy(d: &mut Decoder) -> Result<Action> {
    if d.flag("commit_group") || d.flag("wait_group") {
        d.flag("read");
        return Ok(Action::Nothing);
    }
    let has_barrier = d.one_of(&[("mbarrier::complete_tx::bytes", true), ("bulk_group", false)])?;
    let spaces = (d.space(), d.space());
    let ([to, from, size], barrier) = match (d.terms, has_barrier) {
        ([to, from, size], false) => ([to, from, size], None),
        ([to, from, size, barrier], true) => {
            ([to, from, size], Some(d.scope.address(barrier, spaces.0)?))
        }
        _ => bail!("unknown operands"),
    };
    let (to, from) = (d.scope.address(to, spaces.0)?, d.scope.address(from, spaces.1)?);
    Ok(Action::BulkCopy { to, from, size: d.scope.source(size, U32)?, barrier })
}
