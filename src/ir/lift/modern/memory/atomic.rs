//! Atomics and reductions.

use crate::ir::lift::modern::prelude::*;
use crate::ir::lift::modifiers::UPDATES;

const F16X2: Mode = Mode::of(Type::F16X2);
const BF16X2: Mode = Mode::of(Type::named("bf16x2"));

/// The type and the number of elements that each modifier stands for.
const TYPES: &[(&str, (Mode, u8))] = &[
    ("32", (U32, 1)),
    ("U32", (U32, 1)),
    ("S32", (S32, 1)),
    ("64", (U64, 1)),
    ("U64", (U64, 1)),
    ("S64", (S64, 1)),
    ("128", (B128, 1)),
    ("F32", (F32, 1)),
    ("F64", (F64, 1)),
    ("F16", (F16, 1)),
    ("BF16", (BF16, 1)),
    ("F16x2", (F16X2, 1)),
    ("BF16x2", (BF16X2, 1)),
    ("F32x2", (F32, 2)),
    ("F32x4", (F32, 4)),
    ("F16x4", (F16X2, 2)),
    ("F16x8", (F16X2, 4)),
    ("BF16x4", (BF16X2, 2)),
    ("BF16x8", (BF16X2, 4)),
];

/// Takes the type, as PTX has it for this update.
pub(super) fn typed(b: &mut Builder, update: Update, space: Space) -> Access {
    let (mode, count) = b.choose(TYPES).unwrap_or((U32, 1));
    // PTX's float atomics round to nearest, and flush subnormal `f32`s unless told not to.
    b.ignore(&["RN", "FTZ"]);
    let named = Access { count, ..Access::new(space, mode.ty) };
    match (update, mode) {
        _ if update.is_bitwise() && named.bytes() <= 8 => {
            Access::new(space, Width::pair_if(named.bytes() == 8).untyped().ty)
        }
        (Update::Add, S64) => Access::new(space, U64.ty),
        (_, F16 | BF16 | F16X2 | BF16X2) => {
            Access { qualifiers: Qualifier::KeepSubnormals.into(), ..named }
        }
        _ => named,
    }
}

/// PTX's modifiers for the data of a generic operator, such as `.noftz.v2.f16x2`.
pub(super) fn data_modifiers(access: Access) -> String {
    let vector = if access.count > 1 { format!(".v{}", access.count) } else { String::new() };
    format!("{}{vector}{}", dotted(access.qualifiers.iter().next()), access.ty)
}

fn scope(b: &mut Builder) -> Option<Scope> {
    b.ignore(&["STRONG"]);
    // PTX's default is the device.
    b.scope().filter(|&scope| scope != Scope::Device)
}

pub fn atomic(b: &mut Builder) -> Option<()> {
    let (space, scope) = (b.space()?, scope(b));
    if b.take("CAST") {
        return compare_and_store(b, space, scope);
    }
    if b.take("ARRIVE") {
        b.optional_predicate_result()?.is_none().then_some(())?;
        let (state, address) = (b.result(Width::Pair).filter(|_| b.take("64"))?, b.address(space)?);
        emit!(b, generic(&format!("mbarrier.arrive{}.b64", space_modifier(space))), state, address);
        return Some(());
    }
    let counts_lanes = b.take("POPC") && b.take("INC");
    let update = if counts_lanes { Update::Add } else { b.choose(UPDATES)? };
    let mut access = Access { scope, ..typed(b, update, space) };
    if access.ty == F32.ty && space != Space::Shared && !b.instruction().has_modifier("FTZ") {
        access.qualifiers = Qualifier::KeepSubnormals.into();
    }
    let (words, is_vector) = (access.bytes().div_ceil(4), access.count > 1);
    let (mut was_done, mut result) = (None, None);
    if matches!(b.opcode, ATOM | ATOMG | ATOMS) {
        was_done = b.optional_predicate_result()?;
        let is_needed =
            !b.next_is_discarded() || matches!(update, Update::Exchange | Update::CompareAndSwap);
        result = Some(if is_vector {
            Operand::vector(b.results(words)?)
        } else {
            b.data_result(words)?
        })
        .filter(|_| is_needed);
    }
    let address = b.address(space)?;
    let mut operands: Vec<Operand> = result.iter().chain([&address]).cloned().collect();
    for _ in 0..if update == Update::CompareAndSwap { 2 } else { 1 } {
        operands.push(match (counts_lanes, is_vector) {
            (true, _) => 1.into(),
            (_, true) => Operand::vector(b.words(words)?),
            _ => b.data(words)?,
        });
    }
    let operator = if result.is_some() {
        Operator::Atomic(update, access)
    } else {
        Operator::Reduce(update, access)
    };
    let Some(was_done) = was_done else {
        b.push(operator, operands);
        return Some(());
    };
    // The hardware has these operations only for global memory, and says so; other code then does the rest.
    let (address, is_global) = (b.address_value(&address, Width::Pair)?, b.temporary_predicate());
    emit!(b, Operator::IsIn(Space::Global.into()), is_global, address);
    b.push_if(is_global, operator, operands);
    b.copy_predicate(was_done, is_global);
    Some(())
}

/// `.CAST`, a compare-and-swap that says whether it stored.
fn compare_and_store(b: &mut Builder, space: Space, scope: Option<Scope>) -> Option<()> {
    b.ignore(&["SPIN"]);
    let width = Width::pair_if(b.take("64"));
    let predicate = b.optional_predicate_result()?;
    let register = if b.next_is_register() { Some(b.result(width)?) } else { None };
    let (address, expected, replacement) =
        (b.address(space)?, b.integer(width)?, b.integer(width)?);
    let (old, has_stored) =
        (b.temporary(width), predicate.unwrap_or_else(|| b.temporary_predicate()));
    let access = Access { scope, ..Access::new(space, width.untyped().ty) };
    emit!(b, Operator::Atomic(Update::CompareAndSwap, access), old, address, expected, replacement);
    emit!(b, (Equal, width.untyped()), has_stored, old, expected);
    if let Some(register) = register {
        predicate.is_none().then(|| b.select(register, 1.into(), 0.into(), has_stored, width))?;
    }
    Some(())
}

/// `LDGMC`.
pub fn load_multicast(b: &mut Builder) -> Option<()> {
    let is_precise = b.take_any(&["HPADD", "F32ADD"]).is_some();
    let update = if is_precise { Update::Add } else { b.choose(UPDATES)? };
    let (access, ordering) =
        (typed(b, update, Space::Global), if b.take("STRONG") { ".relaxed" } else { ".weak" });
    let is_narrow_float = access.qualifiers.has(Qualifier::KeepSubnormals);
    let precision = if is_precise { is_narrow_float.then_some(".acc::f32")? } else { "" };
    let (scope, operation, words) = (dotted(b.scope()), update.word(), access.bytes().div_ceil(4));
    let ty = data_modifiers(Access { qualifiers: Set::EMPTY, ..access });
    let result =
        if access.count > 1 { Operand::vector(b.results(words)?) } else { b.data_result(words)? };
    let address = b.address(Space::Global)?;
    emit!(
        b,
        generic(&format!("multimem.ld_reduce{ordering}{scope}.global.{operation}{precision}{ty}")),
        result,
        address
    );
    Some(())
}
