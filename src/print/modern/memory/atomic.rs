//! Atomics and reductions.

use super::space_modifier;
use crate::isa::sass::Space;
use crate::print::modern::builder::{Argument, Builder, emit};
use crate::print::modern::sources::Width;

pub(super) const OPERATIONS: &[(&str, &str)] = &[
    ("ADD", "add"),
    ("MIN", "min"),
    ("MAX", "max"),
    ("INC", "inc"),
    ("DEC", "dec"),
    ("AND", "and"),
    ("OR", "or"),
    ("XOR", "xor"),
    ("EXCH", "exch"),
    ("CAS", "cas"),
];

/// Each type's PTX modifiers, and its size in registers.
const TYPES: &[(&str, (&str, u32))] = &[
    ("32", (".u32", 1)),
    ("U32", (".u32", 1)),
    ("S32", (".s32", 1)),
    ("64", (".u64", 2)),
    ("U64", (".u64", 2)),
    ("S64", (".s64", 2)),
    ("128", (".b128", 4)),
    ("F32", (".f32", 1)),
    ("F64", (".f64", 2)),
    ("F16", (".noftz.f16", 1)),
    ("BF16", (".noftz.bf16", 1)),
    ("F16x2", (".noftz.f16x2", 1)),
    ("BF16x2", (".noftz.bf16x2", 1)),
    ("F32x2", (".v2.f32", 2)),
    ("F32x4", (".v4.f32", 4)),
    ("F16x4", (".noftz.v2.f16x2", 2)),
    ("F16x8", (".noftz.v4.f16x2", 4)),
    ("BF16x4", (".noftz.v2.bf16x2", 2)),
    ("BF16x8", (".noftz.v4.bf16x2", 4)),
];

/// Takes the type, as PTX spells it for this operation.
pub(super) fn operand_type(b: &mut Builder, operation: &str) -> (&'static str, u32) {
    let (ty, words) = b.choose(TYPES).unwrap_or((".u32", 1));
    // PTX's float atomics round to nearest, and flush subnormal `f32`s unless told not to.
    b.ignore(&["RN", "FTZ"]);
    match (operation, words) {
        ("and" | "or" | "xor" | "exch" | "cas", 1) => (".b32", 1),
        ("and" | "or" | "xor" | "exch" | "cas", 2) => (".b64", 2),
        ("add", _) if ty == ".s64" => (".u64", 2),
        _ => (ty, words),
    }
}

fn scope(b: &mut Builder) -> &'static str {
    b.ignore(&["STRONG"]);
    // PTX's default is the device.
    b.scope().filter(|&scope| scope != ".gpu").unwrap_or("")
}

pub fn atomic(b: &mut Builder) -> Option<()> {
    let (space, scope) = (b.space()?, scope(b));
    let prefix = format!("{scope}{}", space_modifier(space));
    if b.take("CAST") {
        return compare_and_store(b, space, &prefix);
    }
    if b.take("ARRIVE") {
        b.optional_predicate_result()?.is_none().then_some(())?;
        let (state, address) = (b.result(Width::Pair).filter(|_| b.take("64"))?, b.address(space)?);
        emit!(b, ("mbarrier.arrive{}.b64", space_modifier(space)), state, address);
        return Some(());
    }
    let counts_lanes = b.take("POPC") && b.take("INC");
    let operation = if counts_lanes { "add" } else { b.choose(OPERATIONS)? };
    let (ty, words) = operand_type(b, operation);
    let keeps_subnormals =
        ty.ends_with("f32") && space != Space::Shared && !b.instruction().has_modifier("FTZ");
    let ty = format!("{}{ty}", if keeps_subnormals { ".noftz" } else { "" });
    let is_vector = ty.contains(".v");
    let (mut was_done, mut result) = (None, None);
    if b.opcode().starts_with("ATOM") {
        was_done = b.optional_predicate_result()?;
        let is_needed = !b.next_is_discarded() || matches!(operation, "exch" | "cas");
        result = Some(if is_vector {
            Argument::Vector(b.results(words)?)
        } else {
            b.data_result(words)?
        })
        .filter(|_| is_needed);
    }
    let address = b.address(space)?;
    let mut operands: Vec<Argument> = result.iter().chain([&address]).cloned().collect();
    for _ in 0..if operation == "cas" { 2 } else { 1 } {
        operands.push(match (counts_lanes, is_vector) {
            (true, _) => 1.into(),
            (_, true) => Argument::Vector(b.words(words)?),
            _ => b.data(words)?,
        });
    }
    let mnemonic =
        format!("{}{prefix}.{operation}{ty}", if result.is_some() { "atom" } else { "red" });
    let Some(was_done) = was_done else {
        b.push(mnemonic.into(), operands);
        return Some(());
    };
    // The hardware has these operations only for global memory, and says so; other code then does the rest.
    let (address, is_global) = (b.address_value(&address, Width::Pair)?, b.temporary_predicate());
    emit!(b, "isspacep.global", is_global, address);
    b.push_if(is_global, mnemonic.into(), operands);
    b.copy_predicate(was_done, is_global);
    Some(())
}

/// `.CAST`, a compare-and-swap that says whether it stored.
fn compare_and_store(b: &mut Builder, space: Space, prefix: &str) -> Option<()> {
    b.ignore(&["SPIN"]);
    let width = Width::pair_if(b.take("64"));
    let predicate = b.optional_predicate_result()?;
    let register = if b.next_is_register() { Some(b.result(width)?) } else { None };
    let (address, expected, replacement) =
        (b.address(space)?, b.integer(width)?, b.integer(width)?);
    let (old, has_stored) =
        (b.temporary(width), predicate.unwrap_or_else(|| b.temporary_predicate()));
    emit!(b, ("atom{prefix}.cas.b{}", width.bits()), old, address, expected, replacement);
    emit!(b, ("setp.eq.b{}", width.bits()), has_stored, old, expected);
    if let Some(register) = register {
        predicate.is_none().then(|| b.select(register, 1.into(), 0.into(), has_stored, width))?;
    }
    Some(())
}

/// `LDGMC`.
pub fn load_multicast(b: &mut Builder) -> Option<()> {
    let is_precise = b.take_any(&["HPADD", "F32ADD"]).is_some();
    let operation = if is_precise { "add" } else { b.choose(OPERATIONS)? };
    let ((ty, words), ordering) =
        (operand_type(b, operation), if b.take("STRONG") { ".relaxed" } else { ".weak" });
    let (scope, ty) = (b.scope().unwrap_or(""), ty.trim_start_matches(".noftz"));
    let precision = if is_precise { ty.contains("f16").then_some(".acc::f32")? } else { "" };
    let result =
        if ty.contains(".v") { Argument::Vector(b.results(words)?) } else { b.data_result(words)? };
    let address = b.address(Space::Global)?;
    emit!(
        b,
        ("multimem.ld_reduce{ordering}{scope}.global.{operation}{precision}{ty}"),
        result,
        address
    );
    Some(())
}
