//! Hopper's matrix instructions, which four warps run together.

use ptxls_syntax::sass::{OperandKind, Prefix};

use super::{bit_operation, read_matrix};
use crate::ir::lift::modern::prelude::*;
use crate::ir::lift::modern::sources::data_register;

/// `HGMMA`, `IGMMA`, `QGMMA` and `BGMMA`.
pub fn multiply_add(b: &mut Builder) -> Option<()> {
    let (matrix, shape) = read_matrix(b)?;
    let (saturation, operation) = (b.spell("SAT", ".satfinite"), bit_operation(b));
    let sum = b.results(matrix.registers[3])?;
    let in_registers = if b.next_is_register() {
        Some(b.next().filter(|it| it.suffix().is_empty() && !it.is_absolute && !it.is_inverted)?)
    } else {
        None
    };
    // Four registers hold the descriptors of both factors.
    let descriptors = b
        .next()
        .filter(|it| it.suffixes().all(|it| ["negA", "negB", "tnspA", "tnspB"].contains(&it)))?;
    let OperandKind::Memory { prefix: Prefix::MatrixDescriptor, descriptor: None, address } =
        &descriptors.kind
    else {
        return None;
    };
    let words =
        b.read_run(address.uniform.filter(|_| address.offset == 0 && address.base.is_none())?, 4);
    let first = match in_registers {
        Some(operand) => Operand::vector(b.read_run(data_register(operand)?, matrix.registers[0])),
        None => b.pair(words[0], words[1]).into(),
    };
    let (addend, adds) = (b.words(matrix.registers[2])?, b.optional_predicate(TRUE)?);
    let adds = if addend[0].is_zero() { FALSE } else { (addend == sum).then_some(adds)? };
    let mut operands = vec![Operand::vector(sum), first, b.pair(words[2], words[3]).into()];
    let sparse = b.spell("SP", ".sp");
    if !sparse.is_empty() {
        let metadata = b.word()?;
        let selector =
            if b.peek().is_some_and(|it| it.integer().is_some()) { b.word()? } else { 0.into() };
        operands.extend([metadata, selector].map(Operand::from));
    }
    operands.push(adds.into());
    let scale = |is_negated: bool| Operand::from(if is_negated { -1 } else { 1 });
    let flag = |suffix: &str| Operand::from(i32::from(descriptors.has_suffix(suffix)));
    if matrix.d != "s32" {
        operands.push(scale(
            descriptors.has_suffix("negA") || in_registers.is_some_and(|it| it.is_negated),
        ));
        operands.push(scale(descriptors.has_suffix("negB")));
    }
    if matches!(matrix.a, "f16" | "bf16") {
        operands.extend(in_registers.is_none().then(|| flag("tnspA")));
        operands.push(flag("tnspB"));
    }
    let types = [matrix.d, matrix.a, matrix.b].join(".");
    b.push(
        generic(&format!(
            "wgmma.mma_async{sparse}.sync.aligned{shape}{saturation}.{types}{operation}"
        )),
        operands,
    );
    // The last of a group names the scoreboard that counts groups.
    if b.take_word("gsb0") {
        emit!(b, generic("wgmma.commit_group.sync.aligned"));
    }
    Some(())
}

/// `WARPGROUP`.
pub fn synchronise(b: &mut Builder) -> Option<()> {
    if b.take("ARRIVE") {
        emit!(b, generic("wgmma.fence.sync.aligned"));
    } else {
        (b.take("DEPBAR") && b.take("LE") && b.take_word("gsb0")).then_some(())?;
        emit!(b, generic("wgmma.wait_group.sync.aligned"), Value::Integer(b.immediate()?));
    }
    Some(())
}
