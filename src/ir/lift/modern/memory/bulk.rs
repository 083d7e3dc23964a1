//! Bulk and tensor copies. Their operands lie in runs of uniform registers, and each is issued once for the warp.

use crate::ir::lift::modern::prelude::*;
use crate::ir::lift::modifiers::UPDATES;
use ptxls_syntax::sass::{BaseForm, Prefix};

use super::atomic::{data_modifiers, typed};

const REPORT: &str = ".mbarrier::complete_tx::bytes";

impl Builder<'_, '_> {
    /// The uniform registers that `NAME[UR4]` starts.
    pub fn uniform_run(&mut self, prefix: Prefix, count: u32) -> Option<Vec<Value>> {
        let address = self
            .brackets(prefix)
            .filter(|it| it.base.is_none() && it.offset == 0 && it.base_form == BaseForm::Plain)?;
        Some(self.read_run(address.uniform?, count))
    }

    /// Writes a generic operation that one lane runs for the warp.
    pub fn push_once(&mut self, mnemonic: String, operands: Vec<Operand>) {
        let is_leader = self.one_lane();
        self.push_if(is_leader, generic(&mnemonic), operands);
    }
}

fn at(address: Value) -> Operand {
    Operand::Address(address, 0)
}

/// Takes a last `desc[UR4]`, and gives its modifier.
fn cache_hint(b: &mut Builder, operands: &mut Vec<Operand>) -> Option<&'static str> {
    if b.peek().is_none() {
        return Some("");
    }
    let policy = b.brackets(Prefix::Descriptor)?.uniform?;
    operands.push(b.read(policy, Width::Pair).into());
    Some(".L2::cache_hint")
}

/// `UBLKCP`, `UBLKRED` and `UBLKPF`.
pub fn copy(b: &mut Builder) -> Option<()> {
    let mut operands = Vec::new();
    let (mut barrier, mut counter) = (None, None);
    let route = if b.opcode == UBLKPF {
        operands.push(b.address_of_width(Width::Pair).filter(|_| b.take("L2"))?);
        ".prefetch.L2.global".to_owned()
    } else {
        let [is_to_shared, is_from_shared] =
            [b.take_any(&["S", "G"])?, b.take_any(&["S", "G"])?].map(|it| it == "S");
        if is_to_shared {
            let run = b.uniform_run(Prefix::None, 2)?;
            operands.push(at(run[0]));
            barrier = Some(at(run[1]));
        } else if b.take("COUNTED") {
            let run = b.uniform_run(Prefix::None, 4)?;
            operands.push(at(b.pair(run[0], run[1])));
            counter = Some(at(b.pair(run[2], run[3])));
        } else {
            operands.push(b.address_of_width(Width::Pair)?);
        }
        operands.push(b.address_of_width(Width::pair_if(!is_from_shared))?);
        let source = if is_from_shared { ".shared::cta" } else { ".global" };
        if is_to_shared {
            format!(".shared::cluster{source}{REPORT}")
        } else {
            format!(".global{source}.bulk_group")
        }
    };
    // The low half counts 16-byte units, and the high half picks the blocks of a multicast.
    let (packed, size) = (b.word()?, b.temporary(Width::Word));
    let units = b.half(packed, Word::Low);
    emit!(b, (MultiplyWide, U16), size, units, 16);
    operands.push(size.into());
    operands.extend(barrier);
    let multicast = b.spell("MULTICAST", ".multicast::cluster");
    if !multicast.is_empty() {
        operands.push(b.half(packed, Word::High).into());
    }
    let hint = cache_hint(b, &mut operands)?;
    let ordering =
        if b.take("STRONG") { format!(".relaxed.{}", b.scope()?.word()) } else { String::new() };
    let mnemonic = if b.opcode == UBLKRED {
        let update = b.choose(UPDATES).filter(|_| multicast.is_empty())?;
        let access = typed(b, update, Space::Global);
        let qualifiers = if update == Update::Add { access.qualifiers } else { Set::EMPTY };
        let (operation, ty) = (update.word(), data_modifiers(Access { qualifiers, ..access }));
        format!("cp.reduce.async.bulk{ordering}{route}{hint}.{operation}{ty}")
    } else {
        let unit = if ordering.is_empty() { "" } else { ".b128" };
        format!("cp.async.bulk{ordering}{route}{multicast}{hint}{unit}")
    };
    b.push_once(mnemonic, operands);
    if let Some(counter) = counter {
        b.approximate("the counter grows as the bytes arrive, which PTX says only of a fabric's endpoint, not of an address");
        let (is_leader, bytes) = (b.one_lane(), b.zero_extended(size));
        emit_if!(
            b,
            is_leader,
            Operator::Reduce(Update::Add, Access::new(Space::Global, U64.ty)),
            counter,
            bytes
        );
    }
    Some(())
}

/// `UTMALDG`, `UTMASTG`, `UTMAREDG` and `UTMAPF`.
pub fn copy_tile(b: &mut Builder) -> Option<()> {
    let dimensions = b.choose(&[("1D", 1), ("2D", 2), ("3D", 3), ("4D", 4), ("5D", 5)])?;
    let (is_load, is_prefetch) = (b.opcode == UTMALDG, b.opcode == UTMAPF);
    let modes = [
        ("IM2COL", if is_load || is_prefetch { ".im2col" } else { ".im2col_no_offs" }),
        ("W", ".im2col::w"),
        ("W128", ".im2col::w::128"),
        ("GATHER4", ".tile::gather4"),
        ("SCATTER4", ".tile::scatter4"),
    ];
    let (mode, multicast) =
        (b.choose(&modes).unwrap_or(""), b.spell("MULTICAST", ".multicast::cluster"));
    // The tile's shared address and, for a load, its barrier come before the coordinates.
    let leading = if is_load { 2 } else { usize::from(!is_prefetch) };
    // A gather or a scatter has one column and four rows.
    let count = leading as u32
        + if matches!(mode, ".tile::gather4" | ".tile::scatter4") { 5 } else { dimensions };
    let (run, map) = (b.uniform_run(Prefix::None, count)?, b.uniform_run(Prefix::None, 2)?);
    let tensor = Operand::coordinates(b.pair(map[0], map[1]), run.get(leading..)?.to_vec());
    let mut operands = match leading {
        2 => vec![at(run[0]), tensor, at(run[1])],
        1 => vec![tensor, at(run[0])],
        _ => vec![tensor],
    };
    let extra = if b.next_is_register() { Some(b.word()?) } else { None };
    // The offsets of a convolution share the low half.
    let lengths: &[i32] = match (mode, dimensions) {
        (".im2col", 3) => &[16],
        (".im2col", 4) => &[8, 8],
        (".im2col", _) => &[5, 5, 5],
        (".im2col::w" | ".im2col::w::128", _) => &[11, 5],
        _ => &[],
    };
    if !lengths.is_empty() {
        let (packed, mut position) = (extra?, 0);
        let offsets = lengths.iter().map(|&length| {
            let offset = b.temporary(Width::Word);
            emit!(b, (ExtractField, U32), offset, packed, position, length);
            position += length;
            b.half(offset, Word::Low)
        });
        operands.push(Operand::vector(offsets));
    } else if multicast.is_empty() && extra.is_some_and(|extra| !extra.is_zero()) {
        return None;
    }
    if !multicast.is_empty() {
        operands.push(b.half(extra?, Word::High).into());
    }
    let (group, hint) = (b.spell("2CTA", ".cta_group::2"), cache_hint(b, &mut operands)?);
    let mnemonic = match b.opcode {
        UTMALDG => format!(
            "cp.async.bulk.tensor.{dimensions}d.shared::cluster.global{mode}{REPORT}{multicast}{group}{hint}"
        ),
        UTMASTG => {
            format!("cp.async.bulk.tensor.{dimensions}d.global.shared::cta{mode}.bulk_group{hint}")
        }
        UTMAPF => b.take("L2").then(|| {
            format!("cp.async.bulk.prefetch.tensor.{dimensions}d.L2.global{mode}{hint}")
        })?,
        _ => format!(
            "cp.reduce.async.bulk.tensor.{dimensions}d.global.shared::cta.{}{mode}.bulk_group{hint}",
            b.choose(UPDATES)?.word()
        ),
    };
    b.push_once(mnemonic, operands);
    Some(())
}
