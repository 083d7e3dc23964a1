//! Arithmetic on pairs of floats, where the operands differ in format.

use super::arithmetic::float_pair;
use super::half::{self, Format};
use crate::ir::lift::modern::prelude::*;

/// `None` stands for a pair of 32-bit floats, in two registers.
const FORMATS: &[(&str, Option<Format>)] =
    &[("F16x2", Some(Format::Half)), ("BF16x2", Some(Format::Brain)), ("F32x2", None)];

/// Whether the instruction names a format for each of its operands.
pub fn names_formats(b: &Builder) -> bool {
    FORMATS.iter().any(|row| b.instruction().has_modifier(row.0))
}

/// `FHADD2`, `FHMUL2`, `FHFMA2`, and `HMUL2` with formats.
pub fn arithmetic(b: &mut Builder) -> Option<()> {
    let (opcode, sources) = match b.opcode {
        FHADD2 => ("add", 2),
        FHMUL2 | HMUL2 => ("mul", 2),
        FHFMA2 => ("fma", 3),
        _ => return None,
    };
    // PTX's product of two 16-bit formats names no rounding.
    let rounding = dotted((b.opcode != HMUL2).then(|| b.rounding()));
    let (flush, to) = (b.spell("FTZ", ".ftz"), b.choose(FORMATS)?);
    let mut mnemonic = format!("{opcode}{rounding}{flush}{}", type_of(to));
    let mut operands = vec![b.result(Width::pair_if(to.is_none()))?];
    for _ in 0..sources {
        let format = b.choose(FORMATS)?;
        mnemonic += &type_of(format).to_string();
        operands.push(source(b, format)?);
    }
    b.push(generic(&mnemonic), operands.into_iter().map(Into::into));
    Some(())
}

fn type_of(format: Option<Format>) -> Type {
    format.map_or(const { Type::named("f32x2") }, |it| it.pair().ty)
}

fn source(b: &mut Builder, format: Option<Format>) -> Option<Value> {
    if let Some(format) = format {
        let pair = half::pair(b, format)?;
        return Some(half::in_registers(b, [pair])[0]);
    }
    let [low, high] = float_pair(b)?.map(|float| match float {
        Value::Negated(register) => {
            let negative = b.temporary(Width::Word);
            emit!(b, (Negate, F32), negative, Value::Register(register));
            negative
        }
        _ => float,
    });
    Some(b.pair(low, high))
}
