//! The PTX types that a pure node gives and takes.

use super::graph::Op;
use crate::ir::Computation::*;
use crate::ir::Mode;
use crate::isa::ptx::{Type, TypeClass};

pub const F32: Type = Type::named("f32");
pub const F64: Type = Type::named("f64");

pub fn integer(bits: u32, is_signed: bool) -> Type {
    const NAMES: [[Type; 2]; 4] = [
        [Type::named("u8"), Type::named("s8")],
        [Type::named("u16"), Type::named("s16")],
        [Type::named("u32"), Type::named("s32")],
        [Type::named("u64"), Type::named("s64")],
    ];
    NAMES[(bits.clamp(8, 64).ilog2() - 3) as usize][usize::from(is_signed)]
}

pub fn integer_mode(bits: u32, is_signed: bool) -> Mode {
    Mode::of(integer(bits, is_signed))
}

/// The type that says only a width.
pub fn untyped(bits: u32) -> Type {
    match bits {
        1 => Type::PRED,
        2..=8 => const { Type::named("b8") },
        9..=16 => const { Type::named("b16") },
        17..=32 => Type::B32,
        33..=64 => const { Type::named("b64") },
        _ => const { Type::named("b128") },
    }
}

pub fn is_signed(ty: Type) -> bool {
    ty.class() == TypeClass::Signed
}

pub fn is_real(ty: Type) -> bool {
    ty == F32 || ty == F64
}

/// For a computation, a conversion or a comparison.
pub fn result_type(op: Op) -> Option<Type> {
    Some(match op {
        Op::Compute(MultiplyWide | MultiplyAddWide, mode) => {
            integer(2 * mode.bits(), mode.is_signed())
        }
        Op::Compute(CountOnes | CountLeadingZeros | FindHighestBit, _) => Type::U32,
        Op::Compute(_, mode) | Op::Convert(mode, _) => mode.ty,
        Op::Compare(..) => Type::PRED,
        _ => return None,
    })
}

/// For a computation, a conversion or a comparison.
pub fn source_type(op: Op, position: usize) -> Option<Type> {
    Some(match (op, position) {
        (Op::Compute(Select, _), 2) => Type::PRED,
        (Op::Compute(MultiplyAddWide, _), 2) => return result_type(op),
        (Op::Compute(ShiftLeft | ShiftRight | ExtractField, _), 1..)
        | (Op::Compute(InsertField, _), 2..) => Type::U32,
        (Op::Compute(_, mode) | Op::Compare(_, mode), _) => mode.ty,
        (Op::Convert(_, from), _) => from,
        _ => return None,
    })
}
