//! Fences, cache control, and waiting for asynchronous copies.

use ptxls_syntax::sass::OperandKind;

use crate::ir::lift::modern::prelude::*;

pub fn memory_barrier(b: &mut Builder) -> Option<()> {
    // The invalidation is how the hardware makes later loads see what the fence promises.
    b.ignore(&["IVALLD"]);
    // `.VC` covers the device's other virtual addresses of the same memory.
    if b.take("VC") && b.take("SC") {
        emit!(b, generic("fence.proxy.alias"));
        return Some(());
    }
    let scope = b.scope()?;
    match b.choose(&[("SC", ".sc"), ("ALL", ".acq_rel")]) {
        Some(ordering) => emit!(b, generic(&format!("fence{ordering}.{}", scope.word()))),
        None if b.generation() < Generation::Volta => {
            emit!(
                b,
                generic(&format!(
                    "membar.{}",
                    if scope == Scope::Device { "gl" } else { scope.word() }
                ))
            )
        }
        None => return None,
    }
    Some(())
}

pub fn proxy_fence(b: &mut Builder) -> Option<()> {
    (b.take("VIEW") && b.take("ASYNC")).then_some(())?;
    match b.take_any(&["S", "G", "T"]) {
        Some("S") => emit!(b, generic("fence.proxy.async.shared::cta")),
        Some("G") => emit!(b, generic("fence.proxy.async.global")),
        Some(_) => {
            emit!(b, generic("tcgen05.wait::ld.sync.aligned"));
            emit!(b, generic("tcgen05.wait::st.sync.aligned"));
        }
        None => emit!(b, generic("fence.proxy.async")),
    }
    Some(())
}

/// `CCTL` and `CCTLL`.
pub fn cache_control(b: &mut Builder) -> Option<()> {
    let operation = b.take_any(&["IVALL", "PF1", "PF2", "PML2", "RML2", "DML2", "LDCU"])?;
    if operation == "IVALL" {
        // Dropping the L1 cache is the hardware's half of an acquire.
        return (b.opcode == CCTL).then(|| emit!(b, generic("fence.acquire.gpu")));
    }
    let space = if b.opcode == CCTLL { Space::Local } else { Space::Generic };
    let (address, space_name) = (b.address(space)?, space_modifier(space));
    match operation {
        "PF1" => emit!(b, generic(&format!("prefetch{space_name}.L1")), address),
        "PF2" => emit!(b, generic(&format!("prefetch{space_name}.L2")), address),
        _ if space == Space::Local => return None,
        "PML2" => emit!(b, generic("prefetch.L2::evict_last"), address),
        "RML2" => emit!(b, generic("discard.L2"), address, 128),
        "DML2" => emit!(b, generic("applypriority.L2::evict_normal"), address, 128),
        // Blackwell reads tensor maps through the constant cache too.
        _ => (b.take("C") && b.take("IV") && b.take("DEEP")).then(|| {
            emit!(b, generic("fence.proxy.tensormap::generic.acquire.gpu"), address, 128)
        })?,
    }
    Some(())
}

/// `UTMACCTL`.
pub fn tensor_map_cache(b: &mut Builder) -> Option<()> {
    let (operation, address) = (b.take_any(&["PF", "IV"])?, b.address_of_width(Width::Pair)?);
    match operation {
        "PF" => emit!(b, generic("prefetch.tensormap"), address),
        _ => emit!(b, generic("fence.proxy.tensormap::generic.acquire.gpu"), address, 128),
    }
    Some(())
}

/// `LDGDEPBAR` and `UTMACMDFLUSH`.
pub fn commit_group(b: &mut Builder) -> Option<()> {
    emit!(
        b,
        generic(&format!(
            "cp.async{}.commit_group",
            if b.opcode == LDGDEPBAR { "" } else { ".bulk" }
        ))
    );
    Some(())
}

/// `DEPBAR`. Operations take effect in order, except the asynchronous copies, whose groups count on scoreboard 0.
pub fn wait_for_scoreboard(b: &mut Builder) -> Option<()> {
    if b.take("LE") {
        let scoreboard = b.bare()?.word()?;
        let pending = Value::Integer(
            b.immediate().filter(|_| matches!(scoreboard.as_bytes(), [b'S', b'B', b'0'..=b'5']))?,
        );
        if b.groups.of_copies && scoreboard == "SB0" {
            emit!(b, generic("cp.async.wait_group"), pending);
        }
        if b.groups.of_bulk_copies && scoreboard == "SB0" {
            emit!(b, generic("cp.async.bulk.wait_group.read"), pending);
        }
    }
    if b.peek().is_some() {
        matches!(b.bare()?.kind, OperandKind::Set(_)).then_some(())?;
    }
    Some(())
}
