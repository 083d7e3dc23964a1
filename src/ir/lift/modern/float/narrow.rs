//! Arithmetic on sets of four floats, each of 8 bits or fewer.

use ptxls_syntax::sass;

use super::pack::ONE_BYTE_FOR_ALL;
use crate::ir::lift::modern::prelude::*;

const NIBBLES: &str = "e2m1x4";

/// Only the first two can be a result.
const FORMATS: &[(&str, &str)] = &[
    ("E4M3x4", "e4m3x4"),
    ("E5M2x4", "e5m2x4"),
    ("E3M2x4", "e3m2x4"),
    ("E2M3x4", "e2m3x4"),
    ("E2M1x4", NIBBLES),
    ("E8x4", "ue8m0x4"),
];

/// `QADD4`, `QMUL4` and `QFMA4`. An addend has the result's format.
pub fn arithmetic(b: &mut Builder) -> Option<()> {
    let (to, saturation) = (b.choose(&FORMATS[..2])?, b.spell("SATFINITE", ".satfinite"));
    let (mut types, mut operands) = (format!(".{to}"), vec![b.result(Width::Word)?]);
    for _ in 0..if b.opcode == QADD4 { 1 } else { 2 } {
        let (format, operand) = (b.choose(FORMATS)?, b.next().filter(|it| !it.is_negated)?);
        let (value, format) = source(b, operand, format)?;
        types += &format!(".{format}");
        operands.push(value);
    }
    let mut opcode = "mul";
    if b.opcode != QMUL4 {
        let addend = b.next()?;
        opcode = match (b.opcode, addend.is_negated) {
            (QADD4, false) => "add",
            (QADD4, true) => "sub",
            (_, false) => "fma",
            (_, true) => return None,
        };
        operands.push(source(b, addend, to)?.0);
    }
    b.push(generic(&format!("{opcode}{saturation}{types}")), operands.into_iter().map(Into::into));
    Some(())
}

/// The four floats that a suffix picks, from the highest down, and PTX's type for them as they then lie.
fn source(
    b: &mut Builder,
    operand: &sass::Operand,
    format: &'static str,
) -> Option<(Value, &'static str)> {
    (!operand.is_absolute && !operand.is_inverted).then_some(())?;
    let word = b.unsigned_value(operand, Width::Word)?;
    let word = Value::Register(b.in_register(word, Width::Word));
    Some(match (operand.suffix(), format == NIBBLES) {
        ("N3210", true) => (b.half(word, Word::Low), format),
        ("N7654", true) => (b.half(word, Word::High), format),
        ("N6420", true) => (word, "e2m1p4x4"),
        ("N7531", true) => {
            let odd = b.temporary(Width::Word);
            emit!(b, (ShiftRight, U32), odd, word, 4);
            (odd, "e2m1p4x4")
        }
        ("B3210", false) => (word, format),
        ("", false) if matches!(operand.kind, sass::OperandKind::Hex(_)) => (word, format),
        (suffix, false) => {
            let byte = ["B0", "B1", "B2", "B3"].iter().position(|it| *it == suffix)?;
            let repeated = b.temporary(Width::Word);
            b.approximate(ONE_BYTE_FOR_ALL);
            emit!(b, (PermuteBytes, B32), repeated, word, 0, Value::Bits(0x1111 * byte as u64));
            (repeated, format)
        }
        _ => return None,
    })
}
